"""The fitted kinetic model, which a `Network` stores in the columns named `model_*`.

    dy/dt = decay * (clip(baseline + sum of weights @ (H(u(t - delay)) - H(u at baseline)), lower, upper) - y)

The input u of a regulator is `(x - input_lower) / input_scale`, where x is its expression or its inferred
activity. So u is 0 for a knock-out and 1 at the mean of x. H(u) is a vector of three Hill functions.
The stored weights are fractions of `upper - lower`, so that the edge table does not depend on the unit of y.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from regulag._utils.typing import Bools, Floats, Ints
from regulag.errors import InputError
from regulag.network import Network

DEFAULT_EFFECT = 0.3  # the assumed size of an effect that was not estimated, in standard deviations
HALF_SATURATIONS = np.array([0.5, 1.0, 2.0])
WEIGHT_COLUMNS = ("model_weight_low", "model_weight_mid", "model_weight_high")
_EDGE_COLUMNS = ("model_probability", "model_weight_std", *WEIGHT_COLUMNS)
_GENE_FIELDS = (
    *("baseline", "lower", "upper", "noise_std"),
    *("input_baseline", "input_lower", "input_upper", "input_scale"),
)
_GENE_COLUMNS = (
    "decay",
    "model_uses_activity",
    "model_was_knocked_out",
    *(f"model_{name}" for name in _GENE_FIELDS),
)


def compute_shapes(inputs: Floats) -> Floats:
    """Return the Hill functions (coefficient 2) of `inputs`, along a new last axis."""
    squares = np.maximum(inputs, 0)[..., None] ** 2
    return squares / (squares + HALF_SATURATIONS**2)


def has_model(net: Network) -> bool:
    """Return whether `net` stores a fitted model."""
    table = net.gene_table
    return table is not None and set(_GENE_COLUMNS) <= set(table) and set(_EDGE_COLUMNS) <= set(net.edges)


@dataclass(frozen=True, eq=False, kw_only=True)
class KineticModel:
    """The parameters of the equation above, on the scale of the prepared values.

    Attributes:
        genes: The genes of the model, which index the per-gene arrays.
        is_regulator: Whether each gene was a candidate regulator.
        is_target: Whether each gene was a candidate target.
        uses_activity: Whether a regulator's input is an inferred activity, which its mRNA does not affect.
        was_knocked_out: Whether a knock-out of each gene was part of the inference.
        decay: Each gene's decay rate.
        baseline: Each gene's mean at the first time of the series or, if any regulator uses an
            activity, over all times. NaN without expression values.
        lower: The lower bound of each gene's level.
        upper: The upper bound of each gene's level.
        noise_std: The standard deviation of one measurement of each gene.
        input_baseline: As `baseline`, for x.
        input_lower: The value of x that stands for a knock-out.
        input_upper: The upper bound of x.
        input_scale: The mean of x minus `input_lower`.
        source: Each edge's regulator.
        target: Each edge's target.
        delay: Each edge's delay.
        probability: The probability that each edge transmits a change.
        weights: Edges by shapes: the mean weights, given that the edge transmits a change.
        weight_std: The standard deviation of an error that an edge's weights share.
    """

    genes: pd.Index
    is_regulator: Bools
    is_target: Bools
    uses_activity: Bools
    was_knocked_out: Bools
    decay: Floats
    baseline: Floats
    lower: Floats
    upper: Floats
    noise_std: Floats
    input_baseline: Floats
    input_lower: Floats
    input_upper: Floats
    input_scale: Floats
    source: Ints
    target: Ints
    delay: Floats
    probability: Floats
    weights: Floats
    weight_std: Floats

    @classmethod
    def from_network(cls, net: Network) -> Self:
        """Read the model in `net`, or raise an `InputError` if it has none."""
        if net.gene_table is None or not has_model(net):
            raise InputError(
                f"The network (method={net.method!r}) stores no fitted model: it comes from another method, "
                "an earlier version of regulag, or a format that omits the model. Rerun infer with "
                "method='kinetic', and save the network as .parquet."
            )
        table, edges = net.gene_table, net.edges[net.edges["model_probability"] > 0]
        source, target = (table.index.get_indexer(pd.Index(edges[end])) for end in ("source", "target"))
        # The row order of a stored table must not affect the random draws.
        order = np.lexsort((source, target))
        edges, ranges = (
            edges.iloc[order],
            (table["model_upper"] - table["model_lower"]).to_numpy()[target[order]],
        )
        return cls(
            genes=table.index,
            is_regulator=table["model_input_scale"].notna().to_numpy(),
            is_target=table["decay"].notna().to_numpy(),
            uses_activity=table["model_uses_activity"].to_numpy(bool),
            was_knocked_out=table["model_was_knocked_out"].to_numpy(bool),
            decay=table["decay"].to_numpy(float),
            **{name: table[f"model_{name}"].to_numpy(float) for name in _GENE_FIELDS},
            source=source[order],
            target=target[order],
            delay=np.nan_to_num(edges["delay"].to_numpy(float)),
            probability=edges["model_probability"].to_numpy(float),
            weights=edges[list(WEIGHT_COLUMNS)].to_numpy(float) * ranges[:, None],
            weight_std=edges["model_weight_std"].to_numpy(float) * ranges,
        )

    def scale_inputs(self, values: Floats) -> Floats:
        """Convert `values` of x, with genes on the last axis, to inputs u. Other genes get 0."""
        return np.nan_to_num(np.maximum((values - self.input_lower) / self.input_scale, 0))
