"""The posterior for long data: changes are allowed only on a grid, which is refined where they are likely.

The places are cut into *bands*, and the middle of each stands for all its places.
"""

import math
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.changes.partitions import (
    Numbers,
    Partitions,
    Segments,
    segments_of,
    too_many_changes,
    weigh_partitions,
)
from ctwzip.tree.skeleton import Skeleton
from ctwzip.tree.stretches import Stretches

_FIRST_BANDS = 192
_MOST_BANDS = 30_000
_MOST_SEGMENTS = 20_000_000
_HEAVY = 0.04  # A band with this chance of a change is split. Less is slower, and nearer to exact.
_PIECES = 4
_FINEST_SCAN = 32
_LONG_STRETCH = 64  # Blocks.
_MOST_HINTS = 1000, 32  # At each scale: where the number of changes is free, and where it is bounded.
_CELLS = 2048  # Of the skeleton. Each segment takes a time in proportion.
_SUPPORTED_CELLS = 16_384
_HOPELESS = 20.0  # Nats.


class Grid:
    """After `weigh`, `edges` bound the bands that it ended with."""

    def __init__(self, stretches: Stretches, numbers: Numbers) -> None:
        self._numbers, self._n = numbers, len(stretches)
        # For each end, the starts and the log evidences of its segments. Most outlast a refinement.
        self._columns: dict[int, tuple[NDArray[np.int64], NDArray[np.float64]]] = {}
        tree, scores = stretches.fit(0, self._n)
        self._log_evidence = float(scores.log_weighted[0])

        @cache
        def skeleton(size: int, most: int) -> Skeleton:
            return Skeleton(tree, stretches.prior, scores, stretches.places, size, most)

        self.skeleton = skeleton(min(self._n // 8, _CELLS), _SUPPORTED_CELLS)
        if not self.skeleton.complete:  # It can only propose changes, and a smaller one does that sooner.
            self.skeleton = skeleton(_CELLS, max(_CELLS, min(stretches.width**2, _SUPPORTED_CELLS)))
        bands = max(_FIRST_BANDS, 0 if numbers.free else 4 * numbers.most)
        edges = [np.linspace(1, self._n, bands + 1).astype(np.int64)]
        block = _FINEST_SCAN
        while block < 2 * self._n // bands:
            coarse = self.skeleton if self.skeleton.size <= block else skeleton(block, block)
            if coarse.size <= block:
                edges.append(self._hints(coarse, block))
            block *= 4
        self.edges = np.unique(np.concatenate(edges))

    def weigh(self) -> Partitions:
        while True:
            widths = np.diff(self.edges)
            partitions = weigh_partitions(self._segments(), self._numbers)
            # A peak may lie just inside a wide band, far from its middle: a dense neighbour gives it away.
            density = np.pad(partitions.chances / widths, 1)
            nearby = np.maximum.reduce([density[:-2], density[1:-1], density[2:]])
            heavy = (nearby * widths > _HEAVY * max(1, partitions.chances.sum() / 8) ** 0.5) & (widths > 1)
            if not heavy.any() or len(widths) + (_PIECES - 1) * heavy.sum() > _MOST_BANDS:
                break
            cuts = self.edges[:-1][heavy, None] + widths[heavy, None] * np.arange(1, _PIECES) // _PIECES
            self.edges = np.union1d(self.edges, cuts)
        # What the skeleton leaves out is much the same with changes as without.
        whole = self.skeleton.tallies(np.array([0, self._n]))
        rough = self.skeleton.log_evidences(whole, np.array([0]), np.array([1]))[0]
        partitions.log_evidences[0] = rough
        partitions.log_evidences[:] += self._log_evidence - rough
        return partitions

    def _hints(self, skeleton: Skeleton, block: int) -> NDArray[np.int64]:
        """Edges around each place where a block or two differ from the next: a wide band would hide them."""
        points = np.append(np.arange(0, self._n, block), self._n)
        tallies, last = skeleton.tallies(points), len(points) - 1
        spans = {
            span: skeleton.log_evidences(tallies, np.arange(last + 1 - span), np.arange(span, last + 1))
            for span in (1, 2, 4)
        }
        gains = np.zeros(len(points))
        for span in 1, 2:
            gain = spans[span][:-span] + spans[span][span:] - spans[2 * span]
            gains[span:-span] = np.maximum(gains[span:-span], gain)
        peaks = (gains >= np.roll(gains, 1)) & (gains > np.roll(gains, -1)) & (gains > math.log(last))
        strongest = points[peaks][np.argsort(-gains[peaks])[: _MOST_HINTS[not self._numbers.free]]]
        # Blocks can differ through mere memory. One must also be new to a long stretch beside it.
        far = _LONG_STRETCH * block
        reaches = (far, block), (far, 2 * block), (block, far), (2 * block, far)
        confirmed = np.max([self._gains(strongest, *each) for each in reaches], axis=0) > math.log(last) / 2
        around = strongest[confirmed, None] + np.array([-3, -1, 1, 3]) * block // 2
        return np.asarray(around.ravel().clip(1, self._n))

    def _gains(self, places: NDArray[np.int64], back: int, on: int) -> NDArray[np.float64]:
        """What a change at each place adds to the log evidence of the symbols so far `back` and `on`."""
        points, rows = np.unique(
            np.clip([places - back, places, places + on], 0, self._n), return_inverse=True
        )
        weigh = partial(self.skeleton.log_evidences, self.skeleton.tallies(points))
        before, at, after = rows.reshape(3, -1)
        return weigh(before, at) + weigh(at, after) - weigh(before, after)

    def _segments(self) -> Segments:
        """The evidence between each two points, but for starts that have fallen hopelessly behind."""
        points = np.concatenate([[0], (self.edges[:-1] + self.edges[1:] - 1) // 2, [self._n]])
        tallies, earlier = self.skeleton.tallies(points), self._columns
        self._columns = {}
        best, first, count = np.zeros(len(points)), 0, 0
        for end in range(1, len(points)):
            starts, column = points[first:end], np.full(end - first, np.nan)
            if points[end] in earlier:
                old_starts, old_column = earlier[points[end]]
                found = np.searchsorted(old_starts[:-1], starts)
                column = np.where(old_starts[found] == starts, old_column[found], np.nan)
            fresh = np.flatnonzero(np.isnan(column))
            column[fresh] = self.skeleton.log_evidences(tallies, first + fresh, np.full(len(fresh), end))
            self._columns[points[end]] = starts, column
            if (count := count + len(column)) > _MOST_SEGMENTS:
                raise too_many_changes()
            if self._numbers.free:
                totals = best[first:end] + column
                best[end] = totals.max() - math.log(self._n)
                shortfalls = best[end] - totals - _HOPELESS
                first += self._hopeless(tallies, first, end, column, shortfalls)
        return segments_of(points, np.diff(self.edges), [column for _, column in self._columns.values()])

    def _hopeless(
        self,
        tallies: NDArray[np.int32],
        first: int,
        end: int,
        column: NDArray[np.float64],
        shortfalls: NDArray[np.float64],
    ) -> int:
        """How many of the first starts cannot catch up.

        A segment that goes on saves learning its model again: at most what it would save on a copy of itself.
        """
        count = 0
        while shortfalls[count] > 0:
            twice = self.skeleton.log_evidences(tallies, np.array([first + count]), np.array([end]), copies=2)
            if twice[0] - 2 * column[count] > shortfalls[count]:
                break
            count += 1
        return count
