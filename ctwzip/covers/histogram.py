"""The equal-mass histogram, whose bound on the masses assumes nothing about the distribution."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctwzip.errors import InputError


@dataclass(frozen=True)
class Histogram:
    """Bin i is (edges[i], edges[i + 1]], and the first bin holds its lower edge too.

    With probability at least 1 − `delta`, every bin's true mass is within `bound` of its entry in `masses`.
    """

    edges: NDArray[np.float64]
    masses: NDArray[np.float64]
    bound: float
    delta: float


def equal_mass_histogram(values: ArrayLike, delta: float = 0.05) -> Histogram:
    """Put k independent values in k^(1/3) bins of equal mass. Tied values stay together, and may merge bins.

    The bins depend on the values, so the bound is Dvoretzky, Kiefer and Wolfowitz's, which holds for all
    intervals at once: 2 √(ln(2/δ) / 2k).

    >>> histogram = equal_mass_histogram(range(1, 28))
    >>> histogram.edges, histogram.masses.round(2), round(histogram.bound, 2)
    (array([ 1.,  9., 18., 27.]), array([0.33, 0.33, 0.33]), 0.52)
    """
    given = np.asarray(values, dtype=np.float64)
    if given.size == 0 or given.shape[1:] not in ((), (1,)):
        raise InputError(f"a histogram needs one column of values, not an array of shape {given.shape}")
    if not np.isfinite(given).all():
        raise InputError("a histogram's values must not be NaN or infinite")
    if not 0 < delta < 1:
        raise InputError(f"delta must lie strictly between 0 and 1, not {delta!r}")
    ordered, count = np.sort(given, axis=None), given.size
    bins = round(math.cbrt(count))
    uppers = np.unique(ordered[np.arange(1, bins + 1) * count // bins - 1])
    masses = np.diff(np.searchsorted(ordered, uppers, side="right"), prepend=0) / count
    bound = 2 * math.sqrt(math.log(2 / delta) / (2 * count))
    return Histogram(np.append(ordered[0], uppers), masses, bound, delta)
