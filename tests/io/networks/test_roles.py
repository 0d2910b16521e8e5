import pandas as pd
import pytest

import regulag as rl
from regulag.io.networks.reader import to_network

EDGES = {("a", "b"), ("a", "c"), ("b", "d")}
BY_TARGET = "\ta\tb\na\t0\t0\nb\t{0}\t0\nc\t{0}\t0\nd\t0\t{0}\n"


@pytest.fixture
def write_file(tmp_path):
    def write(text):
        (tmp_path / "net.txt").write_text(text)
        return tmp_path / "net.txt"

    return write


def read_pairs(source, **known):
    edges = to_network(source, **known).called
    return set(zip(edges["source"], edges["target"], strict=True))


@pytest.mark.parametrize(
    ("target", "source"),
    [
        ("Target Locus", "TF Locus"),
        ("target_locus_tag", "tf_locus_tag"),
        ("Putative target", "Putative regulator"),
        ("Target (ORF)", "TF (ORF)"),
        ("Downstream gene", "Upstream regulator"),
        ("TG", "TF"),
        ("targetLocus", "TFLocus"),
        ("TARGET.AGI", "Source.AGI"),
        ("Gene", "Regulated by"),
        ("Gene", "Sigma factor"),
        ("ORF", "TF"),
        ("Operon", "Regulator (ChIP)"),
        ("Target in roots", "Protein"),
        ("TF target", "TF"),
        ("Target TF", "Source TF"),
    ],
)
def test_role_words_match_anywhere_in_a_header(write_file, target, source):
    assert read_pairs(write_file(f"{target},{source}\nb,a\nc,a\nd,b\n")) == EDGES
    assert read_pairs(write_file(f"{source},{target}\na,b\na,c\nb,d\n")) == EDGES


@pytest.mark.parametrize(
    "text",
    [
        "TF family,Target locus,TF locus,Source\nbZIP,b,a,paper\n",
        "TF name,TF locus,Target locus\nx,a,b\n",
        "No.,Target locus,Protein\n1,b,a\n",
        "gene1,gene2,TF binding\na,b,strong\n",
        "x,y,Distance to target\na,b,100\n",
        "TF,Gene,Target operon\na,b,bcd\n",
    ],
)
def test_attribute_columns_with_role_words_are_not_genes(write_file, text):
    assert read_pairs(write_file(text)) == {("a", "b")}


@pytest.mark.parametrize("first", ["TF1,G2", "TF_1,TG_2", "G1,TF", "TF-2,G1", "TG,ALB"])
def test_first_edge_is_not_read_as_header(write_file, first):
    assert read_pairs(write_file(f"{first}\na,b\n")) == {tuple(first.split(",")), ("a", "b")}


def test_header_is_detected_when_a_gene_has_the_same_name(write_file):
    assert read_pairs(write_file("TG,TF\nTG,PAX8\nTF,HIF1A\n")) == {("PAX8", "TG"), ("HIF1A", "TF")}


@pytest.mark.parametrize(
    "header", ["Target of TF,Protein", "Gene,Partner", "Prey,Bait", "TF locus,Regulator locus"]
)
def test_ambiguous_headers_are_rejected(write_file, header):
    with pytest.raises(rl.InputError, match=f"{header.split(',')[0]}.* do not say which"):
        read_pairs(write_file(f"{header}\na,b\n"))


@pytest.mark.parametrize(
    ("corner", "weight"), [("", 1), ("gene", -1), ("Target locus", 0.3), ("target\\TF", 0.3)]
)
def test_a_matrix_may_have_a_column_per_regulator(write_file, corner, weight):
    assert read_pairs(write_file(corner + BY_TARGET.format(weight))) == EDGES


def test_a_tall_matrix_may_have_a_row_per_regulator(write_file):
    assert read_pairs(write_file("TF" + BY_TARGET.format(1))) == {pair[::-1] for pair in EDGES}
    genie3 = pd.DataFrame({"a": [0, 0.25, 0.75]}, index=list("abc"))
    assert read_pairs(genie3) == {("b", "a"), ("c", "a")}


def test_known_regulators_determine_matrix_orientation(write_file):
    path, genes = write_file(BY_TARGET.format(0.3)), pd.Index(list("abcd"))
    with pytest.raises(rl.InputError, match="top left cell"):
        read_pairs(path)
    endpoints = {"source": [0, 0, 1], "target": [1, 2, 3]}
    net = rl.Network.from_columns(genes, endpoints, candidate_regulators=["a", "b"])
    assert rl.evaluate(net, path)["aupr"] == rl.compare([net], truth=path).table["aupr"].item() == 1
    assert read_pairs(path, known_genes=genes, known_regulators=["a", "b"]) == EDGES


@pytest.mark.parametrize(
    "text",
    [
        "TF\tTargets\na\tb, c\nb\td\n",
        'TF,Targets\na,"b,c,"\nb,d\n',
        "a\tb;c\nb\td\n",
        "TF,Targets\na,b; c\nb,d\n",
    ],
)
def test_a_cell_may_list_targets(write_file, text):
    assert read_pairs(write_file(text)) == EDGES


def test_a_list_equals_a_row_for_each_edge():
    rows = [("a", "c", -2), ("a", "d", -2), ("b", "c", -2), ("b", "d", -2), ("c", "a", 1)]
    assert to_network([("a;b", "c, d", -2), ("c", "a", 1)]) == to_network(rows)


@pytest.mark.parametrize("separator", [",", ";", ", ", "; "])
def test_names_keep_their_own_commas_and_semicolons(separator):
    names = ["PIP1;2", "ARG5,6", "CYCD3;1", "CDKA;1", "PHO1;H1", "2310001A20Rik", "7157", "58", "b"]
    expected = {("a", name) for name in names}
    assert read_pairs([("a", separator.join(names))]) == read_pairs(sorted(expected)) == expected


def test_known_genes_determine_whether_a_cell_is_split(caplog):
    assert read_pairs([("a", "x,y")], known_genes=["a", "x,y"]) == {("a", "x,y")}
    assert read_pairs([("a", "b c"), ("b", "d")], known_genes=list("abcd")) == EDGES
    assert read_pairs([("a", "TP53|7157")]) == {("a", "TP53|7157")}
    assert not caplog.text
    assert read_pairs([("a", "protein kinase, putative")]) == {("a", "protein kinase, putative")}
    assert "'protein kinase, putative', and each was read as one gene" in caplog.text


def test_distance_is_not_a_weight(write_file):
    net = rl.read_network(write_file("TF,Target,Distance to TSS\na,b,0\na,c,-100\nb,d,20\n"))
    assert (read_pairs(net), set(net.edges["score"]), set(net.edges["sign"])) == (EDGES, {1}, {0})


def test_merged_regulator_cells_are_forward_filled(write_file):
    assert read_pairs(write_file("TF,Target\na,b\n,c\nb,d\n,e\n")) == EDGES | {("b", "e")}
    with pytest.raises(rl.InputError, match="lacks a gene name"):
        read_pairs(write_file("TF,Target\na,b\n,c\nb,d\n"))
