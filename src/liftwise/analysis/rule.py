"""The rule that turns a posterior into a verdict."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real as Number

import numpy as np
from numpy.typing import NDArray

from liftwise.errors import InputError
from liftwise.inference.arrays import Array, Mask


@dataclass(frozen=True)
class Rule:
    """`level` is the mass of an interval. A lift within ±`rope` is too small to matter.

    `margin` is the lift, in the metric's good direction, that an arm must beat to be better: 0.01
    for "must gain 1%", and −0.02 for "may lose at most 2%". An arm that falls short of it is worse.
    """

    level: float = 0.95
    rope: float = 0.01
    margin: float = 0.0

    def __post_init__(self) -> None:
        # Past 0.9999, a tail holds too little mass for its quantile to keep the stated accuracy.
        if not (isinstance(self.level, Number) and 0.5 <= self.level <= 0.9999):
            raise InputError(
                "The level is the mass of an interval, from 0.5 to 0.9999, such as 0.95 (for an alpha "
                f"of 0.05); got {self.level!r}."
            )
        if not (isinstance(self.rope, Number) and 0 <= self.rope < 1):
            raise InputError(
                f"The rope must be a fraction from 0 to below 1, such as 0.01 for 1%; got {self.rope!r}."
            )
        if not (isinstance(self.margin, Number) and -1 < self.margin < 1):
            raise InputError(
                f"The margin must be a fraction between -1 and 1, such as 0.01 for 1%; got {self.margin!r}."
            )

    @property
    def tail(self) -> float:
        """The mass beyond each end of an interval."""
        return (1 - self.level) / 2

    @property
    def points(self) -> Array:
        """The probabilities at an interval's low end, the median and the high end, as a column."""
        return np.array((self.tail, 0.5, 1 - self.tail))[:, None]

    def calls(self, probability: Array) -> Mask:
        """Whether a direction is probable enough for the interval to exclude no effect."""
        return probability > 1 - self.tail

    def bar_to_ship(self, treated_arms: int) -> float:
        """The probability of being better that shipping takes.

        It rises with the number of arms, so that with no real effect some arm ships in at most
        1 − level of experiments (Bonferroni's bound).
        """
        return 1 - (1 - self.level) / max(2, treated_arms)

    def verdicts(self, prob_better: Array, prob_worse: Array, inside_rope: Mask) -> NDArray[np.str_]:
        undecided = np.where(inside_rope, "negligible", "undecided")
        return np.where(
            self.calls(prob_better), "better", np.where(self.calls(prob_worse), "worse", undecided)
        )
