"""dynGENIE3: GENIE3 on each target's rate of production, which is its slope plus its decay."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from regulag._utils.typing import Floats
from regulag.methods.base import Findings, parameter
from regulag.methods.baselines.genie3 import MAX_FEATURES_HELP, Genie3
from regulag.parallel import Runner
from regulag.timecourse import TimeCourse


@dataclass(frozen=True, kw_only=True)
class DynGenie3(Genie3):
    """Random forests on slope plus decay, from the levels one time earlier."""

    min_transitions = 3
    citation = "Huynh-Thu and Geurts (2018), Scientific Reports 8:3384"
    lag = 1

    max_features: Literal["sqrt", "all"] = parameter("all", MAX_FEATURES_HELP)
    decay: float | None = parameter(
        None, "Decay rate of every gene, per unit of time. By default it is estimated per gene.", low=0
    )

    def run(self, time_course: TimeCourse, runner: Runner) -> Findings:
        """Fit a forest to the slope plus decay of each target of `time_course`, on `runner`."""
        decay = _estimate_decay_rates(time_course)
        if self.decay is not None:
            decay[:] = self.decay
        earlier = np.flatnonzero(np.diff(time_course.series) == 0)
        levels = time_course.values[earlier]
        slopes = (time_course.values[earlier + 1] - levels) / np.diff(time_course.times)[earlier, None]
        findings = self.fit(time_course, runner, levels, slopes + decay * levels)
        return replace(findings, genes={"decay": decay})


def _estimate_decay_rates(time_course: TimeCourse) -> Floats:
    """Return each gene's fastest exponential decay from the maximum of a series to its minimum.

    As in the original, genes decay towards the lowest value in the data. Its floor of 1e-6 is here a
    fraction of the data's range, so that units have no effect.
    """
    values = time_course.values
    levels = np.maximum((values - values.min()) / (np.ptp(values) or 1), 1e-6)
    rates = np.zeros(len(time_course.genes))
    for rows in time_course.series_rows:
        logs, times = np.log(levels[rows]), time_course.times[rows]
        duration = np.abs(times[logs.argmax(axis=0)] - times[logs.argmin(axis=0)])
        rates = np.maximum(rates, np.ptp(logs, axis=0) / np.where(duration > 0, duration, np.inf))
    return rates
