"""The local model of a density: each target column is a Gaussian regression on the columns before it.

Each regression is cut to the cell, renormalised, and mixed with the base measure. Every factor integrates
to 1 over its own column, so the product integrates to 1 over the cell, which a multivariate Gaussian cut to
a box would not do in closed form.

All the regressions live in one LDLᵀ factor of the scatter matrix of (1, row), the prior included. Line i
of the packed factor is row i of L, with D_i on the diagonal. A row updates it in O(columns²).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import NO, NONE, YES, Cover, Floats, Likelihood
from ctwzip.covers.engine.measures import base_density, base_mass, normal_density, normal_mass
from ctwzip.covers.engine.weighting import weight_of
from ctwzip.jit import step

# A Gaussian with less mass than this in a cell cannot be renormalised precisely, and gives way.
_LEAST_MASS = 1e-8
_LEAST_DENSITY = 1e-305
# The base measure keeps this much of a mixture, so that one outlier cannot overturn a cell's weights.
_CONTAMINATION = 3e-4
# A product of densities moves to logarithms, which are slow, only when it leaves this range.
_PLAIN_RANGE = 1e-50, 1e50
# Replayed rows weigh the Gaussian against the base measure until a cell has this many: more only cost time.
_WEIGHING_ROWS = 32
# A residual counts as at most this many deviations: outliers do less harm, real jumps take longer to learn.
_CLIP = 5.0
# In choosing a split, a change in the spread of the residuals counts this much against one in their place.
_SPREAD_WEIGHT = 0.7

COLUMN = np.dtype(
    [
        ("least_variance", np.float64),  # That of rounding to the column's resolution.
        ("prior_rows", np.float64),  # A new cell keeps its parent's regression with this weight.
        ("mean", np.float64),  # Scratch from here on: what `regress` found for the current row.
        ("variance", np.float64),
        ("residual", np.float64),
        ("gain", np.float64),
    ]
)
TARGET = np.dtype([("gaussian_weight", np.float64), ("log_odds", np.float64), ("base_mass", np.float64)])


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
    per_row, inflation, line = 1 / factor[0], 1.0, 0  # The inflation is 1 + the row's leverage so far.
    for i in range(len(columns)):
        column, squares, mean = columns[i], factor[line + i], 0.0
        for j in range(i):
            mean += factor[line + j] * columns[j].residual
        column.mean, column.variance = mean, max(squares * per_row * inflation, column.least_variance)
        residual = values[i - 1] - mean if i else 1.0
        if i and residual * residual > _CLIP * _CLIP * column.variance:
            residual = math.copysign(_CLIP * math.sqrt(column.variance), residual)
        column.residual = residual
        if learning:
            factor[line + i] = squares + residual * residual / inflation
            column.gain = residual / (squares * inflation + residual * residual)
            error = residual  # Of the regression on columns 0 to j alone.
            for j in range(i - 1, -1, -1):
                slope = factor[line + j]
                factor[line + j] = slope + columns[j].gain * error
                error += slope * columns[j].residual
        inflation += residual * residual / squares
        line += i + 1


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
def observe(model: Gaussians, cell: int, rows: Floats, row: int, learning: bool) -> Likelihood:
    """The density of a row's targets, given its features and that the targets lie in the cell."""
    regress(model.factors[cell], model.columns, rows[row], learning)
    likelihood, log_unit = 1.0, 0.0
    for target in range(model.targets.shape[1]):
        state, value = model.targets[cell, target], rows[row, model.cover.plan.first_column + target]
        weight, mean, deviation, mass = gaussian_part(model, cell, target)
        gaussian = max(normal_density((value - mean) / deviation) / (deviation * mass), _LEAST_DENSITY)
        base = max(base_density(value) / state.base_mass, _LEAST_DENSITY)
        density = weight * gaussian + (1 - weight) * base
        if _PLAIN_RANGE[0] < likelihood * density < _PLAIN_RANGE[1]:
            likelihood *= density
        else:
            log_unit += math.log(density)
        if learning and weight > 0 and model.gaussian_prior < 1:
            state.log_odds += math.log((1 - _CONTAMINATION) * gaussian / base + _CONTAMINATION)
            state.gaussian_weight = (1 - _CONTAMINATION) * weight_of(state.log_odds)
    return likelihood, log_unit


@step
def absorb(model: Gaussians, cell: int, rows: Floats, row: int) -> None:
    if model.cover.cells[cell].count < _WEIGHING_ROWS:
        observe(model, cell, rows, row, YES)
    else:
        regress(model.factors[cell], model.columns, rows[row], YES)


@step
def inherit(model: Gaussians, cell: int, parent: int) -> None:
    """Start from the parent's regressions, worth a few rows; without a parent, from a standard normal."""
    factors, line = model.factors, 0
    for i in range(len(model.columns)):
        column, variance = model.columns[i], 1.0
        for at in range(line, line + i):
            factors[cell, at] = 0.0 if parent == NONE else factors[parent, at]
        if parent != NONE:
            variance = factors[parent, line + i] / factors[parent, 0]
        factors[cell, line + i] = column.prior_rows * max(variance, column.least_variance)
        line += i + 1
    for target in range(model.targets.shape[1]):
        state, bounds = model.targets[cell, target], model.cover.bounds[cell, target]
        state.gaussian_weight = model.gaussian_prior
        state.log_odds = np.log(model.gaussian_prior / (1 - model.gaussian_prior))
        state.base_mass = base_mass(bounds[0], bounds[1])


@step
def respond(model: Gaussians, cell: int, rows: Floats, row: int, responses: Floats) -> None:
    """What the cell's regressions leave unexplained, in place and in spread."""
    regress(model.factors[cell], model.columns, rows[row], NO)
    for target in range(model.targets.shape[1]):
        column = model.columns[1 + model.cover.plan.first_column + target]
        responses[2 * target] = column.residual / math.sqrt(column.variance)
        responses[2 * target + 1] = _SPREAD_WEIGHT * abs(responses[2 * target])
