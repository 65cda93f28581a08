"""Rows that each hold the totals of many units: one row per arm, or per arm and day."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import gt
from typing import TYPE_CHECKING

import numpy as np

from liftwise.inference.arrays import quiet
from liftwise.inference.summaries import Counts, Moments
from liftwise.metrics.base import FEW_EVENTS, Finding, Metric, Refusal, few_events
from liftwise.metrics.ratio import paired
from liftwise.metrics.sums import Column, Sum, Sums, Term, beside, derive, negative, not_a_count, where

if TYPE_CHECKING:
    from narwhals import Expr


def _whole(column: str) -> Refusal:
    remedy = "Totals of units need whole numbers, 0 or more, and not rates."
    return Refusal(column, derive(not_a_count, Column(column)), remedy)


@dataclass(frozen=True)
class Totals(Metric):
    """A conversion rate from rows that give the successes, in `column`, and their `trials`."""

    kind = "conversion"
    totals = True

    trials: str

    @property
    def description(self) -> str:
        return "conversion rate"

    @property
    def value(self) -> Term:
        return paired(self.cell, self.trials)[0]

    def refusals(self) -> list[Refusal]:
        remedy = f"That is more than the row's trials in {self.trials!r}. Give the successes first."
        excess = Refusal(self.column, derive(gt, self.cell, Column(self.trials)), remedy)
        return [_whole(self.column), _whole(self.trials), excess]

    def sums(self) -> dict[str, Sum]:
        successes, trials = paired(self.cell, self.trials)
        return {"successes": Sum("sum", successes), "n": Sum("sum", trials)}

    def summary(self, sums: Sums) -> Counts:
        return Counts(sums["successes"], sums["n"])

    def diagnostics(self) -> dict[str, Sum]:
        largest = {f"most {name}": Sum("max", request.term) for name, request in self.sums().items()}
        return largest | {"rows": Sum("count", self.value)}

    def findings(self, sums: Sums, arms: Sequence[str]) -> Iterator[Finding]:
        yield from few_events(sums["successes"], arms, "conversions", FEW_EVENTS)
        halves = (2 * sums["most n"] == sums["n"]) & (2 * sums["most successes"] == sums["successes"])
        for index in np.flatnonzero(halves & (sums["rows"] > 3) & (sums["successes"] > 0))[:1].tolist():
            message = (
                f"One row of {arms[index]!r} is the sum of its other rows, so all count twice. Remove it."
            )
            yield Finding("totals_row", "error", message)


def _complete(mean: Expr, n: Expr, sd: Expr) -> Expr:
    """A row of one unit has no sd, and needs none."""
    return where((n == 1) | ((n > 1) & ~sd.is_null()), mean)


def _gaps(mean: Expr, n: Expr, centre: float) -> Expr:
    return n * (mean - centre)


def _squares(mean: Expr, n: Expr, sd: Expr, centre: float) -> Expr:
    return (n - 1) * sd.fill_null(0.0) ** 2 + n * (mean - centre) ** 2


@dataclass(frozen=True, init=False)
class MeanTotals(Metric):
    """A mean from rows that give the number of units, their mean and their sample standard deviation."""

    kind = "mean"
    totals = True

    n: str
    sd: str
    # Squares are taken about this value, so that a mean of 1e9 does not swallow an sd of 1.
    centre: float = field(repr=False)

    def __init__(self, n: str, mean: str = "", sd: str = "", centre: float = 0.0, **options: object) -> None:
        Metric.__init__(self, options.pop("column", mean), **options)  # type: ignore[arg-type]
        vars(self).update(n=n, sd=sd, centre=centre)

    @property
    def value(self) -> Term:
        return derive(_complete, self.cell, Column(self.n), Column(self.sd))

    def refusals(self) -> list[Refusal]:
        remedy = "A standard deviation is 0 or more. Check the order: n, mean, sd."
        return [_whole(self.n), Refusal(self.sd, derive(negative, Column(self.sd)), remedy)]

    def sums(self) -> dict[str, Sum]:
        n = Column(self.n)
        return {
            "n": Sum("sum", derive(beside, n, self.value)),
            "gaps": Sum("sum", derive(_gaps, self.value, n, self.centre)),
            "squares": Sum("sum", derive(_squares, self.value, n, Column(self.sd), self.centre)),
        }

    @quiet
    def summary(self, sums: Sums) -> Moments:
        """The variance is that within rows plus that between them."""
        n, shift = sums["n"], sums["gaps"] / sums["n"]
        return Moments(
            n, self.centre + shift, np.sqrt(np.maximum(sums["squares"] - n * shift**2, 0) / (n - 1))
        )

    @quiet
    def revised(self, sums: Sums) -> Metric:
        return (
            self
            if self.centre
            else replace(self, centre=float(np.nan_to_num(sums["gaps"].sum() / sums["n"].sum())))
        )
