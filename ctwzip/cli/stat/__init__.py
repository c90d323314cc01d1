"""The command `ctwstat SUBCOMMAND FILE`. Each subcommand is a module of `ctwzip.cli.stat.commands`."""

import argparse
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

import ctwzip
from ctwzip.cli import console
from ctwzip.cli.stat import commands
from ctwzip.cli.stat.report import Report
from ctwzip.plot import canvas


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `ctwstat`, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    options = _parser(words[0] if words else None).parse_args(words)
    return console.run("ctwstat", lambda: _run(options))


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ctwstat",
        description="Statistics of sequences by Bayesian context trees.",
        epilog="`ctwstat SUBCOMMAND --help` lists a subcommand's options.",
    )
    parser.add_argument("--version", action="version", version=f"ctwstat {ctwzip.__version__}")
    subparsers = parser.add_subparsers(metavar="SUBCOMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__) if module.name[0] != "_"]
    for name in [chosen] if chosen in names else names:
        command = import_module(f"{commands.__name__}.{name}")
        summary = (command.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        subparser.set_defaults(run=command.run)
    return parser


def _run(options: argparse.Namespace) -> None:
    picture = getattr(options, "plot", None)
    if picture is not None:
        canvas.check_destination(picture)
    report: Report = options.run(options)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # A label that the locale cannot spell is no reason to fail.
    sys.stdout.writelines(report.json() if options.json else report.text())
    if picture is not None:
        assert report.draw is not None
        canvas.save(report.draw(), picture)
