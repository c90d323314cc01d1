"""A tree model as a Markov chain: simulation, and the exact entropy rate.

A leaf and the next symbol need not determine the next leaf. They do once the tree is refined so that dropping
the most recent symbol of an inner context leaves an inner context. The leaves of that tree are the chain's
*states*: at most (inner contexts × depth × m) of them, and usually far fewer.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError
from ctwzip.jit import kernel
from ctwzip.tree.nodes import SLICE

MAX_TRANSITIONS = 1 << 24
_DENSE_STATES = 400
_FACTORED_STATES = 20_000
_ROUND = 300  # Steps of the chain between attempts at anything dearer.
_ROUNDS = 100
_SETTLED = 1e-14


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


def leaf_frequencies(states: Automaton, probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """The stationary probability of each leaf, when `probabilities[leaf]` is the law of the next symbol."""
    leaf, successor = states
    chances = probabilities[leaf]
    if not chances.all():
        kept = _recurrent_states(successor, chances)
        # A move that leaves the class has chance 0, so it may point anywhere.
        leaf, chances, successor = (
            leaf[kept],
            chances[kept],
            np.maximum(np.cumsum(kept) - 1, 0)[successor[kept]],
        )
    if len(leaf) <= _DENSE_STATES:
        stationary = np.empty(len(leaf))
        _eliminate(successor.astype(np.int32), chances, np.zeros((len(leaf), len(leaf))), stationary)
    else:
        stationary = _solve_sparse(_moves(successor, chances).T.tocsr())
    return np.bincount(leaf, stationary / stationary.sum(), len(probabilities)).astype(np.float64)


def entropy_rate_bits(states: Automaton, probabilities: NDArray[np.float64]) -> float:
    surprise = -np.log2(probabilities, where=probabilities > 0, out=np.zeros_like(probabilities))
    return float(leaf_frequencies(states, probabilities) @ (probabilities * surprise).sum(axis=1)) + 0.0


def _moves(successor: NDArray[np.integer], chances: NDArray[np.float64]) -> Any:
    from scipy.sparse import csr_array

    origin, symbol = np.nonzero(chances)
    return csr_array((chances[origin, symbol], (origin, successor[origin, symbol])), (len(chances),) * 2)


def _recurrent_states(successor: NDArray[np.int32], chances: NDArray[np.float64]) -> NDArray[np.bool_]:
    from scipy.sparse.csgraph import connected_components

    _, component = connected_components(_moves(successor, chances), connection="strong")
    leaks = ((component[successor] != component[:, None]) & (chances > 0)).any(axis=1)
    closed = np.setdiff1d(component, component[leaks])
    if len(closed) > 1:
        raise InputError(
            f"this chain can settle in {len(closed)} separate sets of states: it has no single rate"
        )
    return np.asarray(component == closed[0])


@kernel
def _eliminate(
    successor: NDArray[np.int32],
    chances: NDArray[np.float64],
    moves: NDArray[np.float64],
    stationary: NDArray[np.float64],
) -> None:
    """Grassmann, Taksar and Heyman's elimination. It never subtracts, so a nearly reducible chain is safe."""
    for state in range(len(moves)):
        for symbol in range(chances.shape[1]):
            moves[state, successor[state, symbol]] += chances[state, symbol]
    for last in range(len(moves) - 1, 0, -1):
        leaving = 1e-300
        for other in range(last):
            leaving += moves[last, other]
        for state in range(last):
            if moves[state, last]:
                share = moves[state, last] = moves[state, last] / leaving
                for other in range(last):
                    moves[state, other] += share * moves[last, other]
    stationary[0] = 1.0
    for state in range(1, len(moves)):
        mass = 0.0
        for other in range(state):
            mass += stationary[other] * moves[other, state]
        stationary[state] = mass
        for other in range(state + 1 if mass > 1 else 0):  # Keep clear of overflow.
            stationary[other] /= mass


def _solve_sparse(arrivals: Any) -> NDArray[np.float64]:
    """Bushy trees mix fast and factor badly, and thin ones the reverse: so iterate a little, then factor."""
    from scipy.sparse import eye_array
    from scipy.sparse.linalg import spsolve

    size = arrivals.shape[0]
    mass: NDArray[np.float64] = np.full(size, 1 / size)
    for _ in range(_ROUNDS):
        for _ in range(_ROUND):
            mass, before = 0.9 * (arrivals @ mass) + 0.1 * mass, mass  # Resting breaks any period.
            if np.abs(mass - before).sum() < _SETTLED:
                return np.asarray(mass, np.float64)
        if size <= _FACTORED_STATES:
            others = np.arange(size) != mass.argmax()
            inflow = arrivals[others]
            balance = (eye_array(size - 1) - inflow[:, others]).tocsc()
            mass[others] = spsolve(balance, inflow @ np.where(others, 0, mass))
            return mass
    raise LimitError(f"this chain of {size:,} states mixes too slowly for an exact entropy rate: simulate it")


@kernel
def _simulate(
    shape: Shape,
    cumulative: NDArray[np.float64],
    draws: NDArray[np.float64],
    text: NDArray[np.uint16],
    start: int,
) -> None:
    for position in range(start, start + len(draws)):
        node, back = 0, position - 1
        while shape.first_child[node]:
            node, back = shape.first_child[node] + np.int64(text[back]), back - 1
        law = cumulative[shape.leaf[node]]
        low, high, draw = 0, len(law) - 1, draws[position - start] * law[-1]
        while low < high:
            middle = (low + high) >> 1
            low, high = (low, middle) if draw < law[middle] else (middle + 1, high)
        text[position] = low


def simulate(
    shape: Shape, probabilities: NDArray[np.float64], depth: int, length: int, rng: np.random.Generator
) -> NDArray[np.uint16]:
    """`length` codes, after a random context and a burn-in that are dropped."""
    skipped = depth + 1000 + 20 * depth
    text = np.empty(skipped + length, np.uint16)
    text[:depth] = rng.integers(probabilities.shape[1], size=depth)
    cumulative, stride = probabilities.cumsum(axis=1), SLICE // (1 + depth // 32)
    for start in range(depth, len(text), stride):
        _simulate(shape, cumulative, rng.random(min(stride, len(text) - start)), text, start)
    return text[skipped:]
