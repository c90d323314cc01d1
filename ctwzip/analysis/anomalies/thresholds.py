"""The two measures of a window, and how high each goes on normal data.

One is the window's mean surprisal. The other is the surprisal of the *streak* of equal symbols that it ends
in: each repeat may be likely, and yet so many in a row are not.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_LEAST_SKEW = 0.05
_SKEW_MARGIN = 1.5  # Standard errors. Less finds more, but raises too many false alarms on rare events.
_ROUNDING = 1e-6  # Bits. On data without chance, all windows tie but for this.
_STUCK_SHARE = 0.01  # Of the false-alarm rate. A stuck series stays stuck, so a small one costs little.


class Streak(NamedTuple):
    code: int = -1
    length: int = 0
    bits: float = 0.0  # Of all its symbols but the first.


def window_means(bits: NDArray[np.float64], window: int) -> NDArray[np.float64]:
    totals = np.append(0, bits.cumsum())
    return np.asarray((totals[window:] - totals[:-window]) / window)


def streaks(
    codes: NDArray[np.integer], bits: NDArray[np.float64], before: Streak
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The length and the bits of the streak up to each symbol, which may carry on from `before`.

    >>> [each.tolist() for each in streaks(np.array([7, 0, 0]), np.array([1.0, 2.0, 3.0]), Streak(7, 4, 0.5))]
    [[5, 1, 2], [1.5, 0.0, 3.0]]
    """
    starts = np.flatnonzero(np.diff(codes.astype(np.int32), prepend=before.code))
    sizes, totals = np.diff(starts, prepend=0, append=len(codes)), bits.cumsum()
    lengths = np.arange(1, len(codes) + 1) - np.repeat(np.append(-before.length, starts), sizes)
    return lengths, totals - np.repeat(np.append(-before.bits, totals[starts]), sizes)


def streak_thresholds(
    codes: NDArray[np.integer], bits: NDArray[np.float64], size: int, rate: float
) -> NDArray[np.float64]:
    """In bits, for each of `size` symbols; infinite for one whose streaks were never seen to end.

    Under the true source, a streak of b bits has the chance 2**-b. When only k streaks have shown how soon
    they end, that tail thickens to (1 + b ln 2 / k)**-k. A tree may also be too shallow to know that long
    streaks go on, so the threshold is at least twice the normal data's record.
    """
    ended = np.bincount(codes[:-1][codes[:-1] != codes[1:]], minlength=size)
    records = np.zeros(size)
    np.maximum.at(records, codes, streaks(codes, bits, Streak())[1])
    nats = ended * np.expm1(-math.log(_STUCK_SHARE * rate) / np.maximum(ended, 1))
    return np.where(ended, np.maximum(nats / math.log(2), 2 * records), np.inf)


def window_threshold(bits: NDArray[np.float64], window: int, rate: float) -> float:
    """The higher of the windows' own quantile, and that of a gamma law with their first three moments.

    The law reaches rates too small for the data to show. Student's t allows for its few independent windows.
    """
    from scipy import special

    means = window_means(bits, window)
    mean, spread, count = means.mean(), means.std(), len(bits) / window
    observed = np.quantile(means, 1 - rate, method="higher")
    if spread < _ROUNDING:
        return float(observed + _ROUNDING)
    standard = (means - mean) / spread
    squares = standard * standard
    skew = np.mean(squares * standard)
    error = np.std((squares - 3) * standard - 1.5 * skew * squares) / math.sqrt(count)  # By the delta method.
    skew = max(skew + _SKEW_MARGIN * error, _LEAST_SKEW)
    tail, shape = special.ndtr(special.stdtrit(count - 1, rate) * math.sqrt(1 + 1 / count)), 4 / skew**2
    fitted = mean + spread * (special.gammainccinv(shape, tail) - shape) / math.sqrt(shape)
    return float(max(observed, fitted) + _ROUNDING)
