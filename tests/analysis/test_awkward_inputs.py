"""Inputs that other tools have got wrong."""

import json
import math

import numpy as np
import polars as pl
import pytest
from helpers import codes, compare
from scipy import stats

import liftwise as lw


def test_no_events_in_one_arm():
    result = compare((0, 1000), (12, 1000))
    assert result.effect().verdict == "better"
    assert "above +71.5%" in str(result)
    assert codes(result) == ["few_events"]
    assert result.to_dict()["metrics"][0]["effects"][0]["lift"]["observed"] is None
    assert math.isnan(result.effect().lift.mean)


def test_no_events_at_all_leaves_the_prior():
    result = compare((0, 500), (0, 500))
    effect, arm = result.effect(), result.metric().arms["B"]
    assert (effect.verdict, effect.prob_better, effect.log_bayes_factor) == ("undecided", 0.5, 0)
    assert effect.posterior.high == pytest.approx(stats.cauchy(0, 0.1).ppf(0.975), abs=1e-4)
    assert (arm.low, arm.high) == pytest.approx(stats.binomtest(0, 500).proportion_ci(0.95))
    assert codes(result) == ["no_events"]


def test_no_events_in_three_arms():
    arms = compare((0, 50), (0, 60), (0, 70)).metric().arms.values()
    assert [arm.prob_best for arm in arms] == pytest.approx([1 / 4, 3 / 8, 3 / 8])


def test_a_flat_prior_adds_half_an_event():
    result = compare((0, 1000), (3, 1000), model=lw.Lift("flat"))
    control, treated = stats.beta(0.5, 1001), stats.beta(3.5, 998)
    assert result.effect().prob_better == pytest.approx(treated.expect(control.cdf, lb=0, ub=0.05), abs=1e-6)
    assert "half_event" in codes(result)


def test_two_eventless_arms_among_others_have_a_difference_that_agrees():
    effect = compare((0, 70), (0, 20), (3, 70)).effect(arm="B")
    assert effect.difference.cdf(-1e-15) == pytest.approx(effect.prob_worse, abs=1e-6)


def test_negative_means_are_compared_by_their_difference():
    result = compare((1000, -10, 5), (1000, -5, 5))
    effect = result.effect()
    assert (effect.verdict, result.metric().model.name) == ("better", "difference")
    assert effect.difference.median == pytest.approx(5, abs=0.05)
    assert math.isnan(effect.lift.median)
    assert codes(result) == ["no_ratio"]


def test_a_mean_near_zero_has_a_lift_only_if_no_value_is_negative():
    assert compare((5000, 1.0, 20, 0), (5000, 1.2, 20, 0)).effect().has_lift
    assert not compare((5000, 1.0, 20, -3), (5000, 1.2, 20, 0)).effect().has_lift


def test_huge_means_lose_no_precision():
    noise = np.random.default_rng(0).normal(size=1000)
    noise = (noise - noise.mean()) / noise.std(ddof=1)
    rows = {"arm": ["A"] * 1000 + ["B"] * 1000, "x": np.concatenate([1e9 + noise, 1e9 + 0.2 + noise])}
    welch = stats.t(1998, 0.2, math.sqrt(2 / 1000))
    for result in (
        compare((1000, 1e9, 1), (1000, 1e9 + 0.2, 1)),
        lw.analyze(rows, variant="arm", metrics="x"),
    ):
        assert result.effect().verdict == "better"
        assert result.effect().difference.low == pytest.approx(welch.ppf(0.025), abs=1e-4)


@pytest.mark.parametrize(
    ("arms", "says"),
    [([(1, 5.0, math.nan), (100, 5, 1)], "'A' has 1 unit"), ([(50, 5, 0), (50, 6, 0)], "no spread")],
)
def test_what_cannot_be_estimated_is_said_and_not_made_up(arms, says):
    result = compare(*arms)
    assert result.to_dict()["metrics"][0]["effects"][0]["prob_better"] is None
    assert says in result.checks[0].message
    assert "50" not in result.decision.reason


def test_one_metric_that_cannot_be_estimated_does_not_stop_the_others():
    rows = {"arm": list("AABB") * 50, "same": [3.0] * 200, "bought": [0, 0, 1, 0] * 49 + [1, 1, 1, 1]}
    result = lw.analyze(rows, variant="arm", metrics=["bought", "same"])
    assert (result.effect("bought").verdict, codes(result)) == ("better", ["few_events", "not_estimable"])


def test_a_small_arm_with_no_buyers_is_weak_evidence():
    result = compare((10_000, 1.0, 15, 0), (50, 0.0, 0, 0))
    assert 0.2 < result.effect().prob_better < 0.5
    assert "no_spread" in codes(result)


@pytest.mark.parametrize("n", [2, 3, 5, 30])
def test_tiny_arms_keep_finite_sensible_means_and_loss(n):
    metric = compare((n, 10, 4, 0), (n, 12, 6, 0)).metric()
    assert all(8 < arm.mean < 16 and 0 < arm.sd < 10 for arm in metric.arms.values())
    assert 0 < metric.effect().expected_loss < 2


@pytest.mark.parametrize("arms", [[(100, 1000), (150, 1000)], [(400, 5.0, 2), (400, 5.5, 2), (300, 5.2, 3)]])
def test_lower_is_better_flips_everything(arms):
    up, down = compare(*arms), compare(*arms, lower_is_better=True)
    high, low = up.effect(arm="B"), down.effect(arm="B")
    assert (high.verdict, low.verdict) == ("better", "worse")
    assert (low.prob_better, low.lift.median) == (high.prob_worse, high.lift.median)
    # max(d, 0) − max(−d, 0) = d
    assert low.expected_loss - high.expected_loss == pytest.approx(high.difference.mean, rel=1e-5)
    assert up.metric().arms["B"].prob_best > 0.9 > 0.01 > down.metric().arms["B"].prob_best
    assert up.decision.action == "ship" != down.decision.action


def test_the_level_sets_the_verdict_and_every_label():
    arms = (1000, 10_000), (1082, 10_000)
    assert 0.95 < compare(*arms).effect().prob_better < 0.975
    assert compare(*arms).effect().verdict == "undecided"
    result = compare(*arms, level=0.9)
    assert result.effect().verdict == "better"
    assert "90% interval" in str(result)
    assert "95%" not in str(result)


def test_arm_names_stay_as_written(tmp_path):
    file = tmp_path / "arms.csv"
    file.write_text("arm,y\n" + "01,1\n1,0\n0,1\n01,0\n1,1\n0,0\n" * 5)
    assert list(lw.analyze(file, variant="arm", metrics="y").metric().arms) == ["0", "01", "1"]


def test_empty_cells_and_rows_without_an_arm_are_counted():
    rows = pl.DataFrame(
        {"arm": ["A", "A", "A", "B", "B", "B", None], "x": [1.0, 3.0, None, 2.0, 6.0, 4.0, 9.0]}
    )
    result = lw.analyze(rows, variant="arm", metrics="x")
    assert [(arm.n, arm.observed) for arm in result.metric().arms.values()] == [(2, 2), (3, 4)]
    messages = json.dumps(result.to_dict()["checks"])
    assert "1 of 3 in 'A'" in messages
    assert "1 row with no arm" in messages


@pytest.mark.parametrize(
    ("arms", "model", "message"),
    [
        ([(1, 9), (10, 8)], None, "Arm 'B' has 10 successes in 8 trials"),
        ([(0.12, 1000), (1, 9)], None, "not a rate"),
        ([(0, 0), (1, 9)], None, "Arm 'A' has no units"),
        ([(9, math.inf, 1), (9, 1, 1)], None, "finite"),
        ([(9, 1, -1), (9, 1, 1)], None, "The sd must be"),
        ([(1, 9)], None, "from 2 to 100 arms"),
        ([(1, 9)] * 101, None, "from 2 to 100 arms"),
        ([(1, 9), (9, 1, 1)], None, "'B' is Moments"),
        ([(1, 9), (2, 9)], lw.Lift(sigma="flat"), "is for means"),
        ([(1, 9), (2, 9)], lw.Lift(baseline="uniform(5,15)"), "no rate between 0 and 1"),
        ([(9, 9), (2, 9)], lw.Independent("beta(0.01,0.01)"), "at least 0.5"),
        ([(9, 50, 1), (9, 51, 1)], lw.Independent("beta(1,1)"), "values from 0 to 1"),
        ([(9, 50, 1), (9, 51, 1)], lw.LogOdds(), "for conversions"),
        ([(1, 9), (2, 9)], lw.Normal(0, 1), "lw.Lift"),
    ],
)
def test_nonsense_is_refused_with_the_reason(arms, model, message):
    with pytest.raises(lw.InputError, match=message):
        compare(*arms, model=model)


def test_the_independent_model_has_no_baseline():
    with pytest.raises(lw.InputError, match="no baseline"):
        lw.Independent("beta(1,1)", baseline="beta(1,1)")
