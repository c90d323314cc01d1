"""The filter's error rate beside that of the forward filter, which knows the source."""

import numpy as np

from benchmarks.measure import print_table
from corpora.sources import HIDDEN_MARKOV
from ctwzip import filter_symbols


def forward_filter(noisy: np.ndarray, flip: float, noise: float) -> np.ndarray:
    """The chance that each clean symbol of a binary chain is 1."""
    chance, chances = 0.5, []
    for seen in noisy.tolist():
        prior, likelihood = flip + chance * (1 - 2 * flip), 1 - noise if seen else noise
        chance = prior * likelihood / (prior * likelihood + (1 - prior) * (1 - likelihood))
        chances.append(chance)
    return np.array(chances)


def main() -> None:
    source, rows = HIDDEN_MARKOV, []
    for depth in 10, None:
        errors = []
        for seed in range(10):
            noisy, clean = source.sample_with_states(10**5, seed)
            ours = filter_symbols(noisy, source.noise, depth).estimates.codes
            known = forward_filter(noisy, source.flip, source.noise) > 0.5
            errors.append((np.mean(ours != clean), np.mean(known != clean)))
        ours, known = np.transpose(errors)
        ratios = f"{ours.mean() / known.mean():.3f}", f"{(ours / known).max():.3f}"
        rows.append((depth or "chosen", f"{ours.mean():.4f}", f"{known.mean():.4f}", *ratios))
    print_table(("Depth", "Error rate", "Forward filter's", "Ratio", "Worst seed's"), rows)
