"""Published regulator lists and regulons by organism.

Each file is read from the directory `REGULAG_DATA` if that is set. Otherwise it is downloaded once, from a
pinned commit of a public repository, and its checksum is verified.
"""

from regulag.priors.catalog import REGULON_NAMES, get_organism
from regulag.priors.loaders import load_regulators, load_regulons

__all__ = ["REGULON_NAMES", "get_organism", "load_regulators", "load_regulons"]
