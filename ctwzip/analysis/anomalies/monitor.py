"""Scoring data against a model of normal data, a piece at a time."""

from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.analysis.anomalies.thresholds import Streak, streaks, window_means
from ctwzip.analysis.series import Vocabulary
from ctwzip.symbols import Symbols
from ctwzip.tree import ContextTree
from ctwzip.tree.nodes import known_context


@dataclass(frozen=True)
class Span:
    """Flagged windows that overlap, from position `start` up to `stop`."""

    start: int
    stop: int
    bits: float  # For each symbol of its most surprising window.
    stuck: bool = False  # Whether one symbol repeats in it for longer than normal data allows.

    def __repr__(self) -> str:
        return f"Span({self.start}, {self.stop}, bits={self.bits:.3f}{', stuck=True' * self.stuck})"


@dataclass(frozen=True, eq=False)
class Anomalies:
    """Arrays have an item for each value of the input: NaN where it is missing or has too few before it."""

    spans: list[Span]
    threshold: float  # In bits for each symbol.
    window: int
    surprisal: NDArray[np.float64]  # In bits.
    window_surprisal: NDArray[np.float64]  # The mean over the window that ends here.
    flagged: NDArray[np.bool_]  # Whether that window is flagged.

    @property
    def flagged_share(self) -> float:
        """Of the windows. On normal data it is at most about the false-alarm rate."""
        return float(self.flagged.sum() / max(np.isfinite(self.window_surprisal).sum(), 1))

    def __repr__(self) -> str:
        return f"Anomalies(spans={self.spans}, threshold={self.threshold:.3f}, window={self.window})"


@dataclass(frozen=True)
class Normal:
    tree: ContextTree
    vocabulary: Vocabulary
    window: int
    threshold: float
    streak_thresholds: NDArray[np.float64]


class Monitor:
    """Finds in a stream what `detect` would find in the whole, and keeps one window of it in memory.

    `alarm` is the span that is still open, if any, and `position` the number of values so far.
    """

    def __init__(self, normal: Normal) -> None:
        self._normal = normal
        self.alarm: Span | None = None
        self.position = 0
        self._context, self._streak = np.empty(0, np.uint16), Streak()
        self._bits, self._places = np.empty(0), np.empty(0, np.int64)  # Of the last window but one symbol.

    def update(self, data: Any) -> Anomalies:
        """Take the next value or values. The result has their surprisals, and the spans that have ended."""
        normal = self._normal
        is_label = isinstance(data, str) and data in normal.vocabulary.labels
        symbols = normal.vocabulary.read([data] if is_label or isinstance(data, Number | None) else data)
        by_code = self._surprisal(symbols)
        has_bits = ~np.isnan(by_code)
        stuck = self._stuck(symbols.codes[has_bits], by_code[has_bits])
        surprisal = symbols.spread(by_code, np.nan)
        scored = np.flatnonzero(~np.isnan(surprisal))
        bits = np.concatenate([self._bits, surprisal[scored]])
        places = np.concatenate([self._places, self.position + scored])
        means = window_means(bits, normal.window)
        ends, stuck = scored[len(scored) - len(means) :], stuck[len(scored) - len(means) :]
        self.position += len(surprisal)
        self._bits, self._places = bits[len(means) :].copy(), places[len(means) :].copy()

        hits = np.flatnonzero((means > normal.threshold) | stuck)
        spans = self._join(places[hits], places[hits + normal.window - 1] + 1, means[hits], stuck[hits])
        if self.alarm and self.alarm.stop < self._places.min(initial=self.position):
            spans += self.close()
        by_window, flagged = np.full(len(surprisal), np.nan), np.zeros(len(surprisal), np.bool_)
        by_window[ends], flagged[ends[hits]] = means, True
        return Anomalies(spans, normal.threshold, normal.window, surprisal, by_window, flagged)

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

    def _stuck(self, codes: NDArray[np.integer], bits: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether each symbol ends a streak that fills a window, and is too long to be normal."""
        lengths, totals = streaks(codes, bits, self._streak)
        if len(codes):
            self._streak = Streak(int(codes[-1]), int(lengths[-1]), float(totals[-1]))
        return np.asarray((lengths >= self._normal.window) & (totals > self._normal.streak_thresholds[codes]))

    def _join(
        self,
        starts: NDArray[np.int64],
        stops: NDArray[np.int64],
        means: NDArray[np.float64],
        stuck: NDArray[np.bool_],
    ) -> list[Span]:
        """Join flagged windows that touch. The last span stays open, and the others are returned."""
        if not len(starts):
            return []
        if open_span := self.alarm:
            starts, stops = np.append(open_span.start, starts), np.append(open_span.stop, stops)
            means, stuck = np.append(open_span.bits, means), np.append(open_span.stuck, stuck)
        firsts = np.flatnonzero(np.append(True, starts[1:] > stops[:-1]))
        fields = starts[firsts], *(np.maximum.reduceat(values, firsts) for values in (stops, means, stuck))
        *spans, self.alarm = map(Span, *(values.tolist() for values in fields))
        return spans
