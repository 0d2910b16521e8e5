"""Prior edges, and the regulator activities that are estimated from them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from regulag._utils.typing import Columns, Floats, Ints


@dataclass(frozen=True, eq=False)
class Prior:
    """Known or suspected edges. The targets of one regulator are its *regulon*.

    Attributes:
        regulators: The sorted names of the regulators, which need not be measured.
        source: The index in `regulators` of each edge's regulator.
        target: The gene index of each edge's target.
        weight: The confidence in each edge, above 0 and at most 1.
        sign: 1 for activation, -1 for repression and 0 where it is unknown.
    """

    regulators: tuple[str, ...]
    source: Ints
    target: Ints
    weight: Floats
    sign: Ints

    @property
    def regulon_sizes(self) -> Ints:
        """The number of targets of each regulator."""
        return np.bincount(self.source, minlength=len(self.regulators))

    @property
    def signed_weight(self) -> Floats:
        """The weight of each edge, negated for repression."""
        return np.where(self.sign < 0, -self.weight, self.weight)

    def remap_targets(self, index_map: Ints) -> Prior:
        """Renumber the targets by `index_map`, drop those mapped to -1, and sort by source and target."""
        target = index_map[self.target]
        rows = np.lexsort((target, self.source))
        rows = rows[target[rows] >= 0]
        return Prior(self.regulators, self.source[rows], target[rows], self.weight[rows], self.sign[rows])


@dataclass(frozen=True, eq=False)
class RegulatorActivity:
    """The latent activity of each regulator of a `Prior`, in standard deviations of its average target.

    Attributes:
        values: Time points or samples by regulators.
        standard_errors: The standard errors of `values`.
        statistics: One value per regulator: score, fdr, direction, onset, peak_time and n_targets.
    """

    values: Floats
    standard_errors: Floats
    statistics: Columns

    def select_rows(self, rows: Ints) -> RegulatorActivity:
        """Return the activity at the indices `rows`."""
        return replace(self, values=self.values[rows], standard_errors=self.standard_errors[rows])
