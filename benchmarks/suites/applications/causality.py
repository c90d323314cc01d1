"""Directed information against closed forms, and the size and power of its test."""

import numpy as np

from benchmarks.measure import print_table
from corpora.sources import SPIKE_TRAIN, TERNARY_CHAIN, Independent, NoisyChain
from ctwzip import directed_information

RUNS = 200


def sticky(flip: float) -> NoisyChain:
    return NoisyChain(flip, noise=0)


def noisy_copy(source: np.ndarray, delay: int, noise: float, seed: int) -> np.ndarray:
    return np.roll(source, delay) ^ (np.random.default_rng([seed, 1]).random(len(source)) < noise)


def closed_forms() -> None:
    """The copy is a hidden Markov chain, and given the source only its noise is left."""
    rows = []
    for flip, delay, noise in (0.5, 1, 0.1), (0.5, 7, 0.3), (0.2, 1, 0.1), (0.05, 3, 0.2):
        source = sticky(flip).sample(10**5)
        found = directed_information(source, noisy_copy(source, delay, noise, 0))
        truth = NoisyChain(flip, noise).bits - Independent((noise, 1 - noise)).bits
        rates = truth, found.bits, found.backward.bits, found.instantaneous.bits
        rows.append((flip, delay, noise, *(f"{bits:.4f}" for bits in rates)))
    print_table(("Source's flips", "Delay", "Noise", "True", "Forward", "Backward", "Instantaneous"), rows)


def rejected(results: list) -> list[str]:
    p_values = np.array([(each.p_value, each.backward.p_value, each.mutual.p_value) for each in results])
    return [f"{share:.1%}" for share in np.mean(p_values <= 0.05, axis=0)]


def tests() -> None:
    rows = []
    independent = {
        "chains that flip with chance 0.05": sticky(0.05),
        "chains that flip with chance 0.01": sticky(0.01),
        "hidden chains (0.01, noise 0.2)": NoisyChain(0.01, 0.2),
        "ternary chains": TERNARY_CHAIN,
        "spike trains": SPIKE_TRAIN,
    }
    for name, source in independent.items():
        for n in 700, 5000:
            pairs = ((source.sample(n, 2 * run), source.sample(n, 2 * run + 1)) for run in range(RUNS))
            rows.append(
                (f"Independent {name}", f"{n:,}", *rejected([directed_information(*xy) for xy in pairs]))
            )
    for flip, delay in (0.5, 1), (0.5, 8), (0.05, 2):
        sources = [sticky(flip).sample(700, run) for run in range(RUNS)]
        results = [directed_information(x, noisy_copy(x, delay, 0.3, run)) for run, x in enumerate(sources)]
        rows.append((f"Copy with 30% flips, delay {delay}, of a chain ({flip})", 700, *rejected(results)))
    print_table(("Series", "n", "Forward", "Backward", "Mutual"), rows)


def main() -> None:
    closed_forms()
    tests()
