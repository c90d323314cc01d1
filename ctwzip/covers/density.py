"""Density estimation."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ctwzip.covers.base import CoverEstimator, check_count, learnable
from ctwzip.covers.density_forest import DensityForest
from ctwzip.covers.engine.cells import Floats
from ctwzip.errors import InputError


class DensityEstimator(CoverEstimator):
    """What plain and conditional densities share."""

    forest_: DensityForest

    def entropy(self) -> float:
        """The differential entropy in nats, given X if conditional, from the length of a sequential code.

        The rows are shuffled, and only the second half counts, which leaves out most of the cost of learning.
        As with any code, the expected length is at least the true entropy. This takes as long as `fit`.
        """
        check_is_fitted(self)
        if self.forest_.count < 4:
            raise InputError(f"an entropy needs at least 4 rows, not {self.forest_.count}")
        return self.forest_.entropy()


class CoverDensity(DensityMixin, DensityEstimator):  # type: ignore[misc]
    """An online Bayesian density on all of R^d: the average of `n_estimators` randomised trees.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(2000, 1))
    >>> density = CoverDensity(random_state=0).fit(X)
    >>> np.exp(density.score_samples([[0.0], [2.0]])).round(2)
    array([0.4 , 0.05])
    >>> round(density.entropy(), 1)
    1.4
    """

    def __init__(self, n_estimators: int = 8, *, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the rows of X from scratch. y is ignored."""
        self._forget()
        return self.partial_fit(X)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn more rows. The result is that of `fit` on all the rows so far."""
        rows = learnable(self._training_data(X))
        if not hasattr(self, "forest_"):
            self.forest_ = DensityForest(rows.shape[1], 0, self._shape())
        self.forest_.extend(rows)
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The natural log of the density at each row."""
        rows = self._query_data(X)
        return self.forest_.log_density(rows)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-density of the rows, in nats."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Floats:
        """Draw rows from the density."""
        check_is_fitted(self)
        check_count("n_samples", n_samples, 0)
        return self.forest_.sample(n_samples, check_random_state(random_state))
