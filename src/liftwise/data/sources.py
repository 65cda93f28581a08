"""Opens a source of any kind, and turns the readers' failures into messages."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from narwhals.exceptions import NarwhalsError

from liftwise.data.delimited import readings_of
from liftwise.data.frames import frame_header, frame_table
from liftwise.data.layout import find_layout
from liftwise.data.reading import Reading
from liftwise.data.table import Table
from liftwise.errors import InputError, suggestion

T = TypeVar("T")
_QUERY_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, NarwhalsError)


def read(
    source: object,
    labels: Sequence[str],
    numbers: Sequence[str],
    reading: Reading,
    work: Callable[[Table], T],
) -> T:
    """Run `work` on the named columns. Where a quick reading of a file fails, run it on a careful one."""
    names = _distinct([*labels, *numbers])
    only_numbers = [name for name in names if name not in labels]
    with _opened(source, reading) as opened:
        is_text = isinstance(opened, Path)
        tables = (
            readings_of(opened, names, only_numbers, reading) if is_text else [frame_table(opened, names)]
        )
        for table in tables:
            try:
                return work(table)
            except _QUERY_ERRORS as error:
                failure = error
        raise failure


def header_of(source: object, names: Sequence[str], reading: Reading) -> list[str]:
    """The titles of all columns. In a text file, the header is the row that holds most of `names`."""
    with _opened(source, reading) as opened:
        if isinstance(opened, Path):
            return find_layout(opened, [], reading, hints=_distinct(names)).header
        return [str(title) for title in frame_header(opened)]


def _distinct(names: Sequence[str]) -> list[str]:
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"A column is named by a string, not by {type(name).__name__}.")
    return list(dict.fromkeys(names))


@contextmanager
def _opened(source: object, reading: Reading) -> Iterator[Any]:
    """A frame, or the path of a text file. Failures to read it become messages."""
    path = Path(os.path.expanduser(source)) if isinstance(source, str | os.PathLike) else None  # noqa: PTH111
    subject = "the table" if path is None else repr(str(path))
    try:
        yield source if path is None else _file(path)
    except UnicodeError:
        raise InputError(
            f"{subject} is not {reading.encoding or 'UTF-8'} text. Save it as CSV in UTF-8, or name its "
            'encoding: for example --encoding cp1252 (encoding="cp1252" in Python), or utf-16.'
        ) from None
    except (OSError, EOFError, zlib.error, *_QUERY_ERRORS) as failure:
        cause = getattr(failure, "strerror", None) or str(failure).partition("\n")[0]
        raise InputError(
            f"Cannot read {subject}: {cause.rstrip('.')}. Check that it is complete and readable."
        ) from None


def _file(path: Path) -> Path | pl.LazyFrame:
    subject = repr(str(path))
    if not path.exists():
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"There is no file {subject}.{suggestion(path.name, beside) or ' Check the path.'}")
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise InputError(f"{subject} is {kind}. Name a CSV, TSV or Parquet file.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{subject} is a workbook or a zip archive. Save the table as CSV or Parquet.")
    return pl.scan_parquet(path, glob=False) if magic == b"PAR1" else path
