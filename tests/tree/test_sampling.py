"""Both samplers and the order posterior, against the list of all trees."""

import math
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from scipy import stats

from corpora.sources import TERNARY_CHAIN
from ctwzip import ContextTree, InputError, LimitError
from ctwzip.tree import sampling
from ctwzip.tree.order import expected_leaves

# Depth, β, alphabet and data. In each, the root alone and the trees of full depth both carry weight.
CASES = [
    (1, 0.5, 2, "0110100"),
    (2, 0.4, 3, "0120010201122"),
    (3, 0.5, 2, "001001101001001"),
    (3, 0.2, 2, "0000100001"),  # Unseen contexts, and edges that span several.
    (4, 0.6, 2, "0001000110001000"),
    (2, 0.5, 5, "0140230"),  # Sparse rows.
]
REJECT = 1e-3


@pytest.fixture(params=CASES, ids=lambda case: f"D{case[0]}-m{case[2]}-{case[3]}")
def tree(request):
    depth, beta, size, data = request.param
    return ContextTree(depth, beta, size).fit(data)


def every_tree(tree):
    """`top_trees` is itself checked against exact fractions."""
    models = tree.top_trees(1000)
    assert sum(model.posterior for model in models) == pytest.approx(1)
    return models


def p_value(seen, chances):
    """Pearson's test, with the rare outcomes pooled."""
    assert set(seen) <= set(chances)
    observed = np.array([seen[key] for key in chances])
    expected = np.array(list(chances.values())) * observed.sum()
    pool = np.where(expected < 5, expected.argmin(), np.arange(len(expected)))
    observed, expected = (np.bincount(pool, counts)[np.unique(pool)] for counts in (observed, expected))
    return stats.chisquare(observed, expected).pvalue


def neighbours(model, models):
    """The trees that are one split away, and those that are one pruning away."""
    size = len(model.alphabet)
    near = [other for other in models if len(set(model.paths) ^ set(other.paths)) == size + 1]
    larger = [other for other in near if len(other.paths) > len(model.paths)]
    return larger, [other for other in near if other not in larger]


def visited(tree, steps=300_000, every=100):
    run = tree.mcmc(steps, seed=1)
    marks, counts = np.unique(run.fingerprint[every - 1 :: every], return_counts=True)
    leaves = {}
    for mark, model in zip(run.fingerprint[every - 1 :: every], run.trees(every), strict=True):
        assert leaves.setdefault(mark, model.leaves) == model.leaves
    return Counter({leaves[mark]: count for mark, count in zip(marks, counts, strict=True)})


@pytest.mark.parametrize("prior", [False, True])
def test_exact_samples_have_the_right_frequencies(tree, prior):
    chances = {model.leaves: model.prior if prior else model.posterior for model in every_tree(tree)}
    samples = tree.sample_trees(3000, seed=1, prior=prior)
    assert {0, tree.depth} <= {model.depth for model in samples}
    assert p_value(Counter(model.leaves for model in samples), chances) > REJECT


def test_the_walk_has_the_right_frequencies(tree):
    seen = visited(tree)
    assert {0, tree.depth} <= {len(leaves[-1]) for leaves in seen}
    assert p_value(seen, {model.leaves: model.posterior for model in every_tree(tree)}) > REJECT


@pytest.mark.parametrize("case", CASES[1:4])
def test_the_same_test_rejects_a_walk_without_the_proposal_ratio(case):
    tree = ContextTree(*case[:3]).fit(case[3])
    models = every_tree(tree)
    moves = np.zeros((len(models), len(models)))
    for row, model in enumerate(models):
        kinds = [kind for kind in neighbours(model, models) if kind]
        for kind in kinds:
            for other in kind:
                moves[row, models.index(other)] = min(1, other.odds_against(model)) / len(kind) / len(kinds)
        moves[row, row] = 1 - moves[row].sum()
    biased = np.linalg.matrix_power((moves + np.eye(len(models))) / 2, 1 << 14)[0]
    counts = np.random.default_rng(0).multinomial(3000, biased / biased.sum())
    seen = Counter({model.leaves: count for model, count in zip(models, counts, strict=True)})
    assert p_value(seen, {model.leaves: model.posterior for model in models}) < 1e-9


def test_the_traces_and_summaries_describe_the_trees_visited(tree):
    run = tree.mcmc(400, seed=2, start=[()])
    models = list(run.trees())
    assert run.log_posterior == pytest.approx([model.log_posterior for model in models])
    assert run.n_leaves.tolist() == [len(model.leaves) for model in models]
    assert run.depth.tolist() == [model.depth for model in models]
    path = [run.start.leaves] + [model.leaves for model in models]
    assert run.acceptance_rate == np.mean([before != after for before, after in pairwise(path)])
    stays = Counter(path[1:])
    assert run.n_models == len(stays)
    assert run.mass == pytest.approx(sum(tree.model(leaves).posterior for leaves in stays))
    ranked = run.most_visited(1000)
    assert {model.leaves: round(share * 400) for model, share in ranked} == stays
    assert ranked[0][1] == max(stays.values()) / 400


def test_the_order_posterior_and_the_mean_size_sum_over_all_trees(tree):
    models, order, state = every_tree(tree), tree.order_posterior(), tree.state
    depths, sizes = [model.depth for model in models], np.array([len(model.leaves) for model in models])
    posterior, prior = np.array([(model.posterior, model.prior) for model in models]).T
    assert order.probabilities == pytest.approx(np.bincount(depths, posterior), abs=1e-12)
    assert order.prior == pytest.approx(np.bincount(depths, prior), abs=1e-12)
    assert order.mean == pytest.approx(posterior @ depths)
    assert expected_leaves(state.tree, state.prior, state.scores) == pytest.approx(posterior @ sizes)
    assert expected_leaves(state.tree, state.prior, None) == pytest.approx(prior @ sizes)


def test_the_order_of_the_pewee_song_agrees_with_the_sampled_trees(public_data):
    tree = ContextTree(10).fit((public_data / "sequences" / "pewee.txt").read_text().strip())
    order, state = tree.order_posterior(), tree.state
    draws = sampling.draws(state.tree, state.prior, state.scores, np.random.default_rng(0), blind=False)
    seen = Counter(draw.depth for draw in islice(draws, 5000))
    assert p_value(seen, {d: p for d, p in enumerate(order.probabilities) if d >= 4}) > REJECT
    assert (order.mode, order.interval()) == (4, (4, 10))


def test_the_posterior_is_the_same_after_updates():
    data = TERNARY_CHAIN.sample(3000)
    whole, grown = ContextTree(7).fit(data), ContextTree(7).fit(data[:100]).update(data[100:])
    assert grown.order_posterior().probabilities == pytest.approx(whole.order_posterior().probabilities)
    assert [model.leaves for model in grown.sample_trees(20)] == [m.leaves for m in whole.sample_trees(20)]
    assert grown.mcmc(2000).log_posterior == pytest.approx(whole.mcmc(2000).log_posterior)


def test_a_large_tree_is_as_likely_as_it_should_be():
    """Its draw outgrows the first arrays. At β = ½, k splits have chance Catalan(k) / 2^(2k+1)."""
    sizes = np.array([len(model.leaves) for model in ContextTree(60, 0.5, 2).sample_trees(2000, prior=True)])
    chances = {k: math.comb(2 * k, k) / (k + 1) / 2 ** (2 * k + 1) for k in range(60)}
    chances[60] = 1 - sum(chances.values())
    assert p_value(Counter(np.minimum(sizes - 1, 60).tolist()), chances) > REJECT


def test_drawn_parameters_follow_their_dirichlet_posterior():
    tree = ContextTree(1).fit("aaab" * 40 + "b" * 80)
    (after_a, _), law = tree.map_tree().counts, stats.beta
    run = tree.mcmc(1000, seed=3)
    assert run.depth.all()
    for laws in (
        [model.probabilities[0] for model in tree.sample_trees(1000)],
        [model.probabilities[0] for model in run.trees()],
        run.laws_after("ab"),
    ):
        assert stats.kstest(np.array(laws)[:, 0], law(*after_a + 0.5).cdf).pvalue > REJECT
    blind = [model.probabilities[0, 0] for model in tree.sample_trees(1000, prior=True)]
    assert stats.kstest(blind, law(0.5, 0.5).cdf).pvalue > REJECT


def test_the_laws_after_a_context_average_to_the_prediction():
    tree = ContextTree(3).fit("001001101001001")
    run = tree.mcmc(200_000)
    assert run.laws_after("100").mean(axis=0) == pytest.approx(tree.predict_proba("001"), abs=0.005)
    assert np.array_equal(np.isnan(run.laws_after("", every=7)[:, 0]), run.depth[6::7] > 0)


def test_credible_intervals_are_beta_quantiles():
    model = ContextTree(1).fit("abcaab" * 9).map_tree()
    own = model.counts + 0.5
    low, high = stats.beta(own, own.sum(axis=1, keepdims=True) - own).interval(0.8)
    assert model.credible_intervals(0.8) == pytest.approx(np.stack([low, high], axis=-1))


def test_a_seed_fixes_the_draws():
    tree = ContextTree(4).fit("0001000110001000")

    def draw(seed):
        models = [*tree.sample_trees(5, seed), *tree.mcmc(50, seed).trees(10)]
        return [model.probabilities.tolist() for model in models]

    assert draw(1) == draw(1) != draw(2)


@pytest.mark.parametrize(("depth", "data"), [(0, "abab"), (3, "aaaaaa")])
def test_one_tree_or_one_symbol(depth, data):
    tree = ContextTree(depth).fit(data)
    assert tree.order_posterior().probabilities == pytest.approx(tree.order_posterior().prior)
    assert tree.mcmc(500).mass == pytest.approx(1)
    assert tree.sample_trees(1)[0].credible_intervals().max() <= 1


def test_trees_that_would_explode_are_refused_before_they_are_drawn():
    tree = ContextTree(100, 0.2).fit(TERNARY_CHAIN.sample(500))
    for prior in False, True:
        with pytest.raises(LimitError, match=r"would have about .* leaves"):
            tree.sample_trees(1, prior=prior)


def test_bad_arguments_are_named():
    tree = ContextTree(2).fit("abbab" * 5)
    run = tree.mcmc(10)
    for call, cause in [
        (lambda: tree.sample_trees(0), "number of trees"),
        (lambda: tree.sample_trees(1, seed=-1), "seed"),
        (lambda: tree.mcmc(1e3), "number of steps"),
        (lambda: tree.mcmc(10**9), "limit"),
        (lambda: tree.order_posterior().interval(95), "credibility"),
        (lambda: ContextTree(9).fit("ab").order_posterior(), "no symbol has 9"),
        (lambda: (tree.update("a"), run.most_visited()), "learnt more"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
