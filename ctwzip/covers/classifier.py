"""Classification."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from ctwzip.covers.base import CoverEstimator, check_choice, learnable
from ctwzip.covers.engine import labels
from ctwzip.covers.engine.cells import Floats, with_room
from ctwzip.covers.engine.online import Batch
from ctwzip.covers.forest import Forest, Shape, tuned_cover
from ctwzip.covers.units import Units
from ctwzip.errors import InputError, LimitError

# The prior weights of counts, the linear model and the nearest neighbour.
LOCAL_MODELS = {
    "mixture": (0.4, 0.4, 0.2),
    "counts": (1.0, 0.0, 0.0),
    "linear": (0.0, 1.0, 0.0),
    "neighbour": (0.0, 0.0, 1.0),
}
# Smaller leaves and more candidates for a split lower the loss a little, and slow learning a lot.
LEAF_SIZE, MOST_CANDIDATES = 32, 8
STOP_PRIOR = 0.25
# More rehearsals bring rows sorted by class closer to shuffled ones, and slow their learning.
REHEARSALS = 12
# Each cell holds a slope for each feature and class.
MAX_SLOPES = 100_000
_FIRST_CELLS = 64  # Growing the arrays from nothing would take longer than learning a small table.


class LabelForest(Forest):
    """A forest for the last column of a row, which is the index of a class."""

    def __init__(self, features: int, classes: int, shape: Shape, local_model: str) -> None:
        if features * classes > MAX_SLOPES:
            raise LimitError(f"{features:,} features times {classes:,} classes is more than {MAX_SLOPES:,}")
        super().__init__(features + 1, shape)
        self.features = features
        self.classes = classes
        self.local_model = local_model

    def _measure(self, rows: Floats) -> Units:
        units = Units.of(rows)
        units.centre[-1], units.scale[-1] = 0, 1
        return units

    def _new_model(self, count: int, units: Units) -> Any:
        settings = {"walk": self.shape.walk, "leaf_size": LEAF_SIZE, "stop_prior": STOP_PRIOR}
        model = labels.Classifiers(
            tuned_cover(range(self.features), self.classes, self.shape.overlap, MOST_CANDIDATES, **settings),
            prior_weights=np.array(LOCAL_MODELS[self.local_model]),
            experts=np.zeros(0, labels.EXPERTS),
            counts=np.zeros((0, self.classes)),
            slopes=np.zeros((0, self.features + 1, self.classes), np.float32),
            forecasts=np.zeros((3, self.classes)),
            learnt_rows=np.zeros((0, self.features + 1)),
            shuffled=count,
            rehearsals=REHEARSALS,
        )
        return with_room(model, _FIRST_CELLS, len(self._seeds) * count)

    def _with_room(self, model: labels.Classifiers) -> Any:
        return with_room(model, 3 * len(self._seeds), len(self._seeds))

    def _run(self, model: labels.Classifiers, batch: Batch, start: int, stop: int) -> int:
        return labels.run(model._replace(learnt_rows=batch.rows), batch, start, stop)

    def probabilities(self, features: Floats) -> Floats:
        model = self._reader()._replace(learnt_rows=self._standing().rows)
        rows = self.units.standard(np.column_stack([features, np.zeros(len(features))]))
        totals = np.zeros((len(rows), self.classes))
        for part in self._slices(len(rows)):
            labels.add_probabilities(model, self.roots, rows[part], totals[part])
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))


def _check_labels(targets: NDArray[Any]) -> None:
    if targets.dtype.kind not in "biu":  # Integers are always labels, and the check is slow.
        check_classification_targets(targets)


class CoverClassifier(ClassifierMixin, CoverEstimator):  # type: ignore[misc]
    """An online Bayesian classifier.

    Each cell of a cover of X holds a `local_model`: class "counts", a "linear" logistic model, the nearest
    "neighbour" in a sample of its rows, or their "mixture". The prediction averages `n_estimators`
    recursions, each over `overlap` trees, in the `direction` "root-first" or "walk". The defaults favour
    speed: `n_estimators=8, overlap=2` often has a lower loss.

    >>> X = np.random.default_rng(0).normal(size=(1000, 2))
    >>> y = np.where(np.hypot(*X.T) < 1, "inside", "outside")
    >>> CoverClassifier(random_state=0).fit(X, y).predict([[0, 0], [2, 0]]).tolist()
    ['inside', 'outside']
    """

    def __init__(
        self,
        n_estimators: int = 2,
        *,
        local_model: str = "mixture",
        overlap: int = 1,
        direction: str = "root-first",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.local_model = local_model
        self.overlap = overlap
        self.direction = direction
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the rows from scratch."""
        self._forget()
        features, targets = self._training_data(X, y)
        _check_labels(targets)
        return self._learn(features, targets, np.unique(targets))

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn more rows, with the result of `fit` on all so far. The first call must list all `classes`."""
        features, targets = self._training_data(X, y)
        if not hasattr(self, "forest_"):
            if classes is None:
                raise InputError("classes must be passed on the first call to partial_fit")
            _check_labels(targets)
            return self._learn(features, targets, np.unique(classes))
        if classes is not None and set(np.ravel(classes).tolist()) != set(self.classes_.tolist()):
            raise InputError(
                f"classes must stay as on the first call to partial_fit: {self.classes_.tolist()}"
            )
        return self._learn(features, targets, self.classes_)

    def _learn(self, features: Floats, targets: NDArray[Any], classes: NDArray[Any]) -> Self:
        if unknown := set(targets.tolist()).difference(classes.tolist()):
            raise InputError(f"the label {min(unknown, key=str)!r} is not among {classes.tolist()}")
        rows = learnable(features, classes.searchsorted(targets))
        if not hasattr(self, "forest_"):
            check_choice("local_model", self.local_model, LOCAL_MODELS)
            shape = self._shape(self.overlap, self.direction)
            self.forest_ = LabelForest(features.shape[1], len(classes), shape, self.local_model)
            self.classes_: NDArray[Any] = classes
        self.forest_.extend(rows)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each of `classes_` (the columns) for each row."""
        features = self._query_data(X)
        return self.forest_.probabilities(features)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
