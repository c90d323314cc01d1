"""The `ctwzip` command."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from ctwzip.cli import console
from ctwzip.cli.zip.arguments import Action, parse
from ctwzip.cli.zip.batch import process_all
from ctwzip.cli.zip.listing import list_all
from ctwzip.cli.zip.messages import PROGRAM, Messages
from ctwzip.cli.zip.output import remove_temporaries
from ctwzip.cli.zip.sources import find_sources
from ctwzip.workers import dask_executor


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status: 0, or 1 after an error, or 2 if a file was skipped."""
    arguments = sys.argv[1:] if argv is None else list(argv)
    with console.on_signal(remove_temporaries):
        return console.run(PROGRAM, partial(_work, arguments))


def _work(arguments: list[str]) -> int:
    options = parse(arguments)
    messages = Messages(options.verbosity)
    sources = find_sources(options, messages)
    if options.action is Action.LIST:
        list_all(sources, options, messages)
        return messages.status
    with ExitStack() as stack:
        executor = None
        if options.scheduler is not None:
            executor, slots = stack.enter_context(dask_executor(options.scheduler))
            options.threads = options.threads or slots
        process_all(sources, options, executor, messages)
    return messages.status
