"""Networks in the formats of other tools."""

from regulag.io.exports.edge_lists import to_decoupler, to_pyscenic

__all__ = ["to_decoupler", "to_pyscenic"]
