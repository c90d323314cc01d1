"""Anomalies: windows of data that a model of normal data finds too surprising. See docs/anomalies.md."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.anomalies.monitor import Anomalies, Monitor, Normal, Span
from ctwzip.analysis.anomalies.thresholds import streak_thresholds, window_threshold
from ctwzip.analysis.series import Vocabulary, joined, part
from ctwzip.binning import Bins
from ctwzip.errors import InputError
from ctwzip.symbols import Alphabet, Symbols, to_symbols
from ctwzip.tree import ContextTree, choose_depth
from ctwzip.tree.checks import check_count
from ctwzip.tree.nodes import known_context
from ctwzip.tree.prior import check_settings

__all__ = ["Anomalies", "AnomalyDetector", "Monitor", "Span"]

MIN_WINDOWS = 20  # Of normal data, end to end, for a threshold.

_USUAL_WINDOW = 100
_FOLDS = 5


class AnomalyDetector:
    """Learns normal data, and flags each `window` of other data whose mean surprisal is over a threshold.

    So are windows in which one symbol has been repeating for too long. At most about `false_alarm_rate` of
    the windows of normal data are flagged. `window` is by default 100 symbols, or fewer for little normal
    data, and `depth` is chosen from that data.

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
        self._normal: Normal | None = None

    def fit(self, normal: Any, *, bins: Bins | None = None, bin_width: Any = None) -> Self:
        """Learn one sequence of normal data, or several. Later data is put in the same bins."""
        found = to_symbols(normal, self._alphabet, bins=bins, bin_width=bin_width)
        if not len(found):
            raise InputError("there is no normal data to learn")
        stated = self._alphabet is not None or found.edges is not None
        vocabulary = Vocabulary(found.alphabet, stated, found.edges, bin_width)
        depth = choose_depth(found, self._beta) if self._depth is None else self._depth
        symbols, tree = vocabulary.read(found), ContextTree(depth, self._beta or vocabulary.beta)
        codes = symbols.codes[known_context(symbols.bounds, depth) == depth]
        scored = len(codes)
        window = self._window or min(max(scored // (2 * MIN_WINDOWS), 1), _USUAL_WINDOW)
        if scored < MIN_WINDOWS * window:
            raise InputError(
                f"the normal data is too short to set a threshold: it takes {MIN_WINDOWS} windows of "
                f"{window:,} symbols with {depth:,} before them, and there are {scored:,} such symbols"
            )
        bits, rate = _held_out_surprisal(tree, symbols), self.false_alarm_rate
        thresholds = (
            window_threshold(bits, window, rate),
            streak_thresholds(codes, bits, vocabulary.size, rate),
        )
        self._normal = Normal(tree.fit(symbols), vocabulary, window, *thresholds)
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
        """The flagged spans of `data`, with the surprisal of each value and each window."""
        monitor = self.stream()
        found = monitor.update(data)
        if np.isnan(found.window_surprisal).all():
            raise InputError(
                f"the data is shorter than one window ({self.window:,} symbols after {self.depth:,} others)"
            )
        return replace(found, spans=found.spans + monitor.close())

    def stream(self) -> Monitor:
        """A monitor for data that comes in pieces."""
        return Monitor(self._fitted)

    @property
    def _fitted(self) -> Normal:
        if self._normal is None:
            raise InputError("the detector has seen no normal data: fit it first")
        return self._normal


def _held_out_surprisal(tree: ContextTree, symbols: Symbols) -> NDArray[np.float64]:
    """Of each scored symbol, under a tree of the other folds: a tree finds its own data too likely."""
    folds = []
    for start, stop in pairwise(np.linspace(0, len(symbols), _FOLDS + 1).astype(int).tolist()):
        rest = [part(symbols, 0, start), part(symbols, max(stop - tree.depth, 0), len(symbols))]
        fold = part(symbols, max(start - tree.depth, 0), stop)
        folds.append(tree.fit(joined(rest)).code_lengths(fold, learn=False, continues=False))
    bits = np.concatenate(folds)
    return np.asarray(bits[~np.isnan(bits)])
