"""Each application through its function and through its command, with default settings."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import ctwzip
from benchmarks.measure import print_table, run, timed
from benchmarks.suites.applications.causality import noisy_copy
from benchmarks.suites.applications.changes import planted
from corpora.sources import HIDDEN_MARKOV, TERNARY_CHAIN


def measure(n: int, folder: Path) -> dict[str, tuple[str, str]]:
    noisy, clean = HIDDEN_MARKOV.sample_with_states(n)
    data = {
        "halves": planted([n // 2] * 2),
        "normal": TERNARY_CHAIN.sample(n),
        "new": TERNARY_CHAIN.sample(n, 1),
        "noisy": noisy,
        "source": clean,
        "copy": noisy_copy(clean, 2, 0.2, 0),
    }
    for name, values in data.items():
        (folder / name).write_bytes((values.astype(np.uint8) + ord("0")).tobytes())
    halves, normal, new, noisy, source, copy = data.values()
    jobs = {
        "changes halves": lambda: ctwzip.change_points(halves).segments,
        "anomalies new --normal normal": lambda: ctwzip.AnomalyDetector().fit(normal).detect(new),
        "classify new -e normal -e halves": (
            lambda: ctwzip.SequenceClassifier().fit([normal, halves], "ab").predict([new])
        ),
        "causality source copy": lambda: ctwzip.directed_information(source, copy),
        "filter noisy --channel 0.2": lambda: ctwzip.filter_symbols(noisy, 0.2),
    }
    results = {}
    for words, function in jobs.items():
        seconds = timed(function, repeats=2)[1]
        usage = run([sys.executable, "-m", "ctwzip.cli.stat", *words.split()], cwd=folder)
        results[words.split()[0]] = (
            f"{seconds:.3f}",
            f"{usage.cpu_seconds:.2f}",
        )
    return results


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        short, long = (measure(n, Path(folder)) for n in (10**3, 10**6))
    header = ("CPU seconds", "Function, 10^3", "Command, 10^3", "Function, 10^6", "Command, 10^6")
    print_table(header, [(name, *short[name], *long[name]) for name in short])
