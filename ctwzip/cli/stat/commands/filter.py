"""Estimate the clean symbols behind a known noisy channel, each from the noisy ones up to it."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.readers import FileSymbols
from ctwzip.readers.source import naming

if TYPE_CHECKING:
    from ctwzip.analysis.filtering import Filtered


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--channel",
        required=True,
        type=_channel,
        help="the chance of an error (0.1), or for each clean symbol the chances of what is seen, "
        "in the order of the alphabet (0.9,0.1/0.3,0.7)",
    )
    parser.add_argument(
        "--clean-alphabet", type=arguments.alphabet, metavar="ALPHABET", help="if it is not the noisy one"
    )
    output = parser.add_mutually_exclusive_group().add_argument
    output("--symbols", action="store_true", help="print only the clean symbols, one to a line")
    output("--each", action="store_true", help="list the posterior at each position")
    arguments.add_plot_option(parser, "the noisy symbols and the posterior, for the last 500")
    arguments.add_model_options(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    noisy = arguments.read_input(options)
    from ctwzip.analysis.filtering import filter_symbols
    from ctwzip.plot.filtering import plot_filtered

    with working("Filtering"), naming(noisy.name):
        found = filter_symbols(
            noisy, options.channel, options.depth, beta=options.beta, clean_alphabet=options.clean_alphabet
        )
    keys = ["alphabet", "expected_error_rate", "changed", "depth"]
    keys += ["symbols"] * options.json + ["probabilities"] * options.each
    data: dict[str, Any] = {key: getattr(found, key) for key in keys} | {"input": arguments.input_data(noisy)}
    about = {
        "Depth": depth_fact(found.depth, options),
        "Changed": found.changed,
        "Expected errors": f"{found.expected_error_rate:.2%} of the clean symbols, which --symbols prints",
    }
    blocks: list[Block] = [facts(arguments.input_facts(noisy) | about)]
    if options.symbols:
        blocks = [("NA" if label is None else str(label) for label in found.symbols)]
    elif options.each:
        blocks.append(_each(noisy, found))
    return Report(data, blocks, lambda: plot_filtered(noisy, found, noisy.name))


def _each(noisy: FileSymbols, found: "Filtered") -> Iterator[str]:
    columns = noisy.labels(), found.symbols, found.probabilities.tolist()
    rows = (
        (position, str(seen), str(clean), *law)
        for position, (seen, clean, law) in enumerate(zip(*columns, strict=True))
        if seen is not None
    )
    header = ("Position", "Seen", "Clean", *(f"P({label})" for label in found.alphabet))
    yield from table(header, rows, decimals=4)


def _channel(text: str) -> float | list[list[float]]:
    try:
        rows = [[*map(float, row.replace(",", " ").split())] for row in text.replace(";", "/").split("/")]
    except ValueError:
        rows = []
    if len(rows) == 1 and len(rows[0]) == 1:
        return rows[0][0]
    if len(rows) < 2:
        raise ArgumentTypeError(f"expected a chance such as 0.1, or rows as in 0.9,0.1/0.3,0.7, not {text!r}")
    return rows
