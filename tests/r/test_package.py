"""The installed R package, in separate R processes: against Python, in the docs, and after an install."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import regulag as rl
from regulag.cli import main
from tests.pages import PAGES, ROOT, extract_blocks, start_fork_server
from tests.shared import shared
from tests.test_vignettes import copy_vignette_inputs

METHODS = ("kinetic", "micrat", "dbncs")
INFER_SCRIPT = """
arguments <- commandArgs(TRUE)
table <- regulag::read_time_course("course.parquet")
x <- t(as.matrix(table[vapply(table, is.numeric, TRUE) & names(table) != "time"]))
for (method in arguments) {
  net <- regulag::infer_network(x, method, time = table$time, series = table$series)
  arrow::write_parquet(net$edges, paste0(method, ".parquet"))
}
cat(reticulate::import("pandas")$`__version__`)
"""


@pytest.fixture(autouse=True)
def require_packages(require_package):
    for package in ("regulag", "SummarizedExperiment"):
        require_package(package)


def run_rscript(code, *arguments, directory, **variables):
    (directory / "script.R").write_text(code, encoding="utf-8")
    # rpy2 has marked this process as one in which R runs, which the new session must not inherit.
    environment = {name: value for name, value in os.environ.items() if "_SESSION_INITIALIZED" not in name}
    environment = {name: str(value) for name, value in (environment | variables).items() if value is not None}
    command = ["Rscript", "--vanilla", "script.R", *map(str, arguments)]
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True, timeout=600
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("major", [2, 3])
def test_r_and_python_give_identical_edges(major, tmp_path):
    data = rl.simulate(8, n_series=4, times=[0, 5, 10, 20, 30, 45, 60, 90], n_replicates=2)[0]
    data.var_names = ["NA", "0012", 'a"b', "\N{GREEK SMALL LETTER ALPHA}", *data.var_names[4:]]
    data.obs.join(data.to_df()).to_parquet(tmp_path / "course.parquet", index=False)
    if major > int(pd.__version__[0]) and not os.environ.get("REGULAG_REQUIRE_ALL"):
        pytest.skip("pandas 3 needs Python 3.12 here")
    python_path = os.pathsep.join([str(ROOT / "src"), *[f"{sys.prefix}/pandas2"] * (major == 2)])
    version = run_rscript(INFER_SCRIPT, *METHODS, directory=tmp_path, PYTHONPATH=python_path)
    assert version.startswith(f"{major}.")
    for method in METHODS:
        expected = rl.infer(data, method).edges
        actual = pd.read_parquet(tmp_path / f"{method}.parquet").astype(expected.dtypes)
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "r" in dict(extract_blocks(page))], ids=lambda page: page.name
)
def test_blocks_run_as_written(page, tmp_path):
    assert CliRunner().invoke(main, ["demo", "--method", "clr", "--save", str(tmp_path)]).exit_code == 0
    runnable = [block for block in extract_blocks(page) if block[0] != "text"]
    # tests/test_docs.py runs the other languages, which are needed here only if they write R's input.
    while page.name != "r.md" and runnable[-1][0] != "r":
        runnable.pop()
    if page.name == "README.md":
        runnable = [block for block in runnable if block[0] == "r"]
    steps = []
    for number, (in_r, run) in enumerate(itertools.groupby(runnable, lambda block: block[0] == "r")):
        if in_r:
            steps += [code.strip() for _, code in run]
        else:
            fenced = (f"```{language}\n{code}```\n" for language, code in run)
            (tmp_path / f"{number}.md").write_text("".join(fenced), encoding="utf-8")
            steps.append(f"stopifnot(system('env -u R_SESSION_INITIALIZED run-page {number}.md') == 0)")
    run_rscript("\n".join(steps), directory=tmp_path, **start_fork_server())


def test_the_vignettes_render(tmp_path):
    plot_counts = {"bioconductor": 3, "liver-diet": 5}
    copy_vignette_inputs(tmp_path)
    for name in plot_counts:
        shutil.copy(ROOT / "vignettes" / f"{name}.Rmd", tmp_path)
    code = "for (name in commandArgs(TRUE)) rmarkdown::render(paste0(name, '.Rmd'), envir = new.env())"
    run_rscript(code, *plot_counts, directory=tmp_path, REGULAG_DATA=shared("data"))
    for name, plot_count in plot_counts.items():
        page = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
        assert page.count("data:image/png") == plot_count
        assert "#&gt; Warning" not in page


def test_one_call_installs_the_included_python_sources(tmp_path):
    # The environment reuses this one's libraries, to avoid downloading them.
    environment = tmp_path / "r-regulag"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    (site,) = environment.glob("lib/*/site-packages")
    (site / "parent.pth").write_text(str(Path(pd.__file__).parents[1]))
    new_user_options = {
        "directory": tmp_path,
        "WORKON_HOME": tmp_path,
        "RETICULATE_PYTHON": None,
        "VIRTUAL_ENV": None,
        "PYTHONPATH": None,
    }
    run_rscript("regulag::install_regulag()", **new_user_options)
    code = "example(as_network, package = 'regulag'); cat(reticulate::import('regulag')$`__file__`)"
    assert run_rscript(code, **new_user_options).endswith(str(site / "regulag" / "__init__.py"))
