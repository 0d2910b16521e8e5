import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import regulag as rl
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, blas, progress, split_into_blocks
from tests.parallel import mock_methods


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 5000), st.floats(0, 10))
def test_blocks_hold_each_item_once(n_items, seconds):
    blocks = split_into_blocks(n_items, seconds)
    assert [item for block in blocks for item in range(n_items)[block]] == list(range(n_items))
    assert all(
        block.stop - block.start == 1 or (block.stop - block.start) * seconds <= 0.25 for block in blocks
    )


@pytest.mark.parametrize("n_jobs", [1, 2, 5, None, -1, 2.0])
def test_results_come_in_order(n_jobs):
    values = np.arange(300)
    results = Runner(n_jobs).map(mock_methods.double_block, values, split_into_blocks(300, 1), "")
    assert concatenate_blocks(results)["value"].tolist() == list(range(0, 600, 2))


@pytest.mark.parametrize(
    "option",
    [{"n_jobs": value} for value in (0, -2, 1.5, "2", True, np.nan, 10**9)]
    + [{"seed": value} for value in (-1, 0.5, None, "x", 2**32, np.inf)],
)
def test_invalid_n_jobs_or_seed_raises(option):
    with pytest.raises(rl.InputError, match=f"{next(iter(option))} must be an integer"):
        Runner(**option)


def test_prefetch_is_bounded():
    started = []
    results = Runner(2).map(lambda _, block: started.append(block) or {}, None, range(10_000), "")
    next(results)
    results.close()
    assert len(started) < 50


@pytest.mark.parametrize("blocks", [[1, 2, 3], [1, 0, 3]])
def test_no_thread_outlives_a_run(blocks):
    before = set(threading.enumerate())
    results = Runner(2, progress=True).map(mock_methods.invert_block, None, blocks, "")
    if 0 in blocks:
        with pytest.raises(ZeroDivisionError):
            list(results)
    else:
        list(results)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_blas_limit_applies_in_blocks_and_is_restored(n_jobs):
    with threadpool_limits(2, "blas"):
        inside = concatenate_blocks(Runner(n_jobs).map(mock_methods.get_worker_info, None, range(8), ""))[
            "blas"
        ]
        assert set(inside) == {1}
        assert mock_methods.get_worker_info(None, None)["blas"] == 2


def test_accelerate_is_single_threaded_in_blocks_and_is_restored(monkeypatch):
    modes = [0]  # BLAS_THREADING_MULTI_THREADED
    accelerate = SimpleNamespace(BLASSetThreading=modes.append, BLASGetThreading=lambda: modes[-1])
    monkeypatch.setattr(blas, "_load_accelerate", lambda: accelerate)
    assert list(Runner(1).map(lambda *_: modes[-1], None, range(2), "")) == [1, 1]
    assert modes[-1] == 0


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux has affinity")
def test_default_threads_follow_affinity():
    def run_pinned():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # of this thread alone
        threads = Runner().map(lambda *_: threading.get_ident(), None, range(20), "")
        return set(threads) == {threading.get_ident()}

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(run_pinned).result()


def test_interrupt_does_not_wait_for_a_long_block():
    release, finished = threading.Event(), []

    def block_until_released(_, block):
        if block == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(60)
        finished.append(block)

    with pytest.raises(KeyboardInterrupt):
        list(Runner(2).map(block_until_released, None, range(100), ""))
    assert finished == []
    release.set()
    for thread in threading.enumerate():
        if thread.name.startswith("regulag"):
            thread.join()
    assert len(finished) <= 2


def test_progress_gives_an_estimate_on_standard_error(capsys, monkeypatch):
    list(Runner(1, progress=True).map(mock_methods.sleep_block, 0.11, range(2), "Sleeping"))
    out, err = capsys.readouterr()
    assert (out, "Sleeping:  50%" in err, "00:00 left" in err) == ("", True, True)

    list(Runner(1, progress=None).map(mock_methods.sleep_block, 0, range(4), "Sleeping"))
    assert capsys.readouterr().err == ""

    clock = iter([0, 100, 120, 140, 160, 180])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    list(Runner(1, progress=None).map(mock_methods.sleep_block, 0, range(5), "Sleeping"))
    assert capsys.readouterr().err.splitlines() == [
        "Sleeping: 60% after 02:20, 00:40 left",
        "Sleeping: 100% after 03:00, 00:00 left",
    ]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_after_a_run_can_run_again():
    def run():
        assert (
            len(list(Runner(2).map(mock_methods.double_block, np.arange(9), split_into_blocks(9, 1), "")))
            == 9
        )

    run()
    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join(60)
    assert child.exitcode == 0
