"""File objects over `.ctw` files, like those of `lzma`."""

import atexit
import io
import weakref
from concurrent.futures import Executor
from contextlib import ExitStack
from functools import partial
from typing import Any

from ctwzip.archive.blocks import Coded
from ctwzip.archive.compressor import StreamWriter
from ctwzip.archive.jobs import Jobs, Progress
from ctwzip.archive.models import DEFAULT_LEVEL, model_for_writing
from ctwzip.archive.reader import ContentReader
from ctwzip.archive.streams import Buffer, PathOrFile, opened, write_fully
from ctwzip.errors import InputError

_MODES = {letter + suffix for letter in "rwxa" for suffix in ("", "b")}
_BUFFER_SIZE = 1 << 16

_unclosed_writers: "weakref.WeakSet[CtwFile]" = weakref.WeakSet()


class CtwFile(io.BufferedIOBase):
    """A binary file of content, over a path or a binary file. It closes only what it opened.

    The mode is "r", "w", "x" or "a", with or without "b". The options are `compress`'s. A stream is complete
    only once the file is closed.
    """

    _reader: "io.BufferedReader[ContentReader] | None" = None
    _writer: StreamWriter | None = None
    _resources: ExitStack | None = None

    def __init__(
        self,
        file: PathOrFile,
        mode: str = "rb",
        *,
        level: int = DEFAULT_LEVEL,
        threads: int | None = None,
        model: str = "bytes",
        depth: int | None = None,
        block_size: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        if mode not in _MODES:
            raise InputError(f"invalid mode: {mode!r}")
        self.mode = "rb" if "r" in mode else "wb"
        writer = None
        if self.mode == "wb":  # Check the options before the file is emptied.
            jobs = Jobs[Coded](threads, executor, progress)
            writer = StreamWriter(model_for_writing(model, level, depth), block_size, jobs)
        self._resources = ExitStack()
        self._file = self._resources.enter_context(opened(file, mode[0] + "b"))
        if writer is None:
            content = ContentReader(self._file, partial(Jobs[bytes], threads, executor, progress))
            self._reader = self._resources.enter_context(io.BufferedReader(content, _BUFFER_SIZE))
        else:
            self._writer, self._written = writer, 0
            self._sink = partial(write_fully, self._file)
            _unclosed_writers.add(self)

    @property
    def name(self) -> Any:
        return self._file.name

    def fileno(self) -> int:
        return int(self._file.fileno())

    def close(self) -> None:
        """End the stream. After a failed write it gets no end mark, so that no reader takes it for whole."""
        writer, self._writer, self._reader = self._writer, None, None
        with self._resources or ExitStack() as resources:
            resources.callback(super().close)
            if writer is not None and not writer.failed:
                writer.finish(self._sink)

    def readable(self) -> bool:
        self._check_open()
        return self._reader is not None

    def writable(self) -> bool:
        self._check_open()
        return self._writer is not None

    def seekable(self) -> bool:
        return self.readable() and self._reading().seekable()

    def read(self, size: int | None = -1) -> bytes:
        return self._reading().read(size)

    def read1(self, size: int = -1) -> bytes:
        return self._reading().read1(size)

    def readline(self, size: int | None = -1) -> bytes:
        return self._reading().readline(size)

    def peek(self, size: int = 0) -> bytes:
        return self._reading().peek(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move in the content, without decoding the blocks on the way."""
        return self._reading().seek(offset, whence)

    def tell(self) -> int:
        return self._written if self.writable() else self._reading().tell()

    def write(self, data: Buffer) -> int:
        if self._writer is None:
            self._check_open()
            raise io.UnsupportedOperation("the file is not open for writing")
        count = self._writer.write(data, self._sink)
        self._written += count
        return count

    def _reading(self) -> "io.BufferedReader[ContentReader]":
        if self._reader is None:
            self._check_open()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._reader

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")


def open(
    file: PathOrFile,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Any,
) -> Any:
    """Open a `.ctw` file as a `CtwFile` or, with "t" in the mode, as text. The options are `compress`'s.

    >>> with open("notes.ctw", "wt", encoding="utf-8") as file:
    ...     print("first line", file=file)
    >>> with open("notes.ctw") as file:
    ...     file.readline()
    b'first line\\n'
    """
    if "t" not in mode:
        if (encoding, errors, newline) != (None, None, None):
            raise InputError("encoding, errors and newline need a text mode, such as 'rt'")
        return CtwFile(file, mode, **options)
    if "b" in mode:
        raise InputError(f"invalid mode: {mode!r}")
    encoding = io.text_encoding(encoding)
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # Check these before the file is emptied.
    binary = CtwFile(file, mode.replace("t", "", 1), **options)
    # The stream may be ended at exit, before the wrapper is closed, so the wrapper must hold nothing back.
    return io.TextIOWrapper(binary, encoding, errors, newline, write_through=True)


@atexit.register
def _close_writers() -> None:
    """A file left open is otherwise closed too late in the exit, when the models can no longer be loaded."""
    with ExitStack() as stack:
        for file in list(_unclosed_writers):
            stack.callback(file.close)
