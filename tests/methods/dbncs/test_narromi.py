import numpy as np
import pytest

import regulag as rl
from tests.designs import simulate_autocorrelated
from tests.methods.dream3 import load_yeast1, read_reference, to_matrix
from tests.shared import shared

INPUTS = {
    "dream3_10_yeast1_ko.tsv": lambda: load_yeast1(10)[1],
    "dream3_50_yeast1_ko.tsv": lambda: load_yeast1(50)[1],
    "dream3_50_yeast1_ko_wt.tsv": lambda: load_yeast1(50, wild_type=True)[1],
    "dream4_10_3.tsv": lambda: rl.datasets.dream4(10, 3, folder=shared("data")).data,
    "dream4_100_1.tsv.gz": lambda: rl.datasets.dream4(100, 1, folder=shared("data")).data,
    "sos_gardner.tsv": lambda: rl.datasets.sos_steady_state(folder=shared("data")).data,
}


@pytest.mark.parametrize("name", INPUTS)
def test_equals_the_original_program(name):
    net = rl.infer(INPUTS[name](), "narromi")
    np.testing.assert_allclose(
        to_matrix(net, "coefficient"), read_reference(f"narromi_coef/{name}"), atol=1e-5
    )
    scores = read_reference(f"narromi_value_interior_point/{name}").abs()
    np.testing.assert_allclose(to_matrix(net, "score"), scores, atol=5e-5)


@pytest.mark.parametrize("wild_type", [False, True])
def test_gives_the_row_of_the_dbncs_paper(wild_type):
    _, mutants, truth = load_yeast1(50, wild_type=wild_type)
    scores = rl.evaluate(rl.infer(mutants, "narromi"), truth)
    assert (scores["tp"], scores["fp"], round(scores["auroc"], 3)) == (41, 148, 0.839)


@pytest.mark.parametrize(
    ("parameters", "cause"), [({"theta": 5}, "information filter"), ({"threshold": 5}, "no score reaches")]
)
def test_empty_network_note_names_the_cause(parameters, cause):
    net = rl.infer(simulate_autocorrelated(1, 20, n_genes=8), "narromi", **parameters)
    assert net.called.empty and net.edges["score"].nunique() >= 28
    assert any(cause in note for note in net.info["notes"])
