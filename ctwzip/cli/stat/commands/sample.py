"""Draw trees and their parameters from the posterior: exactly, or by MCMC.

The table lists the trees that came up most often. --json gives every exact draw, or the sampler's traces.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.comparing import differences
from ctwzip.cli.stat.fitting import depth_fact, fit_tree, working
from ctwzip.cli.stat.report import Report, facts, table
from ctwzip.readers.source import naming

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ctwzip.tree import ContextTree, FittedTree

_DRAWS, _STEPS = 1000, 100_000


class _Sample(NamedTuple):
    ranked: list[tuple["FittedTree", float]]  # The commonest trees, with their shares.
    data: dict[str, Any]
    facts: dict[str, object]
    draw: Callable[[], "Figure"]


def add_arguments(parser: ArgumentParser) -> None:
    add, kind = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("-n", type=arguments.count, help=f"how many draws (default: {_DRAWS:,}) or steps ({_STEPS:,})")
    kind("--mcmc", action="store_true", help="run the Metropolis-within-Gibbs sampler from the MAP tree")
    kind("--prior", action="store_true", help="draw from the prior")
    add("-k", "--top", type=arguments.count, default=5, metavar="K", help="list K trees (default: 5)")
    arguments.add_seed_option(parser)
    arguments.add_plot_option(parser, "the commonest trees, or the traces of --mcmc")
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    symbols = arguments.read_input(options)
    from ctwzip.tree.checks import check_count

    check_count(options.top, "trees to list")
    with naming(symbols.name):
        tree = fit_tree(symbols, options)
        sample = (_walk if options.mcmc else _draw)(tree, options)
    data = {"depth": tree.depth, "beta": tree.beta, "seed": options.seed} | sample.data
    if options.json:
        data["top"] = [{"share": share} | model.to_dict() for model, share in sample.ranked]
    result = {"Depth": depth_fact(tree.depth, options), "Beta": tree.beta} | sample.facts
    first, law = sample.ranked[0][0], "prior" if options.prior else "posterior"
    rows = [
        (share, getattr(model, law), len(model.paths), model.depth, differences(model, first))
        for model, share in sample.ranked
    ]
    header = "Share", law.capitalize(), "Leaves", "Depth", "Differs from the first"
    blocks = [facts(arguments.input_facts(symbols) | result), table(header, rows, decimals=4)]
    return Report(data | {"input": arguments.input_data(symbols)}, blocks, sample.draw)


def _draw(tree: "ContextTree", options: Namespace) -> _Sample:
    from ctwzip.plot.trees import plot_trees

    with working("Drawing"):
        models = tree.sample_trees(
            _DRAWS if options.n is None else options.n, options.seed, prior=options.prior
        )
    law, seen = "prior" if options.prior else "posterior", Counter(model.paths for model in models)
    distinct = {model.paths: model for model in models}
    mass = min(sum(getattr(model, law) for model in distinct.values()), 1.0)
    commonest = seen.most_common(options.top)
    ranked = [(tree.model(distinct[paths]), count / len(models)) for paths, count in commonest]
    data: dict[str, Any] = {"n": len(models), "n_models": len(seen), "mass": mass}
    if options.json:
        data["samples"] = [model.to_dict() for model in models]
    shown = {
        "Draws": f"{len(models):,}, exact",
        "Distinct trees": f"{len(seen):,}, with {mass:.2%} of the {law}",
    }
    titles = [f"{share:.1%} of the draws from the {law}" for _, share in ranked]
    return _Sample(ranked, data, dict(shown), partial(plot_trees, [model for model, _ in ranked], titles))


def _walk(tree: "ContextTree", options: Namespace) -> _Sample:
    from ctwzip.plot.posterior import plot_traces

    steps = _STEPS if options.n is None else options.n
    with working("Sampling", steps) as advance:
        walk = tree.mcmc(steps, options.seed, progress=advance)
    data = {name: getattr(walk, name) for name in ("acceptance_rate", "n_models", "mass")} | {"n": steps}
    if options.json:
        data["traces"] = {name: getattr(walk, name) for name in ("log_posterior", "n_leaves", "depth")}
    shown: dict[str, object] = {
        "Steps": f"{steps:,}, of which {walk.acceptance_rate:.1%} moved",
        "Distinct trees": f"{walk.n_models:,}, with {data['mass']:.2%} of the posterior",
    }
    return _Sample(walk.most_visited(options.top), data, shown, partial(plot_traces, walk))
