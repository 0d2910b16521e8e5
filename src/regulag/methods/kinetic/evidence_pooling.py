"""The final edge scores: the kinetic model's, pooled with co-expression and with regulon membership."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from regulag._utils.typing import Bools, Columns, Floats, Ints
from regulag.methods.base import Findings
from regulag.methods.edge_selection import concatenate_blocks, select_edges
from regulag.methods.kinetic.activity_responses import ActivityResponses
from regulag.methods.kinetic.fdr_control import MIN_CALLED_PROBABILITY, rank_callable_scores
from regulag.methods.kinetic.regulon_features import RegulonFeatures
from regulag.methods.kinetic.regulon_scoring import RegulonScorer
from regulag.methods.kinetic.similarity import GeneEmbedding, score_similarities
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.multiple_testing import count_discoveries
from regulag.timecourse import TimeCourse

_MIN_PROBABLE_SCORE = 0.5
_MIN_RETAINED_FRACTION = 0.5  # of a kinetic score, for its call to survive the pooling


@dataclass(frozen=True)
class _Evidence:
    course: TimeCourse  # with the unmeasured regulators
    measured_count: int
    edges: Columns
    edge_numbers: sparse.csr_array  # genes by regulators: 1 + the row in `edges`
    embedding: GeneEmbedding
    similarity_weight: float
    regulons: RegulonScorer | None = None
    responses: ActivityResponses | None = None

    def lookup_edges(self, targets: Ints) -> tuple[Ints, Floats]:
        """Return the row in `edges` (or -1) and the kinetic score, as `targets` by regulators."""
        rows = self.edge_numbers[targets].toarray() - 1
        return rows, self.edges["score"][rows].astype(np.float32)


def pool_evidence(
    course: TimeCourse, findings: Findings, similarity_weight: float, fdr: float, runner: Runner
) -> Findings:
    """Rescore and call the edges of `findings`.

    Args:
        course: The data, with or without a prior.
        findings: The result of the kinetic model, which did not see the prior.
        similarity_weight: The weight of co-expression, from 0 to 1.
        fdr: The false discovery rate of the edges that regulons add.
        runner: Runs the blocks.
    """
    has_regulons = course.prior is not None and len(course.prior.source) > 0
    if not (has_regulons or similarity_weight):
        return findings
    extended, edges = course.add_unmeasured_regulators(), findings.edges
    pairs = edges["target"], np.searchsorted(extended.regulators, edges["source"])
    numbers = sparse.csr_array(
        (np.arange(len(pairs[0])) + 1, pairs), (len(course.genes), len(extended.regulators))
    )
    # A last row of defaults serves the pairs that the kinetic model did not list.
    padded = {name: np.append(column, _get_default(name, column)) for name, column in edges.items()}
    embedding = GeneEmbedding.from_time_course(course, runner)
    evidence = _Evidence(extended, len(course.genes), padded, numbers, embedding, similarity_weight)
    fitted = findings.fitted | {"similarity_weight": similarity_weight}
    if has_regulons:
        regulons, responses = _fit_regulons(course, evidence, runner)
        evidence = replace(evidence, regulons=regulons, responses=responses)
        fitted["prior_weight"] = regulons.prior_weight
        if regulons.model:
            fitted["prior_false_fraction"] = regulons.model.false_fraction
    seconds = 5e-8 * len(extended.regulators) + 5e-5 * has_regulons
    blocks = split_into_blocks(len(course.targets), max(seconds, 0.1 / len(course.targets)))
    edges = concatenate_blocks(runner.map(_score_block, evidence, blocks, "pooling evidence"))
    is_eligible = edges.pop("is_eligible")
    if has_regulons:
        # Known and new edges are separate strata, so that the FDR holds among the new ones too.
        for is_listed in (edges["in_prior"], ~edges["in_prior"]):
            edges["called"] |= _call_edges(edges["score"], is_eligible & is_listed, fdr)
        edges["contradicts_prior"] = (edges["sign"] * edges["prior_sign"] < 0) & (
            edges["score"] >= _MIN_PROBABLE_SCORE
        )
    notes = _describe_pooling(findings.notes, edges, fitted, fdr)
    return replace(findings, edges=edges, fitted=fitted, notes=notes)


def _describe_pooling(
    kinetic_notes: list[str], edges: Columns, fitted: dict[str, Any], fdr: float
) -> list[str]:
    prior_weight, weight = fitted.get("prior_weight"), fitted["similarity_weight"]
    # The kinetic model's notes are about its own calls, which the regulon model supersedes.
    notes = [] if prior_weight else list(kinetic_notes)
    if prior_weight == 0:
        notes.append(
            "The prior's edges fit the data no better than shuffled ones, so no call relies on them."
        )
    if prior_weight and not edges["called"].any():
        notes.append(f"No edge is called at fdr={fdr:g}. The ranking still orders the candidates.")
    if weight and not prior_weight:
        notes.append(
            "Co-expression explains the targets better than the regulators' earlier mRNA, and has a weight "
            f"of {weight:.0%} in the scores. Known targets (prior or organism) would help most."
        )
    return notes


def _get_default(name: str, column: Floats) -> float | bool:
    return {"called": False, "score": 0.0, "sign": 0.0}.get(name, np.nan if column.dtype.kind == "f" else 0)


def _fit_regulons(
    course: TimeCourse, evidence: _Evidence, runner: Runner
) -> tuple[RegulonScorer, ActivityResponses]:
    prior, activity, extended = course.prior, course.activity, evidence.course
    assert prior is not None and activity is not None
    columns = pd.Index(np.array(extended.genes)[extended.regulators]).get_indexer(pd.Index(prior.regulators))
    features = RegulonFeatures.fit(course, prior, evidence.embedding)
    scorer = RegulonScorer.fit(
        features, columns, activity.statistics, lambda genes: evidence.lookup_edges(genes)[1], runner
    )
    return scorer, ActivityResponses.from_activity(course, activity.values)


def _score_block(evidence: _Evidence, block: slice) -> Columns:
    """Mix the kinetic and the similarity scores linearly, rescore by regulons, and list the best edges."""
    course, regulons, weight = evidence.course, evidence.regulons, evidence.similarity_weight
    targets = course.targets[block]
    rows, kinetic = evidence.lookup_edges(targets)
    scores, is_measured = evidence.edges["score"][rows], course.regulators < evidence.measured_count
    similarities, in_prior = np.zeros(scores.shape, np.float32), np.zeros(scores.shape, bool)
    if weight:
        measured = course.regulators[is_measured]
        similarities[:, is_measured] = evidence.embedding.compute_similarities(targets, measured)
        scores = (1 - weight) * scores + weight * score_similarities(similarities) * is_measured
    called = evidence.edges["called"][rows] & (scores >= _MIN_RETAINED_FRACTION * kinetic)
    is_eligible = is_by_activity = np.zeros_like(called)
    if regulons:
        in_prior[:, regulons.columns] = regulons.features.labels[targets].toarray() > 0
        scores, called, is_eligible, is_by_activity = regulons.rescore_block(targets, scores, kinetic, called)
    edges = select_edges(
        course,
        targets,
        score=scores,
        called=called | is_eligible & (scores >= MIN_CALLED_PROBABILITY) | in_prior,
        is_called=called,
        is_eligible=is_eligible,
        is_by_activity=is_by_activity,
        row=rows,
        similarity=similarities,
        in_prior=in_prior,
    )
    return _describe_edges(evidence, edges)


def _describe_edges(evidence: _Evidence, listed: Columns) -> Columns:
    """Take each edge's sign, effect and delay from the kinetic model, or from the activity that scored it."""
    course, regulons = evidence.course, evidence.regulons
    edges = {name: column[listed["row"]] for name, column in evidence.edges.items()}
    edges |= {name: listed[name] for name in ("source", "target", "score", "is_eligible")}
    edges["called"] = listed["is_called"]
    is_similarity = (
        np.abs(listed["similarity"]) * (evidence.edges["score"][listed["row"]] < listed["score"]) > 0
    )
    edges["sign"] = np.where(is_similarity, np.sign(listed["similarity"]), edges["sign"])
    edges["effect"] = np.where(edges["effect"] * edges["sign"] < 0, np.nan, edges["effect"])
    if regulons is None or evidence.responses is None or course.prior is None:
        return edges
    regulon_of_gene = np.full(len(course.genes), -1)
    regulon_of_gene[course.regulators[regulons.columns]] = np.arange(len(regulons.columns))
    regulon, is_by_activity = regulon_of_gene[listed["source"]], listed["is_by_activity"]
    if is_by_activity.any():
        described = evidence.responses.describe_edges(
            course, regulon[is_by_activity], listed["target"][is_by_activity]
        )
        for name in described.keys() & edges.keys():
            edges[name][is_by_activity] = described[name]
    edges["is_by_activity"] = is_by_activity
    edges["in_prior"] = listed["in_prior"]
    shape, pairs = (len(course.genes), len(regulons.columns)), (course.prior.target, course.prior.source)
    signs = sparse.csr_array((course.prior.sign.astype(np.int8), pairs), shape)
    edges["prior_sign"] = np.zeros(len(regulon), np.int8)
    if edges["in_prior"].any():
        edges["prior_sign"][edges["in_prior"]] = signs[
            listed["target"][edges["in_prior"]], regulon[edges["in_prior"]]
        ]
    return edges


def _call_edges(scores: Floats, is_eligible: Bools, fdr: float) -> Bools:
    """Control the Bayesian FDR at `fdr` among the edges that are `is_eligible`."""
    ranked = rank_callable_scores(scores[is_eligible], fdr)
    count = count_discoveries(np.cumsum(1 - ranked), fdr)
    return is_eligible & (scores >= (ranked[count - 1] if count else np.inf))
