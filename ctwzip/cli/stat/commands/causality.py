"""Measure how much each of two series tells of the other: directed and mutual information, with p-values.

The series are two files, or the columns of one table that --source and --target name.
"""

from argparse import ArgumentParser, Namespace
from typing import NamedTuple

import numpy as np

from ctwzip.analysis.series import on_one_clock
from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import working
from ctwzip.cli.stat.report import Report, facts, listing, table
from ctwzip.errors import InputError
from ctwzip.readers import FileSymbols, read_table
from ctwzip.readers.source import Source, load
from ctwzip.readers.table import Column


class _Series(NamedTuple):
    title: str
    source: Source
    column: Column | None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="the source, or a table with all the series; - for standard input")
    add("other", nargs="?", metavar="TARGET", help="the target, if it has a file of its own")
    add("--source", metavar="COLUMN", help="the source's column (default: the first of two)")
    add("--target", metavar="COLUMN", help="the target's column (default: the second of two)")
    add("--given", metavar="SERIES", help="a third series to allow for: a column, or with TARGET a file")
    add("--max-lag", type=arguments.count, metavar="N", help="the longest delay to look for (default: 10)")
    arguments.add_seed_option(parser)
    arguments.add_model_options(parser)
    arguments.add_input_options(parser, file=False)


def run(options: Namespace) -> Report:
    named = _from_table(options) if options.other is None else _from_files(options)
    if options.bin_width is not None and options.bins is None:
        read = _read_event_times(named, options)
    else:
        read = [arguments.read_input(options, each.source, column=each.column) for each in named]
    from ctwzip.analysis.causality import directed_information

    settings = {name: getattr(options, name) for name in ("max_lag", "depth", "beta", "seed")}
    with working("Testing"):
        found = directed_information(*read, **settings)

    inputs = dict(zip(("source", "target", "given"), read, strict=False))
    parts = {key: getattr(found, key) for key in ("forward", "backward", "instantaneous", "mutual")}
    data = {"bits": found.bits, "p_value": found.p_value} | {key: vars(part) for key, part in parts.items()}
    data |= {"n_scored": found.n_scored, "max_lag": found.max_lag}
    data |= {"input": {role: arguments.input_data(series) for role, series in inputs.items()}}

    about: dict[str, object] = {
        role.title(): f"{series.name}, read as {series.description}; alphabet {listing(series.alphabet)}"
        + f"; {series.missing:,} missing" * bool(series.missing)
        for role, series in inputs.items()
    }
    source, target = named[0].title, named[1].title
    titles = f"{source} → {target}", f"{target} → {source}", "Instantaneous", "Mutual (their sum)"
    rows = [
        (
            title,
            part.bits,
            f"{part.p_value:.2g}" if part.p_value else "< 1e-300",
            ", ".join(map(str, part.lags)),
        )
        for title, part in zip(titles, parts.values(), strict=True)
    ]
    about |= {"Scored": found.n_scored, "Lags searched": f"1 to {found.max_lag:,}"}
    return Report(data, [facts(about), table(("Information", "Bits a step", "p", "Lags"), rows, decimals=4)])


def _from_files(options: Namespace) -> list[_Series]:
    files = [options.file, options.other] + [options.given] * (options.given is not None)
    pairs = zip(map(load, files), (options.source, options.target, None), strict=False)
    return [_Series(source.name, source, column or options.column) for source, column in pairs]


def _from_table(options: Namespace) -> list[_Series]:
    source, columns = load(options.file), [options.source, options.target, options.given]
    named = [column for column in columns if column is not None]
    sheet = read_table(source, named, header=options.header, separator=options.separator)
    if None in columns[:2]:
        spare = sorted({*range(len(sheet.names))} - {*map(sheet.index, named)})
        if len(spare) != columns[:2].count(None):
            raise InputError(
                f"{source.name}: give a second file, or name two columns with --source and --target "
                f"(it has {sheet.listing()})"
            )
        columns[:2] = [spare.pop(0) + 1 if column is None else column for column in columns[:2]]
    return [_Series(sheet.names[sheet.index(each)], source, each) for each in columns if each is not None]


def _read_event_times(named: list[_Series], options: Namespace) -> list[FileSymbols]:
    """Read alone, each series would start at its own first event. A column may end before the others."""
    trains, descriptions = [], []
    for _, source, column in named:
        sheet = read_table(source, [column or 1], header=options.header, separator=options.separator)
        if column is None and len(sheet.names) > 1:
            raise InputError(f"{source.name}: give one event time a line, or name a column with --column")
        times = sheet.numbers([column or 1])[:, 0]
        trains.append(times[~np.isnan(times)])
        descriptions.append(f"event times in {sheet.describe([column or 1])}")
    return [
        FileSymbols(**vars(counts), name=each.source.name, format="csv", description=description)
        for each, counts, description in zip(
            named, on_one_clock(trains, options.bin_width), descriptions, strict=True
        )
    ]
