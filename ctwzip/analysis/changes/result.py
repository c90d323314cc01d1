"""What `change_points` found. Positions count from 0 along the input, missing values included."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.changes.partitions import Partitions
from ctwzip.analysis.changes.placing import log_joint
from ctwzip.analysis.entropy import MIN_SCORED, entropy_rate
from ctwzip.analysis.series import part
from ctwzip.errors import InputError
from ctwzip.symbols import Symbols
from ctwzip.tree import ContextTree, FittedTree
from ctwzip.tree.stretches import Stretches


@dataclass(frozen=True)
class Segment:
    start: int
    stop: int
    tree: FittedTree  # The most probable one.
    bits: float  # That tree's entropy rate or, for under ten scored symbols, their mean code length.

    def __repr__(self) -> str:
        return f"Segment({self.start}, {self.stop}, leaves={len(self.tree.paths):,}, bits={self.bits:.4f})"


@dataclass(frozen=True, eq=False)
class Solution:
    """The answer in terms of the scored symbols. `partitions` has a chance for each band between `edges`."""

    partitions: Partitions
    edges: NDArray[np.int64]
    cuts: list[int]
    intervals: list[tuple[int, int]]


class ChangePoints:
    """The posterior of a sequence's changes.

    `locations` are the likeliest starts of new segments, given the likeliest number of them. `intervals` are
    their credible intervals, ends included, each given the other locations. `number_posterior[k]` is the
    chance of k changes, and `log_evidences[k]` the data's log probability given k, in nats.
    """

    def __init__(
        self, symbols: Symbols, stretches: Stretches, beta: float | None, method: str, solution: Solution
    ) -> None:
        self._symbols, self._stretches, self._beta, self._solution = symbols, stretches, beta, solution
        self.method, self.depth = method, stretches.depth
        self.n, self.n_scored = sum(symbols.lengths), len(stretches)
        self.number_posterior = solution.partitions.posterior
        self.log_evidences = solution.partitions.log_evidences
        self.locations: list[int] = self._positions(solution.cuts[1:-1]).tolist()
        self.intervals = [tuple(self._positions(ends).tolist()) for ends in solution.intervals]

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """The chance that a segment starts at each position, whatever the number of changes."""
        widths, chances = np.diff(self._solution.edges), np.zeros(len(self._symbols))
        chances[self._stretches.places[1:]] = np.repeat(self._solution.partitions.chances / widths, widths)
        return self._symbols.spread(chances, 0.0)

    @cached_property
    def segments(self) -> list[Segment]:
        spans = pairwise([0, *self.locations, self.n])
        return [
            Segment(*span, *self._model(*cuts))
            for span, cuts in zip(spans, pairwise(self._solution.cuts), strict=True)
        ]

    def log_joint(self, locations: Iterable[int] | None = None) -> float:
        """The log probability of the data and these locations (by default, the best) given their number.

        It is exact under either method, so its difference is the posterior log odds of two segmentations.
        """
        asked = np.array(sorted(self.locations if locations is None else locations), np.int64)
        scored = self._positions(np.arange(self.n_scored))
        cuts = [0, *np.searchsorted(scored, asked).tolist(), self.n_scored]
        if np.diff(cuts).min() < 2 or cuts[-1] - cuts[-2] < 3:
            raise InputError("each segment needs two scored symbols, and the last one three")
        return log_joint(self._stretches, cuts)

    def __repr__(self) -> str:
        chance = self.number_posterior[len(self.locations)]
        return f"ChangePoints(locations={self.locations}, chance_of_that_many={chance:.3f})"

    def _positions(self, scored: Iterable[int] | NDArray[np.int64]) -> NDArray[np.int64]:
        places, symbols = self._stretches.places[np.asarray(scored, np.int64)], self._symbols
        runs = np.searchsorted(symbols.bounds, places, "right") - 1
        return np.asarray(places + symbols.origins[runs] - symbols.bounds[runs])

    def _model(self, start: int, stop: int) -> tuple[FittedTree, float]:
        places = self._stretches.places
        symbols = part(self._symbols, places[start] - self.depth, places[stop - 1] + 1)
        tree = ContextTree(self.depth, self._beta).fit(symbols)
        if tree.n_scored < MIN_SCORED:
            return tree.map_tree(), tree.code_length / tree.n_scored
        return tree.map_tree(), entropy_rate(symbols, "map", depth=self.depth, beta=self._beta).bits
