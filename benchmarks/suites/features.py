"""Every feature through the API and the command, at three sizes, with a cold and a warm compile cache."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ctwzip
from benchmarks.measure import Usage, print_table, run
from benchmarks.suites.compress.scenarios import small_inputs
from corpora.generators import GENERATORS
from corpora.sources import NoisyChain, random_chain

SEED = 20_271  # Nothing was tuned on it.
# Small, usual, and ten times that.
SIZES = {
    "bytes": (10**3, 4 * 10**5, 4 * 10**6),
    "symbols": (10**3, 10**5, 10**6),
    "rows": (100, 1000, 10_000),
}
PROGRAMS = {"ctwzip": "ctwzip", "ctwstat": "ctwzip.cli.stat"}
CHAIN, OTHER_CHAIN = random_chain(3, 3, SEED), random_chain(3, 2, SEED + 1)
HIDDEN = NoisyChain(flip=0.04, noise=0.15)


class Feature(NamedTuple):
    unit: str
    inputs: str  # The files whose contents `call` takes.
    call: Callable[..., object]
    command: str = ""


def tree(data: Any, choose: str = "choose_depth") -> Any:
    return ctwzip.ContextTree(getattr(import_module("ctwzip.tree.depth"), choose)(data)).fit(data)


def entropy(method: str) -> Feature:
    command = f"ctwstat entropy chain --method {method}"
    return Feature("symbols", "chain", lambda x: ctwzip.entropy_rate(x, method), command)


def cover(name: str, use: Callable[[Any, Any], object], command: str = "") -> Feature:
    return Feature(
        "rows", "rows.csv", lambda rows: use(getattr(import_module("ctwzip.covers"), name)(), rows), command
    )


# fmt: off
FEATURES = {
    "compress": Feature("bytes", "log.txt", lambda x: ctwzip.compress(x), "ctwzip -f log.txt"),
    "decompress": Feature("bytes", "log.txt.ctw", lambda x: ctwzip.decompress(x), "ctwzip -dc log.txt.ctw"),
    "exact-compress": Feature("symbols", "chain", lambda x: ctwzip.compress_symbols(x),
                              "ctwzip -f --model exact chain"),
    "exact-decompress": Feature("symbols", "chain.ctw", lambda x: ctwzip.decompress(x),
                                "ctwzip -dc chain.ctw"),
    **{f"entropy-{method}": entropy(method) for method in ("ctw", "map", "posterior")},
    "tree": Feature("symbols", "chain", lambda x: tree(x).map_tree(), "ctwstat tree chain"),
    "predict": Feature("symbols", "chain more", lambda x, y: tree(x).evaluate(y),
                       "ctwstat predict chain --test more"),
    "simulate": Feature("symbols", "chain", lambda x: tree(x).map_tree().simulate(len(x)),
                        "ctwstat simulate chain -n {size}"),
    "sample": Feature("symbols", "chain", lambda x: tree(x, "generous_depth").sample_trees(1000),
                      "ctwstat sample chain"),
    "mcmc": Feature("symbols", "chain", lambda x: tree(x, "generous_depth").mcmc(100_000),
                    "ctwstat sample chain --mcmc"),
    "order": Feature("symbols", "chain", lambda x: tree(x, "generous_depth").order_posterior(),
                     "ctwstat order chain"),
    "changes": Feature("symbols", "halves", lambda x: ctwzip.change_points(x).segments,
                       "ctwstat changes halves"),
    "anomalies": Feature("symbols", "chain more", lambda x, y: ctwzip.AnomalyDetector().fit(x).detect(y),
                         "ctwstat anomalies more --normal chain"),
    "classify": Feature("symbols", "chain halves more",
                        lambda x, y, z: ctwzip.SequenceClassifier().fit([x, y], "xy").predict([z]),
                        "ctwstat classify more -e chain -e halves"),
    "causality": Feature("symbols", "clean noisy", lambda x, y: ctwzip.directed_information(x, y),
                         "ctwstat causality clean noisy"),
    "filter": Feature("symbols", "noisy", lambda x: ctwzip.filter_symbols(x, HIDDEN.noise),
                      f"ctwstat filter noisy --channel {HIDDEN.noise}"),
    "density": cover("CoverDensity", lambda it, x: it.fit(x).entropy(), "ctwstat density rows.csv"),
    "conditional": cover("CoverConditionalDensity", lambda it, x: it.fit(x[:, :1], x[:, 1]).entropy(),
                         "ctwstat density rows.csv --given 1"),
    "regressor": cover("CoverRegressor", lambda it, x: it.fit(x[:, :1], x[:, 1]).predict(x[:, :1])),
    "forecaster": cover("CoverForecaster", lambda it, x: it.fit(x[:, 1]).predict()),
    "classifier": cover("CoverClassifier", lambda it, x: it.fit(x, x[:, 1] > np.sin(x[:, 0])).predict(x)),
    "clustering": cover("CoverClustering", lambda it, x: it.fit(x)),
}
# fmt: on


def write_inputs(folder: Path, index: int) -> None:
    size, length, count = (sizes[index] for sizes in SIZES.values())
    folder.mkdir()
    (folder / "log.txt").write_bytes(GENERATORS["access.log"](size, SEED))
    noisy, clean = HIDDEN.sample_with_states(length, SEED)
    chain, more = CHAIN.sample(2 * length, SEED).reshape(2, -1)
    halves = np.append(chain[: length // 2], OTHER_CHAIN.sample(length // 2, SEED))
    series = {"chain": chain, "more": more, "halves": halves, "noisy": noisy, "clean": np.roll(clean, -2)}
    for name, symbols in series.items():
        (symbols.astype(np.uint8) + ord("0")).tofile(folder / name)
    x, noise = np.random.default_rng(SEED).normal(0, [2, 0.3], (count, 2)).T
    np.savetxt(folder / "rows.csv", np.column_stack([x, np.sin(x) + noise]), "%.6f", ",")


def load(path: Path) -> Any:
    if path.suffix == ".csv":
        return np.loadtxt(path, delimiter=",")
    return path.read_bytes() if path.suffix else np.fromfile(path, np.uint8) - ord("0")


def time_calls(feature: Feature, folders: list[Path]) -> Iterator[float]:
    for folder in folders:
        inputs = [load(folder / name) for name in feature.inputs.split()]
        start = time.perf_counter()
        feature.call(*inputs)
        yield time.perf_counter() - start


def in_new_process(name: str, *folders: Path) -> tuple[list[float], Usage]:
    """The seconds of a call on the inputs in each folder."""
    with tempfile.TemporaryFile() as printed:
        usage = run([sys.executable, "-m", __name__, name, *folders], stdout=printed)
        printed.seek(0)
        return [*map(float, printed.read().split())], usage


def measure(name: str, folders: list[Path]) -> list[str]:
    feature, (small, usual, _) = FEATURES[name], folders
    cold, _ = in_new_process(name, small, usual)  # Apart, for the compiler takes memory too.
    warm, usage = in_new_process(name, small, usual, *folders)
    commands = []
    for folder, size in zip(folders, SIZES[feature.unit], strict=True):
        if feature.command:
            program, *words = feature.command.format(size=size).split()
            commands.append(
                run([sys.executable, "-m", PROGRAMS[program], *words], cwd=folder, stderr=subprocess.DEVNULL)
            )
    return [
        f"{name}, {feature.unit}",
        f"{sum(cold):.1f} / {sum(warm[:2]):.1f}",
        " / ".join(f"{1000 * seconds:,.0f}" for seconds in warm[2:]),
        f"{usage.peak_megabytes:,.0f}",
        " / ".join(f"{each.wall_seconds:.2f}" for each in commands),
        " / ".join(f"{each.peak_megabytes:,.0f}" for each in commands),
    ]


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks features", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FEATURE", help=f"of {', '.join(FEATURES)}, small-inputs")
    parser.add_argument("--warm", action="store_true", help="use the usual compile cache, not an empty one")
    options = parser.parse_args(arguments)
    names = options.names or [*FEATURES, "small-inputs"]
    for name in set(names) - {*FEATURES, "small-inputs"}:
        parser.error(f"there is no feature {name!r}")
    # A decompression reads what the command before it wrote.
    wanted = {*names, *(name.replace("decompress", "compress") for name in names)}
    with tempfile.TemporaryDirectory() as scratch:
        if not options.warm:
            os.environ["NUMBA_CACHE_DIR"] = str(Path(scratch, "cache"))
        root = str(Path(__file__).parents[2])
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [root, os.environ.get("PYTHONPATH")]))
        folders = [Path(scratch, name) for name in ("small", "usual", "large")]
        for index, folder in enumerate(folders):
            write_inputs(folder, index)
        header = "Feature", "Cold / warm, s", "Call, ms", "Peak MB", "Command, s", "Peak MB"
        print_table(header, (measure(name, folders) for name in FEATURES if name in wanted))
        if "small-inputs" in wanted:
            small_inputs(Path(scratch), level=6)


if __name__ == "__main__":  # Each feature's calls get a process of their own.
    print(*time_calls(FEATURES[sys.argv[1]], [*map(Path, sys.argv[2:])]))
