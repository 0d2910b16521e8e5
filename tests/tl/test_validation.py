"""Cross-validation: its baselines, its null behaviour, and the separation of held-out samples."""

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.tl import validation
from tests.designs import build_test_anndata, simulate_autocorrelated
from tests.tl.cascade import GENES


def cross_validate(data, method="clr", **options):
    return rl.tl.cross_validate(data, method, n_jobs=1, **{"n_folds": 2} | options)


def simulate_counts(series_count=4, time_count=8):
    """Counts of 60 autocorrelated genes in two replicates, at uneven library sizes."""
    rng, smooth = np.random.default_rng(1), simulate_autocorrelated(series_count, time_count, n_genes=60)
    means = np.repeat(200 * np.exp(0.5 * smooth.X), 2, axis=0)
    data = build_test_anndata(
        rng.poisson(means * rng.uniform(0.5, 2, (len(means), 1))).astype(float),
        *np.repeat(smooth.obs.to_numpy(), 2, axis=0).T,
    )
    data.obs = data.obs.astype({"time": float}).assign(run=np.resize(["a", "b"], len(means)))
    return data


@pytest.mark.parametrize("hold_out", ["series", "times"])
def test_regulated_genes_gain_and_others_do_not(cascade_data, hold_out):
    result = cross_validate(cascade_data, "kinetic", hold_out=hold_out, effort=0.1)
    assert result.genes.loc[["g1", "g2", "g3"], "gain"].min() > 0.2
    assert result.genes.loc[GENES[4:], "gain"].mean() < 0.01
    assert result.total["gain_lower"] < result.total["gain"] < result.total["gain_upper"]


@pytest.mark.parametrize("method", ["kinetic", "clr"])
@pytest.mark.parametrize(
    ("design", "hold_out"), [((6, 12), "series"), ((1, 24), "times"), ((4, 10), "times")]
)
def test_independent_genes_show_no_gain(design, hold_out, method):
    parameters = {"effort": 0.1} if method == "kinetic" else {}
    result = cross_validate(
        simulate_autocorrelated(*design, n_genes=25), method, hold_out=hold_out, **parameters
    )
    assert result.total["gain"] < 0.01
    assert "do not show" in result.summary()


def test_a_densely_regulated_network_improves_on_every_baseline():
    result = cross_validate(rl.simulate(12, seed=3)[0], "kinetic", effort=0.1)
    assert result.hold_out == "series"
    assert "improves on every baseline" in result.summary()


def test_baselines_match_their_definitions(cascade_data):
    result = cross_validate(cascade_data, n_folds=8)
    values = cascade_data.X.reshape(8, 16, -1)
    other_series = (values.sum(axis=0) - values) / 7
    errors = {
        "persistence": np.diff(values, axis=1),
        "mean_profile": (values - other_series)[:, 1:],
        "network": result.predicted[GENES].to_numpy().reshape(8, 15, -1) - values[:, 1:],
    }
    for name, error in errors.items():
        np.testing.assert_allclose(result.genes.loc[GENES, name], np.sqrt((error**2).mean(axis=(0, 1))))
    assert (result.genes["n_predictions"] == 8 * 15).all()


@pytest.mark.parametrize(
    ("hold_out", "held_out", "last"), [("series", "series == '0'", 7), ("times", "time >= 5", 6)]
)
@pytest.mark.parametrize("has_prior", [False, True])
def test_held_out_samples_do_not_affect_the_fit(monkeypatch, hold_out, held_out, last, has_prior):
    data, networks, run_method = simulate_counts(), [], validation.run_method
    monkeypatch.setattr(
        validation, "run_method", lambda *arguments: networks.append(run_method(*arguments)) or networks[-1]
    )
    options = {"hold_out": hold_out, "min_count": 150, "top_genes": 30, "batch": "run", "series": "series"}
    if has_prior:
        prior = pd.DataFrame({"source": np.repeat(["g0", "g1"], 20), "target": data.var_names[20:]})
        options |= {"method": "kinetic", "effort": 0.1, "prior": prior, "regulators": ["g0", "g1", "g2"]}

    def run_perturbed(condition):
        perturbed, is_perturbed = data.copy(), data.obs.eval(condition).to_numpy()
        perturbed.X[is_perturbed] *= np.random.default_rng(0).integers(1, 4, (is_perturbed.sum(), 60))
        return cross_validate(perturbed, **options), networks[-2]

    (original, network), (_, refitted) = run_perturbed("time < 0"), run_perturbed(held_out)
    pd.testing.assert_frame_equal(network.edges, refitted.edges)
    assert not networks[-1].edges.equals(networks[1].edges)  # the last fold trains on perturbed samples

    perturbed, _ = run_perturbed(f"{held_out} and time >= {last}")
    np.testing.assert_array_equal(
        *(result.predicted.loc[("0", last)].dropna() for result in (original, perturbed))
    )
    assert not np.allclose(*(result.observed.loc[("0", last)].dropna() for result in (original, perturbed)))


def test_a_shared_baseline_starts_each_series_and_is_not_scored(cascade_data):
    data = cascade_data[cascade_data.obs.eval("time > 0 or series == 'S0'")].copy()
    result = cross_validate(data, baseline="S0")
    assert result.observed.index.tolist() == [
        (f"S{series}", time) for series in range(8) for time in range(1, 16)
    ]


def test_missing_values_are_not_scored(cascade_data):
    data = cascade_data.copy()
    data.X[[0, 5, 6, 20], 0] = np.nan
    result = cross_validate(data)
    assert result.genes.loc["g0", "n_predictions"] == 8 * 15 - 3
    assert np.isfinite(result.predicted).all(axis=None) and np.isfinite(result.total).all()


def test_result_is_invariant_to_threads_checkpoints_and_row_order(cascade_data, tmp_path):
    expected = cross_validate(cascade_data).genes
    for _ in range(2):
        actual = rl.tl.cross_validate(
            cascade_data[::-1].copy(), "clr", n_folds=2, n_jobs=2, checkpoint=tmp_path / "run"
        )
        pd.testing.assert_frame_equal(actual.genes, expected)


def test_a_workbook_holds_all_tables(cascade_data, tmp_path):
    result = cross_validate(cascade_data)
    result.write(tmp_path / "validation.xlsx")
    worksheets = pd.read_excel(tmp_path / "validation.xlsx", sheet_name=None, engine="openpyxl")
    assert worksheets["genes"]["gene"].tolist() == result.genes.index.tolist()
    assert worksheets["total"].iloc[0].to_dict() == pytest.approx(result.total.to_dict())
    assert worksheets["folds"]["held_out"].tolist() == ["S0, S2, S4, S6", "S1, S3, S5, S7"]


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        ((1, 10), {"hold_out": "series"}, "requires 2 series"),
        ((2, 3), {}, "requires 3 times"),
        ((1, 5), {"method": "kinetic"}, "Fold 1, without the times 3: kinetic needs at least 3 transitions"),
        ((3, 5), {"hold_out": "genes"}, "hold_out must be one of"),
        ((3, 5), {"n_folds": 1}, "n_folds must be"),
        ((3, 5), {"stability": 3}, "'stability'"),
    ],
)
def test_invalid_designs_and_options_raise(design, options, message):
    with pytest.raises(rl.InputError, match=message):
        cross_validate(simulate_autocorrelated(*design, n_genes=5), **options)
