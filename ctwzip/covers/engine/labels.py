"""The local model of a classifier: a mixture of counts, a linear model and the nearest neighbour.

A row is its features and then the index of its class.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import NO, NONE, YES, Cover, Floats, Likelihood, index
from ctwzip.covers.engine.online import Batch, driver, plug_in
from ctwzip.covers.engine.splitting import draw_below
from ctwzip.covers.engine.weighting import NEGLIGIBLE, SLACK, child_holding, descend, share_out
from ctwzip.jit import kernel, step

COUNTS, LINEAR, NEIGHBOUR = range(3)
REMEMBERED = 32  # A cell looks for the nearest neighbour in a uniform sample of this many of its rows.
_CLIP = 4.0  # No feature or difference counts as more than this many standard units, against outliers.
_STEP_SIZE = 2.0  # Longer steps learn separable classes sooner, and noisy ones worse.

EXPERTS = np.dtype(
    [
        ("weights", np.float64, 3),
        ("seen", np.int64),
        ("trials", np.int64),  # Searches for a nearest neighbour, and those that found the right class.
        ("hits", np.int64),
        ("gradient_squares", np.float64),
        ("sample", np.int32, REMEMBERED),
    ]
)


class Classifiers(NamedTuple):
    """The local models of the cells of `cover`."""

    cover: Cover
    prior_weights: Floats  # Of the three models; zero leaves one out.
    learnt_rows: Floats
    shuffled: int  # Rows from this one on are learnt in the order given, which may be by class.
    rehearsals: int  # The most earlier rows that follow one of those through the linear models.
    experts: NDArray[Any]
    counts: Floats  # [cell, class], the prior included
    slopes: NDArray[np.float32]  # [cell, feature or intercept, class]
    forecasts: Floats  # Scratch: [model, class]


@step
def _feature(model: Classifiers, rows: Floats, row: int, column: int) -> float:
    """A feature, or in the place of the class, the constant for the intercept."""
    if column == rows.shape[1] - 1:
        return 1.0
    return float(min(max(rows[row, column], -_CLIP), _CLIP))


@step
def _normalise(values: Floats) -> None:
    total = 0.0
    for value in values:
        total += value
    for i in range(len(values)):
        values[i] /= total


@step
def _linear_forecast(model: Classifiers, cell: int, rows: Floats, row: int) -> None:
    forecast, slopes = model.forecasts[LINEAR], model.slopes[cell]
    for label in range(len(forecast)):
        forecast[label] = 0.0
    for column in range(rows.shape[1]):
        value = _feature(model, rows, row, column)
        for label in range(len(forecast)):
            forecast[label] += value * slopes[column, label]
    top = -math.inf
    for logit in forecast:
        top = max(top, logit)
    for label in range(len(forecast)):
        forecast[label] = math.exp(max(forecast[label] - top, -30.0))
    _normalise(forecast)


@step
def _nearest_label(model: Classifiers, cell: int, rows: Floats, row: int) -> int:
    experts, label, least = model.experts[cell], NONE, math.inf
    for slot in range(min(experts.seen, REMEMBERED)):
        other, distance = model.learnt_rows[experts.sample[slot]], 0.0
        for column in range(rows.shape[1] - 1):
            distance += min((rows[row, column] - other[column]) ** 2, _CLIP**2)
        if distance < least:
            label, least = int(other[len(other) - 1]), distance
    return int(label)


@step
def _forecast(model: Classifiers, cell: int, rows: Floats, row: int, searching: bool) -> int:
    """Fill in each model's class probabilities, and return the class of the nearest neighbour."""
    experts, forecasts, nearest = model.experts[cell], model.forecasts, NONE
    for label in range(forecasts.shape[1]):
        forecasts[COUNTS, label] = model.counts[cell, label]
    _normalise(forecasts[COUNTS])
    if model.prior_weights[LINEAR] > 0:
        _linear_forecast(model, cell, rows, row)
    if searching and model.prior_weights[NEIGHBOUR] > 0:
        nearest = _nearest_label(model, cell, rows, row)
    trust = 0.0 if nearest == NONE else (experts.hits + 0.5) / (experts.trials + 1)
    for label in range(forecasts.shape[1]):
        forecasts[NEIGHBOUR, label] = trust * (label == nearest) + (1 - trust) * forecasts[COUNTS, label]
    return int(nearest)


@step
def _probability(model: Classifiers, cell: int, label: int) -> float:
    probability = 0.0
    for expert in range(3):
        probability += model.experts[cell].weights[expert] * model.forecasts[expert, label]
    return probability


@step
def _descend_gradient(model: Classifiers, cell: int, rows: Floats, row: int, label: int) -> None:
    """One step of logistic regression, shortened by the gradients that the cell has seen (AdaGrad-Norm)."""
    errors, experts, slopes = model.forecasts[LINEAR], model.experts[cell], model.slopes[cell]
    errors[label] -= 1
    error_squares = feature_squares = 0.0
    for error in errors:
        error_squares += error * error
    for column in range(rows.shape[1]):
        feature_squares += _feature(model, rows, row, column) ** 2
    experts.gradient_squares += error_squares * feature_squares
    size = _STEP_SIZE / math.sqrt(experts.gradient_squares + feature_squares)
    for column in range(rows.shape[1]):
        pull = size * _feature(model, rows, row, column)
        for other in range(len(errors)):
            slopes[column, other] -= pull * errors[other]


@step
def _learn(model: Classifiers, cell: int, rows: Floats, row: int, weighing: bool) -> float:
    """The probability of a row's class, which the three models then learn."""
    experts, label = model.experts[cell], int(rows[row, rows.shape[1] - 1])
    nearest = _forecast(model, cell, rows, row, weighing)
    probability = _probability(model, cell, label)
    for expert in range(3 if weighing else 0):
        if model.prior_weights[expert] > 0:
            part = experts.weights[expert] * model.forecasts[expert, label]
            experts.weights[expert] = max(part / probability, SLACK)
    if model.prior_weights[LINEAR] > 0:
        _descend_gradient(model, cell, rows, row, label)
    model.counts[cell, label] += 1
    experts.trials += nearest != NONE
    experts.hits += nearest == label
    slot = experts.seen if experts.seen < REMEMBERED else draw_below(model.cover, cell, experts.seen + 1)
    if slot < REMEMBERED:
        experts.sample[slot] = row
    experts.seen += 1
    return probability


@step
def _observe(model: Classifiers, cell: int, rows: Floats, row: int, learning: bool) -> Likelihood:
    """Always learns: `add_probabilities` answers queries, for all classes at once."""
    return _learn(model, cell, rows, row, YES), 0.0


@step
def _absorb(model: Classifiers, cell: int, rows: Floats, row: int) -> None:
    _learn(model, cell, rows, row, NO)


@step
def _inherit(model: Classifiers, cell: int, parent: int) -> None:
    """Start from the parent's slopes, and from its class frequencies with the weight of one row."""
    experts, classes = model.experts[cell], model.counts.shape[1]
    for expert in range(3):
        experts.weights[expert] = model.prior_weights[expert]
    for label in range(classes):
        model.counts[cell, label] = 1.0 if parent == NONE else model.counts[parent, label]
    _normalise(model.counts[cell])
    for label in range(classes):
        model.counts[cell, label] = max(model.counts[cell, label], 1e-6)
        for column in range(model.slopes.shape[1]):
            model.slopes[cell, column, label] = 0.0 if parent == NONE else model.slopes[parent, column, label]


@step
def _respond(model: Classifiers, cell: int, rows: Floats, row: int, responses: Floats) -> None:
    for label in range(len(responses)):
        responses[label] = label == rows[row, rows.shape[1] - 1]


@step
def _has_room(model: Classifiers, rows: int) -> bool:
    return True


_run = driver(*plug_in(_observe, _absorb, _inherit, _respond), _inherit, _has_room)


@step
def _rehearse(model: Classifiers, root: int, rows: Floats, row: int) -> None:
    """Show the linear models an earlier row, at random, for each row before this one in a run of its class.

    A gradient descent that saw only the run would forget the other classes.
    """
    cover, last = model.cover, rows.shape[1] - 1
    for before in range(row - 1, max(row - 1 - model.rehearsals, -1), -1):
        if rows[before, last] != rows[row, last]:
            return
        earlier = draw_below(cover, root, row)
        for tree in range(root, root + cover.chain.shape[1]):
            cell = tree
            while cell != NONE:
                _linear_forecast(model, cell, rows, earlier)
                _descend_gradient(model, cell, rows, earlier, index(rows[earlier, last]))
                cell = NONE if cover.cells[cell].child == NONE else child_holding(cover, cell, rows, earlier)


@kernel
def run(model: Classifiers, batch: Batch, start: int, stop: int) -> int:
    if start == stop or batch.order[0] < model.shuffled:
        return _run(model, batch, start, stop)
    for job in range(start, stop):
        if _run(model, batch, job, job + 1) == job:
            return job
        tree, place = divmod(job, len(batch.order))
        _rehearse(model, batch.roots[tree], batch.rows, batch.order[place])
    return stop


@kernel
def add_probabilities(model: Classifiers, roots: NDArray[np.int64], rows: Floats, totals: Floats) -> None:
    """Add each tree's class probabilities for each row to `totals`."""
    cover = model.cover
    for root in roots:
        for row in range(len(rows)):
            levels = descend(cover, root, rows, row)
            share_out(cover, levels)
            for level in range(levels):
                for visit in cover.chain[level]:
                    if visit.share > NEGLIGIBLE:
                        _forecast(model, visit.cell, rows, row, YES)
                        for label in range(totals.shape[1]):
                            totals[row, label] += visit.share * _probability(model, visit.cell, label)
