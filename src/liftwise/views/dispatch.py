"""Which view renders which result."""

from collections.abc import Callable
from typing import Any

from liftwise.analysis import Result, Sensitivity
from liftwise.studies import BaselinePrior, Calibration, LearnedPrior, Monitoring, Plan, ShownPriors
from liftwise.views import calibration, history, monitoring, planning, priors, text

_TEXT: dict[type, Callable[[Any], str]] = {
    Result: text.result_text,
    Sensitivity: priors.sensitivity_text,
    Calibration: calibration.calibration_text,
    Plan: planning.plan_text,
    Monitoring: monitoring.monitoring_text,
    ShownPriors: priors.shown_text,
    BaselinePrior: history.baseline_text,
    LearnedPrior: history.learned_text,
}


def as_text(result: object) -> str:
    return _TEXT[type(result)](result)
