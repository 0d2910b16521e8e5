from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import regulag as rl
from regulag.design.time_labels import parse_header_unit, parse_label, parse_times

SEEDED = settings(derandomize=True, deadline=None, max_examples=60, database=None)


@pytest.mark.parametrize(
    ("labels", "expected", "unit"),
    [
        (["0", "30m", "1h", "6 h", "day 2"], [0, 30, 60, 360, 2880], "min"),
        (["T10", "T2", "t=0", "TP3", "timepoint 4"], [10, 2, 0, 3, 4], None),
        (["0,5h", "1.5 Hours", "24hpi", "ZT4"], [0.5, 1.5, 24, 4], "h"),
        (["1h30", "1h 15min", "-10 min", "02:00:00"], [90, 75, -10, 120], "min"),
        (["D-1", "D0", "D3", "week 1"], [-1, 0, 3, 7], "d"),
        (["day-0", "day-1", "day-5"], [0, 1, 5], "d"),
        (["E8.5", "E10.5"], [8.5, 10.5], "d"),
        (["X0", "X15", "1e2", ""], [0, 15, 100, np.nan], None),
        (pd.to_timedelta([0, 90], unit="min"), [0, 1.5], "h"),
        (pd.to_datetime(["2024-01-02", "2024-01-01"]), [24, 0], "h"),
        (["30m", "1h", "1d", "1w"], [30, 60, 1440, 10080], "min"),
        (["5m", "1h30m", "1d"], [5, 90, 1440], "min"),
        (["0", "30\N{RIGHT SINGLE QUOTATION MARK}", "60\N{PRIME}"], [0, 30, 60], "min"),
        (["0 DAP", "2DAP", "DAP 4", "1 WAP"], [0, 2, 4, 7], "d"),
        (["2 h post infection", "4 h p.i.", "6 HAI", "8 hpi", "1 d.p.i."], [2, 4, 6, 8, 24], "h"),
        (["3 DAS", "day 5 after sowing"], [3, 5], "d"),
        (["0:00", "0:30", "2:00"], [0, 0.5, 2], None),
        (["00:30:00", "01:00:00", "00:00:00"], [30, 60, 0], "min"),
        (["0:00", "6:00", "24:00:00"], [0, 360, 1440], "min"),
        (["0:00", "1:00", "2:00", "20:00"], [0, 1, 2, 20], None),
        (["12:00", "08:00", "16:00"], [12, 8, 16], None),
        (pd.Categorical(["10", "2"]), [10, 2], None),
    ],
)
def test_parse_times_converts_to_common_unit(labels, expected, unit):
    times, actual_unit = parse_times(labels)
    np.testing.assert_array_equal(times, expected)
    assert actual_unit == unit


def test_invalid_labels_are_listed_and_mapped_by_time_labels():
    labels = ["Pre", "0", "1h", "S1", "1:3"]
    with pytest.raises(rl.InputError, match=r"'Pre', 'S1', '1:3'.*time_labels"):
        parse_times(labels)
    for time_labels in ({"pre": "-30m", "S1": "2h", "1:3": "90m"}, ["pre=-30m", "S1=2h", "1:3=90m"]):
        assert parse_times(labels, time_labels=time_labels)[0].tolist() == [-30, 0, 60, 120, 90]


def test_unitless_number_among_units_requires_time_unit():
    labels = ["0", "30m", "1h", "day 2", "T10"]
    with pytest.raises(rl.InputError, match=r"'T10'.*time_unit"):
        parse_times(labels)
    assert parse_times(labels, time_unit="hours")[0].tolist() == [0, 0.5, 1, 48, 10]


def test_stated_unit_is_converted():
    assert parse_times([0, 30], stated_unit="min", time_unit="h")[0].tolist() == [0, 0.5]
    with pytest.raises(rl.InputError, match="cannot be converted"):
        parse_times([0, 30], stated_unit="min", time_unit="generations")


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("time (min)", "min"),
        ("Time_h", "h"),
        ("age(days)", "d"),
        ("time [hours after UV]", "h"),
        ("time (hh:mm)", "h"),
        ("time (mm:ss)", "min"),
        ("Time (DAP)", "d"),
        ("time", None),
    ],
)
def test_parse_header_unit(header, unit):
    assert parse_header_unit(header) == unit


SPELLINGS = {
    "{}mins": 1,
    "{} min": 1,
    "{}H": 60,
    "{} hrs": 60,
    "T{}h": 60,
    "day {}": 1440,
    "{}d": 1440,
    "D{}": 1440,
}


@SEEDED
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(list(SPELLINGS))), min_size=1, max_size=8))
def test_parse_times_is_invariant_to_unit_spelling(terms):
    times, _ = parse_times([template.format(amount) for amount, template in terms], time_unit="min")
    assert times.tolist() == [amount * SPELLINGS[template] for amount, template in terms]


@SEEDED
@given(st.text("0123456789.,-+ :ehmdt", max_size=12))
def test_parse_label_returns_finite_time_or_none(text):
    time = parse_label(text)
    assert time is None or np.isfinite(float(time[0]))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["T-20", "T-10", "T0"], [-20, -10, 0]),
        (["0", "day-1", "day-2"], [0, 1, 2]),
        (["day-0", "6h", "day-1", "-2h"], [0, 6, 24, -2]),
    ],
)
def test_other_labels_disambiguate_minus_and_hyphen(labels, expected):
    assert parse_times(labels)[0].tolist() == expected


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["720", "1,440"], "thousands"),
        (["3 months", "6m"], "minutes or months"),
        (["1w", "6w", "2m", "30m"], "minutes or months"),
        (["2 wpi", "1 mpi"], "minutes or months"),
        (["6h", "7d", "1m", "3m"], "minutes or months"),
        (["2 DAP", "4 DAG"], "different events"),
        (["2 h after drug", "2 h after washout"], "different events"),
        (["08:00", "12:00", "16:00", "20:00", "00:00", "04:00"], "midnight"),
        (["1h 2"], "not times"),
    ],
)
def test_ambiguous_labels_are_rejected(labels, message):
    with pytest.raises(rl.InputError, match=message):
        parse_times(labels)


@pytest.mark.parametrize("hours", [(18, 22, 2, 6), (20, 22, 0, 2), (8, 14, 20, 2)])
def test_clock_times_across_midnight_are_rejected_in_any_order(hours):
    for order in permutations(hours):
        with pytest.raises(rl.InputError, match="midnight"):
            parse_times([f"{hour:02}:00:00" for hour in order])


def test_single_colon_label_has_unit_of_first_field():
    assert parse_times(["0:30", "1:00"], stated_unit="h", time_unit="min")[0].tolist() == [30, 60]
    with pytest.raises(rl.InputError, match="hours:minutes"):
        parse_times(["0:30", "1:00"], time_unit="s")


@pytest.mark.parametrize("name", ["daf-2", "HAP1", "1 pm", "day 1 pm", "3_post_op", "1:100"])
def test_parse_label_rejects_time_like_names(name):
    assert parse_label(name) is None


def test_timepoint_header_provides_unit():
    assert parse_header_unit("timepoint (h after induction)") == "h"


def test_iso_dates_become_elapsed_hours():
    times, unit = parse_times(["2024-03-02", "2024-03-01 18:00:00", ""])
    np.testing.assert_array_equal(times, [6, 0, np.nan])
    assert unit == "h"
