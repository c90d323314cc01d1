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


class CoverEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose `fit` is `partial_fit` from scratch, and whose state is `forest_`."""

    n_estimators: int
    random_state: Any

    def _shape(self, overlap: int = 1, direction: str = "root-first") -> Shape:
        check_count("n_estimators", self.n_estimators, 1, MAX_TREES)
        check_count("overlap", overlap, 1, MAX_OVERLAP)
        check_choice("direction", direction, DIRECTIONS)
        seed = int(check_random_state(self.random_state).randint(2**31))
        return Shape(int(self.n_estimators), int(overlap), direction == "walk", seed)

    def _forget(self) -> None:
        vars(self).pop("forest_", None)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "forest_") and self.forest_.count > 0

    def _training_data(self, X: Any, y: Any = "no_validation", **checks: bool) -> Any:
        return validate_data(self, X, y, reset=not hasattr(self, "forest_"), dtype=np.float64, **checks)

    def _query_data(self, X: Any, y: Any = "no_validation", **checks: bool) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, y, reset=False, dtype=np.float64, **checks)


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
