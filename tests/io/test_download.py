import gzip
import hashlib
import http.server
import threading
from functools import partial

import pooch
import pytest

import regulag as rl
from regulag.datasets import files
from regulag.io import download
from regulag.priors import get_organism, load_regulators, load_regulons
from tests.shared import shared


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Return a function that serves content at the URL of a `RemoteFile`. The cache starts empty."""
    server = http.server.HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("REGULAG_DATA", raising=False)

    def serve_file(remote_file, content):
        path = tmp_path / "served" / remote_file.repository / remote_file.commit / remote_file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    yield serve_file
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once(publish):
    name = "beeline/dyn-CY-500-1/refNetwork.csv"  # Its URL contains an accent.
    content = shared(f"data/{name}").read_bytes()
    served = publish(files.load_registry()[name], content)
    assert rl.datasets.path(name).read_bytes() == content
    served.unlink()
    assert rl.datasets.path(name).read_bytes() == content


def test_a_loader_downloads_and_derives_its_files(publish):
    for name in ("sos_alon/Exp2.txt", "sos_alon/reference_8_edges.tsv"):
        publish(files.load_registry()[name], shared(f"data/{name}").read_bytes())
    assert rl.datasets.sos(2, self_loop=True).data.shape == (50, 8)
    derived = "sos_alon/reference_9_edges_micrat.tsv"
    assert rl.datasets.path(derived).read_bytes() == shared(f"data/{derived}").read_bytes()


def test_checksum_mismatch_is_rejected_and_not_cached(publish, tmp_path):
    publish(files.load_registry()["sos_alon/Exp1.txt"], b"something else")
    with pytest.raises(rl.InputError, match="SHA256"):
        rl.datasets.path("sos_alon/Exp1.txt")
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("sos_alon/Exp1.txt", "could not be downloaded.*REGULAG_DATA"),
        ("irma/irma_switch_on_timed.tsv", "cannot be downloaded.*TDARACNE"),
        ("../elsewhere.txt", "no data file"),
    ],
)
def test_unavailable_file_error_names_the_fix(publish, name, message):
    with pytest.raises(rl.InputError, match=message):
        rl.datasets.path(name)


def test_folder_overrides_environment_and_disables_downloads(publish, tmp_path, monkeypatch):
    (tmp_path / "a.tsv.gz").touch()
    monkeypatch.setenv("REGULAG_DATA", str(tmp_path / "other"))
    assert rl.datasets.path("a.tsv", folder=tmp_path) == tmp_path / "a.tsv.gz"
    with pytest.raises(rl.InputError, match="other has no file"):
        rl.datasets.path("sos_alon/Exp1.txt")


def test_registry_checksums_match_the_local_copies():
    directory, checked = shared("data"), 0
    for name, entry in files.load_registry().items():
        for copy in directory.glob(f"{name}*"):
            content = gzip.decompress(copy.read_bytes()) if copy.suffix == ".gz" else copy.read_bytes()
            assert hashlib.sha256(content).hexdigest() == entry.sha256, name
            checked += 1
    assert checked > 170


def test_a_regulator_list_is_downloaded_once_and_only_on_request(publish, tmp_path):
    organism = get_organism("human")
    assert not (tmp_path / "cache").exists()
    content = gzip.decompress(shared("data/priors/tfs_human.txt.gz").read_bytes())
    served = publish(organism.regulators.file, content)
    assert load_regulators("human") == content.decode().split()
    served.unlink()
    assert load_regulators("human") == content.decode().split()
    with pytest.raises(rl.InputError, match=r"priors/collectri_human\.csv .* REGULAG_DATA"):
        load_regulons("collectri", "human")
