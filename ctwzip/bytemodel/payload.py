"""A block to its payload and back: see docs/byte-model-format.md.

Long repeats are cut out. What is left is sorted into parts by content, and each part is coded on its own.
"""

import numpy as np
from numpy.typing import NDArray

from ctwzip import varints
from ctwzip.bytemodel.choosing import choose_settings
from ctwzip.bytemodel.filters import apply_filter
from ctwzip.bytemodel.levels import Level
from ctwzip.bytemodel.machine import Machine, read_only
from ctwzip.bytemodel.repeats import Repeat, cut_repeats, find_repeats, paste_repeats
from ctwzip.bytemodel.selfcheck import check_kernel
from ctwzip.bytemodel.settings import read_settings, write_settings
from ctwzip.bytemodel.survey import NOISE, Content, survey
from ctwzip.bytemodel.words import lengthen
from ctwzip.coder import Decoder, Encoder
from ctwzip.errors import FormatError
from ctwzip.ticks import Tick

# A payload's first byte is one of these, or else the first of the settings of its only part.
_LAYOUT, _STORED = b"\0", b"\1"
_MAX_PARTS = 1 << 10
_SHORTEST_PIECE = 64  # A layout lists at most one repeat and one run for this many bytes.


def encode_block(data: NDArray[np.uint8], level: Level, tick: Tick) -> bytes:
    check_kernel()
    data = read_only(data)
    repeats = find_repeats(data, level.shortest_repeat)
    rest = read_only(cut_repeats(data, repeats))
    tick(len(data) - len(rest))
    runs = survey(rest)
    pieces: dict[Content, list[NDArray[np.uint8]]] = {}
    for content, length in runs:
        pieces.setdefault(content, []).append(rest[:length])
        rest = rest[length:]
    parts = [_encode_part(_joined(pieces[content]), content, level, tick) for content in pieces]
    if not repeats and len(parts) == 1:
        return parts[0]
    layout = [len(repeats), *(number for repeat in repeats for number in repeat), len(runs)]
    layout += [number for content, length in runs for number in (list(pieces).index(content), length)]
    return b"".join([_LAYOUT, varints.pack(*layout, *map(len, parts)), *parts])


def decode_block(payload: bytes, length: int, tick: Tick) -> NDArray[np.uint8]:
    reader = varints.Reader(payload)
    if payload[:1] != _LAYOUT:
        return _decode_part(reader, length, tick)
    reader.take(1)
    repeats = _read_repeats(reader, length)
    left = length - sum(repeat.length for repeat in repeats)
    run_count = reader.number(1 + length // _SHORTEST_PIECE, least=1)
    runs = [(reader.number(_MAX_PARTS - 1), reader.number(left)) for _ in range(run_count)]
    lengths = [0] * (1 + max(part for part, _ in runs))
    for part, size in runs:
        lengths[part] += size
    if sum(lengths) != left:
        raise FormatError("the parts of a block do not add up to its length")
    coded = [reader.take(size) for size in [reader.number(len(payload)) for _ in lengths]]
    parts = [
        _decode_part(varints.Reader(part), size, tick) for part, size in zip(coded, lengths, strict=True)
    ]
    pieces = []
    for part, size in runs:
        pieces.append(parts[part][:size])
        parts[part] = parts[part][size:]
    tick(length - left)
    return paste_repeats(_joined(pieces), repeats)


def _joined(pieces: list[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def _read_repeats(reader: varints.Reader, length: int) -> list[Repeat]:
    repeats, at = [], 0
    for _ in range(reader.number(length // _SHORTEST_PIECE)):
        gap = reader.number(length - at)
        repeats.append(Repeat(gap, reader.number(length - at - gap), reader.number(at + gap, least=1)))
        at += gap + repeats[-1].length
    return repeats


def _encode_part(data: NDArray[np.uint8], content: Content, level: Level, tick: Tick) -> bytes:
    if content != NOISE:
        filtered, settings = choose_settings(data, content, level)
        encoder = Encoder()
        Machine(settings, len(filtered)).encode(filtered, encoder, _scaled(tick, len(filtered), len(data)))
        coded = write_settings(settings) + encoder.finish()
        if len(coded) <= len(data):
            return coded
    else:
        tick(len(data))
    return _STORED + data.tobytes()


def _decode_part(reader: varints.Reader, length: int, tick: Tick) -> NDArray[np.uint8]:
    if reader.rest[:1] == _STORED:
        tick(length)
        return np.frombuffer(reader.take(1 + length)[1:], np.uint8)
    settings = read_settings(reader, length)
    dictionary = settings.dictionary
    size = dictionary.length if dictionary else length
    filtered = Machine(settings, size).decode(size, Decoder(reader.rest), _scaled(tick, size, length))
    return (
        lengthen(filtered, dictionary, length) if dictionary else apply_filter(filtered, settings, undo=True)
    )


def _scaled(tick: Tick, filtered: int, length: int) -> Tick:
    """Report progress through the `filtered` bytes as progress through the `length` that they stand for."""
    done = 0

    def scaled(count: int) -> None:
        nonlocal done
        before, done = done, done + count
        tick(done * length // filtered - before * length // filtered)

    return scaled
