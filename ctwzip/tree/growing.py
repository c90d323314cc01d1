"""The state behind a `ContextTree`: the text so far, its tree, and whatever has been worked out from them."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.symbols import Symbols
from ctwzip.tree.building import build, check_length
from ctwzip.tree.learner import NO_OUTPUTS, Learner, Outputs
from ctwzip.tree.nodes import ROOT, Tree, bottom_up, grown, known_context
from ctwzip.tree.prior import Prior
from ctwzip.tree.weighing import Scores, score


class GrowingTree:
    """Starts in bulk and goes on sequentially. Scores and odds are worked out when first needed."""

    def __init__(self, symbols: Symbols, depth: int, prior: Prior, **how: Any) -> None:
        """`how` holds the `executor`, `threads` and `progress` of `build`."""
        check_length(len(symbols))
        text, known = symbols.codes.astype(np.uint16), known_context(symbols.bounds, depth)
        self.tree: Tree = build(text, known, depth, len(symbols.alphabet), **how)
        self.prior = prior
        self.length = 0  # Of the text, whose array has room for more.
        self.run_starts = [0]  # The last run is the one that goes on. It alone may be empty.
        self.missing = 0
        self._note_runs(symbols)
        self._as_built = True
        self._scores: Scores | None = None
        self._learner: Learner | None = None
        self._log_evidence = 0.0  # Kept up to date once there is a learner.

    @property
    def order(self) -> NDArray[np.int32]:
        return bottom_up(self.tree, self._as_built)

    @property
    def scores(self) -> Scores:
        if self._scores is None:
            self._scores = score(self.tree, self.prior, self.order)
        return self._scores

    @property
    def log_evidence(self) -> float:
        return float(self.scores.log_weighted[ROOT]) if self._learner is None else self._log_evidence

    @property
    def learner(self) -> Learner:
        if self._learner is None:
            self._log_evidence = self.log_evidence
            self._learner = Learner(self.tree, self.prior, self.scores)
        return self._learner

    @property
    def carried(self) -> int:
        """How many symbols of context the next symbol has."""
        return min(self.length - self.run_starts[-1], self.tree.depth)

    def break_run(self) -> None:
        if self.run_starts[-1] < self.length:
            self.run_starts.append(self.length)

    def learn_one(self, code: int) -> None:
        learner = self._ready_to_learn(1)
        self.tree.text[self.length] = code
        if self.carried == self.tree.depth:
            self._log_evidence += learner.learn_one(self.length)
            self.tree = learner.tree
        self.length += 1

    def learn(self, symbols: Symbols, outputs: Outputs = NO_OUTPUTS) -> None:
        learner, start, known = self._ready_to_learn(len(symbols)), self.length, self._known(symbols, True)
        text = self.tree.text
        text[start : start + len(symbols)] = symbols.codes
        self._note_runs(symbols)
        try:
            self._log_evidence += learner.run(text, start, text[start : self.length], known, True, outputs)
        except BaseException:
            # Ctrl-C, or no memory. Take back the part that was learnt, so that the counts match the text.
            self._forget_from(start, symbols.missing)
            raise
        self.tree = learner.tree

    def law_after(self, history: Symbols) -> NDArray[np.float64]:
        """The law of the symbol that follows the last run of the last sequence of `history`."""
        codes = history.spread(history.codes.astype(np.int32), -1)[sum(history.lengths[:-1]) :]
        recent = codes[np.flatnonzero(codes < 0).max(initial=-1) + 1 :].astype(np.uint16)
        return self.learner.predict_one(recent, len(recent), min(len(recent), self.tree.depth))

    def predict_learning(self, symbols: Symbols, continues: bool, outputs: Outputs) -> None:
        """Fill `outputs` as a copy of this tree learns each symbol in turn."""
        twin = self.copy()
        if not continues:
            twin.break_run()
        twin.learn(symbols, outputs)

    def predict_frozen(self, symbols: Symbols, continues: bool, outputs: Outputs) -> None:
        """Fill `outputs` without learning."""
        carried = self.carried
        history = np.concatenate(
            [self.tree.text[self.length - carried : self.length], symbols.codes], dtype=np.uint16
        )
        self.learner.run(history, carried, history[carried:], self._known(symbols, continues), False, outputs)

    def symbols(self, alphabet: tuple[object, ...]) -> Symbols:
        """All the text so far, each run as a sequence."""
        bounds = np.unique([*self.run_starts, self.length])
        lengths = tuple(np.diff(bounds).tolist())
        return Symbols(self.tree.text[: self.length], alphabet, bounds, bounds[:-1], lengths, True)

    def copy(self) -> "GrowingTree":
        twin, tree = copy.copy(self), self.tree
        nodes, entries = tree.used
        twin.tree = tree._replace(
            nodes=grown(tree.nodes, nodes, len(tree.nodes)),
            entries=grown(tree.entries, entries, len(tree.entries)),
            used=tree.used.copy(),
            text=grown(tree.text, self.length, len(tree.text)),
        )
        twin.run_starts = self.run_starts.copy()
        twin._learner = None if self._learner is None else self._learner.copy_onto(twin.tree)
        return twin

    def _ready_to_learn(self, count: int) -> Learner:
        learner = self._learner or self.learner
        if self.length + count > len(self.tree.text):
            check_length(self.length + count)
            text = grown(self.tree.text, self.length, 2 * self.length + count)
            self.tree = learner.tree = self.tree._replace(text=text)
        self._scores, self._as_built = None, False
        return learner

    def _known(self, symbols: Symbols, continues: bool) -> NDArray[np.int16]:
        joined = continues and len(symbols) and symbols.origins[0] == 0
        return known_context(symbols.bounds, self.tree.depth, self.carried if joined else 0)

    def _note_runs(self, symbols: Symbols) -> None:
        if symbols.missing and (not len(symbols) or symbols.origins[0] > 0):
            self.break_run()
        self.run_starts += (self.length + symbols.bounds[1:-1]).tolist()
        self.length += len(symbols)
        self.missing += symbols.missing
        if len(symbols) and symbols.origins[-1] + len(symbols) - symbols.bounds[-2] < sum(symbols.lengths):
            self.break_run()

    def _forget_from(self, length: int, missing: int) -> None:
        self.run_starts = [start for start in self.run_starts if start <= length]
        self.length, self.missing = length, self.missing - missing
        text, depth = self.tree.text[:length], self.tree.depth
        known = known_context(np.array([*self.run_starts, length]), depth)
        self.tree, self._learner, self._as_built = build(text, known, depth, self.tree.width), None, True
