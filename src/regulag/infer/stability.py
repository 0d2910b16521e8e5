"""The selection frequency of each edge over refits on subsets of the data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from regulag.errors import InputError
from regulag.methods.base import Findings
from regulag.network import Network
from regulag.network.pair_keys import encode_pairs
from regulag.timecourse import TimeCourse
from regulag.timecourse.splits import is_resampled_by_series, resample_time_course


def add_stability(
    net: Network,
    refit: Callable[[TimeCourse, int], Findings],
    time_course: TimeCourse,
    n_refits: int,
    seed: int,
) -> Network:
    """Return `net` with the column `stability`: the fraction of refits that call each edge.

    Args:
        net: The network from all of the data.
        refit: Runs the method on a subset of the data, given the subset and its index.
        time_course: The data that `net` was inferred from.
        n_refits: The number of subsets.
        seed: The seed of the subsets.
    """
    genes = pd.Index(net.genes)
    source, target = (genes.get_indexer(net.edges[end]) for end in ("source", "target"))
    pairs = pd.Index(encode_pairs(source, target, len(genes)))
    call_counts, errors = np.zeros(len(pairs)), []
    for index in range(n_refits):
        try:
            subset = resample_time_course(time_course, np.random.default_rng([seed, index]))
            findings = refit(subset, index)
        except InputError as error:
            errors.append(error)
            continue
        edges, indices = findings.edges, genes.get_indexer(pd.Index(subset.genes + findings.added_genes))
        keys = encode_pairs(indices[edges["source"]], indices[edges["target"]], len(genes))
        call_counts += pairs.isin(keys[edges["called"].astype(bool)])

    fit_count = n_refits - len(errors)
    if fit_count < 2:
        raise InputError(
            f"The design is too short for stability={n_refits}: {len(errors)} refits failed with a fifth of "
            f"the data omitted. Run without stability. The first error was: {errors[0]}"
        )
    unit = "series" if is_resampled_by_series(time_course) else "times"
    note = f"Stability is the fraction of {fit_count} refits that call the edge, each without a fifth of the "
    note += f"{unit if time_course.has_times else 'samples'}."
    if errors:
        note += f" Another {len(errors)} had too little data to fit."
    info = net.info | {"notes": [*net.info.get("notes", []), note]}
    return replace(net, edges=net.edges.assign(stability=call_counts / fit_count), info=info)
