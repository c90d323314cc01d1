"""A block's content to its payload, and back. These run on workers, which may be other machines."""

from typing import NamedTuple
from zlib import crc32

from ctwzip.archive.layout import ESCAPED_MAGIC, MAGIC, Coding, Kind
from ctwzip.archive.models import Model, model_for_reading
from ctwzip.errors import FormatError
from ctwzip.ticks import Tick


class Coded(NamedTuple):
    coding: Coding
    payload: bytes


def encode_block(content: bytearray, model: Model, tick: Tick) -> Coded:
    kind, body = model.kind, model.encode(content, tick) if content else None
    if body is None or len(body) >= len(content):
        kind, body = Kind.STORED, bytes(content)
    payload = body.replace(MAGIC, ESCAPED_MAGIC)
    return Coded(Coding(kind, len(content), len(payload), crc32(content), crc32(payload)), payload)


def decode_block(block: Coded, number: int, tick: Tick) -> bytes:
    """The content of a block, checked before and after decoding. Errors call it by its `number`."""
    coding, payload = block
    if crc32(payload) != coding.payload_crc:
        raise FormatError(f"block {number} is damaged: its checksum does not match")
    content = body = payload.replace(ESCAPED_MAGIC, MAGIC)
    if coding.kind != Kind.STORED:
        try:
            content = model_for_reading(coding).decode(body, coding.size, tick).tobytes()
        except FormatError as error:
            raise FormatError(f"block {number} cannot be decoded: {error}") from error
    if len(content) != coding.size or crc32(content) != coding.content_crc:
        raise FormatError(f"block {number} does not decode to the content that was written")
    return content
