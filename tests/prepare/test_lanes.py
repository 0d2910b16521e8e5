import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.prepare.options import DataOptions
from regulag.prepare.stages import prepare, prepare_data

LANES = np.random.default_rng(0).poisson(np.arange(20, 140, 10), (16, 12))
ROWS = np.arange(16)
DESIGN = {"time": ROWS // 4, "sample": [f"s{row // 2}" for row in ROWS]}
RUNS = [f"SRR{row}" for row in ROWS]


def build_table(names, values=LANES):
    return pd.DataFrame(values, names, [f"g{index}" for index in range(12)])


@pytest.mark.parametrize(
    "sheet",
    [
        {"file": [f"c{row}" for row in ROWS], "lane": ROWS % 2 + 1, **DESIGN},
        {"Run": RUNS, "Bases": ROWS * 1000, **DESIGN},
        {"name": [f"s{row // 2}_L00{row % 2 + 1}" for row in ROWS], "time": ROWS // 4},
    ],
)
def test_lanes_of_raw_counts_are_summed_and_the_record_repeats_it(sheet):
    table = build_table(next(iter(sheet.values())))
    net = rl.infer(table, "clr", samples=pd.DataFrame(sheet), normalize=False)
    course = prepare_data(table, DataOptions.from_network(net)).course
    actual = pd.DataFrame(course.samples, columns=course.genes)[table.columns].to_numpy()
    assert sorted(actual.tolist()) == sorted((LANES[::2] + LANES[1::2]).tolist())


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ({"lane": ROWS % 2}, np.log2(LANES)),
        ({"run": ROWS % 2}, LANES),
        ({"lane": ROWS % 2, "replicate": ROWS % 2}, LANES),
        ({"lane": ROWS % 4, "sample": ["WT"] * 16}, LANES),
    ],
)
def test_replicates_and_normalised_values_are_not_summed(columns, values):
    names = [f"c{row}" for row in ROWS]
    sheet = pd.DataFrame({"file": names, **DESIGN, **columns})
    assert len(prepare(build_table(names, values), samples=sheet, series="none").course.samples) == 16
