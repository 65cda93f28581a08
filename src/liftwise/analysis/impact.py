"""Gain and risk in the user's own terms: for a given amount of traffic."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

from liftwise.analysis.metric_result import Effect, numbers
from liftwise.errors import InputError
from liftwise.metrics import Count, LogMean, Metric, Quantile, Ratio


@dataclass(frozen=True)
class Impact:
    """The change in the metric's total if `traffic` units got this arm, and the expected loss likewise."""

    arm: str
    traffic: float
    median: float
    low: float
    high: float
    expected_loss: float

    def to_dict(self) -> dict[str, Any]:
        return {"arm": self.arm, **numbers(self, "traffic", "median", "low", "high", "expected_loss")}


def impact_of(effect: Effect, metric: Metric, traffic: float) -> Impact:
    if not (isinstance(traffic, Real) and 0 < traffic < inf):
        raise InputError(f"The traffic is a number of units above 0, such as 500000; got {traffic!r}.")
    if isinstance(metric, LogMean | Quantile | Ratio) or (isinstance(metric, Count) and metric.exposure):
        raise InputError(
            f"{effect.metric.name!r} does not add up over units. Leave out --traffic, or put another "
            "metric first."
        )
    difference = effect.difference
    figures = (difference.median, difference.low, difference.high, effect.expected_loss)
    return Impact(effect.arm, float(traffic), *(traffic * figure for figure in figures))
