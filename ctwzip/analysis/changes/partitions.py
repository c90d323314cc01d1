"""The posterior over all ways to cut the scored symbols at some given points, by dynamic programming.

The l changes of n symbols have the prior of the even ones among 2l + 1 places drawn without replacement: its
weight is each segment's length less one (the last one's, less two), over C(n - 2, 2l + 1).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import LimitError
from ctwzip.jit import kernel

MAX_CHANGES = 1000

# The count stops once so many numbers in a row are this many nats less probable than the best.
_PATIENCE, _IMPROBABLE = 3, 12.0
_NEGLIGIBLE = 30.0


class Numbers(NamedTuple):
    """The numbers of changes that are equally likely a priori. If `free`, the improbable may be left out."""

    least: int
    most: int
    free: bool


class Segments(NamedTuple):
    """Those that end at point j start at the points just before it: logs[columns[j] : columns[j + 1]]."""

    points: NDArray[np.int64]  # From 0 to the number of symbols.
    log_widths: NDArray[np.float64]  # How many places each point stands for.
    columns: NDArray[np.int64]
    logs: NDArray[np.float64]  # The evidence, times the prior weight.


@dataclass(frozen=True)
class Partitions:
    log_evidences: NDArray[np.float64]  # For each number of changes from 0.
    posterior: NDArray[np.float64]  # Of each number.
    chances: NDArray[np.float64]  # Of a change at each inner point.
    best: NDArray[np.int64]  # The likeliest places of the likeliest number of changes.


def log_weights(lengths: NDArray[Any], last: bool) -> NDArray[np.float64]:
    """The prior weight of segments of these lengths."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.maximum(lengths - 1.0 - last, 0)))


def log_normaliser(n: int, changes: int) -> float:
    return math.lgamma(n - 1) - math.lgamma(2 * changes + 2) - math.lgamma(n - 2 * changes - 2)


def most_changes(n: int) -> int:
    return (n - 3) // 2


def segments_of(
    points: NDArray[np.int64], widths: NDArray[Any], evidences: Sequence[NDArray[np.float64]]
) -> Segments:
    """`evidences` has a column for each point after the first, and `widths` a number for each inner one."""
    logs = np.concatenate(evidences)
    columns = np.cumsum([0, 0, *map(len, evidences)])
    for end, column in enumerate(evidences, 1):
        lengths = points[end] - points[end - len(column) : end]
        logs[columns[end] : columns[end + 1]] += log_weights(lengths, end == len(evidences))
    return Segments(points, np.pad(np.log(widths), 1), columns, logs)


@kernel
def _add_segment(
    segments: Segments, before: NDArray[np.float64], after: NDArray[np.float64], origins: NDArray[np.int32]
) -> None:
    """Row 0 of `before` and `after` sums over the ways to reach each point, and row 1 is the best way."""
    for end in range(1, len(segments.points)):
        logs = segments.logs[segments.columns[end] : segments.columns[end + 1]]
        sums, bests = before[0, end - len(logs) : end], before[1, end - len(logs) : end]
        peak, best, total = -math.inf, -math.inf, 0.0
        for index in range(len(logs)):
            peak = max(peak, sums[index] + logs[index])
            if bests[index] + logs[index] > best:
                best, origins[end] = bests[index] + logs[index], end - len(logs) + index
        for index in range(len(logs)):
            if sums[index] + logs[index] > peak - _NEGLIGIBLE:
                total += math.exp(sums[index] + logs[index] - peak)
        after[0, end], after[1, end] = peak + math.log(total) + segments.log_widths[end], best


@kernel
def _pass_back(
    segments: Segments,
    before: NDArray[np.float64],
    after: NDArray[np.float64],
    ends: NDArray[np.float64],
    starts: NDArray[np.float64],
) -> None:
    """From the chance that a segment ends at each point, the chance that it starts there."""
    for end in range(1, len(segments.points)):
        if ends[end] > math.exp(-_NEGLIGIBLE):
            logs = segments.logs[segments.columns[end] : segments.columns[end + 1]]
            first, scale = end - len(logs), math.log(ends[end]) + segments.log_widths[end] - after[end]
            for index in range(len(logs)):
                log_chance = before[first + index] + logs[index] + scale
                if log_chance > -_NEGLIGIBLE:
                    starts[first + index] += math.exp(log_chance)


def weigh_partitions(segments: Segments, numbers: Numbers) -> Partitions:
    size, n = len(segments.points), int(segments.points[-1])
    reach = np.full((2, size), -np.inf)
    reach[:, 0] = 0
    sums, origins, log_evidences = [reach[0]], [], list[float]()
    for changes in range(min(most_changes(n), size - 2, numbers.most) + 1):
        before, reach = reach, np.full((2, size), -np.inf)
        origins.append(np.zeros(size, np.int32))
        _add_segment(segments, before, reach, origins[-1])
        sums.append(reach[0].copy())
        log_evidences.append(reach[0, -1] - log_normaliser(n, changes))
        if numbers.free and max(log_evidences[-_PATIENCE:]) < max(log_evidences) - _IMPROBABLE:
            break
        if changes > MAX_CHANGES:
            raise too_many_changes()

    logs = np.array(log_evidences)
    allowed = np.where(np.arange(len(logs)) >= numbers.least, logs, -np.inf)
    posterior = np.exp(allowed - allowed.max())
    posterior /= posterior.sum()
    chances, ends = np.zeros(size), np.zeros(size)
    for changes in range(len(logs) - 1, 0, -1):
        ends[-1], starts = posterior[changes], np.zeros(size)
        _pass_back(segments, sums[changes], sums[changes + 1], ends, starts)
        chances, ends = chances + starts, starts
    path = [size - 1]
    for changes in range(posterior.argmax(), 0, -1):
        path.append(origins[changes][path[-1]])
    return Partitions(logs, posterior, chances[1:-1], segments.points[path[:0:-1]])


def too_many_changes() -> LimitError:
    return LimitError(
        f"the data has too many changes (the limit is {MAX_CHANGES:,}): split it, "
        "give a greater depth, or give the most changes to look for"
    )
