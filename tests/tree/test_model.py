import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.sources import SPIKE_TRAIN, TERNARY_CHAIN, Chain, Renewal
from ctwzip import ContextTree, InputError, TreeModel


@given(st.integers(2, 3), st.integers(0, 10_000))
def test_entropy_rate_matches_the_chain_on_all_full_contexts(size, seed):
    rng, leaves = np.random.default_rng(seed), [""]
    for _ in range(rng.integers(9)):
        leaf = leaves[rng.integers(len(leaves))]
        if len(leaf) < 8 - 2 * (size - 1):
            leaves = [other for other in leaves if other != leaf] + [leaf + str(s) for s in range(size)]
    laws = {leaf: tuple(rng.dirichlet([1] * size)) for leaf in leaves}
    assert TreeModel(laws, size).entropy_rate_bits == pytest.approx(Chain(laws).bits, abs=1e-10)


@pytest.mark.parametrize("source", [SPIKE_TRAIN, Renewal(peak=0.01, refractory=300, recovery=700)])
def test_entropy_rate_of_a_deep_renewal_tree(source):
    depth = source.refractory + source.recovery
    hazards = {"0" * silence + "1": source.hazard[silence] for silence in range(depth)} | {
        "0" * depth: source.peak
    }
    model = TreeModel({leaf: [1 - hazard, hazard] for leaf, hazard in hazards.items()})
    assert model.entropy_rate_bits == pytest.approx(source.bits, abs=1e-10)
    assert model.leaf_frequencies[model.leaves.index(("1",))] == pytest.approx(source.spike_rate)


def test_entropy_rate_of_a_bushy_tree():
    laws = {context: [0.9, 0.1] if context[-1] else [0.1, 0.9] for context in product((0, 1), repeat=10)}
    assert TreeModel(laws).entropy_rate_bits == pytest.approx(-0.9 * math.log2(0.9) - 0.1 * math.log2(0.1))


def test_periodic_transient_and_reducible_chains():
    assert TreeModel({"a": [0, 1], "b": [1, 0]}).entropy_rate_bits == 0
    assert TreeModel({"a": [0.2, 0.4, 0.4], "b": [0, 0.5, 0.5], "c": [0, 0.5, 0.5]}).entropy_rate_bits == 1
    assert TreeModel({"a": [1, 1e-30], "b": [3e-30, 1]}).leaf_frequencies == pytest.approx([0.75, 0.25])
    with pytest.raises(InputError, match="no single rate"):
        _ = TreeModel({"a": [1, 0], "b": [0, 1]}).entropy_rate_bits


def test_simulation_follows_the_model():
    model = TreeModel(TERNARY_CHAIN.leaves, alphabet=3)
    values = model.simulate(300_000, seed=1)
    fitted = ContextTree(7).fit(values).map_tree()
    assert fitted.leaves == model.leaves
    assert (abs(fitted.probabilities - model.probabilities) < 2 / np.sqrt(fitted.totals)[:, None]).all()
    assert np.array_equal(model.simulate(100, seed=1), values[:100])
    assert model.predict_proba([1, 2, 2, 0]).tolist() == [0.5, 0.3, 0.2]


def test_a_fitted_tree_speaks_in_the_users_labels():
    model = ContextTree(1).fit(["sun", "rain"] * 10).map_tree()
    assert model.dirichlet.tolist() == [[0.5, 9.5], [10.5, 0.5]]
    assert set(model.simulate(50)) == {"rain", "sun"}
    assert str(model).splitlines()[1:] == [
        "(root)",
        "├─ rain  → rain:0.050  sun:0.950  (n=9)",
        "└─ sun  → rain:0.955  sun:0.045  (n=10)",
    ]
    loaded = TreeModel.from_json(model.to_json())
    assert loaded.leaves == model.leaves == (("rain",), ("sun",))
    assert loaded.probabilities == pytest.approx(model.probabilities)


def test_labels_stay_text():
    model = TreeModel({('a"]\\',): [0.5, 0.5], ("\x1b[2J\n",): [0.5, 0.5]})
    assert "\x1b" not in str(model) + model.to_dot()
    assert r'[label="a\"]\\"];' in model.to_dot()


@pytest.mark.parametrize(
    ("leaves", "message"),
    [
        ({"0": [0.5, 0.5], "10": [0.5, 0.5]}, "no leaf covers 11"),
        ({"0": [0.5, 0.5], "1": [0.5, 0.5], "00": [0.5, 0.5]}, "00 repeats another leaf, or lies below"),
        ({"0": [0.5, 0.6], "1": [0.5, 0.5]}, "at 0 must"),
        ({"0": [1], "1": [1]}, "needs 2 probabilities"),
        ({"0": [1], "1": [0.5, 0.5]}, "one length"),
    ],
)
def test_a_written_model_is_checked(leaves, message):
    with pytest.raises(InputError, match=message):
        TreeModel(leaves)
