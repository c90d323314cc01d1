import math

import numpy as np
import pytest
from scipy import special, stats

from corpora.sources import SPIKE_TRAIN
from ctwzip import ContextTree, InputError, entropy_rate
from ctwzip.tree import chain


def test_the_pewee_song(public_data):
    song = (public_data / "sequences" / "pewee.txt").read_text().strip()
    rate = entropy_rate(song, "posterior", depth=10, draws=4000)
    assert rate.nats == pytest.approx(0.2575, abs=4 * 0.0226 / math.sqrt(4000))
    assert rate.std * math.log(2) == pytest.approx(0.0226, rel=0.05)
    assert entropy_rate(song, depth=10).nats == pytest.approx(0.2788, abs=5e-5)


def test_intervals_cover_sources_from_the_prior():
    covered = 0
    for seed, source in enumerate(ContextTree(4, alphabet=2).sample_trees(200, prior=True)):
        data = source.simulate(500, seed)
        low, high = entropy_rate(data, "posterior", depth=4, alphabet=2, draws=100, seed=seed).interval
        covered += low <= source.entropy_rate_bits <= high
    assert 180 <= covered <= 198


def test_independent_symbols_have_the_mean_entropy_of_a_dirichlet():
    parameters, ticks = np.array([12, 5, 3]) + 0.5, []
    total = parameters.sum()
    mean = special.digamma(total + 1) - parameters @ special.digamma(parameters + 1) / total
    rate = entropy_rate(
        "a" * 12 + "b" * 5 + "ccc", "posterior", depth=0, credibility=0.5, progress=ticks.append
    )
    assert rate.nats == pytest.approx(mean, abs=4 * rate.std / math.sqrt(1000))
    assert np.mean((rate.interval[0] < rate.draws) & (rate.draws < rate.interval[1])) == 0.5
    assert (rate.method, rate.simulated, rate.simulation_error, sum(ticks)) == ("posterior", 0, 0, 1000)


def test_a_nearly_reducible_sample_leaves_the_rate_open_between_its_regimes():
    rng = np.random.default_rng(0)
    data = np.concatenate([rng.random(20_000) < 0.02, 2 + rng.integers(2, size=20_000)])
    low, high = entropy_rate(data, "posterior", depth=8, draws=300).interval
    assert 0.13 < low < 0.4
    assert 0.8 < high <= 1.001


def test_a_nearly_reducible_sample_has_the_posterior_of_a_two_state_chain():
    rate = entropy_rate(np.repeat([0, 1], 10**6), "posterior", depth=1)
    leaving = np.random.default_rng(1).beta([1.5, 0.5], 10**6 - 0.5, (5000, 2))
    entropies = stats.entropy([leaving, 1 - leaving], base=2)
    expected = (entropies * leaving[:, ::-1]).sum(axis=1) / leaving.sum(axis=1)
    assert stats.ks_2samp(rate.draws, expected).pvalue > 1e-3


def test_a_spike_train_at_depth_130():
    rate = entropy_rate(SPIKE_TRAIN.sample(100_000), "posterior", depth=130, draws=40)
    assert rate.bits == pytest.approx(SPIKE_TRAIN.bits, abs=3 * rate.std)
    assert rate.std < 0.005


def test_simulated_rates_state_their_error(monkeypatch):
    monkeypatch.setattr(chain.automaton, "__defaults__", (1,))
    rate = entropy_rate("aabab" * 80, "posterior", depth=3, draws=5)
    assert rate.simulated == 5
    assert 0 < rate.simulation_error <= 0.25 / math.sqrt(rate.n_scored)


def test_a_posterior_above_the_code_length_is_refused_unless_the_depth_is_given():
    rng = np.random.default_rng(0)
    pattern, noise = np.tile(rng.integers(60, size=200), 10), rng.integers(20, size=5000)
    with pytest.raises(InputError, match="would mislead"):
        entropy_rate(pattern, "posterior")
    assert entropy_rate(pattern, "posterior", depth=1, draws=5).bits > entropy_rate(pattern).bits
    assert entropy_rate(noise, "posterior", draws=50).bits == pytest.approx(math.log2(20), abs=0.02)


def test_a_seed_fixes_the_estimate():
    first, again, other = (entropy_rate("aabab" * 80, "posterior", draws=20, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_constant_sequence_is_certain():
    assert entropy_rate("a" * 50, "posterior").interval == (0, 0)


@pytest.mark.parametrize("wrong", [{"draws": 1}, {"credibility": 95}, {"seed": "x"}])
def test_bad_arguments_are_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        entropy_rate("aabab" * 80, "posterior", **wrong)
