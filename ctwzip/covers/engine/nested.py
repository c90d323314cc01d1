"""Densities: a cover of the features, each of whose cells holds a cover of the targets.

Without features the outer cover is a single cell, and the model is a plain density.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.covers.engine import gaussian
from ctwzip.covers.engine.cells import MAX_DEPTH, NONE, Cover, Floats, Likelihood
from ctwzip.covers.engine.gaussian import Gaussians
from ctwzip.covers.engine.online import Batch, driver, has_room, plug_in
from ctwzip.covers.engine.splitting import draw, new_cell
from ctwzip.jit import kernel, step

_predict_targets, _deposit_targets = plug_in(
    gaussian.observe, gaussian.absorb, gaussian.inherit, gaussian.respond
)


class Trees(NamedTuple):
    """The local models of the cells of `cover`: a tree over the targets for each."""

    cover: Cover
    roots: NDArray[np.int64]
    inner: Gaussians


@step
def _observe(model: Trees, cell: int, rows: Floats, row: int, learning: bool) -> Likelihood:
    return _predict_targets(model.inner.cover, model.inner, model.roots[cell], rows, row, learning)


@step
def _absorb(model: Trees, cell: int, rows: Floats, row: int) -> None:
    _deposit_targets(model.inner.cover, model.inner, model.roots[cell], rows, row, NONE)


@step
def _inherit(model: Trees, cell: int, parent: int) -> None:
    model.roots[cell] = new_cell(model.inner.cover, NONE, draw(model.cover, cell))
    gaussian.inherit(model.inner, model.roots[cell], NONE if parent == NONE else model.roots[parent])


@step
def _respond(model: Trees, cell: int, rows: Floats, row: int, responses: Floats) -> None:
    gaussian.respond(model.inner, model.roots[cell], rows, row, responses)


@step
def _has_room(model: Trees, rows: int) -> bool:
    """One row may split a leaf of every tree that it visits, and replay every row."""
    overlap = model.cover.chain.shape[1]
    visits = overlap * (MAX_DEPTH + 2)
    return has_room(model.inner.cover, 2 * visits, visits + overlap * rows)


_run = driver(*plug_in(_observe, _absorb, _inherit, _respond), _inherit, _has_room)


@kernel
def run(model: Trees, batch: Batch, start: int, stop: int) -> int:
    return _run(model, batch, start, stop)
