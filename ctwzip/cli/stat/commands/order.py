"""Give the exact posterior of the Markov order: the length of the longest context."""

from argparse import ArgumentParser, Namespace
from functools import partial

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, fit_tree, working
from ctwzip.cli.stat.report import Report, facts, table
from ctwzip.readers.source import naming

_SHOWN = 0.9999  # The table's rows hold this much of the posterior.


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_credibility_option(parser)
    arguments.add_plot_option(parser, "the posterior")
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    symbols = arguments.read_input(options)
    from ctwzip.plot.posterior import plot_order

    with naming(symbols.name):
        tree = fit_tree(symbols, options)
        with working("Weighing"):
            order = tree.order_posterior()
    low, high = order.interval(options.credibility)
    data = {name: getattr(order, name) for name in ("mode", "mean", "probabilities", "prior")}
    data |= {
        "interval": (low, high),
        "credibility": options.credibility,
        "depth": tree.depth,
        "beta": tree.beta,
    }
    result = {
        "Depth": depth_fact(tree.depth, options),
        "Beta": tree.beta,
        "Most probable": f"order {order.mode:,}, with posterior {order.probabilities[order.mode]:.4g}",
        f"{100 * options.credibility:g}% interval": f"{low:,} to {high:,}"
        + ", the greatest order that this depth allows" * (high == tree.depth),
    }
    first, last = order.interval(_SHOWN)
    columns = order.probabilities, order.probabilities.cumsum(), order.prior
    rows = [(depth, *(column[depth] for column in columns)) for depth in range(first, last + 1)]
    header = "Order", "Posterior", "At most", "Prior"
    blocks = [facts(arguments.input_facts(symbols) | result), table(header, rows, decimals=4)]
    return Report(data | {"input": arguments.input_data(symbols)}, blocks, partial(plot_order, order))
