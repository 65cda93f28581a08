"""Adaptive panels: split and extend a mesh until it resolves each density."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from liftwise.inference.arrays import Array, Index, Mask, quiet
from liftwise.inference.quadrature import lobatto
from liftwise.inference.quadrature.mesh import Axis, Mesh
from liftwise.inference.quadrature.table import Table

# Takes the density of each panel and its nodes (nodes × panels). Returns the log density, which may
# have a leading axis of components that share the mesh, and any values to carry along at the nodes.
Integrand = Callable[[Index, Array], tuple[Array, Array | None]]

# Bound on a panel's highest coefficients, as a share of the whole mass. The error of a probability is
# a tenth of this at a kink, and far less where the density is smooth.
_TOLERANCE = 1e-6
# Bound on the mass beyond the outermost panels.
_TAIL_MASS = 1e-8
# Thirds reach the resolution of a double in 34 rounds, at the edge of a singular prior.
_MOST_ROUNDS = 60
# Rounding noise never resolves. Past this many extra panels for one density, splitting only chases it.
_MOST_EXTRA_PANELS = 400
_THIRDS = np.array([[1.0], [2.0]]) / 3


class _Panels(NamedTuple):
    """Evaluated panels, along the last axis. The density in y is `values` · exp(`peak`)."""

    row: Index
    left: Array
    right: Array
    peak: Array
    values: Array
    carried: Array

    def select(self, which: Index) -> _Panels:
        return _Panels(*(field.take(which, axis=-1) for field in self))


@quiet
def tabulate(integrand: Integrand, mesh: Mesh, *, resolve_carried: bool = False) -> Table:
    """Integrate one density per row of the mesh. Each is refined on its own evidence alone.

    With `resolve_carried`, the carried values are resolved too, to the same absolute error wherever
    the density has mass.
    """
    axis = mesh.axis
    panels = _evaluate(integrand, mesh)
    log_mass = np.empty((*panels.peak.shape[:-1], len(axis.centre)))
    most_panels = _MOST_EXTRA_PANELS
    finished: list[_Panels] = []
    for rounds_left in range(_MOST_ROUNDS, -1, -1):
        is_first = np.ones(len(panels.row) + 1, dtype=bool)
        is_first[1:-1] = panels.row[1:] != panels.row[:-1]
        bounds = is_first.nonzero()[0]
        first, last, count = bounds[:-1], bounds[1:] - 1, bounds[1:] - bounds[:-1]
        rows = panels.row[first]

        top = np.maximum.reduceat(panels.peak, first, axis=-1)
        half = (panels.right - panels.left) / 2
        factor = np.exp(panels.peak - top.repeat(count, axis=-1)) * half
        mass = (lobatto.WEIGHTS @ panels.values) * factor
        total = np.add.reduceat(mass, first, axis=-1)
        log_mass[..., rows] = top + np.log(total)
        total = np.maximum(total, 1e-300).repeat(count, axis=-1)
        factor /= total

        error = np.abs(lobatto.TAIL @ panels.values).sum(axis=-2) * factor
        if resolve_carried:
            error = np.fmax(error, np.abs(lobatto.TAIL @ panels.carried).sum(-2).max(0) * mass / total)
        split = _any_component(error > _TOLERANCE)
        # The density at an end, held for a quarter of the span, overstates the mass of any tail.
        span = panels.right[last] - panels.left[first]
        height, least = factor / half, 4 * _TAIL_MASS / span
        down = _any_component(panels.values[..., 0, first] * height[..., first] > least)
        up = _any_component(panels.values[..., -1, last] * height[..., last] > least)

        # From here on, `peak` holds the factor that normalises each panel.
        normalised = panels._replace(peak=factor)
        if not rounds_left or not (split.any() or down.any() or up.any()):
            finished.append(normalised)
            break
        if rounds_left == _MOST_ROUNDS:
            most_panels += count.max()
        split &= (half > 1e-15 * np.abs(panels.left)) & (count < most_panels).repeat(count)
        down &= panels.left[first] > axis.lower[rows]
        up &= panels.right[last] < axis.upper[rows]
        goes_on = (np.logical_or.reduceat(split, first) | down | up).repeat(count)
        finished.append(normalised.select((~goes_on).nonzero()[0]))
        if not goes_on.any():
            break
        pieces = [
            *_thirds(panels, split),
            _beyond(axis, rows[down], panels.left[first[down]], -span[down]),
            _beyond(axis, rows[up], panels.right[last[up]], span[up]),
        ]
        row, left, right = (np.concatenate(field) for field in zip(*pieces, strict=True))
        fresh = _evaluate(integrand, Mesh(axis, row, left, right))
        panels = _in_order([panels.select((goes_on & ~split).nonzero()[0]), fresh])

    done = finished[0] if len(finished) == 1 else _in_order(finished)
    density = done.values * done.peak[..., None, :]
    return Table(Mesh(axis, done.row, done.left, done.right), density, done.carried, log_mass)


def _evaluate(integrand: Integrand, mesh: Mesh) -> _Panels:
    axis, row, left, right = mesh
    sinh = np.sinh((right + left) / 2 + (right - left) / 2 * lobatto.NODES)
    scale = axis.scale[row]
    log_density, carried = integrand(row, axis.centre[row] + scale * sinh)
    # NaN and +∞ arise only on or past the edge of a support.
    log_density = np.where(log_density < np.inf, log_density, -np.inf)
    peak = np.maximum(log_density.max(axis=-2), -1e300)
    log_density -= peak[..., None, :]
    values = np.exp(log_density, out=log_density)
    values *= np.sqrt(1 + sinh * sinh)
    if carried is None:
        carried = np.empty((0, *sinh.shape))
    return _Panels(row, left, right, peak + np.log(scale), values, carried)


def _any_component(flags: Mask) -> Mask:
    return flags if flags.ndim == 1 else np.asarray(flags.any(axis=0))


def _thirds(panels: _Panels, split: Mask) -> list[tuple[NDArray[Any], ...]]:
    row, left, right = panels.row[split], panels.left[split], panels.right[split]
    one, two = left + (right - left) * _THIRDS
    return [(row, left, one), (row, one, two), (row, two, right)]


def _beyond(axis: Axis, rows: Index, end: Array, step: Array) -> tuple[NDArray[Any], ...]:
    """A panel outside `end` that doubles the span, so that a far mode is reached in few rounds."""
    other = np.minimum(np.maximum(end + step, axis.lower[rows]), axis.upper[rows])
    return rows, np.minimum(end, other), np.maximum(end, other)


def _in_order(parts: Sequence[_Panels]) -> _Panels:
    panels = _Panels(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))
    return panels.select(np.lexsort((panels.left, panels.row)))
