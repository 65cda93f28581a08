"""A whole decision procedure: the model and rule that `analyze` runs, and when a look makes a call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from liftwise.analysis.figures import Figures
from liftwise.analysis.many import read_in_chunks
from liftwise.analysis.rule import Rule
from liftwise.errors import InputError, listing
from liftwise.inference.arrays import Array, quiet
from liftwise.inference.batch import Batch
from liftwise.inference.models import Independent, Model
from liftwise.inference.priors import Flat
from liftwise.metrics import Metric

RULES = ("interval", "monitor", "loss")
# The default expected loss to accept, as a share of the control's mean.
DEFAULT_LOSS = 0.001


@dataclass(frozen=True)
class Procedure:
    """`calls` names the rule that turns one look into a call of better or worse.

    - interval: the verdict of `analyze`. Its error rate holds for one look.
    - monitor: that verdict, and a Bayes factor of at least 1 / (1 − level) for each treated arm. With no
      real effect the Bayes factor is a martingale of mean 1, so by Ville's inequality it ever gets
      there with probability at most 1 − level.
    - loss: the likelier choice, once its expected loss is below `loss` times the control's mean.
    """

    model: Model
    rule: Rule
    calls: str = "interval"
    loss: float = DEFAULT_LOSS
    sign: int = 1
    logs: bool = False

    def __post_init__(self) -> None:
        if self.calls not in RULES:
            raise InputError(f"There is no rule {self.calls!r}. Choose from {listing(RULES)}.")
        if not 0 < self.loss < 1:
            raise InputError(
                f"The loss must be a fraction of the control's mean, such as 0.001; got {self.loss!r}."
            )
        if self.calls == "monitor" and (
            isinstance(self.model, Independent) or isinstance(self.model.prior, Flat)
        ):
            raise InputError(
                "The monitor rule rests on the Bayes factor, which needs a proper prior on the effect. "
                "Leave out --model and --prior, or use --rule interval to see how the plain rule fares."
            )
        if self.calls != "interval" and self.rule.margin:
            raise InputError(
                f"The {self.calls} rule weighs an arm against no effect, so it takes no margin. Leave "
                "the margin out."
            )

    def to_dict(self) -> dict[str, Any]:
        model, rule = self.model, self.rule
        priors = {"prior": model.prior, "baseline_prior": model.baseline, "sigma_prior": model.sigma}
        return {
            "rule": self.calls,
            "level": float(rule.level),
            "margin": float(rule.margin),
            "loss": self.loss if self.calls == "loss" else None,
            "model": model.name,
            **{name: prior and str(prior) for name, prior in priors.items()},
        }

    def threshold(self, treated_arms: int) -> float:
        """The score above which a look makes a call."""
        if self.calls == "monitor":
            return log(treated_arms / (1 - self.rule.level))
        return -self.loss if self.calls == "loss" else 1 - self.rule.tail

    @quiet
    def scores(self, figures: Figures) -> Array:
        """For each pair: how near it is to a call of better, and of worse, and whether it is nil."""
        chances = np.array([figures.prob_better, figures.prob_worse])
        nil = np.zeros(chances.shape[1])
        if self.calls == "monitor":
            evidence = figures.fit.posterior.log_bayes_factor
            chances = np.where(self.rule.calls(chances), evidence, -np.inf)
            # As much evidence for no effect as a call needs for one, and an interval inside the rope.
            if (against := evidence < log(1 - self.rule.level)).any():
                nil = against & (figures.verdict == "negligible")
        elif self.calls == "loss":
            losses = np.array([figures.expected_loss, figures.fit.posterior.expected_loss(-self.sign)])
            # A difference of logs is relative already.
            size = 1.0 if self.logs else np.tile(np.abs(figures.observed[0]), len(figures.observed) - 1)
            chances = np.where(losses < losses[::-1], -losses / size, -np.inf)
        return np.vstack([np.fmax(chances, -np.inf), nil])

    def read(self, batch: Batch, **figures: Callable[[Figures], NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Run the engine. Each figure's last axis, over pairs, becomes treated arms × experiments."""
        treated = len(batch.n) - 1

        def read(each: Figures) -> Mapping[str, NDArray[Any]]:
            found = {name: figure(each) for name, figure in figures.items()}
            return {name: values.reshape(*values.shape[:-1], treated, -1) for name, values in found.items()}

        if len(self.model.arm_priors(treated + 1)) != treated + 1:
            raise InputError(
                f"There are {treated + 1} arms, so give {treated + 1} priors by arm, the control's first."
            )
        return read_in_chunks(batch, self.model, self.rule, self.sign, read, logs=self.logs)

    def score(self, batch: Batch) -> Array:
        """`scores` for a whole batch: 3 × treated arms × experiments."""
        return self.read(batch, scores=self.scores)["scores"]


def for_metric(procedure: Procedure, metric: Metric) -> Procedure:
    """The procedure with what a metric says of itself: its model, its good direction and its scale."""
    sign = -1 if metric.lower_is_better else procedure.sign
    return replace(
        procedure, model=metric.model or procedure.model, sign=sign, logs=metric.kind == "log_mean"
    )
