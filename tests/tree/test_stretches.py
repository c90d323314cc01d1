import numpy as np
import pytest

from corpora.sources import TERNARY_CHAIN
from ctwzip import ContextTree
from ctwzip.symbols import to_symbols
from ctwzip.tree.skeleton import Skeleton
from ctwzip.tree.stretches import Stretches

DEPTH = 4


def stretches_of(data, width):
    symbols = to_symbols(data, width)
    return Stretches(symbols.codes, symbols.bounds, DEPTH, width)


def fresh(data, start, stop, width):
    return ContextTree(DEPTH, alphabet=width).fit(data[start : stop + DEPTH]).log_evidence


@pytest.mark.parametrize("shortest", [1, 2, 40])
def test_every_prefix_and_suffix_has_the_evidence_of_a_fresh_tree(shortest):
    data = TERNARY_CHAIN.sample(100)
    stretches = stretches_of(data, 3)
    prefixes = [fresh(data, 10, stop, 3) for stop in range(10 + shortest, 91)]
    suffixes = [fresh(data, start, 90, 3) for start in range(10, 91 - shortest)]
    assert stretches.prefixes(10, 90, shortest) == pytest.approx(prefixes, abs=1e-9)
    assert stretches.suffixes(10, 90, shortest) == pytest.approx(suffixes, abs=1e-9)


def test_no_context_crosses_a_gap():
    data = TERNARY_CHAIN.sample(100).tolist()
    data[30] = data[33] = data[70] = None
    stretches, whole = stretches_of(data, 3), ContextTree(DEPTH).fit(data)
    assert len(stretches) == whole.n_scored
    assert stretches.log_evidence(0, len(stretches)) == pytest.approx(whole.log_evidence)
    assert stretches.suffixes(0, len(stretches), 50)[0] == pytest.approx(whole.log_evidence)


@pytest.mark.parametrize("width", [2, 3, 12])
def test_a_skeleton_with_room_for_the_whole_tree_is_exact(width):
    data = np.random.default_rng(0).geometric(0.5, 400).clip(0, width) - 1
    stretches = stretches_of(data, width)
    tree, scores = stretches.fit(0, len(stretches))
    skeleton = Skeleton(tree, stretches.prior, scores, stretches.places, 10_000, 10_000)
    points = np.array([0, 1, 7, 150, len(stretches)])
    starts, stops = np.triu_indices(len(points), 1)
    expected = [
        fresh(data, points[start], points[stop], width) for start, stop in zip(starts, stops, strict=True)
    ]
    assert skeleton.log_evidences(skeleton.tallies(points), starts, stops) == pytest.approx(
        expected, abs=1e-9
    )


def test_a_skeleton_says_when_it_lacks_memory_that_the_data_has():
    stretches = stretches_of(TERNARY_CHAIN.sample(5000), 3)
    tree, scores = stretches.fit(0, len(stretches))
    small, large = (
        Skeleton(tree, stretches.prior, scores, stretches.places, 12, most) for most in (12, 1000)
    )
    assert (small.size, small.complete, large.complete) == (12, False, True)
