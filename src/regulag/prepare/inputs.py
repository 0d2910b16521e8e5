"""Stage 1: read every input. No later stage opens a file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from regulag import priors
from regulag._utils.formatting import format_names
from regulag._utils.typing import Ints
from regulag.design.sample_design import to_column_list
from regulag.io.annotation import annotate_genes
from regulag.io.expression.reader import to_anndata
from regulag.io.gene_lists import match_genes, read_listed_genes
from regulag.io.networks.reader import to_network
from regulag.network import Network
from regulag.network.gene_matching import GeneMatcher, get_gene_ids
from regulag.prepare.options import DataOptions
from regulag.prepare.resources import is_regulon_name, resolve_regulons
from regulag.prepare.steady_state import read_steady_state


@dataclass(frozen=True, eq=False)
class Inputs:
    """The inputs in memory.

    Attributes:
        adata: Samples or cells by genes, with the sample sheet in `obs`.
        steady_state: Dense samples without times, with the genes of `adata`.
        regulators: Gene indices, or None for all genes.
        targets: Gene indices, or None for all genes.
        prior: The prior network, with the genes of `adata` under their names there.
        prior_name: The name of the resource or file that `prior` came from.
        resources: The name, version, citation and terms of each built-in resource that was used.
        has_builtin_regulators: Whether `regulators` comes from the option `organism`.
        has_sheet: Whether a sample sheet was provided.
        is_annotated: Whether an annotation named the genes and set `adata.var["gene_id"]`.
        notes: Warnings about the gene lists and the steady state.
    """

    adata: AnnData
    steady_state: AnnData | None
    regulators: Ints | None
    targets: Ints | None
    prior: Network | None
    prior_name: str | None
    resources: tuple[dict[str, str], ...]
    has_builtin_regulators: bool
    has_sheet: bool
    is_annotated: bool
    notes: tuple[str, ...]


def load_inputs(data: Any, options: DataOptions) -> Inputs:
    """Read `data` and the inputs that `options.read` names, and match their genes."""
    sources, adata = options.read, _load_expression(data, options)
    genes, read_options = adata.var_names, sources.read_options or {}
    listed = None if sources.regulators is None else read_listed_genes(sources.regulators, adata, "regulator")
    regulators, regulator_notes = None if listed is None else _find_measured(listed, adata), []
    targets, target_notes = match_optional_genes(sources.targets, adata, "target")
    steady_state, steady_notes = read_steady_state(
        sources.steady_state, adata, sources.layer, read_options.get("knockouts", False), sources.annotation
    )
    organism = None if sources.organism is None else priors.get_organism(sources.organism)
    resources, has_builtin_regulators = [], organism is not None and regulators is None
    if organism is not None and regulators is None:
        names = priors.load_regulators(organism.name)
        regulators, resources = match_genes(names, adata, "regulator")[0], [organism.regulators.describe()]
        regulator_notes = [
            f"The data has {len(regulators):,} of the {len(names):,} {organism.name} regulators."
        ]

    prior_source = (
        organism.default_regulons if organism is not None and sources.prior is None else sources.prior
    )
    prior = prior_name = None
    if prior_source is not None and prior_source is not False:
        prior = to_network(
            resolve_regulons(prior_source, sources.organism),
            known_genes=genes,
            known_regulators=None if regulators is None else genes[regulators],
            known_gene_ids=get_gene_ids(adata.var),
        )
        resources += [entry for entry in prior.info.get("resources", []) if entry not in resources]
        prior_name = (
            Path(prior_source).name if isinstance(prior_source, str | os.PathLike) else "user network"
        )
        if is_regulon_name(prior_source):
            prior_name = prior.info["resources"][0]["name"]
        if regulators is not None and has_builtin_regulators:  # regulons also name cofactors
            regulators = np.union1d(regulators, np.flatnonzero(genes.isin(prior.called["source"])))
    if listed is not None:
        prior, regulator_notes = _restrict_prior(prior, listed, adata, regulators)
    return Inputs(
        adata=adata,
        steady_state=steady_state,
        regulators=regulators,
        targets=targets,
        prior=prior,
        prior_name=prior_name,
        resources=tuple(resources),
        has_builtin_regulators=has_builtin_regulators,
        has_sheet=read_options.get("samples", sources.samples) is not None,
        is_annotated=sources.annotation is not None,
        notes=(*steady_notes, *regulator_notes, *target_notes),
    )


def _find_measured(names: pd.Index, adata: AnnData) -> Ints:
    indices = GeneMatcher(adata.var_names, get_gene_ids(adata.var)).find_indices(names)
    return np.unique(indices[indices >= 0])


def _restrict_prior(
    prior: Network | None, listed: pd.Index, adata: AnnData, measured: Ints | None
) -> tuple[Network | None, list[str]]:
    """Keep the regulons of the `listed` regulators, which need not be `measured`, and note absent names."""
    if prior is not None:
        unmeasured = pd.Index(prior.edges["source"].unique()).difference(adata.var_names)
        indices = GeneMatcher(unmeasured, None).find_indices(listed)
        kept = unmeasured[indices[indices >= 0]].append(adata.var_names[measured])
        prior = replace(prior, edges=prior.edges[prior.edges["source"].isin(kept)])
        if (indices >= 0).any():
            listed = listed[indices < 0]
            if not len(_find_measured(listed, adata)):
                return prior, [f"These regulators are absent from the data: {format_names(listed)}."] * bool(
                    len(listed)
                )
    return prior, match_genes(listed, adata, "regulator")[1]


def _load_expression(data: Any, options: DataOptions) -> AnnData:
    sources = options.read
    keywords = {"samples": sources.samples, **(sources.read_options or {})}
    if sources.steady_state is not None:
        keywords.pop("knockouts", None)  # it describes the steady state
    if isinstance(keywords["samples"], Mapping):  # a recorded sheet, which has the data's sample names
        keywords |= {"samples": pd.DataFrame(keywords["samples"]), "sample_names": None}
    label_columns = [*to_column_list(options.design.series), *to_column_list(options.design.batch)]
    time_columns = to_column_list(options.design.time)
    adata = to_anndata(data, layer=sources.layer, time=time_columns, series=label_columns, **keywords)
    return adata if sources.annotation is None else annotate_genes(adata, sources.annotation)


def match_optional_genes(source: Any, adata: AnnData, role: str) -> tuple[Ints | None, list[str]]:
    """Return `match_genes(source, adata, role)`, or no indices and no notes if `source` is None."""
    return (None, []) if source is None else match_genes(source, adata, role)
