"""Standard units, found from the data, so that features need no scaling."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ctwzip.covers.engine.cells import EDGE, Floats

_TRIMMED_SHARE = 0.05  # At each end of a column, when its scale is measured.
_RESOLUTIONS = (1e-9, 4.0)  # The finest and the coarsest, in standard units.
# Values that are all further apart than this, in standard units, are categories rather than measurements.
_COARSEST_ROUNDING = 1.2


@dataclass(frozen=True)
class Units:
    """A shift and a scale for each column. A constant column gets a scale and a resolution of 1."""

    centre: Floats
    scale: Floats
    resolution: Floats  # The least gap between two values of a column, in standard units.
    rounding: Floats  # The same for a column of counts or rounded values, which shows in ties; else zero.

    @classmethod
    def of(cls, rows: Floats) -> Self:
        ordered = np.sort(rows, axis=0)
        centre, trim = ordered[len(rows) // 2].copy(), int(len(rows) * _TRIMMED_SHARE)
        offsets = ordered - centre
        scale = _deviation(np.clip(offsets, offsets[trim], offsets[-1 - trim]))
        scale = np.where(scale > 0, scale, _deviation(offsets))
        scale = np.where(scale > 0, scale, 1.0)
        gaps = np.diff(ordered, axis=0)
        gap = np.min(gaps, axis=0, where=gaps > 0, initial=np.inf) / scale
        is_rounded = (gap < _COARSEST_ROUNDING) & (gaps == 0).any(axis=0)
        resolution = np.where(gap < np.inf, gap.clip(*_RESOLUTIONS), 1.0)
        return cls(centre, scale, resolution, np.where(is_rounded, gap, 0.0))

    def standard(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(((rows - self.centre) / self.scale).clip(-EDGE / 2, EDGE / 2))


def _deviation(offsets: Floats) -> Floats:
    """The standard deviation of each column, even where squares would overflow or vanish."""
    peak: Floats = np.maximum(np.abs(offsets).max(axis=0), np.finfo(float).tiny)
    return np.asarray(peak * np.std(offsets / peak, axis=0))
