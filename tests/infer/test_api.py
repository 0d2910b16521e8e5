import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import anndata as ad
import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.infer import api
from regulag.io.expression import write

NATIVE_METHODS = [name for name in rl.methods.REGISTRY if "::" not in name]


@pytest.fixture
def data():
    return rl.simulate(n_genes=12, n_series=5, times=11)[0]


@pytest.fixture(scope="module")
def process_pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("method", NATIVE_METHODS)
def test_network_is_invariant_to_executor_and_checkpoint(method, data, process_pool, tmp_path, monkeypatch):
    few_trees = {"n_trees": 5} if "genie3" in method else {}
    expected = rl.infer(data, method, n_jobs=1, **few_trees)
    assert rl.infer(data, method, n_jobs=3, **few_trees) == expected
    assert rl.infer(data, method, executor=process_pool, checkpoint=tmp_path, **few_trees) == expected
    monkeypatch.setattr(
        "regulag.parallel.workers.ThreadWorkers.map", lambda *_: pytest.fail("computed again")
    )
    assert rl.infer(data, method, checkpoint=tmp_path, **few_trees) == expected


def test_only_key_added_modifies_the_data(data):
    before = data.copy()
    net = rl.infer(data, "dbncs")
    assert (dict(data.uns), dict(data.varp)) == (dict(before.uns), {})
    assert np.array_equal(data.X, before.X) and data.obs.equals(before.obs)

    rl.infer(data, "dbncs", key_added="grn")
    best = net.edges.iloc[0]
    assert (
        data.varp["grn"][tuple(data.var_names.get_indexer([best["source"], best["target"]]))] == best["score"]
    )
    assert rl.io.networks.load(data, "grn") == net


@pytest.mark.parametrize("key", ["", "a/b", True])
def test_invalid_key_added_raises(key, data):
    with pytest.raises(rl.InputError, match="key_added must be a name"):
        rl.infer(data, "clr", key_added=key)
    with pytest.raises(rl.InputError, match=r"rl\.read first"):
        rl.infer(data.to_df(), "clr", key_added=key)


def test_key_added_on_a_backed_view_raises_before_the_run(data, tmp_path, monkeypatch):
    write(data, tmp_path / "data.h5ad")
    backed = ad.read_h5ad(tmp_path / "data.h5ad", backed="r")
    assert rl.infer(backed, "clr", key_added="grn") == rl.io.networks.load(backed, "grn")
    monkeypatch.setattr(api, "run_method", lambda *_: pytest.fail("ran the method"))
    with pytest.raises(rl.InputError, match="to_memory"):
        rl.infer(backed[:30], "clr", key_added="grn")
    backed.file.close()


def test_stability_adds_a_column_and_resumes_from_checkpoint(data, tmp_path):
    stable = rl.infer(data, "dbncs", stability=4.0, checkpoint=tmp_path)
    assert stable.edges.drop(columns="stability").equals(rl.infer(data, "dbncs").edges)
    assert set(stable.edges["stability"]) <= {0, 0.25, 0.5, 0.75, 1}
    assert (
        stable
        == rl.infer(data, "dbncs", stability=4, checkpoint=tmp_path)
        == rl.infer(data, "dbncs", stability=4)
    )


def test_options_are_recorded_as_json(data):
    data.obs["when"] = data.obs.pop("time").astype(str).replace("0.0", "pre")
    labels = pd.Series({"pre": np.int64(0)})
    net = rl.infer(data, "clr", time="when", series=("series",), time_labels=labels, seed=np.int64(2))
    recorded = json.loads(json.dumps(net.info["options"]))
    assert (recorded["time"], recorded["series"], recorded["time_labels"]) == ("when", ["series"], {"pre": 0})
    assert rl.infer(data, "clr", seed=2, **recorded) == net
