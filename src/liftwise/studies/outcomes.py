"""The exact chance of a call in a conversion test with two arms and one look.

The probability that the treated arm is higher rises with its successes. So for each outcome of one arm,
the calls are a tail of the other's binomial distribution, and only where that tail starts must be found.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from liftwise.inference.arrays import Array
from liftwise.inference.batch import CountsBatch
from liftwise.studies.procedure import Procedure

# Past this many outcomes of the enumerated arm, evenly spaced ones stand for their neighbours. The
# error is then the rounding of a boundary averaged over them: under 1e-5.
_MOST_OUTCOMES = 1500


def chance_called(procedure: Procedure, rate: float, n: Array, thresholds: Array) -> Array:
    """The chance that prob_better, and in a second row prob_worse, passes each threshold in an A/A test."""
    listed = int(n.argmin())
    few, many = n[listed], n[1 - listed]
    first, last = _likely(few, rate)
    outcomes = np.arange(first, last + 1, np.ceil((last - first + 1) / _MOST_OUTCOMES))
    weights = at_least(outcomes, few, rate) - at_least(outcomes + 1, few, rate)

    shape = (2, len(thresholds), len(outcomes))
    side, threshold, given = (
        np.broadcast_to(a, shape).ravel()
        for a in (np.arange(2)[:, None, None], thresholds[:, None], outcomes)
    )
    # Search along `rises` · successes, on which the score goes up.
    rises = (1 - 2 * side) * procedure.sign * (1 - 2 * listed)
    ends = rises * np.array(_likely(many, rate))[:, None]
    uncalled, called = ends.min(axis=0) - 1, ends.max(axis=0) + 1
    step = many * np.sqrt(rate * (1 - rate) * (1 / few + 1 / many))
    wanted = special.ndtri(threshold)
    guess, slope = rises * given * many / few + wanted * step, np.full(len(given), 1 / step)
    previous, previous_z = np.full((2, len(given)), np.nan)
    for attempt in range(200):
        todo = np.flatnonzero(called - uncalled > 1)
        if not len(todo):
            break
        # Secant steps on the normal quantile of the score take about three tries. Bisection is the backstop.
        halfway = (called + uncalled)[todo] / 2
        wish = (
            np.where(np.isfinite(guess[todo]), guess[todo], halfway)
            if attempt < 4 or attempt % 2
            else halfway
        )
        trial = np.clip(np.ceil(wish), uncalled[todo] + 1, called[todo] - 1)
        successes = np.array([given[todo], rises[todo] * trial + 0.0])[:: 1 - 2 * listed]
        scores = procedure.score(CountsBatch(np.broadcast_to(n[:, None], successes.shape), successes))
        score = scores[side[todo], 0, np.arange(len(todo))]
        passes = score > threshold[todo]
        called[todo[passes]], uncalled[todo[~passes]] = trial[passes], trial[~passes]
        with np.errstate(all="ignore"):
            z = special.ndtri(score)
            secant = (z - previous_z[todo]) / (trial - previous[todo])
            slope[todo] = np.where(secant > 0, secant, slope[todo])
            guess[todo] = trial + (wanted[todo] - z) / slope[todo]
        previous[todo], previous_z[todo] = trial, z
    tails = np.where(rises > 0, at_least(called, many, rate), 1 - at_least(1 - called, many, rate))
    return np.asarray(tails.reshape(shape) @ weights / weights.sum())


def at_least(successes: Array, n: float, rate: float | Array) -> Array:
    """P(Binomial(n, rate) ≥ successes), carried smoothly over fractions of a success."""
    inside = special.betainc(np.clip(successes, 1e-9, n + 1), np.maximum(n - successes + 1, 1e-9), rate)
    return np.where(successes <= 0, 1.0, np.where(successes >= n + 1, 0.0, inside))


def _likely(n: float, rate: float) -> tuple[float, float]:
    """Bounds on the successes that leave out less than 1e-8."""
    reach = 6 * np.sqrt(n * rate * (1 - rate)) + 7
    return max(0.0, np.floor(n * rate - reach)), min(n, np.ceil(n * rate + reach))
