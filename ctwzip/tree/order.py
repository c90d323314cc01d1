"""The exact posterior of the tree's depth, which is the order of the Markov chain; and of its size.

Under the posterior a tree is a branching process: each context that it reaches stops with its `stop_chance`.
Below a context whose data can no longer branch, that chance is the prior's β. Such a context is *blank*.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.tree.checks import central_quantiles
from ctwzip.tree.nodes import NO_CHILD, ROOT, SLICE, Tree, grown, row
from ctwzip.tree.prior import Prior
from ctwzip.tree.weighing import Scores, stop_chance

_NEGLIGIBLE = 1e-17  # A context that is reached less often than this is taken as blank.
_VAST = 1e100  # Expected sizes stop here, short of overflow.
_CONTEXT = np.dtype(
    [
        ("reach", np.float64),  # The chance that the tree holds this context.
        ("stop", np.float64),
        ("node", np.int32),
        ("parent", np.int32),
        ("length", np.int32),
        ("blanks", np.int32),  # Its children that are not listed.
    ]
)


@dataclass(frozen=True, eq=False)
class OrderPosterior:
    """`probabilities[d]` is the posterior chance that the longest context has d symbols."""

    probabilities: NDArray[np.float64]
    prior: NDArray[np.float64]

    @property
    def mode(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def mean(self) -> float:
        return float(self.probabilities @ np.arange(len(self.probabilities)))

    def interval(self, credibility: float = 0.95) -> tuple[int, int]:
        """The least and greatest order of a central interval that holds at least this much posterior."""
        low, high = np.searchsorted(self.probabilities[:-1].cumsum(), central_quantiles(credibility))
        return int(low), int(high)

    def __repr__(self) -> str:
        chance = self.probabilities[self.mode]
        return f"OrderPosterior(mode={self.mode}, probability={chance:.3g}, interval={self.interval()})"


def order_posterior(tree: Tree, prior: Prior, scores: Scores) -> OrderPosterior:
    contexts = _reached_contexts(tree, prior, scores)
    blank_within = np.full(tree.depth, math.exp(prior.log_stop))  # [k]: no more than k levels lie below.
    for levels in range(1, tree.depth):
        blank_within[levels] += math.exp(prior.log_split) * blank_within[levels - 1] ** tree.width
    ends = np.searchsorted(contexts["length"], np.arange(tree.depth), "right")
    product = np.ones(len(contexts))
    within = [_chance_within(contexts[:end], depth, blank_within, product) for depth, end in enumerate(ends)]
    return OrderPosterior(_masses(np.array(within)), _masses(blank_within))


def expected_leaves(tree: Tree, prior: Prior, scores: Scores | None) -> float:
    """The mean number of leaves under the posterior or, without `scores`, under the prior."""
    blank = np.ones(tree.depth + 2)  # [d]: below a blank context of length d.
    for length in reversed(range(tree.depth)):
        below = math.exp(prior.log_split) * tree.width * blank[length + 1]
        blank[length] = min(math.exp(prior.log_stop) + below, _VAST)
    if scores is None:
        return float(blank[0])
    contexts = _reached_contexts(tree, prior, scores)
    stop = contexts["stop"]
    return float(contexts["reach"] @ (stop + (1 - stop) * contexts["blanks"] * blank[contexts["length"] + 1]))


def _masses(cumulative: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.diff(np.maximum.accumulate(np.minimum(cumulative, 1)), prepend=0, append=1)


def _reached_contexts(tree: Tree, prior: Prior, scores: Scores) -> NDArray[Any]:
    """The root and every context that is not blank, shortest first."""
    contexts, done, listed = np.zeros(1024, _CONTEXT), 0, 1
    contexts["reach"][0], contexts["node"][0] = 1, ROOT
    while done < listed:
        if listed + tree.width > len(contexts):
            contexts = grown(contexts, listed, 2 * listed + tree.width)
        done, listed = _list_contexts(tree, prior, scores, contexts, done, listed)
    return contexts[:listed]


@step
def _append(contexts: NDArray[Any], listed: int, parent: int, node: int) -> int:
    above, child = contexts[parent], contexts[listed]
    child.reach, child.length = above.reach * (1 - above.stop), above.length + 1
    child.node, child.parent = node, parent
    above.blanks -= 1
    return listed + 1


@kernel
def _list_contexts(
    tree: Tree, prior: Prior, scores: Scores, contexts: NDArray[Any], done: int, listed: int
) -> tuple[int, int]:
    """Go on, breadth first, for a slice or until room runs short."""
    last = done + SLICE
    while done < min(listed, last) and listed + tree.width <= len(contexts):
        context = contexts[done]
        context.stop = min(stop_chance(tree, prior, scores, context.node, context.length), 1.0)
        context.blanks = tree.width
        if context.reach * (1 - context.stop) > _NEGLIGIBLE:
            if context.length < tree.nodes[context.node].depth:
                listed = _append(contexts, listed, done, context.node)
            else:
                for index in row(tree, context.node):
                    child = tree.entries[index].child
                    if child != NO_CHILD and tree.nodes[child].depth < tree.depth:
                        listed = _append(contexts, listed, done, child)
        done += 1
    return done, listed


@kernel
def _chance_within(
    contexts: NDArray[Any], depth: int, blank_within: NDArray[np.float64], product: NDArray[np.float64]
) -> float:
    """The chance that no leaf is longer than `depth`. `product` is all ones, and is left so."""
    chance = 1.0
    for index in range(len(contexts) - 1, -1, -1):
        context = contexts[index]
        chance = context.stop
        if context.length < depth:
            blanks = blank_within[depth - context.length - 1] ** context.blanks
            chance += (1 - context.stop) * product[index] * blanks
        product[context.parent] *= chance
        product[index] = 1.0
    return chance
