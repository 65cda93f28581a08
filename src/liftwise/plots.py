"""Plots of results. Each takes an optional `ax` and returns the Matplotlib axes that it drew on."""

from liftwise.views.plots.densities import arms, histogram, posterior, updates
from liftwise.views.plots.intervals import implied_lifts, intervals, sensitivity
from liftwise.views.plots.studies import calibration, over_time, power, shrinkage

__all__ = [
    "arms",
    "calibration",
    "histogram",
    "implied_lifts",
    "intervals",
    "over_time",
    "posterior",
    "power",
    "sensitivity",
    "shrinkage",
    "updates",
]
