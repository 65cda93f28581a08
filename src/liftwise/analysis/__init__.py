"""From summaries to results: figures, checks and the decision."""

from liftwise.analysis.checks import Check
from liftwise.analysis.decision import Decision
from liftwise.analysis.distribution import Distribution
from liftwise.analysis.experiment import analyze, compare
from liftwise.analysis.many import Many, compare_many
from liftwise.analysis.metric_result import Arm, Effect, MetricResult
from liftwise.analysis.result import Result
from liftwise.analysis.sensitivity import Sensitivity

__all__ = [
    "Arm",
    "Check",
    "Decision",
    "Distribution",
    "Effect",
    "Many",
    "MetricResult",
    "Result",
    "Sensitivity",
    "analyze",
    "compare",
    "compare_many",
]
