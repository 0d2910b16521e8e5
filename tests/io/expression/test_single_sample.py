import numpy as np
import pandas as pd
import pytest

import regulag as rl

GENES = ["tx1", "tx2", "tx3"]
COUNTS = np.array([[120, 0, 33], [80, 7, 51], [64, 9, 90]])
SHEET = pd.DataFrame({"sample": ["a1", "b1", "c1"], "time": [0, 1, 2]})
STAR = "N_unmapped\t9\t9\t9\nN_multimapping\t4\t4\t4\nN_noFeature\t5\t9000\t6\nN_ambiguous\t1\t0\t2\n"
# The path, the header and a line of each format. {1} is the count.
FORMATS = {
    "salmon": (
        "{}/quant.sf",
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n",
        "{0}\t900\t701.5\t2.5\t{1}.000\n",
    ),
    "kallisto": (
        "{}/abundance.tsv",
        "target_id\tlength\teff_length\test_counts\ttpm\n",
        "{0}\t900\t701\t{1}\t2.5\n",
    ),
    "RSEM": (
        "{}.isoforms.results",
        "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\tFPKM\tIsoPct\n",
        "{0}\tg\t900\t701\t{1}.00\t2.5\t1.5\t50\n",
    ),
    "HTSeq attributes": ("{}.counts", "", "{0}\tname-{0}\tprotein_coding\t{1}\n"),
    "HTSeq empty attribute": ("{}.txt", "", "{0}\t\t{1}\n"),
    "count header": ("{}.csv", "gene,count\n", "{0},{1}\n"),
    "STAR unstranded": ("{}ReadsPerGene.out.tab", STAR, "{0}\t{1}\t30\t28\n"),
    "STAR forward": ("{}ReadsPerGene.out.tab", STAR, "{0}\t200\t{1}\t2\n"),
    "STAR reverse": ("{}ReadsPerGene.out.tab", STAR, "{0}\t200\t2\t{1}\n"),
}


@pytest.fixture
def write_samples(write_file):
    def write_format(name, samples=SHEET["sample"]):
        path, header, line = FORMATS[name]
        footer = "__no_feature\t\t\t77\n" if name == "HTSeq attributes" else ""
        contents = (header + "".join(map(line.format, GENES, counts)) + footer for counts in COUNTS)
        return list(map(write_file, map(path.format, samples), contents))

    return write_format


@pytest.mark.parametrize("name", FORMATS)
def test_each_file_is_one_sample_of_counts(write_samples, name):
    adata = rl.read(write_samples(name), samples=SHEET)
    assert (list(adata.var_names), list(adata.obs["time"])) == (GENES, [0, 1, 2])
    np.testing.assert_array_equal(adata.X, COUNTS)


def test_value_column_overrides_detection(write_samples):
    assert rl.read(write_samples("salmon")).uns["regulag_value_type"] == "counts"
    tpm = rl.read(write_samples("salmon"), value_column="tpm")
    assert (tpm.X == 2.5).all() and "regulag_value_type" not in tpm.uns
    assert (rl.read(write_samples("STAR reverse"), value_column="unstranded").X == 200).all()


def test_mixed_strandedness_is_rejected(write_samples):
    paths = write_samples("STAR forward", ["a1"]) + write_samples("STAR reverse", ["b1"])
    with pytest.raises(rl.InputError, match=r"'forward', 'reverse'.*value_column"):
        rl.read(paths)


def test_file_names_provide_times(write_samples):
    adata = rl.read(write_samples("kallisto", ["liver_0h", "liver_30min", "liver_2h"]))
    assert (list(adata.obs["time"]), adata.uns["time_unit"]) == ([0, 30, 120], "min")


def test_sample_names_that_start_with_a_quantity_are_samples(read):
    assert read("gene,TPM_a,TPM_b\ntx1,1,2\ntx2,3,4\n").X.tolist() == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("path", "header", "line"),
    [
        ("{}/counts.txt", "Geneid\tLength\tAligned.out.bam\n", "{0}\t900\t{1}\n"),
        ("{}/genes.fpkm_tracking", "tracking_id\tFPKM\tFPKM_conf_lo\tFPKM_conf_hi\n", "{0}\t{1}\t0\t999\n"),
        ("GSM12_{}_counts.txt", "gene\tcount\n", "{0}\t{1}\n"),
    ],
)
def test_the_sheet_matches_a_directory_or_a_geo_file_name(write_file, path, header, line):
    files = [
        write_file(path.format(sample), header + "".join(map(line.format, GENES, counts)))
        for sample, counts in zip(SHEET["sample"], COUNTS, strict=True)
    ]
    np.testing.assert_array_equal(rl.read(files, samples=SHEET).X, COUNTS)
