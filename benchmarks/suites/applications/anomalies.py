"""The false-alarm rate on clean data, and how well planted spans are told from it."""

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.measure import print_table
from corpora.sources import BIASED_DIE, HIDDEN_MARKOV, SPIKE_TRAIN, TERNARY_CHAIN, Chain
from ctwzip import AnomalyDetector

SOURCES = {
    "Independent": BIASED_DIE,
    "Ternary chain": TERNARY_CHAIN,
    "Hidden Markov": HIDDEN_MARKOV,
    "Spike train": SPIKE_TRAIN,
}
RATES = 1e-2, 1e-3, 1e-4
SPAN, GAP = 200, 1000


def false_alarms() -> None:
    rows = []
    for name, source in SOURCES.items():
        clean = source.sample(20_000_000, seed=1000).reshape(20, -1)
        for length in 2_000, 50_000:
            normals = [source.sample(length, seed) for seed in range(len(clean))]
            shares = [
                np.mean(
                    [
                        AnomalyDetector(false_alarm_rate=rate)
                        .fit(normal)
                        .detect(test[: round(100 / rate)])
                        .flagged_share
                        for normal, test in zip(normals, clean, strict=True)
                    ]
                )
                for rate in RATES
            ]
            rows.append((name, f"{length:,}", *(f"{share:.5f}" for share in shares)))
    print_table(("Source", "Normal symbols", *(f"Asked for {rate:g}" for rate in RATES)), rows)


def true_bits(source: Chain, windows: np.ndarray) -> np.ndarray:
    """Each row's surprisal under the source itself, after the symbols that are context only."""
    order, bits = max(map(len, source.leaves)), np.zeros(len(windows))
    past = [windows[:, order - lag : -lag] for lag in range(1, order + 1)]
    for leaf, law in source.leaves.items():
        inside = np.all([symbols == int(digit) for symbols, digit in zip(past, leaf, strict=False)], axis=0)
        bits -= (np.log2(law)[windows[:, order:]] * inside).sum(axis=1)
    return bits


def auc(strange: np.ndarray, clean: np.ndarray) -> str:
    return f"{mannwhitneyu(strange, clean).statistic / len(strange) / len(clean):.4f}"


def planted() -> None:
    rng, count = np.random.default_rng(0), 200
    sticky = Chain({"0": (0.8, 0.2), "1": (0.2, 0.8)})
    less_sticky = Chain({"0": (0.6, 0.4), "1": (0.4, 0.6)})
    ternary = TERNARY_CHAIN.sample(count * SPAN, 2)
    cases = [
        ("Ternary chain", TERNARY_CHAIN, "its own symbols, shuffled", rng.permutation(ternary)),
        ("Ternary chain", TERNARY_CHAIN, "itself, run backwards", ternary[::-1]),
        ("Flips with chance 0.2", sticky, "flips with chance 0.4", less_sticky.sample(count * SPAN)),
    ]
    rows = []
    for name, source, other, foreign in cases:
        data = source.sample(count * GAP, 1).reshape(count, GAP).copy()
        data[:, -SPAN:] = foreign.reshape(count, SPAN)
        found = AnomalyDetector(window=SPAN).fit(source.sample(50_000)).detect(data.ravel())
        scores = found.window_surprisal.reshape(count, GAP)
        strange, clean = scores[:, -1], scores[:, 2 * SPAN - 1 : -SPAN : SPAN].ravel()
        ideal = (true_bits(source, part.reshape(-1, SPAN)) for part in (foreign, data[:, SPAN:-SPAN]))
        rows.append(
            (name, other, auc(strange, clean), auc(*ideal), f"{np.mean(strange > found.threshold):.0%}")
        )
    print_table(("Normal source", "Planted", "AUC", "AUC of the true surprisal", "Flagged"), rows)


def main() -> None:
    false_alarms()
    planted()
