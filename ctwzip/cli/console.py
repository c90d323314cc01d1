"""What both commands share: one-line errors, signals, closed pipes, and progress on a terminal.

A command's entry point is `return console.run("name", work)`.
"""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal

from ctwzip.errors import CtwzipError

if TYPE_CHECKING:
    from rich.progress import Progress

# What a user's files, options or machine can cause. Any other error is a bug, and keeps its traceback.
EXPECTED_ERRORS = (CtwzipError, OSError, MemoryError)

_FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_CLOSED_PIPE_STATUS = 141  # What a shell reports for a command that SIGPIPE ended.
_POLL_SECONDS = 0.1
_BAR_DELAY_SECONDS = 0.5  # Quicker jobs show no bar, and do not load rich.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_SHOW_CURSOR = b"\x1b[?25h\n"

_cleanups: list[Callable[[], object]] = []


def run(program: str, work: Callable[[], int | None]) -> int:
    """Do a command's work and return its exit status.

    An expected error becomes one line and status 1, and a closed pipe ends it quietly. The work runs in a
    thread of its own, so that a signal acts at once, even during a compile: it calls what `on_signal` has
    registered and ends the process, without unwinding.
    """
    # Loading numba makes many objects that live to the end. Looking for cycles among them, on the way in and
    # on the way out, is a large part of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    _stand_in_for_closed_streams()
    if sys.stderr.isatty():
        sys.meta_path.insert(0, _CompileNotice(program))
    with _signals_handled(), ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(_exit_status, program, work)
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
        return outcome.result()


def _stand_in_for_closed_streams() -> None:
    """Otherwise the next file opened would take a closed stream's descriptor, and get what is meant for it.

    Reading the input and writing the output still fail, since they are opened the wrong way round.
    """
    streams = [("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")]
    for name, access, mode in streams:
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def _exit_status(program: str, work: Callable[[], int | None]) -> int:
    try:
        status = work() or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        status = _CLOSED_PIPE_STATUS
    except EXPECTED_ERRORS as error:
        say(program, describe(error))
        status = 1
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def say(program: str, message: str) -> None:
    """Write one line to standard error."""
    sys.stderr.write(f"{program}: {printable(message)}\n")
    sys.stderr.flush()


def describe(error: BaseException, subject: str | None = None) -> str:
    """An error's cause, after the file that it names, or else after `subject`."""
    cause = "out of memory" if isinstance(error, MemoryError) else str(error)
    if isinstance(error, OSError) and error.strerror:
        cause, subject = error.strerror, error.filename or subject
    return f"{subject}: {cause}" if subject else cause


def printable(text: object) -> str:
    r"""Text with its control characters escaped, so that a terminal shows it and does not obey it.

    >>> print(printable("café\x1b[2J\n"))
    café\x1b[2J\n
    """
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


@contextmanager
def on_signal(cleanup: Callable[[], object]) -> Iterator[None]:
    """Within the context, call `cleanup` before a signal ends the process."""
    _cleanups.append(cleanup)
    try:
        yield
    finally:
        _cleanups.remove(cleanup)


@contextmanager
def _signals_handled() -> Iterator[None]:
    # A signal that the parent ignores, as under nohup, stays ignored.
    heeded = [number for number in _FATAL_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, _clean_up_and_die) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _clean_up_and_die(number: int, _frame: object) -> None:
    for cleanup in _cleanups[::-1]:
        with suppress(OSError):
            cleanup()
    # Dying of the signal itself tells a shell to leave its loop as well.
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # The first process of a container survives its own signal.


class _CompileNotice:
    """An import hook that finds nothing. Once numba has been loaded, it listens for the first compile."""

    def __init__(self, program: str) -> None:
        self._program = program
        self._listening = self._announced = False

    def find_spec(self, *_: object) -> None:
        events: Any = sys.modules.get("numba.core.event")
        if not self._listening and hasattr(events, "register"):
            self._listening = True
            methods = {"on_start": self._announce, "on_end": self._announce}
            events.register("numba:compile", type("Listener", (events.Listener,), methods)())

    def _announce(self, _event: object) -> None:
        if not self._announced:
            self._announced = True
            say(self._program, "compiling for this machine; later runs start at once")


@contextmanager
def progress_bar(
    label: str, total: int | None, *, unit: Literal["bytes", "steps"] = "steps", enabled: bool = True
) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds to the work done. Any thread may call it.

    The bar appears only on a terminal, once the work has taken half a second, and is erased at the end.
    """
    if not (enabled and sys.stderr.isatty()):
        yield lambda _count: None
        return
    bar = _LazyBar(printable(label), total, unit)
    with on_signal(bar.restore_cursor):
        try:
            yield bar.advance
        finally:
            bar.stop()


class _LazyBar:
    def __init__(self, label: str, total: int | None, unit: str) -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = 0
        self._due = time.monotonic() + _BAR_DELAY_SECONDS
        self._lock = threading.Lock()
        self._display: Progress | None = None

    def advance(self, count: int) -> None:
        with self._lock:
            self._done += count
            if self._display is not None:
                self._display.advance(self._display.task_ids[0], count)
            elif time.monotonic() >= self._due:
                self._display = _rich_bar(self._unit)
                self._display.add_task(self._label, total=self._total, completed=self._done)
                self._display.start()

    def stop(self) -> None:
        with self._lock:
            self._due = float("inf")
            if self._display is not None:
                self._display.stop()

    def restore_cursor(self) -> None:
        if self._display is not None:
            os.write(2, _SHOW_CURSOR)


def _rich_bar(unit: str) -> "Progress":
    from rich import console, progress

    amounts = [progress.DownloadColumn(), progress.TransferSpeedColumn()] if unit == "bytes" else []
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        *amounts,
        progress.TimeRemainingColumn(),
        console=console.Console(file=sys.stderr, markup=False, emoji=False),
        refresh_per_second=4,
        transient=True,
        redirect_stdout=False,
    )
