"""Measure how much each of two series tells of the other: directed and mutual information, with p-values.

The series are two files, or the columns of one table that --source and --target name.
"""

from argparse import ArgumentParser, Namespace

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import working
from ctwzip.cli.stat.report import Report, facts, listing, table
from ctwzip.errors import InputError
from ctwzip.readers import FileSymbols, read_table
from ctwzip.readers.source import load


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
    from ctwzip.analysis.causality import directed_information

    settings = {name: getattr(options, name) for name in ("max_lag", "depth", "beta", "seed")}
    with working("Testing"):
        found = directed_information(*(series for _, series in named), **settings)

    inputs = dict(zip(("source", "target", "given"), (series for _, series in named), strict=False))
    parts = {key: getattr(found, key) for key in ("forward", "backward", "instantaneous", "mutual")}
    data = {"bits": found.bits, "p_value": found.p_value} | {key: vars(part) for key, part in parts.items()}
    data |= {"n_scored": found.n_scored, "max_lag": found.max_lag}
    data |= {"input": {role: arguments.input_data(series) for role, series in inputs.items()}}

    about: dict[str, object] = {
        role.title(): f"{series.name}, read as {series.description}; alphabet {listing(series.alphabet)}"
        + f"; {series.missing:,} missing" * bool(series.missing)
        for role, series in inputs.items()
    }
    source, target = named[0][0], named[1][0]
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


def _from_files(options: Namespace) -> list[tuple[str, FileSymbols]]:
    files = [options.file, options.other] + [options.given] * (options.given is not None)
    columns = (column or options.column for column in (options.source, options.target, None))
    read = (arguments.read_input(options, file, column=next(columns)) for file in files)
    return [(series.name, series) for series in read]


def _from_table(options: Namespace) -> list[tuple[str, FileSymbols]]:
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
    return [
        (sheet.names[sheet.index(column)], arguments.read_input(options, source, column=column))
        for column in columns
        if column is not None
    ]
