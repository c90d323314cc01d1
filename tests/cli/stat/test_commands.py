import json
import math
from pathlib import Path

import numpy as np
import pytest

import ctwzip

MODEL = {"1": [0.9, 0.1], "00": [0.5, 0.5], "01": [0.2, 0.8]}
FLIPS = "".join(map(str, np.random.default_rng(0).integers(2, size=1000)))


@pytest.fixture
def pewee(public_data, reference):
    (case,) = (case for case in reference["cases"] if case["id"] == "pewee_D5_b0.75")
    return public_data / "sequences" / "pewee.txt", case


def test_entropy_agrees_with_the_reference(ctwstat, pewee):
    path, case = pewee
    result = ctwstat("entropy", path, "-D", 5, "--running", "--json").json
    assert result["bits"] == pytest.approx(-case["log_evidence"] / 1322 / math.log(2))
    assert result["running"]["bits"][-1] == pytest.approx(result["bits"])


def test_entropy_says_how_it_read_a_table(ctwstat):
    Path("moves.csv").write_text("t;x\n" + "".join(f"{t};{t % 2},5\n" for t in range(99)) + "99;\n")
    assert "bins" in ctwstat("entropy", "moves.csv", "--column", "x").err
    shown = ctwstat("entropy", "moves.csv", "--column", "x", "--bins", "1.0").out
    for fact in ("column 'x'", "Missing       1", "Bin edges     1 (1)", "1, chosen from the data", "bits ("):
        assert fact in shown


def test_entropy_takes_any_file(ctwstat):
    Path("noise").write_bytes(np.random.default_rng(0).bytes(20_000))
    result = ctwstat("entropy", "noise", "--json").json
    assert (result["input"]["format"], result["bits"]) == ("bytes", pytest.approx(8, abs=0.1))


def test_entropy_reads_through_ctwzip(ctwstat):
    Path("flips.ctw").write_bytes(ctwzip.compress(f"{FLIPS}\n".encode()))
    result = ctwstat("entropy", "flips.ctw", "--json").json
    assert (result["n"], result["bits"]) == (1000, pytest.approx(1, abs=0.02))


def test_entropy_on_dask_equals_the_local_one(ctwstat):
    distributed = pytest.importorskip("distributed")
    Path("flips").write_text(FLIPS)
    local = ctwstat("entropy", "flips", "-D", 3, "--json").json
    settings = {"n_workers": 1, "processes": False, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(protocol="tcp", **settings) as cluster:
        remote = ctwstat("entropy", "flips", "-D", 3, "--json", "--scheduler", cluster.scheduler_address).json
        assert cluster.scheduler.n_tasks
    assert remote["bits"] == pytest.approx(local["bits"])


def test_tree_agrees_with_the_reference(ctwstat, pewee):
    path, case = pewee
    result = ctwstat("tree", path, "-D", 5, "--top", 5, "--json").json
    assert sorted("".join(leaf["context"]) for leaf in result["leaves"]) == sorted(case["map_leaves"])
    assert [tree["log_posterior"] for tree in result["top"]] == pytest.approx(case["top_log_posteriors"])


def test_tree_prints_the_ranking_and_dot(ctwstat):
    Path("data").write_text("aab" * 100)
    shown = ctwstat("tree", "data", "-D", 3, "--top", 2).out
    assert "3 leaves, depth 2" in shown
    assert "splits " in shown.splitlines()[-1]
    assert ctwstat("tree", "data", "--dot").out.startswith("digraph")


def test_predict_gives_the_next_symbol(ctwstat):
    Path("data").write_text("up up down " * 4)
    result = ctwstat("predict", "data", "-D", 0, "--json").json
    assert (result["prediction"], result["probabilities"]) == ("up", pytest.approx([4.5 / 13, 8.5 / 13]))


def test_predict_agrees_with_the_reference(ctwstat, pewee):
    path, case = pewee
    result = ctwstat("predict", path, "-D", 5, "--holdout", 100, "--json").json
    assert (result["log_loss"], result["zero_one_loss"]) == pytest.approx(
        (case["log_loss"], case["zero_one_loss"])
    )


def test_held_out_trials_do_not_continue_the_training_ones(ctwstat):
    Path("data").write_text(f"{FLIPS[:300]}\n{FLIPS[300:600]}\n")
    assert ctwstat("predict", "data", "-D", 2, "--holdout", "50%", "--json").json["n_scored"] == 298
    assert ctwstat("predict", "data", "-D", 2, "--holdout", 0.25, "--json").json["n_scored"] == 150
    assert "cannot hold out" in ctwstat("predict", "data", "--holdout", 600).err


def test_a_test_file_may_hold_a_new_symbol(ctwstat):
    Path("train").write_text("0001")
    Path("test").write_text("0 2")
    words = ("predict", "train", "--test", "test", "-D", 0, "--frozen", "--each")
    assert ctwstat(*words, "--json").json["each"]["bits"] == pytest.approx(-np.log2([3.5 / 5.5, 0.5 / 5.5]))
    assert ctwstat(*words).out.splitlines()[-1].split() == ["2", "2", "0", "3.4594"]


def test_a_simulated_model_is_found_again_and_can_be_simulated(ctwstat):
    Path("model.json").write_text(json.dumps(MODEL))
    Path("drawn").write_text(ctwstat("simulate", "model.json", "-n", "2e4", "--seed", 1).out)
    found = ctwstat("tree", "drawn", "--json")
    laws = {"".join(leaf["context"]): leaf["probabilities"] for leaf in found.json["leaves"]}
    assert laws == {context: pytest.approx(law, abs=0.03) for context, law in MODEL.items()}
    Path("found.json").write_text(found.out)
    assert ctwstat("simulate", "found.json").out == ctwstat("simulate", "drawn").out
    assert ctwstat("simulate", "found.json").out != ctwstat("simulate", "found.json", "--seed", 1).out


def test_words_are_simulated_one_to_a_line(ctwstat):
    Path("data").write_text("on off " * 5000)
    assert ctwstat("simulate", "data", "-n", 4).out in ("on\noff\n" * 2, "off\non\n" * 2)


@pytest.mark.parametrize(
    ("text", "cause"), [('{"0": [1, 0]', "valid JSON"), ('{"0": [1, 0], "10": [1, 0]}', "complete")]
)
def test_a_bad_model_is_refused(ctwstat, text, cause):
    Path("model.json").write_text(text)
    assert cause in ctwstat("simulate", "model.json").err


def test_a_chosen_depth_does_not_flatter_the_posterior(ctwstat, public_data):
    result = ctwstat("tree", public_data / "sequences" / "ternary_chain.txt", "--json").json
    assert len(result["leaves"]) == 13 and result["posterior"] == pytest.approx(0.368, abs=1e-3)


def test_a_tree_that_has_learnt_nothing_does_not_predict(ctwstat, tmp_path):
    (tmp_path / "data").write_text("aab" * 10)
    outcome = ctwstat("predict", "data", "-D", 50)
    assert outcome.status == 1 and "no symbol has 50 before it" in outcome.err
