import json
from pathlib import Path

import numpy as np
import pytest

from corpora.sources import TERNARY_CHAIN
from ctwzip import ContextTree, TreeModel, entropy_rate

DATA = TERNARY_CHAIN.sample(2000)


@pytest.fixture(autouse=True)
def _data_file(ctwstat):
    Path("data.txt").write_text("".join(map(str, DATA)))


def test_entropy_gives_the_posterior(ctwstat):
    words = "entropy", "data.txt", "--method", "posterior", "--draws", 50, "--credibility", "80%", "--seed", 3
    result, rate = (
        ctwstat(*words, "--json").json,
        entropy_rate(DATA, "posterior", draws=50, credibility=0.8, seed=3),
    )
    assert (result["bits"], result["std"], tuple(result["interval"])) == (rate.bits, rate.std, rate.interval)
    assert result["draws"] == rate.draws.tolist()
    assert f"80% interval   {rate.interval[0]:.6f} to" in ctwstat(*words).out


def test_order_leaves_room_above_the_chosen_depth(ctwstat):
    result, order = ctwstat("order", "data.txt", "--json").json, ContextTree(10).fit(DATA).order_posterior()
    assert result["probabilities"] == pytest.approx(order.probabilities)
    assert (result["mode"], tuple(result["interval"])) == (order.mode, order.interval())
    assert "the greatest order that this depth allows" in ctwstat("order", "data.txt", "-D", 1).out


@pytest.mark.parametrize("prior", [False, True])
def test_sample_prints_models_that_can_be_read_back(ctwstat, prior):
    result = ctwstat("sample", "data.txt", "-D", 4, "-n", 30, "--json", *["--prior"] * prior).json
    models = ContextTree(4).fit(DATA).sample_trees(30, prior=prior)
    for fields, model in zip(result["samples"], models, strict=True):
        assert TreeModel.from_json(json.dumps(fields)).probabilities == pytest.approx(model.probabilities)
    leaves = [model.leaves for model in models]
    assert result["n_models"] == len(set(leaves))
    assert result["top"][0]["share"] == max(map(leaves.count, leaves)) / 30


def test_sample_runs_the_walk(ctwstat):
    words, run = ("sample", "data.txt", "-D", 4, "-n", "1e3", "--mcmc"), ContextTree(4).fit(DATA).mcmc(1000)
    result = ctwstat(*words, "--json").json
    assert (result["acceptance_rate"], result["mass"]) == (run.acceptance_rate, run.mass)
    assert result["traces"]["n_leaves"] == run.n_leaves.tolist()
    assert f"{run.acceptance_rate:.1%} moved" in ctwstat(*words).out


def test_tree_gives_intervals(ctwstat):
    leaves = ctwstat("tree", "data.txt", "-D", 2, "--intervals", "--credibility", 0.5, "--json").json[
        "leaves"
    ]
    expected = ContextTree(2).fit(DATA).map_tree().credible_intervals(0.5)
    assert np.array([leaf["intervals"] for leaf in leaves]) == pytest.approx(expected)
    assert "95% from" in ctwstat("tree", "data.txt", "--intervals").out


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("entropy", "Running estimate"),
        ("entropy --method posterior --draws 20", "from 20 draws"),
        ("order", "Markov order"),
        ("tree --dot", "Law of the next symbol"),
        ("sample -n 20 -k 2", "of the draws"),
        ("sample -n 3000 --mcmc", "moves accepted"),
    ],
)
def test_plot_writes_the_picture(ctwstat, words, title):
    assert ctwstat(*words.split(), "data.txt", "--plot", "picture.svg").status == 0
    assert title in Path("picture.svg").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("sample -n 0", "number of trees"),
        ("sample -D 200 --beta 0.1", "larger beta"),
        ("order -D 5000", "smaller depth"),
        ("entropy --method map --plot a.png", "no picture"),
        ("entropy --method posterior --running", "is a code length"),
    ],
)
def test_errors_are_one_line(ctwstat, words, cause):
    status, out, err = ctwstat(*words.split(), "data.txt")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
