import numpy as np
import pytest
from scipy import stats

import liftwise as lw

FLAT = lw.Lift("flat")


def test_a_flat_prior_gives_the_classical_size():
    plan = lw.plan(rate=0.1, lift=0.05, power=0.9, level=0.8, model=FLAT, traffic=5000)
    assert plan.n == pytest.approx([48_347, 48_347], rel=0.001)
    assert 0.9 <= plan.power < 0.9001
    assert plan.days == 20


def test_means_and_an_uneven_split_match_the_normal_formula():
    plan = lw.plan(mean=20, sd=30, lift=-0.02, split=[3, 1], model=lw.Difference("flat"))
    total = ((stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) * 30 / 0.4) ** 2 * (4 / 3 + 4)
    assert plan.n == pytest.approx([0.75 * total, 0.25 * total], rel=0.001)


def test_size_power_and_lift_are_inverses():
    plan = lw.plan(rate=0.03, lift=0.1, power=0.85, split=[9, 1])
    assert lw.plan(rate=0.03, lift=0.1, n=plan.n).power == pytest.approx(0.85, abs=1e-4)
    assert lw.plan(rate=0.03, n=plan.n, power=0.85).lift == pytest.approx(0.1, abs=1e-4)


@pytest.mark.parametrize(
    ("rate", "lift", "options"),
    [
        (0.1, 0.1, {}),
        (0.002, 1.5, {"split": [4, 1]}),
        (0.95, 0.02, {"model": lw.Lift("normal(0,0.01)")}),
        (0.2, 0.0, {"margin": -0.05}),
        (0.2, -0.1, {"lower_is_better": True, "model": lw.Independent("beta(200,800)")}),
    ],
)
def test_the_planned_power_is_what_analysing_such_tests_gives(rate, lift, options):
    plan, rng, runs = lw.plan(rate=rate, lift=lift, **options), np.random.default_rng(0), 6000
    arms = [
        lw.Counts(rng.binomial(n, true, runs), n)
        for n, true in zip(plan.n, (rate, rate * (1 + lift)), strict=True)
    ]
    many = lw.compare_many(*arms, **{name: value for name, value in options.items() if name != "split"})
    assert (many.verdict == "better").mean() == pytest.approx(0.8, abs=4 * np.sqrt(0.16 / runs))


def test_several_arms_pay_for_the_bar_to_ship():
    two, six = (lw.plan(rate=0.1, lift=0.02, arms=arms, model=FLAT).n[0] for arms in (2, 6))
    z = stats.norm.ppf
    assert six / two == pytest.approx(((z(0.99) + z(0.8)) / (z(0.975) + z(0.8))) ** 2, rel=0.002)


def test_the_outlook_matches_a_normal_model():
    outlook = lw.plan(mean=100, sd=100, n=20_000, model=lw.Difference("normal(0,0.7)")).outlook
    rng, shrink = np.random.default_rng(0), 0.49 / 1.49
    true = rng.normal(0, 0.7, 4_000_000)
    observed = true + rng.normal(size=len(true))
    called = np.abs(observed) * np.sqrt(shrink) > stats.norm.ppf(0.975)
    assert outlook.verdict == pytest.approx(called.mean(), rel=0.05)
    assert outlook.wrong_sign == pytest.approx((true * observed < 0)[called].mean(), abs=0.003)
    wide = lw.plan(mean=100, sd=100, n=20_000, model=lw.Difference("normal(0,1.4)")).outlook
    observed, shrink = observed + true, 1.96 / 2.96
    won = observed * np.sqrt(shrink) > stats.norm.ppf(0.975)
    raw = np.median(np.where(true > 0, observed / (2 * true), np.inf)[won])
    assert (wide.observed_overstatement, wide.overstatement) == pytest.approx((raw, raw * shrink), rel=0.08)


def test_past_rows_give_the_mean_and_sd():
    values = np.random.default_rng(0).gamma(2, 5, 5000)
    typed = lw.plan(mean=values.mean(), sd=values.std(ddof=1), lift=0.03)
    assert lw.plan({"x": values}, metric="x", lift=0.03).n == pytest.approx(typed.n, abs=1)


def test_the_monitor_rule_needs_more_units_but_stops_early():
    fixed = lw.plan(rate=0.1, lift=0.1)
    watched = lw.plan(rate=0.1, lift=0.1, rule="monitor", looks=5)
    assert watched.power == pytest.approx(0.8, abs=0.02)
    assert watched.expected_n[0] < watched.n[0] > 1.2 * fixed.n[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0.1}, "Give --lift"),
        ({"rate": 0.1, "lift": 0.1, "n": 100, "power": 0.8}, "without --power"),
        ({"rate": 0.1, "lift": 0.0}, "does not beat the margin"),
        ({"rate": 0.5, "lift": 5}, "out of its range"),
        ({"rate": 0.1, "lift": 0.1, "power": 80}, "such as 0.8"),
        ({"rate": 0.9, "n": 5}, "no lift is detected"),
        ({"rate": 0.1, "lift": 1e-7}, "up to 1e12"),
    ],
)
def test_an_impossible_plan_is_explained(options, message):
    with pytest.raises(lw.InputError, match=message):
        lw.plan(**options)


def test_more_looks_never_pass_for_a_saving():
    assert lw.plan(rate=0.1, lift=0.1, n=20_000, looks=5).procedure.calls == "monitor"
    peeking = lw.plan(rate=0.1, lift=0.1, n=20_000, looks=5, rule="interval", model=FLAT)
    # Five looks at 5% call 14.2% (Armitage, McPherson and Rowe, 1969).
    assert peeking.false_calls == pytest.approx(0.142, abs=4 * np.sqrt(0.142 * 0.858 / 2000))


def test_more_arms_do_not_understate_winners():
    assert lw.plan(rate=0.1, lift=0.05, arms=4).outlook.observed_overstatement >= 1
