"""The flat prior."""

from dataclasses import dataclass

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class Flat(Prior):
    """No prior information: a constant density on the scale where it is placed."""

    name = "flat"

    def log_density(self, x: Array) -> Array:
        return np.zeros_like(x)

    def features(self) -> list[Feature]:
        return []
