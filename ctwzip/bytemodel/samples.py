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
    """Least squares, with large errors weighing less, since bits grow only with their logarithm."""
    scattered = np.arange(min(_FITTED_SAMPLES, len(samples) // 64)) * 0x9E3779B1
    at = taps.max() + scattered % (len(samples) - taps.max())
    rows = (samples[at[:, None] - np.append(taps, 0)] - samples[at - 1, None]).astype(float)
    errors = rows[:, -1].copy()
    for _ in range(3):
        system = np.zeros((len(taps), len(taps) + 1))
        _least_squares(rows, 1 / (np.median(errors * errors) + 1 + errors * errors), system, errors)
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
        system[i, i] = system[i, i] * 1.000001 + 1  # A ridge keeps every pivot positive.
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
