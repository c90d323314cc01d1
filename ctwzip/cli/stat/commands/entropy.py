"""Estimate the entropy rate of a sequence, or of any file.

Prose and binaries are read as bytes.
"""

from argparse import ArgumentParser, Namespace

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.readers.source import naming

_METHODS = {"ctw": "the code length", "map": "the rate of the most probable tree"}
_RUNNING_POINTS = 30
_RESULT_KEYS = ("bits", "nats", "method", "model", "depth", "n", "n_scored", "missing", "alphabet")


def add_arguments(parser: ArgumentParser) -> None:
    methods = "; ".join(f"{name}: {meaning}" for name, meaning in _METHODS.items())
    parser.add_argument("--method", choices=_METHODS, default="ctw", help=f"{methods} (default: ctw)")
    parser.add_argument("--running", action="store_true", help="also show the estimate as the data grows")
    arguments.add_model_options(parser)
    arguments.add_scheduler_option(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    symbols = arguments.read_input(options)
    from ctwzip.analysis.entropy import entropy_rate, running_entropy_rate, suits_byte_model

    passes = 2 if options.running else 1
    total = passes * len(symbols) if options.depth is None and suits_byte_model(symbols) else None
    with arguments.scheduler(options) as place, working("Estimating", total) as advance, naming(symbols.name):
        settings = {"method": options.method, "depth": options.depth, "beta": options.beta, **place}
        if options.running:
            running = running_entropy_rate(symbols, points=_RUNNING_POINTS, progress=advance, **settings)
        rate = running.final if options.running else entropy_rate(symbols, progress=advance, **settings)

    data = {key: getattr(rate, key) for key in _RESULT_KEYS} | {"input": arguments.input_data(symbols)}
    result = {
        "Model": rate.model,
        "Depth": depth_fact(rate.depth, options),
        "Scored": rate.n_scored,
        "Entropy rate": f"{rate.bits:.6f} bits ({rate.nats:.6f} nats) a symbol",
    }
    blocks: list[Block] = [facts(arguments.input_facts(symbols) | result)]
    if options.running:
        data["running"] = {"n": running.n, "bits": running.bits}
        blocks.append(table(("Symbols", "Bits"), zip(running.n, running.bits, strict=True), decimals=4))
    return Report(data, blocks)
