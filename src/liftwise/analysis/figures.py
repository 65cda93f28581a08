"""The reported figures of a fit, as arrays over its pairs of a treated arm and the control."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from liftwise.analysis.rule import Rule
from liftwise.inference.arrays import Array, Index, quiet
from liftwise.inference.batch import Batch, CountsBatch
from liftwise.inference.distributions import Distributions
from liftwise.inference.fit import Fit, Note
from liftwise.lazy import lazy


@dataclass(frozen=True)
class Estimates:
    """One quantity in many rows, summarised once for all of them."""

    distributions: Distributions
    rows: Index
    rule: Rule

    @lazy
    def points(self) -> Array:
        """The interval's low end, the median and the high end, along the first axis."""
        return self.distributions.quantile(self.rows, self.rule.points)

    @lazy
    def moments(self) -> tuple[Array, Array]:
        return self.distributions.moments(self.rows)


@dataclass(frozen=True)
class Figures:
    """`batch` is what was given to `fit`. `sign` is 1 where higher is better, else −1."""

    batch: Batch
    fit: Fit
    rule: Rule
    sign: int

    @lazy
    def prob_better(self) -> Array:
        return self._prob_past_margin(self.sign)

    @lazy
    def prob_worse(self) -> Array:
        return self._prob_past_margin(-self.sign)

    def _prob_past_margin(self, direction: int) -> Array:
        if self.rule.margin == 0:
            return self.fit.posterior.prob_ahead(direction)
        estimates, point = self._relative(self.sign * self.rule.margin)
        below = estimates.distributions.cdf(estimates.rows, point)
        return below if direction < 0 else 1 - below

    @lazy
    def prob_best(self) -> Array:
        return self.fit.posterior.prob_best(self.sign)

    @lazy
    def expected_loss(self) -> Array:
        return self.fit.posterior.expected_loss(self.sign)

    @lazy
    def effect(self) -> Estimates:
        return self._per_pair(self.fit.effect)

    @lazy
    def lift(self) -> Estimates:
        return self._per_pair(self.fit.lift)

    @lazy
    def difference(self) -> Estimates:
        return self._per_pair(self.fit.difference)

    @lazy
    def treated(self) -> Estimates:
        return self._per_pair(self.fit.posterior.treated)

    @lazy
    def control(self) -> Estimates:
        return self._per_experiment(self.fit.posterior.control)

    @lazy
    def sigma(self) -> Estimates:
        return self._per_experiment(self.fit.posterior.sigma)

    def _per_pair(self, distributions: Distributions) -> Estimates:
        return Estimates(distributions, self.fit.posterior.pairs, self.rule)

    def _per_experiment(self, distributions: Distributions) -> Estimates:
        return Estimates(distributions, np.arange(self.fit.posterior.size), self.rule)

    @lazy
    @quiet
    def observed(self) -> Array:
        """Each arm's rate or mean in the data, as arms × experiments."""
        batch = self.batch
        values = batch.successes / batch.n if isinstance(batch, CountsBatch) else batch.mean
        return values[:, self.fit.experiments]

    @property
    def observed_control(self) -> Array:
        return np.asarray(self.observed[0])

    @property
    def observed_treated(self) -> Array:
        return self.observed[1:].ravel()

    @property
    def observed_difference(self) -> Array:
        return np.ravel(self.observed[1:] - self.observed[0])

    @lazy
    @quiet
    def observed_lift(self) -> Array:
        if self.fit.logs:
            return np.expm1(self.observed_difference)
        has_ratio = (self.observed >= 0).all(axis=0) & self.has_lift
        return np.where(has_ratio, (self.observed[1:] - self.observed[0]) / self.observed[0], np.nan).ravel()

    @property
    def has_lift(self) -> bool:
        return Note.NO_RATIO not in self.fit.notes

    def _relative(self, lift: float) -> tuple[Estimates, Array]:
        """The quantity that stands for the lift, and a given lift in its unit."""
        width = np.full(len(self.fit.posterior.pairs), float(lift))
        if self.has_lift:
            return self.lift, width
        return self.difference, width * np.tile(np.abs(self.observed[0]), len(self.observed) - 1)

    @lazy
    def prob_negligible(self) -> Array:
        estimates, width = self._relative(self.rule.rope)
        below, above = estimates.distributions.cdf(estimates.rows, np.array([-width, width]))
        return np.asarray(np.maximum(above - below, 0.0))

    @lazy
    def verdict(self) -> NDArray[np.str_]:
        estimates, width = self._relative(self.rule.rope)
        inside = (estimates.points[0] >= -width) & (estimates.points[2] <= width)
        return self.rule.verdicts(self.prob_better, self.prob_worse, inside)
