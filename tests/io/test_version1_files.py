"""Files that version 0.1.0 (commit e2c6272) wrote are read without loss."""

import json
from pathlib import Path

import pytest

import regulag as rl

DIRECTORY = Path(__file__).parents[1] / "data" / "version1"
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text())


@pytest.mark.parametrize("name", ["network.parquet", "network.feather", "course_and_network.h5ad"])
def test_stored_network_is_read_completely(name):
    net = rl.read_network(DIRECTORY / name)
    assert {name: getattr(net, name) for name in EXPECTED["attributes"]} == EXPECTED["attributes"]
    assert net.edges.to_dict("list") == EXPECTED["edges"]
    assert net.gene_table.reset_index().to_dict("list") == EXPECTED["gene_table"]
    assert net.regulators().index.tolist() == ["lexA", "SEPT2"]
    assert EXPECTED["notes"][0] in net.summary()


@pytest.mark.parametrize("name", ["course.parquet", "course.feather", "course_and_network.h5ad"])
def test_stored_time_course_is_read_completely_and_not_normalized_again(name):
    adata = rl.read(DIRECTORY / name)
    assert adata.X.tolist() == EXPECTED["values"]
    assert adata.var_names.tolist() == EXPECTED["attributes"]["genes"]
    samples = adata.obs.assign(sample=adata.obs_names).astype({"size_factor": float})
    assert samples.to_dict("list") == EXPECTED["obs"]
    net = rl.infer(adata, "clr", n_jobs=1)
    assert (net.time_unit, net.info["preparation"]) == ("min", EXPECTED["preparation"])
    if name.endswith(".h5ad"):  # Version 1 stores no notes in Arrow files.
        assert EXPECTED["notes"][0] in net.info["notes"]
