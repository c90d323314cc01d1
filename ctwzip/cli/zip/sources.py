"""Which files the command takes, and what it names their outputs."""

import os
import stat
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ctwzip.archive.layout import SUFFIX
from ctwzip.cli.zip.arguments import STANDARD_STREAM, Action, Options
from ctwzip.cli.zip.messages import Messages, Skipped
from ctwzip.errors import InputError

_STDIN = 0


class Source(NamedTuple):
    path: Path | None  # None for standard input.
    size: int | None  # None for a pipe or a device.

    @property
    def name(self) -> str:
        return "(stdin)" if self.path is None else str(self.path)

    def open(self, options: Options) -> BinaryIO:
        if self.path is not None:
            return self.path.open("rb")
        if options.action is not Action.COMPRESS and os.isatty(_STDIN):
            raise InputError("compressed data is not read from a terminal")
        return os.fdopen(_STDIN, "rb", closefd=False)


def find_sources(options: Options, messages: Messages) -> list[Source]:
    """All the inputs, found before any output appears among them."""
    sources = []
    for name in options.files:
        with messages.about(name):
            if name == STANDARD_STREAM:
                sources.append(Source(None, _size(os.fstat(_STDIN))))
            elif not name:
                raise InputError("a file name is empty")
            elif options.recursive and Path(name).is_dir():
                sources += _sources_within(Path(name), options, messages)
            else:
                sources.append(_checked(Path(name), options, named=True))
    return sources


def output_path(source: Path, action: Action) -> Path:
    return source.with_name(source.name + SUFFIX if action is Action.COMPRESS else source.stem)


def _sources_within(top: Path, options: Options, messages: Messages) -> list[Source]:
    """The files below a directory that suit the action. Links to directories are never followed."""
    sources, folders = [], [top]
    for folder in folders:
        with messages.about(str(folder)), os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                path = folder / entry.name
                if entry.is_dir(follow_symlinks=False):
                    folders.append(path)
                elif _has_suffix(path) != (options.action is Action.COMPRESS):
                    with messages.about(entry.path):
                        sources.append(_checked(path, options, named=False))
    return sources


def _checked(path: Path, options: Options, named: bool) -> Source:
    """As in xz, links and special files are taken only where no output is named after them."""
    strict = options.names_outputs or not named
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        if strict and not (options.force or options.remove is False):
            raise Skipped("is a symbolic link")
        status = path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise Skipped("is a directory")
    if strict and not stat.S_ISREG(status.st_mode):
        raise Skipped("is not a regular file")
    if options.names_outputs and _has_suffix(path) == (options.action is Action.COMPRESS):
        raise Skipped(f"already has the {SUFFIX} suffix" if _has_suffix(path) else "has an unknown suffix")
    return Source(path, _size(status))


def _has_suffix(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX and path.stem not in (".", "..")


def _size(status: os.stat_result) -> int | None:
    return status.st_size if stat.S_ISREG(status.st_mode) else None
