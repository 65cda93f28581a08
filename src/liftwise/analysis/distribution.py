"""The posterior of one quantity, as users hold it."""

from __future__ import annotations

from collections.abc import Callable
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from liftwise.analysis.figures import Estimates, Figures
from liftwise.errors import InputError
from liftwise.inference.arrays import Array, Index

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# Points evaluated at a time, which bounds the memory that a million draws take.
_CHUNK = 4096


class Distribution:
    """A posterior. `low` and `high` end its equal-tailed interval. A figure that does not exist is NaN."""

    def __init__(self, figures: Figures, quantity: str, row: int) -> None:
        self._figures, self._quantity, self._row = figures, quantity, row
        self._estimates: Estimates = getattr(figures, quantity)

    @property
    def observed(self) -> float:
        """The plain estimate of the same quantity from the data, where there is one."""
        observed = getattr(self._figures, f"observed_{self._quantity}", None)
        return nan if observed is None else float(observed[self._row])

    @property
    def low(self) -> float:
        return float(self._estimates.points[0, self._row])

    @property
    def median(self) -> float:
        return float(self._estimates.points[1, self._row])

    @property
    def high(self) -> float:
        return float(self._estimates.points[2, self._row])

    @property
    def mean(self) -> float:
        return float(self._estimates.moments[0][self._row])

    @property
    def sd(self) -> float:
        return float(self._estimates.moments[1][self._row])

    def pdf(self, x: ArrayLike) -> Any:
        """The density at x: a float for a number, an array for an array."""
        return self._apply(self._estimates.distributions.pdf, x)

    def cdf(self, x: ArrayLike) -> Any:
        """The probability of a value at or below x."""
        return self._apply(self._estimates.distributions.cdf, x)

    def quantile(self, q: ArrayLike) -> Any:
        """The value below which a share q of the posterior lies."""
        shares = np.asarray(q, dtype=float)
        if not ((shares >= 0) & (shares <= 1)).all():
            raise InputError(f"A quantile takes fractions from 0 to 1, such as 0.975; got {q!r}.")
        return self._apply(self._estimates.distributions.quantile, shares)

    def draws(self, count: int, seed: int | np.random.Generator = 0) -> Array:
        """Independent draws, the same for the same seed.

        They are of this quantity alone: draws of two arms cannot be subtracted to get their difference.
        """
        return np.asarray(self.quantile(np.random.default_rng(seed).random(count)))

    def describe(self) -> dict[str, float]:
        """The mean, the standard deviation and the quartiles."""
        quartiles = self.quantile([0.25, 0.5, 0.75]).tolist()
        return {"mean": self.mean, "sd": self.sd, **dict(zip(("25%", "50%", "75%"), quartiles, strict=True))}

    def _apply(self, function: Callable[[Index, Array], Array], argument: ArrayLike) -> Any:
        values = np.asarray(argument, dtype=float)
        flat, result = values.ravel(), np.empty(values.size)
        for start in range(0, values.size, _CHUNK):
            part = flat[start : start + _CHUNK]
            result[start : start + _CHUNK] = function(np.full(len(part), self._row), part)
        return result.reshape(values.shape) if values.ndim else float(result[0])

    def __repr__(self) -> str:
        return f"Distribution(median={self.median:.6g}, low={self.low:.6g}, high={self.high:.6g})"
