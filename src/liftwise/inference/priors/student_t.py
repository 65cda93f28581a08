"""The Student-t prior."""

from dataclasses import dataclass
from math import lgamma, log, pi, sqrt

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class StudentT(Prior):
    """p(x) ∝ (1 + z²/df)^(−(df + 1)/2), with z = (x − centre) / scale."""

    df: float
    centre: float
    scale: float

    name = "t"
    positive = ("df", "scale")

    def __post_init__(self) -> None:
        super().__post_init__()
        # Below the range, mass lies past any number that can be squared. Above it, the constant rounds.
        if not 0.2 <= self.df <= 1e8:
            raise InputError(f"In {self}, df must be from 0.2 to 1e8. For lighter tails use a normal prior.")

    def log_density(self, x: Array) -> Array:
        df = self.df
        constant = lgamma((df + 1) / 2) - lgamma(df / 2) - log(self.scale * sqrt(df * pi))
        return constant - (df + 1) / 2 * np.log1p(np.square((x - self.centre) / self.scale) / df)

    def features(self) -> list[Feature]:
        return [Feature(self.centre, self.scale, self.df)]
