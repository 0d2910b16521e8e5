"""The maximal information coefficient, as Reshef et al. (2011) approximate it."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from regulag._utils.typing import Columns, Floats
from regulag._utils.validation import validate_choice
from regulag.errors import InputError
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.mic.kernels import SortedGenes, score_best_grids
from regulag.stats.mic.simd import TABLE_SIZE, WIDTH

Backend: TypeAlias = Literal["numba", "minepy"]

_MAX_VECTORIZED_SECONDS = 0.05
_MAX_GRID_SIZE = 2**30  # keeps the kernel's products within 32 bits, and each of its tables within 1 GB


def mic_matrix(
    values: Any, n_jobs: int | None = 1, *, alpha: float = 0.6, c: float = 15, backend: Backend = "numba"
) -> Floats:
    """Return the MIC of every pair of genes, equal to minepy's `mic_approx` within 1e-6.

    Args:
        values: Samples by genes: an array, a DataFrame or a sparse matrix of finite numbers.
        n_jobs: The number of threads. None uses every core.
        alpha: A grid has at most `samples ** alpha` cells. From 4 up, the number of cells itself.
        c: Columns are chosen among at most `c` times as many clumps.
        backend: "numba" for our kernel, or "minepy" to call minepy where it is installed.

    Returns:
        A symmetric genes-by-genes array. A constant gene scores 0. The diagonal is each gene's MIC
        with itself, which is below 1 where its values cannot be split into equal parts.
    """
    estimator = MicEstimator(alpha, c, validate_choice("backend", backend, get_args(Backend)))
    return estimator.compute_symmetric(_validate_matrix(values).T, Runner(n_jobs=n_jobs))


@dataclass(frozen=True)
class MicEstimator:
    """MIC with the settings `alpha`, `c` and `backend` of `mic_matrix`. Its arrays have a row per gene."""

    alpha: float = 0.6
    c: float = 15
    backend: Backend = "numba"

    def __post_init__(self) -> None:
        if not (0 < self.alpha <= 1 or self.alpha >= 4):
            raise InputError(f"alpha must be above 0 and at most 1, or at least 4, and is {self.alpha!r}.")
        if not 0 < self.c < np.inf:
            raise InputError(f"c must be a number above 0, and is {self.c!r}.")

    def compute_symmetric(self, genes: Floats, runner: Runner) -> Floats:
        """Return the MIC of every pair of `genes`, computed on `runner`."""
        blocks = split_into_blocks(len(genes), len(genes) * self.estimate_pair_seconds(genes) / 2)
        results = runner.map(_compute_oriented_block, (self, genes, _sort_genes(genes)), blocks, "MIC")
        matrix = np.empty((len(genes), len(genes)))
        for block, result in zip(blocks, results, strict=True):
            # Symmetrise the finished rows while the workers compute the rest.
            matrix[block], finished = result["mic"], slice(block.stop)
            larger = np.maximum(matrix[block, finished], matrix[finished, block].T)
            matrix[block, finished], matrix[finished, block] = larger, larger.T
        return matrix

    def compute_in_blocks(self, first: Floats, second: Floats, runner: Runner, label: str = "MIC") -> Floats:
        """Return `compute_pairwise(first, second)`, in blocks on `runner`, with progress shown as `label`."""
        blocks = self.split_genes(first, len(second))
        results = runner.map(_compute_pairwise_block, (self, first, second), blocks, label)
        return np.concatenate([result["mic"] for result in results])

    def compute_pairwise(self, first: Floats, second: Floats) -> Floats:
        """Return the MIC of each gene in `first` with each in `second`."""
        if self.backend == "minepy":
            return self._compute_with_minepy(first, second)
        xs, ys = _sort_genes(first), _sort_genes(second)
        return np.maximum(self._compute_oriented(xs, ys), self._compute_oriented(ys, xs).T)

    def split_genes(self, genes: Floats, n_partners: float) -> list[slice]:
        """Split `genes`, each scored against `n_partners`, into blocks. Fast genes fill whole vectors."""
        seconds = n_partners * self.estimate_pair_seconds(genes)
        size = WIDTH if seconds < _MAX_VECTORIZED_SECONDS else 1
        batches = split_into_blocks(-(-len(genes) // size), size * seconds)
        return [slice(size * block.start, min(size * block.stop, len(genes))) for block in batches]

    def estimate_pair_seconds(self, genes: Floats) -> float:
        """Estimate the kernel's time for one pair of `genes`, to size blocks."""
        n_samples = genes.shape[1]
        n_groups = _sort_genes(genes[:: 1 + len(genes) // 16]).n_groups.mean()
        return (2e-10 if n_samples < TABLE_SIZE else 1e-9) * n_samples * float(n_groups)

    def _compute_oriented(self, xs: SortedGenes, ys: SortedGenes) -> Floats:
        n_samples = xs.order.shape[1]
        cells = max(n_samples**self.alpha if self.alpha <= 1 else min(self.alpha, n_samples), 4)
        max_columns = (cells / np.arange(2, int(cells / 2) + 1)).astype(np.int64)
        max_clumps = np.clip(self.c * max_columns, 1, n_samples).astype(np.int64)
        if int(max_clumps[0]) * max(n_samples, 64 * int(max_columns[0])) >= _MAX_GRID_SIZE:
            raise InputError(
                f"MIC's grids are too large at {n_samples:,} samples, alpha={self.alpha:g} and c={self.c:g}."
                " Lower alpha or c, or aggregate the samples."
            )
        return score_best_grids(xs, ys, max_columns, max_clumps)

    def _compute_with_minepy(self, first: Floats, second: Floats) -> Floats:
        try:
            from minepy import cstats
        except ImportError as error:
            raise InputError(
                "backend='minepy' needs minepy, which is not installed. The default backend gives the same "
                "values, or scripts/install_minepy.py in regulag's repository builds minepy."
            ) from error
        first, second = np.ascontiguousarray(first), np.ascontiguousarray(second)
        return np.minimum(cstats(first, second, alpha=self.alpha, c=self.c, est="mic_approx")[0], 1)


def _compute_oriented_block(shared: tuple[MicEstimator, Floats, SortedGenes], block: slice) -> Columns:
    """Compute rows of a matrix whose elementwise maximum with its transpose is the MIC."""
    estimator, genes, ys = shared
    if estimator.backend == "minepy":
        rows = np.zeros((len(genes[block]), len(genes)))
        for row, gene in zip(rows, range(block.start, block.stop), strict=True):
            row[gene:] = estimator.compute_pairwise(genes[gene : gene + 1], genes[gene:])[0]
        return {"mic": rows}
    return {"mic": estimator._compute_oriented(SortedGenes(*(array[block] for array in ys)), ys)}


def _compute_pairwise_block(shared: tuple[MicEstimator, Floats, Floats], block: slice) -> Columns:
    estimator, first, second = shared
    return {"mic": estimator.compute_pairwise(first[block], second)}


def _sort_genes(genes: Floats) -> SortedGenes:
    genes = np.ascontiguousarray(genes)
    n_samples = genes.shape[1]
    ordered, starts_group = np.sort(genes), np.ones((len(genes), n_samples + 1), dtype=bool)
    starts_group[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    bounds = np.sort(np.where(starts_group, np.arange(n_samples + 1, dtype=np.uint32), np.uint32(n_samples)))
    return SortedGenes(np.argsort(genes).astype(np.uint32), bounds, starts_group.sum(axis=1) - 1)


def _validate_matrix(values: Any) -> Floats:
    try:
        matrix = np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"values must hold numbers only ({error}). Remove the text columns.") from error
    if matrix.ndim != 2 or len(matrix) < 2 or not matrix.size:
        raise InputError(f"values must be samples-by-genes with at least 2 samples, and is {matrix.shape}.")
    if len(invalid := np.flatnonzero(~np.isfinite(matrix).all(axis=0))):
        raise InputError(
            f"values must be finite, and {len(invalid)} genes have missing or infinite ones, the first in "
            f"column {invalid[0]}. Impute them, or remove those samples or genes."
        )
    return matrix
