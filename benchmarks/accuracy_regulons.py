"""Onsets and calls on simulated latent regulators, with half of the prior false."""

import numpy as np
import pandas as pd
from anndata import AnnData

import regulag as rl
from benchmarks.accuracy_real import run_ulm
from benchmarks.common import print_table
from regulag.activity.estimation import describe_timing
from regulag.prepare.stages import prepare

REGULATOR_COUNT, SEEDS = 15, range(30, 33)
DESIGNS = {
    "1 series of 8 uneven times over 240, 3 replicates": (1, [0, 15, 30, 60, 90, 120, 180, 240], 3),
    "3 series of 8 times, 2 replicates": (3, 8, 2),
    "8 series of 8 times": (8, 8, 1),
}


def score_simulation(n_series: int, times: int | list[int], n_replicates: int, seed: int) -> dict[str, float]:
    design = {"n_series": n_series, "times": times, "n_replicates": n_replicates, "noise": 0.2, "seed": seed}
    adata, truth = rl.simulate(
        800, n_latent_regulators=REGULATOR_COUNT, prior_wrong=0.5, prior_missing=0.3, **design
    )
    adata.X, prior = np.log2(adata.X), adata.uns["prior"]
    values = adata.to_df()
    course = prepare(
        AnnData(run_ulm(values - values[adata.obs["time"] == 0].mean(), prior)[0], adata.obs)
    ).course
    ulm_onsets = pd.Series(describe_timing(course, course.values)["onset"], course.genes)
    net = rl.infer(adata, prior=prior, regulators=adata.var_names[:REGULATOR_COUNT], progress=False)
    called = net.called.merge(truth.edges[["source", "target"]], how="left", indicator=True)
    is_true, is_known = called["_merge"] == "both", called["in_prior"]
    return {
        "onset": (net.regulators()["onset"] - adata.var["onset"]).abs().mean(),
        "ulm": (ulm_onsets - adata.var["onset"]).abs().mean(),
        "known": is_known.sum(),
        "true known": (is_true & is_known).sum(),
        "new": (~is_known).sum(),
        "true new": (is_true & ~is_known).sum(),
    }


def main() -> None:
    rows = []
    for label, design in DESIGNS.items():
        table = pd.DataFrame(score_simulation(*design, seed) for seed in SEEDS)
        means, sums = table.mean(), table.sum().astype(int)
        row = {"design": label, "onset error": means["onset"], "that of `ulm`": means["ulm"]}
        rows.append(
            row
            | {
                f"{kind} calls that are true": f"{sums[f'true {kind}']} of {sums[kind]}"
                for kind in ("known", "new")
            }
        )
    print_table("Latent regulators", rows)


if __name__ == "__main__":
    main()
