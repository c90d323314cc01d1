"""What the estimators share: their checks on parameters and data."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ctwzip.covers.engine.cells import Floats
from ctwzip.covers.forest import Shape
from ctwzip.errors import InputError, LimitError

DIRECTIONS = ("root-first", "walk")
MAX_TREES = 1000
MAX_OVERLAP = 16
MAX_MAGNITUDE = 1e300  # Differences of larger values may overflow.
_NO_TARGET = "no_validation"  # How scikit-learn says it.


class CoverEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `fit` is `partial_fit` from scratch, and whose state is `forest_`."""

    n_estimators: int
    n_features_in_: int
    random_state: Any

    def _shape(self, overlap: int = 1, direction: str = "root-first") -> Shape:
        check_count("n_estimators", self.n_estimators, 1, MAX_TREES)
        check_count("overlap", overlap, 1, MAX_OVERLAP)
        check_choice("direction", direction, DIRECTIONS)
        seed = self.random_state
        if not (isinstance(seed, Integral) and int(seed) >= 0):  # A RandomState is slow to start.
            seed = check_random_state(seed).randint(2**31)
        return Shape(int(self.n_estimators), int(overlap), direction == "walk", int(seed))

    def _forget(self) -> None:
        self.__dict__.pop("forest_", None)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "forest_") and self.forest_.count > 0

    def _training_data(self, X: Any, y: Any = _NO_TARGET, **checks: bool) -> Any:
        is_first = not hasattr(self, "forest_")
        # scikit-learn's checks take longer than learning a few dozen rows, so plain arrays go round them.
        if self._is_plainly_valid(X, y) and (is_first or X.shape[1] == self.n_features_in_):
            self.n_features_in_ = X.shape[1]
            return X if y is _NO_TARGET else (X, y)
        return validate_data(self, X, y, reset=is_first, dtype=np.float64, **checks)

    def _query_data(self, X: Any, y: Any = _NO_TARGET, **checks: bool) -> Any:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._training_data(X, y, **checks)

    def _is_plainly_valid(self, X: Any, y: Any) -> bool:
        if not (_is_finite_array(X, "d") and X.ndim == 2):
            return False
        has_target = y is _NO_TARGET or (_is_finite_array(y, "dlq?") and y.shape == X.shape[:1])
        return has_target and not hasattr(self, "feature_names_in_")


def _is_finite_array(array: Any, type_codes: str) -> bool:
    is_plain = type(array) is np.ndarray and array.dtype.char in type_codes
    return is_plain and array.size > 0 and bool(np.isfinite(array).all())


def learnable(*columns: Any) -> Floats:
    """Checked columns, side by side."""
    rows = np.column_stack(columns).astype(np.float64, copy=False)
    if not np.abs(rows).max() <= MAX_MAGNITUDE:
        raise LimitError(f"values must not be NaN, and must lie within ±{MAX_MAGNITUDE:g}")
    return rows


def check_count(name: str, value: Any, least: int, most: float = np.inf) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"from {least} to {most}" if most < np.inf else f"of at least {least}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def probabilities(name: str, values: Any) -> Floats:
    levels = np.asarray(values, dtype=np.float64)
    if levels.ndim > 1 or not np.all((levels > 0) & (levels < 1)):
        raise InputError(f"{name} must lie strictly between 0 and 1, not {values!r}")
    return levels
