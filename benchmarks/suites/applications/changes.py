"""Change points: the public sequences, the grid's error, false changes, and long data."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.measure import print_table, timed
from benchmarks.suites.tree import public_sequence
from corpora.sources import BIASED_DIE, SPIKE_TRAIN, TERNARY_CHAIN, Chain, Independent, random_chain
from ctwzip import change_points

PUBLISHED = 22606, 27831, 37941, 46730  # For phage lambda.


def planted(lengths: list[int], seed: int = 0, concentration: float = 5) -> np.ndarray:
    """A ternary chain of order 2 for each length."""
    sources = (random_chain(3, 2, 100 * seed + index, concentration) for index in range(len(lengths)))
    return np.concatenate(
        [source.sample(length, seed) for source, length in zip(sources, lengths, strict=True)]
    )


def public() -> None:
    rows = []
    for name, depth in ("three_changes.txt", None), ("enterophage.txt", 10):
        if (data := public_sequence(name)) is not None:
            found, seconds = timed(partial(change_points, data, depth), repeats=2)
            odds = f"{found.log_joint() - found.log_joint(PUBLISHED):.3f}" if depth else ""
            rows.append(
                (name, found.locations, f"{found.number_posterior.max():.3f}", odds, f"{seconds:.2f}")
            )
    print_table(("Data", "Changes", "Chance of that many", "Log odds on the published", "Seconds"), rows)


def grid_error() -> None:
    """Weak changes, so that the posterior is spread out; a depth that the skeleton cannot hold."""
    rng, same, distances, losses, seconds = np.random.default_rng(0), [], [], [], []
    for seed in range(24):
        data = planted(np.diff([0, *np.sort(rng.integers(2000, size=seed % 4)), 2000]).tolist(), seed, 2)
        (exact, slow), (grid, quick) = (
            timed(partial(change_points, data, 8, method=method)) for method in ("exact", "grid")
        )
        first, second = (
            np.resize(np.append(each.number_posterior, np.zeros(50)), 50) for each in (exact, grid)
        )
        same.append(exact.locations == grid.locations)
        distances.append(abs(first - second).sum() / 2)
        losses.append(abs((exact.probabilities - grid.probabilities).cumsum()).max())
        seconds.append((slow, quick))
    errors = (f"{np.mean(each):.3f}, {np.max(each):.3f}" for each in (distances, losses))
    times = (f"{mean:.2f}" for mean in np.mean(seconds, axis=0))
    header = ("Same locations", "Number: mean, worst", "Places: mean, worst", "Exact, s", "Grid, s")
    print_table(header, [(f"{sum(same)} of {len(same)}", *errors, *times)])


def false_changes() -> None:
    sources = {
        "Fair coin": Independent((0.5, 0.5)),
        "Biased die": BIASED_DIE,
        "Binary Markov": Chain({"0": (0.9, 0.1), "1": (0.2, 0.8)}),
        "Ternary chain": TERNARY_CHAIN,
        "Renewal": SPIKE_TRAIN,
    }
    sizes = {1000: 100, 10_000: 40}

    def unchanged(source: Any, n: int) -> str:
        count = sum(not change_points(source.sample(n, seed)).locations for seed in range(sizes[n]))
        return f"{count} of {sizes[n]}"

    rows = [(name, *(unchanged(source, n) for n in sizes)) for name, source in sources.items()]
    print_table(("Source", *(f"No change at n = {n:,}" for n in sizes)), rows)


def long_data() -> None:
    cases = [[3 * n // 10, 7 * n // 10] for n in (10**5, 10**6, 10**7)]
    cases += [[200_000, 100_000, 300_000, 1000, 199_000, 200_000], [10_000] * 100]
    rows = []
    for lengths in cases:
        found, seconds = timed(partial(change_points, planted(lengths)))
        truth = np.cumsum(lengths)[:-1]
        miss = abs(truth[:, None] - found.locations).min(axis=1).max()
        rows.append(
            (f"{sum(lengths):,}", len(truth), len(found.locations), miss, found.depth, f"{seconds:.1f}")
        )
    print_table(("Symbols", "Planted", "Found", "Worst miss", "Depth", "Seconds"), rows)


def main() -> None:
    change_points(planted([2000]))  # Load the kernels.
    public()
    grid_error()
    false_changes()
    long_data()
