"""One total over another, when the units that were randomised are not what is divided by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import gt

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.metrics.base import FEW_EVENTS, Finding, Refusal, few_events
from liftwise.metrics.linear import Linear
from liftwise.metrics.sums import Column, Sum, Sums, Term, beside, derive, negative


def paired(numerator: Column, denominator: str) -> list[Term]:
    """Both values, for the units that have both."""
    below = Column(denominator, numerator.per_unit)
    return [derive(beside, numerator, below), derive(beside, below, numerator)]


def quotient(means: Array) -> tuple[Array, Array]:
    """R = x̄ / ȳ, whose gradient is (1, −R) / ȳ."""
    x, y = means[..., 0], np.where(means[..., 1] > 0, means[..., 1], np.nan)
    return x / y, np.stack([1 / y, -x / y**2], axis=-1)


def negative_divisor(numerator: Column, denominator: str) -> Refusal:
    condition = derive(negative, Column(denominator, numerator.per_unit))
    return Refusal(denominator, condition, "What is divided by must be 0 or more. Correct the value.")


@dataclass(frozen=True)
class Ratio(Linear):
    """Σ`column` / Σ`denominator`, such as clicks per view. Its variance is that between units."""

    kind = "ratio"

    denominator: str

    @property
    def name(self) -> str:
        return f"{self.column}/{self.denominator}"

    @property
    def description(self) -> str:
        return "ratio of totals"

    @property
    def value(self) -> Term:
        return self.variables()[0]

    def variables(self) -> list[Term]:
        return paired(self.cell, self.denominator)

    def estimate(self, means: Array) -> tuple[Array, Array]:
        return quotient(means)

    def refusals(self) -> list[Refusal]:
        return [negative_divisor(self.cell, self.denominator)]

    def diagnostics(self) -> dict[str, Sum]:
        return super().diagnostics() | {"active": Sum("sum", derive(gt, self.variables()[1], 0))}

    def findings(self, sums: Sums, arms: Sequence[str]) -> Iterator[Finding]:
        yield from super().findings(sums, arms)
        yield from few_events(sums["active"], arms, f"units with any {self.denominator!r}", FEW_EVENTS)
