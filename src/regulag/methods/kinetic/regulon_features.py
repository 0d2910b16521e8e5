"""How much each gene resembles each regulon. A gene's own prior edges never enter its features."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from regulag._utils.typing import Columns, Floats, Ints
from regulag.dynamics.decay_filters import DecayFilters
from regulag.methods.kinetic.problem_builder import subsample_evenly
from regulag.methods.kinetic.similarity import GeneEmbedding
from regulag.stats.embedding import normalize_rows, stack_samples, standardize_columns
from regulag.stats.gaussian import compute_std
from regulag.stats.kernel_ridge import KernelRidge, fit_kernel_ridge
from regulag.timecourse import Prior, TimeCourse

_MAX_LANDMARKS = 1500
_MIN_TRAINING_RATIO = 3  # training genes per target of a typical regulon
_RATE_PSEUDOCOUNT, _DEGREE_PSEUDOCOUNT = 0.3, 5.0
_RELIABILITY_PSEUDOCOUNT = 3.0
_TEMPLATE_RATE_COUNT = 3
# The weights of the profile distance and of the distance in amplitude and level, and the ridge penalties.
_KERNELS = ((2.3, 0.02, {"narrow": 1.5, "shrunk": 10.0}), (1.0, 0.15, {"broad": 4.0}))


@dataclass(frozen=True)
class RegulonFeatures:
    """Predictors of regulon membership, fitted to the genes that have a prior edge.

    Attributes:
        labels: Genes by regulons: the weights of the prior edges.
        training_genes: The genes with a prior edge, and others where a regulon would lack counter-examples.
    """

    labels: sparse.csr_array
    training_genes: Ints
    embedding: GeneEmbedding
    regulator_genes: Ints  # the gene index of each regulon's regulator, or -1
    scales: Floats  # genes by (log amplitude, level), standardised
    landmarks: Ints
    fits: dict[str, KernelRidge]
    signs: sparse.csr_array  # like `labels`, negated for repression
    profiles: Floats  # genes by rows, unit length
    filters: DecayFilters
    templates: Floats  # regulons by rows: the signed sum of the targets' profiles
    reliability_sums: Floats  # the numerator and denominator of each regulon's calibration slope

    @classmethod
    def fit(cls, course: TimeCourse, prior: Prior, embedding: GeneEmbedding) -> RegulonFeatures:
        """Fit the predictors to `prior`, with the expression in `course` and its `embedding`."""
        shape, pairs = (len(course.genes), len(prior.regulators)), (prior.target, prior.source)
        labels = sparse.csr_array((prior.weight.astype(np.float32), pairs), shape)
        signs = sparse.csr_array((prior.signed_weight.astype(np.float32), pairs), shape)
        annotated, sizes = np.unique(prior.target), prior.regulon_sizes
        shortfall = int(_MIN_TRAINING_RATIO * (sizes @ sizes) / sizes.sum()) - len(annotated)
        others = subsample_evenly(np.setdiff1d(np.arange(shape[0]), annotated), max(shortfall, 0))
        training = np.union1d(annotated, others)
        samples = stack_samples(course)
        log_std = np.log(compute_std(samples))
        scales = standardize_columns(np.column_stack([log_std, samples.mean(axis=0)])).astype(np.float32)
        landmarks = subsample_evenly(training, _MAX_LANDMARKS)
        fits: dict[str, KernelRidge] = {}
        for profile_weight, scale_weight, ridges in _KERNELS:
            kernel = _compute_kernel(embedding, scales, training, landmarks, profile_weight, scale_weight)
            landmark_kernel = kernel[np.searchsorted(training, landmarks)]
            fitted = fit_kernel_ridge(kernel, landmark_kernel, labels[training], list(ridges.values()))
            fits |= dict(zip(ridges, fitted, strict=True))
        profiles = compute_profiles(course)
        filters = DecayFilters.from_time_course(course, profiles.shape[1], _TEMPLATE_RATE_COUNT)
        index = {gene: position for position, gene in enumerate(course.genes)}
        regulator_genes = np.array([index.get(name, -1) for name in prior.regulators])
        return cls(
            labels, training, embedding, regulator_genes, scales, landmarks, fits, signs, profiles, filters,
            signs.T @ profiles, np.zeros((2, shape[1])),
        )  # fmt: skip

    def calibrate(self, training_inputs: Columns) -> RegulonFeatures:
        """Record how well the `training_inputs`, those of `training_genes`, predict each regulon."""
        return replace(self, reliability_sums=np.sum(_compute_slope_terms(training_inputs), axis=1))

    def compute_inputs(self, genes: Ints) -> Columns:
        """Return matrices of `genes` by regulons: the labels, base rates and leave-one-out predictions."""
        labels, training = self.labels[genes].toarray(), self.training_genes
        rows = np.minimum(np.searchsorted(training, genes), len(training) - 1)
        is_trained = training[rows] == genes
        rate = (self.labels.sum(axis=0) - labels + _RATE_PSEUDOCOUNT) / np.float32(len(training) + 1)
        inputs = {
            "label": labels,
            "rate": rate,
            "is_trained": np.broadcast_to(is_trained[:, None], labels.shape),
        }
        # A gene with many other prior edges, as with a long promoter, collects more of them by chance.
        degrees, mean_degree = labels.sum(axis=1, keepdims=True) - labels, self.labels.sum() / len(training)
        odds = (
            rate
            / (1 - rate)
            * (degrees + _DEGREE_PSEUDOCOUNT)
            / np.float32(mean_degree + _DEGREE_PSEUDOCOUNT)
        )
        inputs["background"] = odds / (1 + odds)
        for profile_weight, scale_weight, ridges in _KERNELS:
            kernel = _compute_kernel(
                self.embedding, self.scales, genes, self.landmarks, profile_weight, scale_weight
            )
            for name in ridges:
                inputs[name] = self.fits[name].predict(
                    kernel, labels, self.fits[name].leverages[rows] * is_trained
                )
        inputs["mrna"] = self.embedding.compute_similarities(genes, self.regulator_genes) * (
            self.regulator_genes >= 0
        )
        inputs["amplitude"] = np.broadcast_to(self.scales[genes, :1], labels.shape)
        template = self._match_templates(genes)
        best = np.broadcast_to(template.max(axis=1, keepdims=True), labels.shape)
        return inputs | {"template": template, "best_template": best}

    def add_reliability(self, inputs: Columns) -> Columns:
        """Add to `inputs` each regulon's calibration slope without the gene, shrunk to the pooled slope."""
        own_terms = [terms * inputs["is_trained"] for terms in _compute_slope_terms(inputs)]
        numerator, denominator = (
            total - own for total, own in zip(self.reliability_sums, own_terms, strict=True)
        )
        pooled_slope = self.reliability_sums[0].sum() / max(self.reliability_sums[1].sum(), 1e-12)
        weight = _RELIABILITY_PSEUDOCOUNT * inputs["rate"]
        return inputs | {
            "reliability": np.clip((numerator + weight * pooled_slope) / (denominator + weight), 0, 2)
        }

    def _match_templates(self, genes: Ints) -> Floats:
        """Return the best correlation with the rest of each regulon, if either side may respond later."""
        profiles, signs = self.profiles[genes], self.signs[genes].tocoo()
        own, templates = (_delay_profiles(self.filters, rows) for rows in (profiles, self.templates))
        pairs = [(0, rate) for rate in range(len(own))] + [(rate, 0) for rate in range(1, len(own))]
        best = np.zeros((len(genes), len(self.templates)), np.float32)
        for own_rate, template_rate in pairs:
            unit, template = normalize_rows(own[own_rate]), templates[template_rate]
            correlation = unit @ (template / np.sqrt(np.vecdot(template, template) + 0.5)[:, None]).T
            rest = template[signs.col] - signs.data[:, None] * own[template_rate][signs.row]
            correlation[signs.coords] = np.vecdot(unit[signs.row], rest) / np.sqrt(
                np.vecdot(rest, rest) + 0.5
            )
            np.maximum(best, np.abs(correlation), out=best)
        return best


def compute_profiles(course: TimeCourse) -> Floats:
    """Return a centred unit vector per gene of `course`: its time points, then its steady-state samples."""
    timed, steady = np.split(standardize_columns(stack_samples(course)), [len(course.samples)])
    rows = np.vstack([course.point_means(timed), steady])
    return normalize_rows((rows - rows.mean(axis=0)).T).astype(np.float32)


def _delay_profiles(filters: DecayFilters, profiles: Floats) -> list[Floats]:
    """Return `profiles`, and their centred responses at the slower rates of `filters`."""
    responses = filters.apply(profiles.T)[1:]
    return [profiles, *(responses - responses.mean(axis=1, keepdims=True)).mT]


def _compute_slope_terms(inputs: Columns) -> list[Floats]:
    """Return the summands of the slope through the origin of the centred labels on the predictions."""
    excess = inputs["shrunk"] - inputs["rate"]
    return [excess * (inputs["label"] - inputs["rate"]), excess**2]


def _compute_kernel(
    embedding: GeneEmbedding,
    scales: Floats,
    rows: Ints,
    columns: Ints,
    profile_weight: float,
    scale_weight: float,
) -> Floats:
    """Return a Gaussian kernel on the profiles and scales of the genes `rows` by `columns`."""
    left, right = (
        np.hstack(
            [embedding.denoised[genes] * profile_weight**0.5, scales[genes] * (2 * scale_weight) ** 0.5]
        )
        for genes in (rows, columns)
    )
    exponent = left @ right.T
    exponent -= np.vecdot(left, left)[:, None] / 2
    exponent -= np.vecdot(right, right) / 2
    return np.exp(exponent, out=exponent)
