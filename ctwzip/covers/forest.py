"""A forest of randomised covers that learns online, whatever the units and the order of its rows.

The forest keeps its rows. Four times in each doubling of their number it is planted afresh: it measures
the units again, and each tree learns the rows in a shuffled order of its own. Between plantings it learns
rows as they come. So its state depends on the sequence of rows alone, not on how that was cut into calls,
and a large batch can skip all plantings but the last.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import SCRATCH, Cover, Floats, lengthened, mapped, new_cover
from ctwzip.covers.engine.online import DEPOSIT, LEARN, Batch
from ctwzip.covers.engine.weighting import DECISIVE_LOG_ODDS
from ctwzip.covers.units import Units

# At a planting, the first rows only shape a tree, and the rest weigh it too: this share of them, but at most
# this many times their square root. Fewer are faster and give better splits; more give better weights.
WEIGHING_SHARE, WEIGHING_PER_ROOT = 0.4, 30
# Rows between plantings may be sorted. Their splits keep this far from a cell's ends, which bounds the depth.
MARGIN = 0.25
# A leaf splits only once it has the square root of this many times its tree's rows: faster, but coarser.
LEAF_GROWTH = 1.0
# A split is the best of this many candidates for each column past the first, up to a limit. More find the
# columns that matter; fewer keep the trees diverse.
CANDIDATES_PER_COLUMN, MOST_CANDIDATES = 5, 48
# A kernel is given this many rows times columns at once, so that Ctrl-C is soon heard.
_SLICE = 8192


@dataclass(frozen=True)
class Shape:
    """How many trees there are and how they are weighed."""

    averaged: int  # The prediction is the plain average of this many recursions,
    overlap: int  # each over this many overlapping trees.
    walk: bool
    seed: int


def last_planting(count: int) -> int:
    """The number of rows at the last planting: `count` cut to its three leading bits.

    >>> [last_planting(count) for count in (7, 9, 1000, 1024)]
    [7, 8, 896, 1024]
    """
    spare_bits = max(count.bit_length() - 3, 0)
    return count >> spare_bits << spare_bits


def next_planting(count: int) -> int:
    return last_planting(count) + (1 << max(count.bit_length() - 3, 0))


def tuned_cover(
    columns: range, responses: int, overlap: int, most: int = MOST_CANDIDATES, **settings: float
) -> Cover:
    candidates = min(1 + CANDIDATES_PER_COLUMN * (len(columns) - 1), most)
    return new_cover(columns, responses, overlap, candidates=candidates, leaf_growth=LEAF_GROWTH, **settings)


class Forest(ABC):
    """What forests of every local model share. A subclass builds the model and runs its kernel."""

    units: Units

    def __init__(self, columns: int, shape: Shape) -> None:
        self.shape = shape
        self.count = 0
        self.roots = np.arange(shape.averaged, dtype=np.int64) * shape.overlap
        self._seeds: Any = np.random.SeedSequence(shape.seed).generate_state(
            len(self.roots) * shape.overlap, np.uint64
        )
        self._given = np.zeros((0, columns))
        self._standard = np.zeros((0, columns))
        self._model: Any = None

    @abstractmethod
    def _new_model(self, count: int) -> Any:
        """A model with no cells, for `count` rows in the present units."""

    @abstractmethod
    def _with_room(self, model: Any) -> Any:
        """The model, with room in its arrays for the roots and for learning one more row."""

    @abstractmethod
    def _run(self, model: Any, batch: Batch, start: int, stop: int) -> int:
        """The model's kernel."""

    def _measure(self, rows: Floats) -> Units:
        return Units.of(rows)

    @property
    def rows(self) -> Floats:
        """The rows learnt, in their own units."""
        return self._given[: self.count]

    def extend(self, rows: Floats) -> Floats:
        """Learn rows. Return the log-prediction, in standard units, of those since the last planting."""
        start, stop = self.count, self.count + len(rows)
        self._given, self._standard = lengthened(self._given, stop), lengthened(self._standard, stop)
        self._given[start:stop] = rows
        # If this is interrupted, the half-taught model is dropped, and grows again from the old rows.
        model, self._model = self._model, None
        if model is None or last_planting(stop) > start:
            start = last_planting(stop)
            model = self._plant(start)
        self._model, scores = self._learn(model, start, stop)
        self.count = stop
        return scores

    def _plant(self, count: int) -> Any:
        self.units = self._measure(self._given[:count])
        rows = self._standard[:count]
        rows[:] = self.units.standard(self._given[:count])
        model = self._with_room(self._new_model(count))
        shaping = int(count - min(WEIGHING_SHARE * count, WEIGHING_PER_ROOT * count**0.5))
        random = np.random.default_rng([self.shape.seed, count])
        for root in self.roots[:, None]:
            order = random.permutation(count)
            model, _ = self._work(model, DEPOSIT, root, rows, order[:shaping])
            model, _ = self._work(model, LEARN, root, rows, order[shaping:])
        return mapped(model, partial(_ready_for_any_order, 1 - shaping / count))

    def _learn(self, model: Any, start: int, stop: int) -> tuple[Any, Floats]:
        self._standard[start:stop] = self.units.standard(self._given[start:stop])
        return self._work(model, LEARN, self.roots, self._standard[:stop], np.arange(start, stop))

    def _work(
        self, model: Any, task: int, roots: NDArray[np.int64], rows: Floats, order: NDArray[np.int64]
    ) -> tuple[Any, Floats]:
        """Do a task for some rows in some trees. Return the model and the log of the average predictions."""
        batch = Batch(task, self._seeds, roots, rows, order, np.zeros((len(roots), len(order))))
        for part in self._slices(len(roots) * len(order)):
            done = part.start
            while (done := self._run(model, batch, done, part.stop)) < part.stop:
                model = self._with_room(model)
        top = batch.scores.max(axis=0)
        return model, top + np.log(np.exp(batch.scores - top).mean(axis=0))

    def _slices(self, jobs: int, trees_per_job: int = 1) -> Iterator[slice]:
        size = 1 + _SLICE // (self._given.shape[1] * trees_per_job)
        return (slice(start, min(start + size, jobs)) for start in range(0, jobs, size))

    def _reader(self) -> Any:
        """The model, with scratch space of its own, so that threads can query at once."""
        if self._model is None:
            self.extend(self._given[:0])
        return mapped(self._model, lambda name, value: value.copy() if name in SCRATCH else value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib may hand back read-only maps of the arrays, which the kernels cannot take.
        self.__dict__ = copy.deepcopy(state)


def _ready_for_any_order(weighing_share: float, name: str, value: Any) -> Any:
    """Prepare a part of a newly planted model for rows that may be sorted."""
    if name == "plan":
        value["margin"] = MARGIN
    elif name in ("cells", "targets"):
        # A decided weight is credited with the shaping rows too, or later rows would count for too much.
        log_odds = value["log_odds"]
        log_odds[np.abs(log_odds) > DECISIVE_LOG_ODDS] /= weighing_share
    return value
