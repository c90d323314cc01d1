"""The top of a tree, which weighs any stretch of the tree's data in a time that ignores its length.

A stretch has no context that the whole lacks, so its evidence is the same recursion on the same nodes, with
its own counts. Those are a difference of running totals. Nodes whose children are left out count as leaves.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.tree.nodes import NO_CHILD, ROOT, SLICE, Tree, child_of, seek
from ctwzip.tree.prior import Prior
from ctwzip.tree.weighing import Scores, weigh_edge

_TABULATED = 1 << 16
_SUPPORTED = 2.0  # Nats. A split that gains this much on the whole data is taken before any other.


class _Shape(NamedTuple):
    """Nodes come after their parents. A *cell* is one count of one node."""

    parents: NDArray[np.int64]
    levels: NDArray[np.int64]  # The length of each node's edge; 0 for a leaf.
    rows: NDArray[np.int64]  # A node's cells are rows[node] to rows[node + 1].
    above: NDArray[np.int64]  # For each cell, the parent's cell of the same symbol.
    log_rising: NDArray[np.float64]  # As in `Prior`, but longer: a stretch's counts are seldom small.


@kernel
def _find_cells(
    tree: Tree, shape: _Shape, kept: NDArray[np.int32], places: NDArray[np.int32], cells: NDArray[np.uint16]
) -> None:
    for index in range(len(places)):
        node, place = ROOT, places[index]
        while shape.levels[np.uint64(kept[np.uint64(node)])]:
            symbol = tree.text[np.uint64(place - 1 - tree.nodes[np.uint64(node)].depth)]
            node = child_of(tree, node, int(np.int64(symbol)))
        entry = seek(tree, node, int(np.int64(tree.text[place])))[0]
        cells[index] = shape.rows[kept[node]] + entry - tree.nodes[node].start


@kernel
def _tally(
    shape: _Shape, cells: NDArray[np.uint16], points: NDArray[np.int64], tallies: NDArray[np.int32]
) -> None:
    for index in range(1, len(points)):
        counts = tallies[index]
        for cell in cells[points[index - 1] : points[index]]:
            counts[cell] += 1
        for cell in range(len(counts) - 1, shape.rows[1] - 1, -1):
            counts[np.uint64(shape.above[cell])] += counts[cell]
        for cell in range(len(counts)):
            counts[cell] += tallies[index - 1, cell]


@step
def _log_rising(shape: _Shape, which: int, base: float, count: int) -> float:
    if count < shape.log_rising.shape[1]:
        return float(shape.log_rising[which, np.uint64(count)])
    return math.lgamma(count + base) - math.lgamma(base)


@kernel
def _weigh(
    shape: _Shape,
    prior: Prior,
    tallies: NDArray[np.int32],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    copies: int,
    below: NDArray[np.float64],
    logs: NDArray[np.float64],
) -> None:
    for index in range(len(logs)):
        before, after = tallies[starts[index]], tallies[stops[index]]
        for node in range(len(below) - 1, -1, -1):
            total, weighted = 0, 0.0
            for cell in range(shape.rows[node], shape.rows[node + 1]):
                count = copies * (after[np.uint64(cell)] - before[np.uint64(cell)])
                total += count
                weighted += _log_rising(shape, 0, 0.5, count)
            weighted -= _log_rising(shape, 1, prior.half_outcomes, total)
            if shape.levels[node] and total > 1:
                weighted = weigh_edge(prior, shape.levels[node], weighted, below[node])
            below[np.uint64(shape.parents[node])] += weighted
            below[node], logs[index] = 0.0, weighted


class Skeleton:
    """The busiest contexts of a tree of the text's `places`, in at most `size` cells beside the root's.

    Splits that the whole data supports come first, and may take it to `most` cells, 65,536 at the outside.
    `complete` says whether they all fit.
    """

    def __init__(
        self, tree: Tree, prior: Prior, scores: Scores, places: NDArray[np.int32], size: int, most: int
    ) -> None:
        self._prior, self.complete = prior, True
        nodes, parents = self._choose(tree, scores, size, most)
        records = tree.nodes[nodes]
        levels = np.zeros(len(nodes), np.int64)
        levels[parents[1:]] = (records["depth"] - records["top"] + 1)[parents[1:]]
        rows = np.append(0, records["size"].cumsum())
        self.size = int(rows[-1])
        owners = np.repeat(np.arange(len(nodes)), records["size"])
        symbols = tree.entries["symbol"][np.arange(self.size) + (records["start"] - rows[:-1])[owners]]
        # A symbol that the parent's row lacks was never counted, so any cell will do for it.
        above = np.searchsorted(owners * tree.width + symbols, parents[owners] * tree.width + symbols)
        counts = np.arange(min(2 * len(places), _TABULATED))
        rising = np.log([counts + 0.5, counts + prior.half_outcomes], dtype=np.longdouble).cumsum(axis=1)
        self._shape = _Shape(parents, levels, rows, above, np.pad(rising.astype(float), ((0, 0), (1, 0))))

        kept = np.zeros(tree.used[0], np.int32)
        kept[nodes] = np.arange(len(nodes))
        self._cells = np.empty(len(places), np.uint16)
        for start in range(0, len(places), SLICE):
            part = slice(start, start + SLICE)
            _find_cells(tree, self._shape, kept, places[part], self._cells[part])

    def tallies(self, points: NDArray[np.int64]) -> NDArray[np.int32]:
        """[point, cell]: the counts from the first of some rising points up to each."""
        tallies = np.zeros((len(points), self.size), np.int32)
        _tally(self._shape, self._cells, points, tallies)
        return tallies

    def log_evidences(
        self, tallies: NDArray[np.int32], starts: NDArray[np.int64], stops: NDArray[np.int64], copies: int = 1
    ) -> NDArray[np.float64]:
        """Of the stretch between each pair of rows of `tallies`, or of so many `copies` of it."""
        logs, below = np.empty(len(starts)), np.zeros(len(self._shape.parents))
        batch = 16 * SLICE // self.size
        for start in range(0, len(logs), batch):
            part = slice(start, start + batch)
            _weigh(self._shape, self._prior, tallies, starts[part], stops[part], copies, below, logs[part])
        return logs

    def _choose(
        self, tree: Tree, scores: Scores, size: int, most: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The tree's nodes that are kept, and the place of each one's parent among them."""
        nodes, parents, cells = [ROOT], [0], int(tree.nodes[ROOT]["size"])

        def rank(place: int) -> tuple[bool, int, int]:
            node = nodes[place]
            doubtful = scores.log_weighted[node] - scores.log_estimate[node] < _SUPPORTED
            return doubtful, -int(tree.nodes["total"][node]), place

        waiting = [rank(0)]
        while waiting:
            doubtful, _, place = heapq.heappop(waiting)
            record = tree.nodes[nodes[place]]
            children = tree.entries["child"][record["start"] :][: record["size"]]
            children = children[children != NO_CHILD]
            more = int(tree.nodes["size"][children].sum())
            if more and cells + more > (size if doubtful else most):
                if doubtful:
                    break
                self.complete = False
                continue
            cells += more
            for child in children.tolist():
                nodes.append(child)
                parents.append(place)
                if tree.nodes["depth"][child] < tree.depth:
                    heapq.heappush(waiting, rank(len(nodes) - 1))
        return np.array(nodes), np.array(parents)
