"""Fitting a tree as the options say, with a sign of life while it takes."""

import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ctwzip.cli.console import progress_bar
from ctwzip.cli.stat.arguments import scheduler
from ctwzip.symbols import Symbols

if TYPE_CHECKING:
    from ctwzip.tree import ContextTree

_HEARTBEAT_SECONDS = 0.25


@contextmanager
def working(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Like `console.progress_bar`, but the bar appears even for work that reports nothing."""
    finished = threading.Event()
    with progress_bar(label, total) as advance:

        def beat() -> None:
            while not finished.wait(_HEARTBEAT_SECONDS):
                advance(0)

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield advance
        finally:
            finished.set()


def fit_tree(symbols: Symbols, options: Namespace, *, generous: bool = True) -> "ContextTree":
    """The tree that the options ask for. A chosen depth is `generous` for all that rests on the posterior."""
    from ctwzip.tree import ContextTree
    from ctwzip.tree.depth import choose_depth, generous_depth

    with scheduler(options) as place, working("Fitting", len(symbols)) as advance:
        choose = generous_depth if generous else choose_depth
        depth = choose(symbols, options.beta) if options.depth is None else options.depth
        return ContextTree(depth, options.beta).fit(symbols, progress=advance, **place)


def depth_fact(depth: int | None, options: Namespace) -> str | None:
    """The depth and where it came from, for `report.facts`."""
    return None if depth is None else f"{depth:,}" + ", chosen from the data" * (options.depth is None)
