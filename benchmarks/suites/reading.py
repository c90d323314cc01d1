"""How fast `read_sequences` reads each format, beside pandas where pandas reads it too."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import print_table, timed
from ctwzip import read_sequences


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks reading", description=__doc__)
    parser.add_argument("--symbols", type=int, default=10**7)
    count = parser.parse_args(argv).symbols
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.txt")
        for name, text, options, pandas_options in _files(count):
            path.write_text(text)
            symbols, seconds = timed(partial(read_sequences, path, **options))
            assert len(symbols) == count
            peer = pandas_options and f"{timed(partial(pd.read_csv, path, **pandas_options))[1]:.2f}"
            rows.append((name, f"{len(text) / 1e6:.0f}", f"{seconds:.2f}", peer or ""))
    print_table(("File", "MB", "Seconds", "`pandas.read_csv`"), rows)


def _files(count: int):
    """A name, a text, the options that read it, and those of pandas. Each text repeats a random part."""
    random = np.random.default_rng(0)
    size = min(count, 100_000)
    repeats = count // size
    codes = random.integers(0, 4, size).tolist()
    bases = "".join("ACGT"[code] for code in codes)
    words = [("rest", "walk", "run", "feed")[code] for code in codes]
    reads = [bases[start : start + 100] for start in range(0, size, 100)]
    yield "Wrapped characters", "\n".join(reads * repeats), {}, None
    yield "FASTA, 100-base reads", "".join(f">read\n{read}\n" for read in reads) * repeats, {}, None
    yield "Numbers between spaces", " ".join(list(map(str, codes)) * repeats), {}, None
    yield "One word a line", "\n".join(words * repeats), {}, {"header": None, "dtype": "category"}
    reals = "".join(f"{value:.6f}\n" for value in random.normal(size=size))
    yield "One real a line, into 4 bins", reals * repeats, {"bins": 4}, {"header": None}
    for name, quote in ("A column of three in a CSV", ""), ("The same, quoted", '"'):
        table = "".join(f"{row},{quote}{word}{quote},{row % 97}\n" for row, word in enumerate(words))
        column = {"usecols": ["state"], "dtype": "category"}
        yield name, "row,state,score\n" + table * repeats, {"column": "state"}, column
