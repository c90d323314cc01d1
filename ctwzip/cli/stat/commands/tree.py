"""Find the most probable context tree of a sequence, and those next to it.

Each level down the tree is one symbol further into the past. `ctwstat simulate` reads what --json prints.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, fit_tree, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.readers.source import naming

if TYPE_CHECKING:
    from ctwzip.tree import FittedTree

_CHANGES_SHOWN = 4


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-k", "--top", type=arguments.count, default=1, metavar="K", help="list the K best trees"
    )
    parser.add_argument("--dot", action="store_true", help="print only the best tree, for Graphviz")
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    symbols = arguments.read_input(options)
    tree = fit_tree(symbols, options)
    with working("Searching"), naming(symbols.name):
        models = tree.top_trees(options.top)
    best = models[0]
    data: dict[str, Any] = {}
    if options.json:  # Only this form needs the table of all leaves by all symbols.
        data = {"depth": tree.depth, "beta": tree.beta, "log_evidence": tree.log_evidence}
        data |= _fields(best, best) | {"input": arguments.input_data(symbols)}
        data["top"] = [_fields(model, best) for model in models]
    if options.dot:
        return Report(data, [best.to_dot().splitlines()])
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
    return Report(data, [*blocks, _ranking(models)] if options.top > 1 else blocks)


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
            _changes(model, best),
        )
        for rank, model in enumerate(models, 1)
    ]
    return table(("Rank", "Leaves", "Depth", "Posterior", "Odds against", "Differs from the best"), rows)


def _changes(model: "FittedTree", best: "FittedTree") -> str:
    """The leaves of the best tree that this one splits, and its own leaves that the best tree splits."""
    from ctwzip.tree.labels import spell

    changes = []
    for verb, coarse, fine in ("splits", best, model), ("prunes", model, best):
        inner = {path[:length] for path in set(fine.paths) - set(coarse.paths) for length in range(len(path))}
        changes += [f"{verb} {spell(path, best.alphabet)}" for path in coarse.paths if path in inner]
    return ", ".join(changes[:_CHANGES_SHOWN]) + ", ..." * (len(changes) > _CHANGES_SHOWN)
