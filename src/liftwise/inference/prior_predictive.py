"""What a prior expects, before any data."""

from __future__ import annotations

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from liftwise.inference.arrays import quiet
from liftwise.inference.distributions import Distributions, Tabulated
from liftwise.inference.priors import Beta, Prior
from liftwise.inference.quadrature.adaptive import tabulate
from liftwise.inference.quadrature.mesh import mesh_for

ONLY = np.zeros(1, dtype=np.intp)

# Noise in standard deviations. The trapezoid rule on it is good to a few percent of a tail of 0.001.
_NOISE = np.linspace(-6, 6, 601)
_NOISE_WEIGHTS = np.exp(-(_NOISE**2) / 2) / np.exp(-(_NOISE**2) / 2).sum()


@lru_cache(maxsize=64)
@quiet
def distribution_of(prior: Prior) -> Distributions:
    """A proper prior as a batch of one distribution, whose row is `ONLY`."""
    return Tabulated(tabulate(lambda _, x: (prior.log_density(x), None), mesh_for(1, prior.features(), 0.0)))


@lru_cache(maxsize=64)
def middle_range(prior: Prior, mass: float = 0.95) -> tuple[float, float]:
    """The equal-tailed interval of a proper prior."""
    low, high = distribution_of(prior).quantile(ONLY, 0.5 + np.array([-mass, mass]) / 2)
    return float(low), float(high)


def units_worth(prior: Prior, sd: float | None = None) -> float:
    """How many units would give an estimate as tight as this prior on a mean, or with no `sd`, on a rate."""
    if isinstance(prior, Beta) and sd is None:
        return prior.a + prior.b
    low, high = middle_range(prior)
    rate = min(max((low + high) / 2, 1e-12), 1 - 1e-12)
    variance = rate * (1 - rate) if sd is None else sd**2
    return variance * (2 * NormalDist().inv_cdf(0.975) / max(high - low, 1e-100)) ** 2


def is_surprised(prior: Prior, estimate: float, error: float) -> bool:
    """Whether fewer than 1 in 1,000 estimates with this standard error would lie as far out under the prior.

    The estimate must also be where the prior is thin: the edge of a uniform prior is no surprise.
    """
    low, high = middle_range(prior, 0.999)
    if low <= estimate <= high:
        return False
    low, high = middle_range(prior, 0.5)
    near = np.hypot(error, (high - low) / 2)
    points = estimate + np.array([[-near], [0.0], [near]]) + error * _NOISE
    before, at, after = distribution_of(prior).cdf(ONLY, points) @ _NOISE_WEIGHTS
    return bool(2 * min(at, 1 - at) < 1e-3 and after - before < 0.02)
