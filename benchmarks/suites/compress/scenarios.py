"""ctwzip alone: threads, start-up, data that cannot be modelled, and many small inputs."""

import filecmp
import os
import sys
from pathlib import Path

from benchmarks.measure import print_table, run, timed
from benchmarks.suites.compress.contenders import RoundTripError, ctwzip_at, round_trip
from corpora.generators import GENERATORS

_CTWZIP = [sys.executable, "-m", "ctwzip"]
_SMALL_INPUTS, _SMALL_SIZE = 10_000, 1000


def _generated(folder: Path, name: str, size: int) -> Path:
    (folder / name).write_bytes(GENERATORS[name](size, 99))
    return folder / name


def threads(folder: Path, level: int) -> None:
    source, packed, restored = (
        _generated(folder, "access.log", 100_000_000),
        folder / "packed",
        folder / "out",
    )
    rows, one_thread = [], None
    for count in (1, 2):
        command = [*_CTWZIP, f"-f{level}", f"-T{count}"]
        usages = run([*command, source, "-o", packed]), run([*command, "-d", packed, "-o", restored])
        if not filecmp.cmp(source, restored, shallow=False):
            raise RoundTripError("the bytes that came back differ")
        one_thread = one_thread or usages
        cells = [
            f"{usage.wall_seconds:.1f} s, {alone.wall_seconds / usage.wall_seconds:.2f} times"
            for usage, alone in zip(usages, one_thread, strict=True)
        ]
        rows.append([count, *cells, f"{max(usage.peak_megabytes for usage in usages):.0f}"])
    print_table(["Threads on 100 MB", "Compress", "Decompress", "Peak MB"], rows)


def start_up(folder: Path, level: int) -> None:
    source = _generated(folder, "catalogue.xml", 4096)
    compress, packed = [*_CTWZIP, f"-f{level}", source], f"{source}.ctw"
    commands = {
        "import numba": [sys.executable, "-c", "import numba"],
        "compress 4 KB": compress,
        "decompress 4 KB": [*_CTWZIP, "-dc", packed],
        "-l": [*_CTWZIP, "-l", packed],
        "--help": [*_CTWZIP, "--help"],
    }
    seconds = {name: min(run(command).wall_seconds for _ in range(3)) for name, command in commands.items()}
    cold = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")}
    seconds["first run, with the compile"] = run(compress, env=cold).wall_seconds
    rows = [
        [name, f"{taken:.2f}", f"{taken / seconds['import numba']:.2f}"] for name, taken in seconds.items()
    ]
    print_table(["Start-up", "Seconds", "Times import numba"], rows)


def random_data(folder: Path, level: int) -> None:
    rows = []
    for name in ("catalogue.xml", "random.bin", "repeats.bin", "runs.bin"):
        trip = round_trip(ctwzip_at(level), "", _generated(folder, name, 8_000_000))
        rows.append([name, f"{trip.compressed_size:,}", *(f"{8 / seconds:.1f}" for seconds in trip.seconds)])
    print_table(["8,000,000 bytes of", "Bytes", "Compress MB/s", "Decompress MB/s"], rows)


def small_inputs(folder: Path, level: int) -> None:
    import ctwzip

    data = _generated(folder, "events.jsonl", _SMALL_INPUTS * _SMALL_SIZE).read_bytes()
    pieces = [data[start : start + _SMALL_SIZE] for start in range(0, len(data), _SMALL_SIZE)]
    (files := folder / "files").mkdir()
    for index, piece in enumerate(pieces):
        (files / str(index)).write_bytes(piece)
    command = [run([*_CTWZIP, flags, files]).wall_seconds for flags in (f"-r{level}", "-drf")]
    ctwzip.decompress(ctwzip.compress(pieces[0], level))
    blobs, there = timed(lambda: [ctwzip.compress(piece, level) for piece in pieces])
    restored, back = timed(lambda: [ctwzip.decompress(blob) for blob in blobs])
    if restored != pieces or any((files / str(i)).read_bytes() != piece for i, piece in enumerate(pieces)):
        raise RoundTripError("the bytes that came back differ")
    rows = [["one command", *(f"{s:.2f}" for s in command)], ["calls", f"{there:.2f}", f"{back:.2f}"]]
    print_table([f"{_SMALL_INPUTS:,} inputs of {_SMALL_SIZE:,} bytes", "Compress s", "Decompress s"], rows)


SCENARIOS = {"threads": threads, "start-up": start_up, "random": random_data, "small": small_inputs}
