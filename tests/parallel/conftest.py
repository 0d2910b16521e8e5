import pytest

import regulag as rl
from tests.designs import simulate_autocorrelated


@pytest.fixture
def data(monkeypatch):
    """Twelve genes, with the method `mock` registered."""
    monkeypatch.setitem(rl.methods.REGISTRY, "mock", "tests.parallel.mock_methods:MockMethod")
    return simulate_autocorrelated(2, 8, n_genes=12)


@pytest.fixture
def expected_network(data):
    return rl.infer(data, "mock", n_jobs=1)


@pytest.fixture
def failure_injection_directory(expected_network, tmp_path, monkeypatch):
    """The directory in which `mock` logs its blocks and looks for kill triggers."""
    (directory := tmp_path / "failures").mkdir()
    monkeypatch.setenv("FAILURE_INJECTION_DIRECTORY", str(directory))
    return directory
