"""One metric's result: its arms, and each treated arm's effect against the control."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import TYPE_CHECKING, Any

from liftwise import phrases
from liftwise.analysis.audit import audit
from liftwise.analysis.checks import Check, corner_checks
from liftwise.analysis.distribution import Distribution
from liftwise.analysis.figures import Figures
from liftwise.analysis.rule import Rule
from liftwise.analysis.sensitivity import Sensitivity, sensitivity
from liftwise.errors import InputError, listing, suggestion
from liftwise.inference.batch import Batch, CountsBatch
from liftwise.inference.fit import Note, fit
from liftwise.inference.models import Difference, Independent, Lift, Model
from liftwise.inference.priors import Flat, Prior
from liftwise.lazy import lazy

if TYPE_CHECKING:
    import polars

_INTERVAL = ("median", "low", "high")


class MetricResult:
    """`arms` maps names to arms, control first. `effects` maps each treated arm's name to its effect."""

    def __init__(
        self,
        name: str,
        kind: str,
        arms: Sequence[str],
        batch: Batch,
        model: Model,
        rule: Rule,
        lower_is_better: bool,
    ) -> None:
        self.name, self.kind, self.lower_is_better = name, kind, lower_is_better
        # `analyze` fills these in: what is estimated, the metric's part in the decision, and its breakdown.
        self.description = "conversion rate" if kind == "conversion" else "mean"
        self.role = "primary"
        self.parts: dict[str, MetricResult] = {}
        (fitted,) = fit(batch, model.for_arms(arms), logs=kind == "log_mean")
        self.figures = Figures(batch, fitted, rule, -1 if lower_is_better else 1)
        self.arms = {arm: Arm(arm, self.figures, index) for index, arm in enumerate(arms)}
        self.effects = {arm: Effect(arm, self, index) for index, arm in enumerate(arms[1:])}

    @property
    def model(self) -> Model:
        """The model that was used. Where a ratio means nothing, it is the difference model."""
        return self.figures.fit.model

    @property
    def prior(self) -> Prior:
        """The prior that was used, with defaults filled in and scaled to the data where they are."""
        return self.figures.fit.prior

    @property
    def sigma(self) -> Distribution | None:
        """The standard deviation that the arms share, if the model has one."""
        return None if self.model.sigma is None else Distribution(self.figures, "sigma", 0)

    def spelled_margin(self) -> str:
        """The margin as text. Without a lift it is that share of the control's mean, in the metric's unit."""
        figures = self.figures
        margin = figures.sign * figures.rule.margin
        lift = phrases.lift(margin, abs(margin))
        if figures.has_lift:
            return lift
        return (
            f"{phrases.number(margin * abs(figures.observed[0, 0]), signed=True)} ({lift} of the control's "
            "mean)"
        )

    def under(self, model: Model, batch: Batch | None = None, **rule: float) -> MetricResult:
        """This metric under another model, and optionally with other data or settings of the rule."""
        figures = self.figures
        batch = figures.batch if batch is None else batch
        changed = replace(figures.rule, **rule)
        other = MetricResult(
            self.name, self.kind, list(self.arms), batch, model, changed, self.lower_is_better
        )
        other.description, other.role = self.description, self.role
        return other

    @lazy
    def data_alone(self) -> MetricResult:
        """The same data under flat priors."""
        model, family = self.model, type(self.model)
        if isinstance(model, Independent):
            family = Lift if isinstance(self.figures.batch, CountsBatch) else Difference
        flat = family(Flat(), sigma=model.sigma)
        return self if flat == model else self.under(flat)

    @lazy
    def checks(self) -> list[Check]:
        """What the model and its priors did to this metric that a reader must know."""
        return [*corner_checks(self), *audit(self)]

    def effect(self, arm: str | None = None) -> Effect:
        """A treated arm's effect. The arm may be left out where there is only one."""
        effect: Effect = pick(self.effects, arm, "treated arm")
        return effect

    def describe(self) -> polars.DataFrame:
        """The mean, sd and quartiles of each arm, each difference and lift, and σ."""
        import polars

        rows = [("arm", arm.name, arm.posterior) for arm in self.arms.values()]
        for effect in self.effects.values():
            rows += [("difference", effect.arm, effect.difference), ("lift", effect.arm, effect.lift)]
        table = [
            {"quantity": quantity, "arm": arm, **posterior.describe()} for quantity, arm, posterior in rows
        ]
        if self.sigma is not None:
            table.append({"quantity": "sigma", "arm": None, **self.sigma.describe()})
        return polars.DataFrame(table, infer_schema_length=None).fill_nan(None)

    def to_dict(self) -> dict[str, Any]:
        model = self.model
        return {
            "name": self.name,
            "kind": self.kind,
            "role": self.role,
            "lower_is_better": self.lower_is_better,
            "margin": float(self.figures.rule.margin),
            "model": model.name,
            "prior": str(self.prior),
            "baseline_prior": model.baseline and str(model.baseline),
            "sigma_prior": model.sigma and str(model.sigma),
            "arms": [arm.to_dict() for arm in self.arms.values()],
            "effects": [effect.to_dict() for effect in self.effects.values()],
            "sigma": self.sigma and numbers(self.sigma, "mean", "sd"),
            "parts": [part.to_dict() for part in self.parts.values()],
        }

    def __repr__(self) -> str:
        return f"MetricResult({self.name!r}, effects={list(self.effects.values())})"


@dataclass(frozen=True, repr=False, eq=False)
class Arm:
    """An arm's rate or mean. With no event in any arm, only an upper bound on the rate is known."""

    name: str
    _figures: Figures
    _index: int

    @property
    def n(self) -> int:
        return int(self._figures.batch.n[self._index, 0])

    @property
    def observed(self) -> float:
        return float(self._figures.observed[self._index, 0])

    @property
    def posterior(self) -> Distribution:
        if self._index == 0:
            return Distribution(self._figures, "control", 0)
        return Distribution(self._figures, "treated", self._index - 1)

    @property
    def mean(self) -> float:
        return self.posterior.mean

    @property
    def sd(self) -> float:
        return self.posterior.sd

    @property
    def low(self) -> float:
        return self._interval[0]

    @property
    def high(self) -> float:
        return self._interval[1]

    @property
    def _interval(self) -> tuple[float, float]:
        posterior = self.posterior
        if isfinite(posterior.low) or Note.NO_EVENTS not in self._figures.fit.notes or not self.n:
            return posterior.low, posterior.high
        # The rate at which n units all fail with the probability of one tail.
        bound = 1 - self._figures.rule.tail ** (1 / self.n)
        return (0.0, bound) if self.observed == 0 else (1 - bound, 1.0)

    @property
    def prob_best(self) -> float:
        return float(self._figures.prob_best[self._index, 0])

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "n": self.n,
            **numbers(self, "observed", "mean", "sd", "low", "high", "prob_best"),
        }

    def __repr__(self) -> str:
        return f"Arm({self.name!r}, n={self.n}, observed={self.observed:.6g})"


@dataclass(frozen=True, repr=False, eq=False)
class Effect:
    """One treated arm against the control. "Better" and "loss" respect the metric's good direction."""

    arm: str
    metric: MetricResult
    _index: int

    @property
    def verdict(self) -> str:
        """better, worse, negligible or undecided."""
        return str(self.metric.figures.verdict[self._index])

    @property
    def prob_better(self) -> float:
        return float(self.metric.figures.prob_better[self._index])

    @property
    def prob_worse(self) -> float:
        return float(self.metric.figures.prob_worse[self._index])

    @property
    def prob_negligible(self) -> float:
        """The probability of a lift within ±rope."""
        return float(self.metric.figures.prob_negligible[self._index])

    @property
    def expected_loss(self) -> float:
        """What shipping this arm gives up against the control, on average, in the metric's unit."""
        return float(self.metric.figures.expected_loss[self._index])

    @property
    def log_bayes_factor(self) -> float:
        """The natural log of the evidence for the prior against no effect."""
        return float(self.metric.figures.fit.posterior.log_bayes_factor[self._index])

    @property
    def lift(self) -> Distribution:
        """θ_k / θ_0 − 1, as a fraction."""
        return Distribution(self.metric.figures, "lift", self._index)

    @property
    def difference(self) -> Distribution:
        """θ_k − θ_0."""
        return Distribution(self.metric.figures, "difference", self._index)

    @property
    def posterior(self) -> Distribution:
        """The effect on the scale of its prior: the log lift, the difference or the log odds ratio."""
        return Distribution(self.metric.figures, "effect", self._index)

    @property
    def data_alone(self) -> Effect | None:
        """This effect under flat priors, which shows what the prior did. None if no arm has an event."""
        if Note.NO_EVENTS in self.metric.figures.fit.notes:
            return None
        return self.metric.data_alone.effects[self.arm]

    @property
    def has_lift(self) -> bool:
        return self.metric.figures.has_lift

    def spelled(self) -> list[str]:
        """The interval's low end, the median and the high end as text: of the lift, if there is one."""
        shown = self.lift if self.has_lift else self.difference
        return phrases.interval(
            shown.low, shown.median, shown.high, None if self.has_lift else self.metric.kind
        )

    def sensitivity(self) -> Sensitivity:
        """The result under priors from very narrow to flat, and the widths at which the verdict changes."""
        return sensitivity(self)

    def headline(self) -> dict[str, Any]:
        """The verdict, the chance of being better and the intervals, as strict JSON."""
        intervals = {name: numbers(getattr(self, name), *_INTERVAL) for name in ("lift", "difference")}
        return {"verdict": self.verdict, **numbers(self, "prob_better"), **intervals}

    def to_dict(self) -> dict[str, Any]:
        return {
            "arm": self.arm,
            "verdict": self.verdict,
            **numbers(self, "prob_better", "prob_worse", "prob_negligible"),
            "lift": numbers(self.lift, "observed", *_INTERVAL),
            "difference": numbers(self.difference, "observed", "mean", "sd", *_INTERVAL),
            **numbers(self, "expected_loss", "log_bayes_factor"),
            "data_alone": self.data_alone and self.data_alone.headline(),
        }

    def __repr__(self) -> str:
        name, shown = ("lift", self.lift) if self.has_lift else ("difference", self.difference)
        return f"Effect({self.arm!r}, {self.verdict}, prob_better={self.prob_better:.6g}, {name}={shown})"


def numbers(holder: object, *names: str) -> dict[str, float | None]:
    """Attributes as strict JSON: None for a figure that is undefined or unbounded."""
    return {name: value if isfinite(value := getattr(holder, name)) else None for name in names}


def pick(choices: Mapping[str, Any], name: object, what: str) -> Any:
    """The named choice, or the only one."""
    if name is None and len(choices) == 1:
        return next(iter(choices.values()))
    if name is not None and str(name) in choices:
        return choices[str(name)]
    problem = (
        f"Say which {what}."
        if name is None
        else f"There is no {what} {name!r}.{suggestion(str(name), choices)}"
    )
    raise InputError(f"{problem} Choose from {listing(choices)}.")
