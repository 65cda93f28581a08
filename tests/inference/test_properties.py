"""What must hold on any input."""

import numpy as np
import pytest
from helpers import compare
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import liftwise as lw

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)

sizes = st.integers(0, 9).flatmap(lambda power: st.integers(10**power, 10 ** (power + 1)))
counts = sizes.flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
moments = st.tuples(sizes.map(lambda n: n + 1), st.floats(-50, 100), st.floats(0.01, 100))
pairs = st.tuples(counts, counts) | st.tuples(moments, moments)
models = st.sampled_from(
    [lw.Lift(), lw.Lift("normal(0,0.2)"), lw.Lift("flat"), lw.Difference(), lw.Independent()]
)


@quick
@given(pairs, models)
def test_swapped_arms_mirror(arms, model):
    one, other = compare(*arms, model=model).effect(), compare(*arms[::-1], model=model).effect()
    assert one.prob_better == pytest.approx(other.prob_worse, abs=1e-7)
    width = one.posterior.high - one.posterior.low
    assert one.posterior.low == pytest.approx(-other.posterior.high, abs=1e-4 * width)
    assert one.log_bayes_factor == pytest.approx(other.log_bayes_factor, rel=1e-9, abs=1e-6, nan_ok=True)


@quick
@given(counts | moments, models)
def test_identical_arms_tie_exactly(arm, model):
    assert compare(arm, arm, model=model).effect().prob_better == 0.5


@quick
@given(moments, moments, models, st.sampled_from([1e-9, 0.01, 100, 1e12]))
def test_the_unit_does_not_matter(a, b, model, factor):
    if model == lw.Lift("normal(0,0.2)"):
        model = lw.Lift("t(3,0,0.2)")
    one = compare(a, b, model=model).effect()
    other = compare(*[(n, mean * factor, sd * factor) for n, mean, sd in (a, b)], model=model).effect()
    assert (other.prob_better, other.prob_negligible) == pytest.approx(
        (one.prob_better, one.prob_negligible), abs=1e-6
    )
    assert other.lift.median == pytest.approx(one.lift.median, rel=1e-5, abs=1e-6, nan_ok=True)
    width = one.difference.high - one.difference.low
    assert other.difference.low / factor == pytest.approx(one.difference.low, abs=1e-4 * width)


@quick
@given(pairs, models, st.sampled_from([0.5, 0.8, 0.95, 0.999]))
def test_the_verdict_agrees_with_the_interval(arms, model, level):
    effect = compare(*arms, model=model, level=level).effect()
    shown = effect.lift if effect.has_lift else effect.difference
    assert shown.low <= shown.median <= shown.high
    assert (effect.verdict == "better", effect.verdict == "worse") == (shown.low > 0, shown.high < 0)


@settings(quick, max_examples=15)
@given(
    st.lists(st.tuples(st.integers(1, 60), st.integers(100, 400)), min_size=3, max_size=7),
    models,
    st.booleans(),
)
def test_chances_to_be_best_sum_to_one_and_respect_the_pairs(arms, model, lower):
    metric = compare(*arms, model=model, lower_is_better=lower).metric()
    control, *treated = [arm.prob_best for arm in metric.arms.values()]
    better = np.array([effect.prob_better for effect in metric.effects.values()])
    assert control + sum(treated) == pytest.approx(1, abs=1e-12)
    assert (treated <= better + 1e-6).all()
    assert 1 - better.sum() - 1e-6 <= control <= 1 - better.max() + 1e-6


@pytest.mark.parametrize(
    "model", [lw.Lift("flat"), lw.Independent("beta(2,30)")], ids=["lift", "independent"]
)
def test_a_hundred_arms_match_products_of_beta_distributions(model):
    successes = np.random.default_rng(0).binomial(5000, 0.1, 100)
    metric = compare(*[(int(k), 5000) for k in successes], model=model).metric()
    # A flat prior on every log rate is Beta(0, 1).
    a, b = (0, 1) if isinstance(model, lw.Lift) else (2, 30)
    arms, grid = stats.beta(successes + a, 5000 - successes + b), np.linspace(0.07, 0.16, 4001)[:, None]
    expected = np.trapezoid(
        arms.pdf(grid) * np.exp(arms.logcdf(grid).sum(1, keepdims=True) - arms.logcdf(grid)), grid, axis=0
    )
    assert [arm.prob_best for arm in metric.arms.values()] == pytest.approx(expected, abs=1e-6)
    assert [arm.high for arm in metric.arms.values()] == pytest.approx(arms.ppf(0.975), abs=1e-6)


def mixed_counts(rng, size):
    n = np.exp(rng.uniform(0, 14, (2, size))).astype(int)
    return [lw.Counts(rng.binomial(arm, 0.05), arm) for arm in n]


def mixed_moments(rng, size):
    n = np.exp(rng.uniform(0, 10, (2, size))).astype(int)
    return [lw.Moments(arm, rng.normal(3, 2, size), rng.choice([0, 1, 4], size)) for arm in n]


@pytest.mark.parametrize(
    ("make", "model", "size"),
    [
        (mixed_counts, lw.Lift(), 60),
        (mixed_counts, lw.Lift("flat"), 30),
        (mixed_counts, lw.Difference(), 30),
        (mixed_counts, lw.Independent("beta(1,9)"), 30),
        (mixed_moments, lw.Lift(), 40),
        (mixed_moments, lw.Difference("normal(0,5)", sigma="invgamma(3,3)"), 6),
    ],
)
def test_a_batch_equals_its_members(make, model, size):
    arms = make(np.random.default_rng(1), size)
    many = lw.compare_many(*arms, model=model)
    for index in range(size):
        members = [[field[index] for field in vars(arm).values() if field is not None] for arm in arms]
        one = compare(*members, model=model).effect()
        assert many.verdict[index] == one.verdict
        for name in ("prob_better", "prob_negligible", "expected_loss", "log_bayes_factor"):
            assert getattr(many, name)[index] == pytest.approx(
                getattr(one, name), rel=1e-7, abs=1e-9, nan_ok=True
            )
        assert many.lift.low[index] == pytest.approx(one.lift.low, rel=1e-6, nan_ok=True)
        assert many.difference.mean[index] == pytest.approx(
            one.difference.mean, rel=1e-6, abs=1e-12, nan_ok=True
        )


@pytest.mark.parametrize("kind", ["conversion", "mean"])
def test_intervals_cover_effects_drawn_from_the_prior(kind):
    rng, size, level = np.random.default_rng(2), 10_000, 0.9
    effect, baseline = 0.1 * rng.standard_t(3, size), np.exp(rng.uniform(-5, -3, size))
    means, n = [baseline, baseline * np.exp(effect)], [6000, 2000]
    if kind == "conversion":
        arms = [
            lw.Counts(rng.binomial(units, np.minimum(rate, 1)), units)
            for rate, units in zip(means, n, strict=True)
        ]
    else:
        values = [rng.gamma(2, mean / 2, (units // 40, size)) for mean, units in zip(means, n, strict=True)]
        arms = [lw.Moments(len(arm), arm.mean(0), arm.std(0, ddof=1), 0) for arm in values]
    lift = lw.compare_many(*arms, model=lw.Lift("t(3,0,0.1)"), level=level).lift
    error = np.sqrt(0.05 * 0.95 / size)
    assert (np.expm1(effect) < lift.low).mean() == pytest.approx(0.05, abs=4 * error)
    assert (np.expm1(effect) > lift.high).mean() == pytest.approx(0.05, abs=4 * error)
