"""The mean of a number for each unit."""

from collections.abc import Mapping
from dataclasses import dataclass

from liftwise.inference.summaries import Moments
from liftwise.metrics.base import Metric, Sum, moment_sums, moments


@dataclass(frozen=True)
class Mean(Metric):
    """The mean of `column`, with no shape assumed for its values."""

    kind = "mean"

    def sums(self) -> dict[str, Sum]:
        return moment_sums(self.column)

    def summary(self, sums: Mapping[str, float]) -> Moments:
        return moments(sums)
