"""Trees of particular sequences. Each experiment prints its tables, and returns how to draw its pictures."""

from collections.abc import Callable
from functools import partial

from benchmarks.measure import print_table
from benchmarks.suites.tree import MILLION, public_sequence
from corpora.sources import TERNARY_CHAIN, Chain, Renewal, random_chain
from ctwzip import ContextTree, TreeModel
from ctwzip.plot.posterior import plot_order, plot_traces
from ctwzip.plot.trees import plot_tree, plot_trees

Pictures = dict[str, Callable[[], object]]

LONG_RECOVERY = Renewal(peak=0.04, refractory=5, recovery=95)


def as_model(source: Chain) -> TreeModel:
    return TreeModel(source.leaves, source.alphabet_size)


def ternary() -> Pictures:
    """The fifth-order ternary chain"""
    data, truth = public_sequence("ternary_chain.txt"), as_model(TERNARY_CHAIN)
    if data is None:
        return {}
    rows = []
    for depth in *range(7), 10:
        row = [depth]
        for beta in 0.5, 0.75:
            best = ContextTree(depth, beta).fit(data).map_tree()
            row += [
                f"{len(best.leaves)}" + " (true)" * (best.leaves == truth.leaves),
                f"{best.posterior:.3f}",
            ]
        rows.append(row)
    print_table(["D", "Leaves, β = 1/2", "Posterior", "Leaves, β = 3/4", "Posterior"], rows)
    tree = ContextTree(10).fit(data)
    return {"map": partial(plot_tree, tree.map_tree()), "top": partial(plot_trees, tree.top_trees(3))}


def octal() -> Pictures:
    """A second-order chain on 8 symbols"""
    source, rows = random_chain(8, order=2), []
    for seed in range(5):
        tree = ContextTree(5).fit(source.sample(50_000, seed))
        truth, best = tree.model(as_model(source)), tree.map_tree()
        chances = (
            f"{truth.prior:.2g}",
            f"{truth.posterior:.6f}",
            f"{tree.order_posterior().probabilities[2]:.6f}",
        )
        rows.append((seed, len(best.leaves), "yes" if best.leaves == truth.leaves else "no", *chances))
    print_table(["Sample", "MAP leaves", "Is the true tree", "Its prior", "Its posterior", "Order 2"], rows)
    return {"map": partial(plot_tree, best)}


def sp500() -> Pictures:
    """The S&P 500"""
    data = public_sequence("sp500.txt")
    if data is None:
        return {}
    tree = ContextTree(260, 0.95).fit(data)
    top, run = tree.top_trees(5), tree.mcmc(MILLION)
    shares = {model.leaves: share for model, share in run.most_visited(100)}
    rows = [
        (rank, len(model.leaves), model.depth, f"{model.posterior:.4f}", f"{shares.get(model.leaves, 0):.4f}")
        for rank, model in enumerate(top, 1)
    ]
    totals = sum(model.posterior for model in top), sum(shares.get(model.leaves, 0) for model in top)
    rows.append(("All five", "", "", *(f"{total:.4f}" for total in totals)))
    print_table(["Rank", "Leaves", "Depth", "Posterior", "Share of the steps"], rows)
    summary = f"{run.steps:,}", f"{run.acceptance_rate:.1%}", f"{run.n_models:,}", f"{run.mass:.1%}"
    print_table(["Steps", "Accepted", "Distinct trees", "Their posterior"], [summary])
    return {
        "map": partial(plot_tree, top[0]),
        "top": partial(plot_trees, top),
        "traces": partial(plot_traces, run),
        "order": partial(plot_order, tree.order_posterior()),
    }


def spikes() -> Pictures:
    """A spike train"""
    tree = ContextTree(130).fit(LONG_RECOVERY.sample(4 * MILLION))
    best = tree.map_tree()
    silences = {row: leaf.index(1) for row, leaf in enumerate(best.leaves) if leaf.count(1) == 1 == leaf[-1]}
    low, high = best.credible_intervals()[:, 1].T
    hazard = LONG_RECOVERY.hazard
    firing = [row for row, silence in silences.items() if hazard[silence]]
    covered = sum(low[row] <= hazard[silences[row]] <= high[row] for row in firing)
    of_silence = len(silences) + sum(1 not in leaf for leaf in best.leaves)
    header = ["MAP leaves", "Depth", "Leaves that are a silence", "95% intervals that hold the true chance"]
    print_table(header, [(len(best.leaves), best.depth, of_silence, f"{covered} of {len(firing)}")])
    rows = [
        (
            silence,
            f"{hazard[silence]:.4f}",
            f"{best.probabilities[row, 1]:.4f}",
            f"{low[row]:.4f} to {high[row]:.4f}",
        )
        for row, silence in silences.items()
        if silence % 15 == 0
    ]
    print_table(["Silent bins", "True chance of a spike", "Estimate", "95% interval"], rows)
    drawn = max(tree.sample_trees(5), key=lambda model: len(model.leaves))
    return {"map": partial(plot_tree, best), "drawn": partial(plot_tree, drawn)}
