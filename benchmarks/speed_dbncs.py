"""DBNCS beside its reference implementation, which uses determinants, every subset and `linprog`."""

from functools import partial

import regulag as rl
from benchmarks.common import QUICK, measure_seconds, print_table
from regulag.methods.dbncs.method import Dbncs
from regulag.parallel import Runner
from regulag.prepare.stages import prepare
from tests.reference import dbncs as reference


def compare_speed(name: str, dataset: rl.datasets.Dataset, theta: float) -> dict[str, object]:
    """Time both on the same arrays and one thread. The reference implementation cannot use `perturbed`."""
    mutants = dataset.knockouts[1:].copy()
    del mutants.obs["perturbed"]
    time_course = prepare(dataset.data, steady_state=mutants).course
    series = [time_course.values[rows] for rows in time_course.series_rows]
    run_method = partial(Dbncs(theta=theta).run, time_course, Runner(n_jobs=1))
    run_reference = partial(reference.run_dbncs, time_course.steady_state.values, series, theta)
    run_infer = partial(rl.infer, dataset.data, "dbncs", steady_state=mutants, theta=theta, n_jobs=1)

    edges = run_method().edges
    called = set(zip(edges["source"][edges["called"]], edges["target"][edges["called"]], strict=True))
    differing = len(called ^ set(run_reference()))
    seconds, reference_seconds = (
        measure_seconds(run_method, repeats=20),
        measure_seconds(run_reference, warm_up=False),
    )
    return {
        "data": name,
        "theta": theta,
        "edges": len(called),
        "differing": differing,
        "reference (ms)": 1000 * reference_seconds,
        "dbncs (ms)": 1000 * seconds,
        "times as fast": reference_seconds / seconds,
        "rl.infer, with checks and the table (ms)": 1000 * measure_seconds(run_infer, repeats=20),
    }


def main() -> None:
    rows = [compare_speed("DREAM3 Yeast1, 50 genes", rl.datasets.dream3(50, "Yeast1"), 0.023)]
    if not QUICK:
        rows.append(compare_speed("DREAM3 Ecoli1, 50 genes", rl.datasets.dream3(50, "Ecoli1"), 0.05))
        # At a lower theta the reference implementation's subsets run into the millions.
        rows.append(compare_speed("DREAM4 network 1, 100 genes", rl.datasets.dream4(100, 1), 0.1))
    print_table("DBNCS beside its reference implementation, on knock-outs and time courses", rows)


if __name__ == "__main__":
    main()
