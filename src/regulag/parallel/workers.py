"""Threads and processes that run blocks."""

import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from regulag._utils.typing import Columns
from regulag.parallel.blas import limit_blas_threads
from regulag.parallel.broadcast import BroadcastCache, BroadcastHandle, FileHandle

BlockFunction: TypeAlias = Callable[[Any, Any], Columns]
Results: TypeAlias = Generator[Columns, None, None]

PREFETCH_BLOCKS = 8  # for each worker: enough to keep it busy behind a slow block
POLL_SECONDS = 0.2  # Windows delivers Ctrl-C only between waits
_SHUTDOWN_TIMEOUT = 1.0


def count_available_cores() -> int:
    """Return the number of cores that this process may use, given its affinity and its container's quota."""
    from joblib import cpu_count

    return cpu_count()


def run_block(function: BlockFunction, shared: Any, block: Any) -> Columns:
    """Call `function(shared, block)` on a worker, loading `shared` if it is a handle."""
    shared = shared.load() if isinstance(shared, BroadcastHandle) else shared
    with limit_blas_threads():
        return function(shared, block)


class Workers(ABC):
    """An execution backend for blocks."""

    @abstractmethod
    def map(self, function: BlockFunction, shared: Any, blocks: Sequence[Any]) -> Results:
        """Yield `function(shared, block)` for each of `blocks`, in order."""


class ThreadWorkers(Workers):
    """A pool of `thread_count` threads, or one per core for None, that ends with each call."""

    def __init__(self, thread_count: int | None) -> None:
        self._thread_count = thread_count

    def map(self, function: BlockFunction, shared: Any, blocks: Sequence[Any]) -> Results:
        """Yield `function(shared, block)` for each of `blocks`, in order."""
        thread_count = 1 if len(blocks) <= 1 else self._thread_count or count_available_cores()
        if thread_count == 1:
            yield from (function(shared, block) for block in blocks)
            return
        pool, pending = ThreadPoolExecutor(thread_count, "regulag"), deque[Future[Columns]]()
        try:
            yield from _map_in_order(
                pool, thread_count, pending, partial(run_block, function, shared), blocks
            )
        finally:
            # Ctrl-C does not wait for a long block, whose thread ends by itself.
            running = [future for future in pending if not future.cancelled()]
            pool.shutdown(wait=not wait(running, _SHUTDOWN_TIMEOUT).not_done)


class ExecutorWorkers(Workers):
    """The caller's `executor`. Processes read data from `directory`, with `n_jobs` threads as fallback."""

    def __init__(self, executor: Executor, directory: Path, n_jobs: int | None) -> None:
        self._executor, self._fallback = executor, ThreadWorkers(n_jobs)
        self._worker_count = getattr(executor, "_max_workers", None) or n_jobs or count_available_cores()
        self._directory, self._broadcasts = directory, BroadcastCache(self._store_payload)
        self._is_broken = False

    def _store_payload(self, digest: str, payload: bytes) -> BroadcastHandle:
        (self._directory / digest).write_bytes(payload)
        return FileHandle(str(self._directory / digest))

    def map(self, function: BlockFunction, shared: Any, blocks: Sequence[Any]) -> Results:
        """Yield `function(shared, block)` for each of `blocks`, in order."""
        done = 0
        if not self._is_broken:
            sent = shared if isinstance(self._executor, ThreadPoolExecutor) else self._broadcasts.send(shared)
            task = partial(run_block, function, sent)
            try:
                for result in _map_in_order(self._executor, self._worker_count, deque(), task, blocks):
                    done += 1
                    yield result
            except BrokenExecutor:
                self._is_broken = True
                logging.getLogger("regulag").warning("A worker died. The run continues in this process.")
        yield from self._fallback.map(function, shared, blocks[done:])


def _map_in_order(
    executor: Executor, worker_count: int, pending: deque[Future[Columns]], task: Any, blocks: Sequence[Any]
) -> Results:
    """Yield `task(block)` for each block, with a bounded number of `pending` futures to bound memory."""
    try:
        for count, block in enumerate(blocks, 1):
            pending.append(executor.submit(task, block))
            while len(pending) > (PREFETCH_BLOCKS * worker_count if count < len(blocks) else 0):
                if pending[0].done() or wait([pending[0]], POLL_SECONDS).done:
                    yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
