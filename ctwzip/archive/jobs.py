"""The blocks of one stream in flight: where they run, how far they are, and how they stop."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor
from functools import partial
from typing import Any, Generic, TypeVar

from ctwzip.archive.models import Model
from ctwzip.errors import CtwzipError, FormatError
from ctwzip.ticks import Tick
from ctwzip.workers import Pipeline, worker_count

Result = TypeVar("Result")
# Called in the caller's thread with the count of further input bytes done. It may raise to cancel.
Progress = Callable[[int], object]


class _Meter:
    """Counts one job's progress, and tells the job when to stop."""

    def __init__(self, input_bytes: int, symbols: int) -> None:
        self.input_bytes = input_bytes
        self.reported = 0
        self.cancelled = False
        self._symbols = max(symbols, 1)
        self._done = 0

    def __call__(self, count: int) -> None:
        if self.cancelled:
            raise CancelledError
        self._done += int(count)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Meter, (0, 0)  # Nobody reads the copy in another process.

    @property
    def bytes_done(self) -> int:
        return self.input_bytes * min(self._done, self._symbols) // self._symbols


class Jobs(Generic[Result]):
    """A pipeline of blocks. Each use stands in a `with`, which admits one thread at a time.

    An error or an interrupt within the `with` cancels every job and bars further use, because a stream that
    went on would lack a block.
    """

    def __init__(self, threads: int | None, executor: Executor | None, progress: Progress | None) -> None:
        if threads is not None:
            worker_count(threads)  # Refuse a bad count now, not at the first block.
        self._threads, self._executor, self._progress = threads, executor, progress
        self._pipeline: Pipeline[Result] | None = None
        self._meters: deque[_Meter] = deque()
        self._done_here: deque[Result] = deque()
        self._lock = threading.Lock()
        self._failure: str | None = None
        self._failure_type: type[CtwzipError] = CtwzipError

    def __enter__(self) -> None:
        self._lock.acquire()
        if self._failure is not None:
            self._lock.release()
            raise self._failure_type(self._failure)

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, FormatError):
            self._failure, self._failure_type = str(error), FormatError
        elif error is not None:
            self._failure = f"the stream cannot go on after an earlier {type(error).__name__}"
        if error is not None:
            self.cancel()
        self._lock.release()

    def __len__(self) -> int:
        return len(self._meters)

    @property
    def failed(self) -> bool:
        return self._failure is not None

    @property
    def must_take(self) -> bool:
        """Whether a result is waiting, or there is no room for another job."""
        pipeline = self._pipeline
        return bool(self._done_here) or (pipeline is not None and (pipeline.full or pipeline.ready))

    def submit(
        self, job: Callable[[Tick], Result], model: Model, size: int, input_bytes: int, alone: bool
    ) -> None:
        """Start on a block of `size` bytes. One that is likely to be `alone` starts no thread."""
        meter = _Meter(input_bytes, size // model.symbol_width)
        if self._pipeline is not None or self._executor is not None or not alone:
            # Each worker also holds a block as content and as payload, and another that waits.
            workers = worker_count(self._threads, model.memory_needed + 3 * size)
            if self._pipeline is not None:
                self._pipeline.narrow(workers)  # A later block may need more memory than the first.
            elif self._executor is not None or workers > 1:
                self._pipeline = Pipeline(workers, self._executor)
        self._meters.append(meter)
        if self._pipeline is None:
            self._done_here.append(job(partial(self._tick_here, meter)))
        else:
            self._pipeline.submit(job, meter)

    def take(self) -> Result:
        """The result of the oldest job."""
        if self._done_here or self._pipeline is None:
            result = self._done_here.popleft()
        else:
            result = self._pipeline.take(self._report)
        meter = self._meters.popleft()
        if self._progress is not None and meter.input_bytes > meter.reported:
            self._progress(meter.input_bytes - meter.reported)
        return result

    def cancel(self) -> None:
        """Drop the jobs in flight, and let the threads end. More jobs may follow."""
        while self._meters:
            self._meters.pop().cancelled = True
        self._done_here.clear()
        if self._pipeline is not None:
            self._pipeline.close()

    def _tick_here(self, meter: _Meter, count: int) -> None:
        meter(count)
        self._report()

    def _report(self) -> None:
        if self._progress is not None:
            further = 0
            for meter in self._meters:
                done = meter.bytes_done
                further += done - meter.reported
                meter.reported = done
            if further:
                self._progress(further)
