"""A stand-in for a costly integrand whose log is close to a polynomial.

What the data say about an effect is far smoother in its log than the posterior is, which has the
prior's spike in it. So one panel's worth of inner integrals usually serves all the panels.
"""

from __future__ import annotations

import numpy as np

from liftwise.inference.arrays import Array, Index
from liftwise.inference.quadrature import lobatto
from liftwise.inference.quadrature.adaptive import Integrand

# Bound on the highest coefficients of the log. It is several times the relative error of the density.
_TOLERANCE = 5e-7


def interpolated(integrand: Integrand, low: Array, high: Array) -> Integrand:
    """Interpolate each row between its bounds. Outside them, or if that is not exact enough, evaluate.

    Carried values are held to the same tolerance, as a share of their change from end to end.
    """
    middle, half = (high + low) / 2, (high - low) / 2
    # A lone row is passed as a plain number, which NumPy broadcasts in half the time of an array of one.
    log_density, carried = integrand(np.arange(len(low)).squeeze()[()], middle + half * lobatto.NODES)
    values = log_density[None] if carried is None else np.concatenate([log_density[None], carried])
    roughness = lobatto.roughness(values)
    # Where the log runs to millions, rounding alone spoils the polynomial.
    exact = roughness[0] + 1e-11 * np.maximum.reduce(np.abs(log_density)) < _TOLERANCE
    for size, value in zip(roughness[1:], values[1:], strict=True):
        exact &= size < _TOLERANCE * np.abs(value[-1] - value[0])
    powers = lobatto.powers(values).swapaxes(0, 1)[:, :, None]

    def stand_in(rows: Index, t: Array) -> tuple[Array, Array | None]:
        position = (t - middle[rows]) / half[rows]
        result = lobatto.polynomial(powers.take(rows, axis=-1), position[None])
        direct = (~(exact[rows] & (np.maximum(-position[0], position[-1]) <= 1))).nonzero()[0]
        if len(direct):
            result[0][:, direct], extra = integrand(rows[direct], t.take(direct, axis=1))
            if extra is not None:
                result[1:, :, direct] = extra
        return result[0], None if carried is None else result[1:]

    return stand_in
