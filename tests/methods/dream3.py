"""The inputs of the DBNCS paper, and the outputs of the original programs."""

import pandas as pd

import regulag as rl
from tests.shared import shared


def load_yeast1(size, *, wild_type=False):
    """Return the trajectories, the null mutants and the true network."""
    dataset = rl.datasets.dream3(size, "Yeast1", folder=shared("data"))
    return dataset.data, dataset.knockouts[0 if wild_type else 1 :].copy(), dataset.truth


def read_reference(name):
    return pd.read_csv(shared(f"reference/{name}"), sep="\t", index_col=0)


def to_matrix(net, column):
    """Return a column of the edges, as regulators by targets in the order of the input."""
    table = net.edges.astype({column: float}).pivot(index="source", columns="target", values=column)
    return table.reindex(index=net.genes, columns=net.genes).fillna(0).to_numpy()
