"""Run blocks on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from time import monotonic
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker, Variable

from regulag._utils.typing import Columns
from regulag.parallel.broadcast import BroadcastCache, BroadcastHandle
from regulag.parallel.workers import POLL_SECONDS, PREFETCH_BLOCKS, BlockFunction, Results, Workers, run_block

_THREAD_COUNT_INTERVAL = 2.0
_FETCH_TIMEOUT = 10.0


@dataclass(frozen=True)
class _SchedulerHandle(BroadcastHandle):
    """Held by the scheduler, so that it outlives any worker and reaches those that join late."""

    variable: Any = field(default=None, compare=False)

    def fetch(self) -> bytes:
        return self.variable.get(timeout="10s")

    def discard(self) -> None:
        self.variable.delete()


class DaskWorkers(Workers):
    """The workers of the Dask `client`. Dask reschedules the tasks of a worker that dies."""

    def __init__(self, client: Client) -> None:
        self._client, self._broadcasts = client, BroadcastCache(self._store_payload)
        self._fetch_timeout = _FETCH_TIMEOUT
        self._thread_count, self._counted_at = self._count_threads(), monotonic()
        if not self._thread_count:
            logging.getLogger("regulag").warning("The Dask cluster has no workers yet. Waiting for one.")

    def map(self, function: BlockFunction, shared: Any, blocks: Sequence[Any]) -> Results:
        """Yield `function(shared, block)` for each of `blocks`, in order, from the Dask workers."""
        done, pending = 0, deque[Future]()
        try:
            handle = self._broadcasts.send(shared)
            while done < len(blocks):
                for block in blocks[done + len(pending) : done + self._get_window_size()]:
                    pending.append(self._client.submit(run_block, function, handle, block, pure=False))
                try:
                    results = self._fetch_finished(pending)
                except TimeoutError:
                    # A fetch can hang when its worker dies, so the pending blocks are resubmitted.
                    self._fetch_timeout *= 2
                    _release_futures(pending, len(pending))
                    continue
                _release_futures(pending, len(results))
                done += len(results)
                yield from results
        except (CancelledError, KilledWorker) as error:
            raise ConnectionError(
                f"A Dask task failed with {type(error).__name__}. Check the scheduler, the worker logs and "
                "the memory limits. A run with a checkpoint can resume."
            ) from error
        finally:
            _release_futures(pending, len(pending))

    def close(self) -> None:
        """Free the data on the scheduler."""
        self._broadcasts.close()

    def _store_payload(self, name: str, payload: bytes) -> BroadcastHandle:
        variable = Variable(f"regulag-{uuid4().hex}", self._client)
        variable.set(payload)
        return _SchedulerHandle(variable.name, variable=variable)

    def _fetch_finished(self, pending: deque[Future]) -> list[Columns]:
        """Fetch the finished results at the front of `pending` in one request, or wait briefly for one."""
        if ready := list(takewhile(Future.done, pending)):
            fetch = partial(self._client.gather, ready, asynchronous=True)
            return self._client.sync(fetch, callback_timeout=self._fetch_timeout)
        with suppress(TimeoutError):
            pending[0].exception(POLL_SECONDS)  # waits, and leaves a block's own error for `gather`
        return []

    def _get_window_size(self) -> int:
        """Return the number of blocks to keep pending. The worker count varies under a batch scheduler."""
        if monotonic() - self._counted_at > _THREAD_COUNT_INTERVAL:
            self._thread_count, self._counted_at = self._count_threads(), monotonic()
        return PREFETCH_BLOCKS * max(self._thread_count, 1)

    def _count_threads(self) -> int:
        return sum(self._client.nthreads().values())


def _release_futures(pending: deque[Future], count: int) -> None:
    """Release the first `count` futures. A wait that timed out would keep them until a garbage collection."""
    for _ in range(count):
        pending.popleft().release()
