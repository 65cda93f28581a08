"""What a fit is, and the steps that conversions and means share."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from liftwise.inference.arrays import Array, Index
from liftwise.inference.distributions import UNDEFINED, Distributions, WithZero
from liftwise.inference.joint import Joint
from liftwise.inference.likelihoods import (
    Likelihood,
    WithPriors,
)
from liftwise.inference.models import DEFAULT_PRIOR, Independent, Model
from liftwise.inference.posterior import EffectPosterior, IndependentPosterior, Posterior
from liftwise.inference.priors import Flat, Prior


class Note(Enum):
    """A corner that some experiments are in, which their users must be told about."""

    TOO_FEW_UNITS = auto()
    NO_SPREAD = auto()
    NO_EVENTS = auto()
    HALF_EVENT = auto()
    NO_RATIO = auto()
    BORROWED_SPREAD = auto()


class Fit(NamedTuple):
    """The posterior of the batch's `experiments`, under the `model` that was in fact used.

    Where the prior was scaled to the data, `unit` holds each experiment's factor.
    """

    experiments: Index
    posterior: Posterior
    model: Model
    notes: frozenset[Note] = frozenset()
    unit: Array | None = None
    logs: bool = False

    @property
    def prior(self) -> Prior:
        """The first experiment's prior, with the default filled in and scaled to the data where it is."""
        prior = self.model.prior or (Flat() if isinstance(self.model, Independent) else DEFAULT_PRIOR)
        return prior if self.unit is None else prior.scaled(float(self.unit[0]))

    @property
    def effect(self) -> Distributions:
        return self._with_zero(self.posterior.effect)

    @property
    def difference(self) -> Distributions:
        return self._with_zero(self.posterior.difference)

    @property
    def lift(self) -> Distributions:
        if self.logs:
            return self._with_zero(self.posterior.difference.exponentiated())
        return UNDEFINED if Note.NO_RATIO in self.notes else self._with_zero(self.posterior.lift)

    def _with_zero(self, contrast: Distributions) -> Distributions:
        if contrast is UNDEFINED or self.model.prior is None or not self.model.prior.zero:
            return contrast
        return WithZero(contrast, self.posterior.prob_ahead(-1), self.posterior.prob_ahead(1))


def posterior_of(
    likelihood: Likelihood, model: Model, priors: Sequence[Prior | None], unit: Array | None
) -> Posterior:
    if any(priors):
        likelihood = WithPriors(likelihood, priors)
    if isinstance(model, Independent):
        return IndependentPosterior(likelihood)
    return EffectPosterior(Joint(likelihood, model.prior or DEFAULT_PRIOR, unit))
