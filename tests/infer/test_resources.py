"""The options organism and annotation, and the record of a run."""

import hashlib

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag import priors
from regulag.infer import api
from regulag.prepare.options import DataOptions
from regulag.prepare.stages import prepare, prepare_data
from tests.designs import simulate_autocorrelated
from tests.shared import shared

SYMBOLS = ["Rela", "Stat1", "Nfkbia", "Tnf", "Il6", "Ccl2", "Cxcl1", "Alb"]
ANNOTATION = {f"ENSMUSG{index:011}": symbol for index, symbol in enumerate(SYMBOLS)}


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setenv("REGULAG_DATA", str(shared("data")))
    adata = simulate_autocorrelated(2, 8, n_genes=8)
    adata.var_names = [f"{identifier}.3" for identifier in ANNOTATION]
    return adata


def test_method_without_prior_gets_only_the_regulator_list(data, monkeypatch):
    monkeypatch.setattr(priors, "load_regulons", lambda *_: pytest.fail("loaded regulons"))
    net = rl.infer(data, "clr", organism="mouse", annotation=ANNOTATION)
    assert net.candidate_regulators == ["Rela", "Stat1"]
    assert net.gene_table.loc["Tnf", "gene_id"] == "ENSMUSG00000000003.3"
    assert len(net.info["resources"]) == 1 and "prior" not in net.info
    assert prepare(data, organism="mouse", annotation=ANNOTATION, prior=False).course.prior is None
    restored = prepare_data(data, DataOptions.from_network(net)).course
    assert sorted(restored.genes) == sorted(SYMBOLS)


def test_organism_supplies_regulons_and_their_citation(data):
    net = rl.infer(data, organism="mouse", annotation=ANNOTATION, regulators=["Rela"], n_jobs=1)
    assert [resource["name"] for resource in net.info["resources"]] == ["CollecTRI"]
    assert net.info["prior"]["name"] == "CollecTRI" and net.info["prior"]["n_edges"] >= 5
    assert net.candidate_regulators == ["Rela"]


def test_evaluate_and_compare_match_a_reference_through_the_annotation(data):
    by_id, by_symbol = rl.infer(data, "clr"), rl.infer(data, "clr", annotation=ANNOTATION)
    symbol_pairs, id_pairs = [("Rela", "Tnf"), ("Stat1", "Il6")], np.array(list(ANNOTATION))[[[0, 3], [1, 4]]]
    expected = rl.evaluate(by_symbol, symbol_pairs)
    assert rl.evaluate(by_id, symbol_pairs, annotation=ANNOTATION) == expected
    assert rl.evaluate(by_symbol, pd.DataFrame(id_pairs, columns=["source", "target"])) == expected
    expected = rl.evaluate(by_symbol, priors.load_regulons("collectri", "mouse"))
    assert rl.evaluate(by_symbol, "collectri", organism="mouse") == expected
    options = {"organism": "mouse", "annotation": ANNOTATION, "regulators": SYMBOLS}
    assert rl.compare(data, "clr", truth="collectri", **options).table["aupr"].item() == expected["aupr"]


def test_recorded_options_and_inputs_repeat_the_run(data, tmp_path):
    path, annotation = tmp_path / "data.csv", tmp_path / "genes.csv"
    data.to_df().T.to_csv(path)
    pd.Series(ANNOTATION, name="symbol").rename_axis("id").to_csv(annotation)
    sheet = data.obs.assign(run=data.obs["series"])
    options = {"annotation": annotation, "regulators": np.arange(8) < 3, "batch": "run", "stability": 2}
    net = rl.infer(path, "clr", samples=sheet, seed=3, **options)
    assert rl.infer(path, net.method, **net.parameters, **net.info["options"]) == net
    assert net.info["inputs"] == [
        {"option": option, "path": str(file), "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        for option, file in (("data", path), ("annotation", annotation))
    ]
    assert net.info["versions"]["numpy"] == np.__version__


def test_genome_without_regulator_list_warns_before_the_method_runs(data, monkeypatch, caplog):
    monkeypatch.setattr(api, "_MIN_GENOME_SIZE", 8)
    rl.infer(data, "clr", regulators=data.var_names)
    assert not caplog.messages
    monkeypatch.setattr(api, "run_method", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        rl.infer(data, "clr")
    assert "--organism" in caplog.text
