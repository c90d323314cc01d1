"""How a byte is spelt as a few choices among 16.

A byte tree is a list of groups, the root first. A group has 16 exits. An exit below 256 is a byte, and
256 + g leads on to group g. Each choice costs the same time, so common bytes belong in the root.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

ByteTree: TypeAlias = tuple[tuple[int, ...], ...]

EXITS = 16
MAX_GROUPS = 64
NO_EXIT = EXITS

NIBBLES: ByteTree = (tuple(range(257, 273)), *(tuple(range(low, low + 16)) for low in range(0, 256, 16)))

# Neighbours share binary decisions, so bytes that stand in for each other in text stand together.
_LETTERS = b"aeiouyhlrnmstdcgkbpfvwjqxz"
_TEXT = _LETTERS + b" \n\r\t,.;:!?-'\"()" + _LETTERS.upper() + b"0123456789"
TEXT_ORDER = (*_TEXT, *(byte for byte in range(256) if byte not in _TEXT))

_ROOT_SHARE = 1 / 40  # A byte this common gets an exit of the root,
_ROOT_BYTES = 12  # but some exits stay for the rest.


def checked_tree(groups: Sequence[Sequence[int]]) -> ByteTree:
    """The groups as a tree, if every exit is a byte or leads to a later group."""
    if not 1 <= len(groups) <= MAX_GROUPS or any(len(group) != EXITS for group in groups):
        raise ValueError(f"a byte tree has 1 to {MAX_GROUPS} groups of {EXITS} exits")
    for index, group in enumerate(groups):
        if not all(type(to) is int and (0 <= to < 256 or index < to - 256 < len(groups)) for to in group):
            raise ValueError("an exit of the byte tree leads nowhere")
    return tuple(map(tuple, groups))


def routes(tree: ByteTree) -> NDArray[np.uint8]:
    """For each group and byte, the first exit that leads to the byte, or `NO_EXIT`."""
    table = np.full((len(tree), 256), NO_EXIT, np.uint8)
    for index in reversed(range(len(tree))):
        for way, to in reversed(list(enumerate(tree[index]))):
            table[index, to if to < 256 else table[to - 256] != NO_EXIT] = way
    return table


def fit_tree(counts: NDArray[np.integer], order: Sequence[int] = range(256)) -> ByteTree:
    """A tree of the bytes that occur: common ones come soon, and neighbours in `order` stay close."""
    count = counts.tolist()
    groups: list[tuple[int, ...]] = []

    def add_group(members: list[int]) -> int:
        index = len(groups)
        groups.append(())
        common_first = sorted(members, key=lambda byte: -count[byte])
        if len(members) <= EXITS:
            direct = members
        elif index == 0:
            direct = [byte for byte in common_first[:_ROOT_BYTES] if count[byte] >= _ROOT_SHARE * sum(count)]
        else:
            direct = common_first[: max((256 - len(members)) // (EXITS - 1) - 1, 0)]
        rest = [byte for byte in members if byte not in direct]
        weights = [math.isqrt(count[byte] << 8) if index == 0 else 1 for byte in rest]
        branches = [[byte] for byte in direct] + _runs(rest, weights, EXITS - len(direct))
        branches.sort(key=lambda branch: members.index(max(branch, key=count.__getitem__)))
        exits = [branch[0] if len(branch) == 1 else add_group(branch) for branch in branches]
        groups[index] = tuple(exits[way * len(exits) // EXITS] for way in range(EXITS))
        return 256 + index

    add_group([byte for byte in order if count[byte]])
    return tuple(groups) if len(groups) <= MAX_GROUPS else NIBBLES


def _runs(items: list[int], weights: list[int], most: int) -> list[list[int]]:
    """Cut the items into at most `most` runs of about equal weight."""
    runs: list[list[int]] = [[] for _ in range(most)]
    total, before = sum(weights), 0
    for item, weight in zip(items, weights, strict=True):
        runs[(2 * before + weight) * most // (2 * total)].append(item)
        before += weight
    return [run for run in runs if run]
