"""The arrays that hold a forest of KD-tree covers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Likelihood = tuple[float, float]  # A number, and the log of its unit.

MAX_DEPTH = 60
# The edge of space in standard units: far enough to hold no mass, near enough to be squared.
EDGE = 1e100
# A split is chosen from at most this many rows of a leaf.
JURY = 256
# Constants that steps are given have numpy types: numba would compile a step anew for each plain literal.
NONE: Any = np.int64(-1)
YES: Any = np.True_
NO: Any = np.False_
index: Any = np.int64  # For the same reason, steps are given one type of integer.

CELL = np.dtype(
    [
        ("threshold", np.float64),  # Rows with `column` at or above this go to cell `child + 1`.
        ("stop", np.float64),  # w: the posterior probability that the recursion stops here.
        ("log_odds", np.float64),  # Of w: they keep all the evidence, where w would round to 0 or 1.
        ("vote", np.float64),  # v: the weight among the overlapping cells of a level.
        ("fraction", np.float64),  # The share of the parent's base measure that lies here.
        ("seed", np.uint64),  # Each cell draws from a stream of its own, so the order of work is free.
        ("column", np.int64),
        ("child", np.int64),  # NONE in a leaf.
        ("count", np.int64),
        ("due", np.int64),  # A leaf tries to split once it has this many rows.
        ("newest", np.int64),  # A leaf lists its rows, to replay them when it splits.
        ("depth", np.int64),
    ]
)
LINK = np.dtype([("row", np.int32), ("older", np.int32)])
# A cell's φ for the current row is `likelihood` × exp(`log_unit`). The unit is 1 unless floats would run out.
VISIT = np.dtype(
    [("cell", np.int64), ("share", np.float64), ("likelihood", np.float64), ("log_unit", np.float64)]
)
PLAN = np.dtype(
    [
        ("cells_used", np.int64),
        ("links_used", np.int64),
        ("first_column", np.int64),  # The cover cuts `bounds.shape[1]` columns, from this one on.
        ("walk", np.int64),  # Weigh from the deepest cell up, rather than from the root down.
        ("leaf_size", np.int64),  # A leaf splits once it has this many rows,
        ("leaf_growth", np.float64),  # and its rows squared are this share of the rows of its tree.
        ("candidates", np.int64),  # A split is the best of this many random ones.
        ("margin", np.float64),  # The least share of its base measure that a split leaves on each side.
        ("stop_prior", np.float64),
        ("concentration", np.float64),  # Of the Beta prior on a cell's halves; zero if rows are given.
    ]
)

# The fields of the local models that have a line for each cell, and those that even a query writes to.
PER_CELL = frozenset({"roots", "factors", "targets", "experts", "counts", "slopes"})
SCRATCH = frozenset({"chain", "columns", "forecasts"})


class Cover(NamedTuple):
    """Any number of trees in one pool of cells, and the scratch space for one row."""

    plan: Any
    cells: NDArray[Any]
    bounds: Floats  # [cell, column, lower or upper]
    links: NDArray[Any]
    chain: NDArray[Any]  # [level, overlapping tree]: the cells that hold the current row.
    jury: Floats  # [row of a leaf]: its index, then the responses that a split should separate.


def new_cover(columns: range, responses: int, overlap: int, **settings: float) -> Cover:
    """An empty pool for trees that cut `columns`. `settings` are fields of `PLAN`."""
    plan = np.zeros(1, PLAN)[0]
    for name, value in {"first_column": columns.start, **settings}.items():
        plan[name] = value
    return Cover(
        plan,
        cells=np.zeros(0, CELL),
        bounds=np.zeros((0, len(columns), 2)),
        links=np.zeros(0, LINK),
        chain=np.zeros((MAX_DEPTH + 1, overlap), VISIT),
        jury=np.zeros((JURY, 1 + responses)),
    )


def lengthened(array: NDArray[Any], length: int) -> NDArray[Any]:
    """`array`, or if it has fewer than `length` rows, a copy with room to spare."""
    if len(array) >= length:
        return array
    longer = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def with_room(model: Any, cells: int, links: int) -> Any:
    """The same model, with at least this many cells and links unused in its `cover`."""
    cover = model.cover
    cells += cover.plan["cells_used"]
    cover = cover._replace(
        cells=lengthened(cover.cells, cells),
        bounds=lengthened(cover.bounds, cells),
        links=lengthened(cover.links, links + cover.plan["links_used"]),
    )
    return model._replace(
        cover=cover, **{name: lengthened(getattr(model, name), cells) for name in PER_CELL & {*model._fields}}
    )


def trimmed(model: Any) -> Any:
    """The same model, without the unused ends of its arrays."""
    plan, fields = getattr(model, "cover", model).plan, model._asdict()
    used = dict.fromkeys(PER_CELL | {"cells", "bounds"}, plan["cells_used"]) | {"links": plan["links_used"]}
    parts = {name: trimmed(value) for name, value in fields.items() if isinstance(value, tuple)}
    return model._replace(**parts, **{name: fields[name][: used[name]] for name in used.keys() & fields})


def mapped(model: Any, change: Callable[[str, Any], Any]) -> Any:
    """A model with `change(name, value)` in the place of each field, those of its parts included."""
    fields = model._asdict().items()
    return model._make(mapped(v, change) if isinstance(v, tuple) else change(name, v) for name, v in fields)
