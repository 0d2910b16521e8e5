"""The public data that the vignettes and benchmarks use.

Each loader reads from `folder`, or otherwise from the directory `REGULAG_DATA`. If neither is set, it
downloads its files once, from a pinned commit of a public repository, and verifies their checksums.
"""

from regulag.datasets.dataset import Dataset
from regulag.datasets.experiments import (
    beeline,
    cryptococcus,
    dentate_gyrus,
    genome_scale,
    irma,
    microarray,
    sos,
    sos_steady_state,
)
from regulag.datasets.files import path
from regulag.datasets.simulated import dream3, dream4, gnw

__all__ = [
    "Dataset",
    "beeline",
    "cryptococcus",
    "dentate_gyrus",
    "dream3",
    "dream4",
    "genome_scale",
    "gnw",
    "irma",
    "microarray",
    "path",
    "sos",
    "sos_steady_state",
]
