"""The preparation steps, notes, time unit and value flags that an AnnData carries in `uns`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from anndata import AnnData

PREPARATION, NOTES, TIME_UNIT = "regulag_preparation", "regulag_notes", "time_unit"
NORMALIZED = "regulag_normalized"
VALUE_TYPE = "regulag_value_type"  # "counts" or "intensities", if the file format determines it
KEYS = PREPARATION, NOTES, TIME_UNIT, NORMALIZED, VALUE_TYPE
# Files that predate the NORMALIZED flag record a step with this prefix, so the text must not change.
_UNFLAGGED_NORMALIZATION_PREFIX = "Normalised raw counts: robust size factors, each count moved"


def get_messages(adata: AnnData, key: str) -> list[str]:
    """Return the messages in `adata.uns[key]`, which h5ad stores as an array and R may pass as a scalar."""
    return [str(message) for message in np.ravel(adata.uns.get(key, []))]


def add_messages(adata: AnnData, key: str, *messages: str) -> None:
    """Append `messages` to a copy of `adata.uns[key]`, since the caller's data may share the list."""
    if messages:
        adata.uns[key] = list(dict.fromkeys([*get_messages(adata, key), *messages]))


def is_normalized(adata: AnnData) -> bool:
    """Return whether regulag normalised the values of `adata`."""
    return bool(adata.uns.get(NORMALIZED)) or any(
        step.startswith(_UNFLAGGED_NORMALIZATION_PREFIX) for step in get_messages(adata, PREPARATION)
    )


def copy_provenance(adata: AnnData) -> dict[str, object]:
    """Return the entries of `adata.uns` that derived data inherits."""
    entries = {key: get_messages(adata, key) for key in (PREPARATION, NOTES)}
    labels = {key: str(adata.uns.get(key) or "") for key in (TIME_UNIT, VALUE_TYPE)}
    inherited = entries | labels | {NORMALIZED: is_normalized(adata)}
    return {key: value for key, value in inherited.items() if value}
