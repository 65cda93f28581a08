"""Bayesian A/B test analysis, with the prior on the effect and exact posteriors."""

from liftwise import analysis, metrics
from liftwise.analysis import *
from liftwise.demo import demo_data
from liftwise.errors import InputError
from liftwise.inference.models import Difference, Independent, Lift, LogOdds, Model
from liftwise.inference.priors import (
    Beta,
    Cauchy,
    Flat,
    Gamma,
    InverseGamma,
    Normal,
    Prior,
    StudentT,
    Uniform,
)
from liftwise.inference.summaries import Counts, Moments
from liftwise.metrics import *

__version__ = "0.1.0"

__all__ = [
    "Beta",
    "Cauchy",
    "Counts",
    "Difference",
    "Flat",
    "Gamma",
    "Independent",
    "InputError",
    "InverseGamma",
    "Lift",
    "LogOdds",
    "Model",
    "Moments",
    "Normal",
    "Prior",
    "StudentT",
    "Uniform",
    "demo_data",
]
__all__ += analysis.__all__
__all__ += metrics.__all__
