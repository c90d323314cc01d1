"""The public sequences, against answers that were computed elsewhere."""

import math

import numpy as np
import pytest

from corpora.sources import TERNARY_CHAIN
from ctwzip import ContextTree, TreeModel


def spelled(model):
    return ["".join(map(str, leaf)) for leaf in model.leaves]


def close(value):
    return pytest.approx(value, abs=1e-8, rel=0)


def sequence(public_data, name):
    return (public_data / "sequences" / name).read_text().strip()


@pytest.fixture(params=range(20))
def case(request, reference, public_data):
    assert len(reference["cases"]) == 20
    case = reference["cases"][request.param]
    text = case.get("sequence") or sequence(public_data, case["file"])
    beta = None if case["beta_is_default"] else case["beta"]
    return case, text, ContextTree(case["depth"], beta, case["m"])


def test_evidence_and_best_trees(case):
    case, text, tree = case
    assert tree.fit(text).log_evidence == close(case["log_evidence"])
    model = tree.map_tree()
    assert model.log_posterior == close(case["map_log_posterior"])
    if case["map_unique"]:
        assert spelled(model) == case["map_leaves"]
        assert model.log_prior == close(case["map_log_prior"])
        assert model.max_log_likelihood == close(case["map_max_log_lik"])
        assert (model.aic, model.bic) == close((case["map_aic"], case["map_bic"]))
    top = tree.top_trees(5)
    assert [model.log_posterior for model in top] == close(case["top_log_posteriors"])
    for model, leaves, tied in zip(top, case["top_leaves"], case["top_tied"], strict=True):
        assert tied or spelled(model) == leaves


def test_sequential_evidence_and_losses(case):
    case, text, tree = case
    assert tree.update(text).log_evidence == close(case["log_evidence"])
    if "train_size" in case:
        result = tree.fit(text[: case["train_size"]]).evaluate(text[case["train_size"] :])
        assert (result.log_loss, result.zero_one_loss) == close((case["log_loss"], case["zero_one_loss"]))


def test_the_ternary_chain_is_recovered(reference, public_data):
    truth = reference["ternary_chain"]
    best, second, third = ContextTree(10, 0.75).fit(sequence(public_data, "ternary_chain.txt")).top_trees(3)
    assert dict(zip(spelled(best), best.counts.tolist(), strict=True)) == truth["counts"]
    figures = best.posterior, best.odds_against(second), best.odds_against(third)
    assert np.round(figures, 2).tolist() == [0.37, 6.29, 8.82]
    assert TreeModel(truth["theta"]).entropy_rate_bits * math.log(2) == close(truth["entropy_rate_nats"])
    assert TERNARY_CHAIN.bits * math.log(2) == close(truth["entropy_rate_nats"])
