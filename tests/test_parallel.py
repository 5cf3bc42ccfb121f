import threading
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import pytest
from threadpoolctl import ThreadpoolController

from asr import parallel
from asr.parallel import every_core, run_all, share_out


def blas_threads(_=None):
    return {pool["num_threads"] for pool in parallel._thread_pools().select(user_api="blas").info()}


def use_two_blas_threads():
    return ThreadpoolController().limit(limits=2, user_api="blas")


def test_an_executors_processes_use_one_blas_thread():
    with ProcessPoolExecutor(1, get_context("spawn"), use_two_blas_threads) as pool:
        assert pool.submit(blas_threads).result() == {2}
        assert list(run_all(blas_threads, range(3), pool)) == [{1}] * 3


def blas_threads_during_and_after_runs():
    with use_two_blas_threads(), ThreadPoolExecutor(2) as pool:
        return [(list(run_all(blas_threads, range(8), jobs)), blas_threads()) for jobs in (2, pool)]


def test_threads_use_one_blas_thread_and_the_caller_gets_its_own_back():
    # Only one thread at a time may set the limit, and in this process another test's server may hold it.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        assert fresh.submit(blas_threads_during_and_after_runs).result() == [([{1}] * 8, {2})] * 2


def meeting(threads):
    """A task whose parts end only if that many threads do them side by side."""
    barrier = threading.Barrier(threads, timeout=60)

    def part(number):
        barrier.wait()
        return number

    return lambda count: list(share_out(part, range(count)))


def threads_used(count):
    return set(share_out(lambda _: threading.get_ident(), range(count)))


def test_idle_threads_take_parts_of_one_task():
    assert list(run_all(meeting(3), [9], 3)) == [list(range(9))]


@pytest.mark.parametrize("jobs", [1, 2])
def test_parts_get_no_more_threads_than_jobs(jobs, monkeypatch):
    monkeypatch.setattr(parallel, "usable_cores", lambda: 8)

    def task(count):
        with every_core():
            return threads_used(count)

    assert len(set().union(*run_all(task, [500] * 6, jobs))) <= jobs


def test_only_the_main_thread_gets_every_core(monkeypatch):
    monkeypatch.setattr(parallel, "usable_cores", lambda: 3)

    def task(work, count):
        with every_core():
            return work(count)

    assert task(meeting(3), 3) == [0, 1, 2]
    assert threads_used(500) == {threading.get_ident()}
    with ThreadPoolExecutor(1) as own:
        assert len(own.submit(task, threads_used, 500).result()) == 1


def test_parts_are_made_only_a_little_ahead_and_an_error_comes_in_its_turn():
    def task(items):
        results = share_out(lambda number: 6 // (3 - number), items)
        assert [next(results) for _ in range(3)] == [2, 3, 6]
        with pytest.raises(ZeroDivisionError):
            next(results)
        return next(items)

    assert next(run_all(task, [iter(range(1000))], 2)) < 20


def test_a_finished_task_is_freed_while_other_threads_are_busy():
    done = threading.Event()

    def work(is_first):
        if not is_first:
            return done.wait(10)

        def task(item):
            return item

        watched = weakref.ref(task)
        list(share_out(task, range(3)))
        del task
        is_freed = watched() is None
        done.set()
        return is_freed

    assert list(run_all(work, [False, True], 2)) == [True, True]
