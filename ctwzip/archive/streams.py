"""Users' buffers, paths and binary files, brought to one form."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = Any

# Anything with the `read` or `write` of a binary file. Not every such object subclasses `io.IOBase`.
BinaryFile: TypeAlias = Any
PathOrFile: TypeAlias = str | bytes | os.PathLike[str] | BinaryFile


def byte_view(data: Buffer) -> memoryview:
    """The bytes of any buffer, in C order."""
    view = memoryview(data)
    # A record's format has the names of its fields between colons.
    if "O" in "".join(view.format.split(":")[::2]):
        raise TypeError("an array of Python objects holds their addresses, not their values: pickle it first")
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


@contextmanager
def opened(file: PathOrFile, mode: str) -> Iterator[BinaryFile]:
    """Open and close a path. A file object is its owner's to close."""
    if isinstance(file, str | bytes | os.PathLike):
        with Path(os.fsdecode(file)).open(mode) as binary:
            yield binary
    elif hasattr(file, "read" if "r" in mode else "write") and not isinstance(file, io.TextIOBase):
        yield file
    else:
        raise TypeError(f"expected a path or a binary file, not {type(file).__name__}")


def is_seekable(file: BinaryFile) -> bool:
    try:
        return bool(file.seekable())
    except AttributeError:  # Also raised from within the members of a streamed tar.
        return False


def read_fully(file: BinaryFile, size: int) -> bytes:
    """`size` bytes, or fewer only at the end of the file. Pipes and sockets give less at a time."""
    pieces = []
    while size and (piece := file.read(size)) != b"":
        if piece is None:  # Taken for the end, it could drop the later streams in silence.
            raise BlockingIOError(errno.EAGAIN, "the input is non-blocking, and has no data ready")
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def write_fully(file: BinaryFile, data: bytes) -> None:
    """An unbuffered file may take only a part at a time."""
    if not isinstance(file, io.RawIOBase):
        file.write(data)
        return
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
