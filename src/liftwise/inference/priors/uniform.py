"""The uniform prior."""

from dataclasses import dataclass
from math import log

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array
from liftwise.inference.priors.base import Prior
from liftwise.inference.quadrature.features import Feature


@dataclass(frozen=True)
class Uniform(Prior):
    """A constant density from `low` to `high`."""

    low: float
    high: float

    name = "uniform"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.low < self.high:
            raise InputError(f"In {self}, the first bound must be below the second.")

    def log_density(self, x: Array) -> Array:
        return np.where((x >= self.low) & (x <= self.high), -log(self.high - self.low), -np.inf)

    def features(self) -> list[Feature]:
        # Inside its bounds it pulls nowhere, so its scale is set wide enough to carry no weight.
        middle, width = (self.low + self.high) / 2, self.high - self.low
        return [Feature(middle, 10 * width, lower=self.low, upper=self.high)]

    def _widened(self, by: float) -> dict[str, float]:
        middle, reach = (self.low + self.high) / 2, (self.high - self.low) / 2 * by
        return {"low": middle - reach, "high": middle + reach}
