"""The stationary law of a chain: from each state, a symbol has a chance and leads to a successor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError
from ctwzip.jit import kernel
from ctwzip.tree.nodes import SLICE

_FEW_STATES = 150  # So few are eliminated at once. More are swept first.
_DENSE_STATES = 2000
_FACTORED_STATES = 50_000
_SWEEPS = 1000  # Before anything dearer is tried.
_MOST_SWEEPS = 3000
SETTLED = 1e-12
_MOST_STEPS = 1e11  # LU subtracts, so its rounding errors grow with the time that the chain takes to mix.


def stationary_law(
    successor: NDArray[np.int32], chances: NDArray[np.float64], settled: float = SETTLED
) -> NDArray[np.float64]:
    """Most chains are `settled` to that total error in a few sweeps, and the rest are solved directly."""
    mass = _unscaled_law(successor, chances, settled)
    return mass / float(mass.sum())


def _unscaled_law(
    successor: NDArray[np.int32], chances: NDArray[np.float64], settled: float
) -> NDArray[np.float64]:
    size = len(chances)
    mass = np.empty((size, 2))
    if size > _FEW_STATES:
        waiting = np.zeros((size, 2))
        waiting[0, 0], waiting[:, 1] = 1, 1 / size
        stride = 1 + 16 * SLICE // chances.size
        sweeps = _SWEEPS if size <= _FACTORED_STATES else _MOST_SWEEPS
        for done in range(0, sweeps, stride):
            if _sweep(successor, chances, waiting, mass, min(stride, sweeps - done), settled):
                return mass[:, 0]
    if size <= _DENSE_STATES:
        stationary = np.empty(size)
        _eliminate(successor, chances, np.zeros((size, size)), stationary)
        return stationary
    if size <= _FACTORED_STATES:
        stationary, steps = _factor(successor, chances, int(mass[:, 0].argmax()))
        if abs(steps) < _MOST_STEPS:
            return np.maximum(stationary, 0)
    raise LimitError(f"this chain of {size:,} states mixes too slowly for an exact entropy rate: simulate it")


def _moves(successor: NDArray[np.integer], chances: NDArray[np.float64]) -> Any:
    from scipy.sparse import csr_array

    origin, symbol = np.nonzero(chances)
    return csr_array((chances[origin, symbol], (origin, successor[origin, symbol])), (len(chances),) * 2)


def recurrent_states(successor: NDArray[np.int32], chances: NDArray[np.float64]) -> NDArray[np.bool_]:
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


@kernel
def _sweep(
    successor: NDArray[np.int32],
    chances: NDArray[np.float64],
    waiting: NDArray[np.float64],
    mass: NDArray[np.float64],
    sweeps: int,
    settled: float,
) -> bool:
    """Gauss-Seidel from two starts at once, until they agree: in a nearly reducible chain they do not.

    Each state in turn passes on the flow that waits at it. States are numbered shortest first, so one sweep
    carries flow the whole way down a deep tree.
    """
    for _ in range(sweeps):
        total, twin_total = 0.0, 0.0
        for state in range(len(mass)):
            leaving = 1e-300
            for symbol in range(chances.shape[1]):
                leaving += chances[state, symbol] if successor[state, symbol] != state else 0.0
            own, twin = waiting[state, 0] / leaving, waiting[state, 1] / leaving
            mass[state, 0], mass[state, 1], total, twin_total = own, twin, total + own, twin_total + twin
            waiting[state, 0] = waiting[state, 1] = 0.0
            for symbol in range(chances.shape[1]):
                target = np.uint64(successor[state, symbol])
                chance = chances[state, symbol] if successor[state, symbol] != state else 0.0
                waiting[target, 0] += own * chance
                waiting[target, 1] += twin * chance
        gap, scale = 0.0, total / twin_total
        for state in range(len(mass)):
            gap += abs(mass[state, 0] - mass[state, 1] * scale)
        if gap < settled * total:
            return True
    return False


def _factor(
    successor: NDArray[np.int32], chances: NDArray[np.float64], anchor: int
) -> tuple[NDArray[np.float64], float]:
    """Sparse LU: the law with a mass of 1 at `anchor`, and the mean number of steps to get there."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    states = np.arange(len(chances))
    leaving, others = np.where(successor == states[:, None], 0, chances), states != anchor
    balance = (diags_array(leaving.sum(axis=1)) - _moves(successor, leaving).T).tocsr()[others]
    mass = np.where(others, 0.0, 1.0)
    try:
        solve = splu(balance[:, others].tocsc()).solve
    except RuntimeError:  # Singular, to the precision of a float.
        return mass, np.inf
    mass[others] = solve(-(balance @ mass))
    return mass, float(solve(mass[others]).sum() / mass.sum())
