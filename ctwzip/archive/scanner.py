"""Walks the blocks of a file, and checks that each header belongs where it stands."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from ctwzip.archive.layout import MAGIC, PREFIX_SIZE, SYNC, Header, Link, parse_header
from ctwzip.archive.streams import BinaryFile, is_seekable, read_fully
from ctwzip.errors import FormatError


class Place(NamedTuple):
    """Where a block begins, in a file of one or more streams."""

    number: int = 1
    position: int = 0  # Bytes of the file before it.
    offset: int = 0  # Bytes of content before it.
    link: Link | None = None  # What its header must say. None between streams.

    def after(self, header: Header) -> "Place":
        position = self.position + header.length + header.coding.payload_size
        return Place(self.number + 1, position, self.offset + header.coding.size, header.next_link)

    def accept(self, data: bytes | bytearray) -> Header | None:
        """The header that `data` begins with, if it is whole. Raises unless it belongs here."""
        if self.link is None and not MAGIC.startswith(data[: len(MAGIC)]):
            raise FormatError(
                f"the data after the end of the stream, at byte {self.position:,}, is not in the .ctw format"
                if self.position
                else "not in the .ctw format"
            )
        try:
            header = parse_header(data)
        except FormatError as error:
            raise FormatError(f"block {self.number} {error}") from error
        if header is not None and header.link != self.link:
            raise FormatError(
                f"block {self.number} is out of place: blocks are missing, repeated or mixed up"
            )
        return header


class Scanner:
    """Reads on from the file's position, which is at `place`."""

    def __init__(self, file: BinaryFile, place: Place | None = None) -> None:
        self._file = file
        self.seekable = is_seekable(file)
        self.place = place or Place()

    def next_header(self) -> Header | None:
        """The next header, or None at a proper end of the file. Read or skip its payload next."""
        data = read_fully(self._file, PREFIX_SIZE)
        if len(data) == PREFIX_SIZE and data.startswith(SYNC):
            data += read_fully(self._file, data[-1])
        number = self.place.number
        if header := self.place.accept(data):
            return header
        if data:
            raise FormatError(f"block {number} is cut short, within its header")
        if self.place.link is not None:
            raise FormatError(f"the file is cut short after block {number - 1}")
        if number == 1:
            raise FormatError("empty, so not in the .ctw format")
        return None

    def read_payload(self, header: Header) -> bytes:
        payload = read_fully(self._file, header.coding.payload_size)
        self._pass(header, len(payload))
        return payload

    def skip_payload(self, header: Header) -> None:
        size = header.coding.payload_size
        if self.seekable and size:
            start = self._file.tell()
            self._file.seek(start + size - 1)
            self._pass(header, size if self._file.read(1) else self._file.seek(0, io.SEEK_END) - start)
        else:
            self.read_payload(header)

    def headers(self) -> Iterator[Header]:
        """Each remaining header, with `place` already past its block. Payloads go unchecked."""
        while header := self.next_header():
            self.skip_payload(header)
            yield header

    def _pass(self, header: Header, found: int) -> None:
        if found < (size := header.coding.payload_size):
            raise FormatError(f"block {self.place.number} is cut short ({found:,} of {size:,} bytes)")
        self.place = self.place.after(header)
