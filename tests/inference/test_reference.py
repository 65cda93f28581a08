"""Exact results from an integration that shares nothing with the engine."""

import json
from pathlib import Path

import pytest
from helpers import MODELS, compare

import liftwise as lw

CASES = json.loads(Path(__file__).with_name("reference.json").read_text())


def counts(case):
    return [tuple(map(int, arm.split("/"))) for arm in case["arms"]]


@pytest.mark.parametrize("case", CASES["lift"], ids=lambda case: f"{case['arms']} {case['prior']}")
def test_lift(case):
    effect = compare(*counts(case), model=lw.Lift(case["prior"])).effect()
    width = case["log_lift"]["high"] - case["log_lift"]["low"]
    assert effect.prob_better == pytest.approx(case["prob_better"], abs=1e-6)
    for point, expected in case["log_lift"].items():
        assert getattr(effect.posterior, point) == pytest.approx(expected, abs=1e-4 * width)
    assert effect.expected_loss == pytest.approx(case["expected_loss"], rel=1e-5)
    assert effect.log_bayes_factor == pytest.approx(case["log_bayes_factor"], abs=1e-6)


def test_three_arms_match_the_sampled_answer():
    (case,) = CASES["lift_many_arms"]
    metric = compare(*counts(case), model=lw.Lift(case["prior"])).metric()
    assert [arm.prob_best for arm in metric.arms.values()] == pytest.approx(case["prob_best"], abs=1e-3)
    assert [effect.prob_better for effect in metric.effects.values()] == pytest.approx(
        case["prob_better"], abs=1e-3
    )


@pytest.mark.parametrize("case", CASES["independent"], ids=lambda case: case["prior"])
def test_independent(case):
    metric = compare(*counts(case), model=lw.Independent(case["prior"])).metric()
    assert [arm.prob_best for arm in metric.arms.values()] == pytest.approx(case["prob_best"], abs=1e-6)


def shared_sigma_model(given):
    return MODELS[given["model"]](given["prior"], baseline=given.get("baseline"), sigma="invgamma(1.1,1.1)")


def assert_shared_sigma(metric, case):
    control, treatment = metric.arms.values()
    found = {
        "control": control,
        "treatment": treatment,
        "difference": metric.effect().difference,
        "sigma": metric.sigma,
    }
    for name, posterior in found.items():
        assert posterior.mean == pytest.approx(case[name]["mean"], abs=1e-5 * case[name]["sd"])
        assert posterior.sd == pytest.approx(case[name]["sd"], rel=1e-5)
    assert metric.effect().prob_better == pytest.approx(case["prob_better"], abs=1e-6)


@pytest.mark.parametrize("case", CASES["shared_sigma"], ids=lambda case: case["given"]["prior"])
def test_shared_sigma(case):
    given = case["given"]
    arms = zip(given["n"], given["mean"], given["sd"], strict=True)
    assert_shared_sigma(compare(*arms, model=shared_sigma_model(given)).metric(), case)


@pytest.mark.parametrize("case", CASES["shared_sigma"], ids=lambda case: case["given"]["prior"])
def test_the_misspecified_prior_table_from_its_file(case, shared_data):
    file, model = shared_data / "imbalanced_normal.csv", shared_sigma_model(case["given"])
    assert_shared_sigma(lw.analyze(file, variant="treatment", metrics="outcome", model=model).metric(), case)


def test_a_wrong_strong_baseline_prior_distorts_the_effect():
    model = lw.Difference("normal(0,1)", baseline="normal(0.8,0.01)", sigma="invgamma(1.1,1.1)")
    given = CASES["shared_sigma"][0]["given"]
    difference = (
        compare(*zip(given["n"], given["mean"], given["sd"], strict=True), model=model).effect().difference
    )
    assert (difference.mean, difference.sd) == pytest.approx((0.24525, 0.01916), abs=5e-6)
