"""The posterior when the data cannot move the effect."""

from __future__ import annotations

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.distributions import UNDEFINED, Distributions, Tabulated
from liftwise.inference.joint import edges_at_zero
from liftwise.inference.links import LOG
from liftwise.inference.posterior.base import Posterior, mass_ahead
from liftwise.inference.priors import Prior
from liftwise.inference.quadrature.adaptive import tabulate
from liftwise.inference.quadrature.mesh import mesh_for


class PriorOnly(Posterior):
    """No arm has an event. The baseline sinks without limit, and the data say nothing about any ratio."""

    def __init__(self, arms: int, size: int, prior: Prior, *, is_lift: bool) -> None:
        super().__init__(arms, size)
        self._is_lift, self._zero = is_lift, prior.zero
        with np.errstate(all="ignore"):
            mesh = mesh_for(len(self.pairs), prior.features(), *edges_at_zero(prior.zero))
        self._table = tabulate(lambda _, effect: (prior.log_density(effect), None), mesh)

    @property
    def effect(self) -> Distributions:
        return Tabulated(self._table)

    @property
    def lift(self) -> Distributions:
        return Tabulated(self._table, LOG) if self._is_lift else UNDEFINED

    @property
    def log_bayes_factor(self) -> Array:
        return np.zeros(len(self.pairs))

    def prob_ahead(self, sign: int) -> Array:
        return mass_ahead(self._table, sign, self._zero)

    def _best_of_many(self, sign: int) -> Array:
        control = mass_ahead(self._table, -sign, 0.0)[: self.size] ** (self.arms - 1)
        return np.array([control, *[(1 - control) / (self.arms - 1)] * (self.arms - 1)])
