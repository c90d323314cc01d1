"""Timing, peak memory and tables, for every benchmark."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

Result = TypeVar("Result")

# Linux starts a child's peak memory at its parent's size. So the command's parent is this, of about 7 MB.
_LAUNCHER = """
import os, signal, sys, time
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
start = time.perf_counter()
if not (child := os.fork()):
    os.execvp(sys.argv[2], sys.argv[2:])
_, status, usage = os.wait4(child, 0)
figures = time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
os.write(int(sys.argv[1]), b"%f %f %f" % figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    peak_megabytes: float


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result of `work`, and the least CPU seconds that it took in `repeats` runs."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def run(command: Sequence[object], **options: Any) -> Usage:
    """Run a command to its end. `options` go to `subprocess.Popen`; output is dropped by default."""
    options.setdefault("stdout", subprocess.DEVNULL)
    words = [str(word) for word in command]
    with tempfile.TemporaryFile() as figures:
        launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(figures.fileno())]
        if status := subprocess.run([*launcher, *words], pass_fds=[figures.fileno()], **options).returncode:
            raise subprocess.CalledProcessError(status, words)
        figures.seek(0)
        return Usage(*map(float, figures.read().split()))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, ready for the docs."""
    for row in chain([header, ["---"] + ["---:"] * (len(header) - 1)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
