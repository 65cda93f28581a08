"""How one effect's result changes with the width of its prior."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from itertools import pairwise
from math import isfinite, isnan, sqrt
from typing import TYPE_CHECKING, Any

from liftwise.display import Displayed
from liftwise.errors import InputError
from liftwise.inference.models import Independent
from liftwise.inference.priors import Flat, Prior

if TYPE_CHECKING:
    from liftwise.analysis.metric_result import Effect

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


def sensitivity(effect: Effect) -> Sensitivity:
    """A flat prior has no width, so the default prior's is varied instead."""
    metric, model = effect.metric, effect.metric.model
    chosen = metric.prior
    if isinstance(chosen, Flat) and not isinstance(model, Independent):
        chosen = metric.under(type(model)(baseline=model.baseline, sigma=model.sigma)).prior

    def under(width: float, prior: Prior) -> Variant:
        varied = metric.under(type(model)(prior, baseline=model.baseline, sigma=model.sigma))
        return Variant(width, prior, varied.effects[effect.arm])

    variants = []
    for width in () if isinstance(chosen, Flat) or isnan(effect.prob_better) else _WIDTHS:
        try:
            variants.append(under(width, chosen.widened(width)))
        except InputError:
            # A Beta cannot be widened without end, and a prior off centre may come to exclude 0.
            continue
    changes = []
    for narrow, wide in pairwise(variants):
        while narrow.effect.verdict != wide.effect.verdict:
            below, above = narrow, wide
            while above.width > 1.005 * below.width:
                width = sqrt(below.width * above.width)
                middle = under(width, chosen.widened(width))
                below, above = (
                    (middle, above) if middle.effect.verdict == below.effect.verdict else (below, middle)
                )
            changes.append(Change(above.width, str(above.prior), below.effect.verdict, above.effect.verdict))
            narrow = above
    return Sensitivity(effect, [*variants, under(float("inf"), Flat())], changes)
