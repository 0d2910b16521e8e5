"""Edge scores given a prior: the regulon model's posterior, mixed with the scores that ignore the prior."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.methods.edge_selection import concatenate_blocks
from regulag.methods.kinetic.regulon_features import RegulonFeatures
from regulag.methods.kinetic.regulon_model import RegulonModel, estimate_prior_weight, fit_regulon_model
from regulag.parallel import Runner, split_into_blocks

_MAX_TRAINING_PAIRS = 3_000_000
_MIN_ACTIVITY_SCORE, _INACTIVE_DISCOUNT = 0.5, 0.6
# A regulator is transcriptional if the mean kinetic score of its known targets reaches both of these.
_MIN_TRANSCRIPTIONAL_SCORE, _MIN_TRANSCRIPTIONAL_ENRICHMENT = 0.04, 1.5
_MIN_BROAD_REGULON_COUNT, _NO_REGULON_ODDS_RATIO = 10, 0.3
_CASE_CONTROL_REGULON_COUNT = 15  # at which half of the correction applies
_MIN_TESTABLE_EDGE_COUNT, _UNTESTED_ODDS_RATIO = 30, 10.0
_MIN_REGULON_ODDS_RATIO = 3.0  # by which a regulon must add to a kinetic edge that the decoys left uncalled
_MIN_KERNEL_EXCESS = 0.25  # over the base rate, which also makes such an edge eligible
_MIN_KINETIC_FRACTION = 0.5  # of an edge's posterior, for the kinetic model to supply its sign and delay
_NEGLIGIBLE_KINETIC_SCORE = 0.003


class RescoredBlock(NamedTuple):
    """Matrices of targets by regulators."""

    scores: Floats
    called: Bools  # by the kinetic model, for the regulators without a regulon
    is_eligible: Bools  # for a call by the regulon model
    is_by_activity: Bools  # whether the activity, and not the mRNA, supplies the sign and delay


@dataclass(frozen=True)
class RegulonScorer:
    """The fitted regulon model.

    Attributes:
        features: The predictors of membership.
        columns: The index of each regulon's regulator among the candidate regulators.
        prior_weight: The mixture weight of `model`, which is 0 for a prior that fits like a shuffled one.
        model: The calibration, or None if `prior_weight` is 0.
        kinetic_rates: Each regulon's mean kinetic score, with a pseudocount.
        is_transcriptional: Whether each regulator's mRNA explains its known targets.
        discounts: The fraction by which each regulon's gain over the kinetic scores is shrunk.
    """

    features: RegulonFeatures
    columns: Ints
    prior_weight: float
    model: RegulonModel | None
    kinetic_rates: Floats
    is_transcriptional: Bools
    discounts: Floats

    @classmethod
    def fit(
        cls,
        features: RegulonFeatures,
        columns: Ints,
        statistics: Columns,
        get_kinetic_scores: Callable[[Ints], Floats],
        runner: Runner,
    ) -> RegulonScorer:
        """Test the prior against a shuffled one, and calibrate its features if it passes.

        Args:
            features: The predictors of membership.
            columns: The index of each regulon's regulator among the candidate regulators.
            statistics: The `score` and `fdr` of each regulon's activity test.
            get_kinetic_scores: Maps genes to the kinetic scores of those genes by the candidate regulators.
            runner: Computes the features of the training genes.
        """
        genes = features.training_genes
        blocks = [genes[rows] for rows in split_into_blocks(len(genes), max(5e-5, 0.1 / len(genes)))]
        inputs = concatenate_blocks(runner.map(_compute_training_inputs, features, blocks, "regulons"))
        features = features.calibrate(inputs)
        kinetic, is_listed = get_kinetic_scores(genes)[:, columns], inputs["label"] > 0
        kinetic_rates = (kinetic.sum(axis=0) + 1) / len(genes)
        inputs |= {"kinetic": kinetic, "kinetic_rate": np.broadcast_to(kinetic_rates, kinetic.shape)}
        listed_means = (kinetic * is_listed).sum(axis=0) / np.maximum(is_listed.sum(axis=0), 1)
        threshold = np.maximum(
            _MIN_TRANSCRIPTIONAL_ENRICHMENT * kinetic.mean(axis=0), _MIN_TRANSCRIPTIONAL_SCORE
        )
        is_transcriptional = listed_means >= threshold
        # The targets of an inactive regulator are flat, and resembling them is no evidence of regulation.
        discounts = np.interp(statistics["score"], (0, _MIN_ACTIVITY_SCORE), (_INACTIVE_DISCOUNT, 0))
        weight, model = estimate_prior_weight(inputs, statistics["fdr"]), None
        if weight:
            stride = -(-is_listed.size // _MAX_TRAINING_PAIRS)
            inputs = features.add_reliability({name: values[::stride] for name, values in inputs.items()})
            model = fit_regulon_model(inputs, genes[::stride, None] != features.regulator_genes)
        return cls(
            features,
            columns,
            weight,
            model,
            kinetic_rates,
            is_transcriptional,
            discounts * ~is_transcriptional,
        )

    def rescore_block(self, targets: Ints, scores: Floats, kinetic: Floats, called: Bools) -> RescoredBlock:
        """Mix the regulon posterior into `scores`, given the `kinetic` scores and calls (`called`).

        The three matrices are `targets` by the candidate regulators.
        """
        columns, labels = self.columns, self.features.labels
        scores, called, (is_eligible, is_by_activity) = (
            scores.copy(),
            called.copy(),
            np.zeros((2, *called.shape), bool),
        )
        # A prior too small to test keeps a fixed odds ratio, which fades as the test gains power.
        strength = _UNTESTED_ODDS_RATIO * max(1 - labels.nnz / _MIN_TESTABLE_EDGE_COUNT, 0)
        scores[:, columns] = _multiply_odds(scores[:, columns], 1 + strength * labels[targets].toarray())
        if self.model is not None:
            kinetic = kinetic[:, columns]
            posterior, is_supported, resembles_regulon = self._compute_posterior(self.model, targets, kinetic)
            # A broad prior probably has a regulon for each regulator with many targets.
            updated = _multiply_odds(
                scores, _NO_REGULON_ODDS_RATIO if len(columns) >= _MIN_BROAD_REGULON_COUNT else 1
            )
            updated[:, columns] = posterior
            scores += self.prior_weight * (updated - scores)
            has_mrna_fit = self.is_transcriptional & (kinetic >= _NEGLIGIBLE_KINETIC_SCORE)
            is_by_activity[:, columns] = (kinetic < _MIN_KINETIC_FRACTION * posterior) & ~has_mrna_fit
            has_gain = resembles_regulon | (posterior >= _multiply_odds(kinetic, _MIN_REGULON_ODDS_RATIO))
            is_eligible[:, columns], called[:, columns] = (
                is_supported & (has_gain | called[:, columns]),
                False,
            )
        return RescoredBlock(scores, called, is_eligible, is_by_activity)

    def _compute_posterior(
        self, model: RegulonModel, targets: Ints, kinetic: Floats
    ) -> tuple[Floats, Bools, Bools]:
        """Evaluate `model` with a case-control correction, and shrink the gains of inactive regulons.

        Also return whether the data support each edge, and whether the kernel prediction alone does.
        """
        features = self.features
        inputs = features.add_reliability(features.compute_inputs(targets))
        inputs |= {"kinetic": kinetic, "kinetic_rate": self.kinetic_rates}
        sizes, gene_count = features.labels.sum(axis=0), features.labels.shape[0]
        # A weighted geometric mean of the case-control ratio, for a true negative, and 1, for an unstudied
        # gene. The more regulons there are, the likelier it is that any gene belongs to one.
        exponent = 1 / (1 + len(sizes) / _CASE_CONTROL_REGULON_COUNT)
        odds_ratio = ((len(features.training_genes) - sizes + 1) / (gene_count - sizes + 1)) ** exponent
        posterior, is_supported = model.compute_posterior(inputs, inputs["label"].sum(axis=1) > 0, odds_ratio)
        resembles_regulon = inputs["narrow"] >= inputs["rate"] + _MIN_KERNEL_EXCESS
        return (
            posterior - self.discounts * np.maximum(posterior - kinetic, 0),
            is_supported,
            resembles_regulon,
        )


def _compute_training_inputs(features: RegulonFeatures, genes: Ints) -> Columns:
    return features.compute_inputs(genes)


def _multiply_odds(probabilities: Floats, ratio: Floats | float) -> Floats:
    return probabilities * ratio / (1 + probabilities * (ratio - 1))
