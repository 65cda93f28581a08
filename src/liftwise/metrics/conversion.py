"""A yes or a no for each unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.summaries import Counts, Summary
from liftwise.metrics.base import FEW_EVENTS, Finding, Refusal, few_events
from liftwise.metrics.linear import Adjustment, Linear
from liftwise.metrics.sums import Sum, Sums, derive

if TYPE_CHECKING:
    from narwhals import Expr


def _not_yes_or_no(cell: Expr) -> Expr:
    return (cell != 0) & (cell != 1)


@dataclass(frozen=True)
class Conversion(Linear):
    """The share of units with a yes: true, yes or 1 in `column`, in any of the unit's rows.

    Adjusted for covariates, it is no longer a count, and is analysed as a mean.
    """

    kind = "conversion"
    usual_per_unit = "max"

    @property
    def description(self) -> str:
        return "conversion rate"

    def refusals(self) -> list[Refusal]:
        remedy = (
            "A conversion needs yes or no (1 or 0, true or false). "
            "For amounts and counts, analyse the mean: --mean or Mean(...)."
        )
        return [Refusal(self.column, derive(_not_yes_or_no, self.cell), remedy)]

    def estimate(self, means: Array) -> tuple[Array, Array]:
        return means[..., 0], np.ones_like(means)

    def sums(self) -> dict[str, Sum]:
        counts = {"successes": Sum("sum", self.value), "n": Sum("count", self.value)}
        return counts | super().sums() if self.covariates else counts

    def summary(self, sums: Sums, adjustment: Adjustment | None = None) -> Summary:
        return super().summary(sums, adjustment) if self.covariates else Counts(sums["successes"], sums["n"])

    def findings(self, sums: Sums, arms: Sequence[str]) -> Iterator[Finding]:
        yield from super().findings(sums, arms)
        yield from few_events(sums["successes"], arms, "conversions", FEW_EVENTS)
