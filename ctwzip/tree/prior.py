"""The prior on trees and on their parameters, as tables for kernels."""

import math
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import InputError, LimitError
from ctwzip.jit import step
from ctwzip.tree.nodes import MAX_DEPTH

# Odds outgrow a float, so they are kept as fraction * 2**(SCALE_BITS * scale).
SCALE_BITS = 256
_TABULATED_COUNTS = 1 << 10


class Prior(NamedTuple):
    """A context above full depth is a leaf with probability β, and splits otherwise. Logs are natural."""

    log_stop: float  # log β
    log_split: float  # log (1 - β), exact even where β rounds to 1.
    log_stop_within: NDArray[np.float64]  # [L]: of stopping at one of L contexts in a row.
    odds_within: NDArray[np.float64]  # [L]: the same as odds: a fraction and a scale.
    log_best_unseen: NDArray[np.float64]  # [d]: of the most probable subtree below a context of length d.
    log_best_chain: NDArray[np.float64]  # [d]: of d splits in a row, with the best subtrees beside them.
    half_outcomes: float  # The Dirichlet prior's total: a half for each symbol.
    log_rising: NDArray[np.float64]  # [0, n]: log Γ(n + ½)/Γ(½). [1, n]: the same from `half_outcomes`.


def check_settings(depth: int, beta: float | None) -> None:
    if not isinstance(depth, int | np.integer) or depth < 0:
        raise InputError(f"the depth must be a whole number from 0 up, not {depth!r}")
    if depth > MAX_DEPTH:
        raise LimitError(f"a depth of {depth:,} is past the limit of {MAX_DEPTH:,}")
    if beta is not None and not (isinstance(beta, Real) and 0 < float(beta) < 1):
        raise InputError(f"beta must lie strictly between 0 and 1, not {beta!r}")


@lru_cache(maxsize=64)
def make_prior(depth: int, width: int, beta: float | None = None, outcomes: int | None = None) -> Prior:
    """The prior for `width` symbols. The default β is 1 - 2**(1 - width)."""
    if beta is None:
        split = (0.5, 2 - max(width, 2))
        beta = 1 - math.ldexp(*split)
        log_stop, log_split = math.log1p(-math.ldexp(*split)), (split[1] - 1) * math.log(2)
    else:
        split, log_stop, log_split = math.frexp(1 - beta), math.log(beta), math.log1p(-beta)
    within = np.log(-np.expm1(log_split * np.arange(1, depth + 2)))
    unseen = np.zeros(depth + 1)
    for length in reversed(range(depth)):
        unseen[length] = max(log_stop, log_split + width * unseen[length + 1])
    chain = np.append(0, np.cumsum(log_split + (width - 1) * unseen[1:]))
    half = (outcomes or width) / 2
    odds = _odds_within(depth + 1, beta, split)
    return Prior(log_stop, log_split, np.append(-np.inf, within), odds, unseen, chain, half, _rising(half))


def _odds_within(longest: int, beta: float, split: tuple[float, int]) -> NDArray[np.float64]:
    """(1 - (1 - β)**L) / (1 - β)**L, by IEEE arithmetic alone: the coder's bits depend on it."""
    odds = np.zeros((longest + 1, 2))
    stop, passing, exponent = 0.0, 1.0, 0
    for length in range(1, longest + 1):
        stop = beta + math.ldexp(*split) * stop
        passing, shift = math.frexp(passing * split[0])
        exponent += shift + split[1]
        fraction, shift = math.frexp(stop / passing)
        scale = (shift - exponent - 1 + SCALE_BITS // 2) // SCALE_BITS
        odds[length] = math.ldexp(fraction, shift - exponent - scale * SCALE_BITS), scale
    return odds


@lru_cache(maxsize=64)
def _rising(half_outcomes: float) -> NDArray[np.float64]:
    counts = range(_TABULATED_COUNTS)
    return np.array(
        [[math.lgamma(n + base) - math.lgamma(base) for n in counts] for base in (0.5, half_outcomes)]
    )


@step
def log_count_term(prior: Prior, count: int) -> float:
    """A symbol's factor in P_e: log Γ(count + ½)/Γ(½)."""
    if count < _TABULATED_COUNTS:
        return float(prior.log_rising[0, np.uint64(count)])
    return math.lgamma(count + 0.5) - math.lgamma(0.5)


@step
def log_total_term(prior: Prior, total: int) -> float:
    """The divisor of P_e: log Γ(total + m/2)/Γ(m/2)."""
    if total < _TABULATED_COUNTS:
        return float(prior.log_rising[1, np.uint64(total)])
    return math.lgamma(total + prior.half_outcomes) - math.lgamma(prior.half_outcomes)
