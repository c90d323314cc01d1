"""The compressors, and one verified round trip through any of them on one thread."""

import filecmp
import os
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from benchmarks.measure import run

_ROOT = Path(__file__).parents[3]


@dataclass(frozen=True)
class Contender:
    """Its commands run in a scratch folder, and turn `f` into `packed.zpaq`, and that into `out`."""

    name: str
    compress: str
    decompress: str
    module: str | None = None  # What one that runs in Python needs. It prints its own time.

    @property
    def installed(self) -> bool:
        return bool(find_spec(self.module) if self.module else shutil.which(self.compress.split()[0]))


@dataclass(frozen=True)
class Trip:
    """Pairs are for compressing and decompressing. Seconds are CPU seconds."""

    corpus: str
    file: str
    contender: str
    size: int
    compressed_size: int
    seconds: tuple[float, float]
    seconds_with_start_up: tuple[float, float]
    peak_megabytes: float


# zpaq insists on its own suffix, and the others accept any.
_PACKED = "packed.zpaq"


def _in_python(name: str, codec: str, setting: int, module: str) -> Contender:
    start = f"{shlex.quote(sys.executable)} -m benchmarks.suites.compress.child {codec} {setting}"
    return Contender(name, f"{start} compress f {_PACKED}", f"{start} decompress {_PACKED} out", module)


def _filter(name: str, compress: str, decompress: str) -> Contender:
    return Contender(name, f"{compress} < f > {_PACKED}", f"{decompress} < {_PACKED} > out")


def ctwzip_at(level: int) -> Contender:
    return _in_python(f"ctwzip -{level}", "ctwzip", level, "ctwzip")


PEERS = {
    "xz": _filter("xz -9e", "xz -9e -T1", "xz -d -T1"),
    "zstd": _filter("zstd -19", "zstd -19 --single-thread", "zstd -d"),
    "brotli": _filter("brotli -q 11", "brotli -q 11 -w 24", "brotli -d"),
    "bzip3": _filter("bzip3", "bzip3 -e", "bzip3 -d"),
    **{f"ppmd{order}": _in_python(f"PPMd order {order}", "ppmd", order, "pyppmd") for order in (6, 16)},
    **{
        f"zpaq{method}": Contender(
            f"zpaq -m{method}", f"zpaq a {_PACKED} f -m{method} -t1", f"zpaq x {_PACKED} f -to out -t1"
        )
        for method in (4, 5)
    },
    **{
        f"kanzi{level}": Contender(
            f"kanzi -l {level}",
            f"kanzi -c -l {level} -j 1 -i f -o {_PACKED}",
            f"kanzi -d -j 1 -i {_PACKED} -o out",
        )
        for level in (8, 9)
    },
}


class RoundTripError(Exception):
    """A compressor did not give a file back."""


def round_trip(contender: Contender, corpus: str, path: Path) -> Trip:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copyfile(path, folder / "f")
        there = _measure(contender, contender.compress, folder)
        back = _measure(contender, contender.decompress, folder)
        if not filecmp.cmp(path, folder / "out", shallow=False):
            raise RoundTripError("the bytes that came back differ")
        sizes = path.stat().st_size, (folder / _PACKED).stat().st_size
    seconds, with_start_up, peaks = zip(there, back, strict=True)
    return Trip(corpus, path.name, contender.name, *sizes, seconds, with_start_up, max(peaks))


def _measure(contender: Contender, command: str, folder: Path) -> tuple[float, float, float]:
    search_path = os.pathsep.join(filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": search_path}
    with (folder / "printed").open("w+") as printed, (folder / "errors").open("w") as errors:
        usage = run(
            ["sh", "-c", f"exec {command}"], cwd=folder, env=environment, stdout=printed, stderr=errors
        )
        printed.seek(0)
        seconds = float(printed.read()) if contender.module else usage.cpu_seconds
    return seconds, usage.cpu_seconds, usage.peak_megabytes
