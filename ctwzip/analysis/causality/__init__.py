"""Causality: how much one series' past shortens the code of another. See docs/causality.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.causality.contexts import Lagged, Layout, Model, Panel, leading
from ctwzip.analysis.series import on_one_clock
from ctwzip.binning import Bins
from ctwzip.errors import InputError
from ctwzip.symbols import Symbols, to_symbols
from ctwzip.tree import choose_depth
from ctwzip.tree.checks import Seed, check_count, generator
from ctwzip.tree.nodes import known_context
from ctwzip.tree.prior import check_settings

MIN_TIMES = 30
MAX_LAG = 1000

_SOURCE, _TARGET, _GIVEN = range(3)
_USUAL_MAX_LAG = 10
_DEEPEST_CHOICE = 64
_RECENT = 3  # So many lags are also tried together, for values that tell nothing one at a time.
_SHIFTS, _FEWEST_SHIFTS, _SHIFTED_TIMES = 99, 9, 2_000_000
_ENOUGH_EXCEEDING = 10


@dataclass(frozen=True)
class Information:
    """A rate in `bits` for each step, and the p-value of the hypothesis that it is 0."""

    bits: float
    p_value: float
    lags: tuple[int, ...] = ()  # Of the source: those that the search picked, the most telling first.

    def __repr__(self) -> str:
        lags = f", lags={self.lags}" * bool(self.lags)
        return f"Information(bits={self.bits:.4f}, p_value={self.p_value:.2g}{lags})"


@dataclass(frozen=True)
class DirectedInformation:
    """`bits` and `p_value` are those of `forward`."""

    forward: Information  # From the source's past to the target's present.
    backward: Information  # From the target's past to the source's present.
    instantaneous: Information  # Between the two presents, given both pasts.
    n_scored: int
    max_lag: int

    @property
    def bits(self) -> float:
        return self.forward.bits

    @property
    def p_value(self) -> float:
        return self.forward.p_value

    @property
    def mutual(self) -> Information:
        """The mutual information rate: the sum of the three parts."""
        parts = self.forward, self.backward, self.instantaneous
        least = min(each.p_value for each in parts)
        return Information(sum(each.bits for each in parts), min(len(parts) * least, 1.0))


def directed_information(
    source: Any,
    target: Any,
    given: Any = None,
    *,
    max_lag: int | None = None,
    depth: int | None = None,
    beta: float | None = None,
    bins: Bins | None = None,
    bin_width: Any = None,
    seed: Seed = 0,
) -> DirectedInformation:
    """The directed information rate each way between two series of one length, optionally `given` a third.

    Delays up to `max_lag` are searched: by default 10. `depth` is how far back a series' own memory goes,
    by default chosen from the data. With `bins`, each series is put in bins of its own. With `bin_width`,
    each is a list of event times, and all are counted in the same bins.

    >>> source = np.random.default_rng(0).integers(2, size=5000)
    >>> found = directed_information(source, np.roll(source, 4))
    >>> round(found.bits, 2), found.forward.lags, found.backward
    (1.0, (4,), Information(bits=0.0000, p_value=1))
    """
    check_settings(0 if depth is None else depth, beta)
    rng = generator(seed)
    inputs = [source, target] if given is None else [source, target, given]
    if bin_width is not None and bins is None:
        series = on_one_clock(inputs, bin_width)
    else:
        series = [to_symbols(data, bins=bins, bin_width=bin_width) for data in inputs]
    lengths = _common_lengths(series)
    if max_lag is None:
        max_lag = min(max(sum(lengths) // max(len(lengths), 1) // 4, 1), _USUAL_MAX_LAG)
    check_count(max_lag, "lags", MAX_LAG)
    depths = [
        max(choose_depth(each, beta, limit=_DEEPEST_CHOICE), min(_RECENT, max_lag))
        if depth is None
        else depth
        for each in series[:_GIVEN]
    ]
    search = _Search(_panel(series, max(max_lag, *depths), beta), max_lag, rng)
    forward, both_pasts = search.from_past(_SOURCE, _TARGET, depths[_TARGET])
    backward, _ = search.from_past(_TARGET, _SOURCE, depths[_SOURCE])
    instantaneous = search.from_present(_SOURCE, _TARGET, both_pasts)
    return DirectedInformation(forward, backward, instantaneous, len(search.panel.times), max_lag)


def mutual_information(first: Any, second: Any, given: Any = None, **options: Any) -> Information:
    """The mutual information rate of two series. `options` are those of `directed_information`.

    >>> coins = np.random.default_rng(0).integers(2, size=5000)
    >>> round(mutual_information(coins, 1 - coins).bits, 2)
    1.0
    """
    return directed_information(first, second, given, **options).mutual


@dataclass(frozen=True)
class _Search:
    panel: Panel
    max_lag: int
    rng: np.random.Generator

    def from_past(self, source: int, target: int, depth: int) -> tuple[Information, Model]:
        """What the source's past adds, and the better of the target's models with it and without."""
        panel, given = self.panel, self._lags(_GIVEN)
        own = [Lagged(target, lag) for lag in range(1, depth + 1)]
        without = panel.model(target, _interleaved(own, given[:_RECENT]) or (Lagged(target, 1),))
        if given:
            without = panel.improved(target, without, given + self._lags(target))
        without = without._replace(log_prior=0.0)
        lags = self._lags(source)
        recent = lags[:_RECENT]
        layouts = [leading([lag], without.layout) for lag in lags]
        layouts += [leading(recent, without.layout), _interleaved(recent, without.layout)]
        best = panel.best(target, layouts)
        if best.log_weight > without.log_weight:
            settled = 1 if best.layout in layouts[: len(lags)] else 0
            best = panel.improved(target, best, lags + given, settled)
        return self._information(source, target, without, best), max(without, best, key=_log_weight)

    def from_present(self, source: int, target: int, past: Model) -> Information:
        panel, now = self.panel, Lagged(source, 0)
        without = past._replace(log_prior=0.0)
        if len(panel.series) > _GIVEN:
            trial = panel.model(target, leading([Lagged(_GIVEN, 0)], past.layout))
            without = max(without, trial, key=_log_weight)
        # Two series may share only their steps, which the present shows when set against the last value.
        heads = [now], [now, Lagged(source, 1)]
        best = panel.best(target, [leading(head, without.layout) for head in heads])
        found = self._information(source, target, without, best)
        return Information(found.bits, found.p_value)

    def _information(self, source: int, target: int, without: Model, best: Model) -> Information:
        gain = best.log_weight - without.log_evidence
        if gain <= 0:
            return Information(0.0, 1.0)
        bits = (best.log_evidence - without.log_evidence) / math.log(2) / len(self.panel.times)
        p_value = max(math.exp(-gain), self._shift_p_value(source, target, best))
        return Information(bits, p_value, tuple(each.lag for each in best.layout if each.series == source))

    def _shift_p_value(self, source: int, target: int, best: Model) -> float:
        """How often the source does as well when shifted in time. Slow series can look alike by chance.

        Past the last of the shifts, the tail is taken to be exponential.
        """
        panel, length = self.panel, len(self.panel.series[source])
        count = min(max(_SHIFTED_TIMES // len(panel.times), _FEWEST_SHIFTS), _SHIFTS)
        evidences, exceeding = [], 0
        for shift in self.rng.integers(length // 10, length - length // 10, count).tolist():
            evidences.append(panel.shifted(source, shift).log_evidence(target, best.layout))
            exceeding += evidences[-1] >= best.log_weight
            if exceeding == _ENOUGH_EXCEEDING:
                return exceeding / len(evidences)
        if exceeding:
            return (exceeding + 1) / (count + 1)
        excess = (best.log_weight - np.mean(evidences)) / max(float(np.std(evidences)), 1.0)
        return min(1 / (count + 1), math.exp(-1 - excess))

    def _lags(self, series: int) -> list[Lagged]:
        return [Lagged(series, lag) for lag in range(1, self.max_lag + 1) if series < len(self.panel.series)]


def _log_weight(model: Model) -> float:
    return model.log_weight


def _interleaved(first: Sequence[Lagged], second: Sequence[Lagged]) -> Layout:
    return tuple(each for each in chain(*zip_longest(first, second)) if each is not None)


def _common_lengths(series: Sequence[Symbols]) -> tuple[int, ...]:
    for name, other in zip(("target", "given series"), series[1:], strict=False):
        pairs = zip_longest(series[0].lengths, other.lengths, fillvalue=0)
        for index, (own, others) in enumerate(pairs, 1):
            if own != others:
                where = f"in sequence {index:,}, " * (len(series[0].lengths) + len(other.lengths) > 2)
                raise InputError(
                    f"the series must be of one length: {where}the source has {own:,} values "
                    f"and the {name} {others:,}"
                )
    return series[0].lengths


def _panel(series: Sequence[Symbols], reach: int, beta: float | None) -> Panel:
    """The times are those at which every series has a value, and `reach` more before it."""
    usable: NDArray[np.bool_] = np.logical_and.reduce(
        [each.spread(known_context(each.bounds, reach) == reach, False) for each in series]
    )
    times = np.flatnonzero(usable)
    if len(times) < MIN_TIMES:
        raise InputError(
            f"the series are too short to compare: it takes {MIN_TIMES} times at which each has a value "
            f"and the {reach:,} before it, and there are {len(times)}"
        )
    values = tuple(each.spread(each.codes.astype(np.uint16), 0) for each in series)
    return Panel(values, tuple(max(len(each.alphabet), 2) for each in series), times, beta)
