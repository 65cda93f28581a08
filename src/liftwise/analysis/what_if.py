"""A whole result under narrower and wider priors."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, isnan

from liftwise.analysis.decision import Decision, decide
from liftwise.analysis.metric_result import MetricResult
from liftwise.analysis.result import Result
from liftwise.errors import InputError
from liftwise.inference.priors import Flat

# Fewer than `Effect.sensitivity` takes for one effect, since each one fits every metric again.
_WIDTHS = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, inf)


@dataclass(frozen=True)
class WhatIf:
    """Every metric with its prior `width` times as wide. The width is infinite for flat priors."""

    width: float
    chosen: bool
    metrics: list[MetricResult]
    decision: Decision


def at_other_widths(result: Result) -> list[WhatIf]:
    """From very narrow to flat, at each width that the primary metric's prior can take.

    Another metric whose prior cannot take a width keeps the chosen one. Each width has its own audit of
    the priors, while findings about the data hold at all of them.
    """
    metrics = list(result.metrics.values())
    of_data = [check for check in result.checks if not any(check in metric.checks for metric in metrics)]
    chosen, found = inf if isinstance(metrics[0].prior, Flat) else 1.0, []
    for width in _WIDTHS:
        if width == chosen:
            found.append(WhatIf(width, True, metrics, result.decision))
        elif primary := _widened(metrics[0], width):
            under = [primary, *(_widened(metric, width) or metric for metric in metrics[1:])]
            checks = [*of_data, *(check for metric in under for check in metric.checks)]
            found.append(WhatIf(width, False, under, decide(under, checks, result.rule)))
    return found


def _widened(metric: MetricResult, width: float) -> MetricResult | None:
    """A flat prior has no width, so the model's default prior is widened instead, if it has a proper one."""
    if isnan(next(iter(metric.effects.values())).prob_better):
        return None
    family, others = type(metric.model), {"baseline": metric.model.baseline, "sigma": metric.model.sigma}
    prior = metric.under(family(**others)).prior if isinstance(metric.prior, Flat) else metric.prior
    if isinstance(prior, Flat):
        return None
    try:
        changed = metric.under(family(Flat() if width == inf else prior.widened(width), **others))
    except InputError:
        # A Beta cannot be widened without end, and a prior off centre may come to exclude 0.
        return None
    changed.role = metric.role
    return changed
