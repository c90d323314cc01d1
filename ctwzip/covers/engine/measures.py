"""Two distributions on the line: the normal, and the base measure.

The base measure is Student's t with two degrees of freedom. It stands in for the uniform distribution
of a bounded cover, so that no box is needed, and all of its functions are algebraic.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ctwzip.jit import step

_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
_NORMAL_REACH = 8  # A tail beyond this many deviations is below the precision of a float.
_KNOTS_PER_DEVIATION = 64


def _tail_cubics() -> NDArray[np.float64]:
    """Between each two knots, the cubic with the normal tail's values and slopes at both."""
    knots = np.arange(_NORMAL_REACH * _KNOTS_PER_DEVIATION + 1) / _KNOTS_PER_DEVIATION
    tails, slopes = special.ndtr(-knots), -_NORMAL_PEAK * np.exp(-(knots**2) / 2) / _KNOTS_PER_DEVIATION
    rise, first, last = np.diff(tails), slopes[:-1], slopes[1:]
    return np.column_stack([tails[:-1], first, 3 * rise - 2 * first - last, first + last - 2 * rise])


# Faster than erfc and exp, and within 1e-9 of the true mass. The density is the exact derivative.
_CUBICS = _tail_cubics()


@step
def base_density(z: float) -> float:
    square = 2 + z * z
    return 1 / (square * math.sqrt(square))


@step
def _base_tail(z: float) -> float:
    root = math.sqrt(2 + z * z)
    return 1 / (root * (root + abs(z)))


@step
def _normal_tail(z: float) -> float:
    if not abs(z) < _NORMAL_REACH:
        return 0.0
    cubic, t = _CUBICS[int(abs(z) * _KNOTS_PER_DEVIATION)], abs(z) * _KNOTS_PER_DEVIATION
    t -= int(t)
    return float(cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3])))


@step
def _between(low: float, high: float, low_tail: float, high_tail: float) -> float:
    """The mass of an interval from the tails beyond its ends, which stay precise far from zero."""
    return 1 - low_tail - high_tail if low < 0 < high else abs(low_tail - high_tail)


@step
def base_mass(low: float, high: float) -> float:
    return _between(low, high, _base_tail(low), _base_tail(high))


@step
def base_moment(low: float, high: float) -> float:
    """The integral of z over an interval."""
    return 1 / math.sqrt(2 + low * low) - 1 / math.sqrt(2 + high * high)


@step
def base_quantile(low: float, high: float, level: float) -> float:
    """The point with the share `level` of an interval's mass below it."""
    mass = base_mass(low, high)
    below = (_base_tail(low) if low < 0 else 1 - _base_tail(low)) + level * mass
    above = (_base_tail(high) if high > 0 else 1 - _base_tail(high)) + (1 - level) * mass
    return (below - above) / math.sqrt(2 * below * above)


@step
def normal_density(z: float) -> float:
    if not abs(z) < _NORMAL_REACH:
        return _NORMAL_PEAK * math.exp(-0.5 * z * z) if abs(z) < 30 else 0.0
    cubic, t = _CUBICS[int(abs(z) * _KNOTS_PER_DEVIATION)], abs(z) * _KNOTS_PER_DEVIATION
    t -= int(t)
    return float(-_KNOTS_PER_DEVIATION * (cubic[1] + t * (2 * cubic[2] + t * 3 * cubic[3])))


@step
def normal_mass(low: float, high: float) -> float:
    return _between(low, high, _normal_tail(low), _normal_tail(high))
