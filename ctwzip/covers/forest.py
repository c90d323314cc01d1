"""A forest of randomised covers that learns online, whatever the units and the order of its rows.

The forest keeps its rows. Four times in each doubling of their number a new stand of trees takes over: it
measures the units again, and each tree learns the rows in a shuffled order of its own. Later rows are learnt
as they come. So the state depends on the sequence of rows alone, not on how that was cut into calls, and a
large batch can skip all stands but the last. A large stand is planted early and grows a little with each
row, so that no one row pays for it.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import SCRATCH, Cover, Floats, lengthened, mapped, new_cover, trimmed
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
# A stand that takes over at more than this many rows is planted early, by one part in so many. Until it takes
# over, each row costs that many rows of `fit`. A longer lead would leave more rows unshuffled.
PLANTED_AT_ONCE, LEAD_PARTS = 1024, 32
# A kernel is given this many rows times columns at once, so that Ctrl-C is soon heard.
_SLICE = 8192


@dataclass(frozen=True)
class Shape:
    """How many trees there are and how they are weighed."""

    averaged: int  # The prediction is the plain average of this many recursions,
    overlap: int  # each over this many overlapping trees.
    walk: bool
    seed: int


@dataclass
class Stand:
    """The trees of one planting, and how far they have grown."""

    units: Units
    rows: Floats  # In standard units, with room for more.
    model: Any
    shuffled: int  # Each tree learns this many rows in an order of its own, and then the rest as they came.
    random: np.random.Generator
    order: NDArray[np.int64]  # Of the tree that is now learning the shuffled rows.
    grown: int = 0  # The work done, in rows for all trees.


def last_takeover(count: int) -> int:
    """The number of rows at which the present stand took over: `count` cut to its three leading bits.

    >>> [last_takeover(count) for count in (7, 9, 1000, 1024)]
    [7, 8, 896, 1024]
    """
    spare_bits = max(count.bit_length() - 3, 0)
    return count >> spare_bits << spare_bits


def next_takeover(count: int) -> int:
    return last_takeover(count) + (1 << max(count.bit_length() - 3, 0))


def _planting_for(takeover: int) -> int:
    return takeover if takeover <= PLANTED_AT_ONCE else takeover - takeover // LEAD_PARTS


def tuned_cover(
    columns: range, responses: int, overlap: int, most: int = MOST_CANDIDATES, **settings: float
) -> Cover:
    candidates = min(1 + CANDIDATES_PER_COLUMN * (len(columns) - 1), most)
    return new_cover(columns, responses, overlap, candidates=candidates, leaf_growth=LEAF_GROWTH, **settings)


class Forest(ABC):
    """What forests of every local model share. A subclass builds the model and runs its kernel."""

    def __init__(self, columns: int, shape: Shape) -> None:
        self.shape = shape
        self.count = 0
        self.roots = np.arange(shape.averaged, dtype=np.int64) * shape.overlap
        self._seeds: Any = np.random.SeedSequence(shape.seed).generate_state(
            len(self.roots) * shape.overlap, np.uint64
        )
        self._given = np.zeros((0, columns))
        self._stand: Stand | None = None
        self._successor: Stand | None = None

    @abstractmethod
    def _new_model(self, count: int, units: Units) -> Any:
        """A model with no cells, for `count` rows."""

    @abstractmethod
    def _with_room(self, model: Any) -> Any:
        """The model, with room in its arrays for the roots and for learning one more row."""

    @abstractmethod
    def _run(self, model: Any, batch: Batch, start: int, stop: int) -> int:
        """The model's kernel."""

    def _measure(self, rows: Floats) -> Units:
        return Units.of(rows)

    def _lessons(self, units: Units, start: int, stop: int) -> Floats:
        """Rows `start` to `stop` as the trees learn them."""
        return units.standard(self._given[start:stop])

    @property
    def rows(self) -> Floats:
        """The rows learnt, in their own units."""
        return self._given[: self.count]

    @property
    def units(self) -> Units:
        return self._standing().units

    def extend(self, rows: Floats) -> Floats:
        """Learn rows. Unless a new stand takes over, return each tree's log-prediction of each."""
        start, stop = self.count, self.count + len(rows)
        self._given = lengthened(self._given, stop)
        self._given[start:stop] = rows
        # If this is interrupted, the half-taught stands are dropped, and grow again from the old rows.
        stand, successor, self._stand, self._successor = self._stand, self._successor, None, None
        takeover = next_takeover(start)
        if stand is None or stop >= takeover:
            if successor is None or last_takeover(stop) != takeover:
                successor = self._plant(_planting_for(last_takeover(stop)))
            stand, successor = successor, None
        elif stop > (planting := _planting_for(takeover)):
            # These rows do their share of the work that is left.
            successor, since = successor or self._plant(planting), max(start, planting)
            share = (takeover - successor.grown) * (stop - since) // (takeover - since)
            self._grow(successor, successor.grown + share)
        scores = self._grow(stand, stop)
        self._stand, self._successor, self.count = stand, successor, stop
        return scores

    def _plant(self, count: int) -> Stand:
        """A stand for the first `count` rows, which has learnt none of them yet."""
        units = self._measure(self._given[:count])
        model = self._with_room(self._new_model(count, units))
        random = np.random.default_rng([self.shape.seed, count])
        return Stand(units, self._lessons(units, 0, count), model, count, random, np.arange(0))

    def _grow(self, stand: Stand, stop: int) -> Floats:
        """Work until `stop` rows are done. Return each tree's log-prediction of those learnt in order."""
        if stand.grown < stand.shuffled:
            self._learn_shuffled(stand, min(stop, stand.shuffled))
        start, stand.grown = stand.grown, stop
        if start == stop:
            return np.empty((len(self.roots), 0))
        stand.rows = lengthened(stand.rows, stop)
        stand.rows[start:stop] = self._lessons(stand.units, start, stop)
        stand.model, scores = self._work(
            stand.model, LEARN, self.roots, stand.rows[:stop], np.arange(start, stop)
        )
        return scores

    def _learn_shuffled(self, stand: Stand, stop: int) -> None:
        """The trees take turns, so the work of `stop` rows is that many times the trees in single steps."""
        count = stand.shuffled
        shaping = int(count - min(WEIGHING_SHARE * count, WEIGHING_PER_ROOT * count**0.5))
        done, wanted = stand.grown * len(self.roots), stop * len(self.roots)
        while done < wanted:
            tree, place = divmod(done, count)
            if place == 0:
                stand.order = stand.random.permutation(count)
            task, end = (DEPOSIT, shaping) if place < shaping else (LEARN, count)
            order = stand.order[place : min(end, place + wanted - done)]
            stand.model, _ = self._work(stand.model, task, self.roots[tree : tree + 1], stand.rows, order)
            done += len(order)
        stand.grown = stop
        if stop == count:
            stand.model = mapped(stand.model, partial(_ready_for_any_order, 1 - shaping / count))

    def _work(
        self, model: Any, task: int, roots: NDArray[np.int64], rows: Floats, order: NDArray[np.int64]
    ) -> tuple[Any, Floats]:
        """Do a task for some rows in some trees. Return the model and each tree's log-predictions."""
        batch = Batch(task, self._seeds, roots, rows, order, np.zeros((len(roots), len(order))))
        for part in self._slices(len(roots) * len(order)):
            done = part.start
            while (done := self._run(model, batch, done, part.stop)) < part.stop:
                model = self._with_room(model)
        return model, batch.scores

    def _slices(self, jobs: int, trees_per_job: int = 1) -> Iterator[slice]:
        size = 1 + _SLICE // (self._given.shape[1] * trees_per_job)
        return (slice(start, min(start + size, jobs)) for start in range(0, jobs, size))

    def _standing(self) -> Stand:
        if self._stand is None:
            self.extend(self._given[:0])
        assert self._stand is not None
        return self._stand

    def _reader(self) -> Any:
        """The model, with scratch space of its own, so that threads can query at once."""
        return mapped(self._standing().model, lambda name, value: value.copy() if name in SCRATCH else value)

    def __getstate__(self) -> dict[str, Any]:
        """Without the room to spare, or the successor, which can grow again."""
        stand = self._stand and replace(
            self._stand, rows=self._stand.rows[: self.count], model=trimmed(self._stand.model)
        )
        return self.__dict__ | {"_given": self.rows, "_stand": stand, "_successor": None}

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
