"""Reversible rewrites that make machine code and arrays of numbers easier to predict."""

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.settings import COEFFICIENT_BITS, TAPS, Filter, Settings
from ctwzip.jit import kernel, step
from ctwzip.lanes import i64

_CALL = 0xE8


def apply_filter(data: NDArray[np.uint8], settings: Settings, undo: bool = False) -> NDArray[np.uint8]:
    """The data as the model sees it, or with `undo` the other way."""
    if settings.filter == Filter.NONE:
        return data
    result = data.copy()
    if settings.filter == Filter.X86:
        _convert_calls(result, undo)
        return result
    size = settings.sample_size
    whole = result[: len(result) // size * size]
    source, target = f"<u{size}", f">u{size}"
    samples = whole.view(target if undo else source).astype(np.uint32)
    coefficients = np.array(settings.coefficients, np.int64)
    _convert_samples(samples, 8 * size, tap_distances(settings.stride, size), coefficients, undo)
    whole.view(source if undo else target)[:] = samples
    return result


def tap_distances(stride: int, sample_size: int) -> NDArray[np.int64]:
    """How many samples back each tap lies. Without long rows, the taps are all just behind."""
    row = stride // sample_size
    if row < len(TAPS):
        return np.arange(2, 2 + len(TAPS))
    return np.array([up * row + back for up, back in TAPS])


@kernel
def _convert_calls(code: NDArray[np.uint8], undo: bool) -> None:
    """Make the targets of near calls absolute, high byte first, so that calls of one function look alike."""
    at = 0
    while at < len(code) - 4:
        if code[at] != _CALL:
            at += 1
            continue
        first, middle, last = i64(code[at + 1]), i64(code[at + 2]), i64(code[at + 3])
        sign = i64(code[at + 4])
        if sign == 0 or sign == 255:
            low, high = (last, first) if undo else (first, last)
            target = ((sign & 1) << 24 | high << 16 | middle << 8 | low) + (-at if undo else at)
            code[at + 1] = target if undo else target >> 16
            code[at + 2] = target >> 8
            code[at + 3] = target >> 16 if undo else target
            code[at + 4] = -(target >> 24 & 1)
        at += 5


@step
def _signed(value: int, bits: int) -> int:
    return value << 64 - bits >> 64 - bits


@kernel
def _convert_samples(
    samples: NDArray[np.uint32],
    bits: int,
    taps: NDArray[np.int64],
    coefficients: NDArray[np.int64],
    undo: bool,
) -> None:
    """Replace each sample by its error under a linear prediction, as 0, -1, 1, -2, ... = 0, 1, 2, 3, ..."""
    for count in range(1, len(samples)):
        at = count if undo else len(samples) - count  # The samples behind must be the true ones.
        last = i64(samples[np.uintp(at - 1)])
        change = 1 << COEFFICIENT_BITS - 1
        for tap in range(len(TAPS)):
            change += coefficients[tap] * _signed(i64(samples[np.uintp(max(at - taps[tap], 0))]) - last, bits)
        expected = last + (change >> COEFFICIENT_BITS)
        value = i64(samples[at])
        error = _signed(value - expected, bits)
        samples[at] = (expected + (value >> 1 ^ -(value & 1)) if undo else error << 1 ^ error >> 63) & (
            1 << bits
        ) - 1
