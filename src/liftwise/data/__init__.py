"""Opens a source and runs the one aggregation there.

Polars and Narwhals are imported by the first call, so that commands which read no table start quickly.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from liftwise.data.reading import Reading
from liftwise.data.results import Key, MetricSummary, Summarized, Values
from liftwise.metrics import Metric

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Key",
    "MetricSummary",
    "Reading",
    "Summarized",
    "Values",
    "columns",
    "summarize",
    "summarize_groups",
    "values",
]

_USUAL = Reading()


def summarize(
    source: object, *, variant: str, metrics: Mapping[str, Metric | str], reading: Reading = _USUAL
) -> Summarized:
    """Summarize each metric in each arm of a file or a frame that has one row per unit.

    A metric given as a column's name is a conversion if it holds only yes and no, and otherwise a mean.
    """
    from liftwise.data.summarizing import summarize_source

    return summarize_source(source, variant, metrics, reading)[""]


def summarize_groups(
    source: object,
    *,
    variant: str,
    by: str,
    metrics: Mapping[str, Metric | str],
    reading: Reading = _USUAL,
    time: bool = False,
) -> dict[Key, Summarized]:
    """Summarize the rows of each value of `by`, in ascending order. Every group lists every arm.

    Keys are text. With `time`, they are the days of dates and timestamps, or else the column's numbers.
    """
    from liftwise.data.summarizing import summarize_source

    return summarize_source(source, variant, metrics, reading, by, time)


def values(
    source: object,
    *,
    metric: Metric | str,
    variant: str | None = None,
    arm: str | None = None,
    reading: Reading = _USUAL,
) -> Values:
    """Read a metric's value for each unit: of `arm`, or of every arm in `variant`, or else of every row."""
    from liftwise.data.arrays import read_values

    return read_values(source, metric, variant, arm, reading)


def columns(
    source: object,
    *,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    times: Sequence[str] = (),
    reading: Reading = _USUAL,
) -> dict[str, NDArray[Any]]:
    """Read columns of a small table, such as one of totals, into arrays.

    Text is `object` (None where missing), numbers are `float64` (NaN), and times are `datetime64[D]` (NaT),
    or `float64` where the column holds plain numbers.
    """
    from liftwise.data.arrays import read_columns

    return read_columns(source, text, numbers, times, reading)
