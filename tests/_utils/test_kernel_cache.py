"""Each test runs small kernels in subprocesses, in a copy of the modules that compile and cache them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import regulag

SOURCES = {
    "__init__.py": "",
    "_utils/__init__.py": "",
    "example/__init__.py": "",
    "example/constants.py": "OFFSET = 1\n",
    "example/callee.py": (
        "from regulag._utils.jit import kernel\n"
        "from regulag.example import (\n    constants,\n)\n"
        "@kernel()\n"
        "def scale(x): return 2 * x + constants.OFFSET\n"
    ),
    "example/caller.py": (
        "from regulag._utils.jit import kernel\n"
        "from regulag.example.callee import scale\n"
        "@kernel()\n"
        "def apply(x): return scale(x)\n"
    ),
}
SCRIPT = (
    "import sys; from regulag.example.caller import apply; print(*(apply(eval(x)) for x in sys.argv[1:]))"
)


@pytest.fixture
def package(tmp_path):
    directory = tmp_path / "regulag"
    for name, source in SOURCES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(source)
    for name in ("jit.py", "kernel_cache.py"):
        shutil.copy(Path(regulag.__file__).parent / "_utils" / name, directory / "_utils")
    return directory


def start_process(package, *arguments, prelude=""):
    home = str(package.parent / "home")
    overrides = {"NUMBA_CACHE_DIR": "", "PYTHONPATH": "", "HOME": home, "XDG_CACHE_HOME": home}
    command = [sys.executable, "-B", "-c", prelude + SCRIPT, *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=package.parent, env=os.environ | overrides, **pipes)


def read_result(process):
    """Return the printed values, and the number of compilation notices."""
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return output.strip(), errors.count("Compiling")


def run_kernel(package, **options):
    return read_result(start_process(package, "3", **options))


def test_changed_callee_or_constant_gives_the_new_result(package):
    assert run_kernel(package) == ("7", 1)
    (package / "example/constants.py").write_text("OFFSET = 2\n")
    assert run_kernel(package) == ("8", 1)
    (package / "example/callee.py").write_text(SOURCES["example/callee.py"].replace("2 * x", "5 * x"))
    assert run_kernel(package) == ("17", 1)


def test_concurrent_first_runs_cache_each_signature(package):
    processes = [start_process(package, "3", "0.25"), start_process(package, "0.25", "3")]
    assert [read_result(process)[0] for process in processes] == ["7 1.5", "1.5 7"]
    assert read_result(start_process(package, "0.25", "3")) == ("1.5 7", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache directory ignores HOME")
def test_runs_without_a_writable_directory_and_falls_back_to_the_home_directory(package):
    # A file in the place of a directory also stops root, which ignores permissions.
    for path in (package / "__pycache__", package.parent / "home"):
        path.touch()
    assert run_kernel(package) == ("7", 1)
    (package.parent / "home").unlink()
    assert [run_kernel(package) for _ in range(2)] == [("7", 1), ("7", 0)]


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
def test_write_failure_leaves_truncated_files_that_are_replaced(package):
    size_limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); "
    assert run_kernel(package, prelude=size_limit) == ("7", 1)
    assert {path.stat().st_size for path in package.rglob("*.nbc")} == {500}
    assert [run_kernel(package) for _ in range(2)] == [("7", 1), ("7", 0)]
