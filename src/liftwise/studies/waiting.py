"""What more units are worth to a test that is still undecided."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from liftwise.analysis.figures import Figures
from liftwise.inference.arrays import Array, quiet
from liftwise.inference.batch import Batch, CountsBatch, MomentsBatch
from liftwise.inference.fit import fit
from liftwise.studies.procedure import Procedure

_RUNS = 2000


@dataclass(frozen=True)
class Wait:
    """After `units` more, over all arms: the chance of a call, and the expected loss that is avoided.

    The loss is that of making the better-looking choice, now against then, in the metric's unit.
    """

    units: int
    prob_verdict: float
    loss_avoided: float


@quiet
def worth_of_waiting(
    procedure: Procedure, pair: Batch, treated_arms: int, growth: float, seed: int
) -> tuple[float, float]:
    """Draw true means from the posterior, add `growth` times as many units, and analyse again.

    `pair` is the control and one treated arm. Returns the chance of a call and the loss avoided.
    """
    rng = np.random.default_rng(seed)
    (fitted,) = fit(pair, procedure.model, logs=procedure.logs)
    now = Figures(pair, fitted, procedure.rule, procedure.sign)
    gap = now.difference.distributions.quantile(now.difference.rows, (np.arange(_RUNS) + 0.5) / _RUNS)
    # The control's share of the doubt about the gap, and its own noise, by the normal approximation.
    n, observed = pair.n, now.observed
    sd = np.sqrt(observed * (1 - observed)) if isinstance(pair, CountsBatch) else pair.sd
    variance = (np.where(sd > 0, sd, sd.max()) ** 2 / n)[:, 0]
    share = variance[0] / variance.sum()
    control = (
        observed[0]
        - share * (gap - now.observed_difference)
        + np.sqrt(share * variance[1]) * rng.standard_normal(_RUNS)
    )
    later = _extended(pair, np.array([control, control + gap]), np.ceil(n * growth), rng)
    read = procedure.read(later, scores=procedure.scores, loss=_least_loss)
    called = (read["scores"][:2, 0] > procedure.threshold(treated_arms)).any(axis=0)
    return float(called.mean()), max(float(_least_loss(now)[0] - np.nanmean(read["loss"])), 0.0)


def _least_loss(figures: Figures) -> Array:
    return np.minimum(figures.expected_loss, figures.fit.posterior.expected_loss(-figures.sign))


def _extended(pair: Batch, means: Array, added: Array, rng: np.random.Generator) -> Batch:
    n = np.broadcast_to(pair.n + added, means.shape)
    if isinstance(pair, CountsBatch):
        return CountsBatch(n, pair.successes + rng.binomial(added.astype(np.int64), means.clip(0.0, 1.0)))
    sd = np.broadcast_to(np.where(pair.sd > 0, pair.sd, pair.sd.max()), means.shape)
    fresh = np.fmax(rng.normal(means, sd / np.sqrt(added)), np.where(pair.minimum >= 0, 0.0, np.nan))
    return MomentsBatch(
        n, pair.mean + (fresh - pair.mean) * added / n, sd, np.broadcast_to(pair.minimum, means.shape)
    )
