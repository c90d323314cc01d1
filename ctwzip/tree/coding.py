"""A block of symbols to a payload and back, by the exact tree. docs/exact-coding.md specifies the payload."""

import zlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ctwzip import varints
from ctwzip.coder import Decoder, Encoder
from ctwzip.errors import CtwzipError, FormatError, LimitError
from ctwzip.symbols import MAX_ALPHABET, to_symbols
from ctwzip.ticks import Tick
from ctwzip.tree.coding_kernel import Halving, code_some
from ctwzip.tree.depth import choose_depth
from ctwzip.tree.learner import Learner
from ctwzip.tree.nodes import ENTRY, MAX_DEPTH, empty_tree
from ctwzip.tree.prior import check_settings, make_prior

BLOCK_SYMBOLS = 1 << 22
MEMORY_NEEDED = 1_300_000_000  # Bytes for one block at worst, in either direction.


_ENTRY_LIMIT = 16 * BLOCK_SYMBOLS
_DEEPEST_CHOSEN = 1024  # Coding time grows with the depth.
_KNOWN_CHECKSUM = 0x1E2E6540


def encode(symbols: NDArray[np.unsignedinteger], depth: int | None, tick: Tick) -> bytes:
    """The payload of at most `BLOCK_SYMBOLS` values. `tick(n)` hears of each `n` further symbols done."""
    if len(symbols) > BLOCK_SYMBOLS:
        raise LimitError(f"a block holds at most {BLOCK_SYMBOLS:,} symbols, not {len(symbols):,}")
    check_settings(depth or 0, None)
    if not len(symbols):
        return b""
    _check_arithmetic()
    values = np.unique(symbols)
    numbered = to_symbols(symbols, values)
    if depth is None:
        depth = choose_depth(numbered, limit=_DEEPEST_CHOSEN, tick=lambda: tick(0))
    depth = min(int(depth), len(symbols))
    firsts = np.flatnonzero(np.append(True, np.diff(values) > 1))
    numbers, free = [depth, len(firsts)], 0
    for first, size in zip(
        values[firsts].tolist(), np.diff(firsts, append=len(values)).tolist(), strict=True
    ):
        numbers += [first - free, size - 1]
        free = first + size
    encoder = Encoder()
    _code(encoder, numbered.codes.astype(np.uint16), depth, len(values), tick)
    return varints.pack(*numbers) + encoder.finish()


def decode(payload: bytes, length: int, dtype: DTypeLike, tick: Tick) -> NDArray[Any]:
    """The `length` values of a payload. Damage past its header gives wrong values, not an error."""
    if not 0 <= length <= BLOCK_SYMBOLS:
        raise FormatError(f"an exact block holds at most {BLOCK_SYMBOLS:,} symbols, not {length:,}")
    if not length:
        return np.empty(0, dtype)
    reader = varints.Reader(payload)
    depth = reader.number(min(MAX_DEPTH, length))
    values: list[int] = []
    for _ in range(reader.number(MAX_ALPHABET)):
        first = (values[-1] + 1 if values else 0) + reader.number((1 << 64) - 1)
        values += range(first, first + 1 + reader.number(min(MAX_ALPHABET, length) - len(values) - 1))
    if not values or values[-1] >= 256 ** np.dtype(dtype).itemsize:
        raise FormatError("the alphabet of an exact block is empty, or does not fit its type")
    text = np.zeros(length, np.uint16)
    try:
        _code(Decoder(reader.rest), text, depth, len(values), tick)
    except LimitError as error:
        raise FormatError("an exact block is damaged: its tree outgrows the format's limit") from error
    return np.array(values, np.uint64).astype(dtype)[text]


def _code(coder: Encoder | Decoder, text: NDArray[np.uint16], depth: int, width: int, tick: Tick) -> None:
    if width == 1:
        tick(len(text))
        return
    # Pages that are never touched cost nothing, and arrays that never move need no second copy.
    entries = np.empty(min(16 * (len(text) + width), _ENTRY_LIMIT), ENTRY)
    tree = empty_tree(text, depth, width, width, room=len(text) + 1)._replace(entries=entries)
    learner, halving, done = Learner(tree, make_prior(depth, width)), Halving.start(tree), 0
    while done < len(text):
        before = done
        done, full = code_some(learner.tree, learner.walker, coder.channel, halving, done)
        coder.drain()
        tick(done - before)
        if full:
            learner.grow(_ENTRY_LIMIT)


@cache
def _check_arithmetic() -> None:
    """A kernel compiled on the user's machine must reproduce a known payload before it writes data."""
    steps = np.arange(3000)
    encoder = Encoder()
    _code(
        encoder, ((steps * steps // 7 % 5 + (steps % 97 == 0)) % 5).astype(np.uint16), 12, 5, lambda _: None
    )
    if zlib.crc32(encoder.finish()) != _KNOWN_CHECKSUM:
        raise CtwzipError(
            "the exact coder was compiled wrongly on this machine: try another version of numba"
        )
