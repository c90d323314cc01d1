"""Predicting and learning one symbol: the steps that sequential prediction and exact coding share.

Each node above full depth keeps the posterior *odds* that a tree which reaches its edge stops on it. The
steps use only IEEE + - * /, in the order that docs/exact-coding.md fixes: the coder's bits depend on them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctwzip.jit import step
from ctwzip.tree.nodes import NO_CHILD, ROOT, Tree, child_of, edge_symbol, row, seek, wants_full_row
from ctwzip.tree.prior import SCALE_BITS

NOWHERE = -1
_SCALE = 2.0**SCALE_BITS
_LARGE = 2.0 ** (SCALE_BITS // 2)
_NEGLIGIBLE = 2.0**-64

# A level of the path: its node, the chances of stopping there and of going on, 1 / (total + m/2), and what
# each of its counts adds to a prediction.
LEVEL = np.dtype([("node", np.int64), *((name, np.float64) for name in ("stop", "go", "unit", "weight"))])

Odds = tuple[float, float]  # fraction * 2**(SCALE_BITS * scale), the fraction in [1 / _LARGE, _LARGE).


class Walker(NamedTuple):
    odds: NDArray[np.float64]  # For each node.
    prior_odds: NDArray[np.float64]  # For an edge of each length.
    path: NDArray[Any]  # The levels of the last walk, from the root down.


@step
def _normalised(fraction: float, scale: float) -> Odds:
    while fraction >= _LARGE:
        fraction, scale = fraction * (1 / _SCALE), scale + 1
    while fraction < 1 / _LARGE:
        fraction, scale = fraction * _SCALE, scale - 1
    return fraction, scale


@step
def _times(first: Odds, second: Odds) -> Odds:
    return _normalised(first[0] * second[0], first[1] + second[1])


@step
def _over(first: Odds, second: Odds) -> Odds:
    return _normalised(first[0] / second[0], first[1] - second[1])


@step
def _one_plus(odds: Odds) -> Odds:
    if odds[1] == 0:
        return 1 + odds[0], 0.0
    return odds if odds[1] > 0 else (1.0, 0.0)


@step
def _read(table: NDArray[np.float64], index: int) -> Odds:
    return table[np.uint64(index), 0], table[np.uint64(index), 1]


@step
def _write(table: NDArray[np.float64], index: int, odds: Odds) -> None:
    table[np.uint64(index), 0], table[np.uint64(index), 1] = odds


@step
def _cut_odds(tree: Tree, walker: Walker, node: int, cut: int) -> tuple[Odds, Odds]:
    """The odds of the two parts of a node's edge, were it cut below the context of length `cut`."""
    record = tree.nodes[node]
    upper = _read(walker.prior_odds, cut - record.top + 1)
    if record.depth == tree.depth:
        return upper, upper  # A node of full depth has no use for odds.
    ratio = _over(_read(walker.odds, node), _read(walker.prior_odds, record.depth - record.top + 1))
    lower_prior = _read(walker.prior_odds, record.depth - cut)
    lower = _times(ratio, lower_prior)
    return _over(_times(_times(upper, ratio), _one_plus(lower_prior)), _one_plus(lower)), lower


@step
def _set_chances(walker: Walker, level: int, odds: Odds) -> None:
    place = walker.path[np.uint64(level)]
    if odds[1] == 0:
        place.go = 1 / (1 + odds[0])
        place.stop = odds[0] * place.go
    else:
        place.stop, place.go = (1.0, 0.0) if odds[1] > 0 else (0.0, 1.0)


@step
def descend(tree: Tree, walker: Walker, history: NDArray[np.uint16], end: int, known: int) -> tuple[int, int]:
    """Follow the context of the `known` symbols before history[end], and note the path.

    Returns its number of levels, and the length at which the context leaves the tree, or `NOWHERE`.
    """
    node, levels = ROOT, 0
    while True:
        record, place = tree.nodes[np.uint64(node)], walker.path[np.uint64(levels)]
        place.node, place.unit = node, 1 / (record.total + 0.5 * tree.outcomes)
        for length in range(record.top, min(record.depth, known)):
            if history[np.uint64(end - 1 - length)] != edge_symbol(tree, node, length):
                _set_chances(walker, levels, _cut_odds(tree, walker, node, length)[0])
                return levels + 1, length
        if record.depth >= known:
            place.stop, place.go = 1.0, 0.0
            return levels + 1, NOWHERE
        _set_chances(walker, levels, _read(walker.odds, node))
        levels += 1
        node = child_of(tree, node, np.int64(history[np.uint64(end - 1 - record.depth)]))  # type: ignore[arg-type]
        if node == NO_CHILD:
            return levels, np.int64(record.depth)  # type: ignore[return-value]


@step
def mix_levels(tree: Tree, walker: Walker, levels: int) -> tuple[int, float]:
    """Give each level its weight. Returns how many levels matter, and the *floor*.

    A symbol's chance is the floor, plus each of those levels' weight times its count of the symbol.
    """
    reach, weights, mixed = 1.0, 0.0, 0
    while mixed < levels and reach >= _NEGLIGIBLE:
        place = walker.path[np.uint64(mixed)]
        place.weight = reach * place.stop * place.unit
        weights, reach, mixed = weights + place.weight, reach * place.go, mixed + 1
    return mixed, 0.5 * weights + reach / tree.outcomes


@step
def predict(tree: Tree, walker: Walker, levels: int, chances: NDArray[np.float64]) -> None:
    """The chance of each next symbol, after `descend`."""
    mixed, floor = mix_levels(tree, walker, levels)
    for symbol in range(tree.outcomes):
        chances[symbol] = floor
    for place in walker.path[:mixed]:
        if place.weight:
            for index in row(tree, place.node):
                entry = tree.entries[np.uint64(index)]
                if entry.symbol < tree.outcomes:
                    chances[np.uint64(entry.symbol)] += place.weight * entry.count


@step
def has_room(tree: Tree, levels: int) -> bool:
    """Whether `learn` is sure to fit, however the rows on the path grow."""
    rows = (levels + 4) * tree.width
    return bool(tree.used[0] + 2 <= len(tree.nodes) and tree.used[1] + rows <= len(tree.entries))


@step
def _set_entry(tree: Tree, index: int, symbol: int, count: int, child: int) -> None:
    entry = tree.entries[index]
    entry.symbol, entry.count, entry.child = symbol, count, child


@step
def _move_row(tree: Tree, node: int, capacity: int) -> None:
    """Copy a node's row to the end of the entries, with room for `capacity`, or in full."""
    record, start = tree.nodes[node], tree.used[1]
    full = wants_full_row(tree, capacity)
    for symbol in range(tree.width if full else 0):
        _set_entry(tree, start + symbol, symbol, 0, NO_CHILD)
    for index in row(tree, node):
        entry = tree.entries[index]
        place = entry.symbol if full else index - record.start
        _set_entry(tree, start + place, entry.symbol, entry.count, entry.child)
    if full:
        record.size = capacity = tree.width
    record.start, record.spare = start, capacity - record.size
    tree.used[1] += capacity


@step
def _entry_for(tree: Tree, node: int, symbol: int) -> int:
    """The index of a symbol's entry in a node's row, which gains one if it must."""
    record = tree.nodes[np.uint64(node)]
    while True:
        index, found = seek(tree, node, symbol)
        if found:
            return index
        if record.spare:
            break
        _move_row(tree, node, max(2 * record.size, 1))
    for later in range(record.start + record.size, index, -1):
        entry = tree.entries[later - 1]
        _set_entry(tree, later, entry.symbol, entry.count, entry.child)
    _set_entry(tree, index, symbol, 0, NO_CHILD)
    record.size, record.spare = record.size + 1, record.spare - 1
    return index


@step
def _adopt(tree: Tree, parent: int, depth: int, position: int) -> int:
    """A new node with an empty row, below `parent`."""
    node = tree.used[0]
    tree.used[0] += 1
    record = tree.nodes[node]
    record.top, record.depth, record.position = tree.nodes[parent].depth + 1, depth, position
    record.total, record.start, record.size, record.spare = 0, 0, 0, 0
    tree.entries[_entry_for(tree, parent, edge_symbol(tree, node, record.top - 1))].child = node
    return int(node)


@step
def _cut_edge(tree: Tree, walker: Walker, node: int, cut: int) -> None:
    """End a node's edge at length `cut`. A new child takes the rest of the edge, and the old row."""
    upper_odds, lower_odds = _cut_odds(tree, walker, node, cut)
    upper = tree.nodes[node]
    depth, start, size, spare = upper.depth, upper.start, upper.size, upper.spare
    _move_row(tree, node, size + 2)
    for index in row(tree, node):
        tree.entries[index].child = NO_CHILD
    upper.depth = cut
    child = _adopt(tree, node, depth, upper.position)
    lower = tree.nodes[child]
    lower.total, lower.start, lower.size, lower.spare = upper.total, start, size, spare
    _write(walker.odds, node, upper_odds)
    _write(walker.odds, child, lower_odds)


@step
def _count(tree: Tree, node: int, symbol: int) -> int:
    """Count a symbol at a node, and return its count before."""
    entry = tree.entries[np.uint64(_entry_for(tree, node, symbol))]
    entry.count += 1
    tree.nodes[np.uint64(node)].total += 1
    return int(entry.count - 1)


@step
def learn(tree: Tree, walker: Walker, levels: int, parting: int, position: int, symbol: int) -> float:
    """Count `symbol` after the full context at `position` of the tree's text. Returns the chance that it had.

    `levels` and `parting` come from `descend`, and `has_room` must hold.
    """
    last = walker.path[levels - 1].node
    if parting == NOWHERE:
        levels -= 1
    else:
        if parting < tree.nodes[last].depth:
            _cut_edge(tree, walker, last, parting)
        last = _adopt(tree, last, tree.depth, position)
    count = _count(tree, last, symbol)
    chance = (count + 0.5) * walker.path[levels].unit if parting == NOWHERE else 1 / tree.outcomes
    for level in range(levels - 1, -1, -1):
        place = walker.path[np.uint64(level)]
        own = (_count(tree, place.node, symbol) + 0.5) * place.unit
        _write(walker.odds, place.node, _times(_read(walker.odds, place.node), (own / chance, 0.0)))
        chance = place.stop * own + place.go * chance
    return float(chance)
