import numpy as np
import pytest

from benchmarks.suites.applications.filtering import forward_filter
from corpora.sources import HIDDEN_MARKOV
from ctwzip import InputError, filter_symbols


def test_the_filter_is_nearly_as_good_as_one_that_knows_the_source():
    noisy, clean = HIDDEN_MARKOV.sample_with_states(100_000)
    found, known = filter_symbols(noisy, 0.2, 10), forward_filter(noisy, 0.05, 0.2)
    errors = np.mean(found.symbols != clean)
    assert errors < 1.05 * np.mean((known > 0.5) != clean)
    assert found.expected_error_rate == pytest.approx(errors, abs=0.01)
    assert abs(found.probabilities[:, 1] - known).mean() < 0.03


def test_the_future_plays_no_part():
    noisy = HIDDEN_MARKOV.sample(500)
    whole, start = (filter_symbols(data, 0.2, 4).probabilities for data in (noisy, noisy[:200]))
    np.testing.assert_allclose(start, whole[:200])


@pytest.mark.parametrize("channel", [[[0.9, 0.1], [0.3, 0.7]], [[0.6, 0.3, 0.1], [0.0, 0.3, 0.7]]])
def test_an_independent_source_gets_bayes_rule(channel):
    joint = np.array([[0.8], [0.2]]) * channel
    noisy = np.random.default_rng(0).choice(joint.shape[1], 50_000, p=joint.sum(axis=0))
    found = filter_symbols(noisy, channel, 0)
    assert found.alphabet == (0, 1)
    np.testing.assert_allclose(
        found.probabilities[-50:], (joint / joint.sum(axis=0)).T[noisy[-50:]], atol=0.02
    )


def test_a_channel_without_noise_changes_nothing_and_gaps_stay_gaps():
    data = [*"abcab", None, *"cabca"]
    found = filter_symbols(data, 0, 1)
    assert (found.symbols, found.changed) == (data, 0)
    assert np.isnan(found.probabilities[5]).all()


def test_erasures_are_filled_in():
    channel, data = [[0.8, 0, 0.2], [0, 0.8, 0.2]], "ab" * 200 + "a?ab"
    assert filter_symbols(data, channel, 1, alphabet="ab?", clean_alphabet="ab").symbols[-4:] == [*"abab"]


@pytest.mark.parametrize(
    ("data", "channel", "message"),
    [
        ("0110", 0.5, "cannot be inverted"),
        ("0110", [[0.3, 0.7], [0.3, 0.7]], "cannot be inverted"),
        ("0110", [[1, 0], [0, 1], [0.5, 0.5]], "cannot be inverted"),
        ("0110", 1.5, "between 0 and 1"),
        ("0110", [[0.9, 0.3], [0.1, 0.7]], "sum to 1"),
        ("0110", [[np.nan, 1], [0, 1]], "sum to 1"),
        ("0110", [[1], [0, 1]], "a matrix"),
        ("abc", np.eye(2), "gives 2 symbols, and the data has 3"),
        ("012", np.eye(3)[:2], "never gives"),
        ("", 0.1, "no symbols"),
    ],
)
def test_bad_input_is_refused(data, channel, message):
    with pytest.raises(InputError, match=message):
        filter_symbols(data, channel)


def test_data_shorter_than_the_depth_is_refused():
    with pytest.raises(InputError, match="smaller depth"):
        filter_symbols("0110", 0.1, depth=10)
