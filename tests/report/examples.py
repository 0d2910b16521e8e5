"""Synthetic networks and `rl.tl` results for the report's tests and benchmark."""

import numpy as np
import pandas as pd

import regulag as rl
from tests.designs import build_test_anndata, simulate_autocorrelated

TIMES = [0.0, 10, 20, 40, 80]
SMALL_GENES = [
    "lexA",
    "recN",
    "recA",
    "sulA",
    "crp",
    "SEPT2",
    "=SUM(A1)",
    "2310009E13",
    "a,b",
    "idle",
    "NFKB",
]
# source, target, score, called, sign, delay, delay_lower, delay_upper, effect, in_prior, contradicts_prior
SMALL_EDGES = [
    ("crp", "lexA", 0.99, True, 1, 10, 0, 10, 0.5, False, False),
    ("lexA", "recN", 0.95, True, -1, 20, 10, 40, -1.5, True, False),
    ("lexA", "recA", 0.9, True, 1, 10, 0, 10, 0.25, True, True),
    ("NFKB", "SEPT2", 0.8, True, 1, 40, 20, 80, 2.0, True, False),
    ("lexA", "sulA", 0.4, False, -1, 20, 10, 40, -0.75, True, False),
    ("crp", "=SUM(A1)", 0.3, False, 0, 10, 0, 10, 0.0, False, False),
    ("crp", "2310009E13", 0.2, False, 1, 10, 0, 10, 0.1, False, False),
    ("crp", "a,b", 0.1, False, -1, 10, 0, 10, -0.1, False, False),
]
ACTIVITY = {"lexA": [0, -1, -2, -2, -1, 0, 0, 0, 0, 0], "NFKB": [0, 0, 1, 3, 2, 0, 0, 1, 2, 1]}


def build_small_data():
    """Counts of every gene but the complex NFKB, in two series with two replicates."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(50, 500, (20, 10)) * np.linspace(0.5, 2, 20)[:, None])
    data = build_test_anndata(
        counts.astype(float), np.tile(np.repeat(TIMES, 2), 2), np.repeat(["UV", "dark"], 10)
    )
    data.var_names = SMALL_GENES[:-1]
    return data


def build_small_network():
    names = "source target score called sign delay delay_lower delay_upper effect in_prior contradicts_prior"
    columns = dict(zip(names.split(), map(list, zip(*SMALL_EDGES, strict=True)), strict=True))
    columns |= {end: list(map(SMALL_GENES.index, columns[end])) for end in ("source", "target")}
    columns |= {name: np.array(columns[name], float) for name in ("delay_lower", "delay_upper")}
    gene_table = pd.DataFrame(
        {
            "regulator_evidence": [9.0, 6.0, 1.0],
            "regulator_fdr": [0.001, 0.05, 0.6],
            "direction": [-1.0, 1.0, 1.0],
            "onset": [10.0, 20.0, np.nan],
            "peak_time": [20.0, 40.0, np.nan],
            "n_prior_targets": [3, 1, 0],
        },
        index=pd.Index(["lexA", "NFKB", "crp"], name="gene"),
    )
    info = {
        "activity": {
            "regulators": list(ACTIVITY),
            "series": ["UV"] * 5 + ["dark"] * 5,
            "times": TIMES * 2,
            "values": list(ACTIVITY.values()),
            "standard_errors": [[0.5] * 10] * 2,
        },
        "fitted": {"edges_by_null": 4},
        "resources": [{"name": "ToyDB", "version": "3", "citation": "Doe et al. 2020", "terms": "CC0"}],
    }
    attributes = {"method": "kinetic", "time_unit": "min", "gene_table": gene_table, "info": info}
    return rl.Network.from_columns(SMALL_GENES, columns | {"model_shape": 1.0}, **attributes)


def build_analyses():
    """The tables of `compare_conditions`, `cross_validate` and `predict_knockout`, by keyword."""
    genes = pd.Index(["recN", "SEPT2", "2310009E13"], name="gene")
    differences = pd.DataFrame(
        {"effect": [2.0, -1.0, 0.1], "pvalue": [1e-5, 0.01, 0.7], "fdr": [3e-5, 0.015, 0.7], "onset": 20.0},
        genes,
    )
    regulators = differences.set_axis(pd.Index(["lexA", "NFKB", "crp"], name="regulator")).iloc[::2]
    errors = {"network": 0.6, "no_regulators": 0.8, "persistence": 0.9, "mean_profile": 1.0}
    total = pd.DataFrame([errors | {"gain": 0.4375, "gain_lower": 0.3, "gain_upper": 0.55}])
    knockout = pd.DataFrame(
        [(-5.0, -5.0, -5.0, True), (2.0, 1.5, 3.0, False), (-0.5, -1.0, 0.25, False)],
        pd.Index(["lexA", "recN", "SEPT2"], name="gene"),
        ["change", "lower", "upper", "perturbed"],
    )
    return {
        "conditions": {"genes": differences, "regulators": regulators},
        "validation": {"genes": pd.DataFrame(errors | {"gain": [0.5, 0.2, -0.1]}, genes), "total": total},
        "knockout": knockout,
    }


def format_ensembl_id(index):
    return f"ENSMUSG{index:011}.26"


def build_genome(gene_count=15_000, regulator_count=20):
    """Return a network with 1,000 called edges, and its data. Every regulator is paired with every target.

    A target's scores fall with its index and with the regulator's, so the last pairs rank lowest.
    """
    source, target = np.divmod(
        np.arange(regulator_count * (gene_count - regulator_count)), gene_count - regulator_count
    )
    rng = np.random.default_rng(0)
    score = 1 / ((1 + source / 4) * (1 + target / 50)) * rng.uniform(0.9, 1, len(source))
    columns = {
        "source": source,
        "target": target + regulator_count,
        "score": score,
        "called": score >= np.sort(score)[-1000],
        "sign": rng.choice([-1, 1], len(source)),
        "delay": 2.0,
        "delay_lower": 0.0,
        "delay_upper": 2.0,
        "effect": score.round(2),
    }
    data = simulate_autocorrelated(4, 6, n_genes=gene_count)
    data.var_names = list(map(format_ensembl_id, range(gene_count)))
    return rl.Network.from_columns(list(data.var_names), columns, method="kinetic", time_unit="h"), data
