"""Presents a table as one row per unit: as it stands, or rolled up from its events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import narwhals as nw
import polars as pl

from liftwise.data import labels
from liftwise.data.aggregation import Frame, Groups, aggregate
from liftwise.data.cells import Tables
from liftwise.data.rollup import SEVERAL, Log, roll_up
from liftwise.data.shape import Shape
from liftwise.data.table import Table
from liftwise.data.times import instant_column, time_column, time_keys
from liftwise.errors import InputError
from liftwise.metrics.base import Finding
from liftwise.metrics.sums import Column, Sum

# The segment of the units whose rows are in more than one.
SEVERAL_SEGMENTS = "(several)"
# The segment of the units whose cell is empty.
NO_SEGMENT = "(empty)"


class Grouping(NamedTuple):
    """A column to group by besides the arm, and what its values are."""

    column: str
    of: Literal["groups", "segments", "experiments", "times"]


@dataclass
class Units:
    """A table whose rows are its units. `arms` and `groups` name the values in the frame's "arm" and "by"."""

    tables: Tables
    variant: str | None
    grouping: Grouping | None
    shape: Shape

    def __post_init__(self) -> None:
        main = self.tables.main
        self.arms: dict[Any, str | None] = {}
        self.groups: dict[Any, Any] = {}
        self.findings: tuple[Finding, ...] = ()
        self.keys = {"arm": pl.lit("") if self.variant is None else labels.label_column(main, self.variant)}
        if self.grouping is not None:
            column, of = self.grouping
            self.keys["by"] = (time_column if of == "times" else labels.label_column)(main, column)

    @property
    def frame(self) -> Frame:
        return nw.from_native(self.cleaned(self.tables.main.frame))

    def cleaned(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.select(**self.keys, **self.tables.numbers(self.tables.main))

    def locate(self, column: Column) -> nw.Expr:
        return nw.col(self.tables.slot(column.name))

    def prepare(self, columns: Iterable[Column]) -> None:
        """Make these columns available in `frame`. Rows that are units have them already."""

    def name_arms(self) -> None:
        """Fill `arms` without an aggregation."""
        if not self.arms and self.variant is not None:
            self._name_arms(labels.distinct(self.tables.main, self.variant, self.keys["arm"]))

    def in_arm(self, arm: str | None = None) -> nw.Expr:
        """True of the frame's units in `arm`, or with None, in any arm."""
        if self.variant is None:
            return nw.col("arm") == nw.col("arm")
        self.name_arms()
        return nw.col("arm").is_in(self._spellings(arm))

    def rows_of(self, arm: str | None = None) -> pl.Expr:
        """Likewise of the table's rows, to find one for a message."""
        if self.variant is None:
            return pl.lit(True)
        return pl.any_horizontal(self.keys["arm"] == pl.lit(value) for value in self._spellings(arm))

    def _spellings(self, arm: str | None) -> list[Any]:
        return [value for value, name in self.arms.items() if name is not None and arm in (name, None)]

    def aggregate(self, requests: Sequence[Sum]) -> Groups:
        groups = aggregate(self.frame, list(self.keys), self.locate, requests)
        self._name_arms({key[0] for key in groups.keys})
        if self.grouping is not None:
            self.groups = self._group_names(self.tables.main, self.grouping, {key[1] for key in groups.keys})
        # Cells such as "B" and "B " are one arm. Only a table that has such cells is grouped again.
        merged = {
            slot: key
            for slot, names in zip(self.keys, (self.arms, self.groups), strict=False)
            if (key := _merged(pl.col(slot), names)) is not None
        }
        if not merged:
            return groups
        frame = nw.from_native(self.cleaned(self.tables.main.frame).with_columns(**merged))
        return aggregate(frame, list(self.keys), self.locate, requests)

    def _name_arms(self, found: set[Any]) -> None:
        self.arms = (
            {"": ""} if self.variant is None else labels.arm_names(self.tables.main, self.variant, found)
        )

    def _group_names(self, table: Table, grouping: Grouping, found: set[Any]) -> dict[Any, Any]:
        column, of = grouping
        labels.check_group_count(column, len(found))
        if of == "times":
            names: dict[Any, Any] = time_keys(table, column, found, self.shape.reading)
        else:
            names = {
                value: labels.label(value) or (NO_SEGMENT if of == "segments" else None) for value in found
            }
        if empty := [value for value, name in names.items() if name is None]:
            key = (time_column if of == "times" else labels.label_column)(table, column)
            raise InputError(
                f"{table.place(column, pl.any_horizontal(key.eq_missing(value) for value in empty))}, "
                f"so that row belongs to no {of[:-1]}. Fill in the missing values, or remove their rows."
            )
        return names


def _merged(key: pl.Expr, names: Mapping[Any, Any]) -> pl.Expr | None:
    """The key with one spelling for each name, or None where it already has one."""
    first: dict[Any, Any] = {}
    usual = {value: first.setdefault(name, value) for value, name in names.items() if name is not None}
    return key.cast(pl.String).replace(usual) if len(first) < len(usual) else None


class RolledUnits(Units):
    """A log of events. Arms and groups are numbered first: numbers roll up far faster than text."""

    def __post_init__(self) -> None:
        super().__post_init__()
        main, outcomes, shape = self.tables.main, self.tables.outcomes, self.shape
        super().name_arms()
        self._raw = self.arms or {"": ""}
        arms = sorted({name for name in self._raw.values() if name is not None})
        self.arms = {None: None, SEVERAL: None, **dict(enumerate(arms))}
        self._codes = {"arm": _coded(self.keys["arm"], self._raw, arms)}
        self._event_codes: dict[str, pl.Expr] = {}
        if self.grouping is not None:
            column, of = self.grouping
            names = self._group_names(main, self.grouping, labels.distinct(main, column, self.keys["by"]))
            later: dict[Any, Any] = {}
            if of == "times" and outcomes is not None and shape.event_time is not None:
                day = time_column(outcomes, shape.event_time)
                found = labels.distinct(outcomes, shape.event_time, day)
                later = self._group_names(outcomes, Grouping(shape.event_time, of), found)
            if len({isinstance(key, int | float) for key in (*names.values(), *later.values())}) > 1:
                raise InputError(
                    f"One of {column!r} and {shape.event_time!r} holds dates and the other numbers. "
                    "Keep to one."
                )
            order = sorted({*names.values(), *later.values()})
            self.groups = {SEVERAL: SEVERAL_SEGMENTS, **dict(enumerate(order))}
            self._codes["by"] = _coded(self.keys["by"], names, order)
            self._event_codes = {"by": _coded(day, later, order)} if later else {}
        self._ids = _ids([main] if outcomes is None else [main, outcomes], str(shape.unit))
        if outcomes is not None and shape.exposure_time is not None and shape.event_time is not None:
            entered, happened = _instants((main, shape.exposure_time), (outcomes, shape.event_time), shape)
            # In a log where only some rows name the arm, those rows are the exposures.
            self._codes["time"] = pl.when(self._codes["arm"].is_not_null()).then(entered)
            self._event_codes["time"] = happened

    @property
    def frame(self) -> Frame:
        return self._rolled.frame

    def locate(self, column: Column) -> nw.Expr:
        return nw.col(self._rolled.slots[column])

    def prepare(self, columns: Iterable[Column], until: int | None = None) -> None:
        """Roll these columns up: all rows, or those up to the time whose code is `until`."""
        columns, tables = list(dict.fromkeys(columns)), self.tables

        def log(table: Table, ids: pl.Expr, codes: Mapping[str, pl.Expr]) -> Log:
            rows = table.frame.select(unit=ids, **codes, **tables.numbers(table))
            slots = {c: tables.slot(c.name) for c in columns if tables.cells[c.name].table is table}
            return Log(nw.from_native(rows if until is None else rows.filter(pl.col("by") <= until)), slots)

        of = self.grouping and self.grouping.of
        if tables.outcomes is not None and (
            of == "experiments" or (until is not None and not self._event_codes)
        ):
            raise InputError(
                "--each needs the outcomes in the same table as the arms. Join them first."
                if until is None
                else "To follow two tables over time, give --exposure-time COL --event-time COL."
            )
        self._rolled = roll_up(
            log(tables.main, self._ids[0], self._codes),
            None if tables.outcomes is None else log(tables.outcomes, self._ids[1], self._event_codes),
            ["unit", "by"] if of == "experiments" else ["unit"],
            of != "times",
            lambda frame: frame.collect().lazy(),
        )
        self.findings = self._rolled.findings

    def rows_of(self, arm: str | None = None) -> pl.Expr:
        spellings = [value for value, name in self._raw.items() if name == arm]
        return (
            pl.lit(True)
            if arm is None
            else pl.any_horizontal(self.keys["arm"] == pl.lit(v) for v in spellings)
        )

    def aggregate(self, requests: Sequence[Sum], keys: Sequence[str] = ()) -> Groups:
        return aggregate(self.frame, keys or list(self.keys), self.locate, requests)


def _coded(key: pl.Expr, names: Mapping[Any, Any], order: Sequence[Any]) -> pl.Expr:
    """The position in `order` of each cell's name, or null where it has none."""
    if (
        set(names) - {None} == set(order)
        and all(isinstance(name, str) for name in order)
        and not names.get(None)
    ):
        return key.cast(pl.String).cast(pl.Enum(order)).to_physical()
    position = {name: index for index, name in enumerate(order)}
    codes = {value: position.get(name) for value, name in names.items() if value is not None}
    if all(isinstance(value, str) for value in codes):
        key = key.cast(pl.String)
    return key.replace_strict(codes, default=position.get(names.get(None)), return_dtype=pl.Int32)


def _ids(tables: Sequence[Table], unit: str) -> list[pl.Expr]:
    """Each table's ids in one type. pandas keeps whole numbers as floats beside a missing value."""
    ids = [labels.label_column(table, unit) for table in tables]
    if len({table.dtype(unit) for table in tables}) == 1 and not tables[0].is_text(unit):
        return ids
    return [
        key.cast(pl.String).str.strip_suffix(".0")
        if table.dtype(unit).is_float()
        else key.cast(pl.String).str.strip_chars()
        for table, key in zip(tables, ids, strict=True)
    ]


def _instants(exposure: tuple[Table, str], event: tuple[Table, str], shape: Shape) -> tuple[pl.Expr, pl.Expr]:
    """An event known only by its day counts if the exposure was on that day."""
    entered, are_dates = instant_column(*exposure, shape.reading, late=False)
    happened, also_dates = instant_column(*event, shape.reading, late=True)
    if are_dates != also_dates:
        raise InputError(
            f"One of {exposure[1]!r} and {event[1]!r} holds dates and the other numbers. Keep to one."
        )
    return entered, happened
