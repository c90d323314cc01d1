"""Fitting the filter for arrays of numbers: their rows, and the coefficients that predict them."""

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.filters import tap_distances
from ctwzip.bytemodel.settings import COEFFICIENT_BITS, MAX_STRIDE

_FITTED_SAMPLES = 1 << 13
_ROW_WINDOW = 1 << 15


def fit_samples(data: NDArray[np.uint8], size: int, stride: int) -> tuple[int, tuple[int, ...], float]:
    """For samples of `size` bytes: the best stride, its coefficients, and roughly the bits left in a byte."""
    samples = data[: len(data) // size * size].view(f"<i{size}")
    strides = {0, stride if stride % size == 0 else 0, _row_length(samples, MAX_STRIDE // size) * size}
    return min(
        ((stride, *_fit(samples, tap_distances(stride, size))) for stride in strides), key=lambda fit: fit[2]
    )


def _row_length(samples: NDArray[np.signedinteger], longest: int) -> int:
    """The lag at which the changes between neighbours are most alike."""
    window = samples[max(len(samples) - _ROW_WINDOW, 0) // 2 :][:_ROW_WINDOW]
    spectrum = np.fft.rfft(np.sign(window[2:] - window[:-2]), 2 * _ROW_WINDOW)
    likeness = np.fft.irfft(np.abs(spectrum) ** 2)[: min(longest, len(window) // 4)]
    return 16 + int(np.argmax(likeness[16:]))


def _fit(samples: NDArray[np.signedinteger], taps: NDArray[np.int64]) -> tuple[tuple[int, ...], float]:
    """Least squares, with large errors weighing less, since bits grow only with their logarithm."""
    at = np.random.default_rng(0).integers(taps.max(), len(samples), min(_FITTED_SAMPLES, len(samples) // 16))
    last = samples[at - 1]
    change = (samples[at] - last).astype(float)
    neighbours = (samples[at[:, None] - taps] - last[:, None]).astype(float)
    errors = change
    for _ in range(3):
        weighted = neighbours / (np.median(errors**2) + 1 + errors**2)[:, None]
        gram = weighted.T @ neighbours
        coefficients = np.linalg.solve(
            gram + np.eye(len(taps)) * (1e-6 * gram.max() + 1), weighted.T @ change
        )
        errors = change - neighbours @ coefficients
    rounded = np.clip(np.rint(coefficients * (1 << COEFFICIENT_BITS)), -32768, 32767).astype(int)
    return tuple(rounded.tolist()), float(np.log2(1 + 2 * np.abs(errors)).mean()) / samples.itemsize
