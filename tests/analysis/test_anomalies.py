from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.sources import TERNARY_CHAIN, Chain
from ctwzip import AnomalyDetector, ContextTree, InputError

STICKY = Chain({"0": (0.9, 0.1), "1": (0.1, 0.9)})


@pytest.fixture(scope="module")
def detector():
    return AnomalyDetector(window=8, false_alarm_rate=0.01, depth=2).fit(STICKY.sample(5000))


def test_surprisal_is_the_frozen_trees_code_length_and_windows_are_its_means():
    normal, data = TERNARY_CHAIN.sample(2000), TERNARY_CHAIN.sample(100, 1)
    found = AnomalyDetector(window=10, depth=3, alphabet=3).fit(normal).detect(data)
    bits = ContextTree(3).fit(normal).code_lengths(data, learn=False, continues=False)
    np.testing.assert_allclose(found.surprisal, bits)
    np.testing.assert_allclose(found.window_surprisal[9:], np.convolve(bits, np.ones(10) / 10, "valid"))
    assert np.isnan(found.window_surprisal[:12]).all()


def test_the_false_alarm_rate_holds():
    detector = AnomalyDetector(window=20, false_alarm_rate=0.01).fit(TERNARY_CHAIN.sample(30_000))
    assert 0.005 < detector.detect(TERNARY_CHAIN.sample(200_000, 1)).flagged_share < 0.012


def test_a_span_with_the_same_frequencies_is_flagged():
    data = STICKY.sample(5000, 1).copy()
    data[3000:3200] = np.random.default_rng(0).integers(2, size=200)
    (span,) = AnomalyDetector().fit(STICKY.sample(20_000)).detect(data).spans
    assert 2900 <= span.start <= 3000
    assert 3200 <= span.stop <= 3300


@given(
    st.lists(st.sampled_from([0, 0, 0, 0, 1, 1, 7, None]), min_size=30, max_size=80),
    st.lists(st.integers(0, 100), max_size=30),
)
def test_a_stream_in_any_pieces_gives_what_the_whole_does(detector, values, cuts):
    values = [0] * 10 + values
    whole, monitor = detector.detect(values), detector.stream()
    pieces = [monitor.update(values[start:stop]) for start, stop in pairwise([0, *sorted(cuts), 100])]
    spans = [span for piece in pieces for span in piece.spans] + monitor.close()
    assert [(span.start, span.stop) for span in spans] == [(span.start, span.stop) for span in whole.spans]
    assert [span.bits for span in spans] == pytest.approx([span.bits for span in whole.spans])
    means = np.concatenate([piece.window_surprisal for piece in pieces])
    np.testing.assert_allclose(means, whole.window_surprisal, atol=1e-9)


def test_a_stuck_sensor_is_flagged_once_its_streak_is_too_unlikely():
    detector = AnomalyDetector(window=20).fit(STICKY.sample(20_000))
    data = np.concatenate([STICKY.sample(999, 1), [0], np.ones(500, int), [0], STICKY.sample(1000, 2)])
    found, monitor = detector.detect(data), detector.stream()
    (span,) = found.spans
    assert (span.stuck, span.stop) == (True, 1500)
    assert found.flagged.argmax() - 1000 == pytest.approx(np.log(1e-6) / np.log(0.9), rel=0.15)
    (streamed,) = [each for piece in np.array_split(data, 70) for each in monitor.update(piece).spans]
    assert vars(streamed) == pytest.approx(vars(span))


def test_a_stuck_sensor_is_flagged_where_normal_data_is_noise():
    noise = np.random.default_rng(0).normal(size=6000)
    noise[5500:5700] = 0.3
    assert AnomalyDetector().fit(noise[:5000], bins=4).detect(noise[5000:]).flagged[599:700].all()


@pytest.mark.parametrize("day", ["0" * 1000, "0" * 3000 + "0110" * 100, "0" * 150 + "1" * 500])
def test_streaks_like_those_of_normal_data_are_not_stuck(day):
    assert not any(span.stuck for span in AnomalyDetector(depth=2).fit(day * 5).detect(day * 100).spans)


def test_an_alarm_is_raised_before_its_span_ends(detector):
    monitor = detector.stream()
    assert monitor.update([0] * 50 + [1, 0] * 4).spans == []
    assert monitor.alarm.stop == monitor.position == 58
    assert len(monitor.update([0] * 50).spans) == 1
    assert monitor.alarm is None


def test_a_new_symbol_is_an_anomaly_unless_the_alphabet_was_stated():
    data = "ab" * 50 + "x" + "ab" * 50
    (span,) = AnomalyDetector(window=1).fit("ab" * 500).detect(data).spans
    assert span.start == 100
    with pytest.raises(InputError, match="'x' is not in the alphabet"):
        AnomalyDetector(alphabet="ab").fit("ab" * 500).detect(data)


def test_each_of_a_run_of_new_symbols_is_surprising():
    assert (AnomalyDetector().fit("ab" * 500).surprisal("abab" + "x" * 5)[4:] > 10).all()


def test_a_stream_takes_one_value_at_a_time():
    monitor = AnomalyDetector(window=1).fit(["up", "down"] * 200).stream()
    for value in "up", "down", None, "up", "up":
        monitor.update(value)
    assert (monitor.position, monitor.alarm.start) == (5, 4)


def test_data_without_chance_raises_no_alarm():
    assert AnomalyDetector().fit("abc" * 2000).detect("abc" * 5000).spans == []


def test_real_values_go_in_the_bins_of_the_normal_data():
    wave = np.sin(np.arange(4000) / 5) + np.random.default_rng(0).normal(0, 0.1, 4000)
    data = wave[:1000].copy()
    data[500:600] = np.random.default_rng(1).permutation(data[500:600])
    (span,) = AnomalyDetector(window=50).fit(wave[1000:], bins=4).detect(data).spans
    assert span.start < 520 < 580 < span.stop


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: AnomalyDetector(window=0), "whole number"),
        (lambda: AnomalyDetector(false_alarm_rate=5), "between 0 and 1"),
        (lambda: AnomalyDetector().detect("ab"), "fit it first"),
        (lambda: AnomalyDetector().fit([]), "no normal data"),
        (lambda: AnomalyDetector(window=100).fit("ab" * 500), "too short to set a threshold"),
        (lambda: AnomalyDetector(window=10).fit("ab" * 500).detect("abab"), "shorter than one window"),
    ],
)
def test_bad_input_is_refused(use, message):
    with pytest.raises(InputError, match=message):
        use()
