"""What the command says about each file, and the exit status that follows from it."""

from collections.abc import Iterator
from contextlib import contextmanager

from ctwzip.cli import console

PROGRAM = "ctwzip"
_ERROR_STATUS, _WARNING_STATUS = 1, 2


class Skipped(Exception):
    """A file is of a sort that the command leaves alone."""


class Messages:
    """Any thread may use it."""

    def __init__(self, verbosity: int) -> None:
        self._verbosity = verbosity
        self._statuses: set[int] = set()

    @property
    def status(self) -> int:
        return min(self._statuses, default=0)

    def error(self, message: str) -> None:
        self._statuses.add(_ERROR_STATUS)
        self._say(message, verbosity=-1)

    def warning(self, message: str) -> None:
        self._statuses.add(_WARNING_STATUS)
        self._say(message, verbosity=0)

    def detail(self, message: str) -> None:
        self._say(message, verbosity=1)

    @contextmanager
    def about(self, name: str) -> Iterator[None]:
        """Report what goes wrong with one file, and go on with the next."""
        try:
            yield
        except BrokenPipeError:
            raise
        except Skipped as reason:
            self.warning(f"{name}: {reason}, skipping")
        except console.EXPECTED_ERRORS as error:
            self.error(console.describe(error, name))

    def _say(self, message: str, verbosity: int) -> None:
        if self._verbosity >= verbosity:
            console.say(PROGRAM, message)
