"""Settles each metric's kind, and refuses the values that it cannot take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from liftwise.data.cells import Tables
from liftwise.data.table import Table
from liftwise.errors import InputError
from liftwise.metrics import Conversion, Mean, Metric
from liftwise.metrics.base import Refusal
from liftwise.metrics.sums import Column, Sum, columns_in, expression

TOO_LARGE = "which is infinite or too large to analyse. Correct it, or empty the cell if it is missing."

RawSums = Mapping[Sum, NDArray[Any]]


def widest(metric: Metric | str) -> Metric:
    """The metric, or for a column's name, the kind that takes any number."""
    if not isinstance(metric, Metric | str):
        raise InputError(f'A metric is a column\'s name or a kind such as Mean("spend"), not {metric!r:.60}.')
    return Mean(metric) if isinstance(metric, str) else metric


def candidates(metric: Metric | str, tables: Tables, probe: pl.DataFrame | None) -> list[Metric]:
    """The kinds that a metric may turn out to be, in order of preference.

    All are aggregated together. `probe`, the first rows of a large table, narrows them to the likely one.
    """
    if isinstance(metric, Metric):
        return [metric]
    if tables.cells[metric].logical:
        return [Conversion(metric)]
    slot = tables.slot(metric)
    if probe is not None and slot in probe.columns and (cells := probe[slot].drop_nulls()).len():
        return [Conversion(metric) if ((cells == 0) | (cells == 1)).all() else Mean(metric)]
    return [Conversion(metric), Mean(metric)]


def requests_of(metric: Metric) -> Iterator[Sum]:
    yield Sum("count", metric.value)
    yield from (Sum("sum", refusal.condition) for refusal in metric.refusals())
    yield from (metric.sums() | metric.diagnostics()).values()
    for part in metric.parts().values():
        yield from requests_of(part)


def columns_of(metrics: Iterable[Metric]) -> list[Column]:
    requests = (request for metric in metrics for request in requests_of(metric))
    return list(dict.fromkeys(column for request in requests for column in columns_in(request.term)))


def refused(metric: Metric, sums: RawSums) -> list[tuple[Refusal, int]]:
    counts = [(refusal, int(sums[Sum("sum", refusal.condition)].sum())) for refusal in metric.refusals()]
    return [(refusal, count) for refusal, count in counts if count]


def settle(kinds: Sequence[Metric], sums: RawSums, tables: Tables, used: pl.Expr) -> Metric:
    """The first kind that takes every value in `sums`, which hold the rows where `used` is true."""
    metric = next((kind for kind in kinds if not refused(kind, sums)), kinds[-1])

    def rows(table: Table) -> pl.Expr:
        return used if table is tables.main else pl.lit(True)

    for refusal, count in refused(metric, sums):
        cells = tables.cells[refusal.column]
        where = rows(cells.table) & _holds(refusal, tables)
        if cells.table.frame.filter(where).head(1).collect().is_empty():
            raise InputError(
                f"In column {cells.column!r}, the rows of {count:,} units add up to a value that is "
                f"refused. {refusal.remedy}"
            )
        others = f", the first of {count:,} such values" if count > 1 else ", the only such value"
        raise InputError(f"{cells.table.place(cells.column, where)}{others}. {refusal.remedy}")
    if not sums[Sum("count", metric.value)].any():
        raise InputError(
            f"Column {metric.name!r} has no values: every unit's cell is empty. Name another column."
        )
    if not all(_is_finite(request, sums) for request in metric.sums().values()):
        named = [tables.cells[column.name] for column in columns_of([metric])]
        sizes = [
            c.table.frame.filter(rows(c.table)).select(c.number.abs().max()).collect().item() or 0
            for c in named
        ]
        cells = named[sizes.index(max(sizes))]
        where = rows(cells.table) & (cells.number.abs() == max(sizes))
        raise InputError(f"{cells.table.place(cells.column, where)}, {TOO_LARGE}")
    return metric


def _is_finite(request: Sum, sums: RawSums) -> bool:
    """With two values or more, every statistic is defined unless a value or a square is infinite."""
    if request.statistic == "histogram":
        return all(np.isfinite(histogram.values).all() for histogram in sums[request].ravel())
    several = sums.get(Sum("count", request.term), 2) > 1
    return not (np.isinf(sums[request]) | (several & np.isnan(sums[request]))).any()


def _holds(refusal: Refusal, tables: Tables) -> pl.Expr:
    """A metric's Narwhals condition as a Polars expression, to find the row for a message."""
    numbers = {tables.slot(c.name): tables.cells[c.name].number for c in columns_in(refusal.condition)}
    condition = expression(refusal.condition, lambda column: nw.col(tables.slot(column.name)))

    def evaluate(cells: pl.Series) -> pl.Series:
        return nw.from_native(cells.struct.unnest()).select(condition).to_native().to_series()

    return pl.struct(number.alias(slot) for slot, number in numbers.items()).map_batches(
        evaluate, pl.Boolean, is_elementwise=True
    )
