"""Estimate the density of columns of real numbers, or of one column given others.

By default it takes every column of numbers, apart from those that are given. Rows with a missing value are
left out. The plot shows the first two columns, or the column against the first that is given.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import working
from ctwzip.cli.stat.report import Block, Report, facts, listing, table
from ctwzip.errors import InputError
from ctwzip.plot.density import Floats, plot_curve, plot_surface, span
from ctwzip.readers import Table, read_table
from ctwzip.readers.source import naming

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAST_ROWS = 4
_HEADINGS = {"log_density": "Its natural log", "low": "90% from", "high": "to"}
_TABLE_LEVELS = np.linspace(0.05, 0.95, 10)
_CURVE_POINTS, _SURFACE_POINTS = 1000, 150


@dataclass(frozen=True)
class _Columns:
    """The complete rows of a table: first the given columns, then those whose density is wanted."""

    names: list[str]
    given: int
    rows: Floats
    seed: int

    def fit(self) -> Any:
        from ctwzip.covers import CoverConditionalDensity, CoverDensity

        if self.given:
            return CoverConditionalDensity(random_state=self.seed).fit(self.rows[:, :-1], self.rows[:, -1])
        return CoverDensity(random_state=self.seed).fit(self.rows)

    def drawn(self) -> "_Columns":
        kept = [0, -1] if self.given else [0, 1][: len(self.names)]
        return _Columns([self.names[i] for i in kept], min(self.given, 1), self.rows[:, kept], self.seed)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a CSV or TSV table, also as .gz or .ctw; - for standard input")
    many: dict[str, Any] = {"action": "append", "default": []}
    add(
        "--column",
        **many,
        help="a column whose density is wanted: its name, or its number from 1; repeatable",
    )
    add("--given", **many, metavar="COLUMN", help="a column to condition on; repeatable")
    add(
        "--at",
        **many,
        type=_point,
        metavar="X[,X...]",
        help="a point to report on: a value for each column, or each given one (default: some rows)",
    )
    arguments.add_plot_option(parser, "the density")
    arguments.add_seed_option(parser)
    arguments.add_table_options(parser)


def run(options: Namespace) -> Report:
    source = read_table(
        options.file, options.given + options.column, header=options.header, separator=options.separator
    )
    given = [source.index(column) for column in options.given]
    chosen = given + ([source.index(column) for column in options.column] or _other_columns(source, given))
    columns, incomplete = _read(source, chosen, len(given), options.seed)
    points = _points(columns, options.at)
    with working("Fitting"), naming(source.name):
        model = columns.fit()
        nats = model.entropy()
        results = _results(model, columns, points)

    names, count, bits = columns.names, columns.given, nats / np.log(2)
    read_as = source.describe([index + 1 for index in chosen])
    skipped = [] if options.column else [name for i, name in enumerate(source.names) if i not in chosen]
    data = {
        "columns": names[count:],
        "given": names[:count],
        "n": len(columns.rows),
        "nats": nats,
        "bits": bits,
        "points": points,
        **results,
        "input": {"file": source.name, "read_as": read_as, "missing": incomplete, "skipped_columns": skipped},
    }
    summary = {
        "File": source.name,
        "Read as": read_as,
        "Rows": len(columns.rows),
        "Incomplete rows": incomplete or None,
        "Not numbers": ", ".join(skipped) or None,
        "Density of": ", ".join(names[count:]),
        "Given": ", ".join(names[:count]) or None,
        "Entropy": f"{bits:.4f} bits ({nats:.4f} nats) a row, differential",
    }
    header = [*names[: points.shape[1]], *(_HEADINGS.get(name, name.capitalize()) for name in results)]
    blocks: list[Block] = [
        facts(summary),
        table(header, np.column_stack([points, *results.values()]).tolist()),
    ]
    return Report(data, blocks, lambda: _draw(columns, model))


def _point(text: str) -> list[float]:
    with suppress(ValueError):
        if np.isfinite(point := [float(value) for value in text.split(",")]).all():
            return point
    raise ArgumentTypeError(f"expected numbers with commas between them, not {text!r}")


def _other_columns(source: Table, given: list[int]) -> list[int]:
    others = [index for index in range(len(source.names)) if index not in given]
    try:
        found = [index for index in others if source.holds_numbers(index + 1)]
    except InputError as error:
        raise InputError(f"{error}; or choose the columns with --column") from None
    if not found:
        raise InputError(
            f"{source.name}: no {'other ' * bool(given)}column holds numbers: {source.listing()}"
        )
    return found


def _read(source: Table, chosen: list[int], given: int, seed: int) -> tuple[_Columns, int]:
    """The chosen columns, and how many rows were left out."""
    names = [source.names[index] for index in chosen]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"{source.name}: a column is named twice among {listing(names)}")
    if given and len(chosen) > given + 1:
        raise InputError(f"{source.name}: --given needs one --column, out of {listing(names[given:])}")
    rows = source.numbers([index + 1 for index in chosen])
    complete = rows[~np.isnan(rows).any(axis=1)]
    if len(complete) < _LEAST_ROWS:
        raise InputError(f"{source.name}: a density needs {_LEAST_ROWS} complete rows, not {len(complete)}")
    if not np.isfinite(complete).all():
        name = names[int(np.isinf(complete).any(axis=0).argmax())]
        raise InputError(f"{source.name}: column {name!r} has an infinite value")
    return _Columns(names, given, complete, seed % 2**32), len(rows) - len(complete)


def _points(columns: _Columns, asked: list[list[float]]) -> Floats:
    """The points asked for, or else rows spread along the first column."""
    names = columns.names[: columns.given or None]
    if any(len(point) != len(names) for point in asked):
        raise InputError(f"--at needs one value for each column of {listing(names)}")
    if asked:
        return np.array(asked)
    spread = np.argsort(columns.rows[:, 0], kind="stable")[(_TABLE_LEVELS * len(columns.rows)).astype(int)]
    return np.unique(columns.rows[spread, : len(names)], axis=0)


def _results(model: Any, columns: _Columns, points: Floats) -> dict[str, NDArray[Any]]:
    if not columns.given:
        scores = model.score_samples(points)
        return {"density": np.exp(scores), "log_density": scores}
    low, high = model.predict_interval(points, 0.9).T
    return {"mean": model.predict(points), "median": model.quantiles(points, 0.5), "low": low, "high": high}


def _draw(columns: _Columns, model: Any) -> "Figure":
    drawn = columns.drawn()
    if len(drawn.names) < len(columns.names):
        model = drawn.fit()
    if len(drawn.names) == 1:
        grid = span(drawn.rows[:, 0], _CURVE_POINTS)
        return plot_curve(grid, np.exp(model.score_samples(grid[:, None])), drawn.rows[:, 0], drawn.names[0])
    x = span(drawn.rows[:, 0], _SURFACE_POINTS, margin=0.0 if drawn.given else 0.1)
    y = span(drawn.rows[:, 1], _SURFACE_POINTS)
    if drawn.given:
        density = model.density(x[:, None], y).T
    else:
        density = np.exp(model.score_samples(np.dstack(np.meshgrid(x, y)).reshape(-1, 2))).reshape(len(y), -1)
    return plot_surface(
        x, y, density, drawn.rows, (drawn.names[0], drawn.names[1]), conditional=bool(drawn.given)
    )
