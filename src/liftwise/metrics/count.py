"""Events for each unit, or for each unit of exposure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array
from liftwise.metrics.base import FEW_EVENTS, Finding, Refusal, few_events
from liftwise.metrics.mean import Mean
from liftwise.metrics.ratio import negative_divisor, paired, quotient
from liftwise.metrics.sums import Sums, Term, derive, not_a_count


@dataclass(frozen=True)
class Count(Mean):
    """Events per unit, or per `exposure`, such as days active.

    The variance is the one seen between units, not Poisson's, so over-dispersion widens the interval.
    """

    kind = "count"

    exposure: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.cappable and (self.cap, self.ceiling) != (None, None):
            raise InputError("A cap on events but not on their exposure would bias the rate. Remove the cap.")

    @property
    def name(self) -> str:
        return self.column if self.exposure is None else f"{self.column}/{self.exposure}"

    @property
    def description(self) -> str:
        return f"events per {'unit' if self.exposure is None else 'exposure'}"

    @property
    def cappable(self) -> bool:
        return self.exposure is None

    @property
    def value(self) -> Term:
        return super().value if self.exposure is None else self.variables()[0]

    def variables(self) -> list[Term]:
        return [self.value] if self.exposure is None else paired(self.cell, self.exposure)

    def estimate(self, means: Array) -> tuple[Array, Array]:
        return super().estimate(means) if self.exposure is None else quotient(means)

    def refusals(self) -> list[Refusal]:
        remedy = "A count needs whole numbers, 0 or more. For amounts, analyse the mean: --mean or Mean(...)."
        own = Refusal(self.column, derive(not_a_count, self.cell), remedy)
        return [own] if self.exposure is None else [own, negative_divisor(self.cell, self.exposure)]

    def findings(self, sums: Sums, arms: Sequence[str]) -> Iterator[Finding]:
        yield from super().findings(sums, arms)
        yield from few_events(np.rint(np.nan_to_num(sums["n"] * sums["mean 0"])), arms, "events", FEW_EVENTS)
