"""Plots of A/A tests, plans, a running experiment and past tests."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from liftwise.phrases import chance, lift, plain, share
from liftwise.studies import Calibration, LearnedPrior, Monitoring, Plan
from liftwise.studies.power_curve import power_curve
from liftwise.views.calibration import stated_rates
from liftwise.views.plots import style
from liftwise.views.scale import EFFECT_NAMES, Scale, effect_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More points than this add weight to a report, and nothing to the picture.
_MOST_POINTS = 400


def calibration(result: Calibration, *, ax: Axes | None = None) -> Axes:
    """How often identical arms were called different, against the rate that the rule states."""
    rates = stated_rates(style.expect(result, Calibration, "the result of lw.aa"))
    ax, entries = style.axes(ax), dict[str, Any]()
    colour = style.BLUE if result.holds else style.ORANGE
    entries["found"] = ax.barh(
        range(0, -len(rates), -1), [found for _, found, _ in rates], 0.5, color=colour, alpha=0.55
    )
    for row, (_, _, stated) in enumerate(rates):
        if stated is not None:
            (entries["stated"],) = ax.plot([stated] * 2, [-row - 0.38, -row + 0.38], color=style.GREY, lw=2.5)
    reach = 2 * result.standard_error
    if reach:
        (entries["±2 s.e."],) = ax.plot(
            [result.either - reach, result.either + reach], [-2, -2], color=colour
        )
    most = max(result.either + reach, *(stated or 0.01 for _, _, stated in rates))
    style.use_scale(ax, Scale(0, min(1.1 * most, 1), "rate"), "share of A/A tests called")
    style.name_rows(ax, [name for name, _, _ in rates])
    style.legend(ax, entries)
    return ax


def power(plan: Plan, *, ax: Axes | None = None) -> Axes:
    """The chance of detecting the plan's lift, against the size of the test."""
    sizes, powers = zip(*power_curve(style.expect(plan, Plan, "the result of lw.plan")), strict=True)
    ax, planned = style.axes(ax), sum(plan.n)
    (curve,) = ax.plot(sizes, powers, color=style.BLUE, linewidth=2)
    ax.plot([planned, planned, 0], [0, plan.power, plan.power], color=style.GREY, linestyle=":")
    (point,) = ax.plot(planned, plan.power, "o", color=style.ORANGE, clip_on=False)
    style.use_scale(ax, Scale(0, 1.04 * sizes[-1], "plain"), "units over all arms")
    style.use_scale(ax, Scale(0, 1, "rate"), "power", "y")
    style.legend(
        ax,
        {
            f"lift of {lift(plan.lift, abs(plan.lift) / 2 or None)}": curve,
            f"plan: {chance(plan.power)}": point,
        },
    )
    return ax


def over_time(result: Monitoring, *, arm: str | None = None, ax: Axes | None = None) -> Axes:
    """The effect and its interval at each look, for every treated arm or for one."""
    from liftwise.analysis.metric_result import pick

    series = style.expect(result, Monitoring, "the result of lw.monitor").series
    treated = {name: index for index, name in enumerate(series.arms[1:])}
    chosen = treated if arm is None else {arm: pick(treated, arm, "treated arm")}
    looks = result.looks[:: -1 - len(result.looks) // _MOST_POINTS][::-1]
    has_lift, times = looks[-1].effects[0].has_lift, np.array([look.time for look in looks])
    courses = np.array(
        [
            [[e.low, e.median, e.high] if e.has_lift == has_lift else [np.nan] * 3 for e in look.effects]
            for look in looks
        ]
    )
    ax, unit = style.axes(ax), effect_unit(has_lift, series.kind)
    # The first looks are the least certain, and may run off the scale.
    scale = Scale.around(courses[len(looks) // 5 :, list(chosen.values())].ravel().tolist(), unit)
    style.use_scale(ax, scale, f"{EFFECT_NAMES[unit]}, {share(series.procedure.rule.level)} interval", "y")
    entries = {}
    for name, index in chosen.items():
        colour, dash = (each[(index + 1) % len(each)] for each in (style.ARM_COLOURS, style.DASHES))
        low, middle, high = np.minimum(courses[:, index].T, 1e6 * abs(scale.high - scale.low))
        ax.fill_between(times, low, high, color=colour, alpha=0.16, linewidth=0)
        (entries[name],) = ax.plot(
            times, middle, color=colour, linestyle=dash, marker="." if len(looks) < 32 else ""
        )
        ax.plot(times[[-1, -1]], [low[-1], high[-1]], color=colour, linewidth=2)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    if result.stopped is not None:
        stop: Any = result.stopped.time
        entries["first stop"] = ax.axvline(stop, color=style.GREY, linestyle=":")
    marks = times[:: -1 - (len(times) - 1) // 5]
    ax.set_xticks(marks, [f"{t.day} {t:%b}" if isinstance(t, date) else f"{t:g}" for t in marks])
    ax.set_xlabel(f"{plain(series.name)}, all data up to each look", **style.AS_TYPED)
    style.legend(ax, entries)
    return ax


def shrinkage(result: LearnedPrior, *, ax: Axes | None = None) -> Axes:
    """Past tests' observed lifts against what the learned prior makes of them."""
    tests = style.expect(result, LearnedPrior, "the result of lw.learn_prior").tests
    pairs = sorted((t["observed"], t["lift"]) for t in tests if None not in (t["observed"], t["lift"]))
    observed, shrunken = zip(*pairs[:: 1 + len(pairs) // _MOST_POINTS], strict=True)
    ax, scale = style.axes(ax), Scale.around(observed, "lift")
    style.use_scale(ax, scale, "observed lift")
    style.use_scale(ax, scale, "shrunken lift", "y")
    (same,) = ax.plot(*[[scale.low, scale.high]] * 2, color=style.GREY, linestyle=":")
    (dots,) = ax.plot(observed, shrunken, "o", color=style.BLUE, alpha=0.5, markersize=4, mew=0)
    style.legend(ax, {"past test": dots, "face value": same})
    return ax
