import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import summarize

from liftwise.data import terms
from liftwise.errors import InputError
from liftwise.inference.summaries import Counts

TABLE = {
    "arm": ["B", "A", "A", None, "B", "A", "B "],
    "won": [True, False, None, True, True, True, False],
    "spend": [1.5, np.nan, 2.0, 9.0, None, 4.0, 3.5],
}


def saved(folder, name, write):
    write(pl.DataFrame(TABLE), folder / name)
    return folder / name


SOURCES = {
    "lists": lambda _: TABLE,
    "arrays": lambda _: {name: np.array(cells) for name, cells in TABLE.items()},
    "pandas": lambda _: pd.DataFrame(TABLE),
    "pandas objects": lambda _: pd.DataFrame(TABLE, dtype=object),
    "pandas nullable": lambda _: pd.DataFrame(TABLE).convert_dtypes(),
    "pandas arrow": lambda _: pd.DataFrame(TABLE).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda _: pd.DataFrame(TABLE).astype("category"),
    "polars": lambda _: pl.DataFrame(TABLE),
    "polars categorical": lambda _: pl.DataFrame(TABLE).cast({"arm": pl.Categorical}),
    "polars enum": lambda _: pl.DataFrame(TABLE).cast({"arm": pl.Enum(["Z", "B", "B ", "A"])}),
    "polars lazy": lambda _: pl.LazyFrame(TABLE),
    "pyarrow": lambda _: pa.table(TABLE),
    "parquet": lambda folder: saved(folder, "t[1].parquet", pl.DataFrame.write_parquet),
    "csv": lambda folder: str(saved(folder, "t[1].csv", pl.DataFrame.write_csv)),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_source_gives_the_same_result(kind, tmp_path):
    source = SOURCES[kind](tmp_path)
    found = summarize(source, variant="arm", metrics={"won": "won", "spend": "spend"})
    assert (found.arms, found.units, found.rows_without_arm) == (("A", "B"), (3, 3), 1)
    won, spend = found.metrics.values()
    assert (won.arms, won.missing, spend.missing) == ((Counts(1, 2), Counts(2, 3)), (1, 0), (1, 1))
    assert [(a.n, a.mean, a.minimum) for a in spend.arms] == [(2, 3, 2), (2, 2.5, 1.5)]
    assert [a.sd for a in spend.arms] == pytest.approx([2**0.5] * 2)
    assert terms(source, metric="spend", variant="arm", arm="B").values[:, 0].tolist() == [1.5, 3.5]


@pytest.mark.parametrize(
    ("cells", "arms"),
    [
        (["1", "01", "10", "2"], ("01", "1", "2", "10")),
        (["v10", "V2", "None", "NA"], ("None", "V2", "v10")),
        (np.array([1, 0, np.nan, 1]), ("0", "1")),
        (np.array([True, False]), ("False", "True")),
        (pd.Series(pd.cut([1, 5], [0, 2, 10])), ("(0, 2]", "(2, 10]")),
    ],
)
def test_arms_keep_their_names_in_natural_order(cells, arms):
    for order in (cells, cells[::-1]):
        assert (
            summarize({"arm": order, "x": [1] * len(cells)}, variant="arm", metrics={"x": "x"}).arms == arms
        )


@pytest.mark.parametrize("rows", [101, 200_000])
def test_an_id_is_not_an_arm(rows):
    with pytest.raises(InputError, match="more than 100"):
        summarize({"id": np.arange(rows), "x": np.ones(rows)}, variant="id", metrics={"x": "x"})


def test_column_names_are_not_patterns():
    table = pl.LazyFrame({"*": ["A", "B"], "^x$": [1, 0], "x": [5, 6]})
    assert summarize(table, variant="*", metrics={"m": "^x$"}).metrics["m"].arms[0] == Counts(1, 1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "Cannot read a table from list"),
        ({"arm": ["A", "B"], "spend": [1]}, "differ in length"),
        ({"arm": ["A"], "spent": [1]}, "Did you mean 'spent'"),
        ({"arm": ["A", "B"], "spend": [1, "many"]}, "'many' in row 2"),
        ({"arm": ["A"], "spend": np.array(["2024-01-01"], "datetime64[D]")}, "Convert it to numbers"),
        ({"arm": [None], "spend": [1]}, "'arm' is empty"),
        (pd.DataFrame([["A", 1, 2]], columns=["arm", "spend", "spend"]), "both named"),
    ],
)
def test_bad_tables(source, message):
    with pytest.raises(InputError, match=message):
        summarize(source, variant="arm", metrics={"m": "spend"})
