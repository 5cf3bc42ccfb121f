"""Runs independent tasks on local threads or on any executor, and reports progress."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from typing import Any

import numpy  # noqa: F401  (loads the BLAS library, so that its threads can be found)
from threadpoolctl import ThreadpoolController

from asr.memory import keep_freed_memory
from lexicon.errors import InputError

Jobs = int | Executor | None
"""A number of threads, an executor such as a Dask client's, or None for every core."""

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps of it that are done, and their total."""


# A cluster's size is unknown here; this many tasks in flight keep a large one busy.
_EXECUTOR_WINDOW = 128
_WINDOW_PER_THREAD = 4

type _Parts = deque[tuple[Callable[[], Any], Future[Any]]]


class _Team(threading.local):
    """The threads that may help the current one, and their number with it."""

    pool: Executor | None = None
    threads = 0


_team = _Team()


def no_progress(stage: str, done: int, total: int) -> None:
    """The default `Progress`: reports nothing."""


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    return os.process_cpu_count() or 1


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS's own threads would compete with ours, and their number changes rounding."""
    return _thread_pools().limit(limits=1, user_api="blas")


def run_all[Item, Result](
    task: Callable[[Item], Result], items: Iterable[Item], jobs: Jobs
) -> Iterator[Result]:
    """Yield `task(item)` in the order of `items`, so that no result depends on `jobs`.

    Only a few results wait at a time. Threads gain where `task` releases the GIL, as the kernels do.
    An executor's worker processes are left with one BLAS thread each.
    """
    keep_freed_memory()
    if isinstance(jobs, Executor):
        # Limited here too, so that this process gets its BLAS threads back if the workers are its own.
        with single_threaded_blas():
            yield from _in_order(jobs, partial(_on_worker, task), items, _EXECUTOR_WINDOW)
        return
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}")
    threads = jobs or usable_cores()
    pool: Executor = ThreadPoolExecutor(threads, initializer=lambda: _join(pool, threads))
    with single_threaded_blas(), pool:
        yield from _in_order(pool, task, items, _WINDOW_PER_THREAD * threads)


def share_out[Item, Result](task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, for the parts of one large task. Idle threads of `run_all` or `every_core` take some.

    It starts no thread, so tasks that fill the cores already each do their own parts.
    """
    if _team.pool is None or _team.threads == 1:
        yield from map(task, items)
        return
    pool, window = _team.pool, _WINDOW_PER_THREAD * _team.threads
    # The task and its parts wait here, as the pool's queue would keep their arrays until a thread is free.
    unstarted: _Parts = deque()
    waiting: deque[Future[Result]] = deque()

    def next_result() -> Result:
        while not waiting[0].done() and _run_next(unstarted):
            pass
        return waiting.popleft().result()

    try:
        for item in items:
            waiting.append(Future())
            unstarted.append((partial(task, item), waiting[-1]))
            if len(waiting) > 1:
                pool.submit(_run_next, unstarted)
            if len(waiting) >= window:
                yield next_result()
        while waiting:
            yield next_result()
    finally:
        unstarted.clear()


def _run_next(unstarted: _Parts) -> bool:
    """Do the first part that no thread has taken. Returns whether there was one."""
    try:
        part, future = unstarted.popleft()
    except IndexError:
        return False
    try:
        future.set_result(part())
    except Exception as error:
        future.set_exception(error)
    return True


@contextmanager
def every_core() -> Iterator[None]:
    """Give `share_out` the other cores, unless the caller is a worker or has started threads of its own."""
    threads = usable_cores()
    if _team.threads or threads == 1 or threading.current_thread() is not threading.main_thread():
        yield
        return
    with single_threaded_blas(), ThreadPoolExecutor(threads - 1) as pool:
        _join(pool, threads)
        try:
            yield
        finally:
            _join(None, 0)


def _join(pool: Executor | None, threads: int) -> None:
    _team.pool, _team.threads = pool, threads


def _on_worker[Item, Result](task: Callable[[Item], Result], item: Item) -> Result:
    # Never lifted: a worker's threads would otherwise lift each other's limit.
    single_threaded_blas().__enter__()
    keep_freed_memory()
    _join(None, 1)
    return task(item)


def _in_order[Item, Result](
    pool: Executor, task: Callable[[Item], Result], items: Iterable[Item], window: int
) -> Iterator[Result]:
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) >= window:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
