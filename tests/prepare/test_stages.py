"""The preparation stages on synthetic designs and on unmodified public files."""

from dataclasses import replace

import anndata as ad
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import regulag as rl
from regulag.io.expression.writer import write
from regulag.io.networks.reader import to_network
from regulag.prepare.experiment import resolve_design
from regulag.prepare.inputs import load_inputs
from regulag.prepare.options import DataOptions
from regulag.prepare.record import build_run_record
from regulag.prepare.stages import prepare, prepare_data, prepare_experiment
from tests.counts import simulate_counts
from tests.designs import build_test_anndata, simulate_autocorrelated, simulate_stimulus_response
from tests.shared import shared


def build_dataset(times, series="a", n_genes=4):
    return build_test_anndata(np.random.default_rng(0).normal(size=(len(times), n_genes)), times, series)


def get_series_times(prepared):
    time_course = prepared.course
    return {
        name: time_course.times[rows].tolist()
        for name, rows in zip(time_course.series_names, time_course.series_rows, strict=True)
    }


def test_unbalanced_replicates_are_averaged_and_short_designs_raise():
    adata = build_dataset([0, 0, 0, 1, 1, 1, 2, 2])
    time_course = prepare(adata).course
    assert time_course.observation_counts[:, 0].tolist() == [3, 3, 2]
    np.testing.assert_allclose(time_course.values[2], adata[6:, list(time_course.genes)].X.mean(axis=0))
    with pytest.raises(rl.InputError, match="2 usable transitions"):
        rl.infer(adata, "micrat")


def test_design_is_read_from_the_sample_sheet():
    sheet = pd.MultiIndex.from_product(
        [["a", "b", "c"], [25, 30, 37], ["0", "30m", "1h", "2h", "6 h", "day 2"], [1, 2]],
        names=["Strain", "Temp", "TIME", "rep"],
    ).to_frame(index=False)
    table = build_dataset(sheet["TIME"].to_numpy()).to_df()
    sheet = sheet.assign(name=table.index).sample(frac=1, random_state=0)
    prepared = prepare(table.T, samples=sheet, series=["strain", "temp"])
    assert list(get_series_times(prepared).values()) == [[0, 30, 60, 120, 360, 2880]] * 9
    assert (
        (prepared.course.observation_counts == 2).all()
        and prepared.course.time_unit == "min"
        and not prepared.report.notes
    )
    repeated = prepare(table.T, samples=prepared.experiment.sheet, series=["strain", "temp"])
    np.testing.assert_array_equal(repeated.course.values, prepared.course.values)
    assert "'Temp'" in prepare(table.T, samples=sheet, series="strain").report.notes[0]


def test_unparsable_time_label_raises_unless_mapped():
    adata = build_dataset(["pre", "0", "30m", "1h"])
    with pytest.raises(rl.InputError, match="'pre'"):
        rl.infer(adata)
    assert get_series_times(prepare(adata, time_labels={"pre": "-1h"})) == {"a": [-60, 0, 30, 60]}


@pytest.mark.parametrize("method", ["kinetic", "micrat", "dbncs"])
def test_delays_use_the_time_unit(method):
    adata, _ = rl.simulate(8, times=[0, 5, 15, 30, 60], n_series=12, seed=0)
    adata.obs["time"] = [f"{time:g} min" for time in adata.obs["time"]]
    minutes, hours = (rl.infer(adata, method, time_unit=unit, n_jobs=1) for unit in (None, "h"))
    assert (minutes.time_unit, hours.time_unit) == ("min", "h")
    assert minutes.edges["delay"].max() >= 5
    assert minutes.edges["delay"].max() == pytest.approx(60 * hours.edges["delay"].max())


def test_constant_genes_and_absent_regulators_are_reported():
    adata, _ = simulate_counts(2, 6, 1)
    adata.X[:, 0], adata.X[:, 1] = 0, 50
    net = rl.infer(adata[:, :60], regulators=["g0", "g2", "g3", "nope"], n_jobs=1)
    notes = " ".join(net.info["notes"])
    assert "2 of 60 genes are constant" in notes and "1 of 4 regulators are absent" in notes
    assert set(net.edges["source"]) == {"g2", "g3"} and np.isfinite(net.edges["score"]).all()


@pytest.mark.parametrize(
    ("regulators", "hint"),
    [(["TP53"], "annotation"), (["s1"], "transposed")],
)
def test_unmatched_regulators_raise_with_a_hint(regulators, hint):
    with pytest.raises(rl.InputError, match=f"'{regulators[0]}'.*'g0', 'g1'.*{hint}"):
        prepare(build_dataset([0, 1, 2]), regulators=regulators)


def test_duplicate_gene_name_raises():
    adata = build_dataset([0, 1, 2])
    adata.var.index = pd.Index(["a", "b", "a", "c"])
    with pytest.raises(rl.InputError, match="gene 'a'"):
        prepare(adata)


def test_network_without_calls_keeps_its_ranking_and_has_a_note():
    net = rl.infer(simulate_autocorrelated(3, 8, n_genes=6), "micrat", theta=1, n_jobs=1)
    assert (len(net.called), len(net.edges)) == (0, 30)
    assert "theta" in " ".join(net.info["notes"])


def test_network_is_invariant_to_order_and_container(tmp_path):
    adata = simulate_counts(2, 6, 2, mean=20)[0][:, :15].copy()
    rng, before = np.random.default_rng(0), adata.copy()
    expected = rl.infer(adata, n_jobs=1)
    pd.testing.assert_frame_equal(adata.obs, before.obs)
    assert not adata.uns and (adata.X == before.X).all()
    shuffled = adata[rng.permutation(24), :][:, rng.permutation(15)].copy()
    table = shuffled.to_df().assign(TIME=shuffled.obs["time"], Series=shuffled.obs["series"].astype(int))
    layered = ad.AnnData(obs=shuffled.obs, var=shuffled.var, layers={"raw": sparse.csc_matrix(shuffled.X)})
    write(layered, tmp_path / "a.h5ad")
    table.to_csv(tmp_path / "a.csv", sep=";", lineterminator="\r\n")
    for data in (table, pa.Table.from_pandas(table), tmp_path / "a.csv"):
        assert rl.infer(data, n_jobs=1) == expected
    for data in (layered, tmp_path / "a.h5ad"):
        assert rl.infer(data, layer="raw", n_jobs=1) == expected


def test_network_round_trips_through_h5ad(tmp_path):
    adata = simulate_stimulus_response(n_genes=5)
    net = rl.infer(adata, key_added="network", n_jobs=1)
    write(adata, tmp_path / "a.h5ad")
    assert rl.read_network(tmp_path / "a.h5ad") == net


@pytest.mark.parametrize(
    ("design", "options", "expected"),
    [
        ({"none": [0], "a": [1, 2], "b": [1]}, {}, {"a": [0, 1, 2], "b": [0, 1]}),
        ({"": [0], "a": [1], "b": [1]}, {}, {"a": [0, 1], "b": [0, 1]}),
        ({"mock": [0, 1], "a": [1]}, {}, {"mock": [0, 1], "a": [0, 1]}),
        ({"x": [0, 1], "a": [1], "b": [1]}, {}, {"x": [0, 1], "a": [0, 1], "b": [0, 1]}),
        ({"wt": [0, 1], "ko": [1, 2]}, {}, {"wt": [0, 1], "ko": [1, 2]}),
        ({"wt": [0, 1], "ko": [1, 2]}, {"baseline": "WT"}, {"wt": [0, 1], "ko": [0, 1, 2]}),
        ({"none": [0], "a": [1, 2]}, {"baseline": False}, {"none": [0], "a": [1, 2]}),
    ],
)
def test_baseline_is_shared_between_series(design, options, expected):
    series, times = zip(
        *((name, time) for name, series_times in design.items() for time in series_times), strict=True
    )
    assert get_series_times(prepare(build_dataset(list(times), list(series)), **options)) == expected


def test_baseline_is_shared_within_strain():
    adata = build_dataset([0, 0, 1, 1])
    adata.obs["strain"], adata.obs["drug"] = ["wt", "ko", "wt", "ko"], [None, None, "x", "x"]
    time_course = prepare(adata, series=["strain", "drug"]).course
    start = time_course.values[time_course.series_rows[time_course.series_names.index("ko, x")].start]
    np.testing.assert_array_equal(start, adata[1, list(time_course.genes)].X[0])


@pytest.mark.parametrize(
    ("times", "series", "cause"),
    [
        ([0, 1, np.nan], "a", "'s2' have no time"),
        ([0, 1, 2], ["a", "", "a"], "'s1' have nothing"),
        ([0, 1, 2], ["WT", "wt", "WT"], "Spell"),
    ],
)
def test_invalid_sample_sheet_raises(times, series, cause):
    with pytest.raises(rl.InputError, match=cause):
        prepare(build_dataset(times, series))


def test_steady_state_counts_are_normalized_with_the_time_course():
    adata, _ = simulate_counts(1, mean=1000)
    steady = adata[:4, ::-1].to_df().mul(7).assign(perturbed=["wt", "g3", None, "g5"])
    time_course = prepare(adata, steady_state=steady).course
    assert sorted(time_course.genes[k] for k in time_course.steady_state.perturbed if k >= 0) == ["g3", "g5"]
    assert np.abs(time_course.steady_state.values.mean(axis=0) - time_course.values.mean(axis=0)).mean() < 0.2
    with pytest.raises(rl.InputError, match="raw counts"):
        prepare(adata, steady_state=np.log(adata.to_df() + 1))


def test_prior_keeps_positive_weights():
    def get_prior_edges(edges):
        time_course = prepare(build_dataset([0, 1, 2]), prior=edges).course
        edges = zip(time_course.prior.source, time_course.prior.target, time_course.prior.weight, strict=True)
        return {
            (time_course.prior.regulators[source], time_course.genes[target], weight)
            for source, target, weight in edges
        }

    assert get_prior_edges([("g0", "g1"), ("g0", "nope")]) == {("g0", "g1", 1)}
    assert get_prior_edges([("g0", "g1", 1), ("g1", "g2", 0)]) == {("g0", "g1", 1)}
    assert get_prior_edges([("g0", "g1", 0.25), ("g1", "g2", 2.0)]) == {("g0", "g1", 0.125), ("g1", "g2", 1)}


@pytest.mark.parametrize(
    ("files", "n_series", "n_genes"),
    [
        ("dream3/*10-Ecoli1/*trajectories.tsv", 4, 10),
        ("dream4/*size10_1/*timeseries.tsv", 5, 10),
        ("gnw/ecoli16/Ecoli-1_dream4*", 10, 16),
        ("sos_alon/Exp*", 4, 8),
        ("irma/*_timed.tsv", 2, 5),
        ("microarray/ecoli/*.gz", 15, 2006),
        ("genome_scale/orlando*", 2, 7697),
    ],
)
def test_public_time_courses_are_prepared(files, n_series, n_genes):
    prepared = prepare(sorted(shared("data").glob(files)))
    assert (len(prepared.course.series_names), len(prepared.genes)) == (n_series, n_genes)


def test_public_single_cell_data_is_pooled():
    directory = shared("data/beeline/GSD-repo-example")
    time_course = prepare(directory / "ExpressionData.csv", samples=directory / "PseudoTime.csv").course
    assert sorted(time_course.series_names) == ["PseudoTime1", "PseudoTime2"]
    assert (
        len(prepare(shared("data/h5ad/dentategyrus_adata_100.h5ad"), time="dpt_pseudotime").course.times)
        == 10
    )


def test_incomplete_public_files_raise_with_the_required_option():
    geo, directory = (
        shared("data/user_files/GSE3431_series_matrix.txt.gz"),
        shared("data/user_files/featurecounts_cryptococcus"),
    )
    with pytest.raises(rl.InputError, match="'title' looks like times"):
        prepare(geo)
    assert prepare(geo, time="title").course.times.tolist() == list(range(1, 37))
    options = {"samples": next(directory.glob("Crypto*")), "series": ["Medium", "Temp"]}
    with pytest.raises(rl.InputError, match=r"CWP2_Tag14_Lall_aln\.bam.*sample_names"):
        prepare(directory / "counts.txt.gz", **options)
    prepared = prepare(
        directory / "counts.txt.gz", read_options={"sample_names": "{P7}_{TagID}_Lall_aln.bam"}, **options
    )
    assert get_series_times(prepared)["RPMI+, 37C"] == [0, 10, 30, 60, 120]
    assert "CWP1_Unassigned" in prepared.report.notes[0]
    with pytest.raises(rl.InputError, match="without times"):
        rl.infer(shared("data/sos_gardner/sos_gardner_labelled.tsv"))


def test_unit_column_converts_times():
    adata = build_dataset([0, 30, 1, 2])
    adata.obs["Unit"] = ["", "min", "h", "h"]
    prepared = prepare(adata)
    assert (get_series_times(prepared), prepared.course.time_unit) == ({"a": [0, 30, 60, 120]}, "min")


def test_unfilled_series_labels_raise():
    adata = build_dataset([0, 1, 2] * 2)
    adata.obs["strain"] = ["wt", "", "", "ko", "", ""]
    with pytest.raises(rl.InputError, match="nothing in the column 'strain'"):
        prepare(adata, series=["strain", "series"])


def test_averaged_groups_are_reported():
    adata = build_dataset([0, 1, 2] * 2)
    adata.obs["group"] = ["wt"] * 3 + ["ko"] * 3
    assert "'group' were averaged" in prepare(adata, series="series").report.notes[0]


@pytest.mark.parametrize(
    ("column", "times", "labels", "outcome"),
    [
        ("treatment", [1, 2, 4, 24, 0, 24], "virus virus virus virus mock mock", "averaged"),
        ("Strain", [0, 1, 2, 0, 3, 6], "a a a b b b", "averaged"),
        ("line", [0, 1, 2, 0, 3, 6], "a a a b b b", "averaged"),
        ("genotype", [0, 2, 4, 1, 3, 5], "a a a b b b", "joined"),
        ("line", [0, 1, 2, 3, 4, 5], "WT WT WT x x x", "joined"),
        ("treatment", [0, 0, 1, 1, 2, 2], "none none x x x x", None),
        ("group", [0, 0, 1, 1, 2, 2], "x0 x0 x1 x1 x2 x2", None),
        ("phase", [0, 1, 2, 3, 4, 5], "lag lag lag log log log", None),
        ("batch", [0, 1, 2, 0, 1, 2], "a a a b b b", None),
    ],
)
def test_mixed_conditions_are_reported(column, times, labels, outcome):
    adata = build_dataset(times)
    adata.obs[column] = labels.split()
    notes = prepare(adata, series="series").report.notes
    assert [f"{column!r} were {outcome}" in note for note in notes] == [True] * bool(outcome)


@pytest.mark.parametrize("options", [{"cells": True}, {"n_bins": 3}])
def test_mixed_conditions_of_cells_are_reported(options):
    adata = build_dataset([0, 1, 2] * 20)
    adata.obs["genotype"], adata.obs["phase"] = ["wt", "ko"] * 30, ["G1", "S"] * 30
    assert "differ in 'genotype' were pooled" in " ".join(
        prepare(adata, series="series", **options).report.notes
    )
    assert "differ in" not in " ".join(prepare(adata, series="genotype", **options).report.notes)


def test_measured_times_take_precedence_over_time_indices():
    adata = build_dataset(["T1", "T2", "T3", "T4"])
    adata.obs["Hours"], adata.obs["well"] = [0, 1, 6, 24], ["D2", "D3", "D4", "D5"]
    named = prepare(adata, time="obs:time")
    assert get_series_times(named) == {"a": [1, 2, 3, 4]}
    adata.obs = adata.obs.rename(columns={"time": "Timepoint"})
    default = prepare(adata)
    assert (get_series_times(default), default.course.time_unit) == ({"a": [0, 1, 6, 24]}, "h")
    assert "'Hours' was used" in default.report.notes[0]
    assert get_series_times(prepare(adata, time="Timepoint")) == {"a": [1, 2, 3, 4]}
    adata.obs["harvest"] = ["0", "1h", "6h", "1d"]
    with pytest.raises(rl.InputError, match="'Hours', 'harvest' could each"):
        prepare(adata)


def test_listed_regulators_are_exempt_from_filters_but_targets_are_not():
    adata = build_dataset(range(8))
    adata.var_names = ["10", "20", "30", "40"]
    adata.X[:, :2] += 50 * np.arange(8)[:, None]
    for filters in ({"top_genes": 2}, {"min_count": 20}):
        prepared = prepare(adata, regulators=pd.Series([10, 40, None]), targets=["20", "30"], **filters)
        genes = np.array(prepared.course.genes)
        assert sorted(genes[prepared.course.regulators]) == ["10", "40"]
        assert list(genes[prepared.course.targets]) == ["20"]
        assert prepared.report.notes[0] == "The gene filters removed 1 of 2 targets: '30'."


@pytest.mark.parametrize("filters", [{"changing": True}, {"changing": "yes"}, {"min_count": "10"}])
def test_non_numeric_filter_raises(filters):
    with pytest.raises(rl.InputError, match="must be a number"):
        prepare(build_dataset(range(8)), **filters)


def test_stages_do_not_modify_their_inputs():
    adata, _ = simulate_counts(2, 4, 2)
    options = DataOptions.from_keywords(steady_state=adata[:3].to_df(), min_count=10, top_genes=20)
    inputs = load_inputs(adata, options)
    before = inputs.adata.X.copy(), inputs.steady_state.X.copy()
    experiment = resolve_design(inputs, options)
    first, second = (prepare_experiment(experiment, options) for _ in range(2))
    np.testing.assert_array_equal(inputs.adata.X, before[0])
    np.testing.assert_array_equal(inputs.steady_state.X, before[1])
    np.testing.assert_array_equal(first.course.values, second.course.values)
    assert first.report == second.report and len(first.report.steps) == 3 and not experiment.report.steps


def test_selected_samples_are_prepared_like_subset_data():
    adata, _ = simulate_counts(2, 4, 2)
    adata.obs.loc[adata.obs["time"] == 0, "series"] = ""
    options, indices = DataOptions.from_keywords(), np.flatnonzero(adata.obs["time"] != 2)
    subset = resolve_design(load_inputs(adata, options), options).select_samples(indices)
    actual, expected = prepare_experiment(subset, options), prepare(adata[indices])
    assert get_series_times(actual) == {"0": [0, 1, 3], "1": [0, 1, 3]}
    np.testing.assert_array_equal(actual.course.samples, expected.course.samples)


@pytest.mark.parametrize("keywords", [{"changing": 0}, {"n_bins": 1}, {"cells": "no"}, {"serie": "a"}])
def test_options_are_validated_before_data_is_read(keywords):
    with pytest.raises(rl.InputError, match=next(iter(keywords))):
        prepare("absent.tsv", **keywords)


def test_listed_regulators_without_expression_are_recorded_and_repeated():
    adata = build_test_anndata(np.random.default_rng(0).normal(size=(6, 8)), range(6), "a")
    options = DataOptions.from_keywords(
        regulators=["TF1"], prior=pd.DataFrame({"source": "TF1", "target": ["g0", "g1", "g2"]})
    )
    record = build_run_record(adata, options, prepare_data(adata, options))
    assert record["options"]["regulators"] == ["TF1"]
    edges = pd.DataFrame({"source": ["TF1"], "target": ["g0"], "score": [1.0]})
    net = replace(to_network(edges), candidate_regulators=["TF1"], candidate_targets=["g0"], info=record)
    assert len(prepare_data(adata, DataOptions.from_network(net)).course.genes) == 8
