"""The inverse-gamma prior."""

from dataclasses import dataclass
from math import lgamma, log, sqrt

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class InverseGamma(Prior):
    """p(x) ∝ x^(−shape−1) exp(−scale / x), for x > 0."""

    shape: float
    scale: float

    name = "invgamma"
    positive = ("shape", "scale")

    def log_density(self, x: Array) -> Array:
        constant = self.shape * log(self.scale) - lgamma(self.shape)
        return constant - (self.shape + 1) * np.log(x) - self.scale / x

    def features(self) -> list[Feature]:
        mode = self.scale / (self.shape + 1)
        return [Feature(mode, mode / sqrt(self.shape + 1), self.shape, lower=0.0)]

    def _widened(self, by: float) -> dict[str, float]:
        return {"shape": self.shape / by**2, "scale": self.scale / by**2}
