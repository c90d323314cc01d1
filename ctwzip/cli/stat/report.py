"""What a subcommand found, and its two forms: tables for people and JSON for programs."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from ctwzip.cli.console import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Some lines of text, without their ends. A generator does its work only if the text is printed.
Block = Iterable[str]


@dataclass(frozen=True)
class Report:
    """`data` is the JSON object. `blocks` are printed with a blank line between them, and stay plain text."""

    data: Mapping[str, Any]
    blocks: Sequence[Block]
    draw: Callable[[], "Figure"] | None = None

    def json(self) -> Iterator[str]:
        yield json.dumps(_jsonable(self.data), allow_nan=False)
        yield "\n"

    def text(self) -> Iterator[str]:
        for index, block in enumerate(self.blocks):
            if index:
                yield "\n"
            for line in block:
                yield (line if line.isprintable() else printable(line)) + "\n"


def facts(values: Mapping[str, object]) -> Iterator[str]:
    """Names and values in two columns. A value of None is left out.

    >>> print(*facts({"Symbols": 12000, "Missing": None, "Bits": 0.5}), sep="|")
    Symbols  12,000|Bits     0.5
    """
    shown = {name: value for name, value in values.items() if value is not None}
    width = max(map(len, shown), default=0)
    return (f"{name:{width}}  {cell(value)}" for name, value in shown.items())


def table(
    header: Sequence[object], rows: Iterable[Sequence[object]], decimals: int | None = None
) -> Iterator[str]:
    """Aligned columns under a header: numbers to the right, and the rest to the left."""
    values = list(rows)
    numeric = [any(isinstance(row[index], Real) for row in values) for index in range(len(header))]
    texts = [[cell(value, decimals) for value in row] for row in (header, *values)]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        cells = zip(row, gaps, numeric, strict=True)
        yield "  ".join(gap + text if right else text + gap for text, gap, right in cells).rstrip()


def cell(value: object, decimals: int | None = None) -> str:
    """A value as people read it: thousands apart, and `decimals` places or else six significant digits."""
    if isinstance(value, bool | np.bool_) or not isinstance(value, Real):
        return "" if value is None else printable(value)
    if isinstance(value, Integral) or 1e6 <= abs(float(value)) < 1e15:
        return f"{round(value):,}"
    return f"{value:,.6g}" if decimals is None else f"{value:,.{decimals}f}"


def listing(labels: Sequence[object], most: int = 12) -> str:
    """How many labels there are, and the first of them.

    >>> listing("ACGT", most=3)
    '4 (A, C, G, ...)'
    """
    return f"{len(labels):,} ({', '.join(map(str, labels[:most]))}{', ...' * (len(labels) > most)})"


def _jsonable(value: Any) -> Any:
    """Plain Python values. JSON has no NaN or infinity: they become null."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "biu" or (value.dtype.kind == "f" and np.isfinite(value).all()):
            return value.tolist()
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
