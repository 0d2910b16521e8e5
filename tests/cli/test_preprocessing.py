import numpy as np
import pytest
from click.testing import CliRunner

import regulag as rl
from regulag.cli import main
from regulag.io.expression.writer import write
from tests.counts import simulate_counts


@pytest.fixture
def run_cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata, _ = simulate_counts(2, 5, 3)
    adata.X[adata.obs["time"].to_numpy() > 2, :12] *= 8
    adata.obs = adata.obs.rename(columns={"series": "strain"}).assign(order=np.arange(30.0))
    adata.to_df().T.to_csv("counts.csv")
    adata.obs.to_csv("sheet.csv")
    write(adata, "cells.h5ad")
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("output", ["ready.tsv", "ready.parquet"])
def test_prepare_then_infer_matches_infer(run_cli, output):
    arguments = "counts.csv --samples sheet.csv --series strain --time-unit h --min-count 10 --top-genes 12"
    assert "Kept the 12 of" in run_cli(f"prepare {arguments} -o {output}").stderr
    assert set(rl.read(output).var_names) == {f"g{k}" for k in range(12)}
    direct = run_cli(f"infer {arguments} -m dbncs").stdout
    assert direct.count("\n") == 12 * 11 + 1
    assert run_cli(f"infer {output} -m dbncs").stdout == direct


def test_cells_are_pooled(run_cli):
    lines = run_cli("pseudobulk cells.h5ad --series strain").stdout.splitlines()
    assert len(lines) == 11 and lines[0].startswith("sample\t")
    run_cli("bin-pseudotime counts.csv --samples sheet.csv --pseudotime order --n-bins 3 -o bins.h5ad")
    assert list(rl.read("bins.h5ad").obs["time"]) == [4.5, 14.5, 24.5]


def test_unknown_format_is_rejected(run_cli):
    result = run_cli("prepare counts.csv -o ready.pdf")
    assert result.exit_code == 1 and ".h5ad" in result.stderr
