"""Jobs on threads or on any executor, with results in order and a bound on the jobs in flight."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Generic, TypeVar

from ctwzip.errors import CtwzipError, InputError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1
_CONNECT_SECONDS = 10
# The share of the machine's memory that the default number of threads may take.
_MEMORY_SHARE = 0.5
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Pipeline(Generic[Result]):
    """Jobs go in, and their results come out in the same order.

    They run on `executor`, or else on `workers` threads that the pipeline starts when it first needs them.
    The caller keeps memory bounded by taking a result whenever the pipeline is `full`.
    """

    def __init__(self, workers: int, executor: Executor | None = None) -> None:
        self._workers = workers
        # Each worker has a job, and another to go on with while an earlier one lags.
        self._room = 2 * workers - 1
        self._executor = executor
        self._own_threads: ThreadPoolExecutor | None = None
        self._futures: deque[Future[Result]] = deque()

    def __len__(self) -> int:
        return len(self._futures)

    @property
    def full(self) -> bool:
        return len(self._futures) >= self._room

    @property
    def ready(self) -> bool:
        """Whether `take` would return at once."""
        return bool(self._futures) and self._futures[0].done()

    def narrow(self, workers: int) -> None:
        """From now on, be `full` before more than `workers` jobs can run at once."""
        if workers < self._workers:
            self._room = min(self._room, workers)

    def submit(self, function: Callable[..., Result], *arguments: object) -> None:
        if self._executor is not None:
            future = self._executor.submit(function, *arguments)
        elif threading.main_thread().is_alive():
            self._own_threads = self._own_threads or ThreadPoolExecutor(self._workers, "ctwzip")
            future = self._own_threads.submit(function, *arguments)
        else:  # Python is exiting, and its pools take no more jobs.
            future = Future()
            future.set_result(function(*arguments))
        self._futures.append(future)

    def take(self, while_waiting: Callable[[], object] = lambda: None) -> Result:
        """The result of the oldest job, or its error. Calls `while_waiting` ten times a second."""
        while not self.ready:
            wait([self._futures[0]], _POLL_SECONDS)
            while_waiting()
        return self._futures.popleft().result()

    def close(self) -> None:
        """Drop the jobs that have not started, and let the pipeline's own threads end."""
        while self._futures:
            self._futures.pop().cancel()
        if self._own_threads is not None:
            self._own_threads.shutdown(wait=False)
            self._own_threads = None


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Iterator[Result]:
    """Like `map`, with `workers` jobs running at once: by default, one for each core.

    Items are drawn only as results are taken. With one worker and no executor, the caller's thread does the
    work. An executor of processes needs a function and items that can be pickled.

    >>> list(ordered_map(abs, [-3, 1, -2], workers=2))
    [3, 1, 2]
    """
    workers = worker_count(workers)
    if workers == 1 and executor is None:
        yield from map(function, items)
        return
    pipeline = Pipeline[Result](workers, executor)
    try:
        for item in items:
            pipeline.submit(function, item)
            while pipeline.full or pipeline.ready:
                yield pipeline.take()
        while pipeline:
            yield pipeline.take()
    finally:
        pipeline.close()


def worker_count(requested: int | None, bytes_each: int = 1) -> int:
    """The number asked for or, for None and 0, as many as the cores and the memory allow."""
    if requested is not None and not (isinstance(requested, Integral) and requested >= 0):
        raise InputError(f"the number of threads must be whole, and not negative: got {requested!r}")
    if requested:
        return int(requested)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, int(_memory_bytes() * _MEMORY_SHARE) // bytes_each))


@cache
def _memory_bytes() -> int:
    """The machine's memory, or the container's if that is less. 4 GiB where the system does not say."""
    limits = []
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits, default=1 << 32)


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the Dask scheduler at `address`, and how many jobs its workers run at once."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    failures = (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError)
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Each job carries its own data, by design.
        try:
            yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))
        except failures as error:
            raise CtwzipError(f"the Dask cluster at {address} gave up on a job") from error
