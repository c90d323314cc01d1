"""Runs a compressor that is written for Python, and prints the CPU seconds that it took once started.

Usage: child.py ctwzip|ppmd SETTING compress|decompress INPUT OUTPUT
"""

import sys
from pathlib import Path

from benchmarks.measure import timed

_PPMD_MEMORY = 256 << 20
_SAMPLE = b"A few words, a few more words, and then a few words to load the kernels. " * 20


def _ctwzip(level: int, direction: str, source: str, target: str) -> float:
    import ctwzip
    from ctwzip.cli.zip import main

    ctwzip.decompress(ctwzip.compress(_SAMPLE, level))
    status, seconds = timed(lambda: main([f"--{direction}", f"-{level}", "-T1", source, "-o", target]))
    if status:
        sys.exit(status)
    return seconds


def _ppmd(order: int, direction: str, source: str, target: str) -> float:
    import pyppmd

    def convert() -> None:
        options = {"max_order": order, "mem_size": _PPMD_MEMORY, "variant": "I"}
        Path(target).write_bytes(getattr(pyppmd, direction)(Path(source).read_bytes(), **options))

    return timed(convert)[1]


if __name__ == "__main__":
    name, setting, *rest = sys.argv[1:]
    print({"ctwzip": _ctwzip, "ppmd": _ppmd}[name](int(setting), *rest))
