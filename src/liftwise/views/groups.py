"""Segments, and many experiments, as text."""

from __future__ import annotations

from collections import Counter
from math import inf, isnan, nan
from typing import TYPE_CHECKING

from liftwise.phrases import chance, counted, lift, plain, share
from liftwise.views.layout import paragraph, table

if TYPE_CHECKING:
    from liftwise.analysis.each import Experiments
    from liftwise.analysis.segments import Segments

_SHOWN = 20


def _interval(low: float, high: float) -> str:
    return "n/a" if isnan(low) else f"{lift(low)} to {lift(high)}"


def segment_lines(found: Segments, level: float) -> list[str]:
    answer = "the lift differs between segments" if found.differs else "no clear sign that the lift differs"
    test = (
        ""
        if isnan(found.p_value)
        else " (p < 0.001)"
        if found.p_value < 0.001
        else f" (p = {found.p_value:.2g})"
    )
    title = f"{plain(found.metric)} by {plain(found.by)}, for {plain(found.arm)}: {answer}{test}."
    rows = [
        [plain(s.name), f"{s.n:,}", lift(s.observed), lift(s.median), _interval(s.low, s.high), s.verdict]
        for s in found.segments
    ]
    return [
        "",
        *paragraph(title),
        *table(["segment", "units", "alone", "pooled", f"{share(level)} interval", "verdict"], rows),
    ]


def experiments_text(result: Experiments) -> str:
    from liftwise.views.text import check_lines

    everything = result.table.to_dicts()
    rows = [row for row in everything if row["metric"] == everything[0]["metric"]]
    tally = ", ".join(
        f"{n:,} {verdict}" for verdict, n in Counter(row["verdict"] for row in rows).most_common()
    )
    lines = paragraph(
        f"{counted(len({row['experiment'] for row in rows}), 'experiment')}, with "
        f"{counted(len(rows), 'comparison')} against {plain(result.control)} on "
        f"{plain(rows[0]['metric'])}: {tally}. Each is judged alone, so some are called by chance."
    )
    cells = []
    for row in sorted(rows, key=lambda row: -(row["prob_better"] or -inf))[:_SHOWN]:
        low, middle, high, p = (
            nan if row[k] is None else row[k] for k in ("lift_low", "lift_median", "lift_high", "prob_better")
        )
        name = plain(f"{row['experiment']} {row['arm']}")
        cells.append(
            [name, lift(middle), _interval(low, high), "invalid" if row["sample_ratio_alarm"] else chance(p)]
        )
    lines += [
        "",
        *table(["experiment and arm", "lift", f"{share(result.level)} interval", "P(better)"], cells),
    ]
    if len(everything) > len(cells):
        lines += [
            "",
            *paragraph(f"These are the likeliest to be better. --json gives all {len(everything):,} rows."),
        ]
    return "\n".join(lines + check_lines(result.checks))
