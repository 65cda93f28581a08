"""The reported figures, read from the marginals."""

import numpy as np

from .densities import Point
from .posterior import Posterior, SharedSigma
from .quadrature import Distribution, Table, nodes_of, weights_of

POINTS = {"low": 0.025, "median": 0.5, "high": 0.975}


def solve(case: dict, resolution: int = 2) -> dict:
    """Every figure of one case; None for one that is undefined, infinite or ruled by far tails.

    A case has `arms` ([k, n] or [n, mean, sd] each), `model`, `prior`, and optionally `baseline`
    and `sigma`. Each panel has 12 nodes per unit of `resolution`. `evidence_gap` is a self-check:
    the spread of the log evidence over the marginals, which are integrated separately.
    """
    with np.errstate(all="ignore"):
        return _two_arms(case, resolution) if len(case["arms"]) == 2 else _many_arms(case, resolution)


def _quantiles(marginal):
    return {name: marginal.quantile(p) for name, p in POINTS.items()}


def _expect(marginal, values):
    terms = np.where(marginal.mass > 0, marginal.mass * values, 0)
    return None if abs(terms[marginal.far]).sum() > 1e-7 * abs(terms).sum() else float(terms.sum())


def _moments(marginal, values):
    # Centred first, so that the test of the tails does not depend on the origin.
    centre = values.flat[marginal.mass.argmax()]
    shift = _expect(marginal, values - centre)
    if shift is None:
        return {"mean": None, "sd": None}
    variance = _expect(marginal, (values - centre - shift) ** 2)
    return {"mean": float(centre + shift), "sd": None if variance is None else variance**0.5}


def _above_zero(marginal):
    return float(marginal.mass[marginal.nodes > 0].sum())


def _loss(difference):
    return _expect(difference, np.maximum(-difference.nodes, 0))


def _gap(marginals):
    return float(np.ptp([marginal.log_total for marginal in marginals]))


def _arm(space, marginal):
    ends = {name: float(Point(space, marginal.quantile(POINTS[name])).theta) for name in ("low", "high")}
    return _moments(marginal, Point(space, marginal.nodes).theta) | ends


def _sigma(case, resolution, log_evidence):
    moments = []
    for power in (1, 2):
        weighted = SharedSigma(case, resolution, power).arm(0)
        moments.append(
            None if _expect(weighted, 1) is None else float(np.exp(weighted.log_total - log_evidence))
        )
    return {"mean": moments[0], "sd": None if None in moments else (moments[1] - moments[0] ** 2) ** 0.5}


def _two_arms(case, resolution):
    posterior = (SharedSigma if case.get("sigma") else Posterior)(case, resolution)
    scales = {"difference", posterior.scale} | (set() if posterior.space == "real" else {"lift"})
    contrasts = {scale: posterior.contrast(scale) for scale in scales}
    arms = [posterior.arm(k) for k in (0, 1)]
    effect, difference, lift = contrasts[posterior.scale], contrasts["difference"], contrasts.get("lift")
    testable = not (posterior.independent or posterior.prior.flat)
    result = {
        "prob_better": _above_zero(effect),
        "lift": lift and _quantiles(lift),
        "difference": _quantiles(difference) | _moments(difference, difference.nodes),
        "prob_negligible": lift and float(lift.cdf(np.log(1.01)) - lift.cdf(np.log(0.99))),
        "expected_loss": _loss(difference),
        "log_bayes_factor": effect.log_total - posterior.null().log_total if testable else None,
        "arms": [_arm(posterior.space, arm) for arm in arms],
        "sigma": _sigma(case, resolution, arms[0].log_total) if case.get("sigma") else None,
        "evidence_gap": _gap([*contrasts.values(), *arms]),
    }
    if posterior.scale == "logodds":
        result["effect"] = _quantiles(effect)
    return result


def _chances_of_best(marginals, floor, order):
    """For independent variables, the chance that each is the largest and above `floor`."""
    edges = np.unique(np.maximum(np.concatenate([m.edges for m in marginals]), floor))
    x, weights = nodes_of(edges[:-1], edges[1:], order), weights_of(edges[:-1], edges[1:], order)
    below = np.array([m.cdf(x) for m in marginals])
    return [(weights * m.pdf(x) * np.delete(below, k, 0).prod(axis=0)).sum() for k, m in enumerate(marginals)]


def _prob_best(pairs, control):
    """Average over the baseline, given which the treatments are independent."""
    used = control.mass > 1e-13
    t0, total = control.nodes[used], np.zeros(len(pairs) + 1)
    given = [pair.treatment_given(t0) for pair in pairs]
    for row, mass in enumerate(control.mass[used]):
        treatments = [Distribution(panels, row) for panels in given]
        total[0] += mass * np.prod([treatment.cdf(t0[row]) for treatment in treatments])
        total[1:] += mass * np.array(_chances_of_best(treatments, t0[row], pairs[0].order))
    return total


def _many_arms(case, resolution):
    if case.get("sigma"):
        raise ValueError("a shared sigma is integrated for two arms only")
    pairs = [Posterior(case, resolution, k) for k in range(1, len(case["arms"]))]
    first = pairs[0]
    if first.independent:
        best = _chances_of_best([first.arm(0), *(pair.arm(1) for pair in pairs)], -np.inf, first.order)
        effects = [_effect(pair, None) for pair in pairs]
    else:
        control = _baseline(pairs)
        best, effects = _prob_best(pairs, control), []
        for k, pair in enumerate(pairs):
            rest = pairs[:k] + pairs[k + 1 :]
            null = _baseline(rest, tied=pair)
            # The other treatments' factor is tabulated wherever the baseline has mass.
            edges = control.edges
            held = np.flatnonzero(control.mass.sum(axis=1) > 1e-18)
            table = Table(lambda t, rest=rest: _log_factors(rest, t), edges[held[0] : held[-1] + 2], 12)
            effects.append(_effect(Posterior(case, resolution, k + 1, table), null, control))
    gap = max(abs(sum(best) - 1), *(effect.pop("evidence_gap") for effect in effects))
    return {"prob_best": [max(float(p), 0.0) for p in best], "effects": effects, "evidence_gap": float(gap)}


def _log_factors(pairs, t0):
    return sum(pair.treatment_given(t0).log_total for pair in pairs)


def _baseline(pairs, tied=None):
    """The baseline's distribution with the effects of `pairs` free and that of `tied` at zero."""
    first = tied or pairs[0]

    def log_density(t):
        point = Point(first.space, t)
        own = tied.log_null(t) if tied else first.log_arm_prior(point) + first.arms[0].log_likelihood(point)
        return own + _log_factors(pairs, t)

    # The chance of being best changes quickly as the baseline passes a well-measured treatment.
    breaks = np.concatenate([first.ends[0], *(pair.arms[1].knots for pair in pairs)])
    return first.outer(log_density, lambda t0, _: t0, breaks)


def _effect(posterior, null, control=None):
    contrasts = {scale: posterior.contrast(scale) for scale in {"difference", posterior.scale}}
    effect = contrasts[posterior.scale]
    return {
        "prob_better": _above_zero(effect),
        "effect": _quantiles(effect),
        "expected_loss": _loss(contrasts["difference"]),
        "log_bayes_factor": effect.log_total - null.log_total if null and not posterior.prior.flat else None,
        "evidence_gap": _gap([*contrasts.values(), control or effect]),
    }
