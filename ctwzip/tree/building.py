"""Filling a tree in bulk, on this machine or in shards on an executor."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.errors import LimitError
from ctwzip.tree.nodes import MAX_ENTRIES, MAX_SYMBOLS, NARROW, Tree, empty_tree, grown
from ctwzip.tree.sweep import Sweep, sweep_some
from ctwzip.tree.windows import count_windows, pack, sort_windows
from ctwzip.workers import ordered_map

SHARD_SYMBOLS = 1 << 22

_PASSES = _COUNTING, _SORTING, _SWEEPING = range(3)


class _Shard(NamedTuple):
    """A stretch of the data. It starts with the last `depth` symbols of the shard before, as context."""

    start: int
    text: NDArray[np.uint16]
    targets: NDArray[np.uint16] | None
    known: NDArray[np.int16]
    depth: int
    width: int


class _Meter:
    """Reports the shares done of the passes as counts of symbols, which add up to the text's length."""

    def __init__(self, length: int, progress: Callable[[int], None] | None) -> None:
        self._length, self._progress, self._reported = length, progress, 0

    def reach(self, current_pass: int, share: float) -> None:
        done = int(self._length * (current_pass + share) / len(_PASSES))
        if self._progress and done > self._reported:
            self._progress(done - self._reported)
            self._reported = done


def build(
    text: NDArray[np.uint16],
    known: NDArray[np.int16],
    depth: int,
    width: int,
    *,
    targets: NDArray[np.uint16] | None = None,
    outcomes: int | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Tree:
    """The tree of the positions where `known` is `depth`. It keeps `text`, whose symbols are below `width`.

    It counts the text's own symbols or, to predict another series from its contexts, `targets`: one for each
    position, below `outcomes`, which is at most `width`.
    """
    check_length(len(text))
    contexts, counted = pack(text, depth, width), text if targets is None else targets
    meter = _Meter(len(text), progress)
    if (executor is None and threads in (None, 1)) or not len(text):
        windows = count_windows(contexts, counted, known, partial(meter.reach, _COUNTING))
    else:
        windows = _count_in_shards(_Shard(0, text, targets, known, depth, width), executor, threads, meter)
    tree = empty_tree(text, depth, width, outcomes or width, len(windows))
    if len(windows):
        items = sort_windows(contexts, windows, partial(meter.reach, _SORTING))
        sweep = Sweep.start(tree, len(windows))
        while not sweep_some(tree, sweep, contexts, counted, windows, items):
            meter.reach(_SWEEPING, sweep.state["read"] / len(items))
            if tree.used[1] + width + NARROW > len(tree.entries):
                tree = with_more_entries(tree)
    meter.reach(_SWEEPING, 1)
    return tree


def check_length(symbols: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise LimitError(f"{symbols:,} symbols are past the limit of {MAX_SYMBOLS:,} for one tree")


def with_more_entries(tree: Tree, limit: int = MAX_ENTRIES) -> Tree:
    if len(tree.entries) >= limit:
        raise LimitError(f"the tree needs more than {limit:,} counts: use a smaller depth")
    return tree._replace(entries=grown(tree.entries, tree.used[1], min(2 * len(tree.entries), limit)))


def _count_in_shards(
    whole: _Shard, executor: Executor | None, threads: int | None, meter: _Meter
) -> NDArray[Any]:
    parts = []
    for part in ordered_map(_count_shard, _shards(whole), executor=executor, workers=threads):
        parts.append(part)
        meter.reach(_COUNTING, min(len(parts) * SHARD_SYMBOLS / len(whole.text), 1))
    return np.concatenate(parts)


def _shards(whole: _Shard) -> Iterator[_Shard]:
    for first_scored in range(0, len(whole.text), SHARD_SYMBOLS):
        part = slice(max(first_scored - whole.depth, 0), first_scored + SHARD_SYMBOLS)
        known = whole.known[part].copy()
        known[: first_scored - part.start] = 0
        targets = None if whole.targets is None else whole.targets[part]
        yield whole._replace(start=part.start, text=whole.text[part], targets=targets, known=known)


def _count_shard(shard: _Shard) -> NDArray[Any]:
    # An array that came over a network may be read-only, which would compile each kernel again.
    text, known = np.require(shard.text, requirements="W"), np.require(shard.known, requirements="W")
    targets = text if shard.targets is None else np.require(shard.targets, requirements="W")
    windows = count_windows(pack(text, shard.depth, shard.width), targets, known, lambda _: None).copy()
    windows["position"] += shard.start
    return windows
