"""The arrays of a path-compressed context tree, and the steps that read them.

A *context* is the symbols before a position, most recent first. Only the root, the contexts where the data
branches, and those of full depth have a node. A node stands for a whole *edge*: the contexts of lengths
`top` to `depth` that lead to it, which all have the same counts. It spells them by pointing into the text.

Each node has a *row* of entries, sorted by symbol. An entry holds two separate facts about its symbol: how
often it came next, and which node extends the context by it. A row may list symbols that have neither.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import kernel, step

ROOT = 0
NO_CHILD = 0  # The root is no node's child.
NARROW = 4  # For so few symbols a full row costs less than a search.
MAX_DEPTH = 10_000
MAX_SYMBOLS = 1 << 29
MAX_ENTRIES = (1 << 31) - 1
# Kernels return to Python after about this many nodes or symbols, so that Ctrl-C is heard.
SLICE = 1 << 20

NODE = np.dtype(
    [
        ("top", np.int16),  # One more than the parent's depth; 0 at the root.
        ("depth", np.int16),
        ("position", np.int32),  # The context is text[position - 1], text[position - 2], ...
        ("total", np.int32),  # The sum of the row's counts.
        ("start", np.int32),  # The row is entries[start : start + size], with `spare` free slots after it.
        ("size", np.int32),
        ("spare", np.int32),
    ]
)
ENTRY = np.dtype([("symbol", np.int32), ("count", np.int32), ("child", np.int32)])


class Tree(NamedTuple):
    nodes: NDArray[Any]
    entries: NDArray[Any]
    used: NDArray[np.int64]  # How many nodes, and how many entries: the arrays have room for more.
    text: NDArray[np.uint16]  # The symbols that contexts are made of.
    depth: int
    width: int  # Symbols are below this. A row of this size is *full*, and is indexed directly.
    outcomes: int  # Counted symbols are below this: `width`, unless one series is predicted from another.


def empty_tree(text: NDArray[np.uint16], depth: int, width: int, outcomes: int, room: int = 64) -> Tree:
    """A root with no counts, and room for the nodes of `room` different contexts."""
    nodes = np.empty(2 * room + 2, NODE)
    nodes[ROOT] = 0
    entries = np.empty(min(2 * min(width, NARROW) * room + 8 * width, MAX_ENTRIES), ENTRY)
    return Tree(nodes, entries, np.array([1, 0], np.int64), text, depth, width, outcomes)


def grown(array: NDArray[Any], used: int, capacity: int) -> NDArray[Any]:
    """A longer array that starts with the first `used` items of this one."""
    longer = np.empty((capacity, *array.shape[1:]), array.dtype)
    longer[:used].view(np.uint8)[...] = array[:used].view(np.uint8)  # numpy copies records field by field.
    return longer


@step
def row(tree: Tree, node: int) -> range:
    """The indices of a node's entries."""
    record = tree.nodes[np.uint64(node)]
    return range(record.start, record.start + record.size)


@step
def wants_full_row(tree: Tree, size: int) -> bool:
    return size > 1 and (tree.width <= NARROW or 2 * size > tree.width)


@step
def seek(tree: Tree, node: int, symbol: int) -> tuple[int, bool]:
    """Where a symbol's entry is, or belongs, in a node's row; and whether it is there."""
    record = tree.nodes[np.uint64(node)]
    if record.size == tree.width:
        return record.start + symbol, True
    low = np.int64(record.start)
    high = end = low + record.size
    while low < high:
        middle = (low + high) >> 1
        if tree.entries[middle].symbol < symbol:
            low = middle + 1
        else:
            high = middle
    return int(low), low < end and tree.entries[low].symbol == symbol


@step
def count_of(tree: Tree, node: int, symbol: int) -> int:
    """How often `symbol` came after the node's context."""
    index, found = seek(tree, node, symbol)
    return tree.entries[index].count if found else 0


@step
def child_of(tree: Tree, node: int, symbol: int) -> int:
    """The node whose edge extends this node's context by `symbol`, or `NO_CHILD`."""
    index, found = seek(tree, node, symbol)
    return tree.entries[index].child if found else NO_CHILD


@step
def edge_symbol(tree: Tree, node: int, length: int) -> int:
    """The symbol that follows the first `length` of the node's context, for `length` below its depth."""
    return np.int64(tree.text[np.uint64(tree.nodes[np.uint64(node)].position - 1 - length)])  # type: ignore[return-value]


@step
def extend(tree: Tree, node: int, length: int, symbol: int) -> int:
    """From the context of `length` symbols on a node's edge, the node of that context plus `symbol`.

    Gives `NO_CHILD` if the longer context was never seen.
    """
    if length == tree.nodes[node].depth:
        return child_of(tree, node, symbol)
    return node if edge_symbol(tree, node, length) == symbol else NO_CHILD


@kernel
def find_nodes(
    tree: Tree, symbols: NDArray[np.int64], lengths: NDArray[np.int64], found: NDArray[np.int64]
) -> None:
    """The node of each context, or -1 if it was never seen. The contexts lie end to end in `symbols`."""
    start = 0
    for index in range(len(lengths)):
        node = ROOT
        for length in range(lengths[index]):
            node = extend(tree, node, length, symbols[start + length])
            if node == NO_CHILD:
                node = -1
                break
        found[index] = node
        start += lengths[index]


@kernel
def _list_children(tree: Tree, order: NDArray[np.int32], start: int, stop: int, listed: int) -> int:
    """Fill `order` from its end, breadth first, with the children of the nodes listed `start` to `stop`."""
    last = len(order) - 1
    for place in range(start, stop):
        for index in row(tree, order[last - place]):
            if tree.entries[index].child != NO_CHILD:
                order[last - listed] = tree.entries[index].child
                listed += 1
    return listed


def bottom_up(tree: Tree, as_built: bool = False) -> NDArray[np.int32]:
    """Every node, each after all its children. A tree just as `build` left it needs no search."""
    order = np.arange(1, tree.used[0] + 1, dtype=np.int32)
    order[-1], listed = ROOT, 1
    for start in range(0, 0 if as_built else len(order), SLICE):
        listed = _list_children(tree, order, start, min(start + SLICE, len(order)), listed)
    return order


@kernel
def _fill_known(bounds: NDArray[np.int64], depth: int, carried: int, known: NDArray[np.int16]) -> None:
    for run in range(len(bounds) - 1):
        start, stop = bounds[run], bounds[run + 1]
        before = carried if run == 0 else 0
        for offset in range(min(stop - start, depth - before)):
            known[start + offset] = before + offset


def known_context(bounds: NDArray[np.int64], depth: int, carried: int = 0) -> NDArray[np.int16]:
    """How many symbols of context each position has, `depth` at most. Those with all are *scored*.

    `carried` symbols come before the first run.
    """
    known = np.full(bounds[-1], depth, np.int16)
    _fill_known(bounds, depth, carried, known)
    return known
