"""Everything that a decoder must know about how one part of a block was coded, and its form in a payload."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ctwzip import varints
from ctwzip.bytemodel.bytetree import EXITS, MAX_GROUPS, ByteTree, checked_tree
from ctwzip.bytemodel.description import Description, from_json, preset
from ctwzip.errors import FormatError

MIN_SLOT_BITS, MAX_SLOT_BITS = 10, 23
MAX_STRIDE = (1 << 15) - 1
_INLINE = 2  # In place of a preset's id.
_MAX_INLINE_BYTES = 1 << 16

# The samples that predict a sample, besides the last, as (rows up, places back).
TAPS = ((0, 2), (0, 3), (1, -1), (1, 0), (1, 1), (1, 2), (2, -1), (2, 0), (2, 1), (1, -2))
COEFFICIENT_BITS = 10


class Filter(IntEnum):
    NONE = 0
    X86 = 1
    SAMPLES8 = 2
    SAMPLES16 = 3
    SAMPLES32 = 4
    WORDS = 5


SAMPLE_SIZES = {Filter.SAMPLES8: 1, Filter.SAMPLES16: 2, Filter.SAMPLES32: 4}


class Dictionary(NamedTuple):
    """The shape of a dictionary of words. The words themselves are coded with the text."""

    codes: tuple[int, ...]  # The bytes that codes are made of, in rising order.
    singles: int  # How many words have a code of one byte,
    doubles: int  # and of two.
    length: int  # Of the filtered text.


@dataclass(frozen=True)
class Settings:
    model: int | bytes  # The id of a preset, or a description as JSON.
    effort: int  # Which of the description's patterns are used.
    slot_bits: int  # The table has 2**slot_bits slots of 64 bytes.
    streams: int = 1  # 1, 2, 4 or 8.
    skip: int = 0  # The gate codes a byte where the match fails less than once in 2**skip; 0 is never.
    tree: ByteTree | None = None  # In place of the description's.
    stride: int = 0  # The bytes in a record or a row; 0 for lines of text.
    filter: Filter = Filter.NONE
    coefficients: tuple[int, ...] = ()  # One for each tap, for a filter of samples.
    dictionary: Dictionary | None = None  # For the filter of words.

    @property
    def description(self) -> Description:
        return preset(self.model) if isinstance(self.model, int) else from_json(self.model)

    @property
    def sample_size(self) -> int:
        return SAMPLE_SIZES.get(self.filter, 1)


def most_slot_bits(length: int) -> int:
    """The largest table that a part of this length may ask for."""
    return min(max(length.bit_length() + 3, MIN_SLOT_BITS), MAX_SLOT_BITS)


def write_settings(settings: Settings) -> bytes:
    model, shaped = settings.model, bool(settings.stride or settings.filter)
    header = bytes([model]) if isinstance(model, int) else varints.pack(_INLINE, len(model)) + model
    table = (settings.slot_bits - MIN_SLOT_BITS) << 4 | (settings.streams.bit_length() - 1) << 2
    header += bytes([settings.effort << 4 | settings.skip, table | bool(settings.tree) << 1 | shaped])
    if settings.tree:
        exits = np.ravel(settings.tree)
        header += varints.pack(len(settings.tree))
        header += np.packbits(exits >> 8).tobytes() + exits.astype(np.uint8).tobytes()
    if shaped:
        header += (
            varints.pack(settings.stride, settings.filter) + np.array(settings.coefficients, "<i2").tobytes()
        )
    if settings.dictionary:
        codes, *sizes = settings.dictionary
        header += np.packbits([byte in codes for byte in range(128, 256)]).tobytes() + varints.pack(*sizes)
    return header


def read_settings(reader: varints.Reader, length: int) -> Settings:
    [identifier] = reader.take(1)
    model = bytes(reader.take(reader.number(_MAX_INLINE_BYTES))) if identifier == _INLINE else identifier
    work, table = reader.take(2)
    slot_bits = MIN_SLOT_BITS + (table >> 4)
    if slot_bits > most_slot_bits(length):
        raise FormatError(f"a table of 2**{slot_bits} slots is too large for {length:,} bytes")
    tree = _read_tree(reader) if table & 2 else None
    stride, kind = (reader.number(MAX_STRIDE), reader.number(max(Filter))) if table & 1 else (0, 0)
    coefficients = np.frombuffer(reader.take(2 * len(TAPS) * (kind in SAMPLE_SIZES)), "<i2").tolist()
    return Settings(
        model=model,
        effort=work >> 4,
        slot_bits=slot_bits,
        streams=1 << (table >> 2 & 3),
        skip=work & 15,
        tree=tree,
        stride=stride,
        filter=Filter(kind),
        coefficients=tuple(coefficients),
        dictionary=_read_dictionary(reader, length) if kind == Filter.WORDS else None,
    )


def _read_dictionary(reader: varints.Reader, length: int) -> Dictionary:
    codes = 128 + np.flatnonzero(np.unpackbits(np.frombuffer(reader.take(16), np.uint8)))
    singles = reader.number(len(codes))
    doubles = reader.number((len(codes) - singles) * len(codes))
    return Dictionary(tuple(codes.tolist()), singles, doubles, reader.number(length))


def _read_tree(reader: varints.Reader) -> ByteTree:
    count = reader.number(MAX_GROUPS) * EXITS
    leads_on = np.unpackbits(np.frombuffer(reader.take(count // 8), np.uint8)).astype(int)
    exits = 256 * leads_on + np.frombuffer(reader.take(count), np.uint8)
    try:
        return checked_tree(exits.reshape(-1, EXITS).tolist())
    except ValueError as error:
        raise FormatError(str(error)) from None
