"""Networks in files, tables and AnnData objects."""

from regulag.io.networks.arrow import load
from regulag.io.networks.reader import read_network
from regulag.io.networks.writer import FORMATS, resolve_format, write_network

__all__ = ["FORMATS", "load", "read_network", "resolve_format", "write_network"]
