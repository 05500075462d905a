"""The one pool of threads that all work shares, and word of how far the work has come."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Event, Thread
from typing import NamedTuple, cast

from rulegen.errors import in_shell

_WORDS_A_SLICE = 1 << 21
# Below this many rows, handing a column to a thread costs more than it saves.
_ROWS_FOR_THREADS = 30_000
_TICK_SECONDS = 0.1

# Whoever wants to show progress sets this to a function of the stage's name and the share of it that is done.
listener: ContextVar[Callable[[str, float], None]] = ContextVar("listener", default=lambda _stage, _share: None)


class _Pool(NamedTuple):
    executor: ThreadPoolExecutor | None
    size: int
    abandoned: Event


_pool: ContextVar[_Pool] = ContextVar("pool", default=_Pool(None, 1, Event()))  # noqa: B039 (it is never changed)


@contextmanager
def threads(count: int | None = None) -> Iterator[None]:
    """Let the block use this many threads, or one a core. After an error or Ctrl-C they stop at their next `report`."""
    size = count or cores()
    pool = _Pool(_executor(size, os.getpid()) if size > 1 else None, size, Event())
    token = _pool.set(pool)
    try:
        yield
    finally:
        pool.abandoned.set()
        _pool.reset(token)


@cache
def _executor(size: int, _process: int) -> ThreadPoolExecutor:
    """Threads outlive a call, as new ones would slow a short call by a tenth. A forked process needs its own."""
    return ThreadPoolExecutor(size, "rulegen")


def cores() -> int:
    return os.process_cpu_count() or 1


def thread_count() -> int:
    """Return the size of the pool, for a library that runs threads of its own."""
    return _pool.get().size


def in_order[T, R](work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Yield the result for each item, while the pool works on at most `ahead` later ones."""
    pool = _pool.get()
    if pool.executor is None:
        yield from map(work, items)
        return

    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(_submit(pool, work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def each[T, R](stage: str | None, work: Callable[[T], R], items: Iterable[T], at_once: float = math.inf) -> list[R]:
    """Return the result for each item, and report the progress. Of several errors, the first item's is raised.

    The caller takes items too, as waking a thread can take longer than an item does.
    """
    waiting, pool = deque(enumerate(items)), _pool.get()
    count, results, errors = len(waiting), dict[int, R](), dict[int, Exception]()

    def take_items(own_stage: str | None) -> None:
        with suppress(IndexError):
            while not errors:
                at, item = waiting.popleft()
                try:
                    report(own_stage, len(results) / count)
                    results[at] = work(item)
                except Exception as error:
                    errors[at] = error

    helpers = [
        _submit(pool, take_items, None) for _ in range(int(min(pool.size, count, at_once)) - 1 if pool.executor else 0)
    ]
    try:
        take_items(stage)
    finally:
        waiting.clear()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[min(errors)]
    report(stage, 1.0)
    return [results[at] for at in range(count)]


def _submit[T, R](pool: _Pool, work: Callable[[T], R], item: T) -> Future[R]:
    def alone() -> R:
        # A thread of the pool that waited for the pool could wait for ever.
        _pool.set(pool._replace(executor=None))
        return work(item)

    return cast(ThreadPoolExecutor, pool.executor).submit(copy_context().run, alone)


def each_slice[R](stage: str | None, work: Callable[[slice], R], count: int, words_each: int) -> list[R]:
    """Share out `count` items in slices that are worth a thread's while, yet end within milliseconds."""
    step = max(1, _WORDS_A_SLICE // max(words_each, 1))
    return each(stage, work, (slice(start, start + step) for start in range(0, count, step)))


def each_column[T, R](work: Callable[[T], R], columns: Iterable[T], row_count: int) -> list[R]:
    return list(map(work, columns)) if row_count < _ROWS_FOR_THREADS else each(None, work, columns)


def interruptibly[R](work: Callable[[], R], cancel: Callable[[], object] | None = None) -> R:
    """Do work that writes no file, and raise KeyboardInterrupt on Ctrl-C without waiting for it.

    Python hears a signal only between its own instructions, and a kernel, the compiler or a query may run for long.
    So the work gets a thread of its own, and the caller only waits. `cancel` stops work that can be stopped. Any
    other is left behind, which only a command can afford, as its process then ends.
    """
    if cancel is None and not in_shell.get():
        return work()
    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=copy_context().run, args=[run], name="rulegen").start()
    try:
        while not outcome.done():
            wait([outcome], _TICK_SECONDS)
    except KeyboardInterrupt:
        if cancel:
            cancel()
            wait([outcome])
        raise
    return outcome.result()


def report(stage: str | None, share: float) -> None:
    stop_if_abandoned()
    if stage is not None:
        listener.get()(stage, share)


@contextmanager
def unreported() -> Iterator[None]:
    """Keep the stages of the block from the listener, who is told of a larger stage."""
    token = listener.set(lambda _stage, _share: None)
    try:
        yield
    finally:
        listener.reset(token)


def stop_if_abandoned() -> None:
    if _pool.get().abandoned.is_set():
        raise CancelledError


def address_space() -> float:
    """Return the most bytes that this process may map. `ulimit -v` counts what an allocator merely reserves."""
    if sys.platform != "linux":
        return math.inf
    import resource

    most = resource.getrlimit(resource.RLIMIT_AS)[0]
    return math.inf if most == resource.RLIM_INFINITY else most
