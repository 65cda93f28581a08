"""A plan's power at other sizes."""

from __future__ import annotations

import numpy as np

from liftwise.studies.plan import Plan
from liftwise.studies.sizing import Sizing

_MULTIPLES = (0.05, 0.1, 0.17, 0.25, 0.35, 0.45, 0.55, 0.7, 0.85, 1.0, 1.2, 1.4, 1.7, 2.0)
# Each simulated point costs thousands of tests.
_SIMULATED_MULTIPLES = (0.25, 0.5, 1.0, 1.5, 2.0)
# Smaller arms are slow to solve, and nobody would plan them instead.
_FEWEST = 20


def power_curve(plan: Plan) -> list[tuple[int, float]]:
    """The units over all arms, and the power for the plan's lift, at up to twice the planned size."""
    study, curve = Sizing(plan.procedure, plan.population, plan.looks, 0), {sum(plan.n): plan.power}
    for multiple in _SIMULATED_MULTIPLES if study.simulated else _MULTIPLES:
        n = np.ceil(multiple * np.array(plan.n))
        if n.min() >= max(min(_FEWEST, *plan.n), plan.looks) and int(n.sum()) not in curve:
            curve[int(n.sum())] = study.power(n)(plan.lift)[0]
    return sorted(curve.items())
