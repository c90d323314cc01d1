"""A tree that predicts and learns symbol by symbol, and grows its arrays as it goes."""

import copy
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.tree.building import with_more_entries
from ctwzip.tree.nodes import MAX_ENTRIES, ROOT, SLICE, Tree, count_of, grown
from ctwzip.tree.prior import SCALE_BITS, Prior
from ctwzip.tree.walking import LEVEL, Walker, descend, has_room, learn, predict
from ctwzip.tree.weighing import Scores, log_children

_SCALE_NATS = SCALE_BITS * math.log(2)


class Outputs(NamedTuple):
    """What `Learner.run` notes at each position. It skips the work for an array that is empty."""

    chances: NDArray[np.float64]  # Of the symbol that came; NaN where the position is not scored.
    guesses: NDArray[np.uint16]  # The likeliest symbol, the first of them in a tie.
    distributions: NDArray[np.float64]  # A row of all the chances. With guesses, at least one row.


@kernel
def _odds_from_scores(
    tree: Tree, prior: Prior, scores: Scores, start: int, stop: int, odds: NDArray[np.float64]
) -> None:
    for node in range(start, stop):
        record = tree.nodes[node]
        if record.depth < tree.depth:
            levels = record.depth - record.top + 1
            log_odds = scores.log_estimate[node] - log_children(tree, scores.log_weighted, node)
            log_odds += prior.log_stop_within[levels] - levels * prior.log_split
            odds[node, 1] = math.floor(log_odds / _SCALE_NATS + 0.5)
            odds[node, 0] = math.exp(log_odds - odds[node, 1] * _SCALE_NATS)


@step
def _chance_of(tree: Tree, walker: Walker, levels: int, symbol: int) -> float:
    chance = 1 / tree.outcomes
    for level in range(levels - 1, -1, -1):
        place = walker.path[level]
        chance = place.stop * (count_of(tree, place.node, symbol) + 0.5) * place.unit + place.go * chance
    return chance


@step
def _likeliest(chances: NDArray[np.float64]) -> int:
    best = 0
    for symbol in range(1, len(chances)):
        best = symbol if chances[symbol] > chances[best] else best
    return best


@kernel
def _run(
    tree: Tree,
    walker: Walker,
    history: NDArray[np.uint16],
    start: int,
    targets: NDArray[np.uint16],
    known: NDArray[np.int16],
    learning: bool,
    outputs: Outputs,
    done: int,
) -> tuple[int, float, bool]:
    """Returns the next position, the log chance of those from `done` on, and whether room ran out."""
    log_chance, work = 0.0, 0
    while done < len(known) and work < 4 * SLICE:
        levels, parting = descend(tree, walker, history, start + done, np.int64(known[done]))  # type: ignore[arg-type]
        work += levels + known[done] // 8
        if learning and not has_room(tree, levels):
            return done, log_chance, True
        if len(outputs.distributions):
            chances = outputs.distributions[min(done, len(outputs.distributions) - 1)]
            predict(tree, walker, levels, chances)
            work += tree.outcomes // 4
            if len(outputs.guesses):
                outputs.guesses[done] = _likeliest(chances)
        chance, symbol = math.nan, int(np.int64(targets[done]))
        if known[done] == tree.depth:
            if learning:
                chance = learn(tree, walker, levels, parting, start + done, symbol)
            else:
                chance = _chance_of(tree, walker, levels, symbol)
            log_chance += math.log(chance)
        if len(outputs.chances):
            outputs.chances[done] = chance
        done += 1
    return done, log_chance, False


@kernel
def _learn_one(tree: Tree, walker: Walker, position: int) -> float:
    """The chance that the text's symbol had, or 0 if there is no room to learn it."""
    levels, parting = descend(tree, walker, tree.text, position, tree.depth)
    if not has_room(tree, levels):
        return 0.0
    return learn(tree, walker, levels, parting, position, int(np.int64(tree.text[position])))


@kernel
def _predict_one(
    tree: Tree,
    walker: Walker,
    history: NDArray[np.uint16],
    end: int,
    known: int,
    chances: NDArray[np.float64],
) -> None:
    predict(tree, walker, descend(tree, walker, history, end, known)[0], chances)


NO_OUTPUTS = Outputs(np.empty(0), np.empty(0, np.uint16), np.empty((0, 0)))


class Learner:
    """A tree with the odds that prediction needs. `tree` is replaced whenever an array grows.

    To predict one series from the contexts of another, at every position:

    >>> from ctwzip.tree.nodes import empty_tree, known_context
    >>> from ctwzip.tree.prior import make_prior
    >>> text = np.array([0, 2, 1, 2, 0, 2] * 50, np.uint16)
    >>> targets = (np.roll(text, 1) == 2).astype(np.uint16)
    >>> learner = Learner(empty_tree(text, 2, width=3, outcomes=2), make_prior(2, 3, outcomes=2))
    >>> outputs = learner.outputs(len(text), distributions=True)
    >>> log_chance = learner.run(text, 0, targets, known_context(np.array([0, len(text)]), 2), True, outputs)
    >>> outputs.distributions[-2:].round(1).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """

    def __init__(self, tree: Tree, prior: Prior, scores: Scores | None = None) -> None:
        """`scores` are needed unless the tree is empty."""
        odds = np.empty((len(tree.nodes), 2))
        odds[ROOT] = prior.odds_within[1]
        if scores is not None:
            for start in range(0, tree.used[0], SLICE):
                _odds_from_scores(tree, prior, scores, start, min(start + SLICE, tree.used[0]), odds)
        self.tree = tree
        self.walker = Walker(odds, prior.odds_within, np.empty(tree.depth + 1, LEVEL))

    def outputs(self, length: int, guesses: bool = False, distributions: bool = False) -> Outputs:
        rows = length if distributions else int(guesses)
        return Outputs(
            np.empty(length), np.empty(length * guesses, np.uint16), np.empty((rows, self.tree.outcomes))
        )

    def run(
        self,
        history: NDArray[np.uint16],
        start: int,
        targets: NDArray[np.uint16],
        known: NDArray[np.int16],
        learning: bool,
        outputs: Outputs = NO_OUTPUTS,
    ) -> float:
        """Predict each targets[i] from the known[i] symbols before history[start + i].

        Returns their log chance. To learn as well, `history` must be the tree's own text.
        """
        done, total = 0, 0.0
        while done < len(known):
            arguments = (self.tree, self._own_path(), history, start, targets, known, learning, outputs, done)
            done, log_chance, full = _run(*arguments)
            total += log_chance
            if full:
                self.grow()
        return total

    def learn_one(self, position: int) -> float:
        """Learn the symbol at a position of the text that has a full context. Returns its log chance."""
        while not (chance := _learn_one(self.tree, self.walker, position)):
            self.grow()
        return math.log(chance)

    def predict_one(self, history: NDArray[np.uint16], end: int, known: int) -> NDArray[np.float64]:
        """The law of the symbol after the `known` symbols before history[end]."""
        chances = np.empty(self.tree.outcomes)
        _predict_one(self.tree, self._own_path(), history, end, known, chances)
        return chances

    def copy_onto(self, tree: Tree) -> "Learner":
        """A separate learner, for a copy of this one's tree."""
        twin = copy.copy(self)
        odds = grown(self.walker.odds, tree.used[0], len(tree.nodes))
        twin.tree, twin.walker = tree, self._own_path()._replace(odds=odds)
        return twin

    def _own_path(self) -> Walker:
        """A walker for one call, so that threads may predict from one tree at once."""
        return Walker(self.walker.odds, self.walker.prior_odds, np.empty(self.tree.depth + 1, LEVEL))

    def grow(self, entry_limit: int = MAX_ENTRIES) -> None:
        """Double the array that `has_room` found short."""
        tree, nodes = self.tree, self.tree.used[0]
        if nodes + 2 <= len(tree.nodes):
            self.tree = with_more_entries(tree, entry_limit)
        else:
            self.tree = tree._replace(nodes=grown(tree.nodes, nodes, 2 * nodes + 2))
            self.walker = self.walker._replace(odds=grown(self.walker.odds, nodes, 2 * nodes + 2))
