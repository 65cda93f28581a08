"""Inner integrals: one number for each node of an outer integral.

Most integrands are close to normal, and a few Gauss–Hermite nodes do. The node values show whether
they did. Integrals that fail go to a larger rule, and at last to adaptive panels.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from liftwise.inference.arrays import Array, Index, Mask, Real, every, some
from liftwise.inference.quadrature.adaptive import tabulate
from liftwise.inference.quadrature.features import Feature, in_conflict
from liftwise.inference.quadrature.mesh import mesh_for

# A jump, an edge or a pole must be this many standard deviations away for Gauss–Hermite to ignore it.
_CLEARANCE = 7.0
# Integrals per adaptive pass, which keeps its arrays in cache.
_CHUNK = 1024


class Slices(Protocol):
    """A family of integrands in v, one for each row and each value t of the outer variable."""

    @property
    def rough(self) -> bool:
        """Whether the features have marks, which only panels can honour."""

    def features(self, rows: Index, t: Array) -> Sequence[Feature]: ...

    def log_density(self, rows: Index, t: Array, v: Array) -> tuple[Array, Array | None]:
        """The log integrand and, if wanted, a value to average over it."""


class _Rule(NamedTuple):
    # Maps a cubic's coefficients to its values at the nodes, and below those to its slopes.
    powers: Array
    # Row 0 integrates. The others give the highest Hermite coefficients of the integrand over the
    # normal, each divided by the most that it may be.
    projection: Array


def _rule(size: int, limits: Sequence[float]) -> _Rule:
    """Gauss–Hermite by Golub and Welsch. The eigenvectors hold the polynomials at the nodes."""
    nodes, vectors = np.linalg.eigh(np.diag(np.sqrt(np.arange(1.0, size)), -1))
    nodes = (nodes - nodes[::-1]) / 2
    projection = vectors * vectors[0] * np.exp(nodes**2 / 2) * np.sqrt(2 * np.pi)
    powers = np.vander(nodes, 4, increasing=True)
    return _Rule(
        np.vstack([powers, np.roll(powers, 1, axis=1) * np.arange(4)]),
        np.vstack([projection[0], projection[-len(limits) :] / np.array(limits)[:, None]]),
    )


# Each rule is exact to twice the degree that it can see. The limits keep its relative error under
# 4e-7 on skewed, heavy-tailed, shifted and stretched integrands; a test holds them to that.
RULES = (_rule(5, [0.06, 0.01, 0.01, 1e-3]), _rule(12, [3e-4] * 3), _rule(32, [1e-4] * 3))


class Normal(NamedTuple):
    """Where the nodes go: v = centre + scale · (z + a z² + a² z³), with a = skew / 6.

    The cubic always increases. It turns the log of a gamma variable, which is what few events give,
    into a normal one to second order.
    """

    centre: Array
    scale: Array
    skew: Real


def integrate(slices: Slices, rows: Index, t: Array) -> tuple[Array, Array | None]:
    """The log of each integral and, with a leading axis of one, the average of the value beside it."""
    if not slices.rough:
        normal, regular = _normal_approximation(slices.features(rows, t))
        if some(regular):
            log_integral, average, passed = hermite(RULES[0], slices, rows, t, normal)
            passed &= regular
            if not every(passed):
                rows, t, regular, *flat = (
                    array.ravel() for array in np.broadcast_arrays(rows, t, regular, *normal)
                )
                _finish(slices, rows, t, Normal(*flat), regular, passed.ravel(), log_integral, average)
            return log_integral, None if average is None else average[None]
    log_integral, average = _by_panels(slices, np.broadcast_to(rows, t.shape).ravel(), t.ravel())
    return log_integral.reshape(t.shape), None if average is None else average.reshape(1, *t.shape)


def hermite(
    rule: _Rule, slices: Slices, rows: Index, t: Array, normal: Normal
) -> tuple[Array, Array | None, Mask]:
    """Apply one rule. Returns the log integrals, the averages, and which of them can be trusted."""
    size, shape = len(rule.projection[0]), t.shape
    terms = np.empty((4, *shape))
    terms[0], terms[1] = normal.centre, normal.scale
    bend = normal.skew / 6
    np.multiply(terms[1], bend, out=terms[2])
    np.multiply(terms[2], bend, out=terms[3])
    v, slope = (rule.powers @ terms.reshape(4, -1)).reshape(2, size, *shape)
    log_density, value = slices.log_density(rows, t, v)
    level = log_density[size // 2].copy()
    log_density -= level
    # Outer nodes can lie past a distant edge, where the density is NaN and counts as 0.
    density = np.exp(np.fmax(log_density, -700.0, out=log_density), out=log_density)
    density *= slope
    projected = rule.projection @ density.reshape(size, -1)
    total = projected[0].reshape(shape)
    passed = np.maximum.reduce(np.abs(projected[1:])).reshape(shape) < total
    if value is not None:
        density *= value
        value = (rule.projection[0] @ density.reshape(size, -1)).reshape(shape) / total
    return level + np.log(total), value, passed


def _normal_approximation(features: Sequence[Feature]) -> tuple[Normal, Mask]:
    """The approximation to the product of the factors, and where nothing can hide from a few nodes."""
    centre, scale, skew = features[0].centre, features[0].scale, features[0].skew
    suspects = [feature for feature in features if not feature.log_concave]
    if len(features) > 1:
        weights = [feature.scale**-2.0 for feature in features]
        centre, precision = _weighted_centre(features, weights)
        if suspects:
            # A Student-t pulls less from afar. One step of reweighting comes close to the mode.
            weights = [
                w if f.log_concave else w / (1 + w * (centre - f.centre) ** 2 / (f.df + 1))
                for f, w in zip(features, weights, strict=True)
            ]
            centre, precision = _weighted_centre(features, weights)
        scale, skew = precision**-0.5, 0.0
    reach = _CLEARANCE * scale
    regular = np.asarray(True)
    for feature in features:
        if _is_set(feature.lower):
            regular = regular & (centre - reach > feature.lower)
        if _is_set(feature.upper):
            regular = regular & (centre + reach < feature.upper)
    for feature in suspects:
        # A Student-t has poles √df scales off the real line.
        regular = regular & (feature.scale * np.sqrt(feature.df) > reach)
    if suspects and some(regular):
        regular = regular & ~in_conflict(features, centre, suspects)
    return Normal(np.asarray(centre), np.asarray(scale), skew), regular


def _weighted_centre(features: Sequence[Feature], weights: Sequence[Real]) -> tuple[Real, Real]:
    precision = sum(weights)
    return sum(
        w * feature.centre for w, feature in zip(weights, features, strict=True)
    ) / precision, precision


def _is_set(limit: float | Array) -> bool:
    return not isinstance(limit, float) or abs(limit) < np.inf


def _finish(
    slices: Slices,
    rows: Index,
    t: Array,
    normal: Normal,
    regular: Mask,
    passed: Mask,
    log_integral: Array,
    average: Array | None,
) -> None:
    """Redo, in place, the integrals that the first rule did not settle."""

    def keep(which: Index, logs: Array, averages: Array | None) -> None:
        log_integral.put(which, logs)
        if average is not None and averages is not None:
            average.put(which, averages)

    for rule in RULES[1:]:
        todo = (regular & ~passed).nonzero()[0]
        if len(todo):
            subset = Normal(*(np.take(field, todo) for field in normal))
            logs, averages, passed[todo] = hermite(rule, slices, rows[todo], t[todo], subset)
            keep(todo, logs, averages)
    todo = (~passed).nonzero()[0]
    if len(todo):
        keep(todo, *_by_panels(slices, rows[todo], t[todo]))


def _by_panels(slices: Slices, rows: Index, t: Array) -> tuple[Array, Array | None]:
    if len(rows) > _CHUNK:
        half = len(rows) // 2
        first, second = _by_panels(slices, rows[:half], t[:half]), _by_panels(slices, rows[half:], t[half:])
        averages = None if first[1] is None or second[1] is None else np.concatenate([first[1], second[1]])
        return np.concatenate([first[0], second[0]]), averages

    def integrand(which: Index, v: Array) -> tuple[Array, Array | None]:
        log_density, value = slices.log_density(rows[which], t[which], v)
        return log_density, None if value is None else value[None]

    table = tabulate(integrand, mesh_for(len(rows), slices.features(rows, t)))
    return table.log_mass, table.expect(table.carried[0]) if len(table.carried) else None
