"""Run the fenced blocks of a page in order, in the current directory: `python -m tests.pages PAGE`."""

import atexit
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]

_FENCE = re.compile(r"^( *)```(\w*)[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
# CI itself runs make, and tests/test_install.py installs the package.
_SETUP_COMMAND = re.compile(r"^(make|pip install) .*$", re.MULTILINE)


def extract_blocks(page):
    """Return each block's language and code, padded so that tracebacks have the page's line numbers."""
    text = page.read_text(encoding="utf-8")
    return [
        (match[2], "\n" * text.count("\n", 0, match.start(3)) + textwrap.dedent(match[3]))
        for match in _FENCE.finditer(text)
    ]


@cache
def start_fork_server():
    """Return the environment variables under which `regulag` and `run-page` run in tests/fork_server.py."""
    directory = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, directory)
    address = str(directory / "socket")
    variables = {
        "PATH": os.pathsep.join([str(directory), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT)]),
        "MPLBACKEND": "agg",
    }
    for name, module in {"regulag": "regulag", "run-page": "tests.pages"}.items():
        client = [sys.executable, "-IS", str(ROOT / "tests" / "fork_server.py"), address, module]
        (directory / name).write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        (directory / name).chmod(0o700)
    command = [sys.executable, "-m", "tests.fork_server", address]
    server = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, cwd=directory)
    atexit.register(lambda: (server.terminate(), server.wait()))
    with server.stdout:
        assert server.stdout.readline(), "the fork server did not start"
    return variables


def run_page(page, directory):
    """Run the blocks of `page` in a new process in `directory`, and return the completed process."""
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 900}
    return subprocess.run(["run-page", page], cwd=directory, env=os.environ | start_fork_server(), **options)


def run_blocks(page):
    """Python blocks share one namespace, as in an interactive session."""
    session = sys.modules["__main__"] = ModuleType("__main__")
    for language, code in extract_blocks(page):
        if language == "python":
            exec(compile(code, str(page), "exec", dont_inherit=True), vars(session))
        elif language == "sh":
            script = _SETUP_COMMAND.sub("", code)
            if subprocess.call(["bash", "-euo", "pipefail", "-c", script], stdin=subprocess.DEVNULL):
                raise RuntimeError(f"This block of {page.name} failed:\n{script.strip()}")


if __name__ == "__main__":
    run_blocks(Path(sys.argv[1]))
