"""Validated expression data, in a canonical order that depends only on the values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from regulag._utils.typing import Array, Bools, Floats, Ints
from regulag.errors import InputError
from regulag.timecourse.regulons import Prior, RegulatorActivity

_TIME_TOLERANCE = 1e-4  # in steps; times rounded to a few digits still count as evenly spaced


@dataclass(frozen=True, eq=False)
class SteadyState:
    """Samples without times.

    Attributes:
        values: Samples by genes.
        perturbed: The index of the gene knocked out in each sample, or -1.
    """

    values: Floats
    perturbed: Ints


@dataclass(frozen=True, eq=False)
class TimeCourse:
    """The input of a method. Create one with `TimeCourse.build`.

    A *time point* is one time of one series, and its samples are replicates. Time points are sorted by
    series, then time. Data without times has one series of one time point per sample, and is its own
    `steady_state`. Every value is finite, and no gene is constant.

    Attributes:
        genes: The gene names.
        values: Time points by genes: the mean of the replicates, interpolated where all are missing.
        observation_counts: Time points by genes: the number of observations in each mean.
        times: The time of each time point.
        series: The index in `series_names` of each time point.
        series_names: The name of each series.
        samples: Samples by genes. A missing value is replaced by the value of its time point.
        point_of_sample: The time point index of each sample.
        regulators: The sorted gene indices of the candidate regulators.
        targets: The sorted gene indices of the candidate targets.
        has_times: Whether the data has times.
        time_unit: The unit of `times`.
        steady_state: Samples without times.
        prior: Known or suspected edges, of the regulators that are candidates.
        activity: The activity of the regulators of `prior` at each time point.
        constant_genes: The names of the constant genes, which are not in `genes`.
        latent_regulators: The gene indices of the regulators that act through their inferred activity.
    """

    genes: tuple[str, ...]
    values: Floats
    observation_counts: Ints
    times: Floats
    series: Ints
    series_names: tuple[str, ...]
    samples: Floats
    point_of_sample: Ints
    regulators: Ints
    targets: Ints
    has_times: bool
    time_unit: str | None
    steady_state: SteadyState | None
    prior: Prior | None
    activity: RegulatorActivity | None
    constant_genes: tuple[str, ...]
    latent_regulators: Ints = field(default_factory=lambda: np.zeros(0, int))

    @classmethod
    def build(
        cls,
        values: Array,
        genes: Sequence[str],
        times: Array | None,
        series: Array | None = None,
        *,
        regulators: Array | None = None,
        targets: Array | None = None,
        perturbed: Array | None = None,
        time_unit: str | None = None,
        steady_state: SteadyState | None = None,
        prior: Prior | None = None,
        activity: RegulatorActivity | None = None,
    ) -> TimeCourse:
        """Sort samples and genes, average replicates and impute missing values.

        Args:
            values: Samples by genes, with NaN for missing values.
            genes: The gene names. All gene indices in the other arguments refer to them.
            times: The time of each sample, or None for data without times.
            series: The series label of each sample. The default is one series.
            regulators: The indices of the candidate regulators. The default is all genes.
            targets: The indices of the candidate targets. The default is all genes.
            perturbed: For data without times, the gene knocked out in each sample, or -1.
            time_unit: The unit of `times`.
            steady_state: For data with times, further samples without times.
            prior: Known or suspected edges.
            activity: The activity of the regulators of `prior`, with a row per sample.
        """
        values = np.asarray(values, dtype=np.float64)
        names = np.array(genes, dtype=object)
        has_times = times is not None
        if times is None:
            times, series = np.zeros(len(values)), np.arange(len(values))
        times = np.asarray(times, dtype=np.float64)
        series = np.zeros(len(values), int) if series is None else series
        labels, codes = np.unique(series, return_inverse=True)

        is_varying = _find_varying_genes(values)
        if is_varying.sum() < 2:
            raise InputError(
                f"A network needs at least 2 genes whose values vary, and {is_varying.sum()} of "
                f"{len(names)} do over {len(values)} samples. Check the layer and the table's layout."
            )
        ranks = _compute_dense_ranks(values[:, is_varying])
        rows, series_order = _sort_samples(ranks, times, codes)
        by_name = np.argsort(names[is_varying])
        kept = np.flatnonzero(is_varying)[by_name[np.lexsort(ranks[rows][:, by_name])]]
        index_map = np.full(len(names), -1)
        index_map[kept] = np.arange(len(kept))

        samples = np.ascontiguousarray(values[np.ix_(rows, kept)])
        times, codes = times[rows], np.argsort(series_order)[codes[rows]]
        starts_point = np.r_[True, (np.diff(times) != 0) | (np.diff(codes) != 0)]
        first_rows, point_of_sample = np.flatnonzero(starts_point), np.cumsum(starts_point) - 1
        times, codes = times[first_rows], codes[first_rows]
        means, observation_counts = _average_and_impute(samples, first_rows, times, codes)
        samples = np.where(np.isnan(samples), means[point_of_sample], samples)

        if not has_times:
            knocked_out = np.full(len(rows), -1) if perturbed is None else np.asarray(perturbed)[rows]
            steady_state = SteadyState(samples, _remap_indices(knocked_out, index_map))
        elif steady_state is not None:
            steady_state = _sort_steady_state(steady_state, kept, index_map)
        time_course = cls(
            genes=tuple(names[kept]),
            values=means,
            observation_counts=observation_counts,
            times=times,
            series=codes,
            series_names=tuple(str(label) for label in labels[series_order]),
            samples=samples,
            point_of_sample=point_of_sample,
            regulators=_remap_gene_list(regulators, index_map, "regulator", is_optional=prior is not None),
            targets=_remap_gene_list(targets, index_map, "target"),
            has_times=has_times,
            time_unit=time_unit,
            steady_state=steady_state,
            prior=None if prior is None else prior.remap_targets(index_map),
            activity=None if activity is None else activity.select_rows(rows[first_rows]),
            constant_genes=tuple(sorted(names[~is_varying])),
        )
        if time_course.n_pairs == 0 and prior is None:
            raise InputError("The only regulator is also the only target. Add a gene to either list.")
        return time_course

    @cached_property
    def series_rows(self) -> tuple[slice, ...]:
        """The slice of time points of each series."""
        bounds = np.searchsorted(self.series, np.arange(len(self.series_names) + 1))
        return tuple(slice(int(start), int(stop)) for start, stop in pairwise(bounds))

    @property
    def n_transitions(self) -> int:
        """The number of pairs of consecutive time points within a series."""
        return len(self.times) - len(self.series_names)

    @cached_property
    def n_pairs(self) -> int:
        """The number of candidate pairs of a regulator and a different target."""
        return len(self.regulators) * len(self.targets) - len(np.intersect1d(self.regulators, self.targets))

    @cached_property
    def step(self) -> float:
        """The duration of a lag of 1: the median sampling interval, or NaN without transitions."""
        intervals = np.sort(np.diff(self.times)[np.diff(self.series) == 0])
        return float(intervals[(len(intervals) - 1) // 2]) if len(intervals) else float("nan")

    @cached_property
    def replicates(self) -> Ints:
        """The number of samples at each time point."""
        return np.bincount(self.point_of_sample)

    @property
    def regulator_values(self) -> Floats:
        """Time points by regulators: the activity of the `latent_regulators`, and the others' expression."""
        values = self.values[:, self.regulators]
        if self.prior is not None and self.activity is not None:
            columns = np.searchsorted(
                self.prior.regulators, [self.genes[gene] for gene in self.latent_regulators]
            )
            values[:, self.has_activity] = self.activity.values[
                :, columns[np.argsort(self.latent_regulators)]
            ]
        return values

    @property
    def has_activity(self) -> Bools:
        """Whether each regulator is one of the `latent_regulators`."""
        return np.isin(self.regulators, self.latent_regulators)

    def add_unmeasured_regulators(self) -> TimeCourse:
        """Append the regulators of `prior` that are not in `genes`, with their activity as their values."""
        if self.prior is None or self.activity is None:
            return self
        index = {gene: position for position, gene in enumerate(self.genes)}
        added = [column for column, name in enumerate(self.prior.regulators) if name not in index]
        measured = [index[name] for name in self.prior.regulators if name in index]
        values, steady = self.activity.values[:, added], self.steady_state
        padding = ((0, 0), (0, len(added)))
        return replace(
            self,
            genes=(*self.genes, *(self.prior.regulators[column] for column in added)),
            values=np.hstack([self.values, values]),
            observation_counts=np.pad(self.observation_counts, padding, constant_values=1),
            samples=np.hstack([self.samples, values[self.point_of_sample]]),
            regulators=np.union1d(
                self.regulators, np.r_[measured, len(index) + np.arange(len(added))].astype(int)
            ),
            steady_state=steady and SteadyState(np.pad(steady.values, padding), steady.perturbed),
        )

    def point_means(self, samples: Floats) -> Floats:
        """Average the replicates of `samples`, which is any matrix with a row per sample."""
        return np.add.reduceat(samples, self.replicates.cumsum() - self.replicates) / self.replicates[:, None]

    def lagged(self, lag: int, values: Floats | None = None) -> tuple[Floats, Floats]:
        """Return (earlier, later): the values `lag` steps before each time point, and at that point.

        An earlier time that was not sampled is interpolated. A pair that starts before its series is omitted.

        Args:
            lag: The lag, in units of `step`.
            values: Any array with a row per time point. The default is the expression values.
        """
        values = self.values if values is None else values
        # A single time axis, in steps, on which the series do not overlap.
        starts = np.searchsorted(self.series, self.series)
        elapsed = (self.times - self.times[starts]) / self.step
        global_times = elapsed + self.series * np.ceil(elapsed.max() + 1)
        later = np.flatnonzero(elapsed >= lag - _TIME_TOLERANCE)
        lower = np.searchsorted(global_times, global_times[later] - lag + _TIME_TOLERANCE, side="right") - 1
        remainder = elapsed[later] - lag - elapsed[lower]
        intervals = np.diff(global_times, append=np.inf)[lower]
        weight = np.where(remainder > _TIME_TOLERANCE, remainder / intervals, 0)
        increment = values[lower + (weight > 0)] - values[lower]
        return values[lower] + (weight * increment.T).T, values[later]


def _find_varying_genes(values: Floats) -> Bools:
    """Return which genes vary by more than rounding error."""
    if not len(values):
        return np.zeros(values.shape[1], dtype=bool)
    high, low = np.fmax.reduce(values, axis=0), np.fmin.reduce(values, axis=0)
    return high - low > 1e-12 * np.maximum(np.abs(high), np.abs(low))


def _compute_dense_ranks(values: Floats) -> Ints:
    """Return dense ranks within each gene, which are invariant to units. Missing values rank 0."""
    order = np.argsort(values, axis=0)
    is_increase = np.diff(np.take_along_axis(values, order, axis=0), axis=0, prepend=-np.inf) > 0
    ranks = np.empty(values.shape, dtype=np.int32)
    np.put_along_axis(ranks, order, np.cumsum(is_increase, axis=0, dtype=np.int32), axis=0)
    return np.where(np.isnan(values), 0, ranks)


def _hash_samples(ranks: Ints) -> Array:
    """Return one hash per sample that is invariant to the order of the genes."""
    entry_hashes = np.random.default_rng(0).integers(2**63, size=len(ranks) + 1, dtype=np.uint64)[ranks]
    # Weighting each gene by its column hash distinguishes samples with the same multiset of ranks.
    return (entry_hashes * (entry_hashes.sum(axis=0) | np.uint64(1))).sum(axis=1)


def _sort_samples(ranks: Ints, times: Floats, codes: Ints) -> tuple[Ints, Ints]:
    """Sort samples by series and time, breaking ties among series and replicates by hash."""
    hashes = _hash_samples(ranks)
    rows = np.lexsort((hashes, times, codes))
    members = np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1)
    keys = [(times[member].tolist(), hashes[member].tolist()) for member in members]
    order = sorted(range(len(members)), key=keys.__getitem__)
    return np.concatenate([members[s] for s in order]), np.array(order)


def _average_and_impute(
    samples: Floats, first_rows: Ints, times: Floats, series: Ints
) -> tuple[Floats, Ints]:
    is_observed = ~np.isnan(samples)
    counts = np.add.reduceat(is_observed, first_rows, axis=0, dtype=np.int32)
    means = np.add.reduceat(np.where(is_observed, samples, 0), first_rows, axis=0) / np.maximum(counts, 1)
    for gene in np.flatnonzero((counts == 0).any(axis=0)):
        has_value = counts[:, gene] > 0
        overall_mean = means[has_value, gene].mean()
        for code in np.unique(series[~has_value]):
            observed, missing = has_value & (series == code), ~has_value & (series == code)
            means[missing, gene] = overall_mean
            if observed.any():
                means[missing, gene] = np.interp(times[missing], times[observed], means[observed, gene])
    return means, counts


def _remap_indices(indices: Ints, index_map: Ints) -> Ints:
    return np.where(indices >= 0, index_map[indices], -1)


def _remap_gene_list(listed: Array | None, index_map: Ints, role: str, is_optional: bool = False) -> Ints:
    indices = np.unique(index_map if listed is None else index_map[listed])
    if not (is_optional or (indices >= 0).any()):
        raise InputError(f"Every {role} is constant or missing in the data. List {role}s that vary.")
    return indices[indices >= 0]


def _sort_steady_state(steady: SteadyState, kept: Ints, index_map: Ints) -> SteadyState:
    values = np.asarray(steady.values, dtype=np.float64)[:, kept]
    perturbed = _remap_indices(np.asarray(steady.perturbed), index_map)
    rows = np.lexsort((_hash_samples(_compute_dense_ranks(values)), perturbed))
    values, missing = values[rows], np.isnan(values[rows])
    means = np.where(missing, 0, values).sum(axis=0) / np.maximum((~missing).sum(axis=0), 1)
    return SteadyState(np.ascontiguousarray(np.where(missing, means, values)), perturbed[rows])
