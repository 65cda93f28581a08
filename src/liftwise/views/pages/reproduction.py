"""Python that gives a result's figures again from its summaries, without the data."""

from __future__ import annotations

from math import isfinite, isnan
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from liftwise.analysis.metric_result import MetricResult
    from liftwise.analysis.result import Result


def reproduction(result: Result) -> str:
    calls = [call for metric in result.metrics.values() if (call := _call(metric))]
    return "\n\n".join(["import liftwise as lw", *calls]) if calls else ""


def _bound(arm: dict[str, float]) -> str:
    return "0" if arm["minimum"] >= 0 else f"{min(arm['mean'], 0) - arm['sd'] * arm['n'] ** 0.5:.6g}"


def _call(metric: MetricResult) -> str:
    """`compare` takes no means of logs, and no arm without a spread."""
    columns = {name: values[:, 0].tolist() for name, values in metric.figures.batch._asdict().items()}
    if metric.figures.fit.logs or not all(map(isfinite, columns.get("sd", []))) or 0 in columns["n"]:
        return ""
    arms = []
    for index, name in enumerate(metric.arms):
        own = {field: values[index] for field, values in columns.items()}
        if "successes" in own:
            summary = f"Counts({own['successes']:.0f}, {own['n']:.0f})"
        else:
            # The smallest value is one unit's own, and only its sign is used.
            bound = "" if isnan(own["minimum"]) else f", minimum={_bound(own)}"
            summary = f"Moments({own['n']:.0f}, {own['mean']:.12g}, {own['sd']:.12g}{bound})"
        arms.append(f"    {name!r}: lw.{summary},\n")
    model, rule = metric.model, metric.figures.rule
    priors = {"prior": model.prior, "baseline": model.baseline, "sigma": model.sigma}
    given = ", ".join(f"{name}={str(prior)!r}" for name, prior in priors.items() if prior)
    settings = [f"model=lw.{type(model).__name__}({given})"]
    settings += [f"{name}={float(x)!r}" for name, x in vars(rule).items() if x != getattr(type(rule), name)]
    settings += ["lower_is_better=True"] * metric.lower_is_better
    return f"# {metric.name!r}\nlw.compare({{\n{''.join(arms)}}}, {', '.join(settings)})"
