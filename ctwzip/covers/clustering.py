"""Clusters as the modes of the density.

Rows are joined to their nearest neighbours, and an edge is as high as the lowest density along it. As a level
falls from the top, each mode gathers the rows that it reaches. Two modes that meet stay apart only if the
lower one rises well above the pass between them.
"""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ctwzip.covers.base import CoverEstimator, learnable
from ctwzip.covers.density_forest import DensityForest
from ctwzip.covers.engine.cells import Floats
from ctwzip.errors import InputError

Labels = NDArray[np.int64]

# A row is joined to its ten nearest neighbours. Where rows are plentiful it is joined to a few further ones
# too, or else chance gaps would break the graph of a single column.
NEIGHBOURS = 10
FURTHER_RANKS, ROWS_PER_RANK = (16, 24, 32), 20
# The graph joins at most this many distinct rows, drawn at random. Others take the label of the nearest.
LANDMARKS = 5000
# A mode needs this many landmarks above its pass, and this share of them: fewer are taken for noise.
LEAST_ROWS, LEAST_SHARE = 5, 0.005


@dataclass
class _Modes:
    """The clusters of a forest's present rows, found when first asked for."""

    forest: DensityForest
    prominence: float

    @cached_property
    def clusters(self) -> tuple[KDTree, Labels, Floats]:
        """The landmarks in standard units, their labels, and the peak of each cluster."""
        forest = self.forest
        drawn = np.random.default_rng(forest.shape.seed).permutation(forest.count)[:LANDMARKS]
        points, repeats = np.unique(forest.rows[drawn], axis=0, return_counts=True)
        heights = forest.log_density(points)
        index = KDTree(forest.units.standard(points))
        ranks = [*range(1, min(NEIGHBOURS + 1, len(points)) + 1)]
        ranks += [rank for rank in FURTHER_RANKS if rank * ROWS_PER_RANK <= len(points)]
        _, near = index.query(index.data, ranks)
        starts, ends = np.arange(len(points)).repeat(near.shape[1]), near.ravel()
        midway = forest.log_density((points[starts] + points[ends]) / 2)
        passes = np.minimum.reduce([heights[starts], heights[ends], midway])
        peak_of = _peaks(
            heights, repeats, coo_array((heights.max() + 1 - passes, (starts, ends))), self.prominence
        )
        peaks, labels = np.unique(peak_of, return_inverse=True)
        sizes = np.bincount(labels, repeats)
        largest_first = np.argsort(-sizes, kind="stable")
        labels = np.argsort(largest_first)[labels]
        count = max(1, int(np.count_nonzero(sizes >= _least_size(repeats))))
        kept = labels < count  # The rest are small islands of the graph.
        return KDTree(index.data[kept]), labels[kept], points[peaks[largest_first[:count]]]

    def label(self, rows: Floats) -> Labels:
        index, labels, _ = self.clusters
        return np.asarray(labels[index.query(self.forest.units.standard(rows))[1]])

    @cached_property
    def labels(self) -> Labels:
        return self.label(self.forest.rows)


def _least_size(repeats: Labels) -> float:
    return max(LEAST_ROWS, LEAST_SHARE * float(repeats.sum()))


def _peaks(heights: Floats, repeats: Labels, depths: Any, prominence: float) -> Labels:
    """The peak of each point's cluster. `depths` has each edge's depth below the highest point, plus 1."""
    edges, least_size = minimum_spanning_tree(depths).tocoo(), _least_size(repeats)
    groups = DisjointSet(range(len(heights)))
    peak, size, top = np.arange(len(heights)), repeats.copy(), heights.max()
    for edge in np.argsort(edges.data, kind="stable"):
        one, other = groups[int(edges.row[edge])], groups[int(edges.col[edge])]
        lower, higher = sorted((peak[one], peak[other]), key=heights.__getitem__)
        rise = heights[lower] - (top + 1 - edges.data[edge])
        if rise < prominence or min(size[one], size[other]) < least_size:
            groups.merge(one, other)
            peak[groups[one]], size[groups[one]] = higher, size[one] + size[other]
    return peak[[groups[point] for point in range(len(heights))]]


class CoverClustering(ClusterMixin, CoverEstimator):  # type: ignore[misc]
    """Clusters as the modes of a `CoverDensity`; their number is found, not given.

    A mode is a cluster if its log-density is at least `prominence` nats above the pass to a higher one.
    `labels_` numbers the clusters from the largest, and `modes_` has the densest row of each.

    >>> X = np.random.default_rng(0).normal(size=(900, 2)) + np.repeat([[0, 0], [0, 0], [9, 9]], 300, axis=0)
    >>> np.bincount(CoverClustering(random_state=0).fit_predict(X))
    array([600, 300])
    """

    _modes: _Modes

    def __init__(self, n_estimators: int = 8, *, prominence: float = 1.0, random_state: Any = None) -> None:
        self.n_estimators = n_estimators
        self.prominence = prominence
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the density of the rows from scratch. y is ignored."""
        self._forget()
        return self.partial_fit(X)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn more rows. The clusters of all the rows so far are found when next asked for."""
        if not (isinstance(self.prominence, Real) and self.prominence > 0):
            raise InputError(f"prominence must be a positive number of nats, not {self.prominence!r}")
        rows = learnable(self._training_data(X))
        if not hasattr(self, "forest_"):
            self.forest_ = DensityForest(rows.shape[1], 0, self._shape())
        self.forest_.extend(rows)
        self._modes = _Modes(self.forest_, self.prominence)
        return self

    @property
    def labels_(self) -> Labels:
        check_is_fitted(self)
        return self._modes.labels

    @property
    def modes_(self) -> Floats:
        check_is_fitted(self)
        return self._modes.clusters[2]

    def predict(self, X: ArrayLike) -> Labels:
        """The cluster of the nearest row learnt, for each row."""
        rows = self._query_data(X)
        return self._modes.label(rows)
