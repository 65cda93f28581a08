import numpy as np
import pytest
from scipy import stats

import liftwise as lw


def shown(prior, **options):
    return lw.show_prior(prior, **options).priors[0]


@pytest.mark.parametrize(
    ("prior", "ratios"),
    [
        ("beta(1,1)", [0.050, 0.500, 2.000, 20.00]),
        ("beta(10,90)", [0.424, 0.748, 1.337, 2.360]),
        ("beta(100,900)", [0.768, 0.913, 1.095, 1.302]),
        ("beta(1000,9000)", [0.920, 0.972, 1.029, 1.087]),
    ],
)
def test_the_table_of_implied_ratios(prior, ratios):
    assert np.delete(shown(prior).lifts, 2) + 1 == pytest.approx(ratios, abs=6e-4)


def test_priors_on_each_mean_and_by_arm_imply_what_draws_from_them_do():
    rng, points = np.random.default_rng(0), [0.025, 0.25, 0.5, 0.75, 0.975]
    means = rng.normal(50, 2, (2, 10**6))
    assert shown("normal(50,2)", model="independent").lifts == pytest.approx(
        np.quantile(means[1] / means[0] - 1, points), abs=1e-3
    )
    lifts = rng.beta(120, 880, 10**6) / rng.beta(1000, 9000, 10**6) - 1
    by_arm = shown("old: beta(1000,9000); new: beta(120,880)", n=[10_000, 9000])
    assert by_arm.lifts == pytest.approx(np.quantile(lifts, points), abs=2e-3)
    assert by_arm.weight == pytest.approx([0.5, 0.1])


def test_a_prior_on_the_lift_is_worth_the_units_that_halve_an_estimate():
    implied = shown("normal(0,0.02)", rate=0.1, n=45_000)
    assert (implied.worth, implied.weight) == (
        pytest.approx([45_000], rel=1e-4),
        pytest.approx([0.5], rel=1e-4),
    )
    effect = lw.compare(
        {"A": lw.Counts(4480, 45_000), "B": lw.Counts(4520, 45_000)}, model=implied.model
    ).effect()
    assert effect.posterior.median == pytest.approx(np.log(4520 / 4480) / 2, rel=0.01)


@pytest.mark.parametrize(("a", "b", "mean"), [(10, 90, 0.1095), (50, 450, 0.1080), (100, 900, 0.1067)])
def test_a_single_rate_is_updated(a, b, mean):
    update = shown(lw.Beta(a, b), data=lw.Counts(220, 2000)).update
    assert update.posterior.mean == pytest.approx(mean, abs=5e-5)
    assert (update.prior_low, update.likelihood.high) == pytest.approx(
        (stats.beta(a, b).ppf(0.025), stats.beta(221, 1781).ppf(0.975)), abs=1e-6
    )
