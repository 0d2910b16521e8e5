import pandas as pd
import pytest

import regulag as rl

DESIGN = [(condition, time, k) for condition in ("Col", "phyB") for time in (0, 2, 12) for k in (1, 2)]


def read_names(read, names, **options):
    return read(f"gene,{','.join(names)}\ng1{',1.5' * len(names)}\n", **options)


@pytest.mark.parametrize(
    "template",
    [
        "{c}_{t}h_rep{k}",
        "{c}_T{t}_{k}",
        "{c}_{t}h_BR{k}",
        "{c}_{t}h_n{k}",
        "X{t}h.{c}.{k}",
        "{c}_{t}h_{k}_L00{k}",
        "{t}h_{c}_{k}",
        "{c}.{t}h.R{k}",
        "{c}.rep{k}.{t}h",
        "{c}-{t}hr-{letter}",
        "{c} {t} min replicate {k}",
        "{c}{t}hpi_{k}",
        "{c}_day_{t}_Rep{k}",
        "{c}_{k}_ZT{t:02}",
        "{c}{k}_{t}h",
        "{c}_t{t}{letter}",
        "S{index}_{c}_{t}d_{k}",
        "{c}_{t}h_{k}_S{index}_L001",
        "bam/{c}_{t}h_{k}.sorted.bam",
    ],
)
def test_names_provide_series_and_times(read, template):
    names = [
        template.format(c=c, t=t, k=k, letter="ab"[k - 1], index=i) for i, (c, t, k) in enumerate(DESIGN)
    ]
    obs = read_names(read, names).obs
    assert list(zip(obs["series"], obs["time"], strict=True)) == [row[:2] for row in DESIGN]


@pytest.mark.parametrize(
    ("names", "times", "series"),
    [
        ("t0a t0b t1a t1b t4a t4b", [0, 0, 1, 1, 4, 4], []),
        ("T47D_0_1 T47D_0.5h_1 T47D_90min_1", [0, 30, 90], []),
        ("x_-10min x_0min x_10min", [-10, 0, 10], []),
        ("E2_10_0h E2_10_1h E2_10_2h E2_50_1h E2_50_2h", [0, 1, 2, 1, 2], ["E2_10", "E2_50"]),
        ("A_0h A_1h A_2h B_0h B_1h", [0, 1, 2, 0, 1], ["A", "B"]),
        ("D1_0h D1_6h D2_0h D2_6h D3_9h", [], []),
        ("wt.1.0h wt.1.2h wt.1.4h", [], []),
        ("wt_0_1 wt_5_1 wt_10_1", [], []),
        ("P1_D1 P1_D2 P1_D3 P1_A1", [], []),
    ],
)
def test_only_unambiguous_names_provide_times(read, names, times, series):
    obs = read_names(read, names.split()).obs
    assert (list(obs.get("time", [])), sorted(set(obs.get("series", [])))) == (times, series)


def test_sample_sheet_overrides_names(read):
    names = ["a_0h", "a_1h", "b_2h"]
    obs = read_names(read, names, samples=pd.DataFrame({"sample": names, "Minutes": [5, 6, 7]})).obs
    assert list(obs) == ["sample", "Minutes"]


@pytest.mark.parametrize(
    ("names", "repeats", "series"),
    [
        ("leaf_rep1 leaf_rep2", None, []),
        ("leaf_R1 leaf_R2", None, []),
        ("wt_Rep1_tpm wt_Rep2_tpm ko_Rep1_tpm", None, ["ko_tpm", "wt_tpm"]),
        ("leaf_rep1 leaf_rep2", "series", ["leaf_rep1", "leaf_rep2"]),
        ("first second", "replicates", []),
        ("prep1 prep2", None, ["prep1", "prep2"]),
    ],
)
def test_files_with_replicate_numbers_share_a_series(write_file, names, repeats, series):
    paths = [write_file(f"{name}.csv", "gene,0h,1h\ng1,1,2\n") for name in names.split()]
    obs = rl.read(paths, repeats=repeats).obs
    assert (list(obs["time"]), sorted(set(obs.get("series", [])))) == ([0, 1] * len(paths), series)
