"""One file's way from its input to its output."""

import os
import stat
import time
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ctwzip.archive.blocks import Coded
from ctwzip.archive.compressor import StreamWriter
from ctwzip.archive.decompressor import decoded_blocks
from ctwzip.archive.jobs import Jobs, Progress
from ctwzip.archive.models import model_for_writing
from ctwzip.archive.recovery import recover
from ctwzip.archive.scanner import Scanner
from ctwzip.cli.zip.arguments import STANDARD_STREAM, Action, Options
from ctwzip.cli.zip.messages import Messages
from ctwzip.cli.zip.output import STDOUT, Output, direct_output, whole_output
from ctwzip.cli.zip.sources import Source, output_path
from ctwzip.errors import InputError

_READ_SIZE = 1 << 18


@dataclass
class Task:
    source: Source
    options: Options
    messages: Messages
    threads: int
    executor: Executor | None
    progress: Progress
    _input_size = 0
    _removes_source = False

    def run(self) -> None:
        start = time.perf_counter()
        with self.messages.about(self.source.name):
            with self.source.open(self.options) as file:
                status = os.fstat(file.fileno())
                with self._open_output(status) as output:
                    self._convert(file, output)
            if self._removes_source:
                self._remove_source(status)
            ratio = f" ({output.size / self._input_size:.1%})" if self._input_size else ""
            sizes = f"{self._input_size:,} -> {output.size:,} bytes{ratio}"
            self.messages.detail(f"{self.source.name}: {sizes} in {time.perf_counter() - start:.1f} s")

    def _open_output(self, source: os.stat_result) -> AbstractContextManager[Output]:
        options = self.options
        if options.action is Action.TEST:
            return nullcontext(Output())
        if options.output is None and self.source.path is not None:
            path = output_path(self.source.path, options.action)
            if path.exists() and not path.is_symlink():  # The input may be a link to it.
                _refuse_same_file(source, path.stat())
        elif options.output is None or options.output == STANDARD_STREAM:
            _refuse_same_file(source, os.fstat(STDOUT))
            return direct_output(None)
        else:
            path = Path(options.output)
            if path.exists():
                _refuse_same_file(source, existing := path.stat())
                if path.is_symlink() and os.path.samestat(existing, os.fstat(STDOUT)):
                    return direct_output(None)  # /dev/stdout
                if not stat.S_ISREG(existing.st_mode):
                    return direct_output(path)
                path = path.resolve() if path.is_symlink() else path
        if options.remove and self.source.path is not None and stat.S_ISREG(source.st_mode):
            # With -o, a link may be /dev/stdin.
            self._removes_source = options.names_outputs or not self.source.path.is_symlink()
        return whole_output(path, source, force=options.force, durable=bool(options.remove))

    def _convert(self, file: BinaryIO, output: Output) -> None:
        if self.options.action is Action.COMPRESS:
            self._compress(file, output)
        elif self.options.recover:
            for loss in recover(file, output, self.threads, executor=self.executor, progress=self._advance):
                self.messages.error(f"{self.source.name}: {loss}")
                self._removes_source = False
        else:
            jobs = Jobs[bytes](self.threads, self.executor, self._advance)
            with jobs:
                for content in decoded_blocks(Scanner(file), jobs):
                    output.write(content)
                    del content  # Or it would stay in memory while the next block is decoded.

    def _compress(self, file: BinaryIO, output: Output) -> None:
        if output.isatty():
            raise InputError("compressed data is not written to a terminal: redirect it, or use -o")
        options = self.options
        model = model_for_writing(options.model, options.level, options.depth)
        jobs = Jobs[Coded](self.threads, self.executor, self._advance)
        writer = StreamWriter(model, options.block_size, jobs)
        try:
            # Unlike a file's `read`, this raises for a non-blocking pipe with nothing in it yet.
            while data := os.read(file.fileno(), _READ_SIZE):
                writer.write(data, output.write)
            writer.finish(output.write)
        finally:
            jobs.cancel()

    def _advance(self, count: int) -> None:
        self._input_size += count
        self.progress(count)

    def _remove_source(self, opened: os.stat_result) -> None:
        if (path := self.source.path) is not None:
            now = path.stat()
            unchanged = (now.st_size, now.st_mtime_ns) == (opened.st_size, opened.st_mtime_ns)
            if not (unchanged and os.path.samestat(now, opened)):
                raise InputError("it changed while it was read, so it is kept")
            path.unlink()


def _refuse_same_file(source: os.stat_result, output: os.stat_result) -> None:
    if stat.S_ISREG(source.st_mode) and os.path.samestat(source, output):
        raise InputError("the output is the input itself")
