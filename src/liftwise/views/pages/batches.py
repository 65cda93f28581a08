"""The pages of many experiments at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING, Any

from liftwise.phrases import chance, counted, lift, plain
from liftwise.views.pages.blocks import Page, Section, Table, Tile, paragraphs

if TYPE_CHECKING:
    from liftwise.analysis.each import Experiments
    from liftwise.analysis.many import Many

_MOST_ROWS = 20


def many_page(many: Many) -> Page:
    frame = many.to_frame()
    rows = [_cells(str(index), row) for index, row in enumerate(frame.head(_MOST_ROWS).to_dicts())]
    section = _section(rows, f"the first {len(rows)} of {len(many):,}")
    tiles = _tiles(frame["verdict"].to_list())
    return Page("Many experiments", counted(len(many), "test"), "", "neutral", tiles, [section])


def experiments_page(result: Experiments) -> Page:
    everything = result.table.to_dicts()
    metric = everything[0]["metric"]
    found = [
        row | {"verdict": "invalid"} if row["sample_ratio_alarm"] else row
        for row in everything
        if row["metric"] == metric
    ]
    found.sort(key=lambda row: float(row["prob_better"] or 0), reverse=True)
    rows = [_cells(f"{row['experiment']}: {row['arm']}", row) for row in found[:_MOST_ROWS]]
    section = _section(
        rows, f"the {len(rows)} of {len(found):,} that are likeliest to be better on {plain(metric)}"
    )
    headline, tiles = counted(len(found), "comparison"), _tiles([row["verdict"] for row in found])
    answer = paragraphs(repr(result))[0]
    return Page("Many experiments", headline, answer, "neutral", tiles, [section], checks=result.checks)


def _tiles(verdicts: Sequence[str]) -> list[Tile]:
    return [Tile(verdict.capitalize(), f"{count:,}") for verdict, count in sorted(Counter(verdicts).items())]


def _section(rows: Sequence[Sequence[str]], subtitle: str) -> Section:
    return Section(
        "Tests", [Table(["test", "lift", "from", "to", "chance better", "verdict"], rows)], subtitle
    )


def _cells(name: str, row: dict[str, Any]) -> list[str]:
    columns = ("lift_median", "lift_low", "lift_high", "prob_better")
    *points, better = (nan if row[column] is None else row[column] for column in columns)
    return [plain(name), *map(lift, points), chance(better), row["verdict"]]
