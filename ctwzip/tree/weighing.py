"""The CTW and MAP recursions over a tree's nodes. Logs are natural.

P_e is the probability of a context's symbols under its own Dirichlet prior. P_w weighs all the subtrees
below the context, and P_m is the best of them. Along an edge P_e is constant, so an edge takes one step.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.tree.nodes import NO_CHILD, ROOT, SLICE, Tree, row
from ctwzip.tree.prior import Prior, log_count_term, log_total_term

_BATCH = 256
_NEGLIGIBLE = 40.0  # A term this many nats below another is lost in their sum.


class Scores(NamedTuple):
    """For each node, at the top of its edge. The root's P_w is the evidence."""

    log_estimate: NDArray[np.float64]  # P_e
    log_weighted: NDArray[np.float64]  # P_w
    log_best: NDArray[np.float64]  # P_m


@step
def log_sum(first: float, second: float) -> float:
    gap = abs(first - second)
    return max(first, second) + (math.log(1 + math.exp(-gap)) if gap < _NEGLIGIBLE else 0.0)


@step
def log_children(tree: Tree, values: NDArray[np.float64], node: int) -> float:
    """The sum of `values` over a node's children. An unseen child adds nothing: its P_w is 1."""
    total = 0.0
    for index in row(tree, node):
        child = tree.entries[index].child
        total += values[child] if child != NO_CHILD else 0.0
    return total


@step
def weigh_edge(prior: Prior, levels: int, log_estimate: float, log_below: float) -> float:
    """P_w above `levels` contexts in a row, given the product of P_w over the children of the last."""
    return log_sum(prior.log_stop_within[levels] + log_estimate, levels * prior.log_split + log_below)


@step
def stop_chance(tree: Tree, prior: Prior, scores: Scores, node: int, length: int) -> float:
    """The posterior chance that a tree which reaches `length` symbols along a node's edge stops there."""
    record = tree.nodes[node]
    if record.depth == tree.depth:  # One context all the way down: the data says nothing of where to stop.
        return 1.0 if length == tree.depth else math.exp(prior.log_stop)
    weighted = scores.log_weighted[node]
    if length > record.top:
        below = log_children(tree, scores.log_weighted, node)
        weighted = weigh_edge(prior, record.depth - length + 1, scores.log_estimate[node], below)
    return math.exp(prior.log_stop + scores.log_estimate[node] - weighted)


@step
def _score_as_leaf(tree: Tree, prior: Prior, scores: Scores, node: int) -> None:
    slot = np.uint64(node)
    record = tree.nodes[slot]
    estimate = -log_total_term(prior, record.total)
    for index in row(tree, node):
        estimate += log_count_term(prior, tree.entries[np.uint64(index)].count)
    scores.log_estimate[slot] = scores.log_weighted[slot] = estimate
    scores.log_best[slot] = estimate + prior.log_best_unseen[np.uint64(record.top)]


@step
def _score_as_parent(tree: Tree, prior: Prior, scores: Scores, node: int) -> None:
    slot = np.uint64(node)
    record, estimate = tree.nodes[slot], scores.log_estimate[slot]
    scores.log_weighted[ROOT] = scores.log_best[ROOT] = 0  # A missing child reads the root, which comes last.
    below, best_below, unseen = 0.0, prior.log_split, tree.width
    for index in row(tree, node):
        child = tree.entries[np.uint64(index)].child
        below += scores.log_weighted[np.uint64(child)]
        best_below += scores.log_best[np.uint64(child)]
        unseen -= child != NO_CHILD
    scores.log_weighted[slot] = weigh_edge(prior, record.depth - record.top + 1, estimate, below)
    best_below += unseen * prior.log_best_unseen[np.uint64(record.depth + 1)]
    chain = prior.log_best_chain[np.uint64(record.depth)] - prior.log_best_chain[np.uint64(record.top)]
    scores.log_best[slot] = max(prior.log_stop + estimate, chain + best_below)


@kernel
def _score(
    tree: Tree, prior: Prior, scores: Scores, order: NDArray[np.int32], parents: NDArray[np.int32]
) -> None:
    """Two loops for each batch: in one, whether a node has children would be a branch to mispredict."""
    for start in range(0, len(order), len(parents)):
        listed = 0
        for node in order[start : start + len(parents)]:
            _score_as_leaf(tree, prior, scores, node)
            parents[np.uint64(listed)] = node
            listed += tree.nodes[np.uint64(node)].depth < tree.depth
        for node in parents[:listed]:
            _score_as_parent(tree, prior, scores, node)


def score(tree: Tree, prior: Prior, order: NDArray[np.int32]) -> Scores:
    """Run the recursions. `order` is `bottom_up(tree)`."""
    table = np.empty((3, len(order)))
    scores = Scores(table[0], table[1], table[2])
    for start in range(0, len(order), SLICE):
        _score(tree, prior, scores, order[start : start + SLICE], np.empty(_BATCH, np.int32))
    return scores


@kernel
def _find_deepest(tree: Tree, inner: NDArray[np.int32], deepest: NDArray[np.int16]) -> None:
    for node in inner:
        deepest[node] = tree.nodes[node].depth
        for index in row(tree, node):
            if tree.entries[index].child != NO_CHILD:
                deepest[node] = max(deepest[node], deepest[tree.entries[index].child])


@kernel
def _reweigh(
    tree: Tree, prior: Prior, scores: Scores, order: NDArray[np.int32], weighted: NDArray[np.float64]
) -> None:
    for node in order:
        levels = tree.nodes[node].depth - tree.nodes[node].top + 1
        weighted[node] = weigh_edge(
            prior, levels, scores.log_estimate[node], log_children(tree, weighted, node)
        )


def evidence_by_depth(tree: Tree, prior: Prior, scores: Scores, order: NDArray[np.int32]) -> Iterator[float]:
    """The log evidence under each greatest depth from 0 to the tree's, all on the tree's scored positions."""
    inner = order[tree.nodes["depth"][order] < tree.depth]
    deepest = np.zeros(len(order), np.int16)  # The depth of the last branching at or below each node.
    for start in range(0, len(inner), SLICE):
        _find_deepest(tree, inner[start : start + SLICE], deepest)
    depths, deepest = tree.nodes["depth"][inner], deepest[inner]
    weighted = scores.log_estimate.copy()
    yield float(weighted[ROOT])
    # One more level lets the nodes of that depth split. Only they and their ancestors change.
    for depth, splitting in enumerate(np.bincount(depths, minlength=tree.depth).tolist()):
        if splitting:
            _reweigh(tree, prior, scores, inner[(depths <= depth) & (deepest >= depth)], weighted)
        yield float(weighted[ROOT])
