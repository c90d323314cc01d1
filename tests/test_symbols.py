from datetime import timedelta
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctwzip import InputError, LimitError
from ctwzip.symbols import to_symbols


def runs_of(symbols):
    return [[symbols.alphabet[code] for code in run] for run in symbols.runs()]


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        ("abca", list("abca")),
        ("αβα€", list("αβα€")),
        (b"\x00\xff\x07", [0, 255, 7]),
        ([3, 0, 3], [3, 0, 3]),
        (["x" * 70, "y"] * 2, ["x" * 70, "y"] * 2),
        ([-3, 5, -3], [-3, 5, -3]),
        (np.array([-128, 127, 0], np.int8), [-128, 127, 0]),
        (np.array([300, 302], ">i4"), [300, 302]),
        (np.array([2**63 + 1, 0], np.uint64), [2**63 + 1, 0]),
        (np.array([True, False]), [True, False]),
        (np.array([1, 1]), [1, 1]),
        (np.array([2.0, -1.0, np.nan]), [2, -1, None]),
        (np.array([[1], [2], [1]]), [1, 2, 1]),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, None, 3]),
        (["sun", "rain", "", "sun"], ["sun", "rain", None, "sun"]),
        (["ACG", "TTA", "GGC"], ["ACG", "TTA", "GGC"]),
        ([(0, 1), (1, 0), "x"], [(0, 1), (1, 0), "x"]),
        (pd.Series([4, None, 2], dtype="Int64"), [4, None, 2]),
        (pd.Series(["up", None, "down"]), ["up", None, "down"]),
        (pd.DataFrame({"state": [1, 0]}), [1, 0]),
        (iter([1, 0]), [1, 0]),
        ("acgtNNACGTACGTACGTR", [*"ACGT", None, None, *"ACGTACGTACGT", None]),
        ("ABCDGT", list("ABCDGT")),
        ([], []),
        ("", []),
    ],
)
def test_values_come_back_in_their_own_labels(data, labels):
    symbols = to_symbols(data)
    assert repr(symbols.labels()) == repr(labels)
    assert set(symbols.alphabet) == set(labels) - {None}
    assert symbols.missing == labels.count(None)


@given(st.lists(st.lists(st.sampled_from([None, -1, 4, 9])), min_size=1))
def test_runs_end_at_gaps_and_at_the_ends_of_sequences(sequences):
    expected = []
    for sequence in sequences:
        expected.append([])
        for value in sequence:
            expected.append([]) if value is None else expected[-1].append(value)
    for symbols in to_symbols(sequences), to_symbols(to_symbols(sequences), [9, 7, 4, -1]):
        assert runs_of(symbols) == [run for run in expected if run]
        assert symbols.labels() == [value for sequence in sequences for value in sequence]


@pytest.mark.parametrize(
    ("data", "alphabet"),
    [(["ACGT", "GT"], None), (["abcd", "cd"], "abcd"), ([np.arange(4), np.arange(2, 4)], None)],
)
def test_several_sequences_share_an_alphabet(data, alphabet):
    assert [run.tolist() for run in to_symbols(data, alphabet).runs()] == [[0, 1, 2, 3], [2, 3]]


def test_a_stated_alphabet_keeps_its_order_and_unseen_symbols():
    assert to_symbols("ab", "cba").codes.tolist() == [2, 1]
    assert to_symbols("0110", 3).labels() == [0, 1, 1, 0]
    assert to_symbols("AnNc", "ACGT").labels() == ["A", None, None, "C"]
    assert to_symbols(pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"])).codes.tolist() == [0, 2]


def test_bins_by_count_or_edges():
    values = [0.1, 0.9, np.nan, 0.5, 0.3]
    assert to_symbols(values, bins=2).labels() == [0, 1, None, 1, 0]
    assert to_symbols(values, bins=[0.4]).labels() == [0, 1, None, 1, 0]
    assert to_symbols(values, bins=[0.1, 0.2, 0.9]).labels() == [0, 1, None, 1, 1]
    assert to_symbols([0, 0, 0, 0, 2.5], bins=2).labels() == [0, 0, 0, 0, 1]
    assert to_symbols([-7.0, 7.0], bins=to_symbols(values, bins=2).edges).labels() == [0, 1]


def test_event_times_become_counts():
    assert to_symbols([0.001, 0.003, 0.0035, 0.006], bin_width=0.001).labels() == [1, 0, 2, 0, 0, 1]
    times = pd.Series(pd.to_datetime(["2020-01-01 00:00:01", "2020-01-01 00:00:03"]))
    assert to_symbols(times, bin_width=timedelta(seconds=1)).labels() == [1, 0, 1]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([0.5, 1.0], {}, "give bins"),
        (np.arange(100) * 7, {}, "bin width"),
        (np.array(["2020-01-01"], "datetime64[s]"), {}, "bin width"),
        ("abz", {"alphabet": "ab"}, "'z' is not in the alphabet"),
        (["1", "2", "10"], {"alphabet": 3}, "'10' is not in the alphabet"),
        ("ab", {"alphabet": "aab"}, "only once"),
        (["a", "b"], {"bins": 2}, "only numbers"),
        ([1.5], {"bins": [2, 1]}, "rise"),
        ([1.5], {"bin_width": 0}, "positive"),
        (7, {}, "expected a sequence"),
        ([1, [2]], {}, "hashable"),
        (pd.DataFrame({"a": [1], "b": [2]}), {}, "2 columns"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        to_symbols(data, **options)


def test_limits():
    with pytest.raises(LimitError, match="65,536"):
        to_symbols(np.arange(70_000)[::-1])
    with pytest.raises(LimitError, match="widen"):
        to_symbols([0, 1e6], bin_width=1e-6)


def test_long_tuples_are_trials_and_short_ones_are_labels():
    assert to_symbols([(0, 1) * 10, (1, 1, 0)]).lengths == (20, 3)
    assert to_symbols([(0, 1), (1, 1)], alphabet=2).lengths == (2, 2)
    assert to_symbols([(0, 1), (1, 1)]).alphabet == ((0, 1), (1, 1))


@pytest.mark.parametrize("file", [Path("song.txt"), StringIO("0110\n1001\n")])
def test_a_file_is_sent_to_its_reader(file):
    with pytest.raises(InputError, match="read_sequences"):
        to_symbols(file)


def test_missing_marks_are_values_and_not_the_numbers_of_bins():
    assert to_symbols([0, 1.5, -9, 2.5, 0], bins=2, missing=[0, -9]).labels() == [None, 0, None, 1, None]


def test_trials_of_event_times_may_be_padded():
    trials = to_symbols(np.array([[0.5, 2.5, 2.7], [0.5, 1.5, np.nan]]), bin_width=1)
    assert runs_of(trials) == [[1, 0, 2], [1, 1]]


def test_symbols_that_were_read_can_still_be_binned_or_marked():
    symbols = to_symbols([[10, 20, None, 30], [40]])
    assert runs_of(to_symbols(symbols, bins=2)) == [[0, 0], [1], [1]]
    marked = to_symbols(symbols, missing=[20])
    assert marked.alphabet == (10, 30, 40) and marked.labels() == [10, None, None, 30, 40]


def test_rare_letters_beside_three_bases_are_symbols():
    assert to_symbols("ACG" * 20 + "BD").alphabet == tuple("ABCDG")
