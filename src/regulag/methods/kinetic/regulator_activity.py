"""What the activities add to the result: statistics for each regulator, and the profiles that it acts by."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from regulag._utils.typing import Columns
from regulag.methods.base import Findings
from regulag.stats.ranks import align_scores
from regulag.timecourse import TimeCourse


def add_regulator_activity(course: TimeCourse, findings: Findings) -> tuple[TimeCourse, Findings]:
    """Return `course` with its unmeasured regulators and `regulator_values`, and `findings` for its genes."""
    if course.prior is None or course.activity is None:
        return course, findings
    extended, statistics = course.add_unmeasured_regulators(), course.activity.statistics
    indices = pd.Index(extended.genes).get_indexer(pd.Index(course.prior.regulators))
    added_count = len(extended.genes) - len(course.genes)
    genes: Columns = {
        name: np.append(column, np.full(added_count, np.nan)) for name, column in findings.genes.items()
    }

    def get_column(name: str) -> np.ndarray:
        return genes.setdefault(name, np.full(len(extended.genes), np.nan))

    for name in ("direction", "onset", "peak_time"):
        get_column(name)[indices] = statistics[name]
    get_column("n_prior_targets")[extended.regulators] = 0
    get_column("n_prior_targets")[indices] = statistics["n_targets"]
    # The kinetic evidence goes on the activity's -log10 scale, with its expected targets as a tie-breaker.
    fdr = get_column("regulator_fdr")
    evidence = -np.log10(np.maximum(fdr, 1e-300)) + 0.1 * np.tanh(get_column("regulator_evidence") / 100)
    evidence[indices] = np.fmax(evidence[indices], statistics["score"])
    # Of the two tests, that by mRNA gets a Bonferroni factor; that by activity is already conservative.
    fdr[indices] = np.fmin(2 * fdr[indices], statistics["fdr"])
    genes["regulator_evidence"], genes["regulator_fdr"] = align_scores(evidence, fdr)

    edges = dict(findings.edges)
    by_activity = edges.pop("is_by_activity", np.zeros(len(edges["score"]), bool))
    # A regulator is latent if its activity supplies most of its squared scores.
    balance = np.bincount(
        edges["source"], np.where(by_activity, 1, -1) * edges["score"] ** 2, len(extended.genes)
    )
    is_latent = (balance[indices] > 0) | (indices >= len(course.genes))
    extended = replace(extended, latent_regulators=indices[is_latent])
    return extended, replace(
        findings, edges=edges, genes=genes, added_genes=extended.genes[len(course.genes) :]
    )
