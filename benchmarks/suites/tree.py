"""The exact tree beside vlmc (Rust), and exact coding beside xz and PPMd."""

import argparse
import lzma
import os
import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import print_table, run, timed
from corpora.sources import DNA, SPIKE_TRAIN, TERNARY_CHAIN
from ctwzip import ContextTree
from ctwzip.tree import coding

MILLION = 10**6
REPEATS = 5


def public_sequence(name: str) -> np.ndarray | None:
    path = Path(os.environ.get("CTWZIP_CORPORA", "."), "sequences", name)
    if not path.exists():
        print(f"skipping {name}: CTWZIP_CORPORA does not hold it", file=sys.stderr)
        return None
    return np.frombuffer(path.read_bytes().strip(), np.uint8) - ord("0")


def fit_and_map(data: np.ndarray, depth: int, beta: float | None = None) -> int:
    """The MAP tree's number of leaves. Its posterior, and so the evidence, is part of the work."""
    return len(ContextTree(depth, beta).fit(data).map_tree().leaves)


def vlmc_seconds(data: np.ndarray, depth: int, beta: float | None = None) -> tuple[int, float]:
    """vlmc gets the list that it wants ready made."""
    import vlmc

    rows = [data.tolist()]

    def fit() -> vlmc.VLMC:
        model = vlmc.VLMC(int(data.max()) + 1, max_depth=depth, method="bct", beta=beta)
        model.fit(rows)
        return model

    model, seconds = timed(fit, repeats=2)
    return model.context_count, seconds


def fits() -> None:
    ternary, spikes, sp500 = (
        TERNARY_CHAIN.sample(MILLION),
        SPIKE_TRAIN.sample(MILLION),
        public_sequence("sp500.txt"),
    )
    cases = [
        ("10^6 DNA", DNA.sample(MILLION), 10, None),
        ("10^6 ternary", ternary, 10, None),
        ("10^6 spikes", spikes, 30, None),
        ("10^6 spikes", spikes, 100, None),
        ("S&P 500", sp500, 260, 0.95),
    ]
    others = {
        "10^6 ternary": ("predict each", lambda: ContextTree(10).code_lengths(ternary)),
        "S&P 500": ("fit and top 5", lambda: ContextTree(260, 0.95).fit(sp500).top_trees(5)),
    }
    rows = []
    for name, data, depth, beta in cases:
        if data is None:
            continue
        leaves, ours = timed(partial(fit_and_map, data, depth, beta), REPEATS)
        their_leaves, theirs = vlmc_seconds(data, depth, beta)
        works = [("fit and MAP", ours, f"{leaves} / {their_leaves}")]
        if name == "10^6 ternary":
            seconds = timed(partial(fit_and_map, data.tolist(), depth), REPEATS)[1]
            works.append(("fit and MAP, from a list", seconds, ""))
        if name in others:
            works.append((others[name][0], timed(others[name][1], 3)[1], ""))
        for work, seconds, sizes in works:
            times = f"{seconds * 1e3:.1f}", f"{theirs * 1e3:.0f}", f"{theirs / seconds:.1f}×"
            rows.append((f"{name}, D = {depth}: {work}", *times, sizes))
    print_table(["Work", "ms", "vlmc's fit, ms", "Ratio", "Leaves, ours / vlmc's"], rows)


def loops() -> None:
    rows, fresh = [], TERNARY_CHAIN.sample(20_000, seed=1).tolist()
    for length in 10**3, MILLION:
        data = TERNARY_CHAIN.sample(length)
        tree = ContextTree(10).fit(data).update(0)
        works = (
            lambda tree=tree: [tree.update(symbol) for symbol in fresh],
            lambda tree=tree: [tree.predict_proba() for _ in fresh],
        )
        calls = [f"{timed(work, 2)[1] / len(fresh) * 1e6:.1f}" for work in works]
        fit = timed(lambda data=data: ContextTree(10).fit(data).log_evidence, REPEATS)[1]
        rows.append((f"{length:,}", f"{fit * 1e3:.2f}", *calls))
    print_table(["Ternary symbols, D = 10", "fit and evidence, ms", "update, µs", "predict_proba, µs"], rows)


def large() -> None:
    """In a process of its own, for its peak memory. The time includes start-up and simulation."""
    script = "import ctwzip, corpora.sources as s\n"
    script += "ctwzip.ContextTree(130).fit(s.SPIKE_TRAIN.sample(10**8)).map_tree()"
    usage = run([sys.executable, "-c", script])
    theirs = vlmc_seconds(SPIKE_TRAIN.sample(MILLION), 100)[1] / MILLION
    figures = (
        f"{usage.cpu_seconds:.1f}",
        f"{usage.peak_megabytes:,.0f}",
        f"{theirs / (usage.cpu_seconds / 1e8):.1f}×",
    )
    header = ["Work", "s", "Peak MB", "For each symbol, against vlmc on 10^6 at D = 100"]
    print_table(header, [("10^8 spikes, D = 130: evidence and MAP", *figures)])


def _coding_row(name: str, data: np.ndarray) -> tuple[str, ...]:
    """Each peer gets the better of a byte for each symbol, and symbols packed into bytes."""
    import pyppmd

    def ignore(_: int) -> None:
        pass

    coding.decode(coding.encode(data[:1000], None, ignore), 1000, np.uint8, ignore)
    payload, forth = timed(lambda: coding.encode(data, None, ignore))
    decoded, back = timed(lambda: coding.decode(payload, len(data), np.uint8, ignore))
    assert np.array_equal(decoded, data)
    bits = np.unpackbits(data[:, None], axis=1)[:, -int(data.max()).bit_length() :]
    forms = data.tobytes(), np.packbits(bits).tobytes()
    xz = min(len(lzma.compress(form, preset=9 | lzma.PRESET_EXTREME)) for form in forms)
    ppmd = {
        order: min(len(pyppmd.compress(form, max_order=order, mem_size=256 << 20)) for form in forms)
        for order in (2, 4, 6, 16)
    }
    speeds = (f"{len(data) / seconds / 1e6:.1f}" for seconds in (forth, back))
    return name, f"{len(payload):,}", f"{xz:,}", f"{ppmd[6]:,}", f"{min(ppmd.values()):,}", *speeds


def codes() -> None:
    cases = {
        "Phage lambda": public_sequence("enterophage.txt"),
        "SARS-CoV-2": public_sequence("sars_cov_2.txt"),
        "10^6 simulated DNA": DNA.sample(MILLION),
        "10^6 spikes": SPIKE_TRAIN.sample(MILLION),
    }
    rows = [_coding_row(name, data) for name, data in cases.items() if data is not None]
    print_table(
        [
            "Data",
            "Exact, bytes",
            "xz -9e",
            "PPMd, order 6",
            "PPMd, best order",
            "Encode, M symbols/s",
            "Decode",
        ],
        rows,
    )


def main(argv: list[str]) -> None:
    parts = {"fits": fits, "loops": loops, "coding": codes, "large": large}
    parser = argparse.ArgumentParser(prog="python -m benchmarks tree", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the tables to make")
    for name in parser.parse_args(argv).only:
        parts[name]()
