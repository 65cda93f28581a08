"""Settles each metric's kind, and refuses the values that it cannot take."""

import math
from collections.abc import Iterable, Sequence

import narwhals as nw
import polars as pl

from liftwise.data.aggregation import Group
from liftwise.data.table import Table
from liftwise.errors import InputError
from liftwise.metrics import Conversion, Mean, Metric, Sum, Term

TOO_LARGE = "which is infinite or too large to analyse. Correct it, or empty the cell if it is missing."


def column_of(metric: Metric | str) -> str:
    if not isinstance(metric, Metric | str):
        raise InputError(f'A metric is a column\'s name or a kind such as Mean("spend"), not {metric!r:.60}.')
    return metric if isinstance(metric, str) else metric.column


def candidates(metric: Metric | str, table: Table, probe: pl.DataFrame | None) -> list[Metric]:
    """The kinds that a metric may turn out to be, in order of preference.

    All are aggregated together. `probe`, the first rows of a large table, narrows them to the likely one.
    """
    if isinstance(metric, Metric):
        return [metric]
    if table.dtype(metric) == pl.Boolean:
        return [Conversion(metric)]
    if probe is not None and (cells := probe[table.slots[metric]].drop_nulls()).len():
        return [Conversion(metric) if ((cells == 0) | (cells == 1)).all() else Mean(metric)]
    return [Conversion(metric), Mean(metric)]


def requests_of(metric: Metric) -> list[Sum]:
    refused = [Sum("sum", metric.column, metric.refuses)] if metric.refuses else []
    return [Sum("count", metric.column), *refused, *metric.sums().values()]


def count_refused(metric: Metric, groups: Iterable[Group]) -> int:
    request = Sum("sum", metric.column, metric.refuses)
    return sum(int(group.sums[request]) for group in groups) if metric.refuses else 0


def settle(
    kinds: Sequence[Metric], groups: Iterable[Group], table: Table, number: pl.Expr, used: pl.Expr
) -> Metric:
    """The first kind that takes every value in `groups`, which hold the rows where `used` is true."""
    groups, name = list(groups), kinds[0].column
    if not any(group.sums[Sum("count", name)] for group in groups):
        raise InputError(f"Column {name!r} has no values: every unit's cell is empty. Name another column.")
    metric = next((kind for kind in kinds if not count_refused(kind, groups)), kinds[-1])
    if metric.refuses and (refused := count_refused(metric, groups)):
        place = table.place(name, used & _holds(metric.refuses, number))
        others = f", the first of {refused:,} such values" if refused > 1 else ", the only such value"
        raise InputError(f"{place}{others}. {metric.refusal}")
    requests = metric.sums().values()
    for group in groups:
        # With two values or more, every statistic is defined unless a value or a square is infinite.
        several = group.sums[Sum("count", name)] > 1
        if any(math.isinf(group.sums[r]) or (several and math.isnan(group.sums[r])) for r in requests):
            largest = number.abs() == number.abs().filter(used).max()
            raise InputError(f"{table.place(name, used & largest)}, {TOO_LARGE}")
    return metric


def _holds(condition: Term, number: pl.Expr) -> pl.Expr:
    """A metric's Narwhals condition as a Polars expression, to find the row for a message."""

    def evaluate(cells: pl.Series) -> pl.Series:
        return (
            nw.from_native(cells.to_frame("cell")).select(condition(nw.col("cell"))).to_native().to_series()
        )

    return number.map_batches(evaluate, pl.Boolean, is_elementwise=True)
