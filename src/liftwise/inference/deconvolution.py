"""The distribution of true effects, from estimates that each carry their own noise.

Estimate i is Normal(e_i, error_i²), and e_i follows a Student-t around 0. That is a mixture of normals
whose variance v is inverse-gamma, so an estimate's density is Σ_j w_j Normal(0, error_i² + v_j) on a
fixed grid of v. The normals are computed once, and each (df, scale) costs one matrix product.
"""

from __future__ import annotations

from collections.abc import Callable
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from liftwise.inference.arrays import Array, Index, quiet
from liftwise.inference.batch import CountsBatch, select
from liftwise.inference.links import softplus
from liftwise.inference.models import DEFAULT_PRIOR
from liftwise.inference.priors import StudentT

# In log v. A Student-t with 30 degrees of freedom has a spread of 0.26 there, which this still resolves.
_STEP = 0.3
_LOG_DF = np.linspace(log(1.0), log(30.0), 45)
_SCALES = 13
# Estimates handled at a time, which keeps the arrays in cache.
_BLOCK = 500


class Learned(NamedTuple):
    """`gains` is each experiment's log density when left out of the fit, less that under the default."""

    prior: StudentT
    gains: Array


@quiet
def learn(estimates: Array, errors: Array, experiment: Index, counts: CountsBatch | None = None) -> Learned:
    """The Student-t nearest to the distribution of the next test's effect.

    That distribution averages over df and scale instead of picking their likeliest values. So few tests
    give heavier tails, and no real effects give a scale as small as the data can show, rather than 0.
    The scale has a flat prior, and log df a normal one around log 3. `experiment` numbers each estimate's
    experiment, in ascending order. `counts`, where the estimates come from conversions, gives their exact
    shape.
    """
    size = max(float(np.abs(estimates).max()), float(np.median(errors)))
    scales = (log(1e-3 * float(np.quantile(errors, 0.1))), log(3 * size))
    log_v = np.arange(2 * scales[0] - 5, 2 * scales[1] + 12, _STEP)
    starts = range(0, len(estimates), _BLOCK)
    normals = [_normals(estimates[at : at + _BLOCK], errors[at : at + _BLOCK], log_v) for at in starts]
    if counts is not None:
        for at, block in zip(starts, normals, strict=True):
            part = slice(at, at + _BLOCK)
            block *= _shape_of_counts(select(counts, part), estimates[part], errors[part], log_v)

    def log_posterior(log_df: Array, log_scale: Array) -> Array:
        weights = _weights(log_df, log_scale, log_v)
        log_likelihood = sum(np.log(block @ weights + 1e-300).sum(axis=0) for block in normals)
        return np.asarray(log_likelihood + log_scale - (log_df - log(3)) ** 2 / (2 * 0.7**2))

    log_df, log_scale, log_density, step = _zoom(log_posterior, scales, depth=10.0)
    weights, posterior = _weights(log_df, log_scale, log_v), np.exp(log_density - log_density.max()) * step
    posterior /= posterior.sum()

    # The nearest in Kullback–Leibler divergence, over a grid in log |effect|.
    effects = np.exp(log_v / 2)
    kernel = _normals(effects, np.zeros(len(effects)), log_v)
    mass = kernel @ (weights @ posterior) * effects
    closeness = _zoom(
        lambda df, scale: mass @ np.log(kernel @ _weights(df, scale, log_v) + 1e-300) / mass.sum(),
        scales,
        depth=1e-5,
    )
    df, scale = (float(np.exp(axis[closeness[2].argmax()])) for axis in closeness[:2])

    # Leaving an experiment out divides the posterior by its likelihood, which makes its density a harmonic
    # mean.
    heavy = posterior > 1e-12
    default = _weights(np.zeros(1), np.log([DEFAULT_PRIOR.scale]), log_v)
    logs = np.vstack([np.log(block @ np.hstack([default, weights[:, heavy]]) + 1e-300) for block in normals])
    logs = np.add.reduceat(logs, np.unique(experiment, return_index=True)[1])
    least = logs[:, 1:].min(axis=1)
    left_out = least - np.log(np.exp(least[:, None] - logs[:, 1:]) @ posterior[heavy])
    return Learned(StudentT(float(f"{df:.2g}"), 0, float(f"{scale:.3g}")), left_out - logs[:, 0])


def _normals(estimates: Array, errors: Array, log_v: Array) -> Array:
    variance = errors[:, None] ** 2 + np.exp(log_v)
    return np.asarray(np.exp(-0.5 * estimates[:, None] ** 2 / variance) / np.sqrt(2 * np.pi * variance))


def _shape_of_counts(counts: CountsBatch, estimates: Array, errors: Array, log_v: Array) -> Array:
    """The factor that turns each normal density into that of the counts themselves.

    A low count gives both a far-out estimate and a large standard error, so the normal form explains
    real effects away as noise, and would learn too narrow a prior. Given the events of both arms, those of
    the treated arm are binomial with log odds e + log(n₁ / n₀), and less dispersed by the factor 1 − rate.
    The ratio of that likelihood to the normal one is smooth, and three nodes average it over e.
    """
    events, estimate, error = counts.successes.sum(axis=0)[:, None], estimates[:, None], errors[:, None]
    treated, odds = counts.successes[1, :, None], np.log(counts.n[1] / counts.n[0])[:, None]
    dispersion = 1 - events / (counts.n.sum(axis=0)[:, None] + 1)

    def log_ratio(effect: Array) -> Array:
        change = treated * (effect - estimate) - events * (
            softplus(effect + odds) - softplus(estimate + odds)
        )
        return np.asarray(change / dispersion + ((effect - estimate) / error) ** 2 / 2)

    kept = 1 / (1 + error**2 / np.exp(log_v))
    centre, step = kept * estimate, np.sqrt(3 * kept) * error
    ratio = (
        sum(
            weight * np.exp(np.minimum(log_ratio(centre + z * step), 600))
            for z, weight in ((-1, 1), (0, 4), (1, 1))
        )
        / 6
    )
    # The form holds for rare events or near-equal rates. Where the counts are large, the normal one is as
    # good.
    return np.where(counts.successes.min(axis=0)[:, None] < 1000, ratio, 1.0)


def _weights(log_df: Array, log_scale: Array, log_v: Array) -> Array:
    """The mass of each v (rows) under each Student-t (columns): df · scale² / 2v is Gamma(df / 2)."""
    shape = np.exp(log_df) / 2
    log_gamma = np.log(shape) + 2 * log_scale - log_v[:, None]
    return np.asarray(
        _STEP * np.exp(shape * log_gamma - np.exp(log_gamma) - [lgamma(each) for each in shape])
    )


def _zoom(
    log_density: Callable[[Array, Array], Array], scales: tuple[float, float], depth: float
) -> tuple[Array, Array, Array, Array]:
    """A grid in log df and log scale: its points, the log density there, and each point's step in scale.

    The two trade off along a thin ridge. So each df has scales of its own, which are narrowed until they
    just hold all that is within `depth` of its best.
    """
    log_df = np.broadcast_to(_LOG_DF, (_SCALES, len(_LOG_DF))).ravel()
    low, high = (np.full(len(_LOG_DF), bound) for bound in scales)
    for _ in range(12):
        log_scale, step = np.linspace(low, high, _SCALES, retstep=True)
        values = log_density(log_df, log_scale.ravel()).reshape(log_scale.shape)
        near = np.where(values > values.max(axis=0) - depth, log_scale, np.nan)
        inner = (
            np.maximum(np.nanmin(near, axis=0) - step, low),
            np.minimum(np.nanmax(near, axis=0) + step, high),
        )
        if (inner[1] - inner[0] > 0.7 * (high - low)).all():
            break
        low, high = inner
    return log_df, log_scale.ravel(), values.ravel(), np.tile(step, _SCALES)
