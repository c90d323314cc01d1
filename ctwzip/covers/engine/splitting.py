"""New cells, and where to cut a leaf."""

import math

import numpy as np

from ctwzip.covers.engine.cells import EDGE, MAX_DEPTH, NONE, Cover, Floats
from ctwzip.covers.engine.measures import base_mass, base_quantile
from ctwzip.jit import step

# No cell is narrower than this, relative to its position: its mass would be lost in rounding.
_NARROWEST = 1e-10


@step
def draw(cover: Cover, cell: int) -> np.uint64:
    """The next word of a cell's random stream (SplitMix64)."""
    node = cover.cells[cell]
    node.seed += np.uint64(0x9E3779B97F4A7C15)
    word = (node.seed ^ (node.seed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(word ^ (word >> np.uint64(31)))


@step
def draw_below(cover: Cover, cell: int, limit: int) -> int:
    return int(np.int64(draw(cover, cell) >> np.uint64(32)) * limit >> 32)


@step
def new_cell(cover: Cover, parent: int, seed: np.uint64) -> int:
    """An empty leaf with the bounds of `parent`, or with none if that is NONE."""
    cell: int = cover.plan.cells_used
    cover.plan.cells_used += 1
    node = cover.cells[cell]
    node.stop, node.vote, node.seed = cover.plan.stop_prior, 1.0, seed
    node.log_odds = math.log(node.stop / (1 - node.stop))
    node.child, node.newest, node.count, node.due = NONE, NONE, 0, cover.plan.leaf_size
    node.depth = 0 if parent == NONE else cover.cells[parent].depth + 1
    for axis in range(cover.bounds.shape[1]):
        cover.bounds[cell, axis, 0] = -EDGE if parent == NONE else cover.bounds[parent, axis, 0]
        cover.bounds[cell, axis, 1] = EDGE if parent == NONE else cover.bounds[parent, axis, 1]
    return cell


@step
def is_due(cover: Cover, leaf: int, root: int) -> bool:
    node = cover.cells[leaf]
    is_large = node.count * node.count >= cover.plan.leaf_growth * cover.cells[root].count
    return bool(is_large and node.count >= node.due and node.depth < MAX_DEPTH)


@step
def list_row(cover: Cover, leaf: int, row: int, link: int) -> None:
    """Add a row to a leaf's list, in the given link or, if that is NONE, a new one."""
    if link == NONE:
        link = cover.plan.links_used
        cover.plan.links_used += 1
    cover.links[link].row, cover.links[link].older = row, cover.cells[leaf].newest
    cover.cells[leaf].newest = link


@step
def halve(cover: Cover, cell: int, axis: int, threshold: float) -> None:
    """Give a leaf two empty children."""
    node = cover.cells[cell]
    node.column, node.threshold = cover.plan.first_column + axis, threshold
    node.child = cover.plan.cells_used
    whole = base_mass(cover.bounds[cell, axis, 0], cover.bounds[cell, axis, 1])
    for side in range(2):
        child = new_cell(cover, cell, draw(cover, cell))
        cover.bounds[child, axis, 1 - side] = threshold
        part = base_mass(cover.bounds[child, axis, 0], cover.bounds[child, axis, 1])
        cover.cells[child].fraction = part / whole


@step
def _centre_responses(jury: Floats, size: int) -> None:
    for response in range(1, jury.shape[1]):
        total = 0.0
        for juror in range(size):
            total += jury[juror, response]
        for juror in range(size):
            jury[juror, response] -= total / size


@step
def _propose(cover: Cover, cell: int, rows: Floats, size: int, axis: int) -> float:
    """A threshold between two random jurors, midway across a gap; NaN if the cell cannot be cut so."""
    column, jury = cover.plan.first_column + axis, cover.jury
    one = other = rows[int(jury[draw_below(cover, cell, size), 0]), column]
    start = draw_below(cover, cell, size)
    for turn in range(size):
        other = rows[int(jury[(start + turn) % size, 0]), column]
        if other != one:
            break
    low, high, margin = cover.bounds[cell, axis, 0], cover.bounds[cell, axis, 1], cover.plan.margin
    threshold = (one + other) / 2
    if margin > 0:
        threshold = max(threshold, base_quantile(low, high, margin))
        threshold = min(threshold, base_quantile(low, high, 1 - margin))
    below, above = -EDGE, EDGE
    for juror in range(size):
        value = rows[int(jury[juror, 0]), column]
        below = max(below, value if value < threshold else -EDGE)
        above = min(above, value if value >= threshold else EDGE)
    if below > -EDGE and above < EDGE:
        threshold = (below + above) / 2
    roomy = min(threshold - low, high - threshold) > _NARROWEST * (1 + abs(threshold))
    return threshold if roomy and one != other else np.nan


@step
def _gain(jury: Floats, size: int, rows: Floats, column: int, threshold: float) -> float:
    """How much of the responses' sum of squares a split explains, up to a factor."""
    gain = 0.0
    for response in range(1, jury.shape[1]):
        count, total = 0, 0.0
        for juror in range(size):
            is_below = rows[int(jury[juror, 0]), column] < threshold
            count += is_below
            total += is_below * jury[juror, response]
        gain += total * total / ((count + 1) * (size - count + 1))
    return gain


@step
def choose_split(cover: Cover, cell: int, rows: Floats, size: int) -> tuple[int, float]:
    """The best axis and threshold of a few drawn, for a jury of `size`. The axis is NONE if all rows tie."""
    axes, wanted = cover.bounds.shape[1], cover.plan.candidates
    if wanted > 1:
        _centre_responses(cover.jury, size)
    best_axis, best_threshold, best_gain = NONE, 0.0, -1.0
    axis = draw_below(cover, cell, axes)
    for attempt in range(wanted + axes):
        if attempt >= wanted and best_axis != NONE:
            break
        axis = draw_below(cover, cell, axes) if attempt < wanted else (axis + 1) % axes
        threshold = _propose(cover, cell, rows, size, axis)
        if not np.isnan(threshold):
            if wanted == 1:
                return axis, threshold
            gain = _gain(cover.jury, size, rows, cover.plan.first_column + axis, threshold)
            if gain > best_gain:
                best_axis, best_threshold, best_gain = axis, threshold, gain
    return best_axis, best_threshold
