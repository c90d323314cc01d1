"""The bytes of a block's header, as docs/format.md specifies them."""

import struct
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

from ctwzip import varints
from ctwzip.errors import FormatError

SUFFIX = ".ctw"
MAGIC = b"\x89CTW"
VERSION = 1
# Begins every block, and never occurs in a payload.
SYNC = MAGIC + bytes([VERSION])
ESCAPED_MAGIC = MAGIC + b"\0"
# The sync bytes, and one more that counts the rest of the header.
PREFIX_SIZE = len(SYNC) + 1
MAX_HEADER_SIZE = PREFIX_SIZE + 255
MAX_BLOCK_SIZE = 1 << 26

_MAX_DIMENSIONS = 64
_MAX_NUMBER = (1 << 63) - 1
_DTYPES = {"|b1", "|i1", "|u1", *(order + sign + size for order in "<>" for sign in "iu" for size in "248")}
_LAST, _LINKED, _ARRAY = 1, 2, 4
_CRC = struct.Struct("<I")
_TWO_CRCS = struct.Struct("<II")


class Kind(IntEnum):
    """What codes a block's payload."""

    STORED = 0
    BYTES = 1
    EXACT8 = 2
    EXACT16 = 3
    EXACT32 = 4
    EXACT64 = 5


SYMBOL_WIDTHS = {Kind.EXACT8: 1, Kind.EXACT16: 2, Kind.EXACT32: 4, Kind.EXACT64: 8}


class Link(NamedTuple):
    """Ties a block to those before it in its stream."""

    offset: int  # Bytes of content before the block.
    origin: int  # The header checksum of the stream's first block.
    previous: int  # The header checksum of the block before.


class ArrayLayout(NamedTuple):
    dtype: str  # As numpy's `dtype.str`.
    shape: tuple[int, ...]


class Coding(NamedTuple):
    """What a header says about its own block's content and payload."""

    kind: Kind
    size: int
    payload_size: int
    content_crc: int
    payload_crc: int


class Header(NamedTuple):
    coding: Coding
    last: bool
    link: Link | None  # None in a stream's first block.
    array: ArrayLayout | None
    length: int
    crc: int

    @property
    def offset(self) -> int:
        return self.link.offset if self.link else 0

    @property
    def origin(self) -> int:
        return self.link.origin if self.link else self.crc

    @property
    def next_link(self) -> Link | None:
        """The link that the following block must have."""
        return None if self.last else Link(self.offset + self.coding.size, self.origin, self.crc)


def pack_header(coding: Coding, last: bool, link: Link | None, array: ArrayLayout | None = None) -> bytes:
    flags = _LAST * last | _LINKED * (link is not None) | _ARRAY * (array is not None)
    fields = bytes([flags, coding.kind]) + varints.pack(coding.size, coding.payload_size)
    fields += _TWO_CRCS.pack(coding.content_crc, coding.payload_crc)
    if link is not None:
        fields += varints.pack(link.offset) + _TWO_CRCS.pack(link.origin, link.previous)
    if array is not None:
        fields += array.dtype.encode() + varints.pack(len(array.shape), *array.shape)
    checked = SYNC + bytes([len(fields) + _CRC.size]) + fields
    return checked + _CRC.pack(crc32(checked))


def parse_header(data: bytes | bytearray) -> Header | None:
    """The header at the start of `data`, or None if `data` ends within it.

    The message of a `FormatError` from here follows the words "block N".
    """
    if not SYNC.startswith(data[: len(SYNC)]):
        if data.startswith(MAGIC) and data[len(MAGIC)] > VERSION:
            raise FormatError(f"has format version {data[len(MAGIC)]}, which needs a newer ctwzip")
        raise FormatError("has a damaged header")
    if len(data) < PREFIX_SIZE or len(data) < (length := PREFIX_SIZE + data[PREFIX_SIZE - 1]):
        return None
    checked = data[: length - _CRC.size]
    crc = crc32(checked)
    if data[len(checked) : length] != _CRC.pack(crc):
        raise FormatError("has a damaged header")
    try:
        header = _parse_fields(varints.Reader(bytes(checked[PREFIX_SIZE:])), length, crc)
    except FormatError as error:
        raise FormatError("has an impossible header") from error
    if header is None:
        raise FormatError("uses a feature that needs a newer ctwzip")
    return header


def _parse_fields(fields: varints.Reader, length: int, crc: int) -> Header | None:
    """None if the header uses a flag or a kind that this version does not know."""
    flags, kind = fields.take(2)
    if flags > _LAST | _LINKED | _ARRAY or kind >= len(Kind):
        return None
    size = fields.number(MAX_BLOCK_SIZE, least=0 if flags & _LAST and kind == Kind.STORED else 1)
    payload_size = fields.number(size + size // len(MAGIC))
    coding = Coding(Kind(kind), size, payload_size, *_read_two_crcs(fields))
    link = Link(fields.number(_MAX_NUMBER), *_read_two_crcs(fields)) if flags & _LINKED else None
    array = _read_array_layout(fields) if flags & _ARRAY else None
    if fields.rest or size % SYMBOL_WIDTHS.get(coding.kind, 1) or (link and array):
        raise FormatError("the fields do not agree")
    return Header(coding, bool(flags & _LAST), link, array, length, crc)


def _read_array_layout(fields: varints.Reader) -> ArrayLayout:
    dtype, dimensions = str(fields.take(3), "latin-1"), fields.number(_MAX_DIMENSIONS)
    if dtype not in _DTYPES:
        raise FormatError("no such dtype")
    return ArrayLayout(dtype, tuple(fields.number(_MAX_NUMBER) for _ in range(dimensions)))


def _read_two_crcs(fields: varints.Reader) -> tuple[int, int]:
    return _TWO_CRCS.unpack(fields.take(_TWO_CRCS.size))
