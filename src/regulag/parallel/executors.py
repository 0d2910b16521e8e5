"""Resolve the option `executor` to workers."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from regulag.errors import InputError
from regulag.parallel.workers import ExecutorWorkers, Workers

_CONNECT_TIMEOUT = 10


@contextmanager
def open_workers(executor: Any, n_jobs: int | None) -> Iterator[Workers | None]:
    """Yield the workers of `executor`, or None. The caller's own pool or client stays open afterwards.

    Args:
        executor: None, a `concurrent.futures` executor, a Dask client or cluster, or a scheduler's address.
        n_jobs: The number of threads that take over if a process pool breaks.
    """
    with ExitStack() as stack:
        if executor is None:
            yield None
        elif isinstance(executor, Executor):
            directory = stack.enter_context(TemporaryDirectory(prefix="regulag-"))
            yield ExecutorWorkers(executor, Path(directory), n_jobs)
        else:
            client = _connect_dask_client(executor, stack)
            from regulag.parallel.dask_workers import DaskWorkers

            yield stack.enter_context(closing(DaskWorkers(client)))


def _connect_dask_client(executor: Any, stack: ExitStack) -> Any:
    address = getattr(executor, "scheduler_address", executor)  # a cluster object has its scheduler's address
    is_address = isinstance(address, str) and bool(address.strip())
    if find_spec("distributed"):
        from distributed import Client

        if isinstance(executor, Client):
            if executor.status != "running":
                raise InputError(f"The Dask client is {executor.status}. Pass one that is running.")
            return executor
        if is_address:
            try:
                client = Client(executor, timeout=_CONNECT_TIMEOUT, set_as_default=False)
                return stack.enter_context(closing(client))
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {address!r} ({error}). "
                    "Pass the address that the scheduler printed, in the form tcp://host:8786."
                ) from error
    elif is_address:
        raise InputError("A scheduler's address needs Dask. Install it with `pip install distributed`.")
    raise InputError(
        "executor must be a concurrent.futures executor, a Dask client or a scheduler's address, and is "
        f"{executor!r}. To set the number of threads, use n_jobs."
    )
