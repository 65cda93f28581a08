"""The chance that a test of a given size calls its first treated arm, by quadrature over its outcomes.

For a few outcomes of the control, the engine finds the treated arm's mean at which the call begins.
The chance of a call at any true lift then follows from that boundary, with no more use of the engine.
Further arms are held at the baseline.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from liftwise.inference.arrays import Array
from liftwise.inference.batch import Batch
from liftwise.studies.outcomes import at_least
from liftwise.studies.populations import Rate, Spread
from liftwise.studies.procedure import Procedure

_NODES = 7


@dataclass(frozen=True)
class Boundary:
    """For control outcomes of `weights`: a call is a treated mean past `means`, upwards if `rises` is 1."""

    population: Rate | Spread
    n: Array
    rises: int
    means: Array
    weights: Array

    def chance(self, treated_mean: Array) -> Array:
        """The chance of the call, for each true mean of the treated arm."""
        units, true = self.n[1], treated_mean[..., None]
        if isinstance(self.population, Rate):
            # Half a success makes a boundary between counts into the first count past it, on average.
            above = at_least(self.means * units + 0.5, units, true.clip(0.0, 1.0))
        else:
            above = special.ndtr((true - self.means) * np.sqrt(units) / self.population.sd)
        return np.asarray((above if self.rises > 0 else 1 - above) @ self.weights)


def outcomes_at(population: Rate | Spread, n: Array, control: Array, treated: Array) -> Batch:
    rest = np.full((len(n) - 2, len(treated)), population.mean)
    return population.observed(n[:, None], np.vstack([control, treated, rest]))


def difference_error(population: Rate | Spread, n: Array) -> float:
    return float(population.sd * np.sqrt(1 / n[0] + 1 / n[1]))


def boundary(procedure: Procedure, population: Rate | Spread, n: Array, side: int = 0) -> Boundary:
    """Where the first treated arm starts to ship (side 0), or to be called worse (side 1)."""
    rule = procedure.rule
    wanted = special.ndtri(1 - rule.tail if side else rule.bar_to_ship(len(n) - 1))
    control, weights = _control_outcomes(population, n[0])
    rises, error = procedure.sign * (1 - 2 * side), difference_error(population, n)
    start = control + procedure.sign * rule.margin * np.abs(control)
    # The search is in x, the treated mean's distance from `start` in standard errors, towards the call.
    low, high = np.full(len(control), -1e6), np.full(len(control), 1e6)
    if isinstance(population, Rate):
        low, high = np.sort(rises * (np.array([[0.0], [1.0]]) - start) / error, axis=0)
    limit, x = high, np.clip(np.full(len(control), wanted), low, high)
    for _ in range(60):
        # Two points a hair apart give Newton's method its slope in the same call.
        trial = np.concatenate([x, x - 0.01])
        treated = np.tile(start, 2) + rises * error * trial
        score = procedure.score(outcomes_at(population, n, np.tile(control, 2), treated))[side, 0]
        z, behind = special.ndtri(score.clip(1e-15, 1 - 1e-15)).reshape(2, -1)
        low, high = np.where(z < wanted, x, low), np.where(z < wanted, high, x)
        step = np.clip((wanted - z) / np.maximum((z - behind) / 0.01, 1e-9), -1 - np.abs(x), 1 + np.abs(x))
        newton = (x + step >= low) & (x + step <= high)
        x = np.where(newton, x + step, (low + high) / 2)
        if ((newton & (np.abs(step) < 0.02)) | (high - low < 1e-4)).all():
            break
    # Where even the most extreme outcome makes no call, the boundary lies beyond all outcomes.
    x = np.where(limit - x < 1e-3, x + 1e9, x)
    return Boundary(population, n, rises, start + rises * error * x, weights)


def _control_outcomes(population: Rate | Spread, n: float) -> tuple[Array, Array]:
    """A Gauss rule for the control's mean: Krawtchouk's for a binomial, Hermite's for a normal."""
    order = np.arange(min(_NODES, n + 1) if isinstance(population, Rate) else _NODES)
    diagonal, beside = np.zeros(len(order)), np.sqrt(order[1:])
    if isinstance(population, Rate):
        diagonal = order * (1 - 2 * population.mean) / (population.sd * np.sqrt(n))
        beside = beside * np.sqrt(1 - order[:-1] / n)
    nodes, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, -1))
    return population.mean + nodes * population.sd / np.sqrt(n), vectors[0] ** 2
