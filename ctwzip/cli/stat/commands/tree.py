"""Find the most probable context tree of a sequence, and those next to it.

Each level down the tree is one symbol further into the past. `ctwstat simulate` reads what --json prints.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.comparing import differences
from ctwzip.cli.stat.fitting import depth_fact, fit_tree, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.readers.source import naming

if TYPE_CHECKING:
    from ctwzip.tree import FittedTree


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-k", "--top", type=arguments.count, default=1, metavar="K", help="list the K best trees"
    )
    parser.add_argument("--dot", action="store_true", help="print only the best tree, for Graphviz")
    parser.add_argument("--intervals", action="store_true", help="give each probability a credible interval")
    arguments.add_credibility_option(parser)
    arguments.add_plot_option(parser, "the trees")
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    symbols = arguments.read_input(options)
    with naming(symbols.name):
        tree = fit_tree(symbols, options)
        with working("Searching"):
            models = tree.top_trees(options.top)
    from ctwzip.plot.trees import plot_trees

    best, draw = models[0], partial(plot_trees, models)
    data: dict[str, Any] = {}
    if options.json:  # Only this form needs the table of all leaves by all symbols.
        data = {"depth": tree.depth, "beta": tree.beta, "log_evidence": tree.log_evidence}
        data |= _fields(best, best) | {"input": arguments.input_data(symbols)}
        data["top"] = [_fields(model, best) for model in models]
        if options.intervals:
            for leaf, bounds in zip(
                data["leaves"], best.credible_intervals(options.credibility), strict=True
            ):
                leaf["intervals"] = bounds
    if options.dot:
        return Report(data, [best.to_dot().splitlines()], draw)
    result = {
        "Depth": depth_fact(tree.depth, options),
        "Beta": tree.beta,
        "Log evidence": f"{tree.log_evidence:,.4f} nats, over {tree.n_scored:,} symbols",
        "MAP tree": f"{len(best.paths):,} leaves, depth {best.depth:,}" if best.depth else "the root alone",
        "Prior": f"{best.prior:.4g} (log {best.log_prior:,.4f})",
        "Posterior": f"{best.posterior:.4g} (log {best.log_posterior:,.4f})",
        "AIC, BIC": f"{best.aic:,.2f}, {best.bic:,.2f}",
    }
    blocks: list[Block] = [facts(arguments.input_facts(symbols) | result), str(best).splitlines()[1:]]
    if options.intervals:
        blocks.append(_intervals(best, options.credibility))
    return Report(data, [*blocks, _ranking(models)] if options.top > 1 else blocks, draw)


def _intervals(model: "FittedTree", credibility: float) -> Iterator[str]:
    from ctwzip.tree.labels import show, spell

    leaves = zip(model.paths, model.probabilities, model.credible_intervals(credibility), strict=True)
    rows = (
        (spell(path, model.alphabet), show(label), mean, *bounds)
        for path, law, intervals in leaves
        for label, mean, bounds in zip(model.alphabet, law, intervals, strict=True)
    )
    yield from table(("Leaf", "Next", "Mean", f"{100 * credibility:g}% from", "to"), rows, decimals=4)


def _fields(model: "FittedTree", best: "FittedTree") -> dict[str, Any]:
    return {"posterior": model.posterior, "odds": best.odds_against(model)} | model.to_dict()


def _ranking(models: list["FittedTree"]) -> Iterator[str]:
    best = models[0]
    rows = [
        (
            rank,
            len(model.paths),
            model.depth,
            model.posterior,
            best.odds_against(model),
            differences(model, best),
        )
        for rank, model in enumerate(models, 1)
    ]
    return table(("Rank", "Leaves", "Depth", "Posterior", "Odds against", "Differs from the best"), rows)
