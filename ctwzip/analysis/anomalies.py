"""Anomalies: windows of data that a model of normal data finds too surprising."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.series import Vocabulary, joined, part
from ctwzip.binning import Bins
from ctwzip.errors import InputError
from ctwzip.symbols import Alphabet, Symbols, to_symbols
from ctwzip.tree import ContextTree, choose_depth
from ctwzip.tree.checks import check_count
from ctwzip.tree.nodes import known_context
from ctwzip.tree.prior import check_settings

MIN_WINDOWS = 20  # Of normal data, end to end, for a threshold.

_USUAL_WINDOW = 100
_FOLDS = 5
_LEAST_SKEW = 0.05
_ROUNDING = 1e-6  # Bits. On data without chance, all windows tie but for this.


@dataclass(frozen=True)
class Span:
    """Flagged windows that overlap, from position `start` up to `stop`."""

    start: int
    stop: int
    bits: float  # For each symbol of its most surprising window.

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.stop}, bits={self.bits:.3f})"


@dataclass(frozen=True, eq=False)
class Anomalies:
    """Arrays have an item for each value of the input: NaN where it is missing or has too few before it."""

    spans: list[Span]
    threshold: float  # In bits for each symbol.
    window: int
    surprisal: NDArray[np.float64]  # In bits.
    window_surprisal: NDArray[np.float64]  # The mean over the window that ends here.

    @property
    def flagged_share(self) -> float:
        """Of the windows. On normal data it is at most about the false-alarm rate."""
        windows = self.window_surprisal[~np.isnan(self.window_surprisal)]
        return float(np.mean(windows > self.threshold)) if len(windows) else 0.0

    def __repr__(self) -> str:
        return f"Anomalies(spans={self.spans}, threshold={self.threshold:.3f}, window={self.window})"


class AnomalyDetector:
    """Learns normal data, and flags each `window` of other data whose mean surprisal is over a threshold.

    The threshold is such that `false_alarm_rate` of the windows of normal data exceed it. `window` is by
    default 100 symbols, or fewer for little normal data, and `depth` is chosen from that data.

    >>> detector = AnomalyDetector(window=5).fit("abc" * 500)
    >>> detector.detect("abc" * 20 + "cba" + "abc" * 20).spans
    [Span(56, 68, bits=7.977)]
    """

    def __init__(
        self,
        window: int | None = None,
        false_alarm_rate: float = 1e-4,
        *,
        depth: int | None = None,
        beta: float | None = None,
        alphabet: Alphabet | None = None,
    ) -> None:
        if window is not None:
            check_count(window, "symbols in a window")
        if not (isinstance(false_alarm_rate, int | float | np.floating) and 0 < false_alarm_rate < 1):
            raise InputError(
                f"the false-alarm rate must lie strictly between 0 and 1, not {false_alarm_rate!r}"
            )
        check_settings(0 if depth is None else depth, beta)
        self.false_alarm_rate = false_alarm_rate
        self._window, self._depth, self._beta, self._alphabet = window, depth, beta, alphabet
        self._normal: _Normal | None = None

    def fit(self, normal: Any, *, bins: Bins | None = None, bin_width: Any = None) -> Self:
        """Learn one sequence of normal data, or several. Later data is put in the same bins."""
        found = to_symbols(normal, self._alphabet, bins=bins, bin_width=bin_width)
        if not len(found):
            raise InputError("there is no normal data to learn")
        stated = self._alphabet is not None or found.edges is not None
        vocabulary = Vocabulary(found.alphabet, stated, found.edges, bin_width)
        depth = choose_depth(found, self._beta) if self._depth is None else self._depth
        symbols, tree = vocabulary.read(found), ContextTree(depth, self._beta or vocabulary.beta)
        scored = int(np.maximum(np.diff(symbols.bounds) - depth, 0).sum())
        window = self._window or min(max(scored // (2 * MIN_WINDOWS), 1), _USUAL_WINDOW)
        if scored < MIN_WINDOWS * window:
            raise InputError(
                f"the normal data is too short to set a threshold: it takes {MIN_WINDOWS} windows of "
                f"{window:,} symbols with {depth:,} before them, and there are {scored:,} such symbols"
            )
        threshold = _threshold(_held_out_surprisal(tree, symbols), window, self.false_alarm_rate)
        self._normal = _Normal(tree.fit(symbols), vocabulary, window, threshold)
        return self

    @property
    def threshold(self) -> float:
        """In bits for each symbol of a window."""
        return self._fitted.threshold

    @property
    def window(self) -> int:
        return self._fitted.window

    @property
    def depth(self) -> int:
        return self._fitted.tree.depth

    def surprisal(self, data: Any) -> NDArray[np.float64]:
        """The bits of each value; NaN where it is missing or context only."""
        return self.stream().update(data).surprisal

    def detect(self, data: Any) -> Anomalies:
        monitor = self.stream()
        found = monitor.update(data)
        if np.isnan(found.window_surprisal).all():
            raise InputError(
                f"the data is shorter than one window ({self.window:,} symbols after {self.depth:,} others)"
            )
        return replace(found, spans=found.spans + monitor.close())

    def stream(self) -> "Monitor":
        """A monitor for data that comes in pieces."""
        return Monitor(self._fitted)

    @property
    def _fitted(self) -> "_Normal":
        if self._normal is None:
            raise InputError("the detector has seen no normal data: fit it first")
        return self._normal


@dataclass(frozen=True)
class _Normal:
    tree: ContextTree
    vocabulary: Vocabulary
    window: int
    threshold: float


class Monitor:
    """Finds in a stream what `detect` would find in the whole, and keeps one window of it in memory.

    `alarm` is the span that is still open, if any, and `position` the number of values so far.
    """

    def __init__(self, normal: _Normal) -> None:
        self._normal = normal
        self.alarm: Span | None = None
        self.position = 0
        self._context = np.empty(0, np.uint16)
        self._bits, self._places = np.empty(0), np.empty(0, np.int64)  # Of the last window but one symbol.

    def update(self, data: Any) -> Anomalies:
        """Take the next value or values. The result has their surprisals, and the spans that have ended."""
        normal = self._normal
        is_label = isinstance(data, str) and data in normal.vocabulary.labels
        symbols = normal.vocabulary.read([data] if is_label or isinstance(data, Number | None) else data)
        surprisal = symbols.spread(self._surprisal(symbols), np.nan)
        scored = np.flatnonzero(~np.isnan(surprisal))
        bits = np.concatenate([self._bits, surprisal[scored]])
        places = np.concatenate([self._places, self.position + scored])
        means, by_window = _window_means(bits, normal.window), np.full(len(surprisal), np.nan)
        by_window[scored[len(scored) - len(means) :]] = means
        self.position += len(surprisal)
        self._bits, self._places = bits[len(means) :].copy(), places[len(means) :].copy()

        flagged = np.flatnonzero(means > normal.threshold)
        spans = self._join(places[flagged], places[flagged + normal.window - 1] + 1, means[flagged])
        if self.alarm and self.alarm.stop < self._places.min(initial=self.position):
            spans += self.close()
        return Anomalies(spans, normal.threshold, normal.window, surprisal, by_window)

    def close(self) -> list[Span]:
        """End the open span, as at the end of the stream, and return it if there is one."""
        spans, self.alarm = [self.alarm] if self.alarm else [], None
        return spans

    def _surprisal(self, symbols: Symbols) -> NDArray[np.float64]:
        tree, values = self._normal.tree, sum(symbols.lengths)
        carried = len(self._context) if len(symbols) and symbols.origins[0] == 0 else 0
        history = np.concatenate([self._context[:carried], symbols.codes], dtype=np.uint16)
        learner, known = tree.state.learner, known_context(symbols.bounds, tree.depth, carried)
        outputs = learner.outputs(len(symbols))
        learner.run(history, carried, history[carried:], known, False, outputs)
        if values:
            unbroken = len(symbols) and symbols.origins[-1] + len(symbols) - symbols.bounds[-2] == values
            kept = min(int(known[-1]) + 1, tree.depth) if unbroken else 0
            self._context = history[len(history) - kept :].copy()
        # After a new symbol the context is new too, and the tree thinks any symbol as likely as another.
        strange = symbols.codes >= len(self._normal.vocabulary.labels)
        outputs.chances[strange] = np.minimum(outputs.chances[strange], 0.5 / tree.n_scored)
        return 0.0 - np.log2(outputs.chances)

    def _join(
        self, starts: NDArray[np.int64], stops: NDArray[np.int64], means: NDArray[np.float64]
    ) -> list[Span]:
        """Join flagged windows that touch. The last span stays open, and the others are returned."""
        if not len(starts):
            return []
        if open_span := self.alarm:
            starts, stops = np.append(open_span.start, starts), np.append(open_span.stop, stops)
            means = np.append(open_span.bits, means)
        firsts = np.flatnonzero(np.append(True, starts[1:] > stops[:-1]))
        fields = starts[firsts], np.maximum.reduceat(stops, firsts), np.maximum.reduceat(means, firsts)
        *spans, self.alarm = map(Span, *(values.tolist() for values in fields))
        return spans


def _window_means(bits: NDArray[np.float64], window: int) -> NDArray[np.float64]:
    totals = np.append(0, bits.cumsum())
    return np.asarray((totals[window:] - totals[:-window]) / window)


def _held_out_surprisal(tree: ContextTree, symbols: Symbols) -> NDArray[np.float64]:
    """Of each scored symbol, under a tree of the other folds: a tree finds its own data too likely."""
    folds = []
    for start, stop in pairwise(np.linspace(0, len(symbols), _FOLDS + 1).astype(int).tolist()):
        rest = [part(symbols, 0, start), part(symbols, max(stop - tree.depth, 0), len(symbols))]
        fold = part(symbols, max(start - tree.depth, 0), stop)
        folds.append(tree.fit(joined(rest)).code_lengths(fold, learn=False, continues=False))
    bits = np.concatenate(folds)
    return np.asarray(bits[~np.isnan(bits)])


def _threshold(bits: NDArray[np.float64], window: int, rate: float) -> float:
    """The higher of the windows' own quantile, and that of a gamma law with their first three moments.

    The law reaches rates too small for the data to show. Student's t allows for its few independent windows.
    """
    from scipy import special

    means = _window_means(bits, window)
    mean, spread, count = means.mean(), means.std(), len(bits) / window
    observed = np.quantile(means, 1 - rate, method="higher")
    if spread < _ROUNDING:
        return float(observed + _ROUNDING)
    standard = (means - mean) / spread
    skew = max(np.mean(standard * standard * standard) + math.sqrt(1 / count), _LEAST_SKEW)
    tail, shape = special.ndtr(special.stdtrit(count - 1, rate) * math.sqrt(1 + 1 / count)), 4 / skew**2
    fitted = mean + spread * (special.gammainccinv(shape, tail) - shape) / math.sqrt(shape)
    return float(max(observed, fitted) + _ROUNDING)
