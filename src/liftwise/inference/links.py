"""The scales on which an effect is a plain difference.

The engine never holds θ itself. It holds an offset u, on the link's scale, from an anchor near the
arm's own estimate. So means of 1e9 and 1e9 + 0.2, or billions of trials, lose no precision.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from liftwise.inference.arrays import Array, Real


def softplus(x: Real) -> Array:
    """log(1 + eˣ) without overflow. Several times quicker than `np.logaddexp`, which is not vectorised."""
    return np.asarray(np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x))))


class Link(ABC):
    """Maps between an offset u and θ, where link(θ) = link(anchor) + u."""

    def __reduce__(self) -> str:
        """There is one of each link, and it is told by identity, so it pickles by name."""
        return type(self).__name__.upper()

    @abstractmethod
    def rise(self, anchor: Real, u: Real) -> Array:
        """θ − anchor."""

    @abstractmethod
    def offset(self, anchor: Real, rise: Real) -> Array:
        """The inverse of `rise`. It is infinite where θ is out of range."""

    @abstractmethod
    def log_slope(self, anchor: Real, u: Array) -> Array:
        """log dθ/du."""

    @abstractmethod
    def gap(self, anchor: Real, u: Array, effect: Array) -> Array:
        """θ(u + effect) − θ(u)."""

    def value(self, anchor: Real, u: Array) -> Array:
        """θ."""
        return anchor + self.rise(anchor, u)


class Identity(Link):
    def rise(self, anchor: Real, u: Real) -> Array:
        return np.asarray(u)

    def offset(self, anchor: Real, rise: Real) -> Array:
        return np.asarray(rise)

    def log_slope(self, anchor: Real, u: Array) -> Array:
        return np.zeros_like(u)

    def gap(self, anchor: Real, u: Array, effect: Array) -> Array:
        return np.broadcast_to(effect, u.shape)


class Positive(Link):
    """A link for positive θ, whose tails can reach values too small for a double."""

    @abstractmethod
    def log_value(self, anchor: Real, u: Real) -> Array:
        """log θ."""

    def value(self, anchor: Real, u: Array) -> Array:
        return np.exp(self.log_value(anchor, u))


class Log(Positive):
    def rise(self, anchor: Real, u: Real) -> Array:
        return np.asarray(anchor * np.expm1(u))

    def offset(self, anchor: Real, rise: Real) -> Array:
        return np.asarray(np.log1p(np.maximum(rise / anchor, -1.0)))

    def log_value(self, anchor: Real, u: Real) -> Array:
        return np.asarray(np.log(anchor) + u)

    def log_slope(self, anchor: Real, u: Array) -> Array:
        return self.log_value(anchor, u)

    def gap(self, anchor: Real, u: Array, effect: Array) -> Array:
        # Taken from the larger θ, which stays finite however large the effect is.
        share = np.copysign(anchor * np.expm1(-np.abs(effect)), effect)
        return np.asarray(np.exp(u + np.maximum(effect, 0.0)) * share)


class Logit(Positive):
    def rise(self, anchor: Real, u: Real) -> Array:
        return self.gap(anchor, np.zeros(()), np.asarray(u))

    def offset(self, anchor: Real, rise: Real) -> Array:
        return LOG.offset(anchor, rise) - LOG.offset(1 - anchor, -rise)

    def log_value(self, anchor: Real, u: Real) -> Array:
        return -softplus(np.log((1 - anchor) / anchor) - u)

    def log_slope(self, anchor: Real, u: Array) -> Array:
        return self.log_value(anchor, u) + self.log_value(1 - anchor, -u)

    def gap(self, anchor: Real, u: Array, effect: Array) -> Array:
        # θ_high − θ_low = θ_high (1 − θ_low) (1 − exp(−|effect|))
        log_high = self.log_value(anchor, u + np.maximum(effect, 0.0))
        log_not_low = self.log_value(1 - anchor, -u - np.minimum(effect, 0.0))
        return np.asarray(np.exp(log_high + log_not_low) * np.copysign(np.expm1(-np.abs(effect)), effect))


IDENTITY, LOG, LOGIT = Identity(), Log(), Logit()
# By the name of the model whose effect is a difference on that scale.
LINKS: dict[str, Link] = {"lift": LOG, "difference": IDENTITY, "logodds": LOGIT}
