"""Means, quantiles and samples of a density, from the pieces that it mixes.

A piece is a weight on one distribution cut to an interval: a normal, or the base measure.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import EDGE, NO, NONE, Floats, index
from ctwzip.covers.engine.gaussian import Gaussians, gaussian_part, regress
from ctwzip.covers.engine.measures import base_density, base_mass, base_moment, normal_density, normal_mass
from ctwzip.covers.engine.nested import Trees
from ctwzip.covers.engine.weighting import NEGLIGIBLE, branch_probability, descend, share_out
from ctwzip.jit import kernel, step

# A cell with less mass than this stands in for the cells below it.
_FINEST = 1e-5
_LIGHTEST_PIECE = 1e-9
# A quantile's level is met within this share of its distance from 0 or 1.
_TOLERANCE = 1e-7
_MOST_STEPS = 400

PIECE = np.dtype(
    [
        ("scale", np.float64),  # The weight, divided by the distribution's mass in the interval.
        ("weight", np.float64),
        ("low", np.float64),
        ("high", np.float64),
        ("mean", np.float64),
        ("deviation", np.float64),  # Zero for the base measure.
    ]
)
PENDING = np.dtype([("cell", np.int64), ("weight", np.float64)])


@step
def _add_pieces(model: Gaussians, cell: int, target: int, weight: float, pieces: NDArray[Any]) -> int:
    """After `regress`: write the pieces of a cell's local model of one target, and count them."""
    share, mean, deviation, mass = gaussian_part(model, cell, target)
    count = 0
    for _ in range(2):
        if weight * share > _LIGHTEST_PIECE:
            piece = pieces[count]
            piece.low, piece.high = model.cover.bounds[cell, target, 0], model.cover.bounds[cell, target, 1]
            piece.weight, piece.scale = weight * share, weight * share / mass
            piece.mean, piece.deviation = mean, deviation
            count += 1
        share, deviation, mass = 1 - share, 0.0, model.targets[cell, target].base_mass
    return count


@step
def _unfold(model: Gaussians, values: Floats, pending: NDArray[Any], pieces: NDArray[Any]) -> int:
    """Write the pieces of the tree over one target whose root and weight are `pending[0]`; count them."""
    count, waiting = 0, 1
    while waiting:
        waiting -= 1
        cell, weight = pending[waiting].cell, pending[waiting].weight
        node = model.cover.cells[cell]
        if node.child != NONE and weight * (1 - node.stop) > _FINEST:
            for child in range(node.child, node.child + 2):
                pending[waiting].cell = child
                pending[waiting].weight = (
                    weight * (1 - node.stop) * branch_probability(model.cover, cell, child)
                )
                waiting += 1
            weight *= node.stop
        regress(model.factors[cell], model.columns, values, NO)
        count += _add_pieces(model, cell, index(0), weight, pieces[count:])
    return count


@step
def _mean(pieces: NDArray[Any]) -> float:
    moment = weight = 0.0
    for piece in pieces:
        weight += piece.weight
        if piece.deviation == 0:
            moment += piece.scale * base_moment(piece.low, piece.high)
        else:
            low, high = (
                (piece.low - piece.mean) / piece.deviation,
                (piece.high - piece.mean) / piece.deviation,
            )
            shift = piece.deviation * (normal_density(low) - normal_density(high))
            moment += piece.weight * piece.mean + piece.scale * shift
    return moment / weight


@step
def _distribution(pieces: NDArray[Any], value: float) -> tuple[float, float]:
    """The share of the pieces' mass below a value, and their density there."""
    below = density = weight = 0.0
    for piece in pieces:
        weight += piece.weight
        if value >= piece.high:
            below += piece.weight
        elif value > piece.low and piece.deviation == 0:
            below += piece.scale * base_mass(piece.low, value)
            density += piece.scale * base_density(value)
        elif value > piece.low:
            low, high = (piece.low - piece.mean) / piece.deviation, (value - piece.mean) / piece.deviation
            below += piece.scale * normal_mass(low, high)
            density += piece.scale * normal_density(high) / piece.deviation
    return below / weight, density / weight


@step
def _quantile(pieces: NDArray[Any], level: float, value: float) -> float:
    """Newton's method from `value`. Where it fails, bisect, on a scale that is logarithmic far from zero."""
    low, high, last_move = -EDGE, EDGE, math.inf
    for _ in range(_MOST_STEPS):
        below, density = _distribution(pieces, value)
        if abs(below - level) <= _TOLERANCE * level * (1 - level):
            break
        low, high = (value, high) if below < level else (low, value)
        reach = 1 + abs(value)
        guess = value + min(max((level - below) / density, -reach), reach)
        is_slow = abs(guess - value) > last_move / 2 and high - low < EDGE / 2
        if is_slow or not low < guess < high:
            guess = math.sinh((math.asinh(low) + math.asinh(high)) / 2)
        last_move, value = abs(guess - value), guess
        if last_move <= 1e-15 * reach:
            break
    return value


@kernel
def summarise(
    model: Trees,
    roots: NDArray[np.int64],
    rows: Floats,
    levels: Floats,
    pending: NDArray[Any],
    pieces: NDArray[Any],
    results: Floats,
) -> None:
    """For the one target of each row, write its mean, the mass below its value, and its quantiles."""
    cover = model.cover
    for row in range(len(rows)):
        count = 0
        for root in roots:
            depth = descend(cover, root, rows, row)
            share_out(cover, depth)
            for level in range(depth):
                for visit in cover.chain[level]:
                    if visit.share > NEGLIGIBLE:
                        pending[0].cell, pending[0].weight = model.roots[visit.cell], visit.share
                        count += _unfold(model.inner, rows[row], pending, pieces[count:])
        mean = results[row, 0] = _mean(pieces[:count])
        results[row, 1], _ = _distribution(pieces[:count], rows[row, rows.shape[1] - 1])
        for i in range(levels.shape[1]):
            results[row, 2 + i] = _quantile(pieces[:count], levels[row, i], mean)


@step
def _pick_cell(model: Gaussians, cell: int, chance: float) -> int:
    """Go down from a root until the recursion stops. Each choice leaves `chance` uniform for the next."""
    cells = model.cover.cells
    while cells[cell].child != NONE and chance >= cells[cell].stop:
        chance = (chance - cells[cell].stop) / (1 - cells[cell].stop)
        lower = branch_probability(model.cover, cell, cells[cell].child)
        cell = cells[cell].child + (chance >= lower)
        chance = chance / lower if chance < lower else (chance - lower) / (1 - lower)
    return cell


@kernel
def sample(
    model: Gaussians, roots: NDArray[np.int64], chances: Floats, pieces: NDArray[Any], rows: Floats
) -> None:
    """Draw each row of a plain density from its own root, one column after another."""
    for row in range(len(rows)):
        cell = _pick_cell(model, roots[row], chances[row, rows.shape[1]])
        for target in range(rows.shape[1]):
            regress(model.factors[cell], model.columns, rows[row], NO)
            count = _add_pieces(model, cell, target, 1.0, pieces)
            rows[row, target] = _quantile(pieces[:count], chances[row, target], _mean(pieces[:count]))
