"""The result of one experiment."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from liftwise.analysis.checks import Check
from liftwise.analysis.decision import Decision, decide
from liftwise.analysis.metric_result import Effect, MetricResult, pick
from liftwise.analysis.rule import Rule
from liftwise.display import Displayed
from liftwise.lazy import lazy
from liftwise.records import leaves

if TYPE_CHECKING:
    import polars

    from liftwise.analysis.impact import Impact
    from liftwise.analysis.segments import Segments

SCHEMA = 1


class Result(Displayed):
    """`metrics` maps names to results, the primary metric first. Figures are computed when first read."""

    def __init__(
        self,
        metrics: Sequence[MetricResult],
        rule: Rule,
        data_checks: Sequence[Check] | Callable[[], Sequence[Check]] = (),
        segments: Sequence[Segments] = (),
        impacts: Sequence[Impact] = (),
    ) -> None:
        self.segments, self.impacts = list(segments), list(impacts)
        self.metrics = {metric.name: metric for metric in metrics}
        self.control = next(iter(metrics[0].arms))
        self.rule, self._data_checks = rule, data_checks

    @property
    def level(self) -> float:
        return self.rule.level

    def metric(self, name: str | None = None) -> MetricResult:
        """One metric's result. The name may be left out where there is only one."""
        metric: MetricResult = pick(self.metrics, name, "metric")
        return metric

    def effect(self, metric: str | None = None, arm: str | None = None) -> Effect:
        """One arm's effect on one metric. Either may be left out where there is only one."""
        if (
            arm is None
            and metric not in self.metrics
            and len(self.metrics) == 1
            and metric in self.metric().effects
        ):
            metric, arm = None, metric
        return self.metric(metric).effect(arm)

    @lazy
    def checks(self) -> list[Check]:
        return [
            *(self._data_checks() if callable(self._data_checks) else self._data_checks),
            *(check for metric in self.metrics.values() for check in metric.checks),
        ]

    @lazy
    def decision(self) -> Decision:
        return decide(list(self.metrics.values()), self.checks, self.rule)

    def to_dict(self) -> dict[str, Any]:
        """Every figure, as plain values that strict JSON can hold."""
        return {
            "schema": SCHEMA,
            "control": self.control,
            "level": float(self.rule.level),
            "rope": float(self.rule.rope),
            "metrics": [metric.to_dict() for metric in self.metrics.values()],
            "segments": [each.to_dict() for each in self.segments],
            "impacts": [each.to_dict() for each in self.impacts],
            "checks": [asdict(check) for check in self.checks],
            "decision": asdict(self.decision),
        }

    def to_frame(self) -> polars.DataFrame:
        """A Polars table with one row for each metric and treated arm."""
        import polars

        rows = [
            {"metric": metric.name, **dict(leaves(effect.to_dict()))}
            for metric in self.metrics.values()
            for effect in metric.effects.values()
        ]
        frame = polars.DataFrame(rows, infer_schema_length=None).drop("data_alone", strict=False)
        return frame.cast({polars.Null: polars.Float64})
