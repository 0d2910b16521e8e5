"""Accuracy on eight real time courses, beside peers: `python -m benchmarks.accuracy_real --help`."""

from functools import partial

import click
import numpy as np
import pandas as pd
from anndata import AnnData

import regulag as rl
from benchmarks import real_sets
from benchmarks.common import print_table
from benchmarks.peers import run_inferelator
from benchmarks.real_sets import RealSet

SETS = (
    "bsubtilis",
    "ecoli",
    "yeast_stress",
    "yeast_cell_cycle",
    "arabidopsis_nitrogen",
    "human_dexamethasone",
)
DRIVERS = {
    "human_dexamethasone": ("human", ["NR3C1"]),
    "mouse_lipid_a": ("mouse", ["Rela", "Nfkb1", "Rel"]),
    "mouse_liver_diet": ("mouse", ["Clock", "Bmal1", "Arntl", "Npas2"]),
}
SHUFFLE_COUNT = 10


def to_edges(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.rename_axis(index="source", columns="target").stack().rename("score").reset_index()


def predict_kinetic(data: RealSet, prior: pd.DataFrame | None, regulators: list[str]) -> pd.DataFrame:
    return rl.infer(AnnData(data.expression, data.samples), prior=prior, regulators=regulators).edges


def predict_genie3(data: RealSet, prior: None, regulators: list[str]) -> pd.DataFrame:
    return rl.infer(
        AnnData(data.log_expression), "genie3", regulators=regulators, targets=data.scored_targets, n_trees=30
    ).edges


def predict_inferelator(data: RealSet, prior: pd.DataFrame, regulators: list[str]) -> pd.DataFrame:
    return to_edges(
        run_inferelator(data.log_expression, data.samples, prior, regulators, data.scored_targets)[0]
    )


def run_ulm(expression: pd.DataFrame, prior: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    import decoupler

    weight = prior["sign"].replace(0, 1) if "sign" in prior else 1.0
    return decoupler.mt.ulm(expression, prior[["source", "target"]].assign(weight=weight), tmin=3)


def predict_ulm(data: RealSet, prior: pd.DataFrame, regulators: list[str]) -> pd.DataFrame:
    """Score each gene by its absolute correlation with decoupler's activity."""
    centred = data.log_expression - data.log_expression.mean()
    activity = run_ulm(centred, prior)[0]
    return to_edges(((activity - activity.mean()) / activity.std()).T.dot(centred / centred.std()).abs())


def predict_regulon_size(data: RealSet, prior: pd.DataFrame, regulators: list[str]) -> pd.DataFrame:
    sizes = prior["source"].value_counts()
    return to_edges(
        pd.DataFrame(np.outer(sizes, np.ones(data.expression.shape[1])), sizes.index, data.expression.columns)
    )


def predict_prior(data: RealSet, prior: pd.DataFrame, regulators: list[str]) -> pd.DataFrame:
    return prior.assign(score=1.0)


WITH_PRIOR = {"kinetic": predict_kinetic, "inferelator": predict_inferelator, "ulm": predict_ulm}
PROTOCOLS = {
    "held-out": (real_sets.score_held_out_targets, WITH_PRIOR | {"size": predict_regulon_size}),
    "binding": (real_sets.score_binding_prior, WITH_PRIOR | {"prior": predict_prior}),
    "no-prior": (real_sets.score_without_prior, {"kinetic": predict_kinetic, "genie3": predict_genie3}),
}


def rank_drivers(name: str) -> dict[str, object]:
    """Rank the known driver under CollecTRI, and count the shuffled priors that report any regulator."""
    data, (organism, drivers) = RealSet.load(name), DRIVERS[name]
    adata, prior = (
        AnnData(data.expression, data.samples),
        rl.priors.load_regulons("collectri", organism).edges,
    )
    table, rng = rl.tl.estimate_activity(adata, organism=organism).var, np.random.default_rng(100)
    report_count = 0
    for _ in range(SHUFFLE_COUNT):
        shuffled = prior.assign(target=rng.permutation(prior["target"])).drop_duplicates(["source", "target"])
        report_count += int((rl.tl.estimate_activity(adata, shuffled).var["fdr"] <= 0.1).any())
    values = rl.pp.normalize(adata).to_df() if name.startswith("mouse") else data.expression
    means = values.groupby([data.samples["series"], data.samples["time"]]).mean()
    changes = (means - means.groupby("series").transform("first")).reset_index(drop=True).rename(index=str)
    scores, fdr = run_ulm(changes[changes.any(axis=1)], prior)
    return {
        "set": name,
        "rank": int(table.index.isin(drivers).argmax()) + 1,
        "reported": f"{(table['fdr'] <= 0.1).sum()} of {len(table)}",
        "shuffled runs with a report": f"{report_count} of {SHUFFLE_COUNT}",
        "ulm rank": int(scores.abs().max().sort_values(ascending=False).index.isin(drivers).argmax()) + 1,
        "ulm reported": f"{(fdr.min() <= 0.1).sum()} of {fdr.shape[1]}",
    }


@click.command()
@click.argument("protocols", nargs=-1, type=click.Choice([*PROTOCOLS, "drivers"]))
@click.option("--set", "sets", multiple=True, type=click.Choice(SETS), help="The default is all.")
@click.option(
    "--predictor", "predictors", multiple=True, help="The default is all but inferelator, which is slow."
)
@click.option("--folds", default=5, type=click.IntRange(1, 5), help="The number of held-out folds.")
def main(protocols: tuple[str, ...], sets: tuple[str, ...], predictors: tuple[str, ...], folds: int) -> None:
    """Print a table for each of PROTOCOLS, by default all."""
    for protocol in protocols or (*PROTOCOLS, "drivers"):
        if protocol == "drivers":
            print_table(protocol, map(rank_drivers, DRIVERS))
            continue
        score, available = PROTOCOLS[protocol]
        if protocol == "held-out":
            score = partial(score, folds=range(folds))
        selected = [
            name for name in available if name in predictors or not (predictors or name == "inferelator")
        ]
        datasets = (RealSet.load(name) for name in sets or SETS)
        print_table(
            protocol,
            (
                {"set": data.name, "predictor": name, **score(data, available[name])}
                for data in datasets
                if protocol != "binding" or data.binding_prior is not None
                for name in selected
            ),
        )


if __name__ == "__main__":
    main()
