"""A forest for the density of the last columns of a row, given the others."""

from math import isqrt
from typing import Any, Self

import numpy as np

from ctwzip.covers.engine import nested, summaries
from ctwzip.covers.engine.cells import MAX_DEPTH, Floats, with_room
from ctwzip.covers.engine.gaussian import COLUMN, TARGET, Gaussians
from ctwzip.covers.engine.online import SCORE, Batch
from ctwzip.covers.forest import Forest, Shape, last_takeover, next_takeover, tuned_cover
from ctwzip.covers.units import Units
from ctwzip.errors import LimitError

# Each cell holds columns² / 2 numbers.
MAX_COLUMNS = 200
# The prior weight of the Gaussian against the base measure, and whether the target is cut into cells.
LOCAL_MODELS = {"mixture": (0.7, True), "gaussian": (1.0, False), "tree": (0.0, True)}
# The rows that a leaf of the features and of the targets needs to split: fewer are slower, and no better.
FEATURE_LEAF, TARGET_LEAF = 32, 10
FEATURE_STOP_PRIOR, TARGET_STOP_PRIOR = 0.5, 0.7
# A new cell's prior is its parent's posterior, worth this many rows for the mean and for the covariance.
MEAN_PRIOR_ROWS, COVARIANCE_PRIOR_ROWS = 0.2, 0.5
# Given features, the target is often far narrower in a cell than in its parent, so the mean and the target's
# variance get weaker priors. Its splits are the best of a few, which finds the gap between two modes.
CONDITIONAL_PRIOR_ROWS, CONDITIONAL_CANDIDATES = (0.05, 0.07), 4
CONCENTRATION = 2.0
# Intervals are calibrated on folds until this many rows are held out, and on some imagined calibrated ones.
FOLDS, HELD_OUT_ROWS, CALIBRATED_PRIOR_ROWS = 8, 5000, 20
_NEVER = 2**62


def _log_mean(scores: Floats) -> Floats:
    """The log of the trees' average prediction, from the log of each."""
    top = scores.max(axis=0)
    return np.asarray(top + np.log(np.exp(scores - top).mean(axis=0)))


class DensityForest(Forest):
    """The first `features` columns are given, and the rest are the targets."""

    def __init__(self, columns: int, features: int, shape: Shape, local_model: str = "mixture") -> None:
        if columns > MAX_COLUMNS:
            raise LimitError(
                f"a density takes at most {MAX_COLUMNS} columns, not {columns}: select or project"
            )
        super().__init__(columns, shape)
        self.features = features
        self.local_model = local_model
        self._held_out_masses = 0, np.zeros(0)

    def _new_model(self, count: int, units: Units) -> nested.Trees:
        width, (gaussian_prior, cuts_targets) = self._given.shape[1], LOCAL_MODELS[self.local_model]
        targets = width - self.features
        outer = tuned_cover(
            range(self.features),
            2 * targets,
            self.shape.overlap,
            walk=self.shape.walk,
            leaf_size=max(FEATURE_LEAF, 2 * width) if self.features else _NEVER,
            stop_prior=FEATURE_STOP_PRIOR,
        )
        inner = tuned_cover(
            range(self.features, width),
            2 * targets,
            overlap=1,
            leaf_size=max(TARGET_LEAF + 2 * width, isqrt(count)) if cuts_targets else _NEVER,
            stop_prior=TARGET_STOP_PRIOR,
            concentration=CONCENTRATION,
        )
        columns = np.zeros(1 + width, COLUMN)
        columns["least_variance"][1:] = units.resolution**2 / 12
        columns["prior_rows"] = [MEAN_PRIOR_ROWS] + [COVARIANCE_PRIOR_ROWS] * width
        if self.features:
            columns["prior_rows"][[0, -1]] = CONDITIONAL_PRIOR_ROWS
            inner.plan["candidates"] = CONDITIONAL_CANDIDATES
        factors = np.zeros((0, (width + 1) * (width + 2) // 2))
        gaussians = Gaussians(inner, gaussian_prior, columns, factors, np.zeros((0, targets), TARGET))
        return nested.Trees(outer, np.zeros(0, np.int64), gaussians)

    def _lessons(self, units: Units, start: int, stop: int) -> Floats:
        """Rounded targets are spread evenly over their steps, or the density would peak at each value."""
        rows, steps = super()._lessons(units, start, stop), units.rounding[self.features :]
        if steps.any():
            # A row's offsets depend on its place alone, whichever call brought it.
            random = np.random.Generator(np.random.PCG64(self.shape.seed).advance(start * len(steps)))
            rows[:, self.features :] += steps * (random.random((len(rows), len(steps))) - 0.5)
        return rows

    def _with_room(self, model: nested.Trees) -> Any:
        trees, visits = len(self._seeds), self.shape.overlap * (MAX_DEPTH + 2)
        inner = with_room(model.inner, trees + 2 * visits, visits + self.shape.overlap * len(self._given))
        return with_room(model._replace(inner=inner), 3 * trees, trees)

    def _run(self, model: nested.Trees, batch: Batch, start: int, stop: int) -> int:
        return nested.run(model, batch, start, stop)

    def _log_unit_volume(self) -> float:
        return float(np.log(self.units.scale[self.features :]).sum())

    def log_density(self, rows: Floats) -> Floats:
        model = self._reader()
        _, scores = self._work(model, SCORE, self.roots, self.units.standard(rows), np.arange(len(rows)))
        return _log_mean(scores) - self._log_unit_volume()

    def extend_scoring(self, rows: Floats) -> Floats:
        """Learn rows, and return the log-density that each had just before it was learnt."""
        scores, done = np.empty(len(rows)), 0
        while done < len(rows):
            self._standing()
            part = slice(done, min(done + next_takeover(self.count) - 1 - self.count, len(rows)))
            if part.stop > done:
                scores[part] = _log_mean(self.extend(rows[part])) - self._log_unit_volume()
            else:  # This row brings on a new stand.
                part = slice(done, done + 1)
                scores[part] = self.log_density(rows[part])
                self.extend(rows[part])
            done = part.stop
        return scores

    def _planted_on(self, rows: Floats, count: int) -> Self:
        """A forest like this one, which holds `rows` but has learnt only the first `count`."""
        other = type(self)(rows.shape[1], self.features, self.shape, self.local_model)
        other._given, other.count = rows, count
        other._stand = other._plant(count)
        other._grow(other._stand, count)
        return other

    def entropy(self) -> float:
        """The nats per row of a sequential code for the second half of the rows, in a shuffled order."""
        half, random = self.count // 2, np.random.default_rng(self.shape.seed)
        rows, steps = random.permutation(self.rows), self.units.resolution * self.units.scale
        # Spreading a discrete target over its step, however coarse, makes this its discrete entropy.
        rows[:, self.features :] += (steps * (random.random(rows.shape) - 0.5))[:, self.features :]
        coder = self._planted_on(rows, half)
        scores = _log_mean(coder._grow(coder._standing(), self.count))
        return coder._log_unit_volume() - float(scores.mean())

    def _summarise(self, rows: Floats, levels: Floats) -> Floats:
        model, rows = self._reader(), self.units.standard(rows)
        levels, results = np.array(levels, order="C"), np.empty((len(rows), 2 + levels.shape[1]))
        pending = np.empty(MAX_DEPTH + 2, summaries.PENDING)
        pieces = np.empty(2 * model.inner.cover.plan["cells_used"], summaries.PIECE)
        for part in self._slices(len(rows), len(self.roots) * results.shape[1]):
            summaries.summarise(model, self.roots, rows[part], levels[part], pending, pieces, results[part])
        return results

    def mean_and_quantiles(self, features: Floats, levels: Floats) -> tuple[Floats, Floats]:
        """For each row of features: the mean of the one target, and its quantiles at that row's levels."""
        results = self._summarise(np.column_stack([features, np.zeros(len(features))]), levels)
        results = results * self.units.scale[-1] + self.units.centre[-1]
        return results[:, 0], results[:, 2:]

    def calibrated_mass(self, coverage: float) -> float:
        """The mass of the central intervals that held the share `coverage` of held-out targets.

        Averaging trees cancels their errors but keeps their widths, so this is often less than `coverage`.
        """
        takeover = last_takeover(self.count)
        if self._held_out_masses[0] != takeover:
            self._held_out_masses = takeover, self._cross_validate(takeover)
        # Tied targets can sit at the very centre; their intervals must still have some width.
        return max(float(np.quantile(self._held_out_masses[1], coverage)), coverage / 2)

    def _cross_validate(self, count: int) -> Floats:
        """For some held-out rows, the mass of the least central interval that holds the target."""
        rows = np.random.default_rng(self.shape.seed).permutation(self._given[:count])
        size, masses = min(count // FOLDS, HELD_OUT_ROWS), [np.linspace(0, 1, CALIBRATED_PRIOR_ROWS)]
        for _ in range(min(FOLDS, HELD_OUT_ROWS // size) if size else 0):
            rows = np.roll(rows, size, axis=0)
            below = self._planted_on(rows, count - size)._summarise(rows[-size:], np.empty((size, 0)))[:, 1]
            masses.append(np.abs(2 * below - 1))
        return np.concatenate(masses)

    def sample(self, count: int, random: np.random.RandomState) -> Floats:
        """Draw rows from a density with no features."""
        model = self._reader()
        rows, pieces = np.zeros((count, self._given.shape[1])), np.empty(2, summaries.PIECE)
        roots = model.roots[random.choice(self.roots, count)]
        for part in self._slices(count):
            chances = random.random_sample((part.stop - part.start, rows.shape[1] + 1))
            summaries.sample(model.inner, roots[part], chances, pieces, rows[part])
        return rows * self.units.scale + self.units.centre
