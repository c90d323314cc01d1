import numpy as np
import pytest

from corpora.sources import Independent, NoisyChain
from ctwzip import InputError, directed_information, mutual_information


def coins(n, seed):
    return np.random.default_rng(seed).integers(2, size=n)


def flipped(series, chance, seed):
    return series ^ (np.random.default_rng([seed, 1]).random(len(series)) < chance)


def entropy(chance):
    return Independent((chance, 1 - chance)).bits


@pytest.mark.parametrize(("flip", "delay"), [(0.5, 1), (0.5, 9), (0.1, 2)])
def test_a_delayed_noisy_copy_has_the_closed_form_one_way_and_nothing_else(flip, delay):
    source = NoisyChain(flip, 0).sample(100_000)
    found = directed_information(source, flipped(np.roll(source, delay), 0.1, 0))
    assert found.bits == pytest.approx(NoisyChain(flip, 0.1).bits - entropy(0.1), abs=0.01)
    assert found.p_value < 1e-9
    assert found.forward.lags[0] == delay
    assert found.backward.bits + found.instantaneous.bits < 0.001


def test_a_copy_without_delay_is_instantaneous():
    first = coins(20_000, 0)
    second = flipped(first, 0.2, 0)
    found = directed_information(first, second)
    assert (found.bits, found.backward.bits) == (0, 0)
    assert found.instantaneous.bits == pytest.approx(1 - entropy(0.2), abs=0.02)
    assert mutual_information(second, first).bits == pytest.approx(found.mutual.bits, abs=0.001)


def test_the_mutual_information_of_a_series_with_itself_is_its_entropy_rate():
    chain = NoisyChain(0.1, 0).sample(20_000)
    assert mutual_information(chain, chain).bits == pytest.approx(entropy(0.1), abs=0.02)


def test_a_common_driver_is_allowed_for_when_it_is_given():
    driver = coins(5000, 0)
    early, late = flipped(np.roll(driver, 2), 0.1, 1), flipped(np.roll(driver, 6), 0.1, 2)
    assert directed_information(early, late).p_value < 1e-9
    given = directed_information(early, late, driver)
    assert (given.mutual.bits, given.mutual.p_value) == (0, 1)


def test_a_cause_stays_one_beside_a_given_series():
    source, other = coins(5000, 0), coins(5000, 1)
    found = directed_information(source, np.roll(source, 2) ^ np.roll(other, 1), other)
    assert found.bits == pytest.approx(1, abs=0.02)


def test_lags_that_tell_only_together_are_found():
    source = coins(5000, 0)
    assert directed_information(source, np.roll(source, 1) ^ np.roll(source, 2)).bits == pytest.approx(
        1, abs=0.02
    )


def test_alphabets_may_differ():
    source = np.random.default_rng(0).integers(6, size=5000)
    target = np.where(np.roll(source, 3) < 2, "low", "high")
    assert directed_information(source, target).bits == pytest.approx(entropy(1 / 3), abs=0.02)


def test_short_series_with_memory_are_told_from_copies():
    sticky = [NoisyChain(0.05, 0).sample(700, seed) for seed in range(21)]
    apart = [directed_information(sticky[run], sticky[run + 1]).p_value for run in range(20)]
    copied = [
        directed_information(sticky[run], flipped(np.roll(sticky[run], 1), 0.3, run)) for run in range(20)
    ]
    assert sum(p_value <= 0.05 for p_value in apart) <= 1
    assert sum(found.p_value <= 0.05 for found in copied) >= 18


def test_missing_values_keep_the_series_in_step():
    source = coins(3000, 0).astype(float)
    target = np.roll(source, 1)
    source[500], target[1500:1510] = np.nan, np.nan
    found = directed_information(source, target, max_lag=4)
    assert found.n_scored == 3000 - 4 - 5 - 14
    assert found.bits == pytest.approx(1, abs=0.01)


def test_a_constant_series_neither_tells_nor_is_told():
    assert mutual_information([0] * 500, coins(500, 0)).p_value == 1


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        (("ab" * 50, "ab" * 49), {}, "source has 100 values and the target 98"),
        (("ab" * 50, "ab" * 50, "a"), {}, "the given series 1"),
        (([[0] * 40, [1] * 60], [[0] * 60, [1] * 40]), {}, "in sequence 1"),
        (("abab", "abab"), {}, "too short"),
        (("", ""), {}, "too short"),
        (("ab" * 50, "ab" * 50), {"max_lag": 0}, "whole number"),
        (("ab" * 50, "ab" * 50), {"max_lag": 90}, "too short"),
    ],
)
def test_bad_input_is_refused(series, options, message):
    with pytest.raises(InputError, match=message):
        directed_information(*series, **options)


@pytest.mark.parametrize("unit", [1, np.timedelta64(1, "ms")])
def test_event_times_are_counted_on_one_clock(unit):
    spikes = np.flatnonzero(coins(2000, 0))
    found = directed_information(spikes * unit, (spikes + 3) * unit, bin_width=unit)
    assert (found.forward.lags, found.instantaneous.bits) == ((3,), 0)
    with pytest.raises(InputError, match="not empty"):
        directed_information(spikes * unit, [], bin_width=unit)
    with pytest.raises(InputError, match="missing"):
        directed_information([1, None, 4], [2, 3], bin_width=1)
