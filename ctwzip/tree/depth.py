"""Choosing a tree's depth from the data."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctwzip.symbols import to_symbols
from ctwzip.tree.building import build
from ctwzip.tree.nodes import MAX_DEPTH, ROOT, Tree, bottom_up, known_context
from ctwzip.tree.prior import check_settings, make_prior
from ctwzip.tree.weighing import evidence_by_depth, score

_FIRST_TRIAL = 256
_SAMPLE = 1 << 21
_STRETCHES = 8
_ROOMY = 10
# A deeper tree must gain a nat, and this share of the code length, to be worth its time.
_WORTHWHILE = 5e-5


def choose_depth(
    data: Any, beta: float | None = None, *, limit: int = MAX_DEPTH, tick: Callable[[], object] = lambda: None
) -> int:
    """The least depth whose evidence is as good as a deep tree's, on the same scored symbols.

    The deep tree has depth 256, or less if that would leave over a quarter of the data as context only. It
    deepens while its last levels still gain and half the data is scored. Long data is judged by a sample,
    and gets a margin. No depth above `limit` is tried. `tick`, which is not public, is called between steps.

    >>> choose_depth("aab" * 100)
    2
    """
    check_settings(limit, beta)
    symbols = to_symbols(data)
    width = len(symbols.alphabet)
    if width < 2:
        return 0
    text, bounds = _sample(symbols.codes, symbols.bounds)
    deepest = min(_depth_that_spares(bounds, 1 / 2), limit)
    trial = min(max(_depth_that_spares(bounds, 3 / 4), 1), _FIRST_TRIAL, deepest)
    while True:
        depth = _least_good_depth(build(text, known_context(bounds, trial), trial, width), beta, tick)
        if 4 * depth <= 3 * trial or trial == deepest:
            return depth if len(text) == len(symbols) else min(depth + 1 + depth // 4, deepest)
        trial = min(4 * trial, deepest)


def generous_depth(data: Any, beta: float | None = None) -> int:
    """A depth that leaves the posterior room: twice the chosen one and at least 10, if the data can spare it.

    At the chosen depth itself the longest contexts cannot split, which flatters the best tree's posterior.
    Long data, where each level costs much memory, deepens only while the contexts stay few.

    >>> generous_depth("aab" * 100)
    10
    """
    symbols = to_symbols(data)
    depth = choose_depth(symbols, beta)
    roomy = min(max(2 * depth, _ROOMY), _depth_that_spares(symbols.bounds, 3 / 4))
    if len(symbols) > _SAMPLE:
        roomy = min(roomy, int(math.log(_SAMPLE, max(len(symbols.alphabet), 2))))
    return max(depth, roomy)


def _least_good_depth(tree: Tree, beta: float | None, tick: Callable[[], object]) -> int:
    tick()
    prior, order = make_prior(tree.depth, tree.width, beta), bottom_up(tree, as_built=True)
    scores = score(tree, prior, order)
    deepest = scores.log_weighted[ROOT]
    for depth, evidence in enumerate(evidence_by_depth(tree, prior, scores, order)):
        tick()
        if evidence >= deepest - max(1, -_WORTHWHILE * deepest):
            return depth
    return tree.depth


def _depth_that_spares(bounds: NDArray[np.int64], share: float) -> int:
    """The greatest depth that leaves this share of the symbols scored."""
    lengths = np.diff(bounds)
    low, high = 0, MAX_DEPTH
    while low < high:
        middle = (low + high + 1) // 2
        enough = np.maximum(lengths - middle, 0).sum() >= max(share * bounds[-1], 1)
        low, high = (middle, high) if enough else (low, middle - 1)
    return low


def _sample(codes: NDArray[Any], bounds: NDArray[np.int64]) -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
    """The text and its runs or, if it is long, evenly spaced stretches of it."""
    if len(codes) <= _SAMPLE:
        return codes.astype(np.uint16), bounds
    size = _SAMPLE // _STRETCHES
    starts = np.linspace(0, len(codes) - size, _STRETCHES).astype(np.int64)
    text = np.concatenate([codes[start : start + size] for start in starts]).astype(np.uint16)
    cuts = [np.clip(bounds - start, 0, size) + place * size for place, start in enumerate(starts)]
    return text, np.unique(np.concatenate(cuts))
