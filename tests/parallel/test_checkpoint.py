import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import regulag as rl
from regulag.parallel import checkpoint
from regulag.parallel.workers import ThreadWorkers

RUN = """
import sys, regulag as rl
from tests.designs import simulate_autocorrelated
rl.methods.REGISTRY["mock"] = "tests.parallel.mock_methods:MockMethod"
rl.infer(simulate_autocorrelated(2, 8, n_genes=12), "mock", n_jobs=1, checkpoint=sys.argv[1])
"""


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "nested" / "checkpoint"


def pop_computed_count(failure_injection_directory):
    """Return the number of blocks computed since the last call."""
    log = failure_injection_directory / "computed"
    log.touch()
    count = len(log.read_text().split())
    log.unlink()
    return count


def test_killed_run_resumes_from_saved_blocks(data, expected_network, failure_injection_directory, directory):
    (failure_injection_directory / "kill-at-1-5").touch()
    killed = subprocess.run([sys.executable, "-c", RUN, directory], cwd=Path(__file__).parents[2])
    assert (killed.returncode, pop_computed_count(failure_injection_directory)) == (-signal.SIGKILL, 12 + 6)

    assert rl.infer(data, "mock", n_jobs=2, checkpoint=directory) == expected_network
    assert 7 + 12 <= pop_computed_count(failure_injection_directory) <= 12 + 12
    assert rl.infer(data, "mock", checkpoint=str(directory)) == expected_network
    assert pop_computed_count(failure_injection_directory) == 0


def test_closing_a_run_saves_finished_blocks(data, directory, monkeypatch):
    monkeypatch.setattr(checkpoint.Checkpoint, "_is_save_due", lambda self: False)
    time_course = rl.TimeCourse.build(data.X, list(data.var_names), None)

    def resume(sign):
        def compute_from(first):
            return ({"value": np.array([sign * block])} for block in range(first, 5))

        return checkpoint.Checkpoint(directory, "stage", time_course, {}).resume(range(5), compute_from)

    stopped = resume(1)
    for _ in range(3):
        next(stopped)["value"][:] = 99  # a method may modify a result
    stopped.close()
    assert [result["value"][0] for result in resume(-1)] == [0, 1, 2, -3, -4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rounds": 2}, "with rounds=3, and this run has rounds=2"),
        ({"seed": 1}, "with seed=0, and this run has seed=1"),
        ({"method": "narromi"}, "with method=mock, and this run has method=narromi"),
        ({"regulators": ["g0", "g1"]}, "other regulators"),
    ],
)
def test_different_settings_raise(change, message, data, directory):
    rl.infer(data, "mock", checkpoint=directory)
    before = {path: path.read_bytes() for path in directory.iterdir()}
    with pytest.raises(rl.InputError, match=message):
        rl.infer(data, **{"method": "mock"} | change, checkpoint=directory)
    assert {path: path.read_bytes() for path in directory.iterdir()} == before


def test_different_data_or_version_raises(data, expected_network, directory, monkeypatch):
    rl.infer(data, "mock", checkpoint=directory)
    assert rl.infer(data[::-1, ::-1].copy(), "mock", checkpoint=directory) == expected_network
    changed = data.copy()
    changed.X[3, 4] += 1e-9
    with pytest.raises(rl.InputError, match="from other data"):
        rl.infer(changed, "mock", checkpoint=directory)
    monkeypatch.setattr(checkpoint, "__version__", "9.0")
    with pytest.raises(rl.InputError, match=r"version=9\.0"):
        rl.infer(data, "mock", checkpoint=directory)


def test_blocks_of_another_run_are_not_used_when_the_manifest_is_gone(data, directory):
    rl.infer(data, "mock", checkpoint=directory)
    (directory / "regulag-checkpoint.json").unlink()
    assert rl.infer(data, "mock", seed=7, checkpoint=directory) == rl.infer(data, "mock", seed=7)


@pytest.mark.parametrize("corrupt", [lambda content: content[:100], lambda content: b"", bytes.swapcase])
def test_corrupt_blocks_are_recomputed(corrupt, data, expected_network, directory):
    rl.infer(data, "mock", checkpoint=directory)
    for path in directory.glob("*.npz"):
        path.write_bytes(corrupt(path.read_bytes()))
    assert rl.infer(data, "mock", checkpoint=directory) == expected_network


def test_checkpoint_writes_plain_arrays_and_keeps_other_files(data, tmp_path):
    (tmp_path / "notes.npz").write_text("mine")
    rl.infer(data, "mock", checkpoint=tmp_path)
    assert (tmp_path / "notes.npz").read_text() == "mine"
    n_scores = 0
    for path in tmp_path.glob("regulag-*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            n_scores += sum(arrays[name].size for name in arrays if name.endswith("score"))
    assert n_scores == 3 * 12 * 12


@pytest.mark.parametrize("function", [rl.infer, rl.tl.estimate_activity])
def test_stages_with_a_prior_resume_without_computing_a_block(function, directory, monkeypatch):
    data, _ = rl.simulate(60, n_series=2, times=8, n_latent_regulators=4)

    def run(**options):
        result = function(data, prior=data.uns["prior"], **options)
        return result.edges if function is rl.infer else result.to_df().T.join(result.var)

    expected = run(n_jobs=1)
    assert_frame_equal(run(n_jobs=2, checkpoint=directory), expected, check_exact=True)
    with pytest.raises(rl.InputError, match="with seed=0, and this run has seed=1"):
        run(seed=1, checkpoint=directory)
    monkeypatch.setattr(ThreadWorkers, "map", lambda *arguments: pytest.fail("A block was computed."))
    assert_frame_equal(run(checkpoint=directory), expected, check_exact=True)


def test_invalid_directory_raises(data, tmp_path):
    (tmp_path / "file").write_text("mine")
    for path in (tmp_path / "file", tmp_path / "file" / "below", True, ""):
        with pytest.raises(rl.InputError, match="directory"):
            rl.infer(data, "mock", checkpoint=path)
    assert (tmp_path / "file").read_text() == "mine"
