"""Split work into blocks, and return their results in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Real
from os import PathLike
from typing import Any, Protocol, TypeVar

from regulag._utils.typing import Columns
from regulag._utils.validation import validate_integer
from regulag.parallel.blas import limit_blas_threads
from regulag.parallel.progress import track_progress
from regulag.parallel.workers import Results, ThreadWorkers, Workers

Shared = TypeVar("Shared")
Block = TypeVar("Block")

SEED_COUNT = 2**32
_MAX_THREADS = 4096
_MAX_BLOCK_SECONDS = 0.25
_MIN_BLOCK_SECONDS = 0.002
_PREFERRED_BLOCK_COUNT = 32


def split_into_blocks(item_count: int, item_seconds: float) -> list[slice]:
    """Split a range of items into blocks that are short enough to interrupt and many enough to distribute.

    Blocks never depend on the number of workers, so neither do results or checkpoints.

    Args:
        item_count: The number of items.
        item_seconds: A rough estimate of one item's run time.
    """
    seconds = item_count * item_seconds / _PREFERRED_BLOCK_COUNT
    seconds = min(max(seconds, _MIN_BLOCK_SECONDS), _MAX_BLOCK_SECONDS)
    size = max(1, int(seconds / max(item_seconds, 1e-12)))
    return [slice(start, min(start + size, item_count)) for start in range(0, item_count, size)]


class ResultStore(Protocol):
    """Stores the results of finished blocks for a later run."""

    def resume(self, blocks: Sequence[Any], compute_from: Callable[[int], Results]) -> Results:
        """Yield the saved results of `blocks`, then save and yield those of `compute_from(first_index)`."""


@dataclass
class Runner:
    """Executes the blocks of a method, and holds its random seed.

    Args:
        n_jobs: The number of threads, if there are no `workers`. None or -1 uses every available core.
        seed: The random seed.
        progress: Whether to show a progress bar. None decides by the terminal.
        workers: A process pool or cluster to use instead of threads.
        checkpoint_directory: The directory in which `open_checkpoint` stores blocks.
        checkpoint: Stores the results of finished blocks.
        stage: The prefix of each progress label.
    """

    n_jobs: int | None = None
    seed: int = 0
    progress: bool | None = False
    workers: Workers | None = None
    checkpoint_directory: str | PathLike[str] | None = None
    checkpoint: ResultStore | None = None
    stage: str = ""

    def __post_init__(self) -> None:
        self.seed = validate_integer("seed", self.seed, 0, SEED_COUNT - 1)
        uses_all_cores = self.n_jobs is None or (isinstance(self.n_jobs, Real) and self.n_jobs == -1)
        self.n_jobs = None if uses_all_cores else validate_integer("n_jobs", self.n_jobs, 1, _MAX_THREADS)

    def open_checkpoint(self, name: str, data: Any, settings: dict[str, Any]) -> "Runner":
        """Return a runner for the stage `name`, which saves its blocks if there is a `checkpoint_directory`.

        Saved blocks are used only for equal `data`, `settings` and seed.
        """
        if self.checkpoint_directory is None:
            return self
        from regulag.parallel.checkpoint import Checkpoint

        settings = settings | {"seed": self.seed}
        return replace(self, checkpoint=Checkpoint(self.checkpoint_directory, name, data, settings))

    def map(
        self,
        function: Callable[[Shared, Block], Columns],
        shared: Shared,
        blocks: Sequence[Block],
        label: str,
    ) -> Iterator[Columns]:
        """Yield `function(shared, block)` for each block, in order.

        Args:
            function: A module-level function that modifies neither argument and returns plain arrays, so
                that it can run in another process and its result can be checkpointed.
            shared: Data for all blocks. It is sent to each worker once, however many calls use it.
            blocks: The second argument of each call.
            label: The name of the step in progress reports.
        """
        workers = self.workers or ThreadWorkers(self.n_jobs)

        def compute_from(first: int) -> Results:
            with limit_blas_threads(), closing(workers.map(function, shared, blocks[first:])) as results:
                yield from track_progress(results, self.stage + label, first, len(blocks), self.progress)

        return self.checkpoint.resume(blocks, compute_from) if self.checkpoint else compute_from(0)
