"""GENIE3: a random forest predicts each target from the regulators, and importances rank the edges."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from regulag._utils.jit import kernel
from regulag._utils.typing import Columns, Floats, Ints
from regulag.methods.base import Findings, Method, parameter
from regulag.methods.baselines.correlation_filter import (
    CorrelationFilter,
    declare_edges_per_target,
    declare_error_rate,
)
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, split_into_blocks
from regulag.stats.gaussian import standardize_rows
from regulag.timecourse import TimeCourse

MAX_FEATURES_HELP = "Number of candidate regulators per split: the square root of their number, or all."
# Sample weights avoid duplicate rows, but their validation costs as much as this many values per split.
_MIN_WEIGHTED_SIZE = 900


@dataclass(frozen=True, kw_only=True)
class Genie3(Method):
    """Random forests on expression levels. Each target's weights sum to 1."""

    citation = "Huynh-Thu et al. (2010), PLoS ONE 5(9):e12776"
    lag: ClassVar[int] = 0  # above 0, a target's own previous value is among its predictors

    n_trees: int | None = parameter(
        None, "Trees per target. By default 10,000 over the number of genes, within 100 to 1,000.", low=1
    )
    max_features: Literal["sqrt", "all"] = parameter("sqrt", MAX_FEATURES_HELP)
    edges_per_target: float = declare_edges_per_target()
    error_rate: float = declare_error_rate(0.2)

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Fit a forest to the level of each target of `time_course`, on `runner`."""
        return self.fit(time_course, runner, time_course.samples, time_course.samples)

    def fit(self, time_course: TimeCourse, runner: Runner, inputs: Floats, outputs: Floats) -> Findings:
        """Predict each target's column of `outputs` from the regulators' columns of `inputs`.

        The columns are the genes of `time_course`, and `runner` executes the blocks of targets.
        """
        edge_filter = CorrelationFilter.fit(time_course, (self.lag,), self.error_rate, runner.seed)
        n_trees = self.n_trees or int(np.clip(10_000 // len(time_course.genes), 100, 1000))
        inputs, outputs = _standardize_columns(inputs), _standardize_columns(outputs)
        forests = _ForestInputs(self, edge_filter, inputs, outputs, n_trees, runner.seed)
        blocks = split_into_blocks(len(time_course.targets), n_trees * 5e-4)
        edges = concatenate_blocks(runner.map(_score_block, forests, blocks, type(self).__name__.lower()))
        return edge_filter.build_findings(edges, per_target=self.edges_per_target, n_trees=n_trees)


@dataclass(frozen=True)
class _ForestInputs:
    method: Genie3
    edge_filter: CorrelationFilter
    inputs: Floats
    outputs: Floats
    n_trees: int
    seed: int


def _standardize_columns(values: Floats) -> Floats:
    """Return z-scores in float32, which drops the digits that depend on units and would break ties."""
    return (standardize_rows(values).T * np.sqrt(len(values))).astype(np.float32)


def _score_block(forests: _ForestInputs, block: slice) -> Columns:
    regulators, targets = (
        forests.edge_filter.time_course.regulators,
        forests.edge_filter.time_course.targets[block],
    )
    weights = np.zeros((len(targets), len(regulators)))
    for row, target in zip(weights, targets, strict=True):
        is_predictor = regulators != target
        if is_predictor.any():
            predictors = np.r_[regulators[is_predictor], [target][: forests.method.lag]].astype(int)
            importances = _compute_importances(forests, predictors, target)[: is_predictor.sum()]
            row[is_predictor] = importances / (importances.sum() or 1)
    return forests.edge_filter.select_edges(targets, weights)


def _compute_importances(forests: _ForestInputs, predictors: Ints, target: int) -> Floats:
    """Return the variance that each predictor explains, summed over a forest.

    `RandomForestRegressor` spends longer on cloning, checking and seeding a small tree than on growing it.
    So one tree object is refitted, with validation disabled.
    """
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    output, total = forests.outputs[:, [target]].astype(np.float64), np.zeros(len(predictors))
    inputs = np.asfortranarray(forests.inputs[:, predictors])
    rng = np.random.RandomState(np.random.PCG64([forests.seed, target]))
    sample_count, feature_count = inputs.shape
    feature_count = round(np.sqrt(feature_count)) if forests.method.max_features == "sqrt" else feature_count
    tree = DecisionTreeRegressor(max_features=feature_count, random_state=rng)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for _ in range(forests.n_trees):
            bootstrap = rng.randint(sample_count, size=sample_count)
            if sample_count * feature_count < _MIN_WEIGHTED_SIZE:
                tree.fit(inputs[bootstrap], output[bootstrap], check_input=False)
            else:
                weights = np.bincount(bootstrap, minlength=sample_count).astype(np.float64)
                tree.fit(inputs, output, sample_weight=weights, check_input=False)
            nodes = tree.tree_
            splits = nodes.feature, nodes.children_left, nodes.children_right
            _accumulate_importance(total, splits, nodes.apply(inputs), output)
    return total


@kernel()
def _accumulate_importance(total: Floats, splits: tuple[Ints, ...], leaves: Ints, output: Floats) -> None:
    """Add the variance that each split of a tree explains to its predictor's total.

    As in the R originals, it is measured on all samples. The out-of-bag samples lower the importance
    of a split that only fits noise.
    """
    feature, left, right = splits
    sums, counts = np.zeros(len(left)), np.zeros(len(left))
    for sample, leaf in enumerate(leaves):
        sums[leaf] += output[sample, 0]
        counts[leaf] += 1
    for node in range(len(left) - 1, -1, -1):  # children come after their parent
        first, second = left[node], right[node]
        if first >= 0:
            sums[node], counts[node] = sums[first] + sums[second], counts[first] + counts[second]
            difference = sums[first] / counts[first] - sums[second] / counts[second]
            total[feature[node]] += difference * difference * counts[first] * counts[second] / counts[node]
