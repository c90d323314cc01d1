import math
import pickle

import numpy as np
import pytest

from corpora.sources import BIASED_DIE, DNA, HIDDEN_MARKOV, SPIKE_TRAIN, TERNARY_CHAIN
from ctwzip import ContextTree, InputError, LimitError
from ctwzip.tree import choose_depth, learner
from ctwzip.tree.depth import generous_depth

TERNARY = TERNARY_CHAIN.sample(3000)


def test_no_context_crosses_between_sequences_or_gaps():
    expected = {(): [1, 2], "a": [0, 2], "b": [1, 0]}
    stepped = ContextTree(1, alphabet="ab")
    for value in "a", "b", "a", None, "a", "b":
        stepped.update(value)
    for tree in (
        ContextTree(1).fit([list("aba"), list("ab")]),
        ContextTree(1).fit([*"aba", None, *"ab"]),
        ContextTree(1).fit([*"aba", None]).update("ab"),
        ContextTree(1).fit("aba").update([math.nan, *"ab"]),
        ContextTree(1).fit("aba").update("ab", continues=False),
        stepped,
    ):
        assert {context: tree.counts(context).tolist() for context in expected} == expected
    assert stepped.missing == 1


def test_a_frozen_tree_predicts_each_symbol_from_its_history_alone():
    tree, held_out = ContextTree(6).fit(TERNARY[:2900]), TERNARY[2900:]
    before = tree.log_evidence
    laws = np.array([tree.predict_proba(TERNARY[:end]) for end in range(2900, 3000)])
    result = tree.evaluate(held_out, learn=False, distributions=True)
    assert result.distributions == pytest.approx(laws)
    assert result.code_lengths == pytest.approx(-np.log2(laws[np.arange(100), held_out]))
    assert result.predictions == laws.argmax(axis=1).tolist()
    assert result.zero_one_loss == np.mean(laws.argmax(axis=1) != held_out)
    for end in range(2900, 3000, 9):
        extended = tree.copy().update(TERNARY[end - 6 : end + 1], continues=False)
        assert extended.log_evidence - before == pytest.approx(math.log(laws[end - 2900, TERNARY[end]]))
    tree.evaluate(held_out)
    assert (tree.log_evidence, tree.n_scored) == (before, 2894)


def test_code_lengths_line_up_with_the_input():
    bits = ContextTree(2).fit("abab").code_lengths([*"ab", None, *"abab"], continues=False)
    assert np.isnan(bits).tolist() == [True] * 5 + [False] * 2


def test_later_data_goes_in_the_same_bins():
    tree = ContextTree(0).fit([0.1, 0.2, 7.0, 8.0], bins=2).update(1).update([9.5, 100.0])
    assert tree.counts().tolist() == [3, 4]


def test_data_too_short_to_score():
    for tree in ContextTree(5).fit("aba"), ContextTree(5, alphabet=2).fit([]):
        assert (tree.log_evidence, tree.n_scored) == (pytest.approx(0, abs=1e-15), 0)
        assert tree.predict_proba().tolist() == [0.5, 0.5]
        with pytest.raises(InputError, match="smaller depth"):
            tree.map_tree()


def test_one_symbol_costs_nothing():
    tree = ContextTree(3).fit("aaaaaaa")
    assert (tree.code_length, tree.map_tree().leaves, tree.map_tree().entropy_rate_bits) == (0, ((),), 0)


@pytest.mark.parametrize("size", [256, 65_536])
def test_large_alphabets_keep_the_default_prior(size):
    tree = ContextTree(2, alphabet=size).fit([0, size - 1] * 2000)
    assert tree.model((symbol,) for symbol in range(size)).log_prior == pytest.approx(
        (1 - size) * math.log(2)
    )
    assert len(tree.map_tree().leaves) == (256 if size == 256 else 1)
    assert tree.update(0).predict_proba().argmax() in (0, size - 1)


def test_a_tree_thousands_deep():
    values = np.tile([1] + [0] * 2499, 6)
    tree = ContextTree(3000, beta=1e-4).fit(values)
    assert tree.counts([0] * 2499).tolist() == [0, 4]
    assert ContextTree(3000, 1e-4, 2).update(values).log_evidence == pytest.approx(tree.log_evidence)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: ContextTree(-1), "depth"),
        (lambda: ContextTree(10**6), "limit"),
        (lambda: ContextTree(2, beta=1), "beta"),
        (lambda: ContextTree(2).fit([]), "no symbols"),
        (lambda: ContextTree(2).update("a"), "state the alphabet"),
        (lambda: ContextTree(2).log_evidence, "fit it"),
        (lambda: ContextTree(1).fit("abab").update("c"), "'c' is not in the alphabet"),
        (lambda: ContextTree(0).fit(["sun", "rain"]).update("snow"), "'snow' is not in the alphabet"),
        (lambda: ContextTree(1).fit("abab").counts("ab"), "longer than"),
        (lambda: ContextTree(1).fit("abab").model(["a"]), "no leaf covers b"),
        (lambda: ContextTree(1).fit("abab").top_trees(0), "number of trees"),
        (lambda: ContextTree(3).fit("abab").evaluate("ab", continues=False), "full context"),
    ],
)
def test_errors_name_their_cause(act, message):
    with pytest.raises(InputError, match=message):
        act()


def test_a_map_tree_too_large_to_list_is_refused(monkeypatch):
    monkeypatch.setattr("ctwzip.tree.search.MAX_LEAVES", 1000)
    with pytest.raises(LimitError, match="too many leaves"):
        ContextTree(12, beta=1e-200).fit("ab" * 20).map_tree()


def test_an_interrupted_update_leaves_the_tree_as_it_was(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    tree = ContextTree(8).fit(TERNARY[:100])
    with monkeypatch.context() as patch:
        patch.setattr(learner.Learner, "grow", interrupt)
        with pytest.raises(KeyboardInterrupt):
            tree.update([*TERNARY, None])
    assert (tree.n_scored, tree.missing) == (92, 0)
    assert tree.update(TERNARY[100:]).log_evidence == pytest.approx(ContextTree(8).fit(TERNARY).log_evidence)


def test_a_pickled_tree_goes_on():
    tree = pickle.loads(pickle.dumps(ContextTree(4).fit(TERNARY[:50]).update(int(TERNARY[50]))))
    for symbol in TERNARY[51:].tolist():
        tree.update(symbol)
    assert tree.log_evidence == pytest.approx(ContextTree(4).fit(TERNARY).log_evidence)


def test_long_data_in_many_slices_gives_the_sequential_tree():
    for values, depth in (
        (SPIKE_TRAIN.sample(200_000), 40),
        (np.random.default_rng(0).integers(4, size=700_000), 11),
    ):
        bulk, stepped = (
            ContextTree(depth).fit(values),
            ContextTree(depth, alphabet=values.max() + 1).update(values),
        )
        assert bulk.log_evidence == pytest.approx(stepped.log_evidence, abs=1e-5)
        assert bulk.state.tree.used[0] == stepped.state.tree.used[0]


@pytest.mark.parametrize("size", [2, 4])
def test_the_chosen_depth_finds_a_period(size):
    values = np.tile(np.random.default_rng(size).integers(size, size=50), 2000)
    tree = ContextTree(choose_depth(values)).fit(values)
    assert tree.depth < 20
    assert tree.code_length / tree.n_scored < 0.02


def test_the_chosen_depth_follows_the_source(monkeypatch):
    assert choose_depth(np.random.default_rng(0).integers(2, size=1000)) == 0
    assert choose_depth(np.tile([1] + [0] * 399, 2000)) == 399
    assert choose_depth([[0, 1, 0, 1], [1, 0, 1, 0]] * 20) == 1
    assert choose_depth("") == choose_depth("ab"[:1]) == 0
    long = TERNARY_CHAIN.sample(60_000)
    assert choose_depth(long) == 5
    monkeypatch.setattr("ctwzip.tree.depth._SAMPLE", 40_000)
    assert choose_depth(long) == 7


@pytest.mark.parametrize("source", [BIASED_DIE, DNA, HIDDEN_MARKOV, SPIKE_TRAIN, TERNARY_CHAIN])
def test_the_code_length_approaches_each_source_s_entropy_rate(source):
    tree = ContextTree(24).fit(source.sample(300_000))
    assert tree.code_length / tree.n_scored == pytest.approx(source.bits, abs=0.007)


def test_a_generous_depth_keeps_the_contexts_of_long_data_few(monkeypatch):
    data = np.random.default_rng(0).integers(0, 4, 9000)
    assert generous_depth(data) == 10
    monkeypatch.setattr("ctwzip.tree.depth._SAMPLE", 5000)
    assert generous_depth(data) == 6  # 4**6 <= 5000 < 4**7
