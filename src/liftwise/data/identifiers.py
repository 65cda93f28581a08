"""Stops an analysis that would take several rows of one user for several users."""

import re
from collections.abc import Sequence

import polars as pl

from liftwise.data import labels
from liftwise.data.numbers import MISSING
from liftwise.data.table import PROBE_ROWS, Table, fold
from liftwise.errors import InputError

_PEOPLE = "user|visitor|customer"
_ID = re.compile(
    rf"(?:\w+ )?(?:{_PEOPLE}|client|player|member|account|device|cookie|anonymous|distinct)"
    r"(?: pseudo)?[ .-]?(?:u?u?id|key|number)|uid"
)
# These may also hold a few kinds, such as "new" and "returning", or the id of the experiment.
_PERHAPS_ID = re.compile(rf"{_PEOPLE}|id")
_MOST_KINDS = 10
# Past the first rows, one id in this many is followed, with all of its rows.
_SAMPLE = 32


def id_columns(header: Sequence[str]) -> list[str]:
    """The columns that are plainly named as the ids of people."""
    return [title for title in header if _ID.fullmatch(fold(title)) or _PERHAPS_ID.fullmatch(fold(title))]


def repeated_id(table: Table, column: str, within: Sequence[pl.Expr] = ()) -> tuple[str, int] | None:
    """An id that has several rows, and how many were seen."""
    if table.dtype(column).is_nested():
        return None
    key, groups = labels.label_column(table, column), {f"group{i}": each for i, each in enumerate(within)}
    opening = (table.frame if table.opening is None else table.opening).head(PROBE_ROWS)
    for rows in (opening, table.frame.filter(key.hash() % _SAMPLE == 0)):
        ids = rows.select(id=key, **groups).drop_nulls("id").collect()
        if rows is opening and not _ID.fullmatch(fold(column)) and ids["id"].n_unique() <= _MOST_KINDS:
            return None
        repeats = ids.group_by(ids.columns).len().filter(pl.col("len") > 1)
        repeats = repeats.filter(
            ~pl.col("id").cast(pl.String).str.strip_chars().str.to_lowercase().is_in(MISSING)
        )
        if repeats.height:
            value, count = repeats.sort("len", "id", descending=[True, False]).select("id", "len").row(0)
            return str(labels.label(value)), count
        if table.height is not None and table.height <= PROBE_ROWS:
            break
    return None


def refuse_repeats(table: Table, column: str, within: Sequence[pl.Expr]) -> None:
    if found := repeated_id(table, column, within):
        raise InputError(
            f"Column {column!r} repeats: {found[0][:60]!r} has {found[1]:,} rows or more. Taking rows "
            f"as units would overstate the evidence. If {column!r} is what was randomised, add --unit "
            f"{column!r} (unit={column!r} in Python). If each row was, add --rows-are-units "
            "(rows_are_units=True)."
        )
