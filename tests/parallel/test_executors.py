import asyncio
import multiprocessing
import socket
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster

import regulag as rl
from regulag.methods.edge_selection import concatenate_blocks
from regulag.parallel import Runner, broadcast, executors, split_into_blocks
from regulag.parallel.executors import open_workers
from tests.parallel import mock_methods


def create_process_pool(n_workers):
    return ProcessPoolExecutor(n_workers, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def processes():
    with create_process_pool(2) as pool:
        yield pool


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def client(cluster):
    with Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def address(cluster):
    return cluster.scheduler_address


@pytest.mark.parametrize("kind", ["threads", "processes", "client", "cluster", "address"])
def test_every_executor_gives_the_network_of_one_thread(kind, data, expected_network, request):
    assert rl.infer(data, "mock", executor=request.getfixturevalue(kind)) == expected_network


def test_dask_gives_the_network_of_one_thread_with_a_prior(client):
    data, _ = rl.simulate(60, n_series=2, times=8, n_latent_regulators=4)
    prior = data.uns["prior"]
    assert rl.infer(data, prior=prior, executor=client) == rl.infer(data, prior=prior, n_jobs=1)


@pytest.mark.parametrize("kind", ["processes", "client"])
def test_data_reaches_each_worker_once(kind, tmp_path, request):
    tracked = mock_methods.TrackedPayload(tmp_path / "log")
    with open_workers(request.getfixturevalue(kind), None) as workers:
        runner = Runner(workers=workers)
        used = [
            concatenate_blocks(runner.map(mock_methods.sleep_with_payload, tracked, range(20), ""))["process"]
            for _ in range(3)
        ]
    assert sorted(map(int, tracked.log.read_text().split())) == np.unique(used).tolist()


@pytest.mark.parametrize("kind", ["processes", "client"])
def test_data_changed_between_calls_is_sent_again(kind, request):
    values = np.zeros(6)
    with open_workers(request.getfixturevalue(kind), None) as workers:
        for level in (*range(7), 0):
            values[:] = level
            results = Runner(workers=workers).map(
                mock_methods.double_block, values, split_into_blocks(6, 1), ""
            )
            assert concatenate_blocks(results)["value"].tolist() == [2 * level] * 6


@pytest.mark.parametrize("kind", ["processes", "client"])
def test_workers_limit_blas_threads_and_propagate_errors(kind, request):
    with open_workers(request.getfixturevalue(kind), None) as workers:
        runner = Runner(workers=workers)
        assert set(
            concatenate_blocks(runner.map(mock_methods.get_worker_info, None, range(4), ""))["blas"]
        ) == {1}
        with pytest.raises(ZeroDivisionError):
            list(runner.map(mock_methods.invert_block, None, [1, 0, 2], ""))


def test_killed_dask_worker_gives_the_same_network(
    data, expected_network, failure_injection_directory, client, cluster
):
    (failure_injection_directory / "kill-at-1-5").touch()
    assert rl.infer(data, "mock", executor=client) == expected_network
    assert not (failure_injection_directory / "kill-at-1-5").exists()

    for _ in range(600):  # the scheduler releases tasks asynchronously
        if not (
            remaining := [*cluster.scheduler.tasks, *cluster.scheduler.extensions["variables"].variables]
        ):
            break
        time.sleep(0.05)
    assert remaining == []


def test_dask_fetch_timeout_resubmits_blocks(data, expected_network, client, monkeypatch):
    gather, calls = client.gather, []

    def hang_once(futures, **options):
        calls.append(futures)
        return asyncio.Event().wait() if len(calls) == 2 else gather(futures, **options)

    monkeypatch.setattr("regulag.parallel.dask_workers._FETCH_TIMEOUT", 0.5)
    monkeypatch.setattr(client, "gather", hang_once)
    assert rl.infer(data, "mock", executor=client) == expected_network
    assert len(calls) > 2


def test_killed_pool_worker_gives_the_same_network(
    data, expected_network, failure_injection_directory, caplog
):
    (failure_injection_directory / "kill-at-1-5").touch()
    with create_process_pool(1) as pool:
        assert rl.infer(data, "mock", executor=pool) == expected_network
    assert caplog.text.count("A worker died") == 1


def test_worker_version_mismatch_raises(tmp_path):
    with pytest.raises(rl.InputError, match="Install the same version"):
        broadcast.FileHandle(str(tmp_path), "0.0.0").load()


@pytest.mark.parametrize("executor", [4, "", ThreadPoolExecutor])
def test_invalid_executor_raises(executor, data):
    with pytest.raises(rl.InputError, match="executor must be"):
        rl.infer(data, "mock", executor=executor)


def test_closed_client_raises(data, cluster):
    with Client(cluster, set_as_default=False) as client:
        pass
    with pytest.raises(rl.InputError, match="client is closed"):
        rl.infer(data, "mock", executor=client)


def test_address_without_scheduler_raises(data, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_TIMEOUT", 0.2)
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        with pytest.raises(rl.InputError, match=f"No Dask scheduler answers at '{address}'"):
            rl.infer(data, "mock", executor=address)
