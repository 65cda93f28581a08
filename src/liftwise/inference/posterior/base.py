"""What the posterior of a batch of experiments gives. Each figure is computed when first read."""

from __future__ import annotations

import numpy as np

from liftwise.inference.arrays import Array, Index, Real
from liftwise.inference.distributions import UNDEFINED, Distributions
from liftwise.inference.quadrature.table import Table


class Posterior:
    """`size` experiments with `arms` arms each. The base class has no estimate: every figure is NaN.

    Figures of an effect, and the rows of `effect`, `lift`, `difference` and `treated`, run over pairs:
    treated arm k of experiment i is at (k − 1) · size + i. `sign` is 1 where higher is better, else −1.
    """

    def __init__(self, arms: int, size: int) -> None:
        self.arms, self.size = arms, size
        self.pairs: Index = np.arange((arms - 1) * size)

    @property
    def effect(self) -> Distributions:
        """On the scale of the prior."""
        return UNDEFINED

    @property
    def lift(self) -> Distributions:
        return UNDEFINED

    @property
    def difference(self) -> Distributions:
        return UNDEFINED

    @property
    def control(self) -> Distributions:
        return UNDEFINED

    @property
    def treated(self) -> Distributions:
        return UNDEFINED

    @property
    def sigma(self) -> Distributions:
        return UNDEFINED

    @property
    def log_evidence(self) -> Array:
        """Per experiment, the log integral of prior times likelihood, the latter being 1 at its anchors."""
        return np.full(self.size, np.nan)

    @property
    def log_bayes_factor(self) -> Array:
        return np.full(len(self.pairs), np.nan)

    def prob_ahead(self, sign: int) -> Array:
        """P(sign · effect > 0)."""
        return np.full(len(self.pairs), np.nan)

    def expected_loss(self, sign: int) -> Array:
        """E[max(sign · (θ₀ − θ_k), 0)]."""
        return np.full(len(self.pairs), np.nan)

    def prob_best(self, sign: int) -> Array:
        """Arms × experiments."""
        if self.arms == 2:
            chances = np.array([self.prob_ahead(-sign), self.prob_ahead(sign)])
            # Under a point mass the arms can tie, and then share the chance.
            tie = 1 - chances.sum(axis=0)
            return np.asarray(chances + np.where(tie > 1e-12, tie / 2, 0.0))
        return self._best_of_many(sign)

    def _best_of_many(self, sign: int) -> Array:
        return np.full((self.arms, self.size), np.nan)


def mass_ahead(table: Table, sign: int, zero: Real) -> Array:
    """The mass beyond `zero` in one direction, which is a sum of whole panels."""
    return tidy(table.total(table.mass * (table.middles > zero if sign > 0 else table.middles < -zero)))


def tidy(chance: Array) -> Array:
    """Undo rounding: no chance passes 1, and identical arms tie exactly."""
    return np.where(np.abs(chance - 0.5) < 1e-10, 0.5, np.minimum(chance, 1.0))
