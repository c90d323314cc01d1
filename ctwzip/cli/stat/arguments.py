"""The options that subcommands share, and what they stand for."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ctwzip.cli.stat.report import listing
from ctwzip.readers import FORMATS, FileSymbols, read_sequences
from ctwzip.readers.source import File
from ctwzip.workers import dask_executor

_READING_OPTIONS = ("column", "alphabet", "bins", "bin_width", "missing", "header", "separator", "join_lines")


def add_input_options(parser: ArgumentParser, *, file: bool = True) -> None:
    """FILE, unless the subcommand names its files itself, and the options of `read_input`."""
    if file:
        parser.add_argument(
            "file", metavar="FILE", help="the data, also as .gz or .ctw; - for standard input"
        )
    add = parser.add_argument_group("how to read the data (by default, told from the file)").add_argument
    add("--format", type=_format, choices=FORMATS, metavar="FORMAT", help=", ".join(FORMATS))
    add("--column", help="a table's column: its name, or its number from 1")
    add(
        "--alphabet",
        type=alphabet,
        help="the possible symbols: a size (4), letters (ACGT) or a list (up,down)",
    )
    add(
        "--bins", type=bins, help="for real values: a number of equally filled bins, or edges (--bins=-1,0,1)"
    )
    add(
        "--bin-width", type=float, metavar="WIDTH", help="for event times: count the events in bins this wide"
    )
    add("--missing", action="append", default=[], metavar="SYMBOL", help="one more mark of a missing value")
    add("--join-lines", action=BooleanOptionalAction, help="lines are one wrapped sequence, not one each")
    add_table_options(parser)


def add_table_options(parser: ArgumentParser) -> None:
    """`header` and `separator`, as `read_table` takes them. They are among the input options."""
    add = parser.add_argument_group("tables and tokens (by default, told from the file)").add_argument
    add("--header", action=BooleanOptionalAction, help="the first row names the columns")
    add("--separator", type=_separator, metavar="CHARACTER", help="what parts the cells: a character, or tab")


def read_input(options: Namespace, file: File | None = None, **overrides: Any) -> FileSymbols:
    """Read FILE, or another file, as the input options say."""
    chosen = {name: getattr(options, name) for name in ("format", *_READING_OPTIONS)}
    return read_sequences(options.file if file is None else file, **chosen | overrides)


def input_facts(data: FileSymbols) -> dict[str, object]:
    """How a file was read, for `report.facts`."""
    return {
        "File": data.name,
        "Read as": data.description,
        "Symbols": len(data),
        "Sequences": len(data.lengths) if len(data.lengths) > 1 else None,
        "Missing": data.missing or None,
        "Bin edges": None if data.edges is None else listing([f"{edge:g}" for edge in data.edges[1:-1]]),
        "Alphabet": listing(data.alphabet),
    }


def input_data(data: FileSymbols) -> dict[str, object]:
    """How a file was read, for the key "input" of a report's data."""
    return {
        "file": data.name,
        "format": data.format,
        "read_as": data.description,
        "symbols": len(data),
        "sequences": len(data.lengths),
        "missing": data.missing,
        "bin_edges": None if data.edges is None else data.edges[1:-1],
    }


def add_model_options(parser: ArgumentParser) -> None:
    """`depth` and `beta`, as `ContextTree` takes them."""
    add = parser.add_argument
    add("-D", "--depth", type=count, help="the longest context (default: chosen from the data)")
    add("--beta", type=float, help="the prior chance that a context is a leaf (default: 1 - 2^(1-m))")


def add_scheduler_option(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="fit on the workers of this Dask scheduler")


@contextmanager
def scheduler(options: Namespace) -> Iterator[dict[str, Any]]:
    """The keywords that make a fit run where `--scheduler` says."""
    if options.scheduler is None:
        yield {}
        return
    with dask_executor(options.scheduler) as (executor, threads):
        yield {"executor": executor, "threads": threads}


def add_plot_option(parser: ArgumentParser, subject: str) -> None:
    """`--plot FILE`, which is checked before the work starts and written from the report's `draw`."""
    parser.add_argument("--plot", metavar="FILE", help=f"draw {subject}, as .png, .svg or .pdf")


def add_seed_option(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=count, default=0, help="of the random numbers (default: 0)")


def add_credibility_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--credibility", type=credibility, default=0.95, help="of credible intervals (default: 0.95)"
    )


def credibility(text: str) -> float:
    """A probability, also as a percentage.

    >>> credibility("0.9"), credibility("90%")
    (0.9, 0.9)
    """
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 < value < 1:
        raise ArgumentTypeError(f"expected a credibility such as 0.95 or 95%, not {text!r}")
    return value


def count(text: str) -> int:
    """A whole number from 0 up, also as 1e6 or 1,000,000."""
    value = float(text.replace(",", ""))
    if value < 0 or not value.is_integer():
        raise ArgumentTypeError(f"expected a whole number from 0 up, not {text!r}")
    return int(text) if text.isdecimal() else int(value)


def alphabet(text: str) -> int | list[str] | list[int]:
    """A size, or symbols. Digits that start with 0 are symbols.

    >>> alphabet("4"), alphabet("012"), alphabet("ACGT"), alphabet("-1,1"), alphabet("up, down")
    (4, [0, 1, 2], ['A', 'C', 'G', 'T'], [-1, 1], ['up', 'down'])
    """
    if text.isdecimal() and not text.startswith("0"):
        return int(text)
    labels = [label.strip() for label in text.split(",")] if "," in text else list(text)
    whole = all(label.removeprefix("-").isdecimal() and str(int(label)) == label for label in labels)
    return list(map(int, labels)) if whole else labels


def bins(text: str) -> int | list[float]:
    """A number of bins, or their edges. One edge is written with a point or a comma, as in 2.0 or 2,."""
    if text.isdecimal() and int(text) > 0:
        return int(text)
    return [float(edge) for edge in text.rstrip(",").split(",")]


def _format(text: str) -> str:
    return "csv" if text.lower() == "tsv" else text.lower()


def _separator(text: str) -> str:
    return {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
