import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ctwzip import InputError, LimitError, TreeModel, bytemodel, entropy_rate, running_entropy_rate
from ctwzip.tree import chain

STICKY_BITS = -(0.1 * math.log2(0.1) + 0.9 * math.log2(0.9))


def sticky(length, seed=0):
    """A binary chain that flips one time in ten."""
    return np.cumsum(np.random.default_rng(seed).random(length) < 0.1) % 2


def prose(words=1500):
    random = np.random.default_rng(2)
    vocabulary = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in range(60)]
    return " ".join(random.choice(vocabulary, words))


def test_depth_zero_is_the_kt_code_length():
    log_chance = math.lgamma(9.5) + math.lgamma(3.5) - 2 * math.lgamma(0.5) - math.lgamma(13)
    rate = entropy_rate("aaabaaabaaab", depth=0)
    assert rate.nats == pytest.approx(-log_chance / 12)
    assert rate.bits == pytest.approx(rate.nats / math.log(2))
    assert (rate.n, rate.alphabet, rate.depth, rate.model) == (12, ("a", "b"), 0, "context tree")


def test_code_lengths_agree_with_the_reference(public_data, reference):
    for case in reference["cases"]:
        if case.get("file") == "pewee.txt":
            song = (public_data / "sequences" / "pewee.txt").read_text().strip()
            rate = entropy_rate(song, depth=case["depth"], beta=case["beta"])
            assert rate.nats == pytest.approx(-case["log_evidence"] / (len(song) - case["depth"]), abs=1e-10)


@pytest.mark.parametrize("method", ["ctw", "map"])
class TestDefaults:
    def test_a_markov_chain(self, method):
        assert entropy_rate(sticky(50_000), method).bits == pytest.approx(STICKY_BITS, abs=0.015)

    @pytest.mark.parametrize("size", [2, 4])
    @pytest.mark.parametrize("seed", range(3))
    def test_a_long_period_is_found(self, method, size, seed):
        pattern = np.random.default_rng(seed).integers(size, size=50)
        assert entropy_rate(np.tile(pattern, 2000), method).bits < 0.02

    def test_coin_flips_give_a_bit(self, method):
        flips = np.random.default_rng(0).integers(2, size=1000)
        assert entropy_rate(flips, method).bits == pytest.approx(1, abs=0.02)

    def test_one_observed_symbol_gives_zero_unless_there_could_be_others(self, method):
        assert entropy_rate("a" * 50, method).bits == 0
        assert 0 < entropy_rate("a" * 50, method, alphabet="ab").bits < 0.1

    @pytest.mark.parametrize("encode", [str, str.encode])
    def test_text_costs_no_more_than_in_the_byte_model(self, method, encode):
        text = prose()
        ceiling = bytemodel.code_length(np.frombuffer(text.encode(), np.uint8)) / len(text)
        assert entropy_rate(encode(text), method).bits <= ceiling


def test_the_model_that_gave_the_figure_is_named():
    done = []
    rate = entropy_rate(prose().encode(), progress=done.append)
    assert (rate.model, rate.depth, sum(done)) == ("byte model", None, rate.n)
    assert entropy_rate(prose().encode(), depth=2).model == "context tree"
    assert entropy_rate(np.random.default_rng(0).integers(20, size=5000)).model == "context tree"


def test_labels_beyond_a_byte_reach_the_byte_model():
    labels = np.tile(np.random.default_rng(0).permutation(1000) - 500, 20)
    assert entropy_rate(labels).bits < math.log2(1000) / 5


def test_trials_and_gaps_are_counted():
    rate = entropy_rate([[0, 1] * 10 + [None] + [1, 0] * 10, [1, 0] * 5], depth=1)
    assert (rate.n, rate.missing, rate.n_scored) == (50, 1, 47)


def test_a_map_tree_with_too_many_states_is_weighted_by_the_data(monkeypatch):
    def refuse(*_):
        raise LimitError("too many states")

    monkeypatch.setattr(chain, "automaton", refuse)
    assert entropy_rate(sticky(50_000), "map").bits == pytest.approx(STICKY_BITS, abs=0.015)


def test_an_executor_changes_nothing():
    data = TreeModel({"0": [0.7, 0.3], "1": [0.2, 0.8]}).simulate(20_000)
    with ThreadPoolExecutor(2) as executor:
        assert entropy_rate(data, executor=executor, threads=2).bits == pytest.approx(entropy_rate(data).bits)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ([], {}, "too short"),
        ("0110", {}, "too short"),
        ("01" * 20, {"depth": 50}, "smaller depth"),
        ([0.5, 1.5] * 20, {}, "bins"),
        ("01" * 20, {"method": "guess"}, "no method 'guess'"),
    ],
)
def test_what_cannot_be_estimated_is_refused(data, options, cause):
    with pytest.raises(InputError, match=cause):
        entropy_rate(data, **options)


def test_the_running_estimate_is_that_of_each_prefix():
    data = sticky(3000)
    running = running_entropy_rate(data, depth=3, points=8)
    assert (running.n[-1], len(running.n)) == (2997, 8)
    for count, bits in zip(running.n[3:], running.bits[3:], strict=True):
        assert bits == pytest.approx(entropy_rate(data[: count + 3], depth=3, alphabet=2).bits)


def test_the_running_estimate_follows_the_byte_model():
    text = prose().encode()
    running = running_entropy_rate(text)
    half = np.frombuffer(text[: len(text) // 2], np.uint8)
    assert running.n[-2:].tolist() == [len(half), len(text)]
    assert running.bits[-2:].tolist() == [bytemodel.code_length(half) / len(half), entropy_rate(text).bits]


def test_the_running_estimate_of_a_constant_is_zero():
    assert not running_entropy_rate("a" * 20).bits.any()


def test_the_order_of_separate_sequences_lends_the_byte_model_nothing():
    rate = entropy_rate([[place % 20] for place in range(4000)])
    assert rate.bits == pytest.approx(math.log2(20), abs=0.05)


def test_symbols_that_never_recur_say_nothing():
    with pytest.raises(InputError, match="1,000 of its 1,000 symbols differ"):
        entropy_rate(np.random.default_rng(0).permutation(1000))
