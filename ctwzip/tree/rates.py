"""The posterior of the entropy rate: the rate of each drawn chain."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import LimitError
from ctwzip.jit import kernel
from ctwzip.tree import chain
from ctwzip.tree.sampling import Draw
from ctwzip.tree.stationary import stationary_law

MAX_WORK = 1 << 31  # Parameters, over all the draws: some minutes of work.
_MANY_STATES = 1000
_UNLIKELY = 1e-14
_MOST_LOST = 1e-10  # The stationary chance that a step leaves the likely states.
_DATA_LEFT_OUT = 1e-3
_SETTLED = 1e-9
_RUNS = 16
_FIRST_RUN = 1 << 12
_LONGEST_RUN = 1 << 24


class Rates(NamedTuple):
    bits: NDArray[np.float64]
    errors: NDArray[np.float64]  # The standard error of each simulated rate; NaN for an exact one.


def drawn_rates(
    draws: Iterator[Draw],
    count: int,
    tolerance: float,
    rng: np.random.Generator,
    tick: Callable[[int], None] | None,
) -> Rates:
    """The rates of `count` draws. Those that have to be simulated aim at a standard error of `tolerance`."""
    rates, work = Rates(np.empty(count), np.full(count, np.nan)), 0
    for index, draw in enumerate(islice(draws, count)):
        work += draw.laws.size
        if work * count > MAX_WORK * (index + 1):
            raise LimitError(
                f"{count:,} draws of {work // (index + 1):,} parameters each would take too long: "
                f"ask for at most {MAX_WORK * (index + 1) // work:,} draws, or use the method 'ctw'"
            )
        try:
            rates.bits[index] = solved_rate(draw)
        except LimitError:
            rates.bits[index], rates.errors[index] = simulated_rate(draw, tolerance, rng)
        if tick:
            tick(1)
    return rates


def solved_rate(draw: Draw) -> float:
    """The rate in bits, from the stationary law. Raises `LimitError` where that is out of reach."""
    states = chain.automaton(draw.shape, draw.laws.shape[1])
    frequencies = _frequencies_by_likely_states(draw, states) if len(states.leaf) > _MANY_STATES else None
    if frequencies is None:
        frequencies = chain.leaf_frequencies(states, draw.laws, _SETTLED)
    return float(frequencies @ chain.entropies_bits(draw.laws))


def _frequencies_by_likely_states(draw: Draw, states: chain.Automaton) -> NDArray[np.float64] | None:
    """A deep tree's states are nearly all out of practical reach: solve for the rest, if they will do.

    They will not if the chain leaves them at a rate that counts, or if the data spends time elsewhere.
    """
    reach, queue = np.zeros(len(states.leaf)), np.empty(len(states.leaf) + 1, np.int32)
    _spread(states, draw.laws, reach, queue, np.zeros(len(reach), np.bool_))
    kept = np.flatnonzero(reach)
    leaf, successor = states.leaf[kept], states.successor[kept]
    if 2 * len(kept) > len(reach) or np.delete(draw.totals, leaf).sum() > _DATA_LEFT_OUT * draw.totals.sum():
        return None
    number = np.zeros(len(reach), np.int32)  # A step to any other state goes to the first one instead.
    number[kept] = np.arange(len(kept))
    chances = draw.laws[leaf]
    mass = stationary_law(number[successor], chances, _SETTLED)
    if mass @ (chances * (reach[successor] == 0)).sum(axis=1) > _MOST_LOST:
        return None
    return np.bincount(leaf, mass, len(draw.laws)).astype(np.float64)


@kernel
def _spread(
    states: chain.Automaton,
    laws: NDArray[np.float64],
    reach: NDArray[np.float64],
    queue: NDArray[np.int32],
    queued: NDArray[np.bool_],
) -> None:
    """Roughly the chance of the likeliest path from the first state to each, or 0 if it is `_UNLIKELY`."""
    reach[0], queue[0], head, tail = 1.0, 0, 0, 1
    while head != tail:
        state, head = queue[head], (head + 1) % len(queue)
        queued[state] = False
        for symbol in range(laws.shape[1]):
            target, chance = states.successor[state, symbol], reach[state] * laws[states.leaf[state], symbol]
            if chance > max(2 * reach[target], _UNLIKELY):
                reach[target] = chance
                if not queued[target]:
                    queue[tail], queued[target], tail = target, True, (tail + 1) % len(queue)


def simulated_rate(draw: Draw, tolerance: float, rng: np.random.Generator) -> tuple[float, float]:
    """The mean entropy of the leaves that the chain passes through, and its standard error, in bits.

    The runs start from separate random contexts, so a chain that mixes slowly shows a large error.
    """
    entropies, length = chain.entropies_bits(draw.laws), _FIRST_RUN
    while True:
        runs = chain.leaf_visits(draw.shape, draw.laws, draw.depth, length, _RUNS, rng)
        means = np.array([visits @ entropies for visits in runs]) / length
        error = float(means.std(ddof=1)) / math.sqrt(_RUNS)
        if error <= tolerance or length == _LONGEST_RUN:
            return float(means.mean()), error
        length = min(int(length * min(1.5 * (error / tolerance) ** 2, 16)), _LONGEST_RUN)
