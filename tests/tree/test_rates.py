"""The entropy rates of drawn chains, by each of the ways to find them."""

from itertools import islice, product

import numpy as np
import pytest

from corpora.sources import SPIKE_TRAIN, TERNARY_CHAIN
from ctwzip import ContextTree, LimitError, TreeModel
from ctwzip.tree import chain, rates, sampling, stationary


def draws(data, depth, seed=0):
    state = ContextTree(depth).fit(data).state
    return sampling.draws(state.tree, state.prior, state.scores, np.random.default_rng(seed), blind=False)


def binary_entropy(chance):
    return -(chance * np.log2(chance) + (1 - chance) * np.log2(1 - chance))


def test_a_thousand_leaves_at_depth_130():
    deep = (draw for draw in draws(SPIKE_TRAIN.sample(100_000), 130) if draw.depth == 130)
    for draw in islice((draw for draw in deep if 1000 < len(draw.laws) < 1500), 2):
        solved = rates.solved_rate(draw)
        assert solved == pytest.approx(
            chain.entropy_rate_bits(chain.automaton(draw.shape, 2), draw.laws), abs=1e-8
        )
        simulated, error = rates.simulated_rate(draw, 3e-4, np.random.default_rng(0))
        assert error <= 3e-4
        assert solved == pytest.approx(simulated, abs=4 * error)


@pytest.mark.parametrize(("order", "dense"), [(4, True), (9, True), (9, False)])
def test_a_nearly_reducible_chain_has_its_closed_form(order, dense, monkeypatch):
    """Two regimes, {0, 1} and {2, 3}, left once in 10^9 steps and three times in 10^9."""
    monkeypatch.setattr(stationary, "_DENSE_STATES", 2000 if dense else 0)
    monkeypatch.setattr(stationary, "_FEW_STATES", 150 if order == 4 else 0)
    quiet, busy = [0.9, 0.1 - 1e-9, 1e-9, 0], [3e-9, 0, 0.5, 0.5 - 3e-9]
    inner = {context for length in range(order) for context in product((0, 1), repeat=length)}
    leaves = {(*context, symbol) for context in inner for symbol in range(4)} - inner
    model = TreeModel({leaf: quiet if leaf[0] < 2 else busy for leaf in leaves}, 4)
    assert model.entropy_rate_bits == pytest.approx(0.75 * binary_entropy(0.1) + 0.25, abs=1e-5)


def test_likely_states_do_not_stand_in_for_a_regime_that_they_miss(monkeypatch):
    """From {0, 1} the regime {2, 3} is out of practical reach, yet it holds half of the time and the data."""
    quiet, busy = [0.9, 0.1, 1e-15, 1e-15], [1e-15, 1e-15, 0.5, 0.5]
    inner = {()} | {context for length in range(9) for context in product((2, 3), repeat=length)}
    leaves = {(*context, symbol) for context in inner for symbol in range(4)} - inner
    model = TreeModel({leaf: quiet if leaf[0] < 2 else busy for leaf in leaves}, 4)
    draw = sampling.Draw(model.shape, model.depth, model.probabilities, 1000 * model.leaf_frequencies)
    assert rates.solved_rate(draw) == pytest.approx((binary_entropy(0.1) + 1) / 2, abs=1e-8)
    monkeypatch.setattr(stationary, "_DENSE_STATES", 0)
    with pytest.raises(LimitError, match="mixes too slowly"):
        rates.solved_rate(draw)


def test_a_chain_with_too_many_states_is_simulated(monkeypatch):
    data, rng = TERNARY_CHAIN.sample(5000), np.random.default_rng(0)
    exact = rates.drawn_rates(draws(data, 6), 20, 0.002, rng, None)
    monkeypatch.setattr(chain.automaton, "__defaults__", (1,))
    simulated = rates.drawn_rates(draws(data, 6), 20, 0.002, rng, None)
    assert np.isnan(exact.errors).all()
    assert simulated.errors.max() <= 0.002
    assert 0.5 < np.std((simulated.bits - exact.bits) / simulated.errors) < 2


def test_too_much_work_is_refused_at_the_first_draw():
    data, ticks = np.tile(np.random.default_rng(0).permutation(200), 100), []
    with pytest.raises(LimitError, match="ask for at most"):
        rates.drawn_rates(draws(data, 1), 10**6, 0.01, np.random.default_rng(0), ticks.append)
    assert not ticks
