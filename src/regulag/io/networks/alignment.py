"""Renaming of a prior's or a reference's genes to those of the data."""

from dataclasses import replace
from typing import Any

from regulag.design.column_names import format_gene_name
from regulag.io.networks.edges import from_edges
from regulag.io.networks.roles import list_name_columns
from regulag.network import Network
from regulag.network.gene_matching import GENE_ID_SEPARATOR, GeneMatcher, get_gene_ids


def align_gene_names(net: Network, matcher: GeneMatcher) -> Network:
    """Return `net` with its genes renamed to those of `matcher`. Unmatched genes keep their names.

    Edges that become duplicates are merged.
    """
    if not matcher.genes:
        return net
    matches = matcher.map_names(net.genes)
    if len(matches) < len(net.genes):
        matches = _match_synonyms(net, matcher) | matches
    if all(old == new for old, new in matches.items()):
        return net
    new_names = {name: matches.get(name, name) for name in net.genes}

    def rename_all(names: list[str] | None) -> Any:
        return None if names is None else list(dict.fromkeys(matches.get(name, name) for name in names))

    endpoints = {role: net.edges[role].map(new_names).astype(str) for role in ("source", "target")}
    edges, genes = net.edges.assign(**endpoints), rename_all(net.genes)
    if len(genes) < len(net.genes):
        merged = from_edges(edges[["source", "target", "score", "called", "sign"]], directed=True).edges
        others = edges.drop(columns=["score", "called", "sign"]).drop_duplicates(["source", "target"])
        edges = merged.drop(columns=["lag", "delay"]).merge(others, how="left", on=["source", "target"])
    gene_table = None if net.gene_table is None else net.gene_table.rename(index=new_names)
    return replace(
        net,
        edges=edges,
        genes=genes,
        candidate_regulators=rename_all(net.candidate_regulators),
        candidate_targets=rename_all(net.candidate_targets),
        gene_table=None if gene_table is None else gene_table[~gene_table.index.duplicated()],
    )


def _match_synonyms(net: Network, matcher: GeneMatcher) -> dict[str, str]:
    """Match genes by their other names: a column such as `TF_name` next to `TF_ID`, or `gene_id`."""
    synonym_maps = []
    if (gene_ids := get_gene_ids(net.gene_table)) is not None:
        synonym_maps.append(gene_ids.dropna().astype(str).str.replace(GENE_ID_SEPARATOR, "|").to_dict())
    for role in ("source", "target"):
        for column in list_name_columns(net.edges.drop(columns=role), role):
            pairs = net.edges[[role, column]].dropna().drop_duplicates()
            if pairs[role].is_unique:  # Otherwise the column describes the edge, not the gene.
                synonym_maps.append(dict(zip(pairs[role], map(format_gene_name, pairs[column]), strict=True)))
    matches: dict[str, str] = {}
    for synonyms in synonym_maps:
        genes = matcher.map_names(synonyms.values())
        matches |= {name: genes[synonym] for name, synonym in synonyms.items() if synonym in genes}
    return matches
