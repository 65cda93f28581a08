"""A whole result under narrower and wider priors."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

from liftwise.analysis.decision import Decision, decide
from liftwise.analysis.metric_result import MetricResult
from liftwise.analysis.result import Result
from liftwise.analysis.sensitivity import widened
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
        elif primary := widened(metrics[0], width):
            under = [primary, *(widened(metric, width) or metric for metric in metrics[1:])]
            checks = [*of_data, *(check for metric in under for check in metric.checks)]
            found.append(WhatIf(width, False, under, decide(under, checks, result.rule)))
    return found
