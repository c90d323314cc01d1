"""The bytes of a block's header, as docs/format.md specifies them."""

import io
import struct
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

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
_MAX_NUMBER_BYTES = 9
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
    fields = bytes([flags, coding.kind]) + _pack_number(coding.size) + _pack_number(coding.payload_size)
    fields += _TWO_CRCS.pack(coding.content_crc, coding.payload_crc)
    if link is not None:
        fields += _pack_number(link.offset) + _TWO_CRCS.pack(link.origin, link.previous)
    if array is not None:
        fields += array.dtype.encode() + b"".join(map(_pack_number, (len(array.shape), *array.shape)))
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
        return _parse_fields(io.BytesIO(checked[PREFIX_SIZE:]), length, crc)
    except (struct.error, ValueError) as error:
        raise FormatError("has an impossible header") from error


def _parse_fields(fields: io.BytesIO, length: int, crc: int) -> Header:
    flags, kind = fields.read(2)
    if flags > _LAST | _LINKED | _ARRAY or kind >= len(Kind):
        raise FormatError("uses a feature that needs a newer ctwzip")
    coding = Coding(Kind(kind), _read_number(fields), _read_number(fields), *_read_two_crcs(fields))
    link = Link(_read_number(fields), *_read_two_crcs(fields)) if flags & _LINKED else None
    array = _read_array_layout(fields) if flags & _ARRAY else None
    header = Header(coding, bool(flags & _LAST), link, array, length, crc)
    if fields.read(1) or not _is_possible(header):
        raise ValueError("the fields break a rule of the format")
    return header


def _is_possible(header: Header) -> bool:
    kind, size, payload_size, _, _ = header.coding
    return (
        size <= MAX_BLOCK_SIZE
        and payload_size <= size + size // len(MAGIC)
        and size % SYMBOL_WIDTHS.get(kind, 1) == 0
        and (size > 0 or (header.last and kind == Kind.STORED))
        and (header.link is None or header.array is None)
    )


def _read_array_layout(fields: io.BytesIO) -> ArrayLayout:
    dtype, dimensions = fields.read(3).decode(), _read_number(fields)
    if dtype not in _DTYPES or dimensions > _MAX_DIMENSIONS:
        raise ValueError("no such array")
    return ArrayLayout(dtype, tuple(_read_number(fields) for _ in range(dimensions)))


def _read_two_crcs(fields: io.BytesIO) -> tuple[int, int]:
    return _TWO_CRCS.unpack(fields.read(_TWO_CRCS.size))


def _pack_number(number: int) -> bytes:
    """Unsigned LEB128: seven bits a byte, lowest first."""
    packed = bytearray()
    while number > 0x7F:
        packed.append(number & 0x7F | 0x80)
        number >>= 7
    packed.append(number)
    return bytes(packed)


def _read_number(fields: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 7 * _MAX_NUMBER_BYTES, 7):
        [byte] = fields.read(1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise ValueError("a number is too long")
