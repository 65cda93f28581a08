"""What comes back from a source."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from liftwise.inference.summaries import Counts, Moments
from liftwise.metrics import Metric

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Key = str | date | float


@dataclass(frozen=True)
class MetricSummary:
    """A metric in each arm. `missing` counts the empty cells, which are in neither count nor sums."""

    metric: Metric
    arms: tuple[Counts, ...] | tuple[Moments, ...]
    missing: tuple[int, ...]


@dataclass(frozen=True)
class Summarized:
    """A table's arms in natural order, the rows in each, and each metric's summaries in that order."""

    arms: tuple[str, ...]
    units: tuple[int, ...]
    rows_without_arm: int
    metrics: dict[str, MetricSummary]


@dataclass(frozen=True, eq=False)
class Values:
    """A metric's value for each unit, after its transform. `missing` counts the empty cells left out."""

    metric: Metric
    values: NDArray[np.float64]
    missing: int
