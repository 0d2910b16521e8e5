from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.methods.kinetic.fitted_model import fit_model
from regulag.parallel import Runner
from tests.tl.cascade import SIGNS, simulate_cascade


@pytest.fixture(scope="session")
def cascade_data():
    return simulate_cascade(np.random.default_rng(0))


@pytest.fixture(scope="session")
def cascade_network(cascade_data):
    """The model fitted to the true edges, so that errors of the edge ranking do not enter the tests."""
    design = cascade_data.obs
    course = rl.TimeCourse.build(cascade_data.X, cascade_data.var_names, design["time"], design["series"])
    source, target = np.transpose(list(permutations(range(len(course.genes)), 2)))
    sign = np.array([SIGNS.get(pair, 0.0) for pair in permutations(course.genes, 2)])
    edges = {"source": source, "target": target, "score": abs(sign), "sign": sign, "effect": sign}
    edges["delay"] = np.ones(len(sign))
    edges, genes = fit_model(course, edges, {"decay": np.full(len(course.genes), 1.2)}, Runner(n_jobs=1))
    gene_table = pd.DataFrame(genes, pd.Index(course.genes, name="gene"))
    return rl.Network.from_columns(course.genes, edges, gene_table=gene_table, time_unit="h")
