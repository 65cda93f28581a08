"""What every kind of metric declares, and the sums that several kinds share."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Protocol

from liftwise.errors import InputError
from liftwise.inference.summaries import Moments, Summary

if TYPE_CHECKING:
    from narwhals import Expr

    from liftwise.inference.models import Model


class Term(Protocol):
    """Derives a value from each cell of a column, as a Narwhals expression."""

    def __call__(self, cell: Expr, /) -> Expr: ...


class Sum(NamedTuple):
    """A request for one statistic per arm, over the cells of `column` that are not empty.

    `term` derives what is aggregated from the column. Equal requests are computed once.
    """

    statistic: Literal["count", "sum", "mean", "var", "min", "max"]
    column: str
    term: Term | None = None


@dataclass(frozen=True)
class Metric(ABC):
    """A column to compare between arms. `model`, where given, replaces the analysis's model for it."""

    kind: ClassVar[str]
    # A unit's value from its cell, where the two differ.
    transform: ClassVar[Term | None] = None
    # True of the cells that this kind cannot take, and what to tell the user about them.
    refuses: ClassVar[Term | None] = None
    refusal: ClassVar[str] = ""

    column: str
    _: KW_ONLY
    lower_is_better: bool = False
    model: Model | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.column, str):
            kind = type(self).__name__
            raise InputError(f'{kind} takes the name of a column, as in {kind}("spend"), not its values.')

    @abstractmethod
    def sums(self) -> Mapping[str, Sum]:
        """The statistics that `summary` needs, by the names under which it wants them."""

    @abstractmethod
    def summary(self, sums: Mapping[str, float]) -> Summary:
        """One arm's summary. Counts and sums of nothing arrive as 0, other undefined statistics as NaN."""


def moment_sums(column: str, term: Term | None = None) -> dict[str, Sum]:
    """Ask for the variance itself: Σx² − (Σx)²/n would lose every digit of 1e9 ± 1."""
    return {
        "n": Sum("count", column, term),
        "mean": Sum("mean", column, term),
        "variance": Sum("var", column, term),
        "minimum": Sum("min", column, term),
    }


def moments(sums: Mapping[str, float]) -> Moments:
    """The summary that `moment_sums` gives. A constant's mean is that constant, free of rounding."""
    mean = sums["minimum"] if sums["variance"] == 0 else sums["mean"]
    return Moments(n=int(sums["n"]), mean=mean, sd=math.sqrt(sums["variance"]), minimum=sums["minimum"])
