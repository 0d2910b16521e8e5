import pytest

import regulag as rl
from tests.shared import shared

TABLE = "!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\np1\t1\t2\n!series_matrix_table_end\n"


def read_characteristics(read, *rows):
    lines = [f"!Sample_characteristics_ch{channel}\t{first}\t{second}\n" for channel, first, second in rows]
    return read("".join(lines) + TABLE, "matrix.txt").obs.to_dict("list")


@pytest.mark.parametrize("channel", [1, 2])
def test_reference_channel_does_not_overwrite_sample_channel(read, channel):
    rows = sorted([(channel, "time: 1 h", "time: 2 h"), (3 - channel, "time: 0 h", "time: 0 h")])
    obs = read_characteristics(read, *rows)
    assert (obs["time"], obs[f"time_ch{3 - channel}"]) == (["1 h", "2 h"], ["0 h", "0 h"])


def test_times_that_vary_in_both_channels_are_not_selected(read):
    obs = read_characteristics(read, (1, "time: 1 h", "time: 0 h"), (2, "time: 0 h", "time: 1 h"))
    assert list(obs) == ["time_ch1", "time_ch2"]


def test_repeated_tag_keeps_each_value(read):
    obs = read_characteristics(read, (1, "agent: a", "agent: b"), (1, "agent: x", "agent: y"))
    assert (obs["agent"], obs["agent_ch1_2"]) == (["a", "b"], ["x", "y"])


def test_soft_dataset_subsets_become_metadata(read):
    subsets = [("time", "5 min", "GSM2"), ("time", "0 min", "GSM1"), ("agent", "heat", "GSM1,GSM2")]
    template = "^SUBSET = s\n!subset_description = {1}\n!subset_sample_id = {2}\n!subset_type = {0}\n"
    content = (
        "^DATASET = GDS1\n!dataset_type = Expression profiling by array\n"
        + "".join(template.format(*subset) for subset in subsets)
        + "^DATASET = GDS1\n#ID_REF = probe\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\tGI\n"
        + "11\tHSP1\t1.5\tnull\t77\n12\tHSP1\t3\t4\t78\n!dataset_table_end\n"
    )
    adata = read(content, "GDS1_full.soft")
    assert adata.obs.to_dict("list") == {"time": ["0 min", "5 min"], "agent": ["heat", "heat"]}
    assert (adata.to_df().loc["GSM1"].to_dict(), adata.uns["regulag_value_type"]) == (
        {"11": 1.5, "12": 3},
        "intensities",
    )
    with pytest.raises(rl.InputError, match="truncated"):
        read(content[:-25], "GDS1.soft")


def test_soft_family_joins_sample_tables(read):
    template = (
        "^SAMPLE = GSM{0}\n!Sample_title = root {0} h\n!Sample_characteristics_ch1 = tissue: root\n"
        "!sample_table_begin\nID_REF\tVALUE\tABS_CALL\n{1}!sample_table_end\n"
    )
    tables = ["p1\t1\tP\np2\t2\tA\n", "p2\t4\tP\np1\t3\tP\n", "p1\t5\tP\np2\t6\tP\n"]
    platform = (
        "^SERIES = GSE1\n^PLATFORM = GPL1\n!platform_table_begin\nID\tORF\np1\ta\n!platform_table_end\n"
    )
    adata = read(platform + "".join(map(template.format, (0, 1, 4), tables)), "GSE1_family.soft")
    assert adata.to_df().to_dict("list") == {"p1": [1, 3, 5], "p2": [2, 4, 6]}
    assert (list(adata.obs["time"]), set(adata.obs["tissue"])) == ([0, 1, 4], {"root"})


def test_public_series_matrix_is_flagged_as_intensities():
    adata = rl.read(shared("data/user_files/GSE3431_series_matrix.txt.gz"))
    assert (adata.shape, adata.uns["regulag_value_type"]) == ((36, 9335), "intensities")
