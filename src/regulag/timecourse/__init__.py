"""The validated expression data that a method receives."""

from regulag.timecourse.model import SteadyState, TimeCourse
from regulag.timecourse.regulons import Prior, RegulatorActivity

__all__ = ["Prior", "RegulatorActivity", "SteadyState", "TimeCourse"]
