import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from regulag import __main__ as entry_point
from regulag import __version__
from tests.pages import ROOT

INFER = "infer expression.tsv --samples sheet.csv --series strain -m clr"
PROGRAM = [sys.executable, "-m", "regulag"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("infer missing.tsv", "There is no file missing.tsv"),
        ("infer ''", "There is no file"),
        (f"{INFER} --regulators missing.txt", "missing.txt"),
        (f"{INFER} -m mikrat", "There is no method 'mikrat'"),
        (f"{INFER} -p seed=1", "no parameter 'seed'"),
        (f"{INFER} -p error_rate=high", "error_rate must be a number"),
        (f"{INFER} --jobs 0", "n_jobs must be"),
        (f"{INFER} --stability -1", "stability must be"),
        (f"{INFER} --prior gold.tsv", "does not use prior"),
        (f"{INFER} -o nowhere/network.tsv", "Cannot write nowhere/network.tsv"),
        (f"{INFER} -o tfs.txt/network.tsv", "Cannot write tfs.txt/network.tsv"),
        (f"{INFER} -o .", "it is a directory"),
        (f"{INFER} -o new/", "it is a directory"),
        (f"{INFER} -o network.pdf", "names no format"),
        (f"{INFER} --format pdf", "no format 'pdf'"),
        (f"{INFER} -o ./sheet.csv", "both an input and the output"),
        (f"{INFER} -o tfs.txt --regulators tfs.txt", "both an input and the output"),
        ("infer -o link.tsv expression.tsv", "both an input and the output"),
        ("export network.parquet -o network.parquet", "both an input and the output"),
        ("report network.parquet --data expression.tsv -o expression.tsv", "both an input and the output"),
        ("compare expression.tsv -m clr -m gold.tsv -o gold.tsv", "both an input and the output"),
        ("compare gold.tsv network.parquet -o out.tsv --consensus out.tsv", "two outputs"),
        ("compare expression.tsv -m clr -m missing.tsv", "There is no file missing.tsv"),
        ("compare expression.tsv -m clr -p theta=1", "None of the methods has a parameter 'theta'"),
        ("evaluate network.parquet --truth .", "There is no network file"),
        ("export network.parquet --around G99", "G99"),
        ("methods mikrat", "There is no method"),
    ],
)
def test_invalid_input_gives_one_message_before_inference(line, message, regulag, monkeypatch):
    monkeypatch.setattr("regulag.methods.baselines.clr.Clr.run", lambda *_: pytest.fail("the method ran"))
    Path("link.tsv").symlink_to("expression.tsv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = regulag(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "line",
    [
        *("infer", "compare", f"{INFER} -p theta", f"{INFER} -p a=1 -p a=2"),
        *(f"{INFER} --prior gold.tsv --no-prior", f"{INFER} --key-added net", f"{INFER} -o a.h5ad --top 3"),
    ],
)
def test_malformed_options_point_to_help(line, regulag):
    result = regulag(line)
    assert (result.exit_code, "--help" in result.stderr) == (2, True)


def test_help_imports_no_numerical_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "regulag.cli" in imported and "infer" in process.stdout
    assert not imported & {"numpy", "pandas", "numba", "anndata", "pyarrow", "scipy", "matplotlib"}


def test_version(regulag):
    assert regulag("--version").stdout == f"regulag {__version__}\n"


def test_broken_pipe_exits_without_a_message(regulag):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([*PROGRAM, "export", "network.parquet"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (1, b"")


def test_sigint_exits_with_130_on_windows(monkeypatch):
    def exit_process(code):
        raise ChildProcessError(code)

    monkeypatch.setattr(entry_point, "main", lambda **_: sys.exit(130))
    monkeypatch.setattr(entry_point, "gc", Mock())
    monkeypatch.setattr(entry_point, "logging", Mock())
    monkeypatch.setattr(entry_point, "signal", Mock())
    monkeypatch.setattr(entry_point, "sys", Mock(platform="win32"))
    monkeypatch.setattr(entry_point, "os", Mock(_exit=exit_process))
    with pytest.raises(ChildProcessError, match=r"^130$"):
        entry_point.run()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_sigint_stops_a_run_with_blocked_workers(n_jobs, regulag):
    start = (
        "import regulag.__main__, regulag.methods\n"
        "regulag.methods.REGISTRY['endless'] = 'tests.parallel.mock_methods:Endless'\n"
        "regulag.__main__.run()"
    )
    command = [sys.executable, "-c", start, *f"{INFER} -m endless -j {n_jobs} -o network.parquet".split()]
    original = Path("network.parquet").read_bytes()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, **pipes) as process:
        try:
            assert process.stdout.read(1) == b"."
            process.send_signal(signal.SIGINT)
            _, messages = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, messages.strip()) == (-signal.SIGINT, b"Interrupted.")
    assert Path("network.parquet").read_bytes() == original
