"""Outputs that appear whole or not at all."""

import errno
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ctwzip.archive.streams import write_fully
from ctwzip.errors import InputError

STDOUT = 1
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_OWNER_ONLY, _ANYONE = 0o600, 0o666

_temporaries: set[Path] = set()
_temporaries_lock = threading.RLock()


class Output:
    """A binary file that counts its bytes, and whose errors carry its name. With no file, it only counts."""

    def __init__(self, file: BinaryIO | None = None, name: str = "") -> None:
        self._file, self._name = file, name
        self.size = 0

    def isatty(self) -> bool:
        return self._file is not None and self._file.isatty()

    def write(self, data: bytes) -> int:
        if self._file is not None:
            with _errors_named(self._name):
                write_fully(self._file, data)
        self.size += len(data)
        return len(data)


@contextmanager
def _errors_named(name: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.filename = str(name)
        raise


@contextmanager
def direct_output(path: Path | None) -> Iterator[Output]:
    """A device or a pipe, or standard output for None."""
    with os.fdopen(STDOUT, "wb", 0, closefd=False) if path is None else path.open("wb", 0) as file:
        yield Output(file, "(stdout)" if path is None else str(path))


@contextmanager
def whole_output(path: Path, like: os.stat_result, *, force: bool, durable: bool) -> Iterator[Output]:
    """A temporary file that takes the name `path` if the context ends well.

    It gets the owner, mode and times of `like`, if that is a regular file. A `durable` one is synced.
    """
    existing = _replaceable(path, force)
    inherits = stat.S_ISREG(like.st_mode)
    mode = _ANYONE & (existing.st_mode if existing else _ANYONE)
    temporary = path.parent / f".ctwzip-{os.urandom(8).hex()}.tmp"
    try:
        with _errors_named(path), _temporaries_lock:
            _temporaries.add(temporary)
            descriptor = os.open(temporary, _CREATE, like.st_mode & _OWNER_ONLY if inherits else mode)
        with os.fdopen(descriptor, "wb", 0) as file:
            yield Output(file, str(path))
            with _errors_named(path):
                if inherits:
                    _copy_attributes(like, descriptor, temporary)
                if durable or existing:  # Lest a crash take both the old data and the new.
                    os.fsync(descriptor)
        with _errors_named(path):
            _publish(temporary, path, force)
            if durable:
                _sync_folder(path.parent)
    finally:
        with suppress(OSError):
            temporary.unlink()
        _temporaries.discard(temporary)


def remove_temporaries() -> None:
    """For a process about to die: it keeps the lock, so that no other thread starts a new file."""
    _temporaries_lock.acquire()
    for temporary in list(_temporaries):
        with suppress(OSError):
            temporary.unlink()


def _replaceable(path: Path, force: bool) -> os.stat_result | None:
    """What is at `path`, if anything. Raises if it must stay."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        raise InputError(f"the output {path} is a directory")
    if not force:
        raise InputError(f"the output {path} exists: -f replaces it")
    return status


def _publish(temporary: Path, path: Path, force: bool) -> None:
    if not force:
        # A rename would replace a file that has appeared in the meantime, and a link does not.
        with suppress(OSError):
            os.link(temporary, path)
            return
        _replaceable(path, force)  # Either one has, or this file system has no links.
    temporary.replace(path)


def _copy_attributes(like: os.stat_result, descriptor: int, path: Path) -> None:
    """Windows has no owners to copy, and sets the rest by name. Elsewhere a name could be swapped."""
    mode = like.st_mode & 0o777
    own = os.fstat(descriptor)
    if own.st_gid != like.st_gid:
        try:
            os.fchown(descriptor, -1, like.st_gid)
        except OSError:  # In another group, the group and the rest get only what both had.
            shared = mode >> 3 & mode & 0o7
            mode = mode & 0o700 | shared << 3 | shared
    # FAT and many network and FUSE mounts refuse one or both. The file then stays as private as it was.
    with suppress(OSError):
        os.chmod(descriptor if os.chmod in os.supports_fd else path, mode)  # noqa: PTH101
    with suppress(OSError):
        os.utime(descriptor if os.utime in os.supports_fd else path, ns=(like.st_atime_ns, like.st_mtime_ns))
    if own.st_uid != like.st_uid:
        with suppress(OSError):  # Only root may give a file away.
            os.fchown(descriptor, like.st_uid, -1)


def _sync_folder(folder: Path) -> None:
    if not hasattr(os, "O_DIRECTORY"):  # Windows cannot open a folder.
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some file systems cannot.
            raise
    finally:
        os.close(descriptor)
