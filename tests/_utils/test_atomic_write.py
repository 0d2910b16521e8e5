import os
import signal
import subprocess
import sys

import pytest

import regulag as rl
from regulag._utils.atomic_write import write_atomically


def test_interrupted_write_keeps_the_existing_file_and_no_temporary_files(tmp_path):
    path = tmp_path / "net.tsv"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_symlink_and_permissions_are_preserved(tmp_path):
    path, link = tmp_path / "net.tsv", tmp_path / "latest.tsv"
    path.touch(0o600)
    link.symlink_to(path)
    with write_atomically(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with write_atomically(tmp_path / "pipe") as target:
        assert target.is_fifo()


@pytest.mark.parametrize(("name", "message"), [("absent/net.tsv", "does not exist"), (".", "is a directory")])
def test_invalid_destination_is_rejected(tmp_path, name, message):
    with pytest.raises(rl.InputError, match=message), write_atomically(tmp_path / name):
        pass


def test_sigterm_removes_the_temporary_directory_and_still_terminates(tmp_path):
    code = """import signal
from regulag._utils.atomic_write import write_atomically
with write_atomically("net.tsv") as temporary:
    temporary.write_text("half")
    signal.raise_signal(signal.SIGTERM)
"""
    (tmp_path / "net.tsv").write_text("earlier")
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("net.tsv", "earlier")]


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.default_int_handler])
def test_sigterm_handler_is_preserved(tmp_path, handler):
    previous = signal.signal(signal.SIGTERM, handler)
    with write_atomically(tmp_path / "net.tsv") as temporary:
        temporary.touch()
    assert signal.signal(signal.SIGTERM, previous) is handler
