"""The power of a design, and the search for the size or the lift that reaches one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import log, log1p, sqrt
from statistics import NormalDist

import numpy as np

from liftwise.errors import InputError
from liftwise.inference.arrays import Array
from liftwise.studies.populations import Rate, Spread
from liftwise.studies.procedure import Procedure
from liftwise.studies.simulation import look_sizes, simulate

_Z = NormalDist().inv_cdf
RUNS = 2000


@dataclass(frozen=True)
class Sizing:
    """One look under the interval rule is integrated. Anything else is simulated, always from `seed`."""

    procedure: Procedure
    population: Rate | Spread
    looks: int
    seed: int

    @property
    def simulated(self) -> bool:
        return self.looks != 1 or self.procedure.calls != "interval"

    def treated_mean(self, lift: float) -> float:
        baseline = float(self.population.mean)
        return baseline + (log1p(lift) if self.procedure.logs else lift * abs(baseline))

    def power(self, n: Array) -> Callable[[float], tuple[float, float]]:
        """From a true lift to the chance of calling it, and the share of the units used on average."""
        if not self.simulated:
            from liftwise.studies.power import boundary

            calls = boundary(self.procedure, self.population, n)
            return lambda lift: (float(calls.chance(np.array(self.treated_mean(lift)))), 1.0)

        def simulated(lift: float) -> tuple[float, float]:
            means = np.full((len(n), 1), self.population.mean)
            means[1] = self.treated_mean(lift)
            added = look_sizes(n, self.looks)
            runs = simulate(self.procedure, self.population.at(means), added, RUNS, self.seed)
            return float((runs.first_call > 0).mean()), float(runs.used.mean())

        return simulated

    def false_calls(self, n: Array) -> float | None:
        if not self.simulated or self.procedure.calls == "monitor":
            return None
        runs = simulate(self.procedure, self.population, look_sizes(n, self.looks), RUNS, self.seed)
        return float((runs.first_call != 0).mean())

    def _classical(self, power: float) -> tuple[float, float]:
        """The standard errors that a flat prior needs for this power, and how closely it is worth solving."""
        return _Z(1 - self.procedure.rule.tail) + _Z(power), 0.04 if self.simulated else 2e-4

    def size_for(self, lift: float, power: float, shares: Array) -> Array:
        errors, tolerance = self._classical(power)
        gap = abs(
            self.treated_mean(lift) - self.treated_mean(self.procedure.sign * self.procedure.rule.margin)
        )
        guess = (errors * float(self.population.sd) / gap) ** 2 * (1 / shares[0] + 1 / shares[1])
        least = max(2, self.looks) / shares.min()
        total = _solve(
            lambda total: self.power(total * shares)(lift)[0],
            power,
            guess,
            (least, 1e12),
            errors / 2,
            tolerance,
        )
        if total is None:
            raise InputError(
                f"No test of up to 1e12 units reaches a power of {power:g} for this lift. Ask for a "
                "larger lift, or widen the prior."
            )
        return np.asarray(np.ceil(total * shares))

    def lift_for(self, n: Array, power: float) -> float:
        errors, tolerance = self._classical(power)
        chance, sign, margin = self.power(n), self.procedure.sign, self.procedure.rule.margin
        scale = 1.0 if self.procedure.logs else abs(float(self.population.mean))
        guess = errors * float(self.population.sd) * sqrt(1 / n[0] + 1 / n[1]) / scale
        most = 0.9999 if sign < 0 else 1 / scale - 1 if isinstance(self.population, Rate) else 1e3
        gain = _solve(
            lambda gain: chance(sign * (margin + gain))[0],
            power,
            guess,
            (1e-12, most - margin),
            errors,
            tolerance,
        )
        if gain is None:
            raise InputError(
                f"With {n.astype(int).tolist()} units, no lift is detected with a power of {power:g}. "
                "Plan a larger test."
            )
        return sign * (margin + gain)


def _solve(
    chance: Callable[[float], float],
    wanted: float,
    guess: float,
    bounds: tuple[float, float],
    slope: float,
    tolerance: float,
) -> float | None:
    """The least x in bounds at which a rising chance reaches `wanted`, or None if there is none.

    Secant steps on the chance's normal quantile against log x, whose `slope` is roughly known, take
    three or four tries. Each try is costly, so a general root finder's ten would show.
    """
    (least, most), previous = (log(bound) for bound in bounds), None
    low, high, x = -np.inf, np.inf, min(max(log(guess), least), most)
    for _ in range(50):
        # Aim just above the wanted chance, so that any point within the tolerance reaches it.
        gap = _Z(min(max(chance(float(np.exp(x))), 1e-12), 1 - 1e-12)) - _Z(wanted) - tolerance / 2
        if abs(gap) <= tolerance / 2 or (gap > 0 and x == least):
            return float(np.exp(x))
        if gap < 0 and x == most:
            return None
        low, high = (x, high) if gap < 0 else (low, x)
        if high - low < tolerance / 4:
            break
        if previous is not None and (secant := (gap - previous[1]) / (x - previous[0])) > 0:
            slope = secant
        previous, x = (x, gap), x - min(max(gap / slope, -2), 2)
        x = min(max(x if low < x < high else (low + high) / 2, least), most)
    return float(np.exp(high))
