"""The package as a user installs it: outside the checkout, and without R, minepy or Dask."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")
OPTIONAL_MODULES = {"rpy2", "minepy", "dask", "distributed"}


def run_process(*command, directory):
    ignored = ("PYTHON", "GIT_", "REGULAG_DATA", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    options = {"capture_output": True, "text": True, "timeout": 900}
    process = subprocess.run(command, cwd=directory, env=environment, **options)
    assert process.returncode == 0, process.stderr
    return process


def read_package_files(site):
    paths = (path for path in (site / "regulag").rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(site): path.read_bytes() for path in paths if path.is_file()}


def list_imported_modules(source_directory):
    """Return the top-level names of all imports, including those inside functions."""
    nodes = [
        node for path in source_directory.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    return {name.partition(".")[0] for name in names}


@pytest.fixture
def source(tmp_path):
    """A git repository with the work tree's build inputs."""
    directory = tmp_path / "source"
    shutil.copytree(ROOT / "src", directory / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, directory)
    settings = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run_process("git", *settings, *step, directory=directory)
    return directory


def test_wheel_and_git_installs_run_the_demo_and_the_report(source, tmp_path):
    def run(*command):
        return run_process(*command, directory=tmp_path)

    run(*UV, "build", "--out-dir", "dist", source)  # builds the wheel from the sdist
    run(*UV, "venv", "--python", sys.executable, "user")
    python, regulag = (tmp_path / "user" / "bin" / name for name in ("python", "regulag"))
    (site,) = tmp_path.glob("user/lib/*/site-packages")
    (wheel,) = tmp_path.glob("dist/*.whl")
    for requirement in (f"regulag @ git+{source.as_uri()}", wheel):
        run(*UV, "pip", "install", "--python", python, "--reinstall-package", "regulag", requirement)
        assert read_package_files(site) == read_package_files(source / "src")

    # The declared dependencies cover every import, so one fast method stands for all.
    list_missing = "import sys, importlib.util as u; print(*(n for n in sys.argv[1:] if not u.find_spec(n)))"
    imported = list_imported_modules(source / "src") - set(sys.stdlib_module_names)
    assert (
        set(run(python, "-c", list_missing, *imported, *OPTIONAL_MODULES).stdout.split()) == OPTIONAL_MODULES
    )

    demo = run(regulag, "demo", "--save", ".", "--method", "tdbn")
    aupr, chance = map(float, re.search(r"AUPR (\S+), where chance is (\S+)\.", demo.stdout).groups())
    assert aupr > chance and "Compiling" in demo.stderr
    infer = "infer expression.tsv --samples sheet.csv --series strain --method tdbn -o net.parquet"
    assert "Compiling" not in run(regulag, *infer.split()).stderr
    run(regulag, "report", "net.parquet", "--data", "expression.tsv", "-o", "report.html")
    assert "G20" in (tmp_path / "report.html").read_text(encoding="utf-8")
