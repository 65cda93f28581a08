"""Which view renders which result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from liftwise.analysis import Result, Sensitivity
from liftwise.analysis.each import Experiments
from liftwise.errors import InputError
from liftwise.studies import BaselinePrior, Calibration, LearnedPrior, Monitoring, Plan, ShownPriors
from liftwise.views import calibration, groups, history, monitoring, planning, priors, text

if TYPE_CHECKING:
    from liftwise.views.pages.blocks import Page

_TEXT: dict[type, Callable[[Any], str]] = {
    Result: text.result_text,
    Experiments: groups.experiments_text,
    Sensitivity: priors.sensitivity_text,
    Calibration: calibration.calibration_text,
    Plan: planning.plan_text,
    Monitoring: monitoring.monitoring_text,
    ShownPriors: priors.shown_text,
    BaselinePrior: history.baseline_text,
    LearnedPrior: history.learned_text,
}

# From a result's `to_dict` to the rows of its table, for results that have no `to_frame` of their own.
_RECORDS: dict[type, Callable[[dict[str, Any]], list[dict[str, Any]]]] = {
    Sensitivity: lambda d: [{"metric": d["metric"], "arm": d["arm"], **each} for each in d["variants"]],
    Calibration: lambda d: [d],
    Plan: lambda d: [d],
    Monitoring: lambda d: [
        {"metric": d["metric"], "time": look["time"], "units": sum(look["n"]), "stop": look["stop"], **effect}
        for look in d["looks"]
        for effect in look["effects"]
    ],
    ShownPriors: lambda d: d["priors"],
    BaselinePrior: lambda d: [
        {"recommended": each is d["recommended"], **each} for each in [*d["recipes"], d["recommended"]]
    ],
}


def as_text(result: object) -> str:
    return _TEXT[type(result)](result)


def as_records(result: Any) -> list[dict[str, Any]]:
    return _RECORDS[type(result)](result.to_dict())


def as_page(result: object, course: Monitoring | None = None) -> Page:
    from liftwise.analysis.many import Many
    from liftwise.views.pages import batches, experiment, priors, studies

    pages: dict[type, Callable[[Any], Page]] = {
        Result: experiment.result_page,
        Many: batches.many_page,
        Experiments: batches.experiments_page,
        Sensitivity: priors.sensitivity_page,
        Calibration: studies.calibration_page,
        Plan: studies.plan_page,
        Monitoring: studies.monitoring_page,
        ShownPriors: priors.shown_page,
        BaselinePrior: priors.baseline_page,
        LearnedPrior: priors.learned_page,
    }
    page = pages[type(result)](result)
    if course is None:
        return page
    if not isinstance(course, Monitoring):
        raise InputError(f"The course must be the result of lw.monitor; got a {type(course).__name__}.")
    return replace(page, details=lambda: [*page.details(), studies.course_section(course)])
