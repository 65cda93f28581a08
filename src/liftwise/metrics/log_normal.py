"""The arithmetic mean of amounts whose logs are normal, with or without zeros."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log
from typing import TYPE_CHECKING

import numpy as np

from liftwise.inference.arrays import Array, quiet
from liftwise.inference.summaries import Moments
from liftwise.metrics.base import FEW_EVENTS, Finding, Metric, Refusal, few_events
from liftwise.metrics.sums import Sum, Sums, derive, negative, where

if TYPE_CHECKING:
    from narwhals import Expr

# A misfit is reported when it is beyond doubt and large enough to matter. The Jarque–Bera statistic
# has a longer tail in small samples than its χ² limit, so its bar is set at a nominal 1e-6.
_BEYOND_DOUBT = -2 * log(1e-6)
_SKEWNESS, _KURTOSIS = 0.1, 0.25


def _log_of_positive(amount: Expr) -> Expr:
    return where(amount > 0, amount).log()


@dataclass(frozen=True)
class LogNormal(Metric):
    """The mean p · exp(μ + σ²/2), where a share p of values are above 0 and their logs are normal(μ, σ).

    Each arm has its own p, μ and σ. Where the shape holds, the interval is narrower than `Revenue`'s.
    """

    kind = "lognormal"

    @property
    def description(self) -> str:
        return "log-normal mean"

    def refusals(self) -> list[Refusal]:
        remedy = (
            "A log-normal metric needs values of 0 or more. "
            "With refunds, analyse the plain mean: --revenue or Revenue(...)."
        )
        return [Refusal(self.column, derive(negative, self.cell), remedy)]

    def sums(self) -> dict[str, Sum]:
        logs = derive(_log_of_positive, self.cell)
        return {
            "n": Sum("count", self.cell),
            "buyers": Sum("count", logs),
            "mu": Sum("mean", logs),
            "variance": Sum("var", logs),
        }

    @quiet
    def summary(self, sums: Sums) -> Moments:
        """With k buyers, the log of the mean has variance (1 − p)/k + σ²/k + σ⁴/(2(k − 1)).

        The engine adds half of that to the log of a mean, to remove the bias of a log. μ + σ²/2 has no
        such bias, so its part is taken off here, which also makes the mean itself nearly unbiased.
        """
        n, k = sums["n"], sums["buyers"]
        variance = np.where(k > 1, sums["variance"], 0.0)
        of_logs = variance / k + variance**2 / (2 * np.maximum(k - 1, 1))
        # Where σ is barely known, the correction could be of any size. It is held to the term it corrects.
        mean = k / n * np.exp(sums["mu"] + (variance - np.minimum(of_logs, variance)) / 2)
        sd = mean * np.sqrt(n * ((1 - k / n) / k + of_logs))
        return Moments(n, np.where(k > 0, mean, 0.0), np.where(k > 0, sd, 0.0), np.zeros_like(mean))

    def diagnostics(self) -> dict[str, Sum]:
        logs = derive(_log_of_positive, self.cell)
        powers = {f"power {power}": Sum("mean", derive(pow, logs, power)) for power in (3, 4)}
        return powers | {"plain mean": Sum("mean", self.cell)}

    def findings(self, sums: Sums, arms: Sequence[str]) -> Iterator[Finding]:
        yield from few_events(sums["buyers"], arms, "values above 0", 3 * FEW_EVENTS)
        skewness, kurtosis, misfit = _shape(sums)
        arm = int(misfit.argmax())
        if misfit[arm] > _BEYOND_DOUBT:
            fitted = np.asarray(self.summary(sums).mean)[arm]
            message = (
                f"The values are not log-normal: in {arms[arm]!r} their logs have skewness "
                f"{skewness[arm]:.2f} and excess kurtosis {kurtosis[arm]:.2f}, where both should be 0. The "
                f"fitted mean is {fitted:,.4g} and the plain mean {sums['plain mean'][arm]:,.4g}. Use "
                "--revenue or Revenue(...), which assumes no shape."
            )
            yield Finding("lognormal_fit", "warning", message)


@quiet
def _shape(sums: Sums) -> tuple[Array, Array, Array]:
    """The skewness S and excess kurtosis K of the logs, and k (S² + K²/4) / 6 where either matters."""
    k, mu, cubes = sums["buyers"], sums["mu"], sums["power 3"]
    second = sums["variance"] * (k - 1) / k
    third = cubes - 3 * mu * second - mu**3
    fourth = sums["power 4"] - 4 * mu * third - 6 * mu**2 * second - mu**4
    skewness, kurtosis = third / second**1.5, fourth / second**2 - 3
    # With next to no spread these differences are rounding, and the shape cannot move the mean.
    matters = ((abs(skewness) > _SKEWNESS) | (abs(kurtosis) > _KURTOSIS)) & (second > 1e-3)
    return skewness, kurtosis, np.where(matters, k * (skewness**2 + kurtosis**2 / 4) / 6, 0.0)
