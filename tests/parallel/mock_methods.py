"""Block functions and mock methods, importable by worker processes."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from regulag.methods.base import Findings, Method, parameter
from regulag.methods.edge_selection import concatenate_blocks, select_edges


def double_block(shared, block):
    return {"value": shared[block] * 2}


def get_worker_info(shared, block):
    threads = max(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas")
    return {"process": np.array([os.getpid()]), "blas": np.array([threads])}


def sleep_block(seconds, block):
    time.sleep(seconds)
    return {"process": np.array([os.getpid()])}


def invert_block(shared, block):
    return {"value": np.array([1 // block])}


@dataclass
class TrackedPayload:
    """A payload that logs the ID of each process that unpickles it."""

    log: Path

    def __setstate__(self, state):
        self.__dict__.update(state)
        with self.log.open("a") as log:
            print(os.getpid(), file=log)


def sleep_with_payload(tracked, block):
    return sleep_block(0.02, block)


def _compute_noisy_products(job, target):
    values, seed, failure_injection_directory = job
    if failure_injection_directory:
        with Path(failure_injection_directory, "computed").open("a") as log:
            print(target, file=log)
        if (trigger := Path(failure_injection_directory, f"kill-at-{seed}-{target}")).exists():
            trigger.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
    noise = np.random.default_rng([seed, target]).random(values.shape[1])
    return {"score": (np.abs(values[:, target] @ values) + noise)[None]}


@dataclass(frozen=True, kw_only=True)
class MockMethod(Method):
    """Random rounds that each depend on the last.

    If FAILURE_INJECTION_DIRECTORY is set, each block is logged in that directory, and a file there named
    `kill-at-SEED-TARGET` kills the first process that reaches that block. Round r has the seed r.
    """

    rounds: int = parameter(3, "The number of rounds.", low=1)

    def run(self, time_course, runner):
        values, targets = time_course.values, time_course.targets.tolist()
        for index in range(self.rounds):
            job = (values, runner.seed + index, os.environ.get("FAILURE_INJECTION_DIRECTORY"))
            score = concatenate_blocks(runner.map(_compute_noisy_products, job, targets, "mock"))["score"]
            values = values / score.mean(axis=1) ** 0.5
        return Findings(
            select_edges(time_course, time_course.targets, score=score, called=score > np.median(score))
        )


def _print_and_sleep(shared, block):
    print(".", end="", flush=True)
    time.sleep(600)


@dataclass(frozen=True, kw_only=True)
class Endless(Method):
    """Blocks that print a dot and then sleep for ten minutes."""

    def run(self, time_course, runner):
        return Findings(concatenate_blocks(runner.map(_print_and_sleep, None, range(9), "Endless")))
