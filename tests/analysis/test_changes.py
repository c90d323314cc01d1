import math
from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest

from corpora.sources import BIASED_DIE, SPIKE_TRAIN, TERNARY_CHAIN, Chain, NoisyChain, random_chain
from ctwzip import ContextTree, InputError, LimitError, change_points, read_sequences
from ctwzip.analysis.changes import grid


def public(folder, name):
    return read_sequences(folder / "sequences" / name)


def planted(*lengths):
    return np.concatenate([random_chain(3, 1, seed).sample(size, seed) for seed, size in enumerate(lengths)])


def test_the_posterior_is_that_of_listing_every_segmentation():
    data, depth, most = "aaaabaaaababababbbbbbb", 1, 3
    n = len(data) - depth

    @cache
    def evidence(start, stop):
        return math.exp(ContextTree(depth, alphabet="ab").fit(data[start : stop + depth]).log_evidence)

    joint = {}
    for number in range(most + 1):
        for cuts in combinations(range(1, n), number):
            gaps = math.prod(max(b - a - 1, 0) for a, b in pairwise([1, *(cut + 1 for cut in cuts), n]))
            likelihood = math.prod(evidence(*ends) for ends in pairwise([0, *cuts, n]))
            joint[tuple(cut + depth for cut in cuts)] = likelihood * gaps / math.comb(n - 2, 2 * number + 1)
    by_number = np.bincount([len(cuts) for cuts in joint], list(joint.values()))
    by_place = [sum(chance for cuts, chance in joint.items() if place in cuts) for place in range(len(data))]
    best = max((cuts for cuts in joint if len(cuts) == by_number.argmax()), key=joint.get)

    found = change_points(data, depth, max_changes=most)
    assert found.log_evidences == pytest.approx(np.log(by_number))
    assert found.number_posterior == pytest.approx(by_number / by_number.sum())
    assert found.probabilities == pytest.approx(by_place / by_number.sum())
    assert found.locations == list(best) != []
    assert found.log_joint([6, 15]) == pytest.approx(math.log(joint[6, 15]))


def test_one_change_has_the_reference_values(public_data, reference):
    for case in reference["changepoints"]:
        found = change_points(public(public_data, case["file"]), case["depth"], changes=1, method="exact")
        assert found.locations == [case["mode"]]
        assert math.log(found.probabilities[case["mode"]]) == pytest.approx(
            case["mode_log_posterior"], abs=1e-8
        )
        expected = [case["log_evidence_no_change"], case["log_evidence"]]
        assert found.log_evidences == pytest.approx(expected, abs=1e-8)


def test_the_number_of_changes_has_the_reference_values(public_data, reference):
    case = reference["changepoint_count"]
    found = change_points(public(public_data, case["file"]), case["depth"], max_changes=5)
    assert found.log_evidences == pytest.approx(case["log_evidence_by_number"], abs=1e-8)
    assert found.number_posterior == pytest.approx(case["posterior_by_number"], abs=1e-8)
    assert found.locations == case["two_change_joint_mode"]


def test_three_changes_are_found_unaided(public_data):
    found = change_points(public(public_data, "three_changes.txt"))
    assert found.locations == pytest.approx([2500, 3500, 4000], abs=25)


def test_phage_lambda_is_cut_as_well_as_was_published(public_data):
    found = change_points(public(public_data, "enterophage.txt"), 10)
    assert len(found.locations) == 4
    assert found.log_joint() >= found.log_joint([22606, 27831, 37941, 46730])


def test_the_grid_is_near_the_exact_posterior():
    exact, near = (change_points(planted(500, 200, 600), 3, method=method) for method in ("exact", "grid"))
    assert (near.locations, near.intervals) == (exact.locations, exact.intervals)
    assert near.number_posterior[:4] == pytest.approx(exact.number_posterior[:4], abs=0.03)
    assert near.probabilities.cumsum() == pytest.approx(exact.probabilities.cumsum(), abs=0.1)


def test_an_interval_holds_its_share_of_the_posterior():
    found = change_points(planted(300, 300), 1, changes=1, credibility=0.8)
    ((low, high),) = found.intervals
    assert found.probabilities[low + 1 : high].sum() < 0.8 <= found.probabilities[low : high + 1].sum()


@pytest.mark.parametrize("source", [BIASED_DIE, TERNARY_CHAIN, SPIKE_TRAIN])
@pytest.mark.parametrize("n", [1000, 20_000])
def test_a_steady_source_has_no_change(source, n):
    assert change_points(source.sample(n)).locations == []


@pytest.mark.parametrize(("size", "n"), [(20, 1000), (256, 2500), (3000, 30_000)])
def test_noise_on_a_large_alphabet_has_no_change(size, n):
    assert change_points(np.random.default_rng(0).integers(size, size=n)).locations == []


def test_constant_data_has_no_change():
    found = change_points("a" * 300)
    assert found.locations == []
    assert found.segments[0].bits < 0.05


def test_a_short_burst_in_long_data_is_found():
    data = np.random.default_rng(0).integers(2, size=200_000)
    data[123_400:123_520] = 0
    assert change_points(data, 2).locations == pytest.approx([123_400, 123_520], abs=10)


def test_memories_that_cancel_in_the_whole_are_told_apart_by_default():
    laws = [{a + b: (p, 1 - p) if b == "0" else (1 - p, p) for a in "01" for b in "01"} for p in (0.8, 0.2)]
    data = np.concatenate([Chain(leaves).sample(2000) for leaves in laws])
    assert change_points(data).locations == pytest.approx([2000], abs=20)


def test_prose_is_told_from_a_program_by_default(public_data):
    prose, program, novel = (
        (public_data / "corpora" / "calgary" / name).read_bytes()[:20_000]
        for name in ("paper1", "progc", "book1")
    )
    assert change_points(prose + program).locations[-1] == pytest.approx(20_000, abs=50)
    assert change_points(novel).locations == []


def test_many_changes_are_all_found():
    rng = np.random.default_rng(0)
    data = np.concatenate([rng.choice(4, 300, p=np.roll([0.7, 0.1, 0.1, 0.1], turn)) for turn in range(40)])
    found = change_points(data, 0).locations
    assert abs(np.arange(300, 12_000, 300)[:, None] - found).min(axis=1).max() < 20
    assert len(found) < 43


def test_memory_that_the_skeleton_lacks_is_not_taken_for_change(monkeypatch):
    monkeypatch.setattr(grid, "_CELLS", 2)
    monkeypatch.setattr(grid, "_SUPPORTED_CELLS", 2)
    data = np.append(NoisyChain(0.01, 0).sample(4000), NoisyChain(0.5, 0).sample(1000))
    found = change_points(data, 2)
    assert found.locations == pytest.approx([4000], abs=20)
    assert found.probabilities[3900:4100].sum() == pytest.approx(1, abs=0.05)


def test_each_segment_has_its_own_tree_and_rate():
    sticky = Chain({"0": (0.9, 0.1), "1": (0.1, 0.9)})
    first, second = change_points(np.append(sticky.sample(5000), NoisyChain(0.5, 0).sample(5000)), 3).segments
    assert (first.start, first.stop, second.stop) == (0, second.start, 10_000)
    assert (first.tree.leaves, second.tree.leaves) == (((0,), (1,)), ((),))
    assert (first.bits, second.bits) == pytest.approx((sticky.bits, 1), abs=0.03)


def test_positions_count_missing_values():
    data = ["a"] * 100 + [None] * 50 + ["a"] * 100 + ["b"] * 100
    found = change_points(data, 0)
    assert found.locations == [250] == [found.probabilities.argmax()]
    assert [segment.tree.n_scored for segment in found.segments] == [200, 100]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", {}, "too short"),
        ("ababab", {}, "too short"),
        ("abcdefghij" * 5, {}, "an alphabet of 10 takes 80"),
        ("ab" * 10, {"depth": 15}, "too short"),
        ("ab" * 10, {"changes": 9}, "room for"),
        ("ab" * 10, {"changes": -1}, "whole number"),
        ("ab" * 10, {"changes": 1, "max_changes": 2}, "not both"),
        ("ab" * 10, {"credibility": 95}, "between 0 and 1"),
        ("ab" * 10, {"method": "mcmc"}, "no method"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        change_points(data, **options)


def test_the_exact_method_refuses_long_data():
    with pytest.raises(LimitError, match="use the grid"):
        change_points("ab" * 6000, method="exact")
