"""Timing, peak memory and tables, for every benchmark."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")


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
    start = time.perf_counter()
    with subprocess.Popen(words, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, ready for the docs."""
    for row in [header, ["---"] + ["---:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
