"""A different prior for each arm, under the independent model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from liftwise.errors import InputError, listing
from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature

_MISPLACED = (
    "Priors by arm are for the independent model's prior alone. Add --model independent, or give one prior."
)


@dataclass(frozen=True)
class PerArm(Prior):
    """Arms' names with their priors, written `A: beta(10,90); B: beta(1,1)`. It is no density itself."""

    arms: tuple[tuple[str, Prior], ...]

    def __post_init__(self) -> None:
        if len(dict(self.arms)) < max(2, len(self.arms)):
            raise InputError(f"Give one prior for each of two or more arms; got {str(self)!r}.")

    def __str__(self) -> str:
        return "; ".join(f"{arm}: {prior}" for arm, prior in self.arms)

    def in_order(self, arms: Sequence[str]) -> PerArm:
        priors = dict(self.arms)
        if set(priors) != set(arms):
            raise InputError(
                f"There are priors for {listing(priors)}, but the arms are {listing(arms)}. Give one "
                "for each."
            )
        return PerArm(tuple((arm, priors[arm]) for arm in arms))

    def log_density(self, x: Array) -> Array:
        raise InputError(_MISPLACED)

    def features(self) -> list[Feature]:
        raise InputError(_MISPLACED)

    def widened(self, by: float) -> Prior:
        return PerArm(tuple((arm, prior.widened(by)) for arm, prior in self.arms))
