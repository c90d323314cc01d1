"""Fitting the filter for arrays of numbers: their rows, and the coefficients that predict them.

The fit decides which bytes are written, so it keeps clear of BLAS and libm, which round differently on
different machines.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.filters import tap_distances
from ctwzip.bytemodel.settings import COEFFICIENT_BITS, MAX_STRIDE
from ctwzip.jit import kernel

_FITTED_SAMPLES = 1 << 13
_ROW_WINDOW = 1 << 15
_CALM = 24  # Places smoother than this weigh about the same, or a flat background would decide the fit.


def fit_samples(data: NDArray[np.uint8], size: int, stride: int) -> tuple[int, tuple[int, ...], float]:
    """For samples of `size` bytes: the best stride, its coefficients, and roughly the bits left in a byte."""
    samples = data[: len(data) // size * size].view(f"<i{size}")
    strides = {0, stride if stride % size == 0 else 0, _row_length(samples, MAX_STRIDE // size) * size}
    fits = [(stride, *_fit(samples, tap_distances(stride, size))) for stride in sorted(strides)]
    return min(fits, key=lambda fit: fit[2])


def _row_length(samples: NDArray[np.signedinteger], longest: int) -> int:
    """The lag at which the changes between neighbours are most alike."""
    window = samples[max(len(samples) - _ROW_WINDOW, 0) // 2 :][:_ROW_WINDOW]
    spectrum = np.fft.rfft(np.sign(window[2:] - window[:-2]).astype(float), 2 * _ROW_WINDOW)
    likeness = np.rint(np.fft.irfft(np.abs(spectrum) ** 2))  # Whole numbers, but for rounding.
    return 16 + int(np.argmax(likeness[16 : min(longest, len(window) // 4)]))


def _fit(samples: NDArray[np.signedinteger], taps: NDArray[np.int64]) -> tuple[tuple[int, ...], float]:
    """Least squares, with rough places weighing less, since bits grow only with an error's logarithm."""
    scattered = np.arange(min(_FITTED_SAMPLES, len(samples) // 64)) * 0x9E3779B1
    at = taps.max() + scattered % (len(samples) - taps.max())
    rows = (samples[at[:, None] - np.append(taps, 0)] - samples[at - 1, None]).astype(float)
    spreads = _CALM + np.abs(rows).sum(axis=1) / rows.shape[1]
    system, errors = np.zeros((len(taps), len(taps) + 1)), np.empty(len(rows))
    _least_squares(rows, 1 / (spreads * spreads), system, errors)
    rounded = np.clip(np.rint(system[:, -1] * (1 << COEFFICIENT_BITS)), -32768, 32767).astype(int)
    mantissas, exponents = np.frexp(1 + 2 * np.abs(errors))
    bits = math.fsum((exponents + 2 * mantissas - 2).tolist())
    return tuple(rounded.tolist()), bits / len(errors) / samples.itemsize


@kernel
def _least_squares(
    rows: NDArray[np.float64],
    weights: NDArray[np.float64],
    system: NDArray[np.float64],
    errors: NDArray[np.float64],
) -> None:
    """Predict the last column from the others. The coefficients end up in the last column of `system`."""
    size = len(system)
    for row in range(len(rows)):
        for i in range(size):
            weighted = weights[row] * rows[row, i]
            for j in range(size + 1):
                system[i, j] += weighted * rows[row, j]
    for i in range(size):
        system[i, i] = system[i, i] * 1.000001 + 1e-30  # A ridge keeps every pivot positive.
    for pivot in range(size):
        for i in range(size):
            factor = system[i, pivot] / system[pivot, pivot] if i != pivot else 0.0
            for j in range(size + 1):
                system[i, j] -= factor * system[pivot, j]
    for i in range(size):
        system[i, size] /= system[i, i]
    for row in range(len(rows)):
        errors[row] = rows[row, size]
        for i in range(size):
            errors[row] -= system[i, size] * rows[row, i]
