import gzip

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import regulag as rl
from regulag.io.annotation import annotate_genes
from tests.shared import shared

COUNTS = np.array([[1.0, 20, 300], [4, 50, 600]])


def build_adata(names, values=COUNTS):
    return ad.AnnData(values, var=pd.DataFrame(index=names))


def format_features(*features):
    return "##header\n" + "".join(f"1\tx\t{kind}\t1\t9\t.\t+\t.\t{text}\n" for kind, text in features)


ANNOTATIONS = {
    "gencode.gtf.gz": format_features(
        ("gene", 'gene_id "ENSG01.4"; gene_name "Rela"; havana_gene "OTT1";'),
        ("transcript", 'gene_id "ENSG01.4"; transcript_id "ENST01.1"; transcript_name "Rela-201";'),
        ("transcript", 'gene_id "ENSG01.4"; transcript_id "ENST02.1"; gene_name "Rela";'),
        ("exon", 'gene_id "ENSG01.4"; transcript_id "ENST02.1"; gene_name "Rela";'),
        ("transcript", 'gene_id "ENSG02.1"; transcript_id "ENST03.1"; gene_name "Jun";'),
    ),
    "exons.gtf": format_features(
        ("exon", 'gene_id "ENSG01"; transcript_id "ENST01"; gene "Rela";'),
        ("exon", 'gene_id "ENSG01"; transcript_id "ENST02"; gene "Rela";'),
        ("exon", 'gene_id "ENSG02"; transcript_id "ENST03"; gene "Jun";'),
    ),
    "ensembl.gff3": format_features(
        ("gene", "ID=gene:ENSG01;Name=Rela;gene_id=ENSG01"),
        ("mRNA", "ID=transcript:ENST01;Parent=gene:ENSG01;Name=Rela-201"),
        ("mRNA", "ID=transcript:ENST02;Parent=gene:ENSG01;Name=Rela-202"),
        ("gene", "ID=gene:ENSG02;Name=J%75n"),
        ("mRNA", "ID=transcript:ENST03;Parent=gene:ENSG02"),
    )
    + "##FASTA\n>1\nACGT\n",
    "biomart.csv": "Gene name,Gene stable ID,Transcript stable ID\nRela,ENSG01,ENST01\nRela,ENSG01,ENST02\n"
    "Jun,ENSG02,ENST03\n",
}


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_genes_are_renamed_and_transcripts_summed(tmp_path, name):
    content = ANNOTATIONS[name].encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    genes = annotate_genes(build_adata(["ENSG02.9", "ENSG01", "ENSG03"]), tmp_path / name)
    assert genes.var["gene_id"].to_dict() == {"Jun": "ENSG02.9", "Rela": "ENSG01", "ENSG03": "ENSG03"}
    assert genes.X.tolist() == COUNTS.tolist()
    transcripts = annotate_genes(build_adata(["ENST01.1", "ENST03.1", "ENST02.1"]), tmp_path / name)
    assert transcripts.var["gene_id"].to_dict() == {"Rela": "ENST01.1;ENST02.1", "Jun": "ENST03.1"}
    assert transcripts.X.tolist() == [[301, 20], [604, 50]]
    assert "summed" in transcripts.uns["regulag_preparation"][0]


@pytest.mark.parametrize("to_matrix", [np.asarray, sparse.csr_matrix])
def test_each_matrix_is_aggregated_on_its_own_scale_and_the_input_is_unchanged(to_matrix):
    adata = build_adata(["p1", "p2", "p3"], to_matrix(np.log2(COUNTS + 1)))
    adata.layers["counts"], adata.obs["perturbed"] = to_matrix(COUNTS), ["p2", "none"]
    result = annotate_genes(adata, {"p1": "A", "p2": "B", "p3": "A"})
    assert result.to_df().to_dict("list") == {
        "A": np.log2([301, 601]).tolist(),
        "B": np.log2([21, 51]).tolist(),
    }
    assert result.to_df("counts").to_dict("list") == {"A": [301, 604], "B": [20, 50]}
    assert result.obs["perturbed"].tolist() == ["B", "none"]
    assert (adata.var_names.tolist(), adata.obs["perturbed"].tolist(), adata.uns) == (
        ["p1", "p2", "p3"],
        ["p2", "none"],
        {},
    )


@pytest.mark.parametrize("text", ["1001_at\tRela\n1002_at\tJun\n", "Rela\t1001_at\nJun\t1002_at\n"])
def test_headerless_table_is_read_in_either_order_and_from_either_side(tmp_path, text):
    (path := tmp_path / "map.tsv").write_text(text)
    for names in (["1001_at", "1002_at", "x"], ["Rela", "Jun", "x"], ["Rela", "1002_at", "x"]):
        result = annotate_genes(build_adata(names), path)
        assert result.var["gene_id"].to_dict() == {"Rela": "1001_at", "Jun": "1002_at", "x": "x"}


def test_identifier_without_exactly_one_symbol_remains_the_name():
    table = pd.DataFrame({"ID": ["p1", "p1", "p2", "p3"], "Gene Symbol": ["A", "B", "A /// B", "---"]})
    result = annotate_genes(build_adata(["p1", "p2", "p3"]), table)
    assert result.var_names.tolist() == ["p1", "p2", "p3"]
    assert "only 0 of 3" in result.uns["regulag_notes"][0]


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"q": "A"}, "none of the data's genes"),
        (pd.DataFrame([["p1", "x", "y"]], columns=list("abc")), "Name the one with the symbols"),
        (pd.DataFrame({"id": ["p1"]}), "identifiers and symbols"),
        (3, "must be a file"),
        ("absent.gtf", "no file"),
    ],
)
def test_invalid_annotation_is_rejected(annotation, message):
    with pytest.raises(rl.InputError, match=message):
        annotate_genes(build_adata(["p1", "p2", "p3"]), annotation)


def test_yeast_table_names_orfs_by_their_standard_names():
    path = shared("real/annotations/map_yeast_orf_symbol.tsv.gz")
    result = annotate_genes(build_adata(["YPL248C", "YBR020W", "YAL069W"]), path)
    assert result.var_names.tolist() == ["GAL4", "GAL1", "YAL069W"]
