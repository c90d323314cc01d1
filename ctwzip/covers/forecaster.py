"""A real-valued series, predicted online from its own past."""

from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d

from ctwzip.covers.base import check_count, learnable
from ctwzip.covers.conditional import CoverConditionalDensity
from ctwzip.covers.density_forest import MAX_COLUMNS
from ctwzip.covers.engine.cells import Floats, lengthened
from ctwzip.errors import InputError

# Steps that are learnt without a forecast: it takes two values to suggest a scale.
_UNSCORED_STEPS = 2


class CoverForecaster(BaseEstimator):  # type: ignore[misc]
    """The density of the next value of a series given the last `lags`, learnt as the values arrive.

    `log_densities_` has the log of the density that each value was given before it was seen; it is NaN for
    the first `lags + 2`. `model_` is the `CoverConditionalDensity` over the lags, oldest first.

    >>> series = np.sin(np.arange(500) / 5) + np.random.default_rng(0).normal(0, 0.01, 500)
    >>> forecaster = CoverForecaster(lags=2, random_state=0).fit(series)
    >>> round(forecaster.predict(), 1), round(float(np.sin(500 / 5)), 1)
    (-0.5, -0.5)
    """

    def __init__(
        self,
        lags: int = 3,
        *,
        n_estimators: int = 8,
        local_model: str = "mixture",
        overlap: int = 2,
        direction: str = "root-first",
        random_state: Any = None,
    ) -> None:
        self.lags = lags
        self.n_estimators = n_estimators
        self.local_model = local_model
        self.overlap = overlap
        self.direction = direction
        self.random_state = random_state

    def fit(self, series: ArrayLike) -> Self:
        """Go through a series from scratch, forecasting each value and then learning it."""
        self.__dict__.pop("model_", None)
        return self.partial_fit(series)

    def partial_fit(self, values: ArrayLike) -> Self:
        """Go on with the next value or values of the series."""
        checked = check_array(np.atleast_1d(values), ensure_2d=False, dtype=np.float64, input_name="series")
        new = learnable(column_or_1d(checked))[:, 0]
        if not hasattr(self, "model_"):
            settings = self.get_params()
            check_count("lags", settings.pop("lags"), 1, MAX_COLUMNS - 1)
            self.model_ = CoverConditionalDensity(**settings)
            self._recent, self._scores, self._length = np.zeros(0), np.zeros(0), 0
        recent, length = np.concatenate([self._recent, new]), self._length + len(new)
        self._scores = lengthened(self._scores, length)
        self._scores[self._length : length] = np.nan
        if len(recent) > self.lags:
            steps = sliding_window_view(recent, self.lags + 1)
            scores = self._forecast_and_learn(steps)
            self._scores[length - len(scores) : length] = scores
        self._recent, self._length = recent[-self.lags :].copy(), length
        return self

    def _forecast_and_learn(self, steps: Floats) -> Floats:
        rows = self.model_._rows_to_learn(steps[:, :-1], steps[:, -1])
        forest = self.model_.forest_
        if unscored := max(_UNSCORED_STEPS - forest.count, 0):
            forest.extend(rows[:unscored])
        return forest.extend_scoring(rows[unscored:])

    @property
    def log_densities_(self) -> Floats:
        return self._scores[: self._length]

    def _lags(self) -> Floats:
        if (length := getattr(self, "_length", 0)) <= self.lags:
            raise InputError(f"a forecast from {self.lags} lags needs {self.lags + 1} values, not {length}")
        return self._recent[None]

    def predict(self) -> float:
        """The mean of the next value."""
        lags = self._lags()
        return float(self.model_.predict(lags)[0])

    def predict_interval(self, coverage: float = 0.9) -> tuple[float, float]:
        """The central interval that holds the next value with probability `coverage`."""
        lags = self._lags()
        low, high = self.model_.predict_interval(lags, coverage)[0]
        return float(low), float(high)

    def density(self, grid: ArrayLike) -> Floats:
        """The density of the next value, at each value of `grid`."""
        lags = self._lags()
        return self.model_.density(lags, grid).ravel()
