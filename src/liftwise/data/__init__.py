"""Opens a source and runs the one aggregation there.

Polars and Narwhals are imported by the first call, so that commands which read no table start quickly.
Each function takes the keywords of `TableOptions`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from liftwise.data.paths import paths_of
from liftwise.data.reading import Reading
from liftwise.data.results import Key, MetricSummary, Summarized, Tally, Terms
from liftwise.data.shape import Shape, TableOptions
from liftwise.errors import InputError
from liftwise.metrics import Metric

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Key",
    "MetricSummary",
    "Reading",
    "Shape",
    "Summarized",
    "TableOptions",
    "Tally",
    "Terms",
    "columns",
    "paths_of",
    "tally",
    "terms",
]

_USUAL = Reading()


def tally(
    source: object,
    *,
    variant: str,
    metrics: Mapping[str, Metric | str],
    by: str | None = None,
    of: Literal["groups", "segments", "experiments", "times"] = "groups",
    cumulative: bool = False,
    **table: Unpack[TableOptions],
) -> Tally:
    """The raw sums of each metric, for each arm and each value of `by`.

    Among "segments", empty cells make one more. Among "experiments", an id may recur as another unit.
    A metric given as a column's name is a conversion if it holds only yes and no, and otherwise a mean.
    """
    from liftwise.data.summarizing import cumulative_tally, tally_of, with_units
    from liftwise.data.units import Grouping

    grouping, work = None if by is None else Grouping(by, of), cumulative_tally if cumulative else tally_of
    return with_units(source, variant, metrics, grouping, Shape.of(table), lambda units: work(units, metrics))


def terms(
    source: object,
    *,
    metric: Metric | str,
    variant: str | None = None,
    arm: str | None = None,
    **table: Unpack[TableOptions],
) -> Terms:
    """Read a metric's terms for each unit: of `arm`, or of every arm in `variant`, or else of every row."""
    from liftwise.data.resampling import terms_of
    from liftwise.data.summarizing import with_units

    if arm is not None and variant is None:
        raise InputError(f'To take arm {arm!r}, name the arms\' column: --variant (variant="..." in Python).')
    return with_units(
        source, variant, {"": metric}, None, Shape.of(table), lambda u: terms_of(u, metric, arm)
    )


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
