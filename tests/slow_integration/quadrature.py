"""Adaptive composite Gauss-Legendre quadrature of functions given by their logarithm."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre
from scipy.optimize import brentq

ZERO = -1e300  # Stands for log(0), so that differences of logs stay defined.
CHUNK = 2000  # Panels evaluated at once.


@cache
def gauss(order):
    """Nodes and weights on [−1, 1], and the matrix from values there to Legendre coefficients."""
    nodes, weights = legendre.leggauss(order)
    return nodes, weights, np.linalg.inv(legendre.legvander(nodes, order - 1)).T


def nodes_of(a, b, order):
    return (a + b)[:, None] / 2 + (b - a)[:, None] / 2 * gauss(order)[0]


def weights_of(a, b, order):
    return (b - a)[:, None] / 2 * gauss(order)[1]


def finite(logs):
    return np.where(np.isfinite(logs), np.maximum(logs, ZERO), ZERO)


def graded_mesh(features, low, high):
    """Edges from `low` to `high` that close in geometrically on each (centre, scale)."""
    centre, scale = np.array(features).T
    edges = [low]
    while edges[-1] < high:
        ahead = centre - edges[-1]
        step = np.maximum(2.5 * scale, np.where(ahead > 0, 0.8 * ahead, -4 * ahead)).min()
        edges.append(min(high, edges[-1] + max(step, 1e-12 * abs(edges[-1]))))
    return np.array(edges)


def _measure(log_f, row, a, b, order):
    """Each panel's log mass, log error and log values.

    The error is that of the interpolating polynomial, far above that of the integral. It includes
    the misfit just inside both ends, which reveals a peak that lies between an end and a node.
    """
    _, weights, to_series = gauss(order)
    width = b - a
    inset_a, inset_b = (np.minimum(1e-9 * width, np.where(x == 0, np.inf, 1e-10 * abs(x))) for x in (a, b))
    logs = finite(log_f(row, np.column_stack([nodes_of(a, b, order), a + inset_a, b - inset_b])))
    top = logs.max(axis=1)
    values = np.exp(np.maximum(logs - top[:, None], -600))
    series = values[:, :order] @ to_series
    ends = series @ legendre.legvander([-1, 1], order - 1).T
    error = abs(series[:, -2:]).sum(axis=1) + abs(ends - values[:, order:]).sum(axis=1) / 4
    error = np.where(error < 1e-13 * abs(top), 0, error)  # Rounding in the logs; splitting cannot help.
    scale = top + np.log(width)
    return scale + np.log(values[:, :order] @ weights / 2), scale + np.log(error), logs[:, :order]


def _cut(a, b):
    """Where to split: the middle, or the geometric middle of a panel that spans decades."""
    wide = (a * b > 0) & (np.maximum(a / b, b / a) > 8)
    middle = np.where(a * b == 0, (a + b) / 4, (a + b) / 2)
    return np.where(wide, np.sign(a) * np.sqrt(abs(a * b)), middle)


@dataclass
class Panels:
    """The outcome of many integrals: the log of each, and the panels that they ended with."""

    log_total: np.ndarray
    row: np.ndarray
    a: np.ndarray
    b: np.ndarray
    logs: np.ndarray


def integrate(log_f, knots, low, high, order, tolerance):
    """Integrate exp(log_f(row, x)) from `low` to `high`, once for each row of `knots`.

    Panels start at the knots (NaN is ignored) and are split until each one's error is below
    `tolerance` times its row's integral.
    """
    count = len(knots)
    edges = np.column_stack([np.full(count, low), np.nan_to_num(knots, nan=low), np.full(count, high)])
    edges = np.sort(np.clip(edges, low, high), axis=1)
    row, column = np.nonzero(np.diff(edges, axis=1) > 0)
    new = row, edges[row, column], edges[row, column + 1]
    state, logs, made = None, [], 0
    for _ in range(200):
        size = len(new[0])
        parts = [_measure(log_f, *(x[i : i + CHUNK] for x in new), order) for i in range(0, size, CHUNK)]
        logs += [part[2] for part in parts]
        fresh = [*new, *(np.concatenate([part[j] for part in parts]) for j in (0, 1)), made + np.arange(size)]
        made += size
        state = fresh if state is None else [np.concatenate(pair) for pair in zip(state, fresh, strict=True)]
        row, a, b, mass, error, index = state
        top = np.full(count, ZERO)
        np.maximum.at(top, row, mass)
        total = top + np.log(np.bincount(row, np.exp(mass - top[row]), count))
        split = (error - total[row] > np.log(tolerance)) & (b - a > 1e-11 * np.maximum(abs(a), abs(b)))
        split &= (np.bincount(row, minlength=count) < 500)[row]
        if not split.any():
            break
        cut = _cut(a[split], b[split])
        new = np.tile(row[split], 2), np.concatenate([a[split], cut]), np.concatenate([cut, b[split]])
        state = [x[~split] for x in state]
    return Panels(total, row, a, b, np.concatenate(logs)[index])


def _piecewise(edges, series, x):
    """Evaluate one Legendre series per panel; also return the panel of each x."""
    x = np.clip(x, edges[0], edges[-1])
    i = np.clip(np.searchsorted(edges, x) - 1, 0, len(series) - 1)
    local = (2 * x - edges[i] - edges[i + 1]) / (edges[i + 1] - edges[i])
    return legendre.legval(local, series.T[:, i], tensor=False), i


class Distribution:
    """The normalised density that one row of `Panels` describes."""

    def __init__(self, panels, row=0):
        mine = np.flatnonzero(panels.row == row)
        mine = mine[np.argsort(panels.a[mine])]
        a, b, order = panels.a[mine], panels.b[mine], panels.logs.shape[1]
        self.log_total = float(panels.log_total[row])
        self.edges = np.append(a, b[-1])
        density = np.exp(panels.logs[mine] - self.log_total)
        self.nodes, self.mass = nodes_of(a, b, order), weights_of(a, b, order) * density
        self._series = density @ gauss(order)[2]
        self._partial = legendre.legint(self._series, lbnd=-1, axis=1) * (b - a)[:, None] / 2
        self._below = np.append(0, np.cumsum(self.mass.sum(axis=1)))

    def pdf(self, x):
        return np.where(
            (x < self.edges[0]) | (x > self.edges[-1]), 0, _piecewise(self.edges, self._series, x)[0]
        )

    def cdf(self, x):
        partial, i = _piecewise(self.edges, self._partial, x)
        return self._below[i] + partial

    def quantile(self, p):
        i = min(np.searchsorted(self._below, p), len(self.edges) - 1) - 1
        a, b = self.edges[i : i + 2]
        if self.cdf(a) >= p or self.cdf(b) <= p:
            return float(a if self.cdf(a) >= p else b)
        return brentq(lambda x: self.cdf(x) - p, a, b, xtol=1e-14 * (b - a))


class Table:
    """A piecewise polynomial copy of a smooth, costly log-function; log(0) outside its edges."""

    def __init__(self, log_f, edges, order):
        a, b, top, done = edges[:-1], edges[1:], ZERO, []
        for depth in range(13):
            x = nodes_of(a, b, order)
            logs = finite(log_f(x.ravel())).reshape(x.shape)
            series, highest = logs @ gauss(order)[2], logs.max(axis=1)
            top = max(top, highest.max())
            rough = abs(series[:, -2:]).sum(axis=1) > 1e-9 + 1e-11 * abs(highest)
            split = rough & (highest > top - 1e5) & (depth < 12)
            series[rough & (highest <= top - 1e5)] = np.eye(order)[0] * ZERO
            done.append((a[~split], series[~split]))
            if not split.any():
                break
            middle = (a + b)[split] / 2
            a, b = np.concatenate([a[split], middle]), np.concatenate([middle, b[split]])
        starts, series = (np.concatenate(x) for x in zip(*done, strict=True))
        self.edges, self._series = np.append(np.sort(starts), edges[-1]), series[np.argsort(starts)]

    def __call__(self, x):
        inside = (x >= self.edges[0]) & (x <= self.edges[-1])
        result = np.full(x.shape, ZERO)
        result[inside] = _piecewise(self.edges, self._series, x[inside])[0]
        return result
