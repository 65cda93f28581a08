"""From a table to summaries: clean the columns, run the aggregation, and name its groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

import narwhals as nw
import polars as pl

from liftwise.data import labels, measures
from liftwise.data.aggregation import Group, Groups, aggregate, no_rows
from liftwise.data.footers import find_footer
from liftwise.data.numbers import number_column
from liftwise.data.reading import Reading
from liftwise.data.results import Key, MetricSummary, Summarized
from liftwise.data.sources import read
from liftwise.data.table import PROBE_ROWS, Table
from liftwise.data.times import time_column, time_keys
from liftwise.errors import InputError
from liftwise.inference.summaries import Moments
from liftwise.metrics import Metric, Sum


def summarize_source(
    source: object,
    variant: str,
    metrics: Mapping[str, Metric | str],
    reading: Reading,
    by: str | None = None,
    time: bool = False,
) -> dict[Key, Summarized]:
    """Summarize each group. With no `by`, the whole table is one group whose key is ""."""
    columns = [measures.column_of(metric) for metric in metrics.values()]
    keys = [variant] if by is None else [variant, by]
    return read(source, keys, columns, reading, lambda t: Pass(t, variant, reading, by, time).run(metrics))


@dataclass
class Pass:
    """One aggregation of a table. Afterwards `numbers` and `arms` say how its cells were read."""

    table: Table
    variant: str | None
    reading: Reading
    by: str | None = None
    time: bool = False

    def __post_init__(self) -> None:
        self.numbers: dict[str, pl.Expr] = {}
        self.arms: dict[Any, str | None] = {}
        self.keys = {
            "arm": labels.label_column(self.table, self.variant) if self.variant is not None else pl.lit("")
        }
        if self.by is not None:
            self.keys["by"] = (time_column if self.time else labels.label_column)(self.table, self.by)

    def run(self, metrics: Mapping[str, Metric | str]) -> dict[Key, Summarized]:
        table = self.table
        columns = list(dict.fromkeys(map(measures.column_of, metrics.values())))
        self.numbers = {name: number_column(table, name, self.reading) for name in columns}
        # A column that opens with only 0 and 1 almost always goes on so. If not, aggregate for both kinds.
        for probe in (self._probe(), None):
            kinds = {name: measures.candidates(metric, table, probe) for name, metric in metrics.items()}
            requests = [r for group in kinds.values() for kind in group for r in measures.requests_of(kind)]
            cells, without_arm = self._aggregate(requests)
            guessed = [kinds[name][-1] for name, metric in metrics.items() if isinstance(metric, str)]
            if not any(measures.count_refused(kind, cells.values()) for kind in guessed):
                break

        by_arm: dict[str, list[Group]] = {}
        for (arm, _), group in cells.items():
            by_arm.setdefault(arm, []).append(group)
        if self.variant is not None and not cells:
            raise InputError(f"Column {self.variant!r} is empty. Name the column that holds the arms.")
        if self.variant is not None and (footer := find_footer(by_arm, columns)) is not None:
            raise InputError(
                f"{table.place(self.variant, self.rows_of(footer))}, which looks like a footer or a row of "
                "totals rather than an arm. Remove that row."
            )
        used = self.rows_of(None)
        settled = {
            name: measures.settle(group, cells.values(), table, self.numbers[group[0].column], used)
            for name, group in kinds.items()
        }
        arms, absent = tuple(sorted(by_arm, key=labels.natural_order)), no_rows(requests)
        summaries = {}
        for key in sorted(without_arm, key=None if self.time else labels.natural_order):
            groups = [cells.get((arm, key), absent) for arm in arms]
            found = {name: _metric_summary(metric, groups) for name, metric in settled.items()}
            summaries[key] = Summarized(arms, tuple(g.rows for g in groups), without_arm[key], found)
        return summaries

    def rows_of(self, arm: str | None) -> pl.Expr:
        """True in the rows of `arm`, or with None, of any arm."""
        if self.variant is None:
            return pl.lit(True)
        spellings = [value for value, name in self.arms.items() if name is not None and arm in (name, None)]
        return pl.any_horizontal(self.keys["arm"] == pl.lit(value) for value in spellings)

    def _clean(self, rows: pl.LazyFrame, keys: Mapping[str, pl.Expr]) -> pl.LazyFrame:
        numbers = {self.table.slots[name]: number for name, number in self.numbers.items()}
        return rows.select(**keys, **numbers)

    def _probe(self) -> pl.DataFrame | None:
        """The first rows of a large table, refused at once if they hold too many arms or groups."""
        if self.table.height is not None and self.table.height <= PROBE_ROWS:
            return None
        rows = self.table.frame if self.table.opening is None else self.table.opening
        probe = self._clean(rows.head(PROBE_ROWS), self.keys).collect()
        if self.variant is not None:
            found = probe["arm"].unique()
            labels.check_arm_count(self.variant, found)
            named = found.filter(
                pl.Series([bool(labels.arm_name(value)) for value in found], dtype=pl.Boolean)
            )
            probe = probe if len(named) == len(found) else probe.filter(pl.col("arm").is_in(named.implode()))
        if self.by is not None:
            labels.check_group_count(self.by, probe["by"].n_unique())
        return probe

    def _aggregate(self, requests: list[Sum]) -> tuple[dict[tuple[str, Any], Group], dict[Any, int]]:
        """The sums by arm and group, and for every group its number of rows without an arm."""

        def run(keys: Mapping[str, pl.Expr]) -> Groups:
            frame = nw.from_native(self._clean(self.table.frame, keys))
            return aggregate(frame, list(keys), self.table.slots, requests)

        groups = run(self.keys)
        if not any(group.rows for group in groups.values()):
            raise InputError("The table has no rows. It needs one row per unit below its header.")
        found = {key[0] for key in groups}
        self.arms = (
            labels.arm_names(self.table, self.variant, found) if self.variant is not None else {"": ""}
        )
        names: list[dict[Any, Any]] = [self.arms]
        if self.by is not None:
            names.append(self._group_names(self.by, {key[1] for key in groups}))
        # Cells such as "B" and "B " are one arm. Only a table that has such cells is grouped again.
        merged = {
            slot: _merged(key, spellings)
            for (slot, key), spellings in zip(self.keys.items(), names, strict=True)
        }
        if any(key is not None for key in merged.values()):
            groups = run({slot: self.keys[slot] if key is None else key for slot, key in merged.items()})

        cells: dict[tuple[str, Any], Group] = {}
        without_arm: dict[Any, int] = {}
        for raw, group in groups.items():
            arm, key = self.arms[raw[0]], "" if self.by is None else names[1][raw[1]]
            without_arm[key] = without_arm.get(key, 0) + (group.rows if arm is None else 0)
            if arm is not None:
                cells[arm, key] = group
        return cells, without_arm

    def _group_names(self, by: str, found: set[Any]) -> dict[Any, Any]:
        labels.check_group_count(by, len(found))
        names: dict[Any, Any] = (
            time_keys(self.table, by, found, self.reading)
            if self.time
            else {value: labels.label(value) for value in found}
        )
        if empty := [value for value, name in names.items() if name is None]:
            where = pl.any_horizontal(self.keys["by"].eq_missing(value) for value in empty)
            raise InputError(
                f"{self.table.place(by, where)}, so that row belongs to no {'time' if self.time else 'group'}"
                ". Fill in the missing values, or remove their rows."
            )
        return names


def _merged(key: pl.Expr, names: Mapping[Any, Any]) -> pl.Expr | None:
    """The key with one spelling for each name, or None where it already has one."""
    first: dict[Any, Any] = {}
    usual = {value: first.setdefault(name, value) for value, name in names.items() if name is not None}
    return key.cast(pl.String).replace(usual) if len(first) < len(usual) else None


def _metric_summary(metric: Metric, groups: list[Group]) -> MetricSummary:
    wanted, count = metric.sums().items(), Sum("count", metric.column)
    arms = tuple(metric.summary({name: group.sums[r] for name, r in wanted}) for group in groups)
    missing = tuple(group.rows - int(group.sums[count]) for group in groups)
    return MetricSummary(metric, cast("tuple[Moments, ...]", arms), missing)
