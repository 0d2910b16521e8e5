"""MICRAT's undirected graph: the pairs whose MIC reaches theta."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regulag._utils.limits import MAX_LISTED_PAIRS
from regulag._utils.typing import Array, Columns, Floats, Ints
from regulag.methods.edge_selection import concatenate_blocks, select_edges
from regulag.methods.micrat.triangles import Graph, unpack_endpoints
from regulag.parallel import Runner
from regulag.stats.gaussian import standardize_rows
from regulag.stats.mic.estimator import MicEstimator
from regulag.stats.surrogates import draw_rank_surrogates
from regulag.stats.thresholds import estimate_null_threshold
from regulag.timecourse import TimeCourse

_MIC_STEPS = 10**6  # MIC is rounded to the precision it has, so that equal grids tie exactly
_MIC_BITS = _MIC_STEPS.bit_length()
_TIE_BITS = 20
_NULL_SECONDS = 2.0
_MAX_NULL_PAIRS = 2**22


@dataclass(frozen=True, eq=False)
class CandidatePairs:
    """The MIC, by `estimator`, of `genes` of `time_course` with `partners`, which are regulators.

    A pair that reaches theta is packed into 64 bits: its MIC, its absolute correlation, its gene and its
    partner, in that order. So an edge takes 8 bytes, and edges sort in place from weakest to strongest.
    """

    time_course: TimeCourse
    estimator: MicEstimator
    genes: Ints
    partners: Ints
    standardized: Floats  # a row per gene, such that dot products are correlations
    mic_matrix: Floats | None = None  # stored only for at most `MAX_LISTED_PAIRS` pairs

    @classmethod
    def from_time_course(cls, time_course: TimeCourse, estimator: MicEstimator, runner: Runner) -> Self:
        """Pair the targets and regulators of `time_course`, and compute their MIC if the matrix is small.

        `estimator` computes the MIC, in blocks on `runner`.
        """
        rows = standardize_rows(time_course.samples)
        pairs = cls(time_course, estimator, time_course.targets, time_course.regulators, rows)
        if time_course.n_pairs > MAX_LISTED_PAIRS:
            return pairs
        targets, regulators = pairs.get_values(time_course.targets), pairs.get_values(time_course.regulators)
        if np.array_equal(time_course.targets, time_course.regulators):
            mic = estimator.compute_symmetric(targets, runner)
        else:
            mic = estimator.compute_in_blocks(targets, regulators, runner)
        return replace(pairs, mic_matrix=_round_mic(mic))

    def get_values(self, genes: Ints) -> Floats:
        """Return the samples of `genes`, as rows."""
        return self.time_course.samples.T[genes]

    def estimate_theta(self, error_rate: float, runner: Runner) -> float:
        """Return the MIC threshold with false discovery rate `error_rate`, scoring the null on `runner`."""
        estimator = replace(self.estimator, backend="numba")  # minepy would spend minutes on the same null

        def score_pairs(regulators: Ints, samples: Floats) -> Floats:
            sources = self.get_values(regulators)
            return _round_mic(estimator.compute_in_blocks(samples.T, sources, runner, "MIC threshold"))

        time_course, draw = self.time_course, draw_rank_surrogates
        pair_budget = _NULL_SECONDS / estimator.estimate_pair_seconds(time_course.samples.T)
        max_pairs = int(min(max(pair_budget, time_course.n_pairs / 4), _MAX_NULL_PAIRS))
        genes, mic, seed = self.genes, self.mic_matrix, runner.seed
        if mic is None:
            genes = np.random.default_rng(seed).permutation(genes)[: max_pairs // len(self.partners) + 2]
            mic = score_pairs(self.partners, time_course.samples[:, genes])
        observed = mic[genes[:, None] != self.partners]
        return estimate_null_threshold(time_course, score_pairs, observed, error_rate, seed, max_pairs, draw)

    def build_graph(self, theta: float, runner: Runner) -> tuple[Columns, Graph]:
        """Return the pairs to list, as `source`, `target` and `mic`, and the graph at `theta`.

        `runner` scans the genes in blocks.
        """
        results = list(self._scan_blocks(theta, runner, list_pairs=True))
        regulator_edges = [result.pop("regulator_edges") for result in results]
        target_edges = [result.pop("target_edges") for result in results]
        # Two regulators of one target close its triangle, even if neither is a target itself.
        is_extra_regulator = np.zeros(len(self.standardized), dtype=bool)
        if len(np.setdiff1d(self.partners, self.genes)) > 1:
            for packed in (*regulator_edges, *target_edges):
                is_extra_regulator[unpack_endpoints(packed, len(self.standardized))[1]] = True
            is_extra_regulator[self.genes] = False
        if len(others := np.flatnonzero(is_extra_regulator)) > 1:
            extra = replace(self, genes=others, partners=others, mic_matrix=None)
            for result in extra._scan_blocks(theta, runner, list_pairs=False):
                regulator_edges.append(result["regulator_edges"])
        graph = Graph(np.concatenate(regulator_edges), target_edges, self.partners, self.standardized)
        return concatenate_blocks(results), graph

    def _scan_blocks(self, theta: float, runner: Runner, *, list_pairs: bool) -> Iterator[Columns]:
        blocks = self.estimator.split_genes(self.get_values(self.genes), len(self.partners))
        return runner.map(_scan_block, (self, theta, list_pairs), blocks, "MIC graph")


def unpack_mic(packed: Array) -> Floats:
    """Return the MIC in the highest bits of the `packed` edges."""
    return (packed >> (64 - _MIC_BITS)) / _MIC_STEPS


def _round_mic(mic: Floats) -> Floats:
    return np.rint(mic * _MIC_STEPS) / _MIC_STEPS


def _scan_block(shared: tuple[CandidatePairs, float, bool], block: slice) -> Columns:
    pairs, theta, list_pairs = shared
    genes, partners, bits = pairs.genes[block], pairs.partners, len(pairs.standardized).bit_length()
    if pairs.mic_matrix is None:
        mic = pairs.estimator.compute_pairwise(pairs.get_values(genes), pairs.get_values(partners))
        mic = _round_mic(mic)
    else:
        mic = pairs.mic_matrix[block]
    correlation = np.abs(pairs.standardized[genes] @ pairs.standardized[partners].T)

    is_regulator = np.isin(genes, partners)
    is_duplicate = is_regulator[:, None] & np.isin(partners, pairs.genes)
    rows, columns = np.nonzero((mic >= theta) & ~(is_duplicate & (genes[:, None] <= partners)))
    tie_bits = min(64 - _MIC_BITS - 2 * bits, _TIE_BITS)
    packed = np.rint(mic[rows, columns] * _MIC_STEPS).astype(np.uint64) << (64 - _MIC_BITS)
    packed |= np.rint(correlation[rows, columns] * (2**tie_bits - 1)).astype(np.uint64) << (2 * bits)
    packed |= (genes[rows] << bits | partners[columns]).astype(np.uint64)
    result = {"regulator_edges": packed[is_regulator[rows]], "target_edges": packed[~is_regulator[rows]]}
    if not list_pairs:
        return result
    scores = compute_edge_score(mic, correlation)
    listed = select_edges(pairs.time_course, genes, score=scores, called=np.zeros(mic.shape, bool), mic=mic)
    return result | {name: listed[name] for name in ("source", "target", "mic")}


def compute_edge_score(mic: Floats, correlation: Floats) -> Floats:
    """Return `mic`, with the absolute `correlation` breaking the many ties of a short series."""
    return mic - (1 - np.abs(correlation).round(6)) * mic / _MIC_STEPS
