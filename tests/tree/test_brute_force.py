"""The tree against sums over every tree, in exact fractions."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctwzip import ContextTree
from ctwzip.tree.fitted import nodes_of
from ctwzip.tree.weighing import stop_chance


def all_trees(size, depth, context=()):
    yield [context]
    if len(context) < depth:
        for subtrees in product(*(all_trees(size, depth, (*context, symbol)) for symbol in range(size))):
            yield [leaf for subtree in subtrees for leaf in subtree]


def windows(values, depth):
    """Each scored symbol, after its context."""
    spans = (values[end - depth : end + 1] for end in range(depth, len(values)))
    return [(tuple(span[-2::-1]), span[-1]) for span in spans if None not in span]


def estimate(symbols, size):
    chance, seen = Fraction(1), Counter()
    for total, symbol in enumerate(symbols):
        chance *= Fraction(2 * seen[symbol] + 1, 2 * total + size)
        seen[symbol] += 1
    return chance


def joint_and_prior(scored, size, depth, beta):
    own = cache(lambda leaf: estimate([s for context, s in scored if context[: len(leaf)] == leaf], size))
    joint, prior = {}, {}
    for leaves in map(frozenset, all_trees(size, depth)):
        splits, stops = (len(leaves) - 1) // (size - 1), sum(len(leaf) < depth for leaf in leaves)
        prior[leaves] = (1 - beta) ** splits * beta**stops
        joint[leaves] = prior[leaves] * math.prod(map(own, leaves))
    return joint, prior


def log(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator)


def close(value):
    return pytest.approx(value, abs=1e-9)


@st.composite
def small_cases(draw):
    size, depth = draw(st.sampled_from([(2, 0), (2, 2), (2, 3), (2, 4), (3, 2), (5, 2), (9, 1)]))
    beta = Fraction(draw(st.sampled_from([1, 10, 30, 50, 75, 99])), 100)
    symbols = st.integers(0, size - 1)
    start = draw(st.lists(symbols, min_size=depth + 1, max_size=depth + 6))
    values = start * draw(st.integers(1, 4)) + draw(
        st.lists(st.one_of(*[symbols] * 5, st.none()), max_size=20)
    )
    return size, depth, beta, values


@settings(max_examples=80)
@given(small_cases(), st.integers(0, 30))
def test_evidence_and_ranking_match_the_sum_over_all_trees(case, bulk):
    size, depth, beta, values = case
    joint, prior = joint_and_prior(windows(values, depth), size, depth, beta)
    evidence = sum(joint.values())
    tree = ContextTree(depth, float(beta), size).fit(values[:bulk]).update(values[bulk:])
    assert tree.log_evidence == close(log(evidence))
    ranked = tree.top_trees(40)
    best = sorted(joint.values(), reverse=True)[:40]
    assert [model.log_posterior for model in ranked] == close([log(value / evidence) for value in best])
    assert len({model.leaves for model in ranked}) == len(best)
    for model in ranked:
        assert model.log_prior == close(log(prior[frozenset(model.leaves)]))
        assert model.log_posterior == close(log(joint[frozenset(model.leaves)] / evidence))
    if len(joint) <= 40:
        assert sum(tree.model(leaves).prior for leaves in joint) == close(1)


@given(small_cases())
def test_evidence_at_each_depth_scores_the_same_symbols(case):
    size, depth, beta, values = case
    scored = windows(values, depth)
    expected = [log(sum(joint_and_prior(scored, size, d, beta)[0].values())) for d in range(depth + 1)]
    assert ContextTree(depth, float(beta), size).fit(values).log_evidence_by_depth() == close(expected)


def plain_evidence(scored, size, depth, log_split, length=0):
    """The CTW recursion with no path compression."""
    counts = Counter(symbol for _, symbol in scored).values()
    own = sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts)
    own += math.lgamma(size / 2) - math.lgamma(len(scored) + size / 2)
    if length == depth or len(scored) < 2:
        return own
    groups = {}
    for window in scored:
        groups.setdefault(window[0][length], []).append(window)
    below = sum(plain_evidence(group, size, depth, log_split, length + 1) for group in groups.values())
    return np.logaddexp(math.log(-math.expm1(log_split)) + own, log_split + below)


@given(
    st.sampled_from([2, 3, 4, 7, 20, 256, 3000]),
    st.sampled_from([1, 5, 16, 33, 70, 300]),
    st.sampled_from([None, 0.5, 1e-3]),
    st.sampled_from([0.003, 0.1, 1]),
    st.integers(0, 1000),
)
def test_bulk_and_sequential_agree_on_deep_and_wide_trees(size, depth, beta, noise, seed):
    rng = np.random.default_rng(seed)
    pattern = np.resize(rng.integers(size, size=rng.integers(1, 12)), depth + 400)
    values = np.where(
        rng.random(len(pattern)) < noise, rng.integers(size, size=len(pattern)), pattern
    ).tolist()
    log_split = (1 - size) * math.log(2) if beta is None else math.log1p(-beta)
    expected = pytest.approx(plain_evidence(windows(values, depth), size, depth, log_split), abs=1e-7)
    bulk, stepped = ContextTree(depth, beta, size).fit(values), ContextTree(depth, beta, size)
    assert bulk.log_evidence == expected
    assert -np.nansum(stepped.code_lengths(values)) * math.log(2) == expected

    cut = depth + int(rng.integers(400))
    log_chance = stepped.fit(values[:cut]).log_evidence
    for symbol in values[cut:]:
        law = stepped.predict_proba()
        log_chance += math.log(law[symbol])
        stepped.update(symbol)
    assert law.sum() == close(1)
    assert log_chance == expected
    assert stepped.log_evidence == expected
    assert stepped.log_evidence_by_depth() == close(bulk.log_evidence_by_depth())
    for length in 0, 1, depth // 2, depth:
        context = values[-2::-1][:length]
        following = [s for past, s in windows(values, depth) if list(past[:length]) == context]
        for tree in bulk, stepped:
            assert np.array_equal(tree.counts(context), np.bincount(following, minlength=size))


@numba.njit
def chance_of_stopping(tree, prior, scores, node, length):
    return stop_chance(tree, prior, scores, node, length)


@given(small_cases())
def test_the_chance_of_stopping_at_each_seen_context(case):
    size, depth, beta, values = case
    scored = windows(values, depth)
    joint, _ = joint_and_prior(scored, size, depth, beta)
    state = ContextTree(depth, float(beta), size).fit(values).state
    for length in range(depth + 1):
        context = scored[-1][0][:length]
        stops = sum(value for leaves, value in joint.items() if context in leaves)
        reaches = sum(
            value for leaves, value in joint.items() if any(leaf[:length] == context for leaf in leaves)
        )
        (node,) = nodes_of(state.tree, (context,))
        assert chance_of_stopping(state.tree, state.prior, state.scores, node, length) == close(
            stops / reaches
        )
