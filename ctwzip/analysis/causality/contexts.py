"""Predicting one series from chosen lags of several, with the exact tree. Logs are natural.

A *layout* lists the lagged values that make a context, in the order that the tree splits on them. A tree of
all the series' joint past would need m**(2d) leaves to see a delay of d; the right layout needs m.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.tree.building import build, check_length
from ctwzip.tree.nodes import ROOT, bottom_up
from ctwzip.tree.prior import make_prior
from ctwzip.tree.weighing import score

_SCREENED = 1 << 15  # Layouts are compared on this many times, and only the best on all of them.
_MOST_CHOSEN = 6


class Lagged(NamedTuple):
    series: int
    lag: int


Layout = tuple[Lagged, ...]


class Model(NamedTuple):
    layout: Layout
    log_evidence: float
    log_prior: float = 0.0  # Of the choices that led to the layout.

    @property
    def log_weight(self) -> float:
        return self.log_evidence + self.log_prior


@dataclass(frozen=True)
class Panel:
    """Series of one length, the sizes of their alphabets, and the `times` at which they are predicted."""

    series: tuple[NDArray[np.uint16], ...]
    sizes: tuple[int, ...]
    times: NDArray[np.int64]
    beta: float | None

    def log_evidence(self, target: int, layout: Layout) -> float:
        """Each time becomes a short run of a text: its context, last value first, and then its outcome."""
        depth, width = len(layout), max(*self.sizes, 2)
        check_length(len(self.times) * (depth + 1))
        text = np.empty((len(self.times), depth + 1), np.uint16)
        for column, lagged in enumerate([*layout[::-1], Lagged(target, 0)]):
            text[:, column] = self._values(lagged)
        known = np.zeros(text.shape, np.int16)
        known[:, -1] = depth
        tree = build(text.ravel(), known.ravel(), depth, width, outcomes=self.sizes[target])
        prior = make_prior(depth, width, self.beta, self.sizes[target])
        return float(score(tree, prior, bottom_up(tree, as_built=True)).log_weighted[ROOT])

    def model(self, target: int, layout: Layout) -> Model:
        return Model(layout, self.log_evidence(target, layout))

    def best(self, target: int, layouts: Sequence[Layout], log_prior: float = 0.0) -> Model:
        """The best of some layouts, which share `log_prior` equally."""
        screen = self
        if len(self.times) > 2 * _SCREENED:
            # At random: every k-th time could all be at one phase of a cycle.
            picks = np.random.default_rng(0).choice(len(self.times), _SCREENED, replace=False)
            screen = replace(self, times=self.times[np.sort(picks)])
        evidence, layout = max((screen.log_evidence(target, layout), layout) for layout in layouts)
        evidence = evidence if screen is self else self.log_evidence(target, layout)
        return Model(layout, evidence, log_prior - math.log(len(layouts)))

    def improved(self, target: int, model: Model, candidates: Sequence[Lagged], settled: int = 0) -> Model:
        """Put candidates next after the first `settled` of the layout, while that pays for choosing them."""
        for place in range(settled, _MOST_CHOSEN):
            head = model.layout[:place]
            layouts = [leading((*head, each), model.layout) for each in candidates if each not in head]
            if not layouts:
                break
            trial = self.best(target, layouts, model.log_prior)
            if trial.log_weight <= model.log_weight:
                break
            model = trial
        return model

    def shifted(self, which: int, shift: int) -> "Panel":
        """With one series turned round in time: it keeps its own memory, and loses its ties to the rest."""
        series = (np.roll(each, shift) if index == which else each for index, each in enumerate(self.series))
        return replace(self, series=tuple(series))

    def _values(self, lagged: Lagged) -> NDArray[np.uint16]:
        first, last = self.times[[0, -1]] - lagged.lag
        if last - first + 1 == len(self.times):
            return self.series[lagged.series][first : last + 1]
        return self.series[lagged.series][self.times - lagged.lag]


def leading(head: Sequence[Lagged], rest: Sequence[Lagged]) -> Layout:
    """`head`, and then what else `rest` has."""
    return tuple(dict.fromkeys([*head, *rest]))
