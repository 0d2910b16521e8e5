"""Evidence from outside the time course, which updates the prior odds: knock-outs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Floats, Ints
from regulag.stats.gaussian import compute_std
from regulag.timecourse import SteadyState, TimeCourse

_RESPONSE_SCALE, _NULL_SCALE = 7.0, 1.1  # of the z-score of a gene that responds to a knock-out, or does not
_NONRESPONSE_RATE = 0.15  # the fraction of edges whose target does not respond to the regulator's knock-out
_BACKGROUND_RESPONSE_RATE = 0.02  # the fraction of unconnected genes that respond
_PROPAGATION_PROBABILITY = 0.9  # of a response along an edge
_MIN_KNOCKOUTS_AS_CONTROLS = 8


@dataclass(frozen=True)
class KnockoutEvidence:
    """A two-component mixture model of each gene's z-score under each regulator's knock-out."""

    regulators: Ints  # indices into `TimeCourse.regulators`
    response_likelihood: Floats  # genes by knock-outs: of a response, as a fraction of both likelihoods
    regulator_responses: Floats  # regulators by knock-outs: the posterior probability of a response

    @classmethod
    def from_time_course(cls, course: TimeCourse) -> KnockoutEvidence | None:
        """Evaluate the knock-outs of regulators in `course`, if any."""
        steady = course.steady_state
        if steady is None or not len(genes := np.intersect1d(steady.perturbed, course.regulators)):
            return None
        z = _compute_z_scores(course, steady, genes)
        null = np.exp(-0.5 * (z / _NULL_SCALE) ** 2) / (_NULL_SCALE * np.sqrt(2 * np.pi))
        # Student's t with three degrees of freedom.
        response = 2 / (np.pi * np.sqrt(3) * _RESPONSE_SCALE) / (1 + (z / _RESPONSE_SCALE) ** 2 / 3) ** 2
        response /= response + null
        posterior = 0.1 * response / (0.1 * response + 0.9 * (1 - response))
        posterior[genes, np.arange(len(genes))] = 0
        return cls(np.searchsorted(course.regulators, genes), response, posterior[course.regulators])

    def update_odds(self, odds: Floats, genes: Ints, incoming: Floats) -> None:
        """Multiply the `odds` of `genes` by regulators by Bayes factors, in place.

        They compare a direct edge with a response that propagates along the `incoming` edge probabilities.
        """
        response = self.response_likelihood[genes]
        propagation = _PROPAGATION_PROBABILITY * (incoming @ self.regulator_responses)
        indirect = 1 - (1 - _BACKGROUND_RESPONSE_RATE) * np.exp(-propagation)
        with_edge = _NONRESPONSE_RATE * (1 - response) + (1 - _NONRESPONSE_RATE) * response
        odds[:, self.regulators] *= with_edge / ((1 - indirect) * (1 - response) + indirect * response)


def _compute_z_scores(course: TimeCourse, steady: SteadyState, genes: Ints) -> Floats:
    """Return robust z-scores against the controls, as all genes by the knock-outs of `genes`."""
    std = compute_std(course.samples)
    values, series = steady.values / std, course.samples / std
    controls = values[steady.perturbed < 0]
    if len(np.unique(steady.perturbed[steady.perturbed >= 0])) >= _MIN_KNOCKOUTS_AS_CONTROLS:
        controls = values  # most knock-outs do not affect a given gene
    elif not len(controls):
        controls = series[np.isin(course.point_of_sample, [rows.start for rows in course.series_rows])]
    centre = np.median(controls, axis=0)
    control_variance = (1.4826 * np.median(np.abs(controls - centre), axis=0)) ** 2
    # Shrink towards the noise variance of the time course, with the weight of two controls.
    noise_variance = (1.4826 * np.median(np.abs(np.diff(series, axis=0)), axis=0)) ** 2 / 2
    noise_variance = np.maximum(noise_variance, 0.01 * series.var(axis=0))
    variance = ((len(controls) - 1) * control_variance + 2 * noise_variance) / (len(controls) + 1)
    mutants = [values[steady.perturbed == gene] for gene in genes]
    errors = np.sqrt([variance * (1 / len(samples) + 1.5 / len(controls)) for samples in mutants])
    return ((np.array([samples.mean(axis=0) for samples in mutants]) - centre) / errors).T
