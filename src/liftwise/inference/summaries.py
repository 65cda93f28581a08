"""The few numbers per arm that a posterior is computed from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Counts:
    """An arm's conversions: `successes` among `trials` units. Arrays stand for many experiments."""

    successes: ArrayLike
    trials: ArrayLike


@dataclass(frozen=True)
class Moments:
    """An arm's `n` values, by their mean and sample standard deviation (divisor n − 1).

    `minimum` is the smallest value or any lower bound on the values, where known. It tells a rare
    purchase (lift is meaningful) from gains and losses that nearly cancel (it is not).
    Arrays stand for many experiments.
    """

    n: ArrayLike
    mean: ArrayLike
    sd: ArrayLike
    minimum: ArrayLike | None = None


Summary = Counts | Moments
