import io

import numpy as np
import pandas as pd
import pytest

import regulag as rl
from regulag.design.sample_design import list_time_qualifiers, read_design


def parse_sheet(text, time="time", **options):
    """Return the times of a sheet whose rows are separated by semicolons."""
    obs = pd.read_csv(io.StringIO(text.replace(";", "\n")), dtype=str).rename(index=str)
    adata = rl.read(pd.DataFrame({"a": np.ones(len(obs)), "b": 2.0}))
    adata.obs = obs
    return read_design(adata, time, None, **options).times.tolist()


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("date,time;2024-03-01,18:00;2024-03-01,22:00;2024-03-02,02:30", [0, 4, 8.5]),
        ("day,Time (ZT);1,18;1,22;2,2", [18, 22, 26]),
        ("time,hours_post_infection;1,0;2,3;3,12", [0, 3, 12]),
        ("Days after sowing;2;3;12", [2, 3, 12]),
        ("Date,Time;28/02/2024,6:00 PM;29/02/2024,6:00 AM;01/03/2024,6:00 AM", [0, 12, 36]),
        (
            "Datum,Uhrzeit;01.03.2024,08:00;01.03.2024,20:00;02.03.2024,08:00;02.03.2024,20:00",
            [0, 12, 24, 36],
        ),
        ("day,time;1,09:00;2,09:00;4,09:00", [0, 24, 72]),
        ("Date of sampling,time;2024-03-14,08:00;2024-03-14,12:00;2024-03-15,08:00", [0, 4, 24]),
        ("extraction_date,time;2024-03-14,08:00;2024-03-19,12:00", [8, 12]),
        ("day,ZT;1,14;1,22;2,6", [14, 22, 30]),
        ("date,time;2024-03-01,0:00;2024-03-01,0:30", [0, 0.5]),
        ("date,time;2024-03-01,0h;2024-03-09,2h", [0, 2]),
        (
            "rep,date,time;1,2024-03-01,20:00;1,2024-03-02,02:00;2,2024-03-08,20:00;2,2024-03-09,02:00",
            [0, 6, 0, 6],
        ),
        ("time;2024-10-27T00:00+02:00;2024-10-27T06:00+01:00", [0, 7]),
        ("time,Hours;T1,0;T2,0.5;T3,8", [0, 0.5, 8]),
        ("time,Hours;1,0;2,2;3,4", [0, 2, 4]),
        ("strain,hpi;a,0;a,6", [0, 6]),
        ("time;ZT2;ZT8;ZT14;ZT20;ZT2", [2, 8, 14, 20, 2]),
        ("time;ZT0;ZT12;ZT18;ZT24;ZT6", [0, 12, 18, 24, 6]),
    ],
)
def test_time_columns_give_elapsed_times(sheet, expected):
    assert parse_sheet(sheet) == expected


REPEATED = "date,time;2024-03-01,0:00;2024-03-01,1:00;2024-03-03,0:00;2024-03-03,1:00"


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("time;CT16;CT20;CT0;CT4", r"'CT0=24h', 'CT4=28h'"),
        ("ZT;2;6;18;22", r"'ZT2=26h', 'ZT6=30h'"),
        ("time;12:00;00:00;18:00;06:00", "midnight"),
        ("time;01/03/2024;02/03/2024", "day or the month"),
        ("time;2024-02-28;2024-02-30", "invalid date"),
        ("time;2024-03-01 06:00Z;2024-03-01 09:00", "time zone"),
        (REPEATED, "'date' to combine.*'obs:time'"),
    ],
)
def test_ambiguous_times_are_rejected(sheet, message):
    with pytest.raises(rl.InputError, match=message):
        parse_sheet(sheet)


def test_options_resolve_ambiguous_times():
    assert parse_sheet(REPEATED, "date") == [0, 1, 48, 49]
    assert parse_sheet(REPEATED, "obs:time") == [0, 1, 0, 1]
    assert parse_sheet("time,Hours;T1,0;T2,5", "obs:time") == [1, 2]
    assert parse_sheet("time;CT20;CT0;CT4", time_labels=["CT0=24h", "CT4=28h"]) == [20, 24, 28]
    assert parse_sheet("day,clock;0,09:00;0,09:10;3,09:05", "day") == [0, 0, 3]


def test_list_time_qualifiers():
    obs = pd.DataFrame({"note": ["x"], "date": ["2024-03-01"], "time": ["08:00"], "replicate": ["1"]})
    assert list_time_qualifiers(obs) == ["date", "time", "replicate"]
    assert list_time_qualifiers(pd.DataFrame({"time": ["T1", "T2"], "Hours": [0, 6]})) == ["time"]
