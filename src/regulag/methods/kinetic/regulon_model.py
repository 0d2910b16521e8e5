"""The probability of an edge given the data and a prior that has false and missing edges.

An edge operates in the experiment with probability p = expit(features @ weights). The prior lists an
operating edge with probability `sensitivity`, and any other pair at `false_fraction` times the
regulator's base rate. The prior's own edges fit all three, because no feature uses its gene's edges.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from regulag._utils.typing import Bools, Columns, Floats

_NEGATIVE_SAMPLE_SIZE, _MAX_POSITIVE_SAMPLE_SIZE = 20_000, 20_000
_WEIGHT_PRECISION = 4.0
_MIN_SENSITIVITY, _SENSITIVITY_PSEUDOCOUNT = 0.5, 5.0
_MAX_FALSE_FRACTION, _MAX_COVERAGE, _MAX_UNLISTED_DISCOUNT = 0.9, 0.85, 0.5
_INACTIVE_FRACTION = 0.75  # of the prior edges without support, the rest being false
_Z_SCORE_RANGE = (2.2, 3.5)  # the prior is ignored below the first, and used in full from the second
_ACTIVITY_FDR_RANGE = (0.005, 0.03)
_MIN_REGULONS_FOR_CENTRING, _MAX_EDGE_Z_SCORE = 5, 4.0
_MIN_KINETIC_PROBABILITY = 1e-3
_MIN_SUPPORT_ODDS_RATIO = 3.0


@dataclass(frozen=True)
class RegulonModel:
    """The fitted model.

    Attributes:
        weights: The coefficients of the features.
        false_fraction: The fraction of prior edges that are false or inactive in this experiment.
        coverage: The fraction of the most probable edges that the prior lists, beyond chance.
    """

    weights: Floats
    false_fraction: float
    coverage: float

    def compute_posterior(
        self, inputs: Columns, is_annotated: Bools, odds_ratio: Floats
    ) -> tuple[Floats, Bools]:
        """Return each edge's probability, and whether the data alone support it.

        By Bayes' rule, the odds from the features are multiplied by the likelihood ratio of being listed,
        P(listed | operating) / P(listed | not operating), raised to the edge's weight, or of being unlisted.

        Args:
            inputs: Matrices of genes by regulons.
            is_annotated: Whether each gene has any prior edge. Otherwise a missing edge is no evidence.
            odds_ratio: Each regulon's odds among all genes, over its odds among the training genes.
        """
        rate, label = inputs["rate"], inputs["label"]
        odds = np.exp(np.clip(_compute_log_odds(inputs, self.weights), -40, 15))
        is_supported = (odds * (1 - rate) >= _MIN_SUPPORT_ODDS_RATIO * rate) | (inputs["kinetic"] >= 0.5)
        false_rate = np.float32(self.false_fraction) * inputs["background"]
        listed_ratio = (1 + self.coverage * (1 - false_rate) / false_rate) ** label
        # A gene without prior edges may also have true edges that are inactive here.
        unannotated = odds_ratio * (odds + _INACTIVE_FRACTION * false_rate / (1 - false_rate))
        odds = np.where(
            is_annotated[:, None],
            odds * np.where(label > 0, listed_ratio, 1 - min(self.coverage, _MAX_UNLISTED_DISCOUNT)),
            unannotated,
        )
        return odds / (1 + odds), is_supported


def estimate_prior_weight(inputs: Columns, activity_fdr: Floats) -> float:
    """Return the mixture weight of the prior, from 0 to 1, by testing it against shuffled targets.

    The training `inputs` give two z-tests, normal approximations to permutation tests, of whether listed
    pairs score higher than others of their regulator. One regulon's `activity_fdr` can also suffice.
    """
    is_listed, z_scores = inputs["label"] > 0, []
    log_kinetic = np.log(inputs["kinetic"] + _MIN_KINETIC_PROBABILITY)
    # A pair of similar targets counts twice in the kernel prediction, which doubles its variance.
    for values, variance in ((inputs["shrunk"] - inputs["rate"], 2), (log_kinetic, 1)):
        values = values - values.mean(axis=0)
        values /= values.std(axis=0) + 0.01
        if values.shape[1] >= _MIN_REGULONS_FOR_CENTRING:  # a hub target resembles every regulon
            values -= (values @ (is_listed.sum(axis=0) / is_listed.sum()))[:, None]
        winsorized = np.minimum(values[is_listed], _MAX_EDGE_Z_SCORE)
        z_scores.append(winsorized.sum() / np.sqrt(variance * is_listed.sum()))
    by_activity = np.interp(activity_fdr.min(), _ACTIVITY_FDR_RANGE, (1, 0))
    return float(max(np.interp(max(z_scores), _Z_SCORE_RANGE, (0, 1)), by_activity))


def fit_regulon_model(inputs: Columns, is_candidate: Bools) -> RegulonModel:
    """Fit the model to the pairs `is_candidate` of the training `inputs`, which are genes by regulons."""
    is_listed = inputs["label"] > 0
    # The only edge of a regulon is certain given that the regulon exists, and would bias the weights.
    is_candidate = is_candidate & (
        (is_listed.sum(axis=0) > 1) | (is_listed.sum(axis=0).max() == 1) | ~is_listed
    )
    sampling_rates = np.minimum(
        [_NEGATIVE_SAMPLE_SIZE / is_listed.size, _MAX_POSITIVE_SAMPLE_SIZE / is_listed.sum()], 1
    )
    uniforms = np.random.default_rng(0).random(is_listed.shape, np.float32)
    is_sampled = is_candidate & (uniforms < np.where(is_listed, sampling_rates[1], sampling_rates[0]))
    sample = {name: values[is_sampled] for name, values in inputs.items()}
    features, labels = np.column_stack(_build_features(sample)).astype(float), is_listed[is_sampled]
    sample_weights = 1 / sampling_rates[labels.astype(int)]

    # Storey's estimator: the prior edges in the lower half of a regulator's ranking are the false ones.
    weights = _maximize_likelihood(features, labels, sample_weights, 0 * sample["rate"])
    weights[1:3] = 0  # within a regulon, the leave-one-out rate is lower for exactly the listed pairs
    log_odds = _compute_log_odds(inputs, weights)
    lower_count = np.count_nonzero(is_listed & (log_odds <= np.median(log_odds, axis=0)))
    false_fraction = min((2 * lower_count + 1) / (is_listed.sum() + 2), _MAX_FALSE_FRACTION)
    false_rates = false_fraction * sample["background"]
    weights = _maximize_likelihood(features, labels, sample_weights, false_rates)

    log_odds = np.where(is_candidate, _compute_log_odds(inputs, weights), -np.inf).ravel()
    top_count = min(max(int(is_listed.sum()) // 20, 20), int(is_listed.sum()))
    top = np.argpartition(log_odds, -top_count)[-top_count:]
    top_false_rate = false_fraction * inputs["background"].ravel()[top].mean()
    coverage = (is_listed.ravel()[top].mean() - top_false_rate) / (1 - top_false_rate)
    return RegulonModel(weights, float(false_fraction), float(np.clip(coverage, 0.05, _MAX_COVERAGE)))


def _build_features(inputs: Columns) -> list[Floats]:
    """Return the features, starting with the kinetic log odds and ending with the intercept."""
    rate, mrna, template = inputs["rate"], inputs["mrna"], inputs["template"]
    kinetic = np.clip(inputs["kinetic"], _MIN_KINETIC_PROBABILITY, 1 - _MIN_KINETIC_PROBABILITY)
    floor = 0.25 * rate + 1e-3
    enrichments = [
        np.log((np.maximum(inputs[name], 0) + floor) / (rate + floor))
        for name in ("narrow", "broad", "shrunk")
    ]
    return [
        np.log(kinetic / (1 - kinetic)),
        np.log(rate / (1 - rate)) + 4,
        np.log(rate / inputs["kinetic_rate"]),  # replaces the out-degree that the sampler assumed
        *enrichments,
        3 * (inputs["narrow"] - rate),
        3 * (inputs["broad"] - rate),
        3 * inputs["reliability"] * (inputs["shrunk"] - rate) / np.sqrt(rate * (1 - rate)),
        inputs["amplitude"],
        3 * np.abs(mrna),
        3 * np.maximum(mrna, 0) ** 2,
        -np.log(1.01 - template**2),
        3 * (template - inputs["best_template"]),
        np.full_like(rate, 2),
    ]


def _compute_log_odds(inputs: Columns, weights: Floats) -> Floats:
    total = np.zeros(inputs["rate"].shape, np.float32)
    for weight, feature in zip(weights.astype(np.float32), _build_features(inputs), strict=True):
        total += weight * feature
    return total


def _maximize_likelihood(
    features: Floats, labels: Bools, sample_weights: Floats, false_rates: Floats
) -> Floats:
    """Return the posterior mode of the weights, under a Gaussian prior centred on the kinetic model alone."""
    prior_mean = np.zeros(features.shape[1])
    prior_mean[[0, 2]] = 1
    # Whitening the features by the approximate Hessian lets the optimiser converge in a few steps.
    curvature = (
        0.1 * sample_weights * np.where(labels, 1, sample_weights[labels].sum() / sample_weights.sum())
    )
    hessian = features.T @ (curvature[:, None] * features) + _WEIGHT_PRECISION * np.eye(len(prior_mean))
    transform = np.linalg.inv(np.linalg.cholesky(hessian)).T
    whitened, scale = features @ transform, np.sqrt(labels.sum())

    def compute_loss(parameters: Floats) -> tuple[float, Floats]:
        sensitivity, offset = parameters[0] / scale, transform @ parameters[1:] - prior_mean
        operating, gain = expit(whitened @ parameters[1:]), sensitivity * (1 - false_rates)
        listed = np.clip(false_rates + gain * operating, 1e-9, 1 - 1e-9)
        slopes = sample_weights * (listed - labels) / (listed * (1 - listed))
        loss = -sample_weights @ np.log(np.where(labels, listed, 1 - listed))
        loss += _WEIGHT_PRECISION / 2 * offset @ offset - _SENSITIVITY_PSEUDOCOUNT * np.log(sensitivity)
        by_sensitivity = (slopes @ (gain * operating) - _SENSITIVITY_PSEUDOCOUNT) / parameters[0]
        by_weights = (
            whitened.T @ (slopes * gain * operating * (1 - operating))
            + _WEIGHT_PRECISION * offset @ transform
        )
        return loss, np.r_[by_sensitivity, by_weights]

    start = np.zeros(len(prior_mean))
    start[1], start[-1] = 1, -2  # the base rate alone
    bounds = [(_MIN_SENSITIVITY * scale, scale)] + [(None, None)] * len(start)
    initial = np.r_[0.9 * scale, np.linalg.solve(transform, start)]
    result = minimize(
        compute_loss,
        initial,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": 80, "ftol": 1e-7},
    )
    return transform @ result.x[1:]
