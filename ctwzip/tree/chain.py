"""A tree model as a Markov chain: simulation, and the exact entropy rate.

A leaf and the next symbol need not determine the next leaf. They do once the tree is refined so that dropping
the most recent symbol of an inner context leaves an inner context. The leaves of that tree are the chain's
*states*: at most (inner contexts × depth × m) of them, and usually far fewer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import LimitError
from ctwzip.jit import kernel
from ctwzip.tree.nodes import SLICE
from ctwzip.tree.stationary import SETTLED, recurrent_states, stationary_law

MAX_TRANSITIONS = 1 << 24


class Shape(NamedTuple):
    """A proper tree. Node 0 is the root; a node's m children are numbered in a row, later than it."""

    first_child: NDArray[np.int32]  # 0 at a leaf.
    leaf: NDArray[np.int32]  # At a leaf, its row in the model's arrays.


class Automaton(NamedTuple):
    leaf: NDArray[np.int32]  # The model's leaf that each state lies under.
    successor: NDArray[np.int32]  # [state, symbol]


@kernel
def _refine(shape: Shape, size: int, first_child: NDArray[np.int32], work: NDArray[np.int32]) -> int:
    """Grow the refined tree in `first_child`. Returns its number of nodes, or 0 if they do not fit."""
    shorter, twin, stack = work[0], work[1], work[2]  # Without the most recent symbol; for a node of `shape`.
    nodes, shorter[0], twin[0] = 1, 0, 0
    for original in range(len(shape.first_child)):
        if not shape.first_child[original]:
            continue
        node, height = twin[original], 0
        while not first_child[node]:
            stack[height], height = node, height + 1
            if node == 0:
                break
            node = shorter[node]
        for place in range(height - 1, -1, -1):
            node = stack[place]
            if nodes + size > len(first_child):
                return 0
            first_child[node] = nodes
            for symbol in range(size):
                shorter[nodes + symbol] = first_child[shorter[node]] + symbol if node else 0
            nodes += size
        for symbol in range(size):
            twin[shape.first_child[original] + symbol] = first_child[twin[original]] + symbol
    return nodes


@kernel
def _link(
    shape: Shape, first_child: NDArray[np.int32], owner: NDArray[np.int32], successor: NDArray[np.int32]
) -> None:
    """For each refined node: the last node of `shape` on its path, and where each next symbol leads."""
    size = successor.shape[1]
    owner[0] = 0
    for symbol in range(size):
        successor[0, symbol] = first_child[0] + symbol if first_child[0] else 0
    for node in range(len(first_child)):
        for older in range(size if first_child[node] else 0):
            child, below = first_child[node] + older, shape.first_child[owner[node]]
            owner[child] = below + older if below else owner[node]
            for symbol in range(size):
                below = first_child[successor[node, symbol]]
                successor[child, symbol] = below + older if below else successor[node, symbol]


def automaton(shape: Shape, size: int, limit: int = MAX_TRANSITIONS) -> Automaton:
    """The states of a tree on `size` symbols. Raises `LimitError` past about `limit` transitions."""
    capacity, nodes = len(shape.first_child), 0
    while not nodes:
        if capacity * size > limit:
            raise LimitError(
                f"the exact entropy rate of this tree needs over {limit:,} transitions: simulate it"
            )
        capacity = min(8 * capacity, limit // size + 1)
        first_child = np.zeros(capacity, np.int32)
        nodes = _refine(shape, size, first_child, np.empty((3, capacity), np.int32))
    owner, successor = np.empty(nodes, np.int32), np.empty((nodes, size), np.int32)
    _link(shape, first_child[:nodes], owner, successor)
    is_state = first_child[:nodes] == 0
    number = np.cumsum(is_state, dtype=np.int32) - 1
    return Automaton(shape.leaf[owner[is_state]], number[successor[is_state]])


def leaf_frequencies(
    states: Automaton, probabilities: NDArray[np.float64], settled: float = SETTLED
) -> NDArray[np.float64]:
    """The stationary probability of each leaf, when `probabilities[leaf]` is the law of the next symbol."""
    leaf, successor = states
    chances = probabilities[leaf]
    if not chances.all():
        kept = recurrent_states(successor, chances)
        # A move that leaves the class has chance 0, so it may point anywhere.
        leaf, chances, successor = (
            leaf[kept],
            chances[kept],
            np.maximum(np.cumsum(kept) - 1, 0)[successor[kept]],
        )
    stationary = stationary_law(successor.astype(np.int32, copy=False), chances, settled)
    return np.bincount(leaf, stationary, len(probabilities)).astype(np.float64)


def entropy_rate_bits(states: Automaton, probabilities: NDArray[np.float64]) -> float:
    return float(leaf_frequencies(states, probabilities) @ entropies_bits(probabilities)) + 0.0


def entropies_bits(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """The entropy of each row."""
    logs = np.log2(probabilities, where=probabilities > 0, out=np.zeros_like(probabilities))
    return np.asarray(-np.einsum("ij,ij->i", probabilities, logs))


@kernel
def _simulate(
    shape: Shape,
    cumulative: NDArray[np.float64],
    draws: NDArray[np.float64],
    text: NDArray[np.uint16],
    start: int,
    visits: NDArray[np.int64],
) -> None:
    for position in range(start, start + len(draws)):
        node, back = 0, position - 1
        while shape.first_child[node]:
            node, back = shape.first_child[node] + np.int64(text[back]), back - 1
        law = cumulative[shape.leaf[node]]
        visits[shape.leaf[node]] += 1
        low, high, draw = 0, len(law) - 1, draws[position - start] * law[-1]
        while low < high:
            middle = (low + high) >> 1
            low, high = (low, middle) if draw < law[middle] else (middle + 1, high)
        text[position] = low


def simulate(
    shape: Shape, probabilities: NDArray[np.float64], depth: int, length: int, rng: np.random.Generator
) -> NDArray[np.uint16]:
    """`length` codes, after a random context and a burn-in that are dropped."""
    return _run(shape, probabilities.cumsum(axis=1), depth, length, rng)[0]


def leaf_visits(
    shape: Shape,
    probabilities: NDArray[np.float64],
    depth: int,
    length: int,
    runs: int,
    rng: np.random.Generator,
) -> Iterator[NDArray[np.int64]]:
    """How often each leaf occurs, in each of several independent simulations."""
    cumulative = probabilities.cumsum(axis=1)
    return (_run(shape, cumulative, depth, length, rng)[1] for _ in range(runs))


def _run(
    shape: Shape, cumulative: NDArray[np.float64], depth: int, length: int, rng: np.random.Generator
) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
    skipped, stride = depth + 1000 + 20 * depth, SLICE // (1 + depth // 32)
    text = np.empty(skipped + length, np.uint16)
    text[:depth] = rng.integers(cumulative.shape[1], size=depth)
    for first, last in (depth, skipped), (skipped, len(text)):
        visits = np.zeros(len(cumulative), np.int64)
        for start in range(first, last, stride):
            _simulate(shape, cumulative, rng.random(min(stride, last - start)), text, start, visits)
    return text[skipped:], visits
