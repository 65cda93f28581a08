"""Chooses the likelihood for each experiment of a batch, and sets up its posterior."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array, Index, Mask, quiet
from liftwise.inference.batch import Batch, CountsBatch, MomentsBatch
from liftwise.inference.distributions import UNDEFINED, Distributions
from liftwise.inference.joint import Joint
from liftwise.inference.likelihoods import (
    Likelihood,
    LinearBinomial,
    LogBinomial,
    LogitBinomial,
    LogStudentMean,
    NormalMean,
    StudentMean,
    WithPriors,
)
from liftwise.inference.links import IDENTITY, LOG
from liftwise.inference.models import DEFAULT_PRIOR, Difference, Independent, Lift, LogOdds, Model
from liftwise.inference.posterior import EffectPosterior, IndependentPosterior, Posterior, PriorOnly
from liftwise.inference.priors import Beta, Flat, Gamma, Prior
from liftwise.inference.shared_sigma import SharedSigma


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
    def lift(self) -> Distributions:
        if self.logs:
            return self.posterior.difference.exponentiated()
        return UNDEFINED if Note.NO_RATIO in self.notes else self.posterior.lift


@quiet
def fit(batch: Batch, model: Model, *, logs: bool = False) -> list[Fit]:
    """One `Fit` for each group of experiments that are in the same corners.

    With `logs`, the moments are those of logs, whose difference is the log lift of the geometric mean.
    """
    if not batch.n.size:
        return [Fit(np.arange(0), Posterior(*batch.n.shape), model)]
    if isinstance(batch, CountsBatch):
        _check_counts_model(model)
        return [
            _fit_counts(rows, CountsBatch(*part), model, notes)
            for rows, part, notes in _groups(batch, _count_corners(batch, model))
        ]
    if isinstance(model, LogOdds):
        raise InputError(
            "The logodds model is for conversions. For a mean, use the lift or difference model."
        )
    if logs and not isinstance(model, Independent):
        model = Difference(model.prior or DEFAULT_PRIOR, baseline=model.baseline, sigma=model.sigma)
    return [
        _fit_means(rows, MomentsBatch(*part), model, notes)._replace(logs=logs)
        for rows, part, notes in _groups(batch, _mean_corners(batch, model, logs))
    ]


def _groups(
    batch: Batch, corners: dict[Note, Mask]
) -> Iterator[tuple[Index, Sequence[Array], frozenset[Note]]]:
    present = [note for note, mask in corners.items() if mask.any()]
    if not present:
        yield np.arange(batch.n.shape[1]), batch, frozenset()
        return
    code = sum(corners[note] << bit for bit, note in enumerate(present))
    for value in np.unique(code):
        rows = np.flatnonzero(code == value)
        yield (
            rows,
            [field[:, rows] for field in batch],
            frozenset(note for note in present if corners[note][rows[0]]),
        )


def _arm_priors(model: Model, arms: int) -> list[Prior | None]:
    """The prior on each arm's own θ. None is flat on the model's scale."""
    prior = model.prior if isinstance(model, Independent) else model.baseline
    if isinstance(prior, Flat):
        prior = None
    return [prior] * arms if isinstance(model, Independent) else [prior] + [None] * (arms - 1)


def _posterior(
    likelihood: Likelihood, model: Model, priors: Sequence[Prior | None], unit: Array | None
) -> Posterior:
    if any(priors):
        likelihood = WithPriors(likelihood, priors)
    if isinstance(model, Independent):
        return IndependentPosterior(likelihood)
    return EffectPosterior(Joint(likelihood, model.prior or DEFAULT_PRIOR, unit))


def _check_counts_model(model: Model) -> None:
    if model.sigma is not None:
        raise InputError(
            "A prior on σ is for means. A conversion's spread follows from its rate, so leave sigma out."
        )
    for prior in _arm_priors(model, 1):
        if prior is not None and not (prior.support[0] < 1 and prior.support[1] > 0):
            raise InputError(
                f"The prior {prior} allows no rate between 0 and 1. Give rates as fractions, as in beta(10,90)."
            )


def _count_corners(batch: CountsBatch, model: Model) -> dict[Note, Mask]:
    none = batch.successes == 0
    every = batch.successes == batch.n if isinstance(model, LogOdds) else np.zeros_like(none)
    if not (none.any() or every.any()):
        return {}
    # A prior on the baseline holds the control in place; a flat prior on a ratio holds nothing.
    loose = (none | every)[1 if _arm_priors(model, 1)[0] else 0 :]
    unbounded = isinstance(model, Lift | LogOdds) and isinstance(model.prior, Flat)
    return {
        Note.TOO_FEW_UNITS: (batch.n == 0).any(axis=0),
        Note.NO_EVENTS: none.all(axis=0) | every.all(axis=0),
        Note.HALF_EVENT: loose.any(axis=0) & unbounded,
    }


def _fit_counts(rows: Index, batch: CountsBatch, model: Model, notes: frozenset[Note]) -> Fit:
    arms, size = batch.n.shape
    if Note.TOO_FEW_UNITS in notes:
        return Fit(rows, Posterior(arms, size), model, notes)
    successes, failures = batch.successes, batch.n - batch.successes
    priors = _arm_priors(model, arms)
    if isinstance(model, Independent):
        priors = [prior or Beta(1, 1) for prior in priors]
    if any(priors):
        _check_edges(successes, failures, priors, model)
    if isinstance(model, Difference):
        unit = None if model.prior else (successes.sum(axis=0) + 0.5) / (batch.n.sum(axis=0) + 1)
        return Fit(
            rows, _posterior(LinearBinomial(successes, failures), model, priors, unit), model, notes, unit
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
    return Fit(rows, _posterior(likelihood, model, priors, None), model, notes)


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
                f"With {prior} and an arm at 0% or 100%, much of the posterior lies within rounding error of that "
                "rate. Use a prior with shapes of at least 0.5, such as beta(0.5,0.5)."
            )


# A mean that could be negative must lie this many standard errors above 0 for a ratio to mean anything.
# Where the smallest value is not known, the data may be rare purchases, and the bar is lower.
_CLEAR_OF_ZERO = 5.0
_CLEAR_IF_UNKNOWN = 2.0


def _pooled_sd(batch: MomentsBatch, counted: Mask) -> tuple[Array, Array]:
    """The standard deviation within the counted arms, and its degrees of freedom."""
    df = np.where(counted, batch.n - 1, 0.0)
    return np.sqrt((df * np.where(counted, batch.sd, 0.0) ** 2).sum(axis=0) / df.sum(axis=0)), df.sum(axis=0)


def _spread(batch: MomentsBatch, model: Model) -> tuple[Array, Array]:
    """Each arm's sd and degrees of freedom. An arm without spread is not certain: it borrows the others'."""
    own = (batch.sd > 0) & (model.sigma is None)
    if own.all():
        return batch.sd, batch.n - 1
    sd, df = _pooled_sd(batch, own if model.sigma is None else batch.n > 1)
    return np.where(own, batch.sd, sd), np.where(own, batch.n - 1, df)


def _mean_corners(batch: MomentsBatch, model: Model, logs: bool) -> dict[Note, Mask]:
    sd, df = _spread(batch, model)
    too_few = (batch.n < 2).any(axis=0)
    if model.sigma is not None:
        too_few = (batch.n < 1).any(axis=0) | (df[0] < (2 if isinstance(model.sigma, Flat) else 1))
    no_spread = ~too_few & ~(sd > 0).all(axis=0)
    usable = ~(too_few | no_spread)
    minimum = np.where((batch.minimum < 0).any(axis=0) | (model.sigma is not None), -1.0, batch.minimum)
    needed = np.where(minimum < 0, _CLEAR_OF_ZERO, np.where(minimum >= 0, 0.0, _CLEAR_IF_UNKNOWN))
    return {
        Note.TOO_FEW_UNITS: too_few,
        Note.NO_SPREAD: no_spread,
        Note.NO_RATIO: usable & (not logs) & ~(batch.mean > needed * sd / np.sqrt(batch.n)).all(axis=0),
        Note.BORROWED_SPREAD: usable & (model.sigma is None) & (batch.sd == 0).any(axis=0),
    }


def _fit_means(rows: Index, batch: MomentsBatch, model: Model, notes: frozenset[Note]) -> Fit:
    arms, size = batch.n.shape
    if notes & {Note.TOO_FEW_UNITS, Note.NO_SPREAD}:
        return Fit(rows, Posterior(arms, size), model, notes)
    n, mean = batch.n, batch.mean
    sd, df = _spread(batch, model)
    priors = _arm_priors(model, arms)
    for prior, means in zip(priors, mean, strict=True):
        if isinstance(prior, Beta) and not ((means >= 0) & (means <= 1)).all():
            raise InputError(
                f"The prior {prior} is for values from 0 to 1, but a mean is {means.max():g}. Use a normal prior."
            )
    unit = None
    falls_back = isinstance(model, Lift) and Note.NO_RATIO in notes
    if falls_back or (isinstance(model, Difference) and model.prior is None):
        unit = _unit(batch, sd, signed=Note.NO_RATIO in notes)
        model = Difference(model.prior, baseline=model.baseline, sigma=model.sigma)
    link = LOG if isinstance(model, Lift) else IDENTITY
    if link is LOG and priors[0] is not None and priors[0].support[1] <= 0:
        raise InputError(f"The baseline prior {priors[0]} allows no positive mean, and a lift needs one.")

    posterior: Posterior
    if model.sigma is not None:
        given = _given_sigma(batch, model, priors, unit)
        posterior = SharedSigma(given, n, sd[0], _misfit(batch, model, priors, unit), model.sigma)
    elif link is LOG:
        posterior = _posterior(LogStudentMean(mean, sd / np.sqrt(n), df), model, priors, unit)
    else:
        posterior = _posterior(
            StudentMean(link, mean, mean - mean[0], sd / np.sqrt(n), df), model, priors, unit
        )
    return Fit(rows, posterior, model, notes, unit)


def _unit(batch: MomentsBatch, sd: Array, *, signed: bool) -> Array:
    """The size of the metric: its pooled mean, or where values may cancel, its root mean square."""
    share = batch.n / batch.n.sum(axis=0)
    pooled = (share * batch.mean).sum(axis=0)
    cancels = signed & ~((batch.minimum >= 0).all(axis=0) & (pooled > 0))
    return np.where(cancels, np.sqrt((share * (batch.mean**2 + sd**2)).sum(axis=0)), pooled)


def _given_sigma(
    batch: MomentsBatch, model: Model, priors: Sequence[Prior | None], unit: Array | None
) -> Callable[[Index, Array], Posterior]:
    def given(experiments: Index, sigma: Array) -> Posterior:
        link = LOG if isinstance(model, Lift) else IDENTITY
        likelihood = NormalMean(link, batch.mean[:, experiments], sigma / np.sqrt(batch.n[:, experiments]))
        return _posterior(likelihood, model, priors, None if unit is None else unit[experiments])

    return given


def _misfit(batch: MomentsBatch, model: Model, priors: Sequence[Prior | None], unit: Array | None) -> Array:
    """The furthest that an arm's mean, or an effect, lies beyond the bulk of its prior."""
    misfit = np.zeros(batch.n.shape[1])
    for prior, mean in zip(priors, batch.mean, strict=True):
        for feature in prior.features() if prior else []:
            misfit = np.maximum(misfit, np.abs(mean - feature.centre) - 4 * feature.scale)
    if not isinstance(model, Independent):
        scale = batch.mean[0] if isinstance(model, Lift) else 1.0 if unit is None else unit
        for feature in (model.prior or DEFAULT_PRIOR).features():
            gaps = np.abs(batch.mean[1:] - batch.mean[0] - feature.centre * scale).max(axis=0)
            misfit = np.maximum(misfit, gaps - 4 * feature.scale * scale)
    return misfit
