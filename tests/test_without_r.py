"""Behaviour when rpy2 and R are not installed."""

from importlib.util import find_spec

import pytest

import regulag as rl
from tests.designs import simulate_autocorrelated

pytestmark = pytest.mark.skipif(find_spec("rpy2") is not None, reason="needs a Python without rpy2")


@pytest.mark.parametrize(
    ("method", "command"),
    [
        ("GENIE3::GENIE3", 'BiocManager::install("GENIE3")'),
        ("bnlearn::gs", 'install.packages("bnlearn")'),
    ],
)
def test_missing_r_error_has_the_install_commands(method, command, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("R_HOME", raising=False)
    with pytest.raises(rl.r.MissingRError) as caught:
        rl.infer(simulate_autocorrelated(1, 8, n_genes=4), method)
    assert all(step in str(caught.value) for step in ("install r-base", "pip install rpy2", command))


def test_comparison_continues_without_r():
    comparison = rl.compare(simulate_autocorrelated(1, 8, n_genes=4), ["clr", "minet::aracne"])
    assert list(comparison.networks) == ["clr"]
    assert "pip install rpy2" in comparison.failures["minet::aracne"]
