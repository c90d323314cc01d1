"""A file, a file object or standard input as bytes in memory, unpacked if it is compressed."""

import gzip
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePath
from typing import IO, Any, TypeAlias

import ctwzip
from ctwzip.archive.layout import MAGIC, SUFFIX
from ctwzip.errors import FormatError, InputError, LimitError

MAX_BYTES = 1 << 31

_PIECE_BYTES = 1 << 28
_GZIP_MAGIC = b"\x1f\x8b\x08"


@dataclass
class Source:
    """A file's content. `suffix` is in lower case, and lies under that of any `packing`."""

    name: str
    data: bytes
    suffix: str = ""
    packing: str | None = None

    @cached_property
    def text(self) -> str:
        r"""The content as UTF-8, with every kind of line end as \n."""
        try:
            text = self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(f"byte {error.start:,} is not UTF-8: save the file as UTF-8 text") from None
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


File: TypeAlias = str | os.PathLike[str] | IO[Any] | Source


def load(file: File) -> Source:
    """Read all of a path, of an open file, or of standard input for "-"."""
    if isinstance(file, Source):
        return file
    if file == "-":
        return _load("standard input", sys.stdin.buffer)
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as stream:
            return _load(os.fspath(file), stream)
    return _load(str(getattr(file, "name", "input")), file)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name in front of any complaint about its content."""
    try:
        yield
    except (InputError, FormatError) as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise type(error)(f"{name}: {error}") from None


def lines_of(text: str) -> Iterator[str]:
    """Each line with its end, without splitting the whole text first."""
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _load(name: str, stream: IO[Any]) -> Source:
    path = PurePath(name.lower())
    inner_suffix = PurePath(path.stem).suffix
    with naming(name):
        data = _read_all(stream)
        if data.startswith(_GZIP_MAGIC):
            try:
                return Source(name, _read_all(gzip.GzipFile(fileobj=BytesIO(data))), inner_suffix, "gzip")
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(f"the gzip data is damaged or cut short ({error})") from None
        if data.startswith(MAGIC) or path.suffix == SUFFIX:
            with ctwzip.open(BytesIO(data)) as unpacked:
                return Source(name, _read_all(unpacked), inner_suffix, "ctwzip")
    return Source(name, data, path.suffix)


def _read_all(stream: IO[Any] | BufferedIOBase) -> bytes:
    pieces: list[bytes] = []
    size = 0
    while piece := stream.read(_PIECE_BYTES):
        pieces.append(piece.encode() if isinstance(piece, str) else piece)
        size += len(pieces[-1])
        if size > MAX_BYTES:
            raise LimitError(f"the content is larger than the limit of {MAX_BYTES >> 30} GiB")
    return b"".join(pieces)
