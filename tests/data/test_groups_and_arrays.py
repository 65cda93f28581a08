from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from helpers import summarize_groups

from liftwise.data import Reading, columns, terms
from liftwise.errors import InputError
from liftwise.inference.summaries import Counts
from liftwise.metrics import LogMean


def groups(cells, time=True, **options):
    table = {"arm": ["A"] * len(cells), "x": [1] * len(cells), "by": cells}
    reading = Reading(**options)
    return summarize_groups(table, variant="arm", by="by", metrics={"x": "x"}, time=time, reading=reading)


def test_every_group_lists_every_arm():
    table = {"arm": ["A", "B", "B", None, "B"], "x": [1, 0, 1, 1, 1], "by": ["NA", "NA", "EU", "EU", "EU "]}
    found = summarize_groups(table, variant="arm", by="by", metrics={"x": "x"})
    assert list(found) == ["EU", "NA"]
    assert found["EU"].metrics["x"].arms == (Counts(0, 0), Counts(2, 2))
    assert [(g.units, g.rows_without_arm) for g in found.values()] == [((0, 2), 1), ((1, 1), 0)]


@pytest.mark.parametrize(
    "spelling",
    [
        date(2024, 3, 15),
        datetime(2024, 3, 15, 23, 59),
        "2024-03-15T23:30:00.5-08:00",
        "2024-03-15 01:00:00 UTC",
        "2024/3/15",
        "15.03.2024",
        "3/15/24 1:05 PM",
        "15-Mar-24",
        "Friday, March 15th, 2024",
        "Fri Mar 15 10:00:00 2024",
    ],
)
def test_dates_as_people_spell_them(spelling):
    assert list(groups([spelling])) == [date(2024, 3, 15)]


def test_a_timestamp_keeps_the_day_of_its_own_zone():
    stamps = pd.Series(pd.to_datetime(["2024-03-15 23:30"]).tz_localize("America/Los_Angeles"))
    assert list(groups(stamps)) == [date(2024, 3, 15)]


def test_times_ascend_and_merge():
    assert {key: g.units for key, g in groups(["10", "2", "02", "2.5"]).items()} == {
        2: (2,),
        2.5: (1,),
        10: (1,),
    }
    assert list(groups(np.array([10, 2]))) == [2, 10]
    found = groups(["13/04/2024", "03/04/2024 10:00", "2024-04-03"])
    assert [(key, g.units) for key, g in found.items()] == [
        (date(2024, 4, 3), (2,)),
        (date(2024, 4, 13), (1,)),
    ]


def test_an_ambiguous_date_is_asked_about():
    with pytest.raises(InputError, match=r"'03/04/2024' in row 1.*--day-first.*--month-first"):
        groups(["03/04/2024"])
    assert list(groups(["03/04/2024"], day_first=True)) == [date(2024, 4, 3)]
    assert list(groups(["03/04/2024"], day_first=False)) == [date(2024, 3, 4)]
    with pytest.raises(InputError, match="only with --day-first"):
        groups(["13/04/2024"], day_first=False)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2024-01-01", None], "nothing in row 2"),
        (["2024-01-01", "soon"], "'soon' in row 2"),
        (["2024-02-30"], "not a date"),
        (["Sat, Oct 11"], "with a year"),
        (["2024-01-01", "7"], "number among dates"),
        (["13/01/2024", "01/13/2024"], "day first.*month first"),
        (np.arange(10_001), "more than 10,000"),
        (np.arange(50_000), "more than 10,000"),
    ],
)
def test_bad_times(cells, message):
    with pytest.raises(InputError, match=message):
        groups(cells)


def test_values():
    table = {"arm": ["A", "B", "B", "B", None], "x": [1, 2, None, 4, 8]}
    found = terms(table, metric=LogMean("x"), variant="arm", arm="B")
    assert (found.values[:, 0], found.missing) == (pytest.approx(np.log([2, 4])), 1)
    assert terms(table, metric="x", variant="arm").values[:, 0].tolist() == [1, 2, 4]
    assert terms(table, metric="x").values[:, 0].tolist() == [1, 2, 4, 8]
    with pytest.raises(InputError, match="arms are 'A', 'B'"):
        terms(table, metric="x", variant="arm", arm="C")
    with pytest.raises(InputError, match="--variant"):
        terms(table, metric="x", arm="B")


def test_columns(tmp_path):
    path = tmp_path / "totals.csv"
    path.write_text("Day;Week;Arm;Views\n13.03.2024;1; 01 ;1.200,5\n;2;;n/a\n")
    found = columns(path, text=["arm"], numbers=["views"], times=["day", "week"])
    assert found["arm"].tolist() == ["01", None]
    assert found["day"].tolist() == [date(2024, 3, 13), None]
    np.testing.assert_array_equal([found["views"], found["week"]], [[1200.5, np.nan], [1, 2]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"arm": ["A", "Total"], "n": [1, 1]}, "'Total' in row 2"),
        ({"arm": ["A"], "n": [np.inf]}, "inf in row 1"),
        ({"arm": np.zeros(1_000_001), "n": np.zeros(1_000_001)}, "at most 1,000,000"),
    ],
)
def test_bad_totals(table, message):
    with pytest.raises(InputError, match=message):
        columns(table, text=["arm"], numbers=["n"])
