"""The gamma prior."""

from dataclasses import dataclass
from math import lgamma, log, sqrt

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class Gamma(Prior):
    """p(x) ∝ x^(shape−1) exp(−rate · x), for x > 0."""

    shape: float
    rate: float

    name = "gamma"
    positive = ("shape", "rate")

    def log_density(self, x: Array) -> Array:
        constant = self.shape * log(self.rate) - lgamma(self.shape)
        return constant + (self.shape - 1) * np.log(x) - self.rate * x

    def features(self) -> list[Feature]:
        return [Feature(self.shape / self.rate, sqrt(self.shape) / self.rate, lower=0.0)]

    def _widened(self, by: float) -> dict[str, float]:
        return {"shape": self.shape / by**2, "rate": self.rate / by**2}
