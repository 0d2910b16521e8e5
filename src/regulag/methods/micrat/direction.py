"""MICRAT's edge orientation, by conditional relative average entropy plus lagged information."""

import numpy as np

from regulag._utils.typing import Array, Bools, Columns, Floats, Ints
from regulag.errors import InputError
from regulag.methods.micrat.entropy import compute_binary_information, compute_crae
from regulag.stats.gaussian import compute_information, standardize_rows
from regulag.timecourse import TimeCourse

MIN_LAGGED_PAIRS = 3
_DECIMALS = 10  # values that agree to this many decimals are tied
_VALUE_CHUNK_SIZE = 2**18


class EdgeOrienter:
    """Each gene as rows: at all samples, and at the earlier and later end of each lagged pair of times.

    Args:
        time_course: The prepared data.
        lag: The lag of the time-series mutual information, in sampling steps.
        z_threshold: The minimum absolute z-score that is binarised to 1.
        binarize_lagged: Compute the time-series mutual information from the binarised values.
    """

    def __init__(self, time_course: TimeCourse, lag: int, z_threshold: float, binarize_lagged: bool) -> None:
        earlier, later = time_course.lagged(lag)
        if len(later) < MIN_LAGGED_PAIRS:
            raise InputError(
                f"micrat needs {MIN_LAGGED_PAIRS} times at least lag={lag} steps of {time_course.step:g} "
                f"into their series, and the data has {len(later)} such usable transitions. "
                + ("Lower lag, or add times." if lag > 1 else "Add times or conditions.")
            )
        magnitude = np.abs(time_course.samples).max(axis=0)  # so that no choice of units overflows
        parts = [values / magnitude for values in (time_course.samples, earlier, later)]
        z_scores = (np.abs(values - parts[0].mean(axis=0)) / parts[0].std(axis=0) for values in parts)
        self.binarized = [np.ascontiguousarray((z.round(_DECIMALS) >= z_threshold).T) for z in z_scores]
        self.standardized = [standardize_rows(values) for values in parts]
        self.binarize_lagged = binarize_lagged


def orient_pairs(orienter: EdgeOrienter, source: Ints, target: Ints) -> Columns:
    """Return `direction`, `forward`, `sign` and `correlation` of each pair of `source` and `target`.

    `orienter` holds the standardised and the binarised values of all genes.
    """
    standardized, earlier, later = orienter.standardized
    binarized, earlier_binarized, later_binarized = orienter.binarized

    def score_direction(x: Ints, y: Ints) -> tuple[Floats, Floats]:
        """Return the criteria for x -> y, in order of precedence, and the lagged correlation."""
        correlation = _dot_row_pairs(earlier, later, x, y)
        lagged = gaussian = compute_information(correlation)
        if orienter.binarize_lagged:
            lagged = compute_binary_information(*_count_frequencies(earlier_binarized, later_binarized, x, y))
        total = compute_crae(*_count_frequencies(binarized, binarized, x, y)) + lagged
        # Gene indices are derived from the values, so the data also breaks the last tie.
        return np.stack([total, lagged, gaussian, y]), correlation

    (forward, correlation), (backward, _) = score_direction(source, target), score_direction(target, source)
    margins = (forward - backward).round(_DECIMALS - 1)
    deciding = margins[np.argmax(margins != 0, axis=0), np.arange(len(source))]
    return {
        "direction": margins[0],
        "forward": deciding > 0,
        "sign": np.sign(correlation.round(_DECIMALS)).astype(np.int8),
        "correlation": _dot_row_pairs(standardized, standardized, source, target),
    }


def _dot_row_pairs(first: Array, second: Array, x: Ints, y: Ints) -> Floats:
    """Return the dot product of row x of `first` and row y of `second`, for each pair."""
    size = max(1, _VALUE_CHUNK_SIZE // first.shape[1])
    chunks = (slice(start, start + size) for start in range(0, max(len(x), 1), size))
    return np.concatenate([np.einsum("ij,ij->i", first[x[c]], second[y[c]], dtype=float) for c in chunks])


def _count_frequencies(first: Bools, second: Bools, x: Ints, y: Ints) -> tuple[Floats, Floats, Floats]:
    both = _dot_row_pairs(first, second, x, y) / first.shape[1]
    return first.mean(axis=1)[x], second.mean(axis=1)[y], both
