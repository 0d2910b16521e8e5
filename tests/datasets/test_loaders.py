import numpy as np
import pytest

import regulag as rl
from tests.shared import shared


# Sizes and counts of true edges are those of the publications.
@pytest.mark.parametrize(
    ("loader", "arguments", "shape", "n_series", "n_true"),
    [
        ("dream4", (10, 1), (105, 10), 5, 15),
        ("dream4", (100, 1), (210, 100), 10, 176),
        ("dream3", (10, "Yeast1"), (84, 10), 4, 10),
        ("dream3", (50, "Yeast1"), (483, 50), 23, 77),
        ("gnw", (16, 1), (560, 16), 10, None),
        ("sos", (), (200, 8), 4, 8),
        ("irma", (), (35, 5), 2, 8),
        ("microarray", ("cerevisiae",), (60, 506), 4, None),
        ("genome_scale", ("yeast",), (28, 7704), 2, None),
    ],
)
def test_time_courses_have_the_published_sizes(loader, arguments, shape, n_series, n_true):
    dataset = getattr(rl.datasets, loader)(*arguments, folder=shared("data"))
    assert dataset.data.shape == shape
    assert dataset.data.obs["series"].nunique() == n_series
    assert dataset.data.obs["time"].notna().all()
    assert n_true is None or len(dataset.truth.called) == n_true
    assert set(dataset.regulators or ()) <= set(dataset.data.var_names)


@pytest.mark.parametrize("loader", [rl.datasets.dream3, rl.datasets.dream4])
def test_dream_has_signs_and_knockouts(loader):
    dataset = loader(folder=shared("data"))
    assert set(dataset.truth.called["sign"]) == {-1, 1}
    mutants = dataset.knockouts[1:]
    assert list(mutants.obs["perturbed"]) == list(dataset.data.var_names)
    assert np.diag(mutants.X).mean() < 0.1 * dataset.knockouts.X[0].mean()


def test_the_steady_state_reference_is_undirected():
    dataset = rl.datasets.sos_steady_state(folder=shared("data"))
    assert dataset.data["p.ssb", "ssb"].X.item() == pytest.approx(10.524)
    assert (len(dataset.truth.chosen_edges()), len(dataset.truth.called)) == (24, 48)


def test_single_cell_data_has_pseudotime():
    dataset = rl.datasets.beeline("GSD-repo-example", folder=shared("data"))
    assert dataset.pseudotime == ["PseudoTime1", "PseudoTime2"]
    assert dataset.data.obs.loc["E37_5_927", "PseudoTime1"] == pytest.approx(114.75948)
    assert rl.datasets.dentate_gyrus(folder=shared("data")).data.shape == (100, 278)


def test_counts_are_matched_to_their_sheet():
    counts = rl.datasets.cryptococcus(folder=shared("data")).data
    assert counts.n_obs == 36
    second = counts[counts.obs["SampleID"] == "CW02"]
    assert (second.obs["Time"].item(), second[:, "CNAG_00002"].X.item()) == (0, 1)


def test_invalid_choice_error_lists_the_valid_ones():
    with pytest.raises(rl.InputError, match=r"(?i)'Ecoli1', 'Yeast1'"):
        rl.datasets.dream3(50, "Yeast2")
