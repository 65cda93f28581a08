"""Intervals, one to a row: of effects, of what priors imply, and of one effect under other priors."""

from __future__ import annotations

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING, Any

from liftwise.analysis import Result, Sensitivity
from liftwise.analysis.metric_result import Effect, MetricResult
from liftwise.errors import InputError, listing
from liftwise.phrases import share
from liftwise.studies import ShownPriors
from liftwise.views.plots import style
from liftwise.views.plots.densities import shown
from liftwise.views.scale import EFFECT_NAMES, Scale, effect_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def intervals(of: Result | MetricResult, *, ax: Axes | None = None) -> Axes:
    """The median and the interval of every treated arm's lift on every metric, marked by verdict."""
    metrics = [of] if isinstance(of, MetricResult) else style.expect(of, Result, "a result").metrics.values()
    effects = [effect for metric in metrics for effect in metric.effects.values()]
    apart = dict.fromkeys(effect.metric.name for effect in effects if not effect.has_lift)
    if apart and len(metrics) > 1:
        raise InputError(
            f"There is no lift for {listing(apart)}, so the metrics share no axis. Draw them one by one, as "
            f"in intervals(result.metric({next(iter(apart))!r}))."
        )
    return _effects(ax, [f"{effect.metric.name}: {effect.arm}" for effect in effects], effects)


def sensitivity(of: Effect | Sensitivity, *, ax: Axes | None = None) -> Axes:
    """One effect under priors from very narrow to flat."""
    if not isinstance(of, Sensitivity):
        of = style.expect(of, Effect, "an effect, as in result.effect()").sensitivity()
    names = [f"{each.prior}" + " (chosen)" * (each.prior == of.effect.metric.prior) for each in of.variants]
    return _effects(ax, names, [each.effect for each in of.variants])


def implied_lifts(priors: ShownPriors, *, ax: Axes | None = None) -> Axes:
    """The lifts that several priors expect, side by side."""
    each = style.expect(priors, ShownPriors, "the result of lw.show_prior").priors
    ax, scale = style.axes(ax, 2 * len(each)), Scale.around([x for one in each for x in one.lifts], "lift")
    entries = {}
    for row, (lowest, low, middle, high, highest) in enumerate(one.lifts for one in each):
        entries["95%"] = _bar(ax, scale, -row, lowest, highest, style.BLUE, 1.4)
        entries["even odds"] = _bar(ax, scale, -row, low, high, style.BLUE, 7)
        (entries["median"],) = ax.plot(scale.clipped(middle), -row, "|", color=style.ORANGE, ms=14, mew=2)
        name = style.short(str(each[row].model.prior))
        ax.text(0, 0.2 - row, name, va="bottom", transform=ax.get_yaxis_transform(), **style.AS_TYPED)
        ax.plot([0, 0], [-row - 0.2, -row + 0.2], color=style.GREY, linewidth=0.8, zorder=1)
    ax.set(yticks=[], ylim=(0.6 - len(each), 0.7))
    style.use_scale(ax, scale, "lift before any data")
    style.legend(ax, entries)
    return ax


def _effects(ax: Axes | None, names: Sequence[str], effects: Sequence[Effect]) -> Axes:
    first, points = effects[0], [shown(effect, effects[0]) for effect in effects]
    unit = effect_unit(first.has_lift, first.metric.kind)
    scale = Scale.around([end for each in points for end in (each.low, each.high)], unit)
    ax, entries = style.axes(ax, len(effects)), {}
    for row, (effect, each) in enumerate(zip(effects, points, strict=True)):
        if isnan(each.median):
            ax.text(0, -row, " cannot be estimated", va="center", color=style.GREY)
            continue
        colour, marker = style.verdict_style(effect.verdict)
        _bar(ax, scale, -row, each.low, each.high, colour, 2.2)
        (entries[effect.verdict],) = ax.plot(scale.clipped(each.median), -row, marker, color=colour)
    label = f"{EFFECT_NAMES[unit]}, {share(first.metric.figures.rule.level)} interval"
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    style.use_scale(ax, scale, label)
    style.name_rows(ax, names)
    if entries:
        style.legend(ax, entries)
    return ax


def _bar(ax: Axes, scale: Scale, y: float, low: float, high: float, colour: str, width: float) -> Any:
    """An end that is off the scale gets an arrow."""
    ends = [scale.clipped(low), scale.clipped(high)]
    for end, drawn, marker in zip((low, high), ends, "<>", strict=True):
        if end != drawn:
            ax.plot(drawn, y, marker, color=colour, clip_on=False)
    return ax.plot(ends, [y, y], color=colour, linewidth=width, solid_capstyle="butt")[0]
