"""From tables to a tally: settle the metrics, run the aggregation, and name its groups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import polars as pl

from liftwise.data import identifiers, labels, measures
from liftwise.data.aggregation import ROWS, Groups, of_nothing, positive_quantile
from liftwise.data.cells import Tables, open_tables
from liftwise.data.footers import find_footer
from liftwise.data.results import Tally
from liftwise.data.rollup import SEVERAL
from liftwise.data.shape import Shape
from liftwise.data.sources import header_of
from liftwise.data.table import PROBE_ROWS, fold
from liftwise.data.units import Grouping, RolledUnits, Units
from liftwise.errors import InputError
from liftwise.metrics import Mean, MeanTotals, Metric, Totals
from liftwise.metrics.base import Finding
from liftwise.phrases import counted

T = TypeVar("T")
Metrics = Mapping[str, Metric | str]
# A log is rolled up afresh for each look, since a unit's outcome changes as its events come in.
_MOST_LOOKS = 1_000
# Fewer rows of an arm too often rise steadily by chance.
_LEAST_RUNNING = 4


def with_units(
    source: object,
    variant: str | None,
    metrics: Metrics,
    grouping: Grouping | None,
    shape: Shape,
    work: Callable[[Units], T],
) -> T:
    """Open the columns that the metrics need, and run `work` on the units."""
    widest = [shape.applied(measures.widest(metric)) for metric in metrics.values()]
    if len({metric.totals for metric in widest}) > 1:
        raise InputError("A row is either one unit or the totals of many. Name metrics of only one sort.")
    columns = measures.columns_of(widest)
    covariates = [column.name for column in columns if column.per_unit == "covariate"]
    measured = [column.name for column in columns if column.per_unit != "covariate"]
    keys = [key for key in (variant, grouping and grouping.column) if key is not None]
    if shape.unit is not None and fold(str(shape.unit)) in {fold(str(key)) for key in keys}:
        raise InputError(
            f"Column {shape.unit!r} is named for two purposes. Name a different column for each."
        )
    ids = []
    if shape.unit is None and not shape.rows_are_units and not any(metric.totals for metric in widest):
        named = [*keys, *measured, *covariates]
        header = header_of(source, named, shape.reading)
        taken = {fold(name) for name in named}
        ids = [c for c in identifiers.id_columns(header) if fold(c) not in taken and header.count(c) == 1]

    def opened(tables: Tables) -> T:
        units = (Units if shape.unit is None else RolledUnits)(tables, variant, grouping, shape)
        within = [units.keys["by"]] if grouping and grouping.of == "experiments" else []
        for column in ids:
            identifiers.refuse_repeats(tables.main, column, within)
        return work(units)

    return open_tables(source, [*keys, *ids], measured, covariates, shape, opened)


def tally_of(units: Units, metrics: Metrics) -> Tally:
    tables, shape = units.tables, units.shape
    # A column that opens with only 0 and 1 almost always goes on so. If not, aggregate for both kinds.
    for probe in (_probe(units), None):
        kinds = {
            name: [shape.applied(kind) for kind in measures.candidates(metric, tables, probe)]
            for name, metric in metrics.items()
        }
        units.prepare(measures.columns_of(kind for group in kinds.values() for kind in group))
        kinds = {name: [_with_ceiling(kind, units) for kind in group] for name, group in kinds.items()}
        tally = _run(units, [kind for group in kinds.values() for kind in group])
        guessed = [kinds[name][-1] for name, metric in metrics.items() if isinstance(metric, str)]
        if not any(measures.refused(kind, tally.sums) for kind in guessed):
            break

    footer = find_footer(tally, [group[-1].value for group in kinds.values()])
    if units.variant is not None and footer is not None:
        raise InputError(
            f"{tables.main.place(units.variant, units.rows_of(footer))}, which looks like a footer or a row "
            "of totals rather than an arm. Remove that row."
        )
    if not shape.daily and (units.grouping is None or units.grouping.of == "segments"):
        _refuse_running_totals(units, [kind for group in kinds.values() for kind in group])
    settled = {
        name: measures.settle(group, tally.sums, tables, units.rows_of()) for name, group in kinds.items()
    }
    revised = {name: metric.revised(tally.sums_of(metric)) for name, metric in settled.items()}
    return replace(tally if revised == settled else _run(units, list(revised.values())), metrics=revised)


def _refuse_running_totals(units: Units, metrics: Sequence[Metric]) -> None:
    """Adding up rows that each include the earlier ones would count units many times."""
    sizes = {
        metric.trials if isinstance(metric, Totals) else metric.n
        for metric in metrics
        if isinstance(metric, Totals | MeanTotals)
    }
    for column in sizes:
        rows = (
            units.cleaned(units.tables.main.frame)
            .select(*units.keys, n=units.tables.slot(column))
            .drop_nulls()
        )
        step = pl.col("n").diff().sign()
        steady = (pl.len() >= _LEAST_RUNNING) & (step.sum().abs() == pl.len() - 1)
        found = rows.group_by(*units.keys).agg(steady=steady).collect()["steady"]
        if len(found) and found.all():
            raise InputError(
                f"In every arm, {column!r} only rises or only falls from row to row, so these may be "
                "running totals. If they are, keep each arm's latest row, or use monitor --cumulative. "
                "If not, add --daily (daily=True)."
            )


def cumulative_tally(units: Units, metrics: Metrics) -> Tally:
    """For each time, the sums of all rows up to and including it."""
    tally = tally_of(units, metrics)
    if not isinstance(units, RolledUnits):
        return tally.cumulative()
    codes = [code for code in units.groups if code != SEVERAL]
    if len(codes) > _MOST_LOOKS:
        raise InputError(f"A log can be followed over at most {_MOST_LOOKS:,} times. Name a coarser column.")
    settled, looks = list(tally.metrics.values()), []
    requests = [request for metric in settled for request in measures.requests_of(metric)]
    for code in codes:
        units.prepare(measures.columns_of(settled), until=code)
        found = units.aggregate(requests, ["arm"])
        looks.append(Groups([(arm, code) for (arm,) in found.keys], found.sums))
    sums = {request: np.concatenate([look.sums[request] for look in looks]) for request in looks[0].sums}
    groups = Groups([key for look in looks for key in look.keys], sums)
    return replace(_tally(units, groups), metrics=tally.metrics, findings=tally.findings)


def _with_ceiling(metric: Metric, units: Units) -> Metric:
    if not isinstance(metric, Mean) or metric.cap is None or metric.ceiling is not None:
        return metric
    value = units.locate(metric.cell)
    frame = units.frame.filter(units.in_arm())
    ceiling = positive_quantile(frame, nw.when(value.is_finite()).then(value), metric.cap)
    return replace(metric, ceiling=ceiling)


def _probe(units: Units) -> pl.DataFrame | None:
    """The first rows of a large table, refused at once if they hold too many arms or groups."""
    table = units.tables.main
    if table.height is not None and table.height <= PROBE_ROWS and units.shape.unit is None:
        return None
    rows = table.frame if table.opening is None else table.opening
    probe = units.cleaned(rows.head(PROBE_ROWS)).collect()
    if units.variant is not None:
        found = probe["arm"].unique()
        labels.check_arm_count(units.variant, found)
        named = found.filter(pl.Series([bool(labels.arm_name(value)) for value in found], dtype=pl.Boolean))
        probe = probe if len(named) == len(found) else probe.filter(pl.col("arm").is_in(named.implode()))
    if units.grouping is not None:
        labels.check_group_count(units.grouping.column, probe["by"].n_unique())
    return probe


def _run(units: Units, metrics: Sequence[Metric]) -> Tally:
    groups = units.aggregate([request for metric in metrics for request in measures.requests_of(metric)])
    if not groups.sums[ROWS].any():
        raise InputError("The table has no rows. It needs one row per unit below its header.")
    tally = _tally(units, groups)
    if not tally.units.any():
        if any(finding.code == "multiple_arms" for finding in tally.findings):
            raise InputError(
                f"Every unit is in several arms. Check that {units.shape.unit!r} is what was randomised."
            )
        raise InputError(f"Column {units.variant!r} is empty. Name the column that holds the arms.")
    return tally


def _tally(units: Units, groups: Groups) -> Tally:
    """Lay the groups out as arms × groups."""
    arm_of = [units.arms[key[0]] for key in groups.keys]
    group_of = [units.groups[key[1]] if units.grouping else "" for key in groups.keys]
    arms = sorted({arm for arm in units.arms.values() if arm is not None}, key=labels.natural_order)
    times = units.grouping is not None and units.grouping.of == "times"
    keys: list[Any] = sorted(set(group_of), key=None if times else labels.natural_order)
    row, column = ({name: index for index, name in enumerate(names)} for names in (arms, keys))
    rows, columns = (
        np.array([row.get(arm, -1) for arm in arm_of]),
        np.array([column[key] for key in group_of]),
    )
    named, sums = rows >= 0, {}
    for request, values in groups.sums.items():
        sums[request] = np.full((len(arms), len(keys)), of_nothing(request), dtype=values.dtype)
        sums[request][rows[named], columns[named]] = values[named]
    several = np.array([isinstance(units, RolledUnits) and key[0] == SEVERAL for key in groups.keys])
    counts, sizes = groups.sums[ROWS], sums.pop(ROWS)
    without_arm = np.bincount(columns, counts * (~named & ~several), len(keys)).astype(float)
    findings = (*_multiple_arms(counts[several].sum(), sizes.sum()), *units.findings)
    return Tally(tuple(arms), tuple(keys), {}, sums, sizes, without_arm, findings)


def _multiple_arms(count: float, others: float) -> Iterator[Finding]:
    if count:
        message = (
            f"Left out {counted(count, 'unit')} of {count + others:,.0f} for being in more than one arm. If "
            "they are many, the assignment is not stable and the rest may be unlike them."
        )
        yield Finding("multiple_arms", "warning", message)
