"""Money for each unit, most of which spend nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import ne
from typing import TYPE_CHECKING

from liftwise.metrics.base import FEW_EVENTS, Finding, Metric, Refusal, few_events
from liftwise.metrics.conversion import Conversion
from liftwise.metrics.mean import Mean
from liftwise.metrics.sums import Sum, Sums, Term, derive, where

if TYPE_CHECKING:
    from narwhals import Expr


def _unless_zero(amount: Expr) -> Expr:
    return where(amount != 0, amount)


@dataclass(frozen=True)
class Revenue(Mean):
    """The mean of `column` over all units, with no shape assumed. Refunds may make a value negative.

    It is the product of its two parts: the share of units who buy (whose value is not 0) and the
    spend per buyer.
    """

    kind = "revenue"

    @property
    def description(self) -> str:
        return "revenue per unit"

    def parts(self) -> dict[str, Metric]:
        per_unit = self.per_unit or self.usual_per_unit
        return {
            "share who buy": _Buyers(self.column, per_unit=per_unit),
            "spend per buyer": _Spend(self.column, per_unit=per_unit, ceiling=self.ceiling),
        }

    def diagnostics(self) -> dict[str, Sum]:
        return super().diagnostics() | {"buyers": Sum("sum", derive(ne, self.cell, 0))}

    def findings(self, sums: Sums, arms: Sequence[str]) -> Iterator[Finding]:
        yield from super().findings(sums, arms)
        yield from few_events(sums["buyers"], arms, "buyers", FEW_EVENTS)


@dataclass(frozen=True)
class _Buyers(Conversion):
    @property
    def value(self) -> Term:
        return derive(ne, self.cell, 0)

    def refusals(self) -> list[Refusal]:
        return []


@dataclass(frozen=True)
class _Spend(Mean):
    @property
    def value(self) -> Term:
        return derive(_unless_zero, super().value)
