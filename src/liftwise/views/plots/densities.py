"""Priors, the data alone and posteriors, as curves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from liftwise.analysis import densities
from liftwise.analysis.densities import Density
from liftwise.analysis.distribution import Distribution
from liftwise.analysis.metric_result import Effect, MetricResult
from liftwise.analysis.result import Result
from liftwise.errors import InputError
from liftwise.phrases import chance, counted, plain
from liftwise.studies import ShownPriors
from liftwise.views.plots import style
from liftwise.views.scale import EFFECT_NAMES, Scale, effect_unit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINES: dict[str, dict[str, Any]] = {
    "prior": {"color": style.GREY, "linestyle": ":", "linewidth": 1.6},
    "data alone": {"color": style.ORANGE, "linestyle": "--", "linewidth": 1.4, "zorder": 3},
    "posterior": {"color": style.BLUE, "linewidth": 1.8},
}
# The share of a row's height that its tallest curve takes. The name goes above.
_HEIGHT = 0.68


@dataclass(frozen=True)
class _Row:
    name: str
    prior: Density | None
    data_alone: Distribution | None
    posterior: Distribution | None

    def curves(self) -> dict[str, Density]:
        named = zip(_LINES, (self.prior, self.data_alone, self.posterior), strict=True)
        return {name: each for name, each in named if each is not None and not isnan(each.quantile([0.5])[0])}


def shown(effect: Effect, like: Effect | None = None) -> Distribution:
    """The lift, or the difference where the effect (or the one that it is set beside) has no lift."""
    return effect.lift if (like or effect).has_lift else effect.difference


def posterior(of: Result | MetricResult | Effect, *, ax: Axes | None = None) -> Axes:
    """The effect's posterior with its interval shaded, beside the prior and the data alone.

    A metric gives one row for each treated arm, and a result those of its primary metric.
    """
    effects = [of] if isinstance(of, Effect) else list(_metric(of).effects.values())
    metric = effects[0].metric
    prior, rows = densities.effect_prior(metric), []
    for effect in effects:
        alone = None if effect.data_alone in (None, effect) else effect.data_alone
        rows.append(_Row(effect.arm, prior, shown(alone, effect) if alone else None, shown(effect)))
    unit = effect_unit(effects[0].has_lift, metric.kind)
    label = EFFECT_NAMES[unit] + " (lower is better)" * metric.lower_is_better
    return _ridges(ax, rows, unit, label, zero=True)


def arms(of: Result | MetricResult, *, ax: Axes | None = None) -> Axes:
    """Each arm's rate or mean. An arm with a prior of its own also shows that, and the data alone."""
    metric = _metric(of)
    rows = [
        _Row(name, prior, metric.data_alone.arms[name].posterior if prior else None, arm.posterior)
        for (name, arm), prior in zip(metric.arms.items(), densities.arm_priors(metric), strict=True)
    ]
    if metric.kind == "conversion":
        return _ridges(ax, rows, "rate", "rate")
    return _ridges(ax, rows, "plain", "mean of the logs" if metric.figures.fit.logs else metric.description)


def updates(priors: ShownPriors, *, ax: Axes | None = None) -> Axes:
    """Priors on a rate, such as Betas of rising strength, and what each makes of the same data."""
    rows = [
        _Row(
            str(each.model.prior),
            densities.prior_density(each.model.arm_priors(2)[0]),
            update.likelihood,
            update.posterior,
        )
        for each in style.expect(priors, ShownPriors, "the result of lw.show_prior").priors
        if (update := each.update)
    ]
    if not rows:
        raise InputError("There are no data to update with. Pass data=lw.Counts(13, 100) to lw.show_prior.")
    return _ridges(ax, rows, "rate", "rate")


def histogram(
    source: object,
    *,
    variant: str,
    column: str,
    log: bool = False,
    fitted: Result | MetricResult | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The units' values, or their logs, by arm. `fitted` adds a log-normal or shared-σ model's curves."""
    found = densities.histogram(source, variant, column, log, None if fitted is None else _metric(fitted))
    ax, entries = style.axes(ax), {}
    for index, (name, heights) in enumerate(found.heights.items()):
        colour, dash = (each[index % len(each)] for each in (style.ARM_COLOURS, style.DASHES))
        ax.stairs(heights, found.edges, color=colour, alpha=0.12, fill=True)
        entries[name] = ax.stairs(heights, found.edges, color=colour, linestyle=dash, linewidth=1.2)
        if name in found.fitted:
            ax.plot(found.points, found.fitted[name], color=colour, linestyle=dash, linewidth=2)
    # One bar of zeros, or one far outlier, would leave every other bar too low to see.
    if (
        any(heights.max() > 0.8 * heights.sum() for heights in found.heights.values())
        and len(found.edges) > 3
    ):
        ax.set_yscale("log")
        seen = np.concatenate([heights[heights > 0] for heights in found.heights.values()])
        ax.set_ylim(seen.min() / 2, seen.max() * 2)
    left_out = f" (without {counted(found.left_out, 'value')} at or below 0)" if found.left_out else ""
    ax.set_xlabel("log of " * log + plain(column) + left_out, **style.AS_TYPED)
    ax.set_ylabel("density" + " (curves: fitted model)" * bool(found.fitted))
    style.legend(ax, entries)
    return ax


def _metric(of: object) -> MetricResult:
    if isinstance(of, Result):
        return next(iter(of.metrics.values()))
    return style.expect(of, MetricResult, 'a result, or one of its metrics as in result.metric("revenue")')


def _reach(each: Density, unit: str) -> list[float]:
    """Far enough to show a bell's tails, but not so far that a heavy tail squeezes out the rest."""
    least, low, high, most = each.quantile([0.001, 0.025, 0.975, 0.999]).tolist()
    if not isfinite(high - low):
        return [low, high]
    below = min((high - low) / 3, (1 + low) / 3 if unit == "lift" and low > -1 else np.inf)
    return [max(least, low - below), min(most, high + (high - low) / 3)]


def _points(scale: Scale, each: Density) -> Any:
    """Even steps, and steps of equal mass, which find a narrow peak wherever it is."""
    even = np.linspace(scale.low, scale.high, 90)
    if scale.log:
        even = np.geomspace(1 + scale.low, 1 + scale.high, 90) - 1
    shares = (1 - np.cos(np.linspace(0.06, np.pi - 0.06, 50))) / 2
    points = np.unique(np.concatenate([even, each.quantile(shares)]))
    # A point mass at no effect has no height, and is drawn apart.
    apart = np.abs(points) > 1e-6 * min(scale.high - scale.low, 1.0 if scale.log else np.inf)
    return points[(points >= scale.low) & (points <= scale.high) & apart]


def _heights(scale: Scale, each: Density, points: Any) -> Any:
    """On a log scale the density is that of log(1 + lift), so that areas are still probabilities."""
    return np.nan_to_num(each.pdf(points), posinf=0.0) * (1 + points if scale.log else 1)


def _ridges(ax: Axes | None, rows: Sequence[_Row], unit: str, label: str, *, zero: bool = False) -> Axes:
    ax = style.axes(ax, 2 * len(rows))
    if not any("posterior" in row.curves() for row in rows):
        return style.say_empty(ax)
    ends = [
        end
        for row in rows
        for name, each in row.curves().items()
        if name != "prior"
        for end in _reach(each, unit)
    ]
    if not zero:
        # A prior that the data contradict must be in the picture. A vague one need not be.
        for row in rows:
            quartiles = [] if row.prior is None else row.prior.quantile([0.25, 0.75]).tolist()
            ends += quartiles if quartiles and quartiles[1] - quartiles[0] < max(ends) - min(ends) else []
    scale, entries = Scale.around(ends, unit, zero=zero), dict[str, Any]()
    style.use_scale(ax, scale, label)
    for index, row in enumerate(rows):
        entries |= _ridge(ax, scale, row, -index)
        if zero:
            ax.plot([0, 0], [-index, _HEIGHT - index], color=style.GREY, linewidth=0.8, zorder=1)
    ax.set(yticks=[], ylim=(1 - len(rows), 1))
    if len(entries) > 1:
        style.legend(ax, {name: entries[name] for name in reversed(_LINES) if name in entries})
    return ax


def _ridge(ax: Axes, scale: Scale, row: _Row, floor: float) -> dict[str, Any]:
    curves = {}
    for name, each in row.curves().items():
        points = _points(scale, each)
        curves[name] = points, _heights(scale, each, points)
    # With no events, a rate's density has no bound at 0. Its height is judged from a little way in.
    edge = scale.high / 100 if scale.unit == "rate" and scale.low == 0 else -np.inf
    peaks = {name: heights[points > edge].max(initial=0.0) for name, (points, heights) in curves.items()}
    peaks = {name: min(3 * peak, curves[name][1].max(initial=0.0)) for name, peak in peaks.items()}
    own = max((peak for name, peak in peaks.items() if name != "prior"), default=0.0)
    # A narrower prior is drawn lower than it is, so that it does not flatten the posterior.
    top = own or 1.0
    lines, title = {}, style.short(row.name)
    for name, (points, heights) in curves.items():
        heights = np.minimum(heights / max(top, peaks[name]), 1)
        (lines[name],) = ax.plot(points, floor + _HEIGHT * heights, **_LINES[name])
    if (found := row.posterior) and "posterior" in curves:
        inside = curves["posterior"][0]
        inside = np.unique(np.clip(inside, scale.clipped(found.low), scale.clipped(found.high)))
        heights = floor + _HEIGHT * np.minimum(_heights(scale, found, inside) / top, 1)
        ax.fill_between(inside, floor, heights, color=style.BLUE, alpha=0.18, linewidth=0)
        for end, marker in ((found.low, "<"), (found.high, ">")):
            if end != scale.clipped(end):
                ax.plot(scale.clipped(end), floor, marker, color=style.BLUE, clip_on=False, zorder=4)
        if found.pdf(0.0) == np.inf and scale.unit != "rate":
            ax.plot([0, 0], [floor, floor + _HEIGHT], color=style.BLUE, linewidth=3)
            title += f": {chance(found.cdf(0.0) - found.cdf(-1e-300))} at exactly no effect"
    ax.axhline(floor, color=style.GREY, linewidth=0.6, alpha=0.5)
    ax.text(
        0, floor + _HEIGHT + 0.02, title, va="bottom", transform=ax.get_yaxis_transform(), **style.AS_TYPED
    )
    return lines
