"""The pages of A/A tests, a plan and a running experiment."""

from __future__ import annotations

from functools import partial
from math import isfinite
from typing import TYPE_CHECKING

from liftwise.phrases import chance, counted, lift, plain, share
from liftwise.views import calibration, monitoring
from liftwise.views.pages.blocks import (
    TONES,
    Chart,
    Findings,
    Page,
    Section,
    Table,
    Tile,
    Tone,
    paragraphs,
    split_answer,
)
from liftwise.views.plots import studies as plots

if TYPE_CHECKING:
    from liftwise.studies import Calibration, Monitoring, Plan

_MOST_LOOKS = 31


def calibration_page(result: Calibration) -> Page:
    said, rate = paragraphs(repr(result)), partial(calibration.rate_cell, result)
    headline, answer = split_answer(said[0], [])
    tiles = [
        Tile(name.capitalize(), rate(found), "" if stated is None else f"The rule states {share(stated)}")
        for name, found, stated in calibration.stated_rates(result)[-3:]
    ]
    others = [
        *((name, found) for name, found, _ in calibration.stated_rates(result)),
        (f"called better, reading one side at {share(result.procedure.rule.level)}", result.one_sided),
        ("called either way, picking the side after the data", result.chosen_side),
    ]
    table = Table(["identical arms", "share"], [[name, rate(x)] for name, x in others if x is not None])
    chart = Chart(
        "Calls",
        "How often identical arms are told apart.",
        partial(plots.calibration, result),
        2.2,
        0.95,
    )
    tone: Tone = "neutral" if result.procedure.calls == "loss" else "good" if result.holds else "invalid"
    return Page(
        "A/A tests",
        headline,
        answer,
        tone,
        tiles,
        [Section("How the rule behaves", [[chart], table, said[-1]])],
    )


def plan_page(plan: Plan) -> Page:
    said, outlook = paragraphs(repr(plan)), plan.outlook
    effect = lift(plan.lift, abs(plan.lift) / 2 or None)
    headline = {
        "n": f"Plan for {counted(sum(plan.n), 'unit')}",
        "power": f"The power is {chance(plan.power)}",
        "lift": f"The test can detect {effect}",
    }[plan.solved]
    tiles = [
        Tile("Units in all", f"{sum(plan.n):,}", "" if plan.days is None else counted(plan.days, "day")),
        Tile("Lift to detect", effect),
        Tile("Power", chance(plan.power), "The chance of calling that lift, if it is real"),
    ]
    ratios = {"estimate": outlook.overstatement, "raw observed lift": outlook.observed_overstatement}
    rows = [
        ["a call either way", chance(outlook.verdict)],
        ["calls with the wrong sign", chance(outlook.wrong_sign)],
        *(
            [f"a typical winner's {name}, over its true lift", f"×{x:.2f}"]
            for name, x in ratios.items()
            if isfinite(x)
        ),
    ]
    chart = Chart(
        "Power against size",
        "What a smaller or a larger test would give.",
        partial(plots.power, plan),
        left=0.7,
    )
    table = Table([f"if true effects follow {outlook.prior}", "at the end"], rows)
    return Page(
        "Plan",
        headline,
        said[0],
        "neutral",
        tiles,
        [Section("What to expect", [[chart], table, said[-1]])],
    )


def monitoring_page(result: Monitoring) -> Page:
    series, last = result.series, result.looks[-1]
    headline, answer = split_answer(paragraphs(repr(result))[0], [plain(arm) for arm in series.arms])
    low, middle, high = monitoring.spelled(last.leader, series.kind)
    arm, level = plain(last.leader.arm), share(series.procedure.rule.level)
    tiles = [
        Tile(
            f"{'Lift' if last.leader.has_lift else 'Difference'} for {arm} so far",
            middle,
            f"{level} interval: {low} to {high}",
        ),
        Tile(f"Chance that {arm} is better", chance(last.leader.prob_better)),
        Tile("Units so far", f"{sum(last.n):,}", counted(len(result.looks), "look")),
    ]
    sections = [course_section(result)]
    if result.waiting:
        sections.append(Section("What waiting is worth", [Table(*monitoring.waiting_table(result))]))
    return Page(
        "Running experiment",
        headline,
        answer,
        TONES.get(result.action, "neutral"),
        [] if result.action == "invalid" else tiles,
        sections,
        lambda: [Section("Health checks", [Findings(result.checks)])] if result.checks else [],
        result.checks,
    )


def course_section(result: Monitoring) -> Section:
    series, (header, rows) = result.series, monitoring.looks_table(result, _MOST_LOOKS)
    header = [
        {"P(better)": "chance better", "evidence": "Bayes factor"}.get(title, title) for title in header
    ]
    interval = f"{share(series.procedure.rule.level)} interval"
    charts = [
        Chart(
            plain(arm),
            f"The effect against {plain(series.arms[0])} and its {interval}, as the data came in.",
            partial(plots.over_time, result, arm=arm),
            left=0.8,
        )
        for arm in series.arms[1:]
    ]
    note = calibration.procedure_text(series.procedure)
    if result.false_calls is not None:
        note += (
            f" With these looks, the rule makes a false call in about {chance(result.false_calls)} of A/A "
            "tests."
        )
    subtitle = plain(series.name) + f", {len(rows)} of {len(result.looks):,} looks" * (
        len(rows) < len(result.looks)
    )
    return Section("Course over time", [charts, Table(header, rows), note], subtitle)
