"""Exact, independent draws of a tree and its parameters, from the posterior or from the prior."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import LimitError
from ctwzip.jit import kernel, step
from ctwzip.tree.chain import Shape
from ctwzip.tree.fitted import FittedTree
from ctwzip.tree.labels import Path
from ctwzip.tree.nodes import NO_CHILD, ROOT, Tree, extend, row
from ctwzip.tree.order import expected_leaves
from ctwzip.tree.prior import Prior
from ctwzip.tree.search import MAX_LEAVES, MAX_PATH_SYMBOLS, UNSEEN
from ctwzip.tree.weighing import Scores, stop_chance

MAX_DRAWS = 10**7
MAX_PARAMETERS = 1 << 27  # In one draw, or in all the draws that are kept.
_WAY_OUT = "use a larger beta or a smaller depth"


class Draw(NamedTuple):
    """Nodes are numbered breadth first, so the leaves come in the order of `TreeModel.leaves`."""

    shape: Shape
    depth: int
    laws: NDArray[np.float64]  # [leaf, symbol]
    totals: NDArray[np.float64]  # How often each leaf occurs in the data.

    def paths(self) -> list[Path]:
        size, first_child = self.laws.shape[1], self.shape.first_child.tolist()
        contexts: list[Path] = [()]
        spelled = 0
        for node in np.flatnonzero(self.shape.first_child).tolist():
            spelled += size * len(contexts[node])
            if spelled > MAX_PATH_SYMBOLS:
                raise LimitError(f"a drawn tree has too many leaves to list: {_WAY_OUT}")
            contexts += [(*contexts[node], symbol) for symbol in range(size)]
        return [context for context, first in zip(contexts, first_child, strict=True) if not first]


def draws(tree: Tree, prior: Prior, scores: Scores, rng: np.random.Generator, blind: bool) -> Iterator[Draw]:
    """Draws without end. With `blind` they ignore the data, and so come from the prior."""
    limit = min(MAX_LEAVES, MAX_PARAMETERS // tree.width)
    if tree.width * math.exp(prior.log_split) > 1:  # Unseen subtrees grow exponentially.
        leaves = expected_leaves(tree, prior, None if blind else scores)
        if leaves > limit:
            raise LimitError(
                f"a drawn tree would have about {leaves:.2g} leaves, past the limit of {limit:,}: {_WAY_OUT}"
            )
    size = 1
    while True:
        uniforms, size = rng.random(2 * size + 32), 0
        while True:
            first_child, leaf, node, length = work = np.empty((4, len(uniforms)), np.int32)
            size, count = _grow(tree, prior, scores, UNSEEN if blind else ROOT, uniforms, work)
            if size or len(uniforms) > 2 * limit + tree.depth:
                break
            # The same draw goes on: to start afresh would favour small trees.
            uniforms = np.append(uniforms, rng.random(len(uniforms) + tree.width))
        if not size or count > limit:
            raise LimitError(f"a drawn tree is past the limit of {limit:,} leaves: {_WAY_OUT}")
        parameters = np.full((count, tree.width), 0.5)
        _add_counts(tree, node[:size], leaf, parameters)
        shape, totals = Shape(first_child[:size], leaf[:size]), parameters.sum(axis=1) - tree.width / 2
        yield Draw(shape, int(length[size - 1]), dirichlet(parameters, rng), totals)


def as_models(
    draws: Iterator[Draw], count: int, model_of: Callable[[list[Path]], FittedTree]
) -> list[FittedTree]:
    """The first `count` draws. Those of the same tree share everything but their parameters."""
    known: dict[bytes, FittedTree] = {}
    models: list[FittedTree] = []
    kept = 0
    for draw in islice(draws, count):
        key = draw.shape.first_child.tobytes()
        if key not in known:
            known[key] = model_of(draw.paths())
            kept += sum(map(len, known[key].paths))
        kept += draw.laws.size
        if kept > MAX_PARAMETERS:
            raise LimitError(
                f"{count:,} such trees are too many to hold: draw {len(models):,} or fewer at a time"
            )
        models.append(known[key].with_laws(draw.laws))
    return models


def dirichlet(parameters: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """A law for each row of parameters."""
    weights = rng.standard_gamma(parameters)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


@step
def longer_node(tree: Tree, node: int, length: int, symbol: int) -> int:
    """Like `extend`, with `UNSEEN` for any context that the data lacks."""
    child = NO_CHILD if node == UNSEEN else extend(tree, node, length, symbol)
    return UNSEEN if child == NO_CHILD else child


@kernel
def _grow(
    tree: Tree,
    prior: Prior,
    scores: Scores,
    root: int,
    uniforms: NDArray[np.float64],
    work: NDArray[np.int32],
) -> tuple[int, int]:
    """Each context stops or splits by its own uniform. The nodes and leaves, or zeros if they do not fit."""
    first_child, leaf, node, length = work[0], work[1], work[2], work[3]
    node[0], length[0] = root, 0
    beta, context, size, leaves = math.exp(prior.log_stop), 0, 1, 0
    while context < size:
        if length[context] == tree.depth:
            stop = 1.0
        elif node[context] == UNSEEN:
            stop = beta
        else:
            stop = stop_chance(tree, prior, scores, node[context], length[context])
        if uniforms[context] < stop:
            first_child[context], leaf[context] = 0, leaves
            leaves += 1
        elif size + tree.width > len(uniforms):
            return 0, 0
        else:
            first_child[context], leaf[context] = size, -1
            for symbol in range(tree.width):
                node[size + symbol] = longer_node(tree, node[context], length[context], symbol)
                length[size + symbol] = length[context] + 1
            size += tree.width
        context += 1
    return size, leaves


@kernel
def _add_counts(
    tree: Tree, node: NDArray[np.int32], leaf: NDArray[np.int32], parameters: NDArray[np.float64]
) -> None:
    for context in range(len(node)):
        if leaf[context] >= 0 and node[context] != UNSEEN:
            for index in row(tree, node[context]):
                parameters[leaf[context], tree.entries[index].symbol] += tree.entries[index].count
