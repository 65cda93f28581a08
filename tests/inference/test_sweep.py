"""A wide seeded sweep against the slow integration."""

import json
from pathlib import Path

import numpy as np
import pytest
import slow_integration
from helpers import MODELS, compare
from slow_integration.convergence import EVIDENCE, MOMENT, PROBABILITY, QUANTILE, errors

import liftwise as lw
from liftwise.inference.priors import parse_prior

SWEEP = json.loads(Path(slow_integration.__file__).with_name("sweep.json").read_text())
# The first two are the stated accuracy. A variance converges slowly in a power-law tail, of which the
# engine leaves out the last 1e-8.
TOLERANCE = {PROBABILITY: 1e-6, QUANTILE: 1e-4, EVIDENCE: 1e-5, MOMENT: 1e-4, "sd": 1e-3}


def points(posterior, transform=float):
    return {name: transform(getattr(posterior, name)) for name in ("low", "median", "high")}


def summary(posterior):
    return {**points(posterior), "mean": posterior.mean, "sd": posterior.sd}


def answer(metric):
    effects = [
        {
            "prob_better": effect.prob_better,
            "effect": points(effect.posterior),
            "expected_loss": effect.expected_loss,
            "log_bayes_factor": effect.log_bayes_factor,
        }
        for effect in metric.effects.values()
    ]
    if len(effects) > 1:
        return {"prob_best": [arm.prob_best for arm in metric.arms.values()], "effects": effects}
    effect = metric.effect()
    with np.errstate(all="ignore"):
        lift = points(effect.posterior) if metric.model.name == "lift" else points(effect.lift, np.log1p)
    return effects[0] | {
        "prob_negligible": effect.prob_negligible,
        "lift": lift,
        "difference": summary(effect.difference),
        "arms": [summary(arm.posterior) for arm in metric.arms.values()],
        "sigma": metric.sigma and summary(metric.sigma),
    }


@pytest.mark.parametrize("entry", SWEEP, ids=lambda entry: f"{entry['id']} {entry['case']['tag']}")
def test_agrees_with_the_slow_integration(entry):
    case = entry["case"]
    low, high = parse_prior(case["prior"]).support
    if case["model"] != "independent" and not low < 0 < high:
        with pytest.raises(lw.InputError, match="rules out one direction"):
            MODELS[case["model"]](case["prior"])
        return
    model = MODELS[case["model"]](case["prior"], baseline=case.get("baseline"), sigma=case.get("sigma"))
    arms = [arm if len(arm) == 2 else (*arm, 0) for arm in case["arms"]]
    found = answer(compare(*arms, model=model).metric())
    misses = {
        path: error
        for _, key, path, kind, _, error in errors(entry["answer"], found)
        if not error < TOLERANCE.get(key, TOLERANCE[kind])
    }
    assert not misses


@pytest.mark.parametrize(
    ("arms", "prior"),
    [([[110, 299], [299, 299]], "t(17,0,0.001)"), ([[1000, 10000], [1900, 10000]], "t(10,0,0.002)")],
)
def test_finds_the_mode_where_a_narrow_prior_with_light_tails_gives_way(arms, prior):
    expected = slow_integration.solve(
        {"arms": arms, "model": "lift", "prior": prior, "baseline": None, "sigma": None}
    )
    effect = compare(*arms, model=lw.Lift(prior)).effect()
    assert effect.posterior.median == pytest.approx(expected["lift"]["median"], rel=1e-5)
    assert effect.log_bayes_factor == pytest.approx(expected["log_bayes_factor"], abs=1e-5)
