"""Results as flat tables, and tables as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import unicodedata
from typing import TYPE_CHECKING, Any

from liftwise.phrases import plain
from liftwise.records import leaves

if TYPE_CHECKING:
    import polars


def frame(records: list[dict[str, Any]]) -> polars.DataFrame:
    """One row for each record, and one column for each of its leaves."""
    import polars

    rows = [dict(leaves(record)) for record in records]
    return polars.DataFrame(rows, infer_schema_length=None).drop("schema", strict=False)


def csv_text(table: polars.DataFrame) -> str:
    """All text is quoted, so that a reader which splits on semicolons does not start a cell inside it."""
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([_inert(cell) for cell in row] for row in (table.columns, *table.iter_rows()))
    return out.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    text = plain(cell)
    return "'" * unicodedata.normalize("NFKC", text).lstrip().startswith(tuple("=+-@")) + text
