"""The Cauchy prior."""

from dataclasses import dataclass
from math import log, pi

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class Cauchy(Prior):
    """p(x) ∝ 1 / (1 + z²), with z = (x − centre) / scale. Half the mass lies within one scale."""

    centre: float
    scale: float

    name = "cauchy"
    positive = ("scale",)

    def log_density(self, x: Array) -> Array:
        return -log(pi * self.scale) - np.log1p(np.square((x - self.centre) / self.scale))

    def features(self) -> list[Feature]:
        return [Feature(self.centre, self.scale, 1.0)]
