"""How one effect's result changes with the width of its prior."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import pairwise
from math import isfinite, isnan, sqrt
from typing import TYPE_CHECKING, Any

from liftwise.display import Displayed
from liftwise.errors import InputError
from liftwise.inference.priors import Flat, Prior

if TYPE_CHECKING:
    from liftwise.analysis.metric_result import Effect, MetricResult

# Multiples of the chosen prior's width.
_WIDTHS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


@dataclass(frozen=True)
class Variant:
    """The effect under a prior `width` times as wide as the chosen one. The width is infinite for flat."""

    width: float
    prior: Prior
    effect: Effect


@dataclass(frozen=True)
class Change:
    """The verdict is `narrower` just below this width, and `wider` just above it."""

    width: float
    prior: str
    narrower: str
    wider: str


@dataclass(frozen=True, repr=False)
class Sensitivity(Displayed):
    """`variants` run from very narrow to flat. `changes` are the widths at which the verdict changes."""

    effect: Effect
    variants: list[Variant]
    changes: list[Change]

    def to_dict(self) -> dict[str, Any]:
        variants = [
            {
                "width": each.width if isfinite(each.width) else None,
                "prior": str(each.prior),
                **each.effect.headline(),
            }
            for each in self.variants
        ]
        names = {"metric": self.effect.metric.name, "arm": self.effect.arm}
        return {**names, "variants": variants, "changes": [asdict(change) for change in self.changes]}


def widened(metric: MetricResult, width: float) -> MetricResult | None:
    """The metric with its prior `width` times as wide, or flat for an infinite width. None if there is none.

    A flat prior has no width, so the model's default prior is widened instead, if it has a proper one.
    """
    family, others = type(metric.model), {"baseline": metric.model.baseline, "sigma": metric.model.sigma}
    prior = metric.under(family(**others)).prior if isinstance(metric.prior, Flat) else metric.prior
    if isinstance(prior, Flat) or isnan(next(iter(metric.effects.values())).prob_better):
        return None
    try:
        return metric.under(family(prior.widened(width) if isfinite(width) else Flat(), **others))
    except InputError:
        # A Beta cannot be widened without end, and a prior off centre may come to exclude 0.
        return None


def sensitivity(effect: Effect) -> Sensitivity:
    def under(width: float) -> Variant:
        varied = widened(effect.metric, width) or effect.metric
        return Variant(width, varied.prior, varied.effects[effect.arm])

    variants = [each for each in map(under, _WIDTHS) if each.effect is not effect]
    changes = []
    for narrow, wide in pairwise(variants):
        while narrow.effect.verdict != wide.effect.verdict:
            below, above = narrow, wide
            while above.width > 1.005 * below.width:
                middle = under(sqrt(below.width * above.width))
                below, above = (
                    (middle, above) if middle.effect.verdict == below.effect.verdict else (below, middle)
                )
            changes.append(Change(above.width, str(above.prior), below.effect.verdict, above.effect.verdict))
            narrow = above
    return Sensitivity(effect, [*variants, under(float("inf"))], changes)
