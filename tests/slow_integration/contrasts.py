"""Changes of variables from two arms' coordinates (t0, t1) to (v, w).

v is the quantity whose density is wanted and w is integrated out. Each class gives `value`, v from
(t0, t1); `pair`, (t0, t1, log Jacobian) from (v, w); and `knots`, the w at which either arm meets
one of its own knots.
"""

import numpy as np

from .densities import Point, coordinate


def _side_by_side(v, *blocks):
    return np.hstack([np.broadcast_to(x, (len(v), np.shape(x)[-1])) for x in blocks])


class Shift:
    """v = t1 − t0, and w is the coordinate of the arm `anchor`."""

    def __init__(self, anchor):
        self.anchor = anchor

    def value(self, t0, t1):
        return t1 - t0

    def pair(self, v, w):
        return (w - v, w, 0.0) if self.anchor else (w, w + v, 0.0)

    def knots(self, v, knots0, knots1):
        return _side_by_side(v, knots0 + v, knots1) if self.anchor else _side_by_side(v, knots0, knots1 - v)


class _Ordered:
    """A contrast written in terms of the smaller and the larger arm, a `gap` = |v| apart."""

    def value(self, t0, t1):
        return Point(self.space, t1).on(self.scale) - Point(self.space, t0).on(self.scale)

    def pair(self, v, w):
        small, large, log_jacobian = self.ordered_pair(abs(v), w)
        return np.where(v > 0, small, large), np.where(v > 0, large, small), log_jacobian

    def knots(self, v, knots0, knots1):
        p0, p1, gap = Point(self.space, knots0), Point(self.space, knots1), abs(v)
        first = np.where(v > 0, self.at_small(gap, p0), self.at_large(gap, p0))
        return np.hstack([first, np.where(v > 0, self.at_large(gap, p1), self.at_small(gap, p1))])


class RateRatio(_Ordered):
    """v = log(θ1 / θ0), and w is the logit of the larger rate."""

    space, scale = "rate", "lift"

    def ordered_pair(self, gap, w):
        log = Point("rate", w).log - gap
        log_rest = np.log(-np.expm1(log))
        return log - log_rest, w, -log_rest

    def at_small(self, gap, point):
        return coordinate("rate", "lift", point.log + gap)

    def at_large(self, gap, point):
        return point.t


class RateDifference(_Ordered):
    """v = θ1 − θ0, and w is the logit of the smaller rate's share of its range, 1 − |v|."""

    space, scale = "rate", "difference"

    def ordered_pair(self, gap, w):
        share, log_room = Point("rate", w), np.log1p(-gap)
        log_small, log_large_rest = log_room + share.log, log_room + share.log_rest
        log_large = np.log(gap + np.exp(np.maximum(log_small, -600)))
        log_small_rest = np.log(gap + np.exp(np.maximum(log_large_rest, -600)))
        return log_small - log_small_rest, log_large - log_large_rest, -log_room - log_small_rest - log_large

    def at_small(self, gap, point):
        return point.log - np.log(np.exp(point.log_rest) - gap)

    def at_large(self, gap, point):
        return np.log(point.theta - gap) - point.log_rest


class PositiveDifference(_Ordered):
    """v = θ1 − θ0, and w is the log of the smaller mean."""

    space, scale = "positive", "difference"

    def ordered_pair(self, gap, w):
        large = np.logaddexp(w, np.log(gap))
        return w, large, -large

    def at_small(self, gap, point):
        return point.t

    def at_large(self, gap, point):
        return np.log(point.theta - gap)


def baseline_where(model, effect, scale, v):
    """The θ0 at which the model's effect is `effect` while the contrast on another scale is v."""
    match model, scale:
        case "lift", "difference":
            return v / np.expm1(effect)
        case "difference", "lift":
            return effect / np.expm1(v)
        case "logodds", "lift":
            return np.expm1(effect - v) / np.expm1(effect)
    root = np.sqrt((1 - v) ** 2 - 4 * v / np.expm1(effect))
    return np.hstack([(1 - v - root) / 2, (1 - v + root) / 2])
