"""The normal prior."""

from dataclasses import dataclass
from math import log, pi, sqrt

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class Normal(Prior):
    """p(x) ∝ exp(−z²/2), with z = (x − mean) / sd."""

    mean: float
    sd: float

    name = "normal"
    positive = ("sd",)

    def log_density(self, x: Array) -> Array:
        return -0.5 * np.square((x - self.mean) / self.sd) - log(self.sd * sqrt(2 * pi))

    def features(self) -> list[Feature]:
        return [Feature(self.mean, self.sd)]
