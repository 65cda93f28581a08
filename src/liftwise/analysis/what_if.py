"""A whole result under narrower and wider priors."""

from __future__ import annotations

from dataclasses import dataclass

from liftwise.analysis.decision import Decision, decide
from liftwise.analysis.metric_result import MetricResult
from liftwise.analysis.result import Result
from liftwise.inference.priors import Prior


@dataclass(frozen=True)
class WhatIf:
    """Every metric with its prior `width` times as wide. `prior` is the primary metric's."""

    width: float
    prior: Prior
    chosen: bool
    metrics: list[MetricResult]
    decision: Decision


def at_other_widths(result: Result) -> list[WhatIf]:
    """From very narrow to flat, at the widths of `Effect.sensitivity`.

    A metric whose prior cannot take a width keeps the chosen one. Each width has its own audit of the
    prior, while findings about the data hold at all of them.
    """
    metrics = list(result.metrics.values())
    varied = [
        {each.width: each for each in next(iter(metric.effects.values())).sensitivity().variants}
        for metric in metrics
    ]
    of_data = [check for check in result.checks if not any(check in metric.checks for metric in metrics)]
    found = []
    for width, first in varied[0].items():
        if first.prior == metrics[0].prior:
            found.append(WhatIf(width, first.prior, True, metrics, result.decision))
            continue
        under = [
            each[width].effect.metric if width in each else metric
            for each, metric in zip(varied, metrics, strict=True)
        ]
        for changed, metric in zip(under, metrics, strict=True):
            changed.role = metric.role
        checks = [*of_data, *(check for metric in under for check in metric.checks)]
        found.append(WhatIf(width, first.prior, False, under, decide(under, checks, result.rule)))
    return found
