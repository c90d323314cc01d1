"""The exact evidence of stretches of one text, each under a tree of its own. Logs are natural.

A stretch is a range of the *scored* symbols. It keeps the symbols before it as context.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel
from ctwzip.tree.building import build, check_length
from ctwzip.tree.learner import Learner
from ctwzip.tree.nodes import ROOT, SLICE, Tree, bottom_up, empty_tree, known_context
from ctwzip.tree.prior import make_prior
from ctwzip.tree.walking import Walker, descend, has_room, learn
from ctwzip.tree.weighing import Scores, score


@kernel
def _learn_at(
    tree: Tree, walker: Walker, positions: NDArray[np.int32], logs: NDArray[np.float64], done: int
) -> tuple[int, bool]:
    """Learn positions in any order, noting each one's log chance. Returns the next, and if room ran out."""
    work = 0
    while done < len(positions) and work < 4 * SLICE:
        position = int(np.int64(positions[done]))
        levels, parting = descend(tree, walker, tree.text, position, tree.depth)
        if not has_room(tree, levels):
            return done, True
        symbol = int(np.int64(tree.text[position]))
        logs[done] = math.log(learn(tree, walker, levels, parting, position, symbol))
        done, work = done + 1, work + levels + tree.depth // 8
    return done, False


class Stretches:
    """Counts do not depend on order, so one pass from either end weighs every prefix, or every suffix.

    >>> stretches = Stretches(np.array([0, 1, 1, 0, 1]), np.array([0, 5]), depth=1, width=2)
    >>> (1 / np.exp(stretches.suffixes(0, 4))).round(1).tolist()
    [23.3, 16.0, 5.3, 2.0]
    """

    def __init__(
        self,
        codes: NDArray[np.integer],
        bounds: NDArray[np.int64],
        depth: int,
        width: int,
        beta: float | None = None,
    ) -> None:
        check_length(len(codes))
        self.text, self.depth, self.width = codes.astype(np.uint16), depth, width
        self.prior = make_prior(depth, width, beta)
        self.places = np.flatnonzero(known_context(bounds, depth) == depth).astype(np.int32)  # In the text.

    def __len__(self) -> int:
        return len(self.places)

    def fit(self, start: int, stop: int) -> tuple[Tree, Scores]:
        """The tree of a stretch that is not empty. It holds the whole text, and so can learn any other."""
        first, last = self.places[start] - self.depth, self.places[stop - 1] + 1
        known = np.full(last - first, -1, np.int16)
        if stop - start + self.depth == last - first:
            known[self.depth :] = self.depth
        else:
            known[self.places[start:stop] - first] = self.depth
        tree = build(self.text[first:last], known, self.depth, self.width)
        tree.nodes["position"][: tree.used[0]] += first
        tree = tree._replace(text=self.text)
        return tree, score(tree, self.prior, bottom_up(tree, as_built=True))

    def log_evidence(self, start: int, stop: int) -> float:
        return float(self.fit(start, stop)[1].log_weighted[ROOT])

    def prefixes(self, start: int, stop: int, shortest: int = 1) -> NDArray[np.float64]:
        """The log evidence from `start` to each end from `start + shortest` to `stop`."""
        middle = start + shortest - 1
        return self._grow(start, middle, self.places[middle:stop])

    def suffixes(self, start: int, stop: int, shortest: int = 1) -> NDArray[np.float64]:
        """The log evidence up to `stop` from each beginning from `start` to `stop - shortest`."""
        middle = stop - shortest + 1
        return self._grow(middle, stop, self.places[start:middle][::-1].copy())[::-1]

    def _grow(self, start: int, stop: int, positions: NDArray[np.int32]) -> NDArray[np.float64]:
        """The log evidence of a stretch as each further position joins it."""
        if start < stop:
            tree, scores = self.fit(start, stop)
            learner, before = Learner(tree, self.prior, scores), scores.log_weighted[ROOT]
        else:
            tree = empty_tree(self.text, self.depth, self.width, self.width, min(len(positions), SLICE))
            learner, before = Learner(tree, self.prior), 0.0
        logs, done = np.empty(len(positions)), 0
        while done < len(positions):
            done, full = _learn_at(learner.tree, learner.walker, positions, logs, done)
            if full:
                learner.grow()
        return np.asarray(before + logs.cumsum())
