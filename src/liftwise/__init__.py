"""Bayesian A/B test analysis, with the prior on the effect and exact posteriors."""

from liftwise.analysis.checks import Check
from liftwise.analysis.decision import Decision
from liftwise.analysis.distribution import Distribution
from liftwise.analysis.experiment import analyze, compare
from liftwise.analysis.many import Many, compare_many
from liftwise.analysis.metric_result import Arm, Effect, MetricResult
from liftwise.analysis.result import Result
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
from liftwise.metrics import Conversion, LogMean, Mean, Metric

__version__ = "0.1.0"

__all__ = [
    "Arm",
    "Beta",
    "Cauchy",
    "Check",
    "Conversion",
    "Counts",
    "Decision",
    "Difference",
    "Distribution",
    "Effect",
    "Flat",
    "Gamma",
    "Independent",
    "InputError",
    "InverseGamma",
    "Lift",
    "LogMean",
    "LogOdds",
    "Many",
    "Mean",
    "Metric",
    "MetricResult",
    "Model",
    "Moments",
    "Normal",
    "Prior",
    "Result",
    "StudentT",
    "Uniform",
    "analyze",
    "compare",
    "compare_many",
    "demo_data",
]
