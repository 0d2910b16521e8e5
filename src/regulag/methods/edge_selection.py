"""Select the pairs that a result lists: all of a small problem, and the top-ranked of a large one."""

from collections.abc import Iterable

import numpy as np

from regulag._utils.limits import MAX_LISTED_PAIRS
from regulag._utils.typing import Array, Columns, Ints
from regulag.timecourse import TimeCourse

_MIN_EDGES_PER_TARGET = 50


def select_edges(
    time_course: TimeCourse, targets: Ints, *, score: Array, called: Array, **others: Array
) -> Columns:
    """Convert matrices of `targets` by `time_course.regulators` to edge columns, without self-edges.

    Above `MAX_LISTED_PAIRS` candidates, each target keeps only its called and its top-ranked edges.

    Args:
        time_course: The prepared data.
        targets: The gene index of each row.
        score: The score of each pair. Higher is better.
        called: Whether each pair is called.
        **others: Further columns, as matrices of the same shape.
    """
    is_listed = is_candidate = targets[:, None] != time_course.regulators
    max_count = max(_MIN_EDGES_PER_TARGET, MAX_LISTED_PAIRS // len(time_course.targets))
    if time_course.n_pairs > MAX_LISTED_PAIRS and max_count < len(time_course.regulators):
        best = np.argpartition(np.where(is_candidate, -score, np.inf), max_count - 1, axis=1)[:, :max_count]
        is_listed = called.astype(bool)
        np.put_along_axis(is_listed, best, True, axis=1)
    rows, columns = np.nonzero(is_listed & is_candidate)
    matrices = {"score": score, "called": called, **others}
    edges = {name: matrix[rows, columns] for name, matrix in matrices.items()}
    return {"source": time_course.regulators[columns], "target": targets[rows], **edges}


def format_empty_network_note(cause: str, fix: str) -> str:
    """Return the note for a result without called edges, from its `cause` and the suggested `fix`."""
    return f"No edge is called: {cause}. The ranking is still valid. {fix} to call more."


def concatenate_blocks(blocks: Iterable[Columns]) -> Columns:
    """Concatenate the results of blocks, column by column.

    Args:
        blocks: At least one result. All have the same columns.
    """
    results = list(blocks)
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}
