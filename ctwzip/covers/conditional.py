"""The density of a number given features, and regression by its mean."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from ctwzip.covers.base import check_choice, check_count, learnable, probabilities
from ctwzip.covers.density import DensityEstimator
from ctwzip.covers.density_forest import LOCAL_MODELS, DensityForest
from ctwzip.covers.engine.cells import Floats
from ctwzip.errors import InputError

_LEAST_TAIL = 1e-9
_GRID_CELLS = 1 << 20  # The numbers held at once while a grid is filled.


class CoverConditionalDensity(DensityEstimator):
    """An online Bayesian density of y given X.

    Each cell of a cover of X holds a `local_model` of y: a "tree", a linear "gaussian", or their "mixture".
    The prediction averages `n_estimators` recursions, each over `overlap` trees, in the `direction`
    "root-first" or "walk".

    >>> random = np.random.default_rng(0)
    >>> X = random.random((2000, 1))
    >>> y = random.normal(np.where(X[:, 0] < 0.5, 0, 10), 1)
    >>> model = CoverConditionalDensity(random_state=0).fit(X, y)
    >>> model.quantiles([[0.75]], [0.16, 0.5, 0.84]).round()
    array([[ 9., 10., 11.]])
    """

    def __init__(
        self,
        n_estimators: int = 8,
        *,
        local_model: str = "mixture",
        overlap: int = 2,
        direction: str = "root-first",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.local_model = local_model
        self.overlap = overlap
        self.direction = direction
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the rows from scratch."""
        self._forget()
        return self.partial_fit(X, y)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn more rows. The result is that of `fit` on all the rows so far."""
        rows = self._rows_to_learn(X, y)
        self.forest_.extend(rows)
        return self

    def _rows_to_learn(self, X: ArrayLike, y: ArrayLike) -> Floats:
        rows = learnable(*self._training_data(X, y, y_numeric=True))
        if not hasattr(self, "forest_"):
            check_choice("local_model", self.local_model, LOCAL_MODELS)
            shape = self._shape(self.overlap, self.direction)
            self.forest_ = DensityForest(rows.shape[1], rows.shape[1] - 1, shape, self.local_model)
        return rows

    def score_samples(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats:
        """The natural log of the density of each y given its row of X.

        Without y, which a `Pipeline` cannot pass, it is the log-density at the conditional mean.
        """
        rows = learnable(*self._query_data(X, self.predict(X) if y is None else y, y_numeric=True))
        return self.forest_.log_density(rows)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean log-density of y given X, in nats."""
        return float(self.score_samples(X, y).mean())

    def density(self, X: ArrayLike, grid: ArrayLike) -> Floats:
        """The density at each value of `grid` (the columns) for each row of X."""
        features = self._query_data(X)
        values = check_array(np.ravel(grid), ensure_2d=False, dtype=np.float64, input_name="grid")
        size, parts = 1 + _GRID_CELLS // (len(values) * features.shape[1]), []
        for part in np.split(features, range(size, len(features), size)):
            rows = np.column_stack([part.repeat(len(values), axis=0), np.tile(values, len(part))])
            parts.append(self.forest_.log_density(rows))
        return np.exp(np.concatenate(parts)).reshape(len(features), len(values))

    def quantiles(self, X: ArrayLike, levels: ArrayLike) -> Floats:
        """The quantiles of y for each row of X: a column for each level, or a vector for a single number."""
        features, wanted = self._query_data(X), probabilities("levels", levels)
        _, found = self.forest_.mean_and_quantiles(features, np.tile(wanted, (len(features), 1)))
        return found.reshape(len(features), *wanted.shape)

    def predict(self, X: ArrayLike) -> Floats:
        """The mean of y for each row of X."""
        features = self._query_data(X)
        return self.forest_.mean_and_quantiles(features, np.empty((len(features), 0)))[0]

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Floats:
        """The two ends of a central interval that holds y with probability `coverage`, for each row of X.

        The ends are quantiles, at levels set by cross-validation. That takes up to seven times as long as
        `fit`, on the first call and again each time the rows have grown by about a fifth.
        """
        check_is_fitted(self)
        if probabilities("coverage", coverage).ndim:
            raise InputError(f"coverage must be one number, not {coverage!r}")
        tail = max((1 - self.forest_.calibrated_mass(coverage)) / 2, _LEAST_TAIL)
        return self.quantiles(X, [tail, 1 - tail])

    def sample(self, X: ArrayLike, n_samples: int = 1, random_state: Any = None) -> Floats:
        """Draw `n_samples` values of y (the columns) for each row of X."""
        features = self._query_data(X)
        check_count("n_samples", n_samples, 0)
        levels = check_random_state(random_state).random_sample((len(features), n_samples))
        return self.forest_.mean_and_quantiles(features, levels)[1]


class CoverRegressor(RegressorMixin, CoverConditionalDensity):  # type: ignore[misc]
    """`CoverConditionalDensity` as a scikit-learn regressor, whose `score` is R².

    >>> random = np.random.default_rng(0)
    >>> X = random.random((2000, 1))
    >>> model = CoverRegressor(random_state=0).fit(X, random.normal(20 * X[:, 0], 1))
    >>> model.predict([[0.5]]).round(), model.predict_interval([[0.5]], coverage=0.95).round()
    (array([10.]), array([[ 8., 12.]]))
    """
