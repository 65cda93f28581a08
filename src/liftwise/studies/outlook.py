"""What a planned test can be expected to give, averaged over the effects that a prior finds plausible."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan

import numpy as np
from scipy import special

from liftwise.analysis.figures import Figures
from liftwise.inference.arrays import Array, quiet
from liftwise.inference.fit import fit
from liftwise.inference.links import IDENTITY, LINKS, LOG, Link
from liftwise.inference.models import DEFAULT_PRIOR, Independent
from liftwise.inference.prior_predictive import ONLY, distribution_of
from liftwise.inference.priors import Flat, Prior
from liftwise.studies.populations import Rate, Spread
from liftwise.studies.power import boundary, outcomes_at
from liftwise.studies.procedure import Procedure

# Evenly spread points in the unit cube: the prior's quantile, and each arm's noise. The multipliers are
# 1/ρ and 1/ρ² for the plastic number ρ, whose multiples fill a square most evenly.
_COUNT = 1000
_POINTS = (
    (0.5 + np.arange(_COUNT) * np.array([[1.0], [0.7548776662], [0.5698402910]])) / [[_COUNT], [1], [1]] % 1
)


@dataclass(frozen=True)
class Outlook:
    """With the true effect drawn from `prior`: the chance that the arm is called better or worse, and
    the share of those calls that have the `wrong_sign`.

    `overstatement` is how many times the true lift the typical (median) winner's estimate is, and
    `observed_overstatement` the same for its raw observed lift. They are NaN if winners are too rare.
    """

    prior: str
    verdict: float
    wrong_sign: float
    overstatement: float
    observed_overstatement: float


@quiet
def outlook(procedure: Procedure, population: Rate | Spread, n: Array) -> Outlook:
    baseline = float(population.mean)
    prior, link = _belief(procedure, population, n)
    # Effects past a factor of 1,000 are called for certain, and are kept within what doubles can hold.
    effects = distribution_of(prior).quantile(ONLY, _POINTS[0])
    true = population.at(link.value(baseline, effects if link is IDENTITY else effects.clip(-7, 7)))
    means = np.asarray(true.mean)
    better, worse = (boundary(procedure, population, n, side).chance(means) for side in (0, 1))
    gain = procedure.sign * (means - baseline) - procedure.rule.margin * abs(baseline)
    called = float((better + worse).mean())
    wrong = float((better * (gain <= 0) + worse * (gain >= 0)).mean())

    noise = special.ndtri(_POINTS[1:]) / np.sqrt(n[:2, None])
    control, treated = baseline + noise[0] * population.sd, means + noise[1] * true.sd
    # Only likely winners are worth the engine's time. Further arms would only raise the bar.
    likely, arms = better > 1e-3, n if isinstance(procedure.model, Independent) else n[:2]
    outcomes = outcomes_at(population, arms, control[likely], treated[likely])
    figures = procedure.read(outcomes, chance=lambda f: f.prob_better, size=_sizes)
    wins = figures["chance"][0] > procedure.rule.bar_to_ship(len(n) - 1)
    estimated, observed, relative = figures["size"][:, 0, wins]
    truth = (means[likely][wins] - baseline) / np.where(relative > 0, baseline, 1.0)
    ratios = [np.where(size * truth > 0, size / truth, np.inf) for size in (estimated, observed)]
    overstated = [float(np.median(ratio)) if wins.sum() >= 10 else nan for ratio in ratios]
    return Outlook(str(prior), called, wrong / called if called else nan, *overstated)


def _sizes(figures: Figures) -> Array:
    """The estimate and the raw figure, as lifts where that is the model's scale, and which they are."""
    if figures.fit.model.name in ("lift", "logodds"):
        return np.array([figures.lift.points[1], figures.observed_lift, np.ones(len(figures.prob_better))])
    return np.array(
        [figures.difference.points[1], figures.observed_difference, np.zeros(len(figures.prob_better))]
    )


def _belief(procedure: Procedure, population: Rate | Spread, n: Array) -> tuple[Prior, Link]:
    """The model's prior on the effect. One that has none, or a flat one, is averaged over the default."""
    model = procedure.model
    if isinstance(model, Independent) or isinstance(model.prior, Flat):
        return DEFAULT_PRIOR, IDENTITY if procedure.logs else LOG
    level = np.array([population.mean])
    (fitted,) = fit(outcomes_at(population, n, level, level), model, logs=procedure.logs)
    return fitted.prior, LINKS[fitted.model.name]
