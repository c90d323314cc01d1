"""Shares the threads among the files: small files side by side, and a large one block by block."""

import os
import stat
from collections import deque
from concurrent.futures import Executor
from itertools import groupby

from ctwzip.archive.models import model_for_writing
from ctwzip.cli import console
from ctwzip.cli.zip.arguments import STANDARD_STREAM, Action, Options
from ctwzip.cli.zip.messages import Messages
from ctwzip.cli.zip.output import STDOUT
from ctwzip.cli.zip.sources import Source
from ctwzip.cli.zip.task import Task
from ctwzip.workers import ordered_map, worker_count

# A compressed file is taken for one block if it is no larger than a block shrunk by this factor.
_USUAL_RATIO = 4


def process_all(
    sources: list[Source], options: Options, executor: Executor | None, messages: Messages
) -> None:
    model = model_for_writing(options.model, options.level, options.depth)
    one_block = model.block_size // (1 if options.action is Action.COMPRESS else _USUAL_RATIO)
    shares_an_output = options.output is not None and options.action is not Action.TEST

    def is_small(source: Source) -> bool:
        return source.path is not None and (source.size or 0) <= one_block and not shares_an_output

    sizes = [source.size for source in sources if source.size is not None]
    total = sum(sizes) if len(sizes) == len(sources) else None
    label = sources[0].name if len(sources) == 1 else f"{len(sources):,} files"
    shows_bar = options.verbosity >= (1 if _content_may_reach_the_screen(options) else 0)
    with console.progress_bar(label, total, unit="bytes", enabled=shows_bar) as advance:
        for small, run in groupby(sources, is_small):
            group = list(run)
            threads, side_by_side = options.threads, 1
            if small and len(group) > 1:
                threads, side_by_side = 1, worker_count(options.threads, model.memory_needed)
            tasks = (Task(source, options, messages, threads, executor, advance) for source in group)
            deque(ordered_map(Task.run, tasks, workers=side_by_side), maxlen=0)


def _content_may_reach_the_screen(options: Options) -> bool:
    """Directly, or through a pager or grep. A bar would then draw over it."""
    outputs = {options.output} if options.output is not None else set(options.files)
    to_stdout = options.action is Action.DECOMPRESS and STANDARD_STREAM in outputs
    return to_stdout and not stat.S_ISREG(os.fstat(STDOUT).st_mode)
