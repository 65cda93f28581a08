"""A yes or a no for each unit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from liftwise.inference.summaries import Counts
from liftwise.metrics.base import Metric, Sum

if TYPE_CHECKING:
    from narwhals import Expr


@dataclass(frozen=True)
class Conversion(Metric):
    """The share of units with a yes: true, yes or 1 in `column`."""

    kind = "conversion"
    refusal = (
        "A conversion needs yes or no (1 or 0, true or false). "
        "For amounts and counts, analyse the mean: --mean or Mean(...)."
    )

    @staticmethod
    def refuses(cell: Expr) -> Expr:
        return (cell != 0) & (cell != 1)

    def sums(self) -> dict[str, Sum]:
        return {"successes": Sum("sum", self.column), "trials": Sum("count", self.column)}

    def summary(self, sums: Mapping[str, float]) -> Counts:
        return Counts(successes=int(sums["successes"]), trials=int(sums["trials"]))
