"""Context-tree weighting for points in R^d: online Bayesian estimators in the style of scikit-learn."""

from ctwzip.errors import import_extra

import_extra("sklearn", "covers")

from ctwzip.covers.classifier import CoverClassifier  # noqa: E402
from ctwzip.covers.clustering import CoverClustering  # noqa: E402
from ctwzip.covers.conditional import CoverConditionalDensity, CoverRegressor  # noqa: E402
from ctwzip.covers.density import CoverDensity  # noqa: E402
from ctwzip.covers.forecaster import CoverForecaster  # noqa: E402
from ctwzip.covers.histogram import Histogram, equal_mass_histogram  # noqa: E402

__all__ = [
    "CoverClassifier",
    "CoverClustering",
    "CoverConditionalDensity",
    "CoverDensity",
    "CoverForecaster",
    "CoverRegressor",
    "Histogram",
    "equal_mass_histogram",
]
