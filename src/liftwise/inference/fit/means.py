"""Sets up the posterior of means."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array, Index, Mask
from liftwise.inference.batch import MomentsBatch
from liftwise.inference.fit.base import Fit, Note, posterior_of
from liftwise.inference.likelihoods import (
    LogStudentMean,
    NormalMean,
    StudentMean,
)
from liftwise.inference.links import IDENTITY, LOG
from liftwise.inference.models import DEFAULT_PRIOR, Difference, Independent, Lift, Model
from liftwise.inference.posterior import Posterior, SharedSigma
from liftwise.inference.priors import Beta, Flat, Prior

# A mean that could be negative must lie this many standard errors above 0 for a ratio to mean anything.
# Where the smallest value is not known, the data may be rare purchases, and the bar is lower.
_CLEAR_OF_ZERO = 5.0
_CLEAR_IF_UNKNOWN = 2.0
# Without negative values the mean is at least its standard error, and equals it with one buyer.
_CLEAR_IF_POSITIVE = 0.999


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


def mean_corners(batch: MomentsBatch, model: Model, logs: bool) -> dict[Note, Mask]:
    sd, df = _spread(batch, model)
    too_few = (batch.n < 2).any(axis=0)
    if model.sigma is not None:
        too_few = (batch.n < 1).any(axis=0) | (df[0] < (2 if isinstance(model.sigma, Flat) else 1))
    no_spread = ~too_few & ~(sd > 0).all(axis=0)
    usable = ~(too_few | no_spread)
    minimum = np.where((batch.minimum < 0).any(axis=0) | (model.sigma is not None), -1.0, batch.minimum)
    needed = np.where(
        minimum < 0, _CLEAR_OF_ZERO, np.where(minimum >= 0, _CLEAR_IF_POSITIVE, _CLEAR_IF_UNKNOWN)
    )
    return {
        Note.TOO_FEW_UNITS: too_few,
        Note.NO_SPREAD: no_spread,
        Note.NO_RATIO: usable & (not logs) & ~(batch.mean > needed * sd / np.sqrt(batch.n)).all(axis=0),
        Note.BORROWED_SPREAD: usable & (model.sigma is None) & (batch.sd == 0).any(axis=0),
    }


def fit_means(rows: Index, batch: MomentsBatch, model: Model, notes: frozenset[Note]) -> Fit:
    arms, size = batch.n.shape
    if notes & {Note.TOO_FEW_UNITS, Note.NO_SPREAD}:
        return Fit(rows, Posterior(arms, size), model, notes)
    n, mean = batch.n, batch.mean
    sd, df = _spread(batch, model)
    priors = model.arm_priors(arms)
    for prior, means in zip(priors, mean, strict=True):
        if isinstance(prior, Beta) and not ((means >= 0) & (means <= 1)).all():
            raise InputError(
                f"The prior {prior} is for values from 0 to 1, but a mean is {means.max():g}. Use a "
                "normal prior."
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
        given = partial(_given_sigma, batch, model, priors, unit)
        posterior = SharedSigma(given, n, sd[0], _misfit(batch, model, priors, unit), model.sigma)
    elif link is LOG:
        posterior = posterior_of(
            LogStudentMean(mean, *_allowing_for_skew(batch, sd, df)), model, priors, unit
        )
    else:
        posterior = posterior_of(
            StudentMean(link, mean, mean - mean[0], sd / np.sqrt(n), df), model, priors, unit
        )
    return Fit(rows, posterior, model, notes, unit)


def _allowing_for_skew(batch: MomentsBatch, sd: Array, df: Array) -> tuple[Array, Array]:
    """Each arm's standard error and degrees of freedom, where a few large values carry the mean.

    Values that cannot be negative and have sd > mean are skewed, and then an arm's own sd is noisy and
    mostly too small: it has yet to see its large values. With c = sd / mean, the doubt (c² − 1) / n is
    about 1 / the number of values that matter. It takes away degrees of freedom, and moves a c² that is
    below the pooled one up towards it. Both fade as the arm grows. The three constants are those that
    best held A/A calls to their rate over real and synthetic revenue, with equal and unequal variances.
    """
    n, own = batch.n, (sd / batch.mean) ** 2
    skewed = ~(batch.minimum < 0).any(axis=0)
    pooled = (n * own).sum(axis=0) / n.sum(axis=0)
    doubt, own_doubt = (skewed * np.maximum(squared - 1, 0) / n for squared in (pooled, own))
    squared = own + 0.7 * doubt / (doubt + 0.02) * np.maximum(pooled - own, 0)
    return batch.mean * np.sqrt(squared / n), 1 / (1 / df + 0.15 * own_doubt)


def _unit(batch: MomentsBatch, sd: Array, *, signed: bool) -> Array:
    """The size of the metric: its pooled mean, or where values may cancel, its root mean square."""
    share = batch.n / batch.n.sum(axis=0)
    pooled = (share * batch.mean).sum(axis=0)
    cancels = signed & ~((batch.minimum >= 0).all(axis=0) & (pooled > 0))
    return np.asarray(np.where(cancels, np.sqrt((share * (batch.mean**2 + sd**2)).sum(axis=0)), pooled))


def _given_sigma(
    batch: MomentsBatch,
    model: Model,
    priors: Sequence[Prior | None],
    unit: Array | None,
    experiments: Index,
    sigma: Array,
) -> Posterior:
    link = LOG if isinstance(model, Lift) else IDENTITY
    likelihood = NormalMean(link, batch.mean[:, experiments], sigma / np.sqrt(batch.n[:, experiments]))
    return posterior_of(likelihood, model, priors, None if unit is None else unit[experiments])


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
