import pandas as pd
import pytest

import regulag as rl
from regulag.io.networks.reader import to_network, to_reference

GENE_TABLE = pd.DataFrame({"gene_id": ["ENSG01.2", "ENSG02.1;p2", "ENSG03.5"]}, ["Rela", "Il6", "Tnf"])
NET = rl.Network.from_columns(GENE_TABLE.index, {"source": [0], "target": [1]}, gene_table=GENE_TABLE)


def list_called(net):
    return sorted(net.called[["source", "target"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("extension", "text"),
    [
        ("csv", "RELA,IL6\nRELA,TNF\n"),
        ("csv", "ENSG01,ENSG02\nENSG01.9,p2\nENSG01,ENSG03\n"),
        ("csv", "TF,target\nRela|p65,Il6|Il6\nRela,TNF|ENSG03\n"),
        ("csv", "TF,targets\nRELA,IL6|TNF\n"),
        ("csv", "source,target,weight\nRELA,IL6;TNF,1\n"),
        ("csv", "TF_ID,TF_name,Target_ID,Target_name\nQ1,Rela,Q2,Il6\nQ1,Rela,Q3,Tnf\n"),
        ("csv", "TF symbol,TF id,Gene symbol,Gene id\np65,ENSG01,Ifnb2,ENSG02\np65,ENSG01,Tnfa,ENSG03\n"),
        ("csv", "Pair,,Evidence\nsource,target,sign\nRela,Il6,1\nRela,Tnf,-1\n"),
        ("csv", "Target,,Regulator,\nID,Name,ID,Name\nQ2,Il6,Q1,Rela\nQ3,Tnf,Q1,Rela\n"),
        ("csv", "regulator,IL6,TNF\nRELA,1,1\n"),
        ("gmt", "Rela(+)\tna\tIl6\tTnf\t\n"),
        ("gmt", "RELA_TARGET_GENES\t\tIL6\tTNF\n"),
    ],
)
def test_reference_genes_are_renamed_to_those_of_the_network(tmp_path, extension, text):
    (path := tmp_path / f"reference.{extension}").write_text(text)
    assert list_called(to_reference(path, NET)) == [("Rela", "Il6"), ("Rela", "Tnf")]


def test_unmatched_genes_keep_their_names_and_merged_edges_their_best_score():
    prior = to_network(
        [("NFKB", "IL6", 2), ("NFKB", "p2", 5)], known_genes=NET.genes, known_gene_ids=GENE_TABLE["gene_id"]
    )
    assert prior.edges[["source", "target", "score"]].to_numpy().tolist() == [["NFKB", "Il6", 5]]
    assert prior.genes == ["NFKB", "Il6"]


def test_annotated_reference_matches_a_network_of_identifiers():
    net = to_network([("ENSG01", "ENSG02")])
    assert list_called(to_reference(NET, net)) == [("ENSG01", "ENSG02")]
