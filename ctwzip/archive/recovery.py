"""Gets every intact block out of a damaged file."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from zlib import crc32

from ctwzip.archive.blocks import Coded, decode_block
from ctwzip.archive.jobs import Jobs, Progress
from ctwzip.archive.layout import MAX_HEADER_SIZE, SYNC, Header, Link, parse_header
from ctwzip.archive.models import model_for_reading
from ctwzip.archive.streams import BinaryFile, PathOrFile, opened, read_fully, write_fully
from ctwzip.errors import FormatError
from ctwzip.ticks import Tick

_CHUNK_SIZE = 1 << 20
# A gap is filled only up to this many bytes, plus so many for each byte of damage, lest a false offset fill
# the disk.
_FILL_ALLOWANCE = 1 << 30
_FILL_RATIO = 1000


@dataclass(frozen=True)
class Loss:
    """A place in the recovered output where the file was damaged.

    `size` bytes from `start` are lost, and zeros stand for them. If `size` is None, no header says how
    much is missing at `start`, and nothing stands for it.
    """

    start: int
    size: int | None

    def __str__(self) -> str:
        if self.size is None:
            return f"an unknown number of bytes is lost at byte {self.start:,}"
        if self.size == 0:
            return f"stray data at byte {self.start:,} was skipped, and nothing is lost there"
        return f"bytes {self.start:,} to {self.start + self.size - 1:,} are lost, and written as zeros"


class _Find(NamedTuple):
    header: Header
    skipped: int  # Bytes before it that belong to no block.
    content: bytes | None = None


def recover(
    source: PathOrFile,
    target: PathOrFile,
    threads: int | None = None,
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Loss]:
    """Write each intact block of `source` at its place in `target`, and return what is lost.

    Both are paths or binary files. A path to write must not exist. The options are `compress`'s.

    >>> import io, ctwzip
    >>> blob = bytearray(ctwzip.compress(b"one two six", block_size=4))
    >>> blob[40] ^= 1
    >>> rescued = io.BytesIO()
    >>> recover(io.BytesIO(blob), rescued), rescued.getvalue()
    ([Loss(start=4, size=4)], b'one \\x00\\x00\\x00\\x00six')
    """
    jobs = Jobs[_Find](threads, executor, progress)
    with opened(source, "rb") as file, jobs:
        search = _Search(file)
        finds = _decoded(search, jobs)
        if (first := next(finds, None)) is None:
            raise FormatError("there is no block to recover")
        with opened(target, "xb") as output:
            assembler = _Assembler(output)
            assembler.add(first)
            del first
            for find in finds:
                assembler.add(find)
            jobs.cancel()
            return assembler.finish(search.skipped)


class _Search:
    """Finds each intact header, and its payload if that is intact too."""

    def __init__(self, file: BinaryFile) -> None:
        self._file = file
        self._window = bytearray()
        self.skipped = 0

    def __iter__(self) -> Iterator[tuple[_Find, bytes | None]]:
        while header := self._next_header():
            del self._window[: header.length]
            payload = self._take_payload(header)
            yield _Find(header, self.skipped), payload
            # What remains of a damaged payload is accounted for by its header.
            self.skipped = -header.coding.payload_size if payload is None else 0

    def _next_header(self) -> Header | None:
        while self._fill(MAX_HEADER_SIZE):
            start = self._window.find(SYNC)
            if start == 0:
                with suppress(FormatError):
                    if header := parse_header(self._window):
                        return header
            # Keep a tail that could be the beginning of the sync bytes.
            count = max(start if start >= 0 else len(self._window) - len(SYNC), 1)
            del self._window[:count]
            self.skipped += count
        return None

    def _take_payload(self, header: Header) -> bytes | None:
        size = header.coding.payload_size
        if self._fill(size) < size or self._window.find(SYNC, 0, size) >= 0:
            return None
        payload = bytes(self._window[:size])
        if crc32(payload) != header.coding.payload_crc:
            return None
        del self._window[:size]
        return payload

    def _fill(self, size: int) -> int:
        if len(self._window) < size and self._file is not None:
            wanted = max(size - len(self._window), _CHUNK_SIZE)
            self._window += (chunk := read_fully(self._file, wanted))
            if len(chunk) < wanted:
                self._file = None
        return len(self._window)


def _decoded(search: _Search, jobs: Jobs[_Find]) -> Iterator[_Find]:
    for find, payload in search:
        coding = find.header.coding
        input_bytes = max(find.skipped, 0) + find.header.length + coding.payload_size
        job = partial(_decode, find, payload)
        jobs.submit(job, model_for_reading(coding), coding.size, input_bytes, alone=False)
        while jobs.must_take:
            yield jobs.take()
    while jobs:
        yield jobs.take()


def _decode(find: _Find, payload: bytes | None, tick: Tick) -> _Find:
    if payload is not None:
        with suppress(FormatError):
            return find._replace(content=decode_block(Coded(find.header.coding, payload), 0, tick))
    return find


class _Assembler:
    """Lays blocks out in the output, and lists the gaps between them."""

    def __init__(self, output: BinaryFile) -> None:
        self._output = output
        self._written = 0
        self._expected: Link | None = None
        self._losses: list[Loss] = []

    def add(self, find: _Find) -> None:
        header, expected = find.header, self._expected
        if header.link and expected and header.origin == expected.origin:
            gap = header.offset - expected.offset
            if gap < 0:
                self._lose(0)
                return
            if gap == 0 and header.link != expected:  # It is from a file that only began alike.
                self._lose(None)
        else:
            gap = header.offset
            if expected or (find.skipped > 0 and not gap):
                self._lose(None)
        if gap > _FILL_ALLOWANCE + _FILL_RATIO * max(find.skipped, 0):
            self._lose(None)
        elif gap or find.skipped > 0:
            self._lose(gap)
        if find.content is None:
            self._lose(header.coding.size)
        else:
            self._write(find.content)
        self._expected = header.next_link

    def finish(self, skipped: int) -> list[Loss]:
        if self._expected or skipped > 0:
            self._lose(None)
        return self._losses

    def _lose(self, size: int | None) -> None:
        loss, before = Loss(self._written, size), self._losses[-1] if self._losses else None
        if before is None or before.start + (before.size or 0) < loss.start:
            self._losses.append(loss)
        elif before.size is not None and size is not None:
            self._losses[-1] = Loss(before.start, before.size + size)
        elif size != 0 and loss != before:
            self._losses.append(loss)
        for done in range(0, size or 0, _CHUNK_SIZE):
            self._write(bytes(min(_CHUNK_SIZE, (size or 0) - done)))

    def _write(self, content: bytes) -> None:
        write_fully(self._output, content)
        self._written += len(content)
