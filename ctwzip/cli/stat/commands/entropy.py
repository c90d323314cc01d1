"""Estimate the entropy rate of a sequence, or of any file.

Prose and binaries are read as bytes.
"""

import math
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.errors import InputError
from ctwzip.readers.source import naming

if TYPE_CHECKING:
    from ctwzip.analysis.entropy import EntropyPosterior

_METHODS = {
    "ctw": "the code length",
    "map": "the rate of the most probable tree",
    "posterior": "the mean rate of drawn trees, with a credible interval",
}
_RUNNING_POINTS = 30
_RESULT_KEYS = ("bits", "nats", "method", "model", "depth", "n", "n_scored", "missing", "alphabet")
_POSTERIOR_KEYS = ("std", "interval", "credibility", "draws", "simulated", "simulation_error")


def add_arguments(parser: ArgumentParser) -> None:
    methods = "; ".join(f"{name}: {meaning}" for name, meaning in _METHODS.items())
    parser.add_argument("--method", choices=_METHODS, default="ctw", help=f"{methods} (default: ctw)")
    parser.add_argument("--running", action="store_true", help="also show the estimate as the data grows")
    parser.add_argument(
        "--draws", type=arguments.count, default=1000, metavar="N", help="for the posterior (default: 1000)"
    )
    arguments.add_credibility_option(parser)
    arguments.add_seed_option(parser)
    arguments.add_plot_option(parser, "the posterior, or else the running estimate")
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    if options.plot and options.method == "map":
        raise InputError("the method 'map' has no picture: use --method posterior, or `ctwstat tree --plot`")
    symbols = arguments.read_input(options)
    from ctwzip.analysis.entropy import EntropyPosterior, entropy_rate, running_entropy_rate, suits_byte_model
    from ctwzip.plot.posterior import plot_entropy_posterior, plot_running

    sampled = options.method == "posterior"
    traced = options.running or bool(options.plot and not sampled)
    total = len(symbols) * (2 if traced and options.depth is None and suits_byte_model(symbols) else 1)
    settings = {
        name: getattr(options, name) for name in ("method", "depth", "beta", "draws", "credibility", "seed")
    }
    with (
        arguments.scheduler(options) as place,
        working("Estimating", options.draws if sampled else total) as advance,
        naming(symbols.name),
    ):
        settings |= {"progress": advance, **place}
        if traced:
            running = running_entropy_rate(symbols, points=_RUNNING_POINTS, **settings)
        rate = running.final if traced else entropy_rate(symbols, **settings)

    data = {key: getattr(rate, key) for key in _RESULT_KEYS} | {"input": arguments.input_data(symbols)}
    result: dict[str, object] = {
        "Model": rate.model,
        "Depth": depth_fact(rate.depth, options),
        "Scored": rate.n_scored,
        "Entropy rate": f"{rate.bits:.6f} bits ({rate.nats:.6f} nats) a symbol",
    }
    draw = partial(plot_running, running) if traced else None
    if isinstance(rate, EntropyPosterior):
        data |= {key: getattr(rate, key) for key in _POSTERIOR_KEYS}
        result |= _uncertainty(rate)
        draw = partial(plot_entropy_posterior, rate)
    blocks: list[Block] = [facts(arguments.input_facts(symbols) | result)]
    if options.running:
        data["running"] = {"n": running.n, "bits": running.bits}
        blocks.append(table(("Symbols", "Bits"), zip(running.n, running.bits, strict=True), decimals=4))
    return Report(data, blocks, draw)


def _uncertainty(rate: "EntropyPosterior") -> dict[str, object]:
    simulated = f"{rate.simulated:,} of the rates, to a standard error of {rate.simulation_error:.1g} bits"
    return {
        "Std deviation": f"{rate.std:.6f} bits ({rate.std * math.log(2):.6f} nats)",
        f"{100 * rate.credibility:g}% interval": f"{rate.interval[0]:.6f} to {rate.interval[1]:.6f} bits",
        "Draws": len(rate.draws),
        "Simulated": simulated if rate.simulated else None,
    }
