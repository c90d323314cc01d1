"""The kernel of the random walk over trees.

A move splits a leaf into m leaves, or prunes a *twig*: an inner context whose children are all leaves. If
both kinds are possible each has chance ½, and the place is uniform. A context keeps its number for good.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.tree.nodes import Tree
from ctwzip.tree.prior import Prior
from ctwzip.tree.sampling import longer_node
from ctwzip.tree.search import UNSEEN
from ctwzip.tree.weighing import Scores, log_children

LEAVES, TWIGS, CONTEXTS, DEPTH = range(4)
REJECTED = -1
CONTEXT = np.dtype(
    [
        (name, np.int32)
        for name in (
            "node",
            "length",
            "parent",
            "first_child",  # 0 until it is first split.
            "inner_children",
            "slot",  # Where it is in the list of leaves or of twigs.
        )
    ]
)


class Walk(NamedTuple):
    contexts: NDArray[Any]
    lists: NDArray[np.int32]  # [slot, LEAVES]: the leaves above full depth. [slot, TWIGS]: the twigs.
    sizes: NDArray[np.int64]  # Of the two lists and of `contexts`; and the tree's depth.
    inner_at: NDArray[np.int64]  # [d]: the inner contexts of length d.


class Moves(NamedTuple):
    """What each step did."""

    context: NDArray[np.int32]  # The one that was split or pruned, or `REJECTED`.
    growth: NDArray[np.int8]  # The change in inner contexts: 1, -1 or 0.
    gain: NDArray[np.float64]  # The change in log posterior.
    depth: NDArray[np.int16]  # The tree's, afterwards.


@step
def _enlist(walk: Walk, kind: int, context: int) -> None:
    walk.lists[walk.sizes[kind], kind], walk.contexts[context].slot = context, walk.sizes[kind]
    walk.sizes[kind] += 1


@step
def _delist(walk: Walk, kind: int, context: int) -> None:
    walk.sizes[kind] -= 1
    last, slot = walk.lists[walk.sizes[kind], kind], walk.contexts[context].slot
    walk.lists[slot, kind], walk.contexts[last].slot = last, slot


@step
def _new_leaves(tree: Tree, length: int) -> int:
    """How many children of a context could split in turn."""
    return tree.width if length + 1 < tree.depth else 0


@step
def _split(tree: Tree, walk: Walk, context: int) -> None:
    own = walk.contexts[context]
    if not own.first_child:
        own.first_child = walk.sizes[CONTEXTS]
        walk.sizes[CONTEXTS] += tree.width
        for symbol in range(tree.width):
            child = walk.contexts[own.first_child + symbol]
            child.node, child.length = longer_node(tree, own.node, own.length, symbol), own.length + 1
            child.parent, child.first_child, child.inner_children = context, 0, 0
    _delist(walk, LEAVES, context)
    _enlist(walk, TWIGS, context)
    for symbol in range(_new_leaves(tree, own.length)):
        _enlist(walk, LEAVES, own.first_child + symbol)
    if context:
        walk.contexts[own.parent].inner_children += 1
        if walk.contexts[own.parent].inner_children == 1:
            _delist(walk, TWIGS, own.parent)
    walk.inner_at[own.length] += 1
    walk.sizes[DEPTH] = max(walk.sizes[DEPTH], own.length + 1)


@step
def _prune(tree: Tree, walk: Walk, context: int) -> None:
    own = walk.contexts[context]
    for symbol in range(_new_leaves(tree, own.length)):
        _delist(walk, LEAVES, own.first_child + symbol)
    _delist(walk, TWIGS, context)
    _enlist(walk, LEAVES, context)
    if context:
        walk.contexts[own.parent].inner_children -= 1
        if walk.contexts[own.parent].inner_children == 0:
            _enlist(walk, TWIGS, own.parent)
    walk.inner_at[own.length] -= 1
    if not walk.inner_at[own.length]:
        walk.sizes[DEPTH] = own.length


@step
def _gain_of_splitting(tree: Tree, prior: Prior, scores: Scores, node: int, length: int) -> float:
    """The log posterior odds of a context being a twig rather than a leaf, in the same tree."""
    gain = prior.log_split + (_new_leaves(tree, length) - 1) * prior.log_stop
    if node != UNSEEN and length == tree.nodes[node].depth:
        gain += log_children(tree, scores.log_estimate, node) - scores.log_estimate[node]
    return gain


@step
def _one_in(choices: int, other_kind: int) -> int:
    """A move is proposed once in so many times, given the choices of its own kind and of the other."""
    return 2 * choices if other_kind else choices


@step
def _proposal_ratio(tree: Tree, walk: Walk, context: int, splits: bool) -> float:
    """The chance of proposing the way back, over that of proposing this move."""
    own, leaves, twigs = walk.contexts[context], walk.sizes[LEAVES], walk.sizes[TWIGS]
    more_leaves = _new_leaves(tree, own.length) - 1
    # A split makes a twig, but may unmake the one above.
    replaces = context != 0 and walk.contexts[own.parent].inner_children == (0 if splits else 1)
    more_twigs = 0 if replaces else 1
    if splits:
        return _one_in(leaves, twigs) / _one_in(twigs + more_twigs, leaves + more_leaves)
    return _one_in(twigs, leaves) / _one_in(leaves - more_leaves, twigs - more_twigs)


@kernel
def split_all(tree: Tree, walk: Walk, contexts: NDArray[np.int64]) -> None:
    for context in contexts:
        _split(tree, walk, context)


@kernel
def take_steps(
    tree: Tree,
    prior: Prior,
    scores: Scores,
    walk: Walk,
    uniforms: NDArray[np.float64],
    moves: Moves,
    start: int,
) -> int:
    """A step for each row of `uniforms`, or until `walk` is short of room. Returns how many were taken."""
    for taken in range(len(uniforms)):
        if walk.sizes[CONTEXTS] + tree.width > len(walk.contexts):
            return taken
        splits = walk.sizes[LEAVES] > 0 and (walk.sizes[TWIGS] == 0 or uniforms[taken, 0] < 0.5)
        kind, growth = (LEAVES, 1) if splits else (TWIGS, -1)
        context = walk.lists[int(uniforms[taken, 1] * walk.sizes[kind]), kind]
        own, now = walk.contexts[context], start + taken
        gain = growth * _gain_of_splitting(tree, prior, scores, own.node, own.length)
        if uniforms[taken, 2] < math.exp(gain) * _proposal_ratio(tree, walk, context, splits):
            if splits:
                _split(tree, walk, context)
            else:
                _prune(tree, walk, context)
            moves.context[now], moves.growth[now], moves.gain[now] = context, growth, gain
        moves.depth[now] = walk.sizes[DEPTH]
    return len(uniforms)
