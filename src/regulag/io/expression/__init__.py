"""Expression data in files and tables."""

from regulag.io.expression.reader import read
from regulag.io.expression.writer import write

__all__ = ["read", "write"]
