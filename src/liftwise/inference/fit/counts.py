"""Sets up the posterior of conversions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array, Index, Mask, some
from liftwise.inference.batch import CountsBatch
from liftwise.inference.fit.base import Fit, Note, posterior_of
from liftwise.inference.likelihoods import (
    LinearBinomial,
    LogBinomial,
    LogitBinomial,
)
from liftwise.inference.models import DEFAULT_PRIOR, Difference, Independent, Lift, LogOdds, Model
from liftwise.inference.posterior import Posterior, PriorOnly
from liftwise.inference.priors import Beta, Flat, Gamma, Prior


def check_counts_model(model: Model) -> None:
    if model.sigma is not None:
        raise InputError(
            "A prior on σ is for means. A conversion's spread follows from its rate, so leave sigma out."
        )
    for prior in model.arm_priors(1):
        if prior is not None and not (prior.support[0] < 1 and prior.support[1] > 0):
            raise InputError(
                f"The prior {prior} allows no rate between 0 and 1. Give rates as fractions, as in "
                "beta(10,90)."
            )


def count_corners(batch: CountsBatch, model: Model) -> dict[Note, Mask]:
    none = batch.successes == 0
    if not (some(none) or isinstance(model, LogOdds)):
        return {}
    every = (batch.successes == batch.n) & isinstance(model, LogOdds)
    # A prior on the baseline holds the control in place; a flat prior on a ratio holds nothing.
    loose = (none | every)[1 if model.arm_priors(1)[0] else 0 :]
    unbounded = isinstance(model, Lift | LogOdds) and isinstance(model.prior, Flat)
    # Arms at 0% and at 100% alone let the baseline drift off as far as the prior's tail reaches.
    heavy = any(feature.df <= 2 for feature in (model.prior or DEFAULT_PRIOR).features())
    drifts = (none | every).all(axis=0) & none.any(axis=0) & every.any(axis=0) & heavy
    return {
        Note.TOO_FEW_UNITS: (batch.n == 0).any(axis=0),
        Note.NO_EVENTS: none.all(axis=0) | every.all(axis=0),
        Note.HALF_EVENT: (loose.any(axis=0) & unbounded) | (drifts & (len(loose) == len(none))),
    }


def fit_counts(rows: Index, batch: CountsBatch, model: Model, notes: frozenset[Note]) -> Fit:
    arms, size = batch.n.shape
    if Note.TOO_FEW_UNITS in notes:
        return Fit(rows, Posterior(arms, size), model, notes)
    successes, failures = batch.successes, batch.n - batch.successes
    priors = model.arm_priors(arms)
    if isinstance(model, Independent):
        priors = [prior or Beta(1, 1) for prior in priors]
    if any(priors):
        _check_edges(successes, failures, priors, model)
    if isinstance(model, Difference):
        unit = None if model.prior else (successes.sum(axis=0) + 0.5) / (batch.n.sum(axis=0) + 1)
        return Fit(
            rows, posterior_of(LinearBinomial(successes, failures), model, priors, unit), model, notes, unit
        )
    on_odds = isinstance(model, LogOdds)
    if Note.HALF_EVENT in notes:
        successes, failures = successes + 0.5, failures + 0.5 * on_odds
    elif Note.NO_EVENTS in notes and not any(priors):
        # Near a rate of 0 an odds ratio is a ratio of rates. Near 1 it says nothing about one.
        is_lift = not successes.any()
        return Fit(rows, PriorOnly(arms, size, model.prior or DEFAULT_PRIOR, is_lift=is_lift), model, notes)
    if any(isinstance(prior, Beta) for prior in priors):
        # A Beta density times dθ is θ^a (1 − θ)^(b−1) d log θ, or θ^a (1 − θ)^b d logit θ: more counts.
        a, b = np.array([(p.a, p.b - (not on_odds)) if isinstance(p, Beta) else (0, 0) for p in priors]).T
        successes, failures = successes + a[:, None], failures + b[:, None]
        priors = [None if isinstance(prior, Beta) else prior for prior in priors]
    likelihood = (LogitBinomial if on_odds else LogBinomial)(successes, failures)
    return Fit(rows, posterior_of(likelihood, model, priors, None), model, notes)


def _check_edges(successes: Array, failures: Array, priors: Sequence[Prior | None], model: Model) -> None:
    """Refuse a posterior that has real mass closer to 0 or 1 than a double can tell apart."""
    for prior, none, every in zip(
        priors, (successes == 0).any(axis=1), (failures == 0).any(axis=1), strict=True
    ):
        at_zero = isinstance(prior, Gamma) and prior.shape < 0.05
        if isinstance(prior, Beta):
            at_zero = prior.a < 0.45 and isinstance(model, Difference)
        if (none and at_zero) or (
            every and isinstance(prior, Beta) and prior.b < 0.45 and not isinstance(model, LogOdds)
        ):
            raise InputError(
                f"With {prior} and an arm at 0% or 100%, much of the posterior lies within rounding "
                "error of that rate. Use a prior with shapes of at least 0.5, such as beta(0.5,0.5)."
            )
