"""Change points: where one context tree gives way to another. See docs/change-points.md."""

import math
from typing import Any

import numpy as np

from ctwzip.analysis.changes import placing
from ctwzip.analysis.changes.grid import Grid
from ctwzip.analysis.changes.partitions import (
    MAX_CHANGES,
    Numbers,
    most_changes,
    segments_of,
    weigh_partitions,
)
from ctwzip.analysis.changes.result import ChangePoints, Segment, Solution
from ctwzip.analysis.entropy import LARGE_ALPHABET, MIN_SCORED
from ctwzip.binning import Bins
from ctwzip.errors import InputError, LimitError
from ctwzip.symbols import Alphabet, Symbols, to_symbols
from ctwzip.tree import choose_depth
from ctwzip.tree.checks import central_quantiles, check_count
from ctwzip.tree.prior import check_settings
from ctwzip.tree.stretches import Stretches

__all__ = ["ChangePoints", "Segment", "change_points"]

METHODS = ("auto", "exact", "grid")
MAX_EXACT = 10_000

_AFFORDABLE = 1500  # Scored symbols. The exact method's time is quadratic.
_LEAST_CONTEXTS = 256
# Of data for each change, times the alphabet's size. A tree that has seen less can do worse than a new one,
# and then noise would be cut to shreds.
_SYMBOLS_TO_LEARN = 8
_DEEPEST_CHOICE = 256


def change_points(
    data: Any,
    depth: int | None = None,
    *,
    changes: int | None = None,
    max_changes: int | None = None,
    credibility: float = 0.95,
    method: str = "auto",
    beta: float | None = None,
    alphabet: Alphabet | None = None,
    bins: Bins | None = None,
    bin_width: Any = None,
) -> ChangePoints:
    """Find how many times a sequence's source changes, and where.

    Every number of changes is equally likely beforehand, up to `max_changes` or to what the data can bear;
    `changes` fixes it. `credibility` is that of the intervals. The `method` "exact" sums over all
    segmentations, "grid" takes linear time, and "auto" is exact on short data. `depth` is chosen from the
    data unless it is given. The other arguments are those of `ContextTree` and its `fit`.

    >>> change_points("ab" * 100 + "aabb" * 50, depth=2).locations
    [201]
    """
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}, only {', '.join(METHODS)}")
    central_quantiles(credibility)
    check_settings(0 if depth is None else depth, beta)
    symbols = to_symbols(data, alphabet, bins=bins, bin_width=bin_width)
    depth = _default_depth(symbols, beta) if depth is None else int(depth)
    # In one symbol there would be nothing to learn, and so no evidence against any number of changes.
    if len(symbols.alphabet) == 1:
        symbols = to_symbols(symbols, (*symbols.alphabet, f"not {symbols.alphabet[0]}"))
    stretches = Stretches(symbols.codes, symbols.bounds, depth, max(len(symbols.alphabet), 2), beta)
    if len(stretches) < MIN_SCORED:
        raise InputError(
            f"the data is too short to look for changes: it takes {MIN_SCORED} symbols with {depth:,} "
            f"before them, and there are {len(stretches)}"
        )
    numbers = _numbers(changes, max_changes, len(stretches), stretches.width)
    if method == "auto":
        method = "exact" if len(stretches) <= _AFFORDABLE else "grid"
    solve = _exactly if method == "exact" else _on_a_grid
    return ChangePoints(symbols, stretches, beta, method, solve(stretches, numbers, credibility))


def _default_depth(symbols: Symbols, beta: float | None) -> int:
    """What the whole data needs, but never very shallow: the segments' memories may cancel in the whole.

    On a large alphabet it is also no deeper than the data could fill. Each segment learns its tree anew, and
    the price of a deeper one would hide even the step from prose to a program.
    """
    width, deepest = max(len(symbols.alphabet), 2), _DEEPEST_CHOICE
    if width >= LARGE_ALPHABET:
        deepest = max(int(math.log(max(len(symbols), 1), width)) - 1, 1)
    contexts = min(_LEAST_CONTEXTS, len(symbols) / max(len(symbols.origins), 1) / 8)
    least = int(math.log2(max(contexts, 1)) / math.log2(width))
    return max(choose_depth(symbols, beta, limit=deepest), least)


def _numbers(changes: int | None, max_changes: int | None, n: int, width: int) -> Numbers:
    if changes is not None and max_changes is not None:
        raise InputError("give the number of changes or the most that there may be, not both")
    most = max_changes if changes is None else changes
    if most is None:
        if n < _SYMBOLS_TO_LEARN * width:
            raise InputError(
                f"the data is too short to count its changes: an alphabet of {width:,} takes "
                f"{_SYMBOLS_TO_LEARN * width:,} scored symbols, and there are {n:,}"
            )
        return Numbers(0, n // (_SYMBOLS_TO_LEARN * width), free=True)
    check_count(most, "changes", MAX_CHANGES, least=0)
    if (changes or 0) > most_changes(n):
        raise InputError(f"{n:,} scored symbols have room for {most_changes(n):,} changes, not {changes:,}")
    return Numbers(changes or 0, most, free=False)


def _exactly(stretches: Stretches, numbers: Numbers, credibility: float) -> Solution:
    n = len(stretches)
    if n > MAX_EXACT:
        raise LimitError(f"the exact method takes {MAX_EXACT:,} scored symbols, not {n:,}: use the grid")
    points = np.arange(n + 1)
    segments = segments_of(points, np.ones(n - 1), [stretches.suffixes(0, end) for end in range(1, n + 1)])
    partitions = weigh_partitions(segments, numbers)
    cuts, profiles = placing.settle(stretches, [0, *partitions.best.tolist(), n])
    return Solution(partitions, points[1:], cuts, [profile.interval(credibility) for profile in profiles])


def _on_a_grid(stretches: Stretches, numbers: Numbers, credibility: float) -> Solution:
    n, grid = len(stretches), Grid(stretches, numbers)
    partitions, edges = grid.weigh(), grid.edges
    cuts = [0, *partitions.best.tolist(), n]
    if not grid.skeleton.complete and not numbers.least:
        # The skeleton may have taken memory that it lacks for change, so its changes are only candidates.
        cuts, profiles = placing.settle(stretches, placing.unrefuted(stretches, cuts))
        partitions = weigh_partitions(placing.segments_between(stretches, cuts, profiles), numbers)
        partitions, edges = placing.spread_over(partitions, profiles, n)
        cuts = [0, *partitions.best.tolist(), n]
    cuts, profiles = placing.settle(stretches, cuts)
    return Solution(partitions, edges, cuts, [profile.interval(credibility) for profile in profiles])
