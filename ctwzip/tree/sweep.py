"""The second half of a bulk fit: one sweep over the sorted windows writes every node, children first."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step
from ctwzip.lanes import prefetch
from ctwzip.tree.nodes import ENTRY, NARROW, NO_CHILD, ROOT, SLICE, Tree, edge_symbol, row, wants_full_row
from ctwzip.tree.windows import INDEX_MASK, Contexts, shared_bits, shared_item_bits

_AHEAD = 8
_STATE = np.dtype([(name, np.int64) for name in ("read", "shared", "open", "waiting")])

# A narrow row is gathered in registers, with no branch that depends on the data. Others go through a draft.
Counts = tuple[int, int, int, int]


class Sweep(NamedTuple):
    """Where two sorted neighbours part, a node opens, and all the deeper ones close."""

    state: Any  # Items read; the depth that the last shares with the next; the sizes of the two stacks.
    open: NDArray[np.int64]  # A stack of (depth, where the node's children start in `waiting`).
    waiting: NDArray[np.int32]  # A stack of the nodes whose parent is still open.
    draft: NDArray[Any]  # The row being gathered, indexed by symbol. `symbol` is 1 where it is listed.
    listed: NDArray[np.int32]  # The symbols of the draft, in the order of their arrival.

    @classmethod
    def start(cls, tree: Tree, items: int) -> "Sweep":
        stack = np.zeros((tree.depth + 3, 2), np.int64)
        stack[0, 0] = -1  # Nothing closes this.
        state = np.array([(0, tree.depth, 2 if tree.depth else 1, 0)], _STATE)[0]
        waiting = np.empty(min(items, tree.depth * tree.width) + 1, np.int32)
        draft, listed = np.zeros(max(tree.width, NARROW), ENTRY), np.empty(tree.width + 1, np.int32)
        return cls(state, stack, waiting, draft, listed)


@step
def _note(sweep: Sweep, size: int, symbol: int, count: int) -> int:
    """Add to the draft, and return its new size."""
    entry = sweep.draft[np.uint64(symbol)]
    sweep.listed[np.uint64(size)] = symbol
    size += 1 - int(entry.symbol)
    entry.symbol = 1
    entry.count += count
    return size


@step
def _order_listed(tree: Tree, sweep: Sweep, size: int) -> None:
    if size * size > 4 * tree.width:
        place = 0
        for symbol in range(tree.width):
            sweep.listed[place] = symbol
            place += sweep.draft[symbol].symbol
        return
    for done in range(1, size):
        symbol, place = sweep.listed[done], done
        while place and sweep.listed[place - 1] > symbol:
            sweep.listed[place] = sweep.listed[place - 1]
            place -= 1
        sweep.listed[place] = symbol


@step
def _write_node(tree: Tree, size: int, total: int, depth: int, position: int) -> int:
    """Add the node whose row has just been written."""
    node = tree.used[0] if depth else ROOT
    record = tree.nodes[np.uint64(node)]
    record.top, record.depth, record.position, record.total = 0, depth, position, total
    record.start, record.size, record.spare = tree.used[1], size, 0
    tree.used[0] += depth > 0
    tree.used[1] += size
    return int(node)


@step
def _write_draft(tree: Tree, sweep: Sweep, size: int, depth: int, position: int) -> int:
    """Turn the draft into a node, and clear it."""
    full = wants_full_row(tree, size)
    if full:
        size = tree.width
    elif size > 1:
        _order_listed(tree, sweep, size)
    start, total = tree.used[1], 0
    for place in range(size):
        symbol = place if full else sweep.listed[place]
        drafted, entry = sweep.draft[np.uint64(symbol)], tree.entries[np.uint64(start + place)]
        entry.symbol, entry.count, entry.child = symbol, drafted.count, drafted.child
        total += drafted.count
        drafted.symbol, drafted.count, drafted.child = 0, 0, NO_CHILD
    return _write_node(tree, size, total, depth, position)


@step
def _write_narrow(tree: Tree, counts: Counts, depth: int, position: int) -> int:
    """Write a node with a full row and no children. The next row overwrites what lies past the width."""
    start = np.uint64(tree.used[1])
    for symbol in range(NARROW):
        entry = tree.entries[start + np.uint64(symbol)]
        entry.symbol, entry.count, entry.child = symbol, counts[symbol], NO_CHILD
    return _write_node(tree, tree.width, counts[0] + counts[1] + counts[2] + counts[3], depth, position)


@step
def _plus(counts: Counts, symbol: int, count: int) -> Counts:
    return (
        counts[0] + count * (symbol == 0),
        counts[1] + count * (symbol == 1),
        counts[2] + count * (symbol == 2),
        counts[3] + count * (symbol == 3),
    )


@step
def _close_node(tree: Tree, sweep: Sweep, depth: int, first: int, last: int) -> int:
    """Write the parent of the nodes in waiting[first:last]."""
    size, counts, position = 0, (0, 0, 0, 0), 0
    for place in range(first, last):
        child = sweep.waiting[np.uint64(place)]
        record = tree.nodes[np.uint64(child)]
        record.top, position = depth + 1, record.position
        symbol = edge_symbol(tree, child, depth)
        sweep.draft[np.uint64(symbol)].child = child
        if tree.width <= NARROW:
            for symbol in range(NARROW):  # What lies past the width is dropped below.
                counts = _plus(counts, symbol, tree.entries[np.uint64(record.start + symbol)].count)
            continue
        size = _note(sweep, size, symbol, 0)
        for index in row(tree, child):
            entry = tree.entries[np.uint64(index)]
            size = _note(sweep, size, entry.symbol, entry.count)
    if tree.width > NARROW:
        return _write_draft(tree, sweep, size, depth, position)
    start = tree.used[1]
    for symbol in range(NARROW):
        counts = _plus(counts, symbol, -counts[symbol] * (symbol >= tree.width))
    node = _write_narrow(tree, counts, depth, position)
    for symbol in range(NARROW):
        drafted = sweep.draft[symbol]
        tree.entries[np.uint64(start + symbol)].child, drafted.child = drafted.child, NO_CHILD
    return node


@step
def _fetch_ahead(
    targets: NDArray[np.uint16], windows: NDArray[Any], items: NDArray[np.int64], read: int
) -> None:
    """Sorted windows lie all over memory. A window must arrive before its place in the text is known."""
    if read + 2 * _AHEAD < len(items):
        prefetch(windows, items[np.uint64(read + 2 * _AHEAD)] & INDEX_MASK)
        prefetch(targets, windows[np.uint64(items[np.uint64(read + _AHEAD)] & INDEX_MASK)].position)


@step
def _shared_with_next(contexts: Contexts, windows: NDArray[Any], items: NDArray[np.int64], read: int) -> int:
    """How many symbols of context an item has in common with the next; -1 for the last."""
    if read + 1 == len(items):
        return -1
    first, second = items[np.uint64(read)], items[np.uint64(read + 1)]
    if contexts.context_bits <= 32:
        bits = shared_item_bits(contexts, first, second)
    else:
        bits = shared_bits(
            contexts, windows[first & INDEX_MASK].position, windows[second & INDEX_MASK].position
        )
    return int(np.int64(np.uint32(bits) // np.uint32(contexts.symbol_bits)))


@kernel
def sweep_some(
    tree: Tree,
    sweep: Sweep,
    contexts: Contexts,
    targets: NDArray[np.uint16],
    windows: NDArray[Any],
    items: NDArray[np.int64],
) -> bool:
    """Write nodes until a slice is done or the entries may run out. Returns whether the root is written."""
    state = sweep.state
    read, shared, opened, waiting = state.read, state.shared, state.open, state.waiting
    last_entry = min(tree.used[1] + SLICE, len(tree.entries) - tree.width - NARROW)
    while tree.used[1] <= last_entry:
        if sweep.open[np.uint64(opened - 1), 0] > shared:
            opened -= 1
            first = sweep.open[np.uint64(opened), 1]
            node = _close_node(tree, sweep, sweep.open[np.uint64(opened), 0], first, waiting)
            waiting = first
        else:
            size, counts, shared, position = 0, (0, 0, 0, 0), tree.depth, 0
            while shared == tree.depth:
                _fetch_ahead(targets, windows, items, read)
                window = windows[np.uint64(items[np.uint64(read)] & INDEX_MASK)]
                position, target = window.position, targets[np.uint64(window.position)]
                if tree.width <= NARROW:
                    counts = _plus(counts, target, window.repeats)
                else:
                    size = _note(sweep, size, target, window.repeats)
                read, shared = read + 1, _shared_with_next(contexts, windows, items, read)
            if tree.width <= NARROW:
                node = _write_narrow(tree, counts, tree.depth, position)
            else:
                node = _write_draft(tree, sweep, size, tree.depth, position)
        if node == ROOT:
            return True
        sweep.waiting[np.uint64(waiting)] = node
        sweep.open[np.uint64(opened), 0], sweep.open[np.uint64(opened), 1] = shared, waiting
        opened += sweep.open[np.uint64(opened - 1), 0] < shared
        waiting += 1
    state.read, state.shared, state.open, state.waiting = read, shared, opened, waiting
    return False
