import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from ctwzip import InputError
from ctwzip.workers import ordered_map, worker_count


def test_results_keep_their_order_when_a_later_job_ends_first():
    second_is_done = threading.Event()

    def work(index):
        if index == 0:
            assert second_is_done.wait(300)
        second_is_done.set()
        return index

    assert list(ordered_map(work, range(20), workers=2)) == list(range(20))


def test_an_endless_input_is_drawn_only_as_results_are_taken():
    source = count()
    with ThreadPoolExecutor(3) as executor:
        results = ordered_map(abs, source, executor=executor, workers=3)
        assert list(islice(results, 10)) == list(range(10))
        assert next(source) <= 10 + 2 * 3


@pytest.mark.parametrize("workers", [1, 3])
def test_an_error_comes_after_the_results_before_it(workers):
    results = ordered_map(lambda x: 6 // x, [3, 2, 0, 1], workers=workers)
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_memory_bounds_the_default_count_but_not_a_stated_one():
    assert worker_count(None, bytes_each=1 << 60) == 1
    assert worker_count(7, bytes_each=1 << 60) == 7
    with pytest.raises(InputError, match="negative"):
        worker_count(-1)
