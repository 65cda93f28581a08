"""Rolls rows up into one for each unit, and joins outcomes to exposures. Written once, in Narwhals."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import narwhals as nw

from liftwise.data.aggregation import Frame
from liftwise.data.numbers import NO_VALUE
from liftwise.metrics.base import Finding
from liftwise.metrics.sums import Column
from liftwise.phrases import counted

# The code of a unit whose rows disagree about its arm, or about its segment.
SEVERAL = -1
_NO_ID = sorted({spelling for word in NO_VALUE for spelling in (word, word.upper())} | {"NaN", "None"})


@dataclass(frozen=True)
class Log:
    """Rows with a "unit", and the columns that hold each `Column`'s numbers. "time" orders them."""

    rows: Frame
    slots: Mapping[Column, str]


@dataclass(frozen=True)
class Rolled:
    """One row per unit, with the codes of its "arm" and "by", and the columns in `slots`."""

    frame: Frame
    slots: Mapping[Column, str]
    findings: tuple[Finding, ...]


def roll_up(
    exposures: Log,
    outcomes: Log | None,
    identity: Sequence[str],
    segments: bool,
    keep: Callable[[Frame], Frame],
) -> Rolled:
    """`identity` is "unit", with "by" where groups are separate experiments. `keep` saves a frame for reuse.

    Without `segments`, a unit whose rows differ in "by" takes the first, which is its first day.
    """
    slots = {
        column: f"unit{i}"
        for i, column in enumerate([*exposures.slots, *(outcomes.slots if outcomes else ())])
    }
    present = exposures.rows.collect_schema().names()
    coded = [key for key in ("arm", "by") if key in present and key not in identity]
    ends = [getattr(nw.col(key), end)().alias(f"{key} {end}") for key in coded for end in ("min", "max")]
    entry = [nw.col("time").min().alias("exposed")] if "time" in present else []
    units = keep(
        exposures.rows.group_by(*identity).agg(*ends, *entry, *_combined(exposures, slots), rows=nw.len())
    )

    no_id = nw.col("unit").is_null()
    if units.collect_schema()["unit"] == nw.String:
        no_id |= nw.col("unit").is_in(_NO_ID)
    anonymous = _total(units.filter(no_id), nw.col("rows").sum())
    units = units.filter(~no_id) if anonymous else units
    findings = [*_left_out("missing_unit", "warning", anonymous, "row", "with no id for its unit")]
    is_log = outcomes is not None or _total(units, nw.col("rows").max()) > 1
    if outcomes is not None:
        units = keep(units.join(_outcomes(outcomes, units, slots, findings, keep), on="unit", how="left"))

    values = {}
    for column, slot in slots.items():
        empty = nw.col(f"{slot} cells").fill_null(0) == 0
        # In a log, no event adds up to nothing. In a table of units, an empty cell is unknown.
        zero = is_log and column.per_unit in ("sum", "max")
        values[slot] = nw.col(slot).fill_null(0.0) if zero else nw.when(~empty).then(nw.col(slot))
        if zero and (count := _total(units.filter(empty), nw.len())):
            message = f"With no value in {column.name!r}, {counted(count, 'unit')} counted as 0."
            findings.append(Finding("counted_as_zero", "info", message))
    for key in coded:
        low, high = nw.col(f"{key} min").cast(nw.Int32), nw.col(f"{key} max").cast(nw.Int32)
        values[key] = nw.when(low != high).then(SEVERAL).otherwise(low) if key == "arm" or segments else low
    return Rolled(units.select(*identity, **values), slots, tuple(dict.fromkeys(findings)))


def _combined(log: Log, slots: Mapping[Column, str]) -> Iterator[nw.Expr]:
    for column, source in log.slots.items():
        statistic = "mean" if column.per_unit == "covariate" else column.per_unit
        yield getattr(nw.col(source), statistic)().alias(slots[column])
        yield nw.col(source).count().alias(f"{slots[column]} cells")


def _outcomes(
    log: Log,
    units: Frame,
    slots: Mapping[Column, str],
    findings: list[Finding],
    keep: Callable[[Frame], Frame],
) -> Frame:
    """The outcomes of each unit, from its exposure on. What is left out is added to `findings`."""
    rows = log.rows
    if "time" in rows.collect_schema():
        timed = keep(rows.join(units.select("unit", "exposed"), on="unit", how="left"))
        early = (nw.col("time") < nw.col("exposed")).fill_null(False)
        count, rows = _total(timed.filter(early), nw.len()), timed.filter(~early)
        findings += _left_out("before_exposure", "info", count, "event", "from before the unit's exposure")
    else:
        message = (
            "Every event counts, even one from before its unit's exposure. To leave those out, give "
            "--exposure-time COL --event-time COL."
        )
        findings.append(Finding("before_exposure", "info", message))
    rolled = keep(rows.group_by("unit").agg(*_combined(log, slots), events=nw.len()))
    strays = _total(rolled.join(units.select("unit"), on="unit", how="anti"), nw.col("events").sum())
    if strays and strays == _total(rolled, nw.col("events").sum()):
        message = "No id among the outcomes is among the exposures. Check that both spell ids the same way."
        findings.append(Finding("not_exposed", "error", message))
    else:
        findings += _left_out("not_exposed", "info", strays, "event", "of units that are in no arm")
    return rolled


def _total(frame: Frame, statistic: nw.Expr) -> int:
    return int(frame.select(statistic).collect().item() or 0)


def _left_out(code: str, severity: str, count: int, noun: str, which: str) -> Iterator[Finding]:
    if count:
        message = f"Left out {counted(count, noun)} {which}."
        yield Finding(code, "info" if severity == "info" else "warning", message)
