import numpy as np
import pytest
from scipy import special

from liftwise.inference.quadrature import inner

SIZE = 20_000


class Integrand:
    def __init__(self, log):
        self.log = log

    def log_density(self, rows, t, v):
        return self.log(v), None


def log_of_beta(rng):
    k, f = 10 ** rng.uniform(0, 4, SIZE), 10 ** rng.uniform(1, 6, SIZE)
    scale = np.sqrt(f / (k * (k + f)))
    exact = special.betaln(k, f + 1) + k * np.log1p(f / k) + f * np.log1p(k / f)
    skew = -k * (k + f) * (2 * k + f) / f**2 * scale**3
    return lambda u: k * u + f * np.log1p(-k / f * np.expm1(u)), exact, scale, skew, 0.0


def beta(rng):
    k, f = 10 ** rng.uniform(1.7, 5, (2, SIZE))
    rate = k / (k + f)
    exact = special.betaln(k + 1, f + 1) - k * np.log(rate) - f * np.log1p(-rate)
    return (
        lambda u: k * np.log1p(u / rate) + f * np.log1p(-u / (1 - rate)),
        exact,
        np.sqrt(k * f / (k + f) ** 3),
        0.0,
        1.0,
    )


def student(rng):
    df = 10 ** rng.uniform(1.7, 5, SIZE)
    return (
        lambda u: -(df + 1) / 2 * np.log1p(u * u / df),
        np.log(df) / 2 + special.betaln(0.5, df / 2),
        1.0,
        0.0,
        1.0,
    )


@pytest.mark.parametrize("rule", inner.RULES, ids=lambda rule: f"{len(rule.projection[0])} nodes")
@pytest.mark.parametrize("family", [log_of_beta, beta, student])
def test_a_hermite_rule_passes_only_what_it_gets_right(rule, family):
    rng = np.random.default_rng(0)
    log, exact, scale, skew, misplaced = family(rng)
    shift, stretch = misplaced * 10 ** rng.uniform(-3, 0.3, (2, SIZE)) * rng.choice([-1, 0, 1], (2, SIZE))
    normal = inner.Normal(scale * shift, scale * np.exp(stretch / 2), skew)
    with np.errstate(all="ignore"):
        found, _, passed = inner.hermite(rule, Integrand(log), None, np.zeros(SIZE), normal)
    assert passed.mean() > 0.05
    assert np.abs(found - exact)[passed].max() < 4e-7
