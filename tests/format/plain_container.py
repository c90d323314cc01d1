"""A slow decoder of `.ctw` files that follows docs/format.md, and shares no code with ctwzip."""

from dataclasses import dataclass
from zlib import crc32

from tests.format import plain_exact, plain_payload
from tests.format.plain_fields import Fields, require

MAGIC = bytes.fromhex("89435457")
LAST, LINKED, ARRAY = 1, 2, 4
KINDS = ("stored", "bytes", "exact8", "exact16", "exact32", "exact64")
WIDTHS = (1, 1, 1, 2, 4, 8)
DTYPES = {"|b1", "|i1", "|u1"} | {order + sign + width for order in "<>" for sign in "iu" for width in "248"}


@dataclass
class Block:
    flags: int
    kind: int
    size: int
    content_crc: int
    header_crc: int
    links: tuple[int, int, int] | None  # Offset, origin and previous.
    array: tuple[str, tuple[int, ...]] | None  # Dtype and shape.
    payload: bytes

    @property
    def body(self):
        return self.payload.replace(MAGIC + b"\0", MAGIC)


def read_block(file):
    start = file.take(6)
    require(start[:5] == MAGIC + b"\1", "magic and version")
    rest = file.take(start[5])
    header_crc = int.from_bytes(rest[-4:], "little")
    require(crc32(start + rest[:-4]) == header_crc, "header_crc")

    header = Fields(rest[:-4])
    flags, kind, size, payload_size = header.byte(), header.byte(), header.number(), header.number()
    content_crc, payload_crc = header.crc(), header.crc()
    links = (header.number(), header.crc(), header.crc()) if flags & LINKED else None
    array = None
    if flags & ARRAY:
        dtype, dimensions = header.take(3).decode("latin-1"), header.number()
        require(dtype in DTYPES and dimensions <= 64, "array")
        array = dtype, tuple(header.number() for _ in range(dimensions))
    require(header.ended and flags <= 7 and kind < len(KINDS), "fields")
    require(size <= 2**26 and size % WIDTHS[kind] == 0 and payload_size <= size + size // 4, "sizes")
    require(size > 0 or (kind == 0 and flags & LAST), "empty block")

    payload = file.take(payload_size)
    require(crc32(payload) == payload_crc, "payload_crc")
    return Block(flags, kind, size, content_crc, header_crc, links, array, payload)


def read_stream(file):
    blocks = [read_block(file)]
    require(blocks[0].links is None, "first block")
    while not blocks[-1].flags & LAST:
        links = sum(block.size for block in blocks), blocks[0].header_crc, blocks[-1].header_crc
        blocks.append(read_block(file))
        require(blocks[-1].links == links and blocks[-1].array is None, "links")
    return blocks


def read_streams(data):
    """The blocks of each stream of a file."""
    file = Fields(data)
    streams = [read_stream(file)]
    while not file.ended:
        streams.append(read_stream(file))
    return streams


def decode_block(block):
    if KINDS[block.kind] == "stored":
        content = block.body
    elif KINDS[block.kind] == "bytes":
        content = plain_payload.decode(block.body, block.size)
    else:
        width = WIDTHS[block.kind]
        values = plain_exact.decode(block.body, block.size // width)
        content = b"".join(value.to_bytes(width, "little") for value in values)
    require(len(content) == block.size and crc32(content) == block.content_crc, "content_crc")
    return content


def decode(data):
    return b"".join(decode_block(block) for stream in read_streams(data) for block in stream)
