"""Exact work on one segmentation. `cuts` are 0, its changes among the scored symbols, and their count."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.changes.partitions import Partitions, Segments, log_normaliser, log_weights, segments_of
from ctwzip.tree.checks import central_quantiles
from ctwzip.tree.stretches import Stretches

_FIRST_REACH = 1024
_FADED = 20.0  # Nats below its peak, where a profile may end.
_TIE = 1e-6
_REFUTED = 8.0  # Nats. A cut is one place, and stands for many: it is dropped only at long odds.
_ABANDONED = 200.0  # Nats below the best, where dropping more cannot pay.
_LONGEST_MERGE = 3


class Profile(NamedTuple):
    """The posterior of one change's place, given the others: `chances` of the places from `first` on."""

    first: int
    chances: NDArray[np.float64]

    def interval(self, credibility: float) -> tuple[int, int]:
        """The ends of the central interval, stretched if need be to hold the likeliest place."""
        low, high = np.searchsorted(self.chances.cumsum(), central_quantiles(credibility)).tolist()
        peak = int(self.chances.argmax())
        return self.first + min(low, peak), self.first + min(max(high, peak), len(self.chances) - 1)


def settle(stretches: Stretches, cuts: Sequence[int]) -> tuple[list[int], list[Profile]]:
    """Move each change to its best place between its neighbours, until none moves."""
    cuts, profiles, unsettled = list(cuts), {}, set(range(1, len(cuts) - 1))
    while unsettled:
        unsettled.remove(index := min(unsettled))
        first, logs = _log_profile(stretches, *cuts[index - 1 : index + 2])
        if logs.max() > logs[cuts[index] - first] + _TIE:
            cuts[index] = first + int(logs.argmax())
            unsettled |= {index - 1, index + 1} - {0, len(cuts) - 1}
        chances = np.exp(logs - logs.max())
        profiles[index] = Profile(first, chances / chances.sum())
    return cuts, [profiles[index] for index in sorted(profiles)]


def _log_profile(stretches: Stretches, start: int, cut: int, stop: int) -> tuple[int, NDArray[np.float64]]:
    """The first of the places around `cut` that matter, and the log weight of a change at each."""
    reach = _FIRST_REACH
    while True:
        low, high = max(cut - reach, start + 1), min(cut + reach, stop - 1)
        places = np.arange(low, high + 1)
        logs = stretches.prefixes(start, high, low - start) + stretches.suffixes(low, stop, stop - high)
        logs += log_weights(places - start, False) + log_weights(stop - places, stop == len(stretches))
        faded = logs < logs.max() - _FADED
        if (low == start + 1 or faded[: reach // 2].all()) and (
            high == stop - 1 or faded[-reach // 2 :].all()
        ):
            return low, logs
        reach *= 4


def log_joint(stretches: Stretches, cuts: Sequence[int]) -> float:
    """The log probability of the data and of these places, given their number."""
    return _log_weight(stretches.log_evidence, cuts, cuts[-1]) - log_normaliser(cuts[-1], len(cuts) - 2)


def _log_weight(evidence: Callable[[int, int], float], cuts: Sequence[int], n: int) -> float:
    return sum(
        evidence(start, stop) + float(log_weights(np.array(stop - start), stop == n))
        for start, stop in pairwise(cuts)
    )


def unrefuted(stretches: Stretches, cuts: Sequence[int]) -> list[int]:
    """The cuts without those that the exact evidence is firmly against, the worst dropped first."""
    cuts, n, evidence = list(cuts), cuts[-1], cache(stretches.log_evidence)

    @cache
    def gain(start: int, cut: int, stop: int) -> float:
        return _log_weight(evidence, (start, cut, stop), n) - _log_weight(evidence, (start, stop), n)

    kept, odds, best = cuts.copy(), 0.0, 0.0  # The log odds of `cuts` against all that were given.
    while len(cuts) > 2 and odds > best - _ABANDONED:
        gains = np.array([gain(*cuts[index : index + 3]) for index in range(len(cuts) - 2)])
        odds += log_normaliser(n, len(gains)) - log_normaliser(n, len(gains) - 1) - gains.min()
        del cuts[gains.argmin() + 1]
        if odds > best + _REFUTED:
            kept, best = cuts.copy(), odds
    return kept


def segments_between(stretches: Stretches, cuts: Sequence[int], profiles: Sequence[Profile]) -> Segments:
    """The exact evidence between nearby cuts, each standing for all the places of its profile."""
    columns = [
        np.array([stretches.log_evidence(start, stop) for start in cuts[max(end - _LONGEST_MERGE, 0) : end]])
        for end, stop in enumerate(cuts[1:], 1)
    ]
    return segments_of(np.array(cuts), np.array([1 / each.chances.max() for each in profiles]), columns)


def spread_over(
    partitions: Partitions, profiles: Sequence[Profile], n: int
) -> tuple[Partitions, NDArray[np.int64]]:
    """Share each cut's chance among the places of its profile. Also gives the edges of those places."""
    chances = np.zeros(n)
    for chance, profile in zip(partitions.chances, profiles, strict=True):
        chances[profile.first :][: len(profile.chances)] += chance * profile.chances
    return replace(partitions, chances=chances[1:]), np.arange(1, n + 1)
