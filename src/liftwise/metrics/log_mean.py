"""The mean of the logs of a positive number for each unit."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from liftwise.inference.summaries import Moments
from liftwise.metrics.base import Metric, Sum, moment_sums, moments

if TYPE_CHECKING:
    from narwhals import Expr


@dataclass(frozen=True)
class LogMean(Metric):
    """The mean of the natural logs of `column`, which is the log of its geometric mean."""

    kind = "log_mean"
    refusal = (
        "A mean of logs needs values above zero. "
        "With zeros or refunds, analyse the plain mean: --mean or Mean(...)."
    )

    @staticmethod
    def transform(cell: Expr) -> Expr:
        return cell.log()

    @staticmethod
    def refuses(cell: Expr) -> Expr:
        return cell <= 0

    def sums(self) -> dict[str, Sum]:
        return moment_sums(self.column, self.transform)

    def summary(self, sums: Mapping[str, float]) -> Moments:
        return moments(sums)
