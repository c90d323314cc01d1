"""Predicting and learning one row, with any local model.

A local model is a tuple of arrays and four steps, which take it first:

- `observe(model, cell, rows, row, learning)` gives φ of a row and the log of its unit, then learns if asked.
- `absorb(model, cell, rows, row)` learns a row that is not to count as evidence.
- `inherit(model, cell, parent)` starts a new cell from its parent.
- `respond(model, cell, rows, row, responses)` writes the numbers that a split should tell apart.

The rows that chose a split are replayed to the new cells' models, but never to the weights: so no cell
gains weight by fitting the rows that it was cut to fit.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine.cells import JURY, NONE, Cover, Floats, Likelihood, index
from ctwzip.covers.engine.splitting import choose_split, halve, is_due, list_row, new_cell
from ctwzip.covers.engine.weighting import NEGLIGIBLE, blend, child_holding, descend, reweigh, share_out
from ctwzip.jit import step

SCORE, LEARN, DEPOSIT = range(3)


class Batch(NamedTuple):
    """Rows for some trees. Job i is for row `order[i % len(order)]` and tree `roots[i // len(order)]`."""

    task: int
    seeds: NDArray[np.uint64]  # One for each tree of the forest.
    roots: NDArray[np.int64]
    rows: Floats
    order: NDArray[np.int64]
    scores: Floats  # [tree, place in the order]: receives the log of each prediction.


@step
def has_room(cover: Cover, cells: int, links: int) -> bool:
    plan = cover.plan
    return bool(plan.cells_used + cells <= len(cover.cells) and plan.links_used + links <= len(cover.links))


def plug_in(
    observe: Callable[..., Likelihood],
    absorb: Callable[..., None],
    inherit: Callable[..., None],
    respond: Callable[..., None],
) -> tuple[Callable[..., Likelihood], Callable[..., None]]:
    """The steps `predict` and `deposit` of a cover whose cells hold the given local model."""

    @step
    def deposit(cover: Cover, model: Any, leaf: int, rows: Floats, row: int, link: int) -> None:
        """Give a row to a leaf, and leave the weights alone."""
        absorb(model, leaf, rows, row)
        cover.cells[leaf].count += 1
        list_row(cover, leaf, row, link)

    @step
    def split(cover: Cover, model: Any, leaf: int, rows: Floats) -> None:
        node = cover.cells[leaf]
        size, link = 0, node.newest
        while link != NONE and size < JURY:
            cover.jury[size, 0] = cover.links[link].row
            if cover.plan.candidates > 1:
                respond(model, leaf, rows, index(cover.links[link].row), cover.jury[size, 1:])
            size, link = size + 1, cover.links[link].older
        axis, threshold = choose_split(cover, leaf, rows, size)
        if axis == NONE:
            node.due = 2 * node.count
            return
        halve(cover, leaf, axis, threshold)
        for child in range(node.child, node.child + 2):
            inherit(model, child, leaf)
        link = node.newest
        while link != NONE:
            row, older = index(cover.links[link].row), index(cover.links[link].older)
            deposit(cover, model, child_holding(cover, leaf, rows, row), rows, row, link)
            link = older

    @step
    def predict(cover: Cover, model: Any, root: int, rows: Floats, row: int, learning: bool) -> Likelihood:
        """The prediction for a row by the trees at `root`, which then learn it if asked."""
        levels = descend(cover, root, rows, row)
        share_out(cover, levels)
        least_share = 0.0 if learning else NEGLIGIBLE
        for level in range(levels):
            for visit in cover.chain[level]:
                if visit.share > least_share:
                    likelihood, visit.log_unit = observe(model, visit.cell, rows, row, learning)
                    visit.likelihood *= likelihood
        prediction = blend(cover, levels, least_share)
        if not learning:
            return prediction
        reweigh(cover, levels)
        for level in range(levels):
            for visit in cover.chain[level]:
                if visit.cell != NONE:
                    node = cover.cells[visit.cell]
                    node.count += 1
                    if node.child == NONE:
                        list_row(cover, visit.cell, row, NONE)
                        if is_due(cover, visit.cell, root):
                            split(cover, model, visit.cell, rows)
        return prediction

    return predict, deposit


def driver(
    predict: Callable[..., Likelihood],
    deposit: Callable[..., None],
    inherit: Callable[..., None],
    model_has_room: Callable[..., bool],
) -> Callable[..., int]:
    """The step that works through a batch, for a model that keeps its cover as `model.cover`."""

    @step
    def run(model: Any, batch: Batch, start: int, stop: int) -> int:
        """Do jobs `start` to `stop`, or until the arrays are full. Return the first job not done."""
        cover, overlap = model.cover, model.cover.chain.shape[1]
        while cover.plan.cells_used < len(batch.seeds):
            inherit(model, new_cell(cover, NONE, batch.seeds[cover.plan.cells_used]), NONE)
        for job in range(start, stop):
            tree, place = divmod(job, len(batch.order))
            root, row = batch.roots[tree], batch.order[place]
            roomy = has_room(cover, 2 * overlap, overlap) and model_has_room(model, len(batch.rows))
            if batch.task != SCORE and not roomy:
                return job
            if batch.task == DEPOSIT:
                for leaf in range(root, root + overlap):
                    deposit(cover, model, leaf, batch.rows, row, NONE)
            else:
                likelihood, log_unit = predict(cover, model, root, batch.rows, row, batch.task == LEARN)
                batch.scores[tree, place] = math.log(likelihood) + log_unit
        return stop

    return run
