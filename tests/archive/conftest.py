import random
import struct
import zlib

import pytest

from corpora.generators import server_log


@pytest.fixture(scope="session")
def text():
    return server_log(6000, 0)


@pytest.fixture(scope="session")
def noise():
    return random.Random(0).randbytes(6000)


@pytest.fixture(scope="session")
def split_blocks():
    """Cuts a file before each block's sync bytes."""
    return lambda blob: [b"\x89CTW\x01" + rest for rest in blob.split(b"\x89CTW\x01")[1:]]


@pytest.fixture(scope="session")
def forge():
    """Builds a block from docs/format.md, with right checksums around whatever it is given."""

    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    def block(
        payload, *, content=None, flags=1, kind=0, size=None, payload_size=None, offset=None, extra=b""
    ):
        content = payload if content is None else content
        fields = bytes([flags, kind]) + number(len(content) if size is None else size)
        fields += number(len(payload) if payload_size is None else payload_size)
        fields += struct.pack("<II", zlib.crc32(content), zlib.crc32(payload))
        fields += (b"" if offset is None else number(offset) + bytes(8)) + extra
        header = b"\x89CTW\x01" + bytes([len(fields) + 4]) + fields
        return header + struct.pack("<I", zlib.crc32(header)) + payload

    return block
