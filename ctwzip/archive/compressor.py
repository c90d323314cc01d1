"""Content in, a stream of blocks out."""

import io
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from numbers import Integral

from ctwzip.archive.blocks import Coded, encode_block
from ctwzip.archive.jobs import Jobs, Progress
from ctwzip.archive.layout import ArrayLayout, Link, pack_header, parse_header
from ctwzip.archive.models import DEFAULT_LEVEL, Model, model_for_writing
from ctwzip.archive.streams import Buffer, byte_view
from ctwzip.errors import InputError

Sink = Callable[[bytes], object]


class StreamWriter:
    """Cuts content into blocks, has them coded, and gives them to a sink in order."""

    def __init__(
        self, model: Model, block_size: int | None, jobs: Jobs[Coded], array: ArrayLayout | None = None
    ) -> None:
        if block_size is not None and not (isinstance(block_size, Integral) and block_size >= 1):
            raise InputError(f"the block size must be a whole number, 1 or more: got {block_size!r}")
        symbols = max(min(int(block_size or model.block_size), model.block_size) // model.symbol_width, 1)
        self._block_size = symbols * model.symbol_width
        self._model, self._jobs, self._array = model, jobs, array
        self._content = bytearray()
        self._link: Link | None = None
        self._finished = False

    @property
    def failed(self) -> bool:
        return self._jobs.failed

    def write(self, data: Buffer, sink: Sink) -> int:
        self._check_unfinished()
        view = rest = byte_view(data)
        with self._jobs:
            # A full block waits for one more byte, since its header says whether it is the last.
            while len(rest) > (room := self._block_size - len(self._content)):
                self._content += rest[:room]
                rest = rest[room:]
                self._submit()
                while self._jobs.must_take:
                    self._emit(sink)
            self._content += rest
        return len(view)

    def finish(self, sink: Sink) -> None:
        self._check_unfinished()
        with self._jobs:
            self._finished = True
            self._submit()
            while self._jobs:
                self._emit(sink)
            self._jobs.cancel()

    def _check_unfinished(self) -> None:
        if self._finished:
            raise InputError("the compressor has been flushed: start a new one")

    def _submit(self) -> None:
        content, self._content = self._content, bytearray()
        job = partial(encode_block, content, self._model)
        self._jobs.submit(job, self._model, len(content), len(content), alone=self._finished)

    def _emit(self, sink: Sink) -> None:
        coding, payload = self._jobs.take()
        last = self._finished and not self._jobs
        packed = pack_header(coding, last, self._link, self._array)
        sink(packed)
        sink(payload)
        if not last and (header := parse_header(packed)):
            self._link, self._array = header.next_link, None

    def write_all(self, data: Buffer) -> bytes:
        """The whole stream of `data`."""
        stream = io.BytesIO()
        self.write(data, stream.write)
        self.finish(stream.write)
        return stream.getvalue()


class Compressor:
    """Compresses one stream a piece at a time, like `lzma.LZMACompressor`. The options are `compress`'s.

    >>> compressor = Compressor()
    >>> blob = compressor.compress(b"abra") + compressor.compress(b"cadabra") + compressor.flush()
    >>> blob == compress(b"abracadabra")
    True
    """

    def __init__(
        self,
        level: int = DEFAULT_LEVEL,
        threads: int | None = None,
        *,
        model: str = "bytes",
        depth: int | None = None,
        block_size: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        jobs = Jobs[Coded](threads, executor, progress)
        self._writer = StreamWriter(model_for_writing(model, level, depth), block_size, jobs)

    def compress(self, data: Buffer) -> bytes:
        """Take more data, and return the blocks that are ready, if any."""
        pieces: list[bytes] = []
        self._writer.write(data, pieces.append)
        return b"".join(pieces)

    def flush(self) -> bytes:
        """End the stream, and return the rest of it."""
        pieces: list[bytes] = []
        self._writer.finish(pieces.append)
        return b"".join(pieces)


def compress(
    data: Buffer,
    level: int = DEFAULT_LEVEL,
    threads: int | None = None,
    *,
    model: str = "bytes",
    depth: int | None = None,
    block_size: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> bytes:
    """Compress the bytes of any buffer.

    Args:
        level: From 1, the fastest, to 9, the smallest.
        threads: How many blocks to code at once. By default, as many as the cores and the memory allow.
        model: "bytes" for the byte model, or "exact" for the Bayesian context tree.
        depth: The exact tree's depth. By default it is chosen from the data.
        block_size: The most bytes in a block. Small blocks compress less well, and are quicker to seek in.
        executor: Codes the blocks, in place of threads of our own.
        progress: Called in this thread with each count of further input bytes done. It may raise to cancel.

    >>> len(compress(b"to be or not to be, " * 500)) < 200
    True
    """
    jobs = Jobs[Coded](threads, executor, progress)
    return StreamWriter(model_for_writing(model, level, depth), block_size, jobs).write_all(data)
