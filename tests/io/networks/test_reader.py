import io

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import regulag as rl
from regulag.io.networks.reader import to_network
from tests.shared import shared

WEIGHTS = [("a", "b", 0.5), ("c", "a", 0.25)]


def read_text(tmp_path, text, name="net.txt", **options):
    (tmp_path / name).write_bytes(text.encode())
    return rl.read_network(tmp_path / name, **options)


def list_called(net, column="score"):
    return list(net.called[["source", "target", column]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "text",
    [
        "regulatoryGene,targetGene,weight\na,b,0.5\nc,a,0.25\n",
        "regulatory.gene\ttarget.gene\tweight\na\tb\t0.5\nc\ta\t0.25\n",
        ",TF,target,importance\n7,a,b,0.5\n3,c,a,0.25\n",
        "Gene1\tGene2\tEdgeWeight\na\tb\t0.5\nc\ta\t0.25\n",
        "a\tb\t0.5\nc\ta\t0.25\nb\tc\t0\n",
        "weight,Target Gene,Regulator\n0.5,b,a\n0.25,a,c\n",
        "target,TF,source,weight\nb,a,PubMed,0.5\na,c,PubMed,0.25\n",
        "x,y,z\na,b,0.5\nc,a,0.25\n",
        "0,1,2\na,b,0.5\nc,a,0.25\n",
        "\ufeffMy network\r\n\r\nsource;target;score\r\na;b;0,5\r\nc;a;0,25\r\n",
        "source,target,score\na,b,0.1\nc,a,0.25\na,b,0.5\nb,c,NA\n",
        ",a,b,c\na,9,0.5,0\nb,0,9,NA\nc,0.25,0,9\n",
        ",A,B,C\na,0,0.5,0\nb,0,0,0\nc,0.25,0,0\n",
        "source,target,score,called,sign,lag,delay\na,b,0.5,TRUE,0,,\nc,a,0.25,TRUE,0,,\n,,,,,,\n",
        "a b c\nc 0.25 0 0\na 0 0.5 0\n",
        "target,a,c\na,0,0.25\nb,0.5,0\n",
        "a,b,c,d\n0,0.5,0,0\n0,0,0,0\n0.25,0,0,0\n0,0,0,0\n",
    ],
)
def test_all_layouts_give_the_same_edges(tmp_path, text):
    net = read_text(tmp_path, text)
    assert list_called(net) == WEIGHTS
    assert net.directed


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\t+\nc\ta\t-\n",
        "Gene1,Gene2,Type\na,b,+\nc,a,-\n",
        "source,target,mor\na,b,1\nc,a,-1\n",
        "source,target,weight\na,b,2\nc,a,-1\n",
        "tf,confidence,target,mor\na,A,b,1\nc,B,a,-1\n",
        "a b Activation\nc a Repression\n",
        "x,y,kind\na,b,activates\nc,a,represses\n",
        "from,to,effect\na,b,1\nc,a,-1\nb,c,0\n",
    ],
)
def test_signs_are_read(tmp_path, text):
    assert list_called(read_text(tmp_path, text), "sign") == [("a", "b", 1), ("c", "a", -1)]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("NA\t0012\n1-Mar\tnull\n", [("1-Mar", "null"), ("NA", "0012")]),
        ("7157\t1026\t1\n7157\t581\t1\n581\t1026\t0\n", [("7157", "1026"), ("7157", "581")]),
        ("x,y,z\n7157,1026,1\n", [("7157", "1026")]),
        (",7157,581\n7157,0,1\n581,0,0\n", [("7157", "581")]),
        ("Gene1\tGene2\nGene2\tGene3\n", [("Gene1", "Gene2"), ("Gene2", "Gene3")]),
        ("Gene1\tGene2\t1\n", [("Gene1", "Gene2")]),
        (",Gene1,Gene2\nGene1,0,0\nGene2,1,0\n", [("Gene2", "Gene1")]),
        ("id,1,2,3\n1,0,0,0\n2,0,0,1\n3,0,0,0\n", [("2", "3")]),
        ("Gene1\tGene2\tEdgeWeight\nGene2\tGene1\t0.5\n", [("Gene2", "Gene1")]),
        ("TF\tALB\n", [("TF", "ALB")]),
        ("Regulating factor,Affected\na,b\n", [("a", "b")]),
        ("a,b,TRUE\nb,a,FALSE\n", [("a", "b")]),
        ('"","X1.Mar","Nkx2.5"\n"1-Mar",0,1\n"Nkx2-5",0,0\n', [("1-Mar", "Nkx2-5")]),
        ("source,target,pvalue\na,b,0.5\nb,a,0.01\n", [("b", "a"), ("a", "b")]),
        ("source,target,score\na,b,-3\nb,a,2\n", [("b", "a"), ("a", "b")]),
        ("source,target,score\n", []),
    ],
)
def test_gene_names_are_distinguished_from_headers(tmp_path, text, pairs):
    assert [edge[:2] for edge in list_called(read_text(tmp_path, text))] == pairs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a\nb\n", "column of regulators and one of targets"),
        ("source,target,weight\na,b,0.5\nb,c,0.2\nc,a,high\n", "Edge 3 .* 'high' in column 'weight'"),
        ("a,b,about 1\nb,c,0.2\nc,a,0.1\n", "Edge 1 .* 'about 1' in column 3"),
        ("source,target,sign\na,b,1\nb,c,(1)\n", r"Edge 2 .* must be \+1, -1 or 0"),
        ("Gene2,Type\na,+\nb,-\n", "where genes are expected"),
        ("source,target\na,b\n,c\n", "Edge 2 .* lacks a gene name"),
        (",a,b\na,0,1\na,1,0\n", "names 'a' twice"),
        (",a,b,c\na,0,1,1\nb,1,0,x\nc,0,1,0\n", "'x' in row 'b', column 'c'"),
    ],
)
def test_errors_name_the_invalid_cell(tmp_path, text, message):
    with pytest.raises(rl.InputError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("name", ["n.parquet", "n.feather", "n.xlsx", "n.graphml", "n.h5ad", "n.tsv.gz"])
def test_corrupt_file_raises_input_error(tmp_path, name):
    with pytest.raises(rl.InputError, match="cannot be read"):
        read_text(tmp_path, "not that format", name)


def test_native_csv_is_read_after_a_spreadsheet_saved_it(tmp_path):
    text = "\ufeffsource;target;score;called;sign;lag;delay\r\n'=1+1;'SEPT2;0,5;TRUE;0;;\r\n"
    assert list_called(read_text(tmp_path, text, "net.csv")) == [("=1+1", "SEPT2", 0.5)]


def test_sif_may_list_several_targets_on_a_line(tmp_path):
    net = read_text(tmp_path, "a pd b c\nlonely\n", "net.sif")
    assert list_called(net, "sign") == [("a", "b", 0), ("a", "c", 0)]


def test_to_network_accepts_in_memory_objects():
    table = pd.DataFrame(WEIGHTS, columns=["TF", "target", "importance"])
    matrix = table.pivot(index="TF", columns="target", values="importance")
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(WEIGHTS)
    sources = [WEIGHTS, table, table[::-1], table.set_index(["TF", "target"]), pa.table(table), matrix, graph]
    sources += [
        table.set_index("TF"),
        matrix.stack(future_stack=True),
        pd.DataFrame(WEIGHTS),
        pd.read_csv(io.StringIO(matrix.rename_axis(None).to_csv())),
    ]
    for source in sources:
        assert list_called(to_network(source)) == WEIGHTS
    assert list_called(to_network(np.array([[0, 0.5, 0], [0, 0, 0], [0.25, 0, 0]]), genes="abc")) == WEIGHTS
    with pytest.raises(rl.InputError, match="Cannot convert 'int'"):
        to_network(3)


def test_duplicate_pair_with_conflicting_signs_is_unsigned():
    assert list_called(to_network([("a", "b", "+"), ("a", "b", "-")]), "sign") == [("a", "b", 0)]


def assert_equals_matrix(net, expected):
    actual = net.edges.pivot(index="source", columns="target", values="score").fillna(0)
    np.testing.assert_allclose(actual.loc[expected.index, expected.columns], expected, atol=1e-13)


def load_reference(name):
    path = shared(f"reference/{name}/dream4_10_1.tsv")
    return path, pd.read_csv(path, sep="\t", index_col=0)


def test_genie3_files_from_r_equal_its_weight_matrix():
    paths = sorted(shared("reference/r_user_files").glob("genie3*"))
    assert len(paths) == 4
    for path in paths:
        net = rl.read_network(path)
        assert_equals_matrix(net, load_reference("genie3")[1])
        assert net.directed


def test_minet_file_from_r_is_undirected():
    net = rl.read_network(shared("reference/r_user_files/minet_aracne_write_csv.csv"))
    expected = load_reference("minet_aracne_spearman")[1]
    assert_equals_matrix(net, expected / expected.max(axis=None))
    assert not net.directed


def test_narromi_values_rank_by_magnitude_and_significance_ascending():
    path, values = load_reference("narromi_value")
    net = rl.read_network(path)
    assert_equals_matrix(net, values.abs())
    assert all(edge.sign == np.sign(values.loc[edge.source, edge.target]) for edge in net.edges.itertuples())
    path, values = load_reference("narromi_pvalue")
    best = rl.read_network(path).edges.iloc[0]
    assert values.loc[best["source"], best["target"]] == values.min(axis=None)


PUBLIC_REFERENCES = [
    *(
        f"beeline/{name}/refNetwork.csv"
        for name in ("GSD-2000-1", "dyn-BF-500-1", "dyn-CY-500-1", "mCAD-2000-1")
    ),
    "beeline/GSD-repo-example/GroundTruthNetwork.csv",
    *(f"beeline/mDC-500TF/mDC_500TF_{name}-network.csv" for name in ("ChIP-Seq", "NonSpecific", "STRING")),
    "dream3/InSilicoSize10-Ecoli1/DREAM3GoldStandard_InSilicoSize10_Ecoli1.txt",
    "dream3/InSilicoSize10-Yeast3/InSilicoSize10-Yeast3-signed-network.tsv",
    "dream3/InSilicoSize50-Yeast1/DREAM3GoldStandard_InSilicoSize50_Yeast1.txt",
    "dream3/InSilicoSize50-Ecoli1/InSilicoSize50-Ecoli1-signed-network.tsv",
    "dream4/insilico_size100_1/DREAM4_GoldStandard_InSilico_Size100_1.tsv",
    "dream4/insilico_size100_2/insilico_size100_2_goldstandard_signed.tsv",
    "dream4/insilico_size10_3/DREAM4_GoldStandard_InSilico_Size10_3.tsv",
    "dream4/insilico_size10_4/insilico_size10_4_goldstandard_signed.tsv",
    "gnw/ecoli16/Ecoli-1_goldstandard.tsv",
    "gnw/ecoli32/Ecoli-5_goldstandard.tsv",
    "irma/refNetwork.csv",
    "microarray/cerevisiae/cerevisiae_gold_standard_probe_ids.tsv",
    "microarray/ecoli/ecoli_gold_standard.txt",
    "sos_alon/reference_8_edges.tsv",
    "sos_alon/reference_9_edges_micrat.tsv",
    "sos_gardner/reference_24_undirected_edges.tsv",
]


def test_every_public_reference_gives_the_edges_that_its_lines_state():
    for path in (shared(f"data/{name}") for name in PUBLIC_REFERENCES):
        rows = [line.replace(",", "\t").split() for line in path.read_text().splitlines()]
        expected = {(row[0], row[1]) for row in rows if row and row[0] != "Gene1" and row[2:] != ["0"]}
        assert {edge[:2] for edge in list_called(rl.read_network(path))} == expected, path


def test_unlabelled_matrix_is_labelled_with_genes_argument():
    directory = shared("data/sos_gardner")
    genes = list(rl.read(directory / "sos_gardner_labelled.tsv").var_names)
    net = rl.read_network(directory / "TrueNetworkSOSData.txt", genes=genes)
    assert list_called(net) == list_called(
        rl.read_network(directory / "reference_24_undirected_edges.tsv", directed=False)
    )


@pytest.mark.parametrize(
    "text",
    [
        "a\tactivates\tb\nc\trepresses\ta\n",
        "a -> b\nc -| a\n",
        "a\tb\tActivation\t22909821\nc\ta\tRepression\t11753601;20549547\n",
        "id,TF,target,effect,PMID\n1,a,b,+,123456\n2,c,a,-,234567\n",
    ],
)
def test_relations_are_not_genes_and_identifiers_are_not_weights(tmp_path, text):
    net = read_text(tmp_path, text)
    assert list_called(net, "sign") == [("a", "b", 1), ("c", "a", -1)]
    assert net.edges["score"].tolist() == [1, 1]


def test_correlation_takes_precedence_over_p_value(tmp_path):
    net = read_text(tmp_path, "gene1,gene2,correlation,pvalue\na,b,-0.9,0.001\nb,c,0.5,0.04\n")
    assert list_called(net, "sign") == [("a", "b", -1), ("b", "c", 1)]


def test_matrix_margins_are_dropped(tmp_path):
    net = read_text(
        tmp_path, ",a,b,c,Sum\na,0,0.5,0,0.5\nb,0,0,0,0\nc,0.25,0,0,0.25\nTotal,0.25,0.5,0,0.75\n"
    )
    assert net.genes == ["a", "b", "c"]
    assert list_called(net) == WEIGHTS


def test_sparse_matrix_is_rejected_as_unlabelled():
    with pytest.raises(rl.InputError, match="named weight matrix"):
        to_network(sparse.eye(3))


@pytest.mark.parametrize("values", [("<0.001", "0.04"), ("< 1e-3", "≤0.04"), ("0.001", "<=0.04")])
def test_a_bound_is_read_as_its_number(tmp_path, values):
    net = read_text(tmp_path, "TF\ttarget\tp_value\na\tb\t{}\nc\ta\t{}\n".format(*values))
    assert list_called(net) == [("a", "b", -0.001), ("c", "a", -0.04)]


@pytest.mark.parametrize(
    ("header", "first", "second", "signs"),
    [
        ("direct", "1", "0", [0, 0]),
        ("validated", "yes", "no", [0, 0]),
        ("n_papers", "3", "0", [0, 0]),
        ("coexpression", "0.4", "0", [0, 0]),
        ("chip,motif", "1,0", "0,1", [0, 0]),
        ("mode", "-1", "0", [-1, 0]),
        ("is_stimulation,is_inhibition", "0,1", "1,0", [-1, 1]),
    ],
)
def test_zeros_in_evidence_columns_do_not_remove_edges(tmp_path, header, first, second, signs):
    net = read_text(tmp_path, f"TF,target,{header}\na,b,{first}\nc,a,{second}\n")
    assert list_called(net, "sign") == [("a", "b", signs[0]), ("c", "a", signs[1])]


@pytest.mark.parametrize("text", ["TF,target,is_edge\na,b,1\nc,a,0\n", "TF,target,x\na,b,1\nb,a,0\n"])
def test_zeros_remove_edges_under_a_presence_header_or_in_a_table_of_all_pairs(tmp_path, text):
    assert list_called(read_text(tmp_path, text)) == [("a", "b", 1)]


@pytest.mark.parametrize(
    "text",
    ['"a"\t"b"\t0.5\n"c"\t"a"\t0.25\n', "a\tb\t0.5\n#x\ty\t0.3\nc\ta\t0.25\n", "a\tb\t0.5\nc\ta \t0.25\n"],
)
def test_hand_edited_export_is_not_read_verbatim(tmp_path, text):
    assert list_called(read_text(tmp_path, text)) == WEIGHTS


def test_a_zero_mode_of_regulation_is_an_edge_of_unknown_sign(tmp_path):
    net = read_text(tmp_path, "tf,target,mor\na,b,0\nc,d,-1\ne,b,1\n")
    assert sorted(list_called(net, "sign")) == [("a", "b", 0), ("c", "d", -1), ("e", "b", 1)]
