"""The k most probable trees.

Every context has a better choice, to stop or to split, given the best choices below it; the other choice
has a *regret*. A tree's log posterior is the MAP tree's, less the regrets of the contexts where it takes the
other choice. Those contexts name the tree, so a best-first search over sets of them lists the trees in order.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from ctwzip.errors import LimitError
from ctwzip.tree.labels import Path
from ctwzip.tree.nodes import NO_CHILD, ROOT, Tree
from ctwzip.tree.prior import Prior
from ctwzip.tree.weighing import Scores

MAX_LEAVES = 1 << 21
MAX_PATH_SYMBOLS = 1 << 27
UNSEEN = -1
_TIE = 1e-10  # Choices closer than this many nats differ by rounding alone: the smaller tree wins.


class _Choice(NamedTuple):
    splits: bool
    regret: float
    children: dict[int, int]  # The nodes of the longer contexts that were seen, by symbol.


class _Search:
    def __init__(self, tree: Tree, prior: Prior, scores: Scores) -> None:
        self.tree, self.prior, self.scores = tree, prior, scores
        self._choices: dict[tuple[int, int], _Choice] = {}

    def choice(self, node: int, length: int) -> _Choice:
        """At the context of `length` symbols on a node's edge, above full depth."""
        if (node, length) not in self._choices:
            gain, children = self._gain_of_splitting(node, length)
            self._choices[node, length] = _Choice(gain > _TIE, abs(gain), children)
        return self._choices[node, length]

    def _gain_of_splitting(self, node: int, length: int) -> tuple[float, dict[int, int]]:
        tree, prior = self.tree, self.prior
        unseen = prior.log_best_unseen[length + 1]
        gain = prior.log_split - prior.log_stop + tree.width * unseen
        if node == UNSEEN:
            return float(gain), {}
        _, depth, position, _, start, size, _ = tree.nodes[node].item()
        if length == depth:
            entries = tree.entries[start : start + size].tolist()
            children = {symbol: child for symbol, _, child in entries if child != NO_CHILD}
            below = sum(map(self.scores.log_best.item, children.values())) - len(children) * unseen
            return float(gain + below - self.scores.log_estimate[node]), children
        if depth < tree.depth:  # Further down, the best is to stop at once or to split at the end.
            to_end = prior.log_best_chain[depth] - prior.log_best_chain[length + 1]
            gain_at_end = self._gain_of_splitting(node, depth)[0]
            gain += prior.log_stop + max(0.0, to_end + gain_at_end) - unseen
        return float(gain), {tree.text.item(position - 1 - length): node}

    def grow(self, flips: tuple[Path, ...]) -> tuple[list[Path], list[tuple[float, Path]]]:
        """The leaves of the tree that takes the other choice at `flips`; the regrets after the last flip."""
        leaves: list[Path] = []
        regrets: list[tuple[float, Path]] = []
        stack: list[tuple[Path, int]] = [((), ROOT)]
        spelled = 0
        while stack:
            path, node = stack.pop()
            if len(path) == self.tree.depth:
                leaves.append(path)
                continue
            splits, regret, children = self.choice(node, len(path))
            if not flips or path > flips[-1]:  # Flips are added in one order only, so no set comes twice.
                regrets.append((regret, path))
            if splits == (path in flips):
                leaves.append(path)
                continue
            spelled += self.tree.width * len(path)
            if len(leaves) + len(stack) > MAX_LEAVES or spelled > MAX_PATH_SYMBOLS:
                raise LimitError(
                    "this tree has too many leaves to list: use a larger beta or a smaller depth"
                )
            stack += [((*path, symbol), children.get(symbol, UNSEEN)) for symbol in range(self.tree.width)]
        return leaves, regrets


def best_trees(tree: Tree, prior: Prior, scores: Scores, count: int) -> Iterator[list[Path]]:
    """The leaves of the `count` most probable trees, best first; of all the trees, if there are fewer."""
    search = _Search(tree, prior, scores)
    queue: list[tuple[float, tuple[Path, ...]]] = [(0.0, ())]
    while queue and count:
        loss, flips = heapq.heappop(queue)
        leaves, regrets = search.grow(flips)
        yield leaves
        count -= 1
        for regret, path in heapq.nsmallest(count, regrets):
            heapq.heappush(queue, (loss + regret, (*flips, path)))
        if len(queue) > 4 * count:
            queue = heapq.nsmallest(count, queue)
