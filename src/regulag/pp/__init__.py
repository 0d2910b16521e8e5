"""Preprocessing of counts and single cells. Each function returns new data and does not modify its input."""

from regulag.pp.cells import bin_pseudotime, pseudobulk
from regulag.pp.genes import filter_changing, filter_expressed, normalize

__all__ = ["bin_pseudotime", "filter_changing", "filter_expressed", "normalize", "pseudobulk"]
