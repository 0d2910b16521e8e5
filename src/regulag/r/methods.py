"""Inference methods that run in R packages. Scores come from R; edges are called as in the native methods."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.errors import InputError
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.baselines.aracne import Aracne
from regulag.methods.baselines.clr import Clr
from regulag.methods.baselines.correlation_filter import (
    CorrelationFilter,
    declare_edges_per_target,
    declare_error_rate,
)
from regulag.methods.baselines.genie3 import MAX_FEATURES_HELP, Genie3
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, split_into_blocks
from regulag.r.session import call_r
from regulag.timecourse import TimeCourse

MAX_GENES = 5_000  # for the methods that allocate a matrix of all pairs
_R_SEED_COUNT = 2**31 - 1


def _declare_neighbor_count() -> Any:
    return parameter(3, "Nearest neighbours in the estimate of mutual information.", low=2, high=1000)


@dataclass(frozen=True, kw_only=True)
class RGenie3(Method):
    """GENIE3 from Bioconductor: tree ensembles on expression levels."""

    citation = Genie3.citation

    n_trees: int = parameter(1000, "Trees per target (nTrees).", low=1, high=1e6)
    max_features: Literal["sqrt", "all"] = parameter("sqrt", MAX_FEATURES_HELP)
    tree_method: Literal["RF", "ET"] = parameter("RF", "Random forests or extra-trees (treeMethod).")
    edges_per_target: float = declare_edges_per_target()
    error_rate: float = declare_error_rate(Genie3.error_rate)

    def run(self, course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `course` with GENIE3, in this process. `runner` supplies the seed."""
        correlation_filter = CorrelationFilter.fit(course, (0,), self.error_rate, runner.seed)
        blocks = split_into_blocks(len(course.targets), self.n_trees * len(course.samples) * 2e-6)
        serial_runner = replace(runner, n_jobs=1, workers=None)  # R is single-threaded
        shared = (self, correlation_filter, runner.seed)
        edges = concatenate_blocks(serial_runner.map(_score_genie3_block, shared, blocks, "GENIE3"))
        return correlation_filter.build_findings(edges, per_target=self.edges_per_target)


def _score_genie3_block(shared: tuple[RGenie3, CorrelationFilter, int], block: slice) -> Columns:
    method, correlation_filter, seed = shared
    course, targets = correlation_filter.time_course, correlation_filter.time_course.targets[block]
    genes = np.union1d(course.regulators, targets)
    weights = call_r(
        "GENIE3",
        "run_genie3",
        values=course.samples[:, genes],
        regulators=np.searchsorted(genes, course.regulators) + 1.0,
        targets=np.searchsorted(genes, targets) + 1.0,
        seeds=np.array([_derive_r_seed(seed, target) for target in targets]),
        treeMethod=method.tree_method,
        K=method.max_features,
        nTrees=method.n_trees,
    )
    return correlation_filter.select_edges(targets, np.nan_to_num(weights))


@dataclass(frozen=True, kw_only=True)
class MinetAracne(Method):
    """ARACNE from Bioconductor's minet."""

    directed = False
    citation = f"{Aracne.citation}; Meyer et al. (2008), BMC Bioinformatics 9:461"

    estimator: Literal["spearman", "pearson", "kendall", "mi.empirical", "mi.mm", "mi.shrink", "mi.sg"] = (
        parameter("spearman", "The estimator of build.mim. The mi.* estimators use equal-frequency bins.")
    )
    eps: float = parameter(0.0, "The tolerance of the data-processing inequality.", low=0)
    error_rate: float = declare_error_rate(Aracne.error_rate)

    def run(self, course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `course` with minet, in this process. `runner` supplies the seed."""
        scores = _score_all_pairs(course, "minet", "run_minet_aracne", estimator=self.estimator, eps=self.eps)
        return _build_findings(course, scores, self.error_rate, runner.seed)


@dataclass(frozen=True, kw_only=True)
class ParmigeneAracne(Method):
    """ARACNE from parmigene, on nearest-neighbour mutual information."""

    directed = False
    citation = f"{Aracne.citation}; Sales and Romualdi (2011), Bioinformatics 27(13):1876"

    k: int = _declare_neighbor_count()
    eps: float = parameter(0.05, "The tolerance of the data-processing inequality.", low=1e-12)
    error_rate: float = declare_error_rate(Aracne.error_rate)

    def run(self, course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `course` with parmigene, in this process. `runner` supplies the seed."""
        options = {"k": self.k, "eps": self.eps, "seed": _derive_r_seed(runner.seed)}
        scores = _score_all_pairs(course, "parmigene", "run_parmigene_aracne", **options)
        return _build_findings(course, scores, self.error_rate, runner.seed)


@dataclass(frozen=True, kw_only=True)
class ParmigeneClr(Method):
    """CLR from parmigene, on nearest-neighbour mutual information."""

    directed = False
    citation = f"{Clr.citation}; Sales and Romualdi (2011), Bioinformatics 27(13):1876"

    k: int = _declare_neighbor_count()
    edges_per_target: float = declare_edges_per_target()
    error_rate: float = declare_error_rate(Clr.error_rate)

    def run(self, course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `course` with parmigene, in this process. `runner` supplies the seed."""
        scores = _score_all_pairs(
            course, "parmigene", "run_parmigene_clr", k=self.k, seed=_derive_r_seed(runner.seed)
        )
        return _build_findings(course, scores, self.error_rate, runner.seed, self.edges_per_target)


@dataclass(frozen=True, kw_only=True)
class BnlearnIamb(Method):
    """IAMB from bnlearn. An arc scores 1, or 0.5 each way where its direction is not identified."""

    algorithm: ClassVar[str] = "iamb"
    citation = "Scutari (2010), Journal of Statistical Software 35(3):1"

    alpha: float = parameter(
        0.05, "The significance level of the conditional independence tests.", low=0, high=1
    )
    test: Literal["cor", "zf", "mi-g", "mi-g-sh"] = parameter("cor", "bnlearn's name of that test.")
    max_sx: int | None = parameter(
        None, "The maximum size of a conditioning set. Unlimited by default.", low=1
    )

    def run(self, course: TimeCourse, runner: Runner) -> Findings:
        """Score the pairs of `course` with bnlearn, in this process. `runner` supplies the seed."""
        options = {"algorithm": self.algorithm, "alpha": self.alpha, "test": self.test, "max_sx": self.max_sx}
        findings = _build_findings(
            course, _score_all_pairs(course, "bnlearn", "run_bnlearn", **options), 1, runner.seed
        )
        notes = [] if findings.edges["called"].any() else ["bnlearn found no arc. Raise alpha to find more."]
        return Findings(findings.edges, notes=notes)


@dataclass(frozen=True, kw_only=True)
class BnlearnGrowShrink(BnlearnIamb):
    """Grow-Shrink from bnlearn. An arc scores 1, or 0.5 each way where its direction is not identified."""

    algorithm = "gs"


def _derive_r_seed(*entropy: int) -> float:
    return float(np.random.default_rng(entropy).integers(_R_SEED_COUNT))


def _score_all_pairs(course: TimeCourse, package: str, function: str, **options: Any) -> Floats:
    """Return targets by regulators, from an R `function` that scores all pairs with row = regulator."""
    genes: Ints = np.union1d(course.regulators, course.targets)
    if len(genes) > MAX_GENES:
        raise InputError(
            f"{package} stores all gene pairs, so it accepts at most {MAX_GENES:,} genes; the data has "
            f"{len(genes):,}. Set top_genes, or choose the native method aracne, clr or dbncs."
        )
    scores = call_r(package, function, values=course.samples[:, genes], **options)
    rows, columns = (np.searchsorted(genes, role) for role in (course.regulators, course.targets))
    return np.nan_to_num(scores[np.ix_(rows, columns)].T)


def _build_findings(
    course: TimeCourse, scores: Floats, error_rate: float, seed: int, per_target: float | None = None
) -> Findings:
    correlation_filter = CorrelationFilter.fit(course, (0,), error_rate, seed)
    edges = correlation_filter.select_edges(course.targets, scores, selected=per_target is None)
    return correlation_filter.build_findings(edges, per_target=per_target)
