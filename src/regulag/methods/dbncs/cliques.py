"""DBNCS's second and third steps: recursive optimisation reduces the skeleton to cliques of two genes."""

import math
from dataclasses import dataclass

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner
from regulag.stats.gaussian import regress_out
from regulag.stats.lad_lasso import fit_recursive_lad_lasso
from regulag.stats.skeleton.lagged_correlation import LaggedCorrelation
from regulag.stats.skeleton.search import Skeleton, add_reverse_edges, split_by_cost


@dataclass(frozen=True, eq=False)
class Regression:
    """The fit of each gene of `data` on its neighbours in `skeleton`.

    `penalty` weighs the L1 norm of the coefficients, and those below `theta0` are dropped.
    """

    data: LaggedCorrelation
    raw_samples: Floats | None  # samples by genes, to fit instead of the standardised `data`
    skeleton: Skeleton
    penalty: float
    theta0: float


def find_cliques(regression: Regression, regulators: Ints, runner: Runner) -> Columns:
    """Return both directions of each pair with a nonzero coefficient in either, sorted by target.

    `runner` fits `regression` in blocks of genes. Only the genes in `regulators` can be a source.
    """
    skeleton = regression.skeleton
    degree = np.bincount(skeleton.target[skeleton.is_kept], minlength=len(skeleton.starts) - 1)
    blocks = split_by_cost(degree * (degree + 20) * regression.data.responses.shape[1] * 1e-8)
    results = runner.map(_fit_block, regression, blocks, "recursive optimisation")
    coefficient = concatenate_blocks(results)["coefficient"]
    nonzero = np.flatnonzero(coefficient)
    source, target, rows = add_reverse_edges(skeleton.source[nonzero], skeleton.target[nonzero], regulators)
    coefficient = np.r_[coefficient[nonzero], np.zeros(len(nonzero))][rows]
    return {"source": source, "target": target, "coefficient": coefficient}


def _fit_block(regression: Regression, block: slice) -> Columns:
    data, raw_samples, skeleton = regression.data, regression.raw_samples, regression.skeleton
    first, last = skeleton.starts[[block.start, block.stop]]
    edges = first + np.flatnonzero(skeleton.is_kept[first:last])
    genes = skeleton.target[edges]
    if raw_samples is None:
        scale = math.sqrt(data.responses.shape[1] - 1)
        targets = data.responses[block] * scale
        sources = regress_out(data.columns[skeleton.column[edges]], data.previous_values[genes]) * scale
    else:
        targets, sources = raw_samples.T[block], raw_samples.T[skeleton.source[edges]]
    coefficient, problems = np.zeros(last - first), (targets, sources, genes - block.start)
    coefficient[edges - first] = fit_recursive_lad_lasso(*problems, regression.penalty, regression.theta0)
    return {"coefficient": np.where(np.abs(coefficient) >= regression.theta0, coefficient, 0)}
