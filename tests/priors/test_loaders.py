import gzip
import hashlib

import pytest

import regulag as rl
from regulag.priors import get_organism, load_regulators, load_regulons
from tests.shared import shared


@pytest.fixture
def local_data(monkeypatch):
    monkeypatch.setenv("REGULAG_DATA", str(shared("data")))


@pytest.mark.parametrize("name", ["human", "mouse", "yeast", "fly"])
def test_checksums_match_the_local_copies(name):
    organism = get_organism(name)
    for resource in (organism.regulators, *organism.regulons.values()):
        content = gzip.decompress(shared(f"data/{resource.file.name}.gz").read_bytes())
        assert hashlib.sha256(content).hexdigest() == resource.file.sha256


def test_human_resources_have_the_published_sizes_and_keep_complexes(local_data):
    assert len(load_regulators("Homo sapiens")) == 1639  # Lambert et al. 2018
    net = load_regulons("CollecTRI", "human")
    regulators = set(net.called["source"])
    assert len(regulators) == 1186  # Müller-Dott et al. 2023
    assert {"NFKB", "AP1", "RELA"} <= regulators
    signs = net.edges.set_index(["source", "target"])["sign"]
    assert (signs["MYC", "TERT"], signs["MYC", "CDKN1A"]) == (1, -1)
    assert net.info["resources"][0].keys() == {"name", "version", "citation", "terms"}


def test_mouse_regulons_use_the_mouse_symbol_of_p53(local_data):
    net = load_regulons("collectri", "mouse")
    assert "Tp53" not in net.genes
    assert "Mdm2" in net.called.query("source == 'Trp53'")["target"].tolist()


def test_yeast_regulators_are_the_columns_of_the_matrix(local_data):
    net = load_regulons("yeastract")
    assert set(net.edges["source"]) <= {*load_regulators("S. cerevisiae"), "YER109C", "MAL63"}
    assert len(net.called.query("source == 'YPL248C' and target == 'YBR020W'")) == 1  # GAL4 and GAL1
    assert not net.edges["sign"].any()


def test_quoted_and_signed_bacillus_files(tmp_path, monkeypatch):
    monkeypatch.setenv("REGULAG_DATA", str(tmp_path))
    (tmp_path / "priors").mkdir()
    (tmp_path / "priors/tfs_bsubtilis.txt").write_text('"r1"\n"r2"\n')
    (tmp_path / "priors/subtiwiki.tsv.gz").write_bytes(gzip.compress(b'"r1"\t"r2"\n"r1"\t0\t-1\n"t"\t1\t0\n'))
    assert load_regulators("B. subtilis") == ["r1", "r2"]
    edges = load_regulons("subtiwiki").edges[["source", "target", "sign"]]
    assert edges.to_numpy().tolist() == [["r1", "t", 1], ["r2", "r1", -1]]


@pytest.mark.parametrize(
    ("name", "organism", "message"),
    [
        ("collectri", None, "'human', 'mouse'.*--organism"),
        ("collectri", "yeast", "'human', 'mouse'.*--organism"),
        ("collectri", "axolotl", "organism must be one of 'human'"),
        ("atlas", "human", "'collectri', 'yeastract'"),
    ],
)
def test_unavailable_resource_is_rejected(name, organism, message):
    with pytest.raises(rl.InputError, match=message):
        load_regulons(name, organism)
