"""Flag the spans of a sequence that a model of normal data finds too surprising.

Positions count from 0. With --follow, FILE is a stream: each alarm is printed as it starts and as it ends.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ctwzip.cli.stat import arguments
from ctwzip.cli.stat.fitting import depth_fact, working
from ctwzip.cli.stat.report import Block, Report, facts, table
from ctwzip.errors import InputError
from ctwzip.readers import FileSymbols
from ctwzip.readers.source import Source, naming
from ctwzip.symbols import Symbols

if TYPE_CHECKING:
    from ctwzip.analysis.anomalies import Monitor, Span

_CHUNK_BYTES = 1 << 16
# A stream has no header or records. This is how it spells the symbols of a normal file that has them.
_STREAM_FORMATS = {"csv": "values", "npy": "tokens", "fasta": "chars", "fastq": "chars"}
_NOTHING_YET = ("there is no data", "every value is missing")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--normal", required=True, metavar="FILE", help="normal data, which is read as FILE is")
    add("--window", type=arguments.count, metavar="N", help="symbols in a window (default: up to 100)")
    add(
        "--false-alarm-rate",
        type=float,
        default=1e-4,
        metavar="RATE",
        help="the share of normal windows to be flagged (default: 1e-4)",
    )
    add("--each", action="store_true", help="list the surprisal of each position, and of its window")
    add("--follow", action="store_true", help="read FILE as it comes, such as a pipe, in constant memory")
    arguments.add_plot_option(parser, "the surprisal and the flagged spans")
    arguments.add_model_options(parser)
    arguments.add_input_options(parser)


def run(options: Namespace) -> Report:
    if options.follow and (options.each or options.plot or options.bin_width):
        raise InputError("--each, --plot and --bin-width need the whole file: leave out --follow")
    normal = arguments.read_input(options, options.normal)
    symbols = None if options.follow else arguments.read_input(options, **_like(normal))
    from ctwzip.analysis.anomalies import AnomalyDetector
    from ctwzip.plot.anomalies import plot_anomalies

    detector = AnomalyDetector(
        options.window, options.false_alarm_rate, depth=options.depth, beta=options.beta
    )
    with working("Learning"), naming(normal.name):
        detector.fit(normal)
    data: dict[str, Any] = {key: getattr(detector, key) for key in ("threshold", "window", "depth")}
    data |= {"false_alarm_rate": options.false_alarm_rate, "normal": arguments.input_data(normal)}
    about: dict[str, object] = {
        "Normal data": f"{normal.name}, {len(normal):,} symbols, read as {normal.description}",
        "Depth": depth_fact(detector.depth, options),
        "Window": detector.window,
        "Threshold": f"{detector.threshold:.4f} bits a symbol, "
        f"for a false-alarm rate of {options.false_alarm_rate:g} a window",
    }
    if symbols is None:
        totals = _follow(detector.stream(), normal, options)
        return Report(totals | data, [facts(about | {"Values": totals["n"], "Spans": totals["n_spans"]})])

    with working("Scoring"), naming(symbols.name):
        found = detector.detect(symbols)
    spans = [vars(span) for span in found.spans]
    data = {
        "spans": spans,
        "flagged_share": found.flagged_share,
        **data,
        "input": arguments.input_data(symbols),
    }
    about |= {"Flagged": f"{100 * found.flagged_share:.3g}% of the windows", "Spans": len(spans)}
    blocks: list[Block] = [facts(arguments.input_facts(symbols) | about)]
    if spans:
        listed = ((span.start, span.stop, span.bits, "yes" if span.stuck else "no") for span in found.spans)
        blocks.append(table(("Start", "Stop", "Peak bits", "Stuck"), listed, decimals=4))
    if options.each:
        arrays = {"surprisal": found.surprisal, "window_surprisal": found.window_surprisal}
        data |= arrays
        columns = ((None if bits != bits else bits for bits in each.tolist()) for each in arrays.values())
        rows = zip(range(len(found.surprisal)), *columns, strict=True)
        blocks.append(table(("Position", "Bits", "Window's bits"), rows, decimals=4))
    return Report(data, blocks, lambda: plot_anomalies(found, symbols.name))


def _like(normal: FileSymbols) -> dict[str, Any]:
    """How other data must be read for its symbols to mean the same."""
    return {"bins": normal.edges} | ({"format": "bytes"} if normal.format == "bytes" else {})


def _follow(monitor: "Monitor", normal: FileSymbols, options: Namespace) -> dict[str, Any]:
    count, announced = 0, None

    def tell(event: str, span: "Span") -> None:
        text = f"{event:5}  {span.start:,} to {span.stop:,}, peak {span.bits:.4f} bits a symbol"
        text += ", stuck" * span.stuck
        print(json.dumps({"event": event} | vars(span)) if options.json else text, flush=True)

    for symbols in _pieces(normal, options):
        for span in monitor.update(symbols).spans:
            count += 1
            tell("span", span)
        if monitor.alarm and monitor.alarm.start != announced:
            announced = monitor.alarm.start
            tell("alarm", monitor.alarm)
    for span in monitor.close():
        count += 1
        tell("span", span)
    return {"n": monitor.position, "n_spans": count}


def _pieces(normal: FileSymbols, options: Namespace) -> Iterator[Symbols]:
    """The symbols of whatever has come, as soon as they are whole."""
    spelling = _STREAM_FORMATS.get(normal.format, normal.format)
    settings = _like(normal) | {"format": spelling, "column": None, "header": False, "join_lines": True}
    if normal.format in ("fasta", "fastq"):
        settings["alphabet"] = normal.alphabet  # A short piece of DNA may not look like DNA.
    pending = b""
    with nullcontext(sys.stdin.buffer) if options.file == "-" else Path(options.file).open("rb") as stream:
        while True:
            chunk = cast(BufferedReader, stream).read1(_CHUNK_BYTES)
            pending += chunk
            whole = _whole_symbols(pending, spelling) if chunk else len(pending)
            piece = Source("standard input" if options.file == "-" else options.file, pending[:whole])
            try:
                symbols = arguments.read_input(options, piece, **settings)
            except InputError as error:
                if not str(error).endswith(_NOTHING_YET):
                    raise
            else:
                pending = pending[whole:]
                yield symbols
            if not chunk:
                return


def _whole_symbols(data: bytes, spelling: str) -> int:
    """How many of the bytes surely end with a symbol."""
    if spelling in ("bytes", "bits") or (spelling == "chars" and data[-1] < 0x80):
        return len(data)
    return max(data.rfind(b"\n"), data.rfind(b" ") if spelling == "tokens" else -1) + 1
