"""The local model of a density: each target column is a Gaussian regression on the columns before it.

Each regression is cut to the cell, renormalised, and mixed with the base measure. Every factor integrates
to 1 over its own column, so the product integrates to 1 over the cell, which a multivariate Gaussian cut to
a box would not do in closed form.

All the regressions live in one LDLᵀ factor of the scatter matrix of (1, row), the prior included. Line j
of the packed factor is D_j and then column j of L. A row updates it in O(columns²).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import NO, NONE, YES, Cover, Floats
from ctwzip.covers.engine.measures import base_density, base_mass, normal_density, normal_mass
from ctwzip.covers.engine.weighting import posterior
from ctwzip.jit import step

# A Gaussian with less mass than this in a cell cannot be renormalised precisely, and gives way.
_LEAST_MASS = 1e-8
# A residual counts as at most this many deviations: outliers do less harm, real jumps take longer to learn.
_CLIP = 5.0
# In choosing a split, a change in the spread of the residuals counts this much against one in their place.
_SPREAD_WEIGHT = 0.7

COLUMN = np.dtype(
    [
        ("least_variance", np.float64),  # That of rounding to the column's resolution.
        ("prior_rows", np.float64),  # A new cell keeps its parent's regression with this weight.
        ("value", np.float64),  # Scratch: what `regress` found for the current row.
        ("mean", np.float64),
        ("variance", np.float64),
    ]
)
TARGET = np.dtype([("gaussian_weight", np.float64), ("base_mass", np.float64)])


class Gaussians(NamedTuple):
    """The local models of the cells of `cover`."""

    cover: Cover
    gaussian_prior: float  # Against the base measure: 0 and 1 leave only one of the two.
    columns: NDArray[Any]  # The constant 1, the features, the targets.
    factors: Floats  # [cell, packed LDLᵀ]
    targets: NDArray[Any]  # [cell, target]


@step
def regress(factor: Floats, columns: NDArray[Any], values: Floats, learning: bool) -> None:
    """Set each column's predictive mean and variance given the values before it, and learn if asked."""
    width = len(columns)
    for j in range(width):
        columns[j].value, columns[j].mean = values[j - 1] if j else 1.0, 0.0
    per_row, certainty, at = 1 / factor[0], 1.0, 0  # certainty = 1 / (1 + leverage)
    for j in range(width):
        column, squares = columns[j], factor[at]
        column.variance = max(squares * per_row / certainty, column.least_variance)
        residual = column.value - column.mean
        if j and residual * residual > _CLIP * _CLIP * column.variance:
            residual = math.copysign(_CLIP * math.sqrt(column.variance), residual)
        updated = squares + certainty * residual * residual
        certainty /= updated
        gain = certainty * residual
        certainty *= squares
        for i in range(j + 1, width):
            later = columns[i]
            later.mean += residual * factor[at + i - j]
            if learning:
                factor[at + i - j] += gain * (later.value - later.mean)
        if learning:
            factor[at] = updated
        at += width - j


@step
def gaussian_part(model: Gaussians, cell: int, target: int) -> tuple[float, float, float, float]:
    """After `regress`: the weight, mean and deviation of a target's Gaussian, and its mass in the cell."""
    column = model.columns[1 + model.cover.plan.first_column + target]
    mean, deviation = column.mean, math.sqrt(column.variance)
    low, high = model.cover.bounds[cell, target, 0], model.cover.bounds[cell, target, 1]
    mass = normal_mass((low - mean) / deviation, (high - mean) / deviation)
    if mass < _LEAST_MASS:
        return 0.0, mean, deviation, 1.0
    return model.targets[cell, target].gaussian_weight, mean, deviation, mass


@step
def observe(model: Gaussians, cell: int, rows: Floats, row: int, learning: bool) -> float:
    """The log-density of a row's targets, given its features and that the targets lie in the cell."""
    regress(model.factors[cell], model.columns, rows[row], learning)
    score = 0.0
    for target in range(model.targets.shape[1]):
        state, value = model.targets[cell, target], rows[row, model.cover.plan.first_column + target]
        weight, mean, deviation, mass = gaussian_part(model, cell, target)
        gaussian = weight * normal_density((value - mean) / deviation) / (deviation * mass)
        density = gaussian + (1 - weight) * base_density(value) / state.base_mass
        score += math.log(max(density, 1e-305))
        if learning and weight > 0 and model.gaussian_prior < 1:
            state.gaussian_weight = posterior(gaussian, density)
    return score


@step
def absorb(model: Gaussians, cell: int, rows: Floats, row: int) -> None:
    observe(model, cell, rows, row, YES)


@step
def inherit(model: Gaussians, cell: int, parent: int) -> None:
    """Start from the parent's regressions, worth a few rows; without a parent, from a standard normal."""
    factors, width, at = model.factors, len(model.columns), 0
    for j in range(width):
        variance = 1.0
        if j and parent != NONE:
            variance = factors[parent, at] / factors[parent, 0]
        column = model.columns[j]
        factors[cell, at] = column.prior_rows * max(variance, column.least_variance)
        for i in range(at + 1, at + width - j):
            factors[cell, i] = 0.0 if parent == NONE else factors[parent, i]
        at += width - j
    for target in range(model.targets.shape[1]):
        state, bounds = model.targets[cell, target], model.cover.bounds[cell, target]
        state.gaussian_weight = model.gaussian_prior
        state.base_mass = base_mass(bounds[0], bounds[1])


@step
def respond(model: Gaussians, cell: int, rows: Floats, row: int, responses: Floats) -> None:
    """What the cell's regressions leave unexplained, in place and in spread."""
    regress(model.factors[cell], model.columns, rows[row], NO)
    for target in range(model.targets.shape[1]):
        column = model.columns[1 + model.cover.plan.first_column + target]
        residual = (column.value - column.mean) / math.sqrt(column.variance)
        responses[2 * target] = residual / math.sqrt(1 + (residual / _CLIP) ** 2)
        responses[2 * target + 1] = _SPREAD_WEIGHT * abs(responses[2 * target])
