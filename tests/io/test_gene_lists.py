import anndata as ad
import pandas as pd
import pytest

import regulag as rl
from regulag.io.gene_lists import match_genes

GENES = ["Rela", "Jun", "Actb", "TF", "T"]
ADATA = ad.AnnData(var=pd.DataFrame({"gene_id": [f"ENSG0{index}.3" for index in range(5)]}, GENES))


def match_file(tmp_path, text, name="list.csv", role="regulator"):
    (tmp_path / name).write_text(text)
    return [GENES[index] for index in match_genes(tmp_path / name, ADATA, role)[0]]


@pytest.mark.parametrize(
    "text",
    [
        "RELA\nJUN\n",
        "tf\nrela\njun\n",
        "ENSG00\nENSG01.1\n",
        "p65|Rela\nJun|Jun\n",
        "ID,HGNC symbol,Is TF?,Considered a TF by others?\nx,RELA,Yes,No\ny,ACTB,No,Yes\nz,JUN,Yes,No\n",
        "gene,TF\nRela,T\nActb,F\nJun,T\n",
        "gene,is_regulator\nRela,1\nActb,0\nJun,1\n",
        "symbol,include\nRela,x\nActb,\nJun,x\n",
        "regulator,essential\nRela,yes\nJun,no\n",
        "Rela|p65\nAP1|Jun\n",
        "Rela\nAP1|c-Jun|Jun\nnone|absent\n",
        "gene,transcription factor\nRela,+\nActb,-\nJun,+\n",
        "gene,is_tf\nRela,yes\nActb,maybe\nJun,yes\n",
        "gene,type\nRela,TF\nActb,target\nJun,TF\n",
        "gene,n_motifs\nRela,1\nJun,0\n",
    ],
)
def test_lists_match_across_spellings_and_apply_yes_no_columns(tmp_path, text):
    assert match_file(tmp_path, text) == ["Rela", "Jun"]


def test_boolean_column_of_a_data_frame_selects_rows():
    table = pd.DataFrame({"is_tf": [True, False, True]}, ["Rela", "Actb", "Jun"])
    assert match_genes(table, ADATA, "regulator")[0].tolist() == [0, 1]


def test_yes_no_column_with_an_unknown_header_is_rejected(tmp_path):
    with pytest.raises(rl.InputError, match="yes/no column 'essential'"):
        match_file(tmp_path, "gene,essential\nRela,yes\nJun,no\n")


def test_gmt_file_lists_regulators_as_set_names_or_as_members(tmp_path):
    assert match_file(tmp_path, "Rela\tna\tActb\tT\nJun\tna\tActb\n", "a.gmt") == ["Rela", "Jun"]
    assert match_file(tmp_path, "Rela\tna\tActb\tT\n", "a.gmt", "target") == ["Actb", "T"]
    assert match_file(tmp_path, "MY_FACTORS\tcurated\tRela\tJun\n", "a.gmt") == ["Rela", "Jun"]


def test_mismatch_error_suggests_an_annotation():
    with pytest.raises(rl.InputError, match="--annotation"):
        match_genes(["YAL001C"], ADATA, "regulator")
