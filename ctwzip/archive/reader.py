"""The content of a file as a raw stream, which seeks by skipping whole blocks."""

import io
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator

from ctwzip.archive.decompressor import decoded_blocks
from ctwzip.archive.jobs import Jobs
from ctwzip.archive.scanner import Place, Scanner
from ctwzip.archive.streams import BinaryFile, Buffer, byte_view


class ContentReader(io.RawIOBase):
    def __init__(self, file: BinaryFile, new_jobs: Callable[[], Jobs[bytes]]) -> None:
        self._file, self._new_jobs = file, new_jobs
        self._jobs = new_jobs()
        self._start_at(Place())
        self._file_start = file.tell() if self._scanner.seekable else 0
        self._position = 0
        self._index = [Place()]  # Grows only as far as seeks go.

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._scanner.seekable

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._jobs.cancel()
        super().close()

    def readinto(self, buffer: Buffer) -> int:
        target = byte_view(buffer)
        piece = self._read(len(target))
        target[: len(piece)] = piece
        return len(piece)

    def readall(self) -> bytes:
        content = io.BytesIO()
        while piece := self._read(sys.maxsize):
            content.write(piece)
        return content.getvalue()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Like `lzma`, it stops at either end of the content."""
        if whence == io.SEEK_CUR:
            offset += self._position
        elif whence == io.SEEK_END:
            offset += self._find(sys.maxsize).offset
        offset = max(offset, 0)
        block_end = self._block_offset + len(self._block)
        if self._jobs.failed or not self._block_offset <= offset <= block_end:
            place = self._find(offset)
            offset = min(offset, self._index[-1].offset)
            if self._jobs.failed or place.offset != block_end:  # The next block is on its way already.
                self._file.seek(self._file_start + place.position)
                self._jobs.cancel()
                self._jobs = self._new_jobs()
                self._start_at(place)
        self._position = offset
        return offset

    def _start_at(self, place: Place) -> None:
        self._scanner = Scanner(self._file, place)
        self._blocks: Iterator[bytes] = decoded_blocks(self._scanner, self._jobs)
        self._block, self._block_offset = b"", place.offset

    def _read(self, most: int) -> memoryview:
        with self._jobs:
            while self._position >= self._block_offset + len(self._block):
                if (block := next(self._blocks, None)) is None:
                    break
                self._block, self._block_offset = block, self._block_offset + len(self._block)
        piece = memoryview(self._block)[self._position - self._block_offset :][:most]
        self._position += len(piece)
        return piece

    def _find(self, offset: int) -> Place:
        """The place of the block that holds `offset`, or of the end. It reads headers only."""
        resume = self._file.tell()
        try:
            self._file.seek(self._file_start + self._index[-1].position)
            scanner = Scanner(self._file, self._index[-1])
            headers = scanner.headers()
            while scanner.place.offset < offset and next(headers, None):
                self._index.append(scanner.place)
        finally:
            self._file.seek(resume)
        return self._index[bisect_right(self._index, offset, key=lambda place: place.offset) - 1]
