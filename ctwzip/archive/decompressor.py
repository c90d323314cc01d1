"""Blocks in, content out: pulled from a file, or pushed a piece at a time."""

import io
import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

from ctwzip.archive.blocks import Coded, decode_block
from ctwzip.archive.jobs import Jobs, Progress
from ctwzip.archive.layout import Header
from ctwzip.archive.models import model_for_reading
from ctwzip.archive.scanner import Place, Scanner
from ctwzip.archive.streams import Buffer, byte_view
from ctwzip.errors import FormatError, LimitError


def decoded_blocks(scanner: Scanner, jobs: Jobs[bytes]) -> Iterator[bytes]:
    """The content of each remaining block. All that is intact before a fault comes out before its error."""
    fault = None
    try:
        while True:
            number = scanner.place.number
            try:
                if (header := scanner.next_header()) is None:
                    break
                payload = scanner.read_payload(header)
            except FormatError as error:
                fault = error
                break
            _submit(jobs, header, payload, number)
            # A pipe may stay open and silent after a stream, so do not read ahead past one's end.
            while jobs.must_take or (jobs and header.last and not scanner.seekable):
                yield jobs.take()
        while jobs:
            yield jobs.take()
    finally:
        jobs.cancel()
    if fault is not None:
        raise fault


def _submit(jobs: Jobs[bytes], header: Header, payload: bytes, number: int) -> None:
    coding = header.coding
    job = partial(decode_block, Coded(coding, payload), number)
    alone = header.last and number == 1
    jobs.submit(job, model_for_reading(coding), coding.size, header.length + len(payload), alone)


def decompress(
    data: Buffer,
    threads: int | None = None,
    *,
    max_size: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> bytes:
    """The content of one or more whole streams. Raises `FormatError` for anything else.

    Content of more than `max_size` bytes raises `LimitError`, before any is decoded. The other options are
    `compress`'s.

    >>> from ctwzip import compress
    >>> decompress(compress(b"one, ") + compress(b"two"))
    b'one, two'
    """
    file = io.BytesIO(data if isinstance(data, bytes) else byte_view(data))
    if max_size is not None:
        size = sum(header.coding.size for header in Scanner(file).headers())
        if size > max_size:
            raise LimitError(f"the content has {size:,} bytes, and max_size allows {max_size:,}")
        file.seek(0)
    content = io.BytesIO()
    jobs = Jobs[bytes](threads, executor, progress)
    with jobs:
        content.writelines(decoded_blocks(Scanner(file), jobs))
    return content.getvalue()


class Decompressor:
    """Decompresses one stream a piece at a time, like `lzma.LZMADecompressor`. The options are `compress`'s.

    Attributes:
        eof: Whether all of the stream's content has been returned. False at the end of a stream cut short.
        needs_input: Whether `decompress` can return no more until it is given more.
        unused_data: What followed the stream, once `eof` is true.

    >>> from ctwzip import compress
    >>> decompressor = Decompressor()
    >>> decompressor.decompress(compress(b"abracadabra") + b"more", max_length=4)
    b'abra'
    >>> decompressor.decompress(b""), decompressor.eof, decompressor.unused_data
    (b'cadabra', True, b'more')
    """

    def __init__(
        self,
        threads: int | None = None,
        *,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.eof = False
        self.needs_input = True
        self.unused_data = b""
        self._jobs = Jobs[bytes](threads, executor, progress)
        self._input = bytearray()
        self._output = memoryview(b"")
        self._place = Place()
        self._header: Header | None = None  # Of the block that is arriving.
        self._has_last_block = False

    def decompress(self, data: Buffer, max_length: int = -1) -> bytes:
        """Take more of the stream, and return up to `max_length` bytes of content, or all if negative."""
        if self.eof:
            raise EOFError("already at the end of the stream")
        view = byte_view(data)
        room = sys.maxsize if max_length < 0 else max_length
        pieces = []
        with self._jobs:
            self._input += view
            while self._refill() and room:
                pieces.append(self._output[:room])
                self._output = self._output[room:]
                room -= len(pieces[-1])
            self.eof = self._has_last_block and not self._output
            self.needs_input = not (self.eof or self._output)
            if self.eof:
                self.unused_data = bytes(self._input)
                self._jobs.cancel()
        return b"".join(pieces)

    def _refill(self) -> bool:
        """Have content to return, if the input so far allows it."""
        while not self._output:
            while not self._jobs.must_take and self._submit_next_block():
                pass
            if not self._jobs:
                return False
            self._output = memoryview(self._jobs.take())
        return True

    def _submit_next_block(self) -> bool:
        if self._has_last_block:
            return False
        header = self._header = self._header or self._place.accept(self._input)
        if header is None or len(self._input) < (end := header.length + header.coding.payload_size):
            return False
        _submit(self._jobs, header, bytes(self._input[header.length : end]), self._place.number)
        del self._input[:end]
        self._place, self._header, self._has_last_block = self._place.after(header), None, header.last
        return True
