"""Find where the source of a sequence changes, and how many times.

Positions count from 0. A change is the position of a new segment's first symbol.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.readers.source import naming

_LEAST_SHOWN = 5e-4


def add_arguments(parser: ArgumentParser) -> None:
    number = parser.add_mutually_exclusive_group().add_argument
    number("--changes", type=arguments.count, metavar="N", help="there are exactly N (default: inferred)")
    number("--max-changes", type=arguments.count, metavar="N", help="there are at most N")
    add = parser.add_argument
    add(
        "--method",
        choices=("auto", "exact", "grid"),
        default="auto",
        help="exact takes quadratic time, and grid linear (default: exact on short data)",
    )
    add("--trees", action="store_true", help="print each segment's most probable tree")
    arguments.add_credibility_option(parser)
    arguments.add_plot_option(parser, "the posterior and the segments")
    arguments.add_model_options(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    symbols = arguments.read_input(options)
    from ctwzip.analysis.changes import change_points
    from ctwzip.plot.changes import plot_changes

    settings = ("depth", "beta", "changes", "max_changes", "credibility", "method")
    with working("Segmenting"), naming(symbols.name):
        found = change_points(symbols, **{name: getattr(options, name) for name in settings})
        segments = found.segments

    keys = ("locations", "intervals", "number_posterior", "log_evidences", "method", "depth", "n_scored")
    data: dict[str, Any] = {key: getattr(found, key) for key in keys}
    if options.json:  # Only this form needs the tables of all leaves by all symbols.
        data["segments"] = [vars(segment) | {"tree": segment.tree.to_dict()} for segment in segments]
    data |= {"credibility": options.credibility, "input": arguments.input_data(symbols)}

    about = {
        "Depth": depth_fact(found.depth, options),
        "Method": found.method,
        "Changes": len(found.locations),
    }
    numbers = [row for row in enumerate(found.number_posterior) if row[1] >= _LEAST_SHOWN]
    blocks: list[Block] = [
        facts(arguments.input_facts(symbols) | about),
        table(("Changes", "Probability"), numbers, decimals=3),
    ]
    if found.locations:
        rows = ((place, *ends) for place, ends in zip(found.locations, found.intervals, strict=True))
        blocks.append(table(("Change at", f"{100 * options.credibility:g}% from", "to"), rows))
    models = ((each.start, each.stop, len(each.tree.paths), each.tree.depth, each.bits) for each in segments)
    blocks.append(table(("Start", "Stop", "Leaves", "Depth", "Bits a symbol"), models, decimals=4))
    for segment in segments if options.trees else ():
        blocks.append([f"From {segment.start:,} to {segment.stop:,}", *str(segment.tree).splitlines()[1:]])
    return Report(data, blocks, lambda: plot_changes(found, symbols.name))
