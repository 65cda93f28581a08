"""The Beta prior."""

from dataclasses import dataclass
from math import lgamma, sqrt

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class Beta(Prior):
    """p(x) ∝ x^(a−1) (1 − x)^(b−1): a rate, as if from `a` successes and `b` failures."""

    a: float
    b: float

    name = "beta"
    positive = ("a", "b")

    def log_density(self, x: Array) -> Array:
        constant = lgamma(self.a + self.b) - lgamma(self.a) - lgamma(self.b)
        return constant + (self.a - 1) * np.log(x) + (self.b - 1) * np.log1p(-x)

    def features(self) -> list[Feature]:
        size = self.a + self.b
        return [Feature(self.a / size, sqrt(self.a * self.b / (size + 1)) / size, lower=0.0, upper=1.0)]

    def _widened(self, by: float) -> dict[str, float]:
        return {"a": self.a / by**2, "b": self.b / by**2}
