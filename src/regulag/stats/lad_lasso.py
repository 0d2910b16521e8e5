"""Recursive optimisation (RO): least absolute deviations with an L1 penalty, refitted as terms drop.

Minimising sum |y - X b| + penalty sum |b| is dual to maximising y'd with |d| <= 1 and |X'd| <= penalty.
The dual has a row per regulator where the primal has one per sample, its row duals are b, and dropping a
regulator only frees a row, so that a refit starts from the last basis.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import highspy
import numpy as np

from regulag._utils.typing import Floats, Ints

_ROW_CHUNK_SIZE = 32  # small fits share one program, since starting the solver costs more than they do
_ROWWISE, _MAXIMIZE = int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMaximize)
_OPTIONS: dict[str, bool | int | str] = {
    "output_flag": False,
    "threads": 1,
    # The programs are small, dense and scaled already, so these steps cost more than they save.
    "presolve": "off",
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 0,
}


def fit_recursive_lad_lasso(
    targets: Floats, regulators: Floats, target_index: Ints, penalty: float, threshold: float
) -> Floats:
    """Fit each target on its own regulators, drop coefficients below `threshold`, and refit until none drops.

    Args:
        targets: A row of samples for each target.
        regulators: A row of samples for each term of each fit.
        target_index: The row of `targets` that each term belongs to, in ascending order.
        penalty: The weight of the sum of absolute coefficients.
        threshold: The minimum absolute value of a retained coefficient.

    Returns:
        A coefficient for each term. One below `threshold` was dropped, and is from the last fit that held it.
    """
    coefficients = np.zeros(len(regulators))
    if not len(regulators):
        return coefficients
    fitted, first_terms, fit_index = np.unique(target_index, return_index=True, return_inverse=True)
    batch_index = (first_terms // _ROW_CHUNK_SIZE)[fit_index]
    with _open_solver() as highs:
        for rows in np.split(np.arange(len(regulators)), np.flatnonzero(np.diff(batch_index)) + 1):
            first, last = fit_index[rows[[0, -1]]]
            batch = targets[fitted[first : last + 1]]
            scales = _load_dual_programs(highs, batch, regulators[rows], fit_index[rows] - first, penalty)
            coefficients[rows] = _solve_until_stable(highs, scales, threshold)
    return coefficients


@contextmanager
def _open_solver() -> Iterator[highspy.Highs]:
    highs = highspy.Highs()
    for name, value in _OPTIONS.items():
        highs.setOptionValue(name, value)
    # HiGHS keeps a pool for each calling thread, and refuses to run with one of another size.
    highspy.Highs.resetGlobalScheduler(True)
    try:
        yield highs
    finally:
        highspy.Highs.resetGlobalScheduler(True)


def _load_dual_programs(
    highs: highspy.Highs, targets: Floats, regulators: Floats, fit_index: Ints, penalty: float
) -> Floats:
    """Load the duals as one block-diagonal program. Return the factors from row duals to coefficients."""
    row_count, sample_count = regulators.shape
    # Scaling each objective and row to a maximum of one makes the solver's tolerances independent of units.
    target_scales, row_scales = (np.abs(rows).max(axis=1) for rows in (targets, regulators))
    scales = target_scales[fit_index] / np.where(row_scales > 0, row_scales, np.inf)
    target_scales[target_scales == 0], row_scales[row_scales == 0] = 1, 1
    ones, limits = np.ones(targets.size), penalty / row_scales
    header = targets.size, row_count, regulators.size, _ROWWISE, _MAXIMIZE, 0.0
    costs, integrality = (targets / target_scales[:, None]).ravel(), np.zeros(targets.size, dtype=np.int32)
    row_starts = np.arange(0, regulators.size, sample_count, dtype=np.int32)
    column_indices = (fit_index[:, None] * sample_count + np.arange(sample_count)).astype(np.int32).ravel()
    matrix = row_starts, column_indices, (regulators / row_scales[:, None]).ravel()
    highs.passModel(*header, costs, -ones, ones, -limits, limits, *matrix, integrality)
    return scales


def _solve_until_stable(highs: highspy.Highs, scales: Floats, threshold: float) -> Floats:
    coefficients, is_active = np.zeros(len(scales)), np.ones(len(scales), dtype=bool)
    while True:
        highs.run()
        if (status := highs.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
            raise RuntimeError(f"HiGHS could not solve a linear program: {status.name}.")
        coefficients[is_active] = (np.array(highs.getSolution().row_dual) * scales)[is_active]
        dropped = np.flatnonzero(is_active & (np.abs(coefficients) < threshold))
        is_active[dropped] = False
        # Dropping a coefficient that is zero already cannot move the others.
        if not (coefficients[dropped].any() and is_active.any()):
            return coefficients
        for row in dropped.tolist():
            highs.changeRowBounds(row, -np.inf, np.inf)
