"""The first half of a bulk fit: count the windows of a text, and sort them by context.

A *window* is a scored position: its context, and the symbol that came next. The text is packed so that each
context is a string of bits, most recent symbol first, which is read 32 bits at a time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.tree.nodes import SLICE

WINDOW = np.dtype([("position", np.int32), ("repeats", np.int32)])
# An item of the sort is 32 bits of a window's context, above the window's index.
INDEX_BITS = 31
INDEX_MASK = (1 << INDEX_BITS) - 1

_MOST_CELLS = 1 << 22
_CACHE_BITS = 19
_HASHED_BITS = 256
_HASH_FACTOR = -0x61C8864680B583EB
_TRIAL = 1 << 16  # Windows in one call. After a call that finds few repeats, several do not look for any.
_DIGIT_BITS = 11
_FEW = 24  # So few items are sorted by insertion.

Reached = Callable[[float], None]  # Told, between slices, what share of a pass is done.


class Contexts(NamedTuple):
    text: NDArray[np.uint16]
    depth: int
    width: int
    words: NDArray[np.uint32]  # A word of padding, then the symbols, from the low bits up.
    symbol_bits: int
    context_bits: int


@kernel
def _pack(text: NDArray[np.uint16], symbol_bits: int, words: NDArray[np.uint32]) -> None:
    pending, filled, word = 0, 0, 1
    for symbol in text:
        pending |= int(np.int64(symbol)) << filled
        filled += symbol_bits
        if filled >= 32:
            words[word] = pending
            pending, filled, word = pending >> 32, filled - 32, word + 1
    words[word] = pending


def pack(text: NDArray[np.uint16], depth: int, width: int) -> Contexts:
    symbol_bits = max(1, (width - 1).bit_length())
    words = np.zeros(len(text) * symbol_bits // 32 + 2, np.uint32)
    _pack(text, symbol_bits, words)
    return Contexts(text, depth, width, words, symbol_bits, depth * symbol_bits)


@step
def _bits_at(contexts: Contexts, position: int, offset: int) -> int:
    """32 bits of a position's context, from `offset` on, with zeros past its end."""
    end = position * contexts.symbol_bits - offset
    word = np.uint64(end >> 5)
    pair = np.int64(contexts.words[word + np.uint64(1)]) << 32 | np.int64(contexts.words[word])
    excess = max(offset + 32 - contexts.context_bits, 0)
    return int(pair >> (end & 31) & (0xFFFFFFFF >> excess << excess))


@step
def shared_bits(contexts: Contexts, first: int, second: int) -> int:
    """How many bits the contexts of two positions have in common."""
    offset = 0
    while offset < contexts.context_bits:
        difference = _bits_at(contexts, first, offset) ^ _bits_at(contexts, second, offset)
        if difference:
            return int(offset + leading_zeros(difference) - 32)
        offset += 32
    return contexts.context_bits


@step
def shared_item_bits(contexts: Contexts, first: int, second: int) -> int:
    """The same from two sorted items, if their 32 bits are the whole context."""
    return int(min(leading_zeros((first ^ second) >> INDEX_BITS) - 32, contexts.context_bits))


@step
def _cache_slot(contexts: Contexts, position: int, target: int, cache_bits: int) -> np.uint64:
    digest, offset = np.int64(target) << 32, 0
    while True:
        digest = (digest ^ _bits_at(contexts, position, offset)) * _HASH_FACTOR
        offset += 32
        if offset >= min(contexts.context_bits, _HASHED_BITS):
            return np.uint64(digest) >> np.uint64(64 - cache_bits)
        digest ^= digest >> 32


@kernel
def _count(
    contexts: Contexts,
    targets: NDArray[np.uint16],
    known: NDArray[np.int16],
    start: int,
    cache: NDArray[np.int32],
    cache_bits: int,
    windows: NDArray[Any],
    listed: int,
) -> int:
    """List the windows of a trial. One that `cache` remembers adds to the repeats of its earlier copy."""
    for position in range(start, min(start + _TRIAL, len(known))):
        if known[np.uint64(position)] < contexts.depth:
            continue
        if cache_bits:
            target = targets[np.uint64(position)]
            slot = _cache_slot(contexts, position, target, cache_bits)
            if cache[slot]:
                earlier = windows[np.uint64(cache[slot] - 1)]
                same_context = shared_bits(contexts, position, earlier.position) == contexts.context_bits
                if same_context and targets[np.uint64(earlier.position)] == target:
                    earlier.repeats += 1
                    continue
            cache[slot] = listed + 1
        windows[np.uint64(listed)].position = position
        windows[np.uint64(listed)].repeats = 1
        listed += 1
    return listed


@kernel
def _tabulate(
    text: NDArray[np.uint16],
    targets: NDArray[np.uint16],
    known: NDArray[np.int16],
    depth: int,
    width: int,
    table: NDArray[Any],
) -> None:
    """Count each window in its own cell, whose index is the window read as a number in base `width`."""
    context = 0
    for position in range(len(text)):
        if known[position] == depth:
            cell = table[np.uint64(context + targets[position])]
            cell.position = position
            cell.repeats += 1
        oldest = text[np.uint64(position - depth)] if position >= depth else 0
        context = context * width + (text[position] * width - oldest * len(table))


def count_windows(
    contexts: Contexts, targets: NDArray[np.uint16], known: NDArray[np.int16], reached: Reached
) -> NDArray[Any]:
    """The windows with their repeats. Equal windows are merged where that is cheap, which is not always."""
    cells = contexts.width ** min(contexts.depth + 1, 32)
    if cells <= min(len(known), _MOST_CELLS):
        table = np.zeros(cells, WINDOW)
        _tabulate(contexts.text, targets, known, contexts.depth, contexts.width, table)
        return table.take(np.flatnonzero(table["repeats"]))
    cache_bits = min(_CACHE_BITS, len(known).bit_length() + 1)
    cache, windows = np.zeros(1 << cache_bits, np.int32), np.empty(len(known), WINDOW)
    listed = rest = 0
    for start in range(0, len(known), _TRIAL):
        reached(start / len(known))
        before = listed
        listed = _count(contexts, targets, known, start, cache, 0 if rest else cache_bits, windows, listed)
        rest = rest - 1 if rest else 7 * (listed - before > 0.9 * _TRIAL)
    return windows[:listed]


class _Sort(NamedTuple):
    """A radix sort from the top digit down. A task is a stretch of items whose contexts agree so far."""

    items: NDArray[np.int64]
    scratch: NDArray[np.int64]
    tasks: NDArray[np.int32]  # A stack of (start, stop, offset of the bits that the items hold).
    ends: NDArray[np.int32]  # Of each digit's bucket.


@step
def _push(sort: _Sort, pending: int, start: int, stop: int, offset: int) -> int:
    sort.tasks[pending, 0], sort.tasks[pending, 1], sort.tasks[pending, 2] = start, stop, offset
    return pending + (stop - start > 1)


@step
def _sort_few(items: NDArray[np.int64]) -> None:
    for sorted_count in range(1, len(items)):
        item, place = items[sorted_count], sorted_count
        while place and items[place - 1] > item:
            items[place] = items[place - 1]
            place -= 1
        items[place] = item


@step
def _distribute(sort: _Sort, items: NDArray[np.int64], shift: int, digits: int) -> None:
    """Order the items by one digit, and leave each bucket's end in `sort.ends`."""
    for digit in range(digits):
        sort.ends[digit] = 0
    for item in items:
        sort.ends[np.uint64(item >> shift & digits - 1)] += 1
    start = 0
    for digit in range(digits):
        start, sort.ends[digit] = start + sort.ends[digit], start
    for index in range(len(items)):
        sort.scratch[index] = items[index]
    for item in sort.scratch[: len(items)]:
        bucket = np.uint64(item >> shift & digits - 1)
        items[np.uint64(sort.ends[bucket])] = item
        sort.ends[bucket] += 1


@kernel
def _sort_some(sort: _Sort, contexts: Contexts, windows: NDArray[Any], pending: int) -> int:
    work = 0
    while pending and work < 8 * SLICE:
        pending -= 1
        start, stop, offset = sort.tasks[pending, 0], sort.tasks[pending, 1], sort.tasks[pending, 2]
        items, more_bits = sort.items[start:stop], offset + 32 < contexts.context_bits
        work += len(items)
        varying = 0
        for place in range(len(items)):
            varying |= (items[place] ^ items[0]) >> INDEX_BITS
        if not varying:
            if more_bits:
                for place in range(len(items)):
                    index = items[place] & INDEX_MASK
                    bits = _bits_at(contexts, windows[index].position, offset + 32)
                    items[place] = bits << INDEX_BITS | index
                pending = _push(sort, pending, start, stop, offset + 32)
        elif len(items) <= _FEW:
            _sort_few(items)
            first = 0
            for place in range(1, len(items) + 1 if more_bits else 0):
                if place == len(items) or (items[place] ^ items[first]) >> INDEX_BITS:
                    pending, first = _push(sort, pending, start + first, start + place, offset), place
        else:
            top = 64 - leading_zeros(varying)
            shift = max(top - min(_DIGIT_BITS, 65 - leading_zeros(len(items))), 0)
            while not varying >> shift & 1:
                shift += 1
            _distribute(sort, items, INDEX_BITS + shift, 1 << top - shift)
            if more_bits or varying & (1 << shift) - 1:
                first = 0
                for end in sort.ends[: 1 << top - shift]:
                    pending, first = _push(sort, pending, start + first, start + end, offset), end
    return pending


def sort_windows(contexts: Contexts, windows: NDArray[Any], reached: Reached) -> NDArray[np.int64]:
    """Items in the order of their contexts. `item & INDEX_MASK` is an index into `windows`."""
    size = len(windows)
    tasks, ends = np.empty((size // 2 + 1, 3), np.int32), np.empty(1 << _DIGIT_BITS, np.int32)
    sort = _Sort(np.arange(size, dtype=np.int64), np.empty(size, np.int64), tasks, ends)
    tasks[0], pending = (0, size, -32), 1
    while pending:
        reached(1 - tasks[pending - 1, 1] / size)  # The items are finished from the last one back.
        pending = _sort_some(sort, contexts, windows, pending)
    return sort.items
