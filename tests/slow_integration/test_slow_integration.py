"""The reference integration agrees with known answers, a plain grid and its own stored sweep."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from slow_integration import solve
from slow_integration.cases import KULA
from slow_integration.convergence import TOLERANCE, errors
from slow_integration.densities import Prior

SWEEP = json.loads(Path(__file__).with_name("sweep.json").read_text())


@pytest.mark.parametrize(
    ("arms", "prior", "expected"),
    [
        (
            [[120, 1000], [150, 1000]],
            "cauchy(0,0.1)",
            [0.920104228703, -0.0407930572944, 0.361752463025, 0.000364132535251, 0.467993592749],
        ),
        (
            [[0, 1000], [12, 1000]],
            "cauchy(0,0.1)",
            [0.995547008249, 0.539566873696, 96.1688854632, 1.83768306464e-06, 4.02641544191],
        ),
        (
            [[1000, 10000], [1500, 10000]],
            "normal(0,0.01)",
            [0.997112592698, 0.00773209640881, 0.0456023046357, 1.04929419424e-06, 3.77515056379],
        ),
    ],
)
def test_known_lifts(arms, prior, expected):
    answer = solve({"arms": arms, "model": "lift", "prior": prior})
    ends = answer["lift"]["low"], answer["lift"]["high"]
    found = [answer["prob_better"], *ends, answer["expected_loss"], answer["log_bayes_factor"]]
    assert found == pytest.approx(expected, rel=1e-8, abs=0)


def test_known_chances_of_being_best():
    arms = [[461, 1172], [27, 222], [63, 1363], [0, 1052], [0, 1]]
    answer = solve({"arms": arms, "model": "independent", "prior": "beta(0.5,0.5)"}, resolution=1)
    assert answer["prob_best"] == pytest.approx([0.742462628804, 0, 0, 0, 0.257537371196], abs=1e-9)


def test_known_shared_sigma():
    case = {"arms": KULA, "model": "independent", "prior": "normal(0.8,0.01)", "sigma": "invgamma(1.1,1.1)"}
    answer = solve(case)
    found = [answer[name][key] for name in ("difference", "sigma") for key in ("mean", "sd")]
    assert found == pytest.approx([-0.0566977145274, 0.0102975706074, 0.414294745964, 0.00423954238957])


@pytest.mark.parametrize(
    ("spec", "distribution"),
    [
        ("normal(0.2,3)", stats.norm(0.2, 3)),
        ("cauchy(0.2,3)", stats.cauchy(0.2, 3)),
        ("t(1.5,0.2,3)", stats.t(1.5, 0.2, 3)),
        ("uniform(0.2,3)", stats.uniform(0.2, 2.8)),
        ("beta(0.5,3)", stats.beta(0.5, 3)),
        ("gamma(2,3)", stats.gamma(2, scale=1 / 3)),
        ("invgamma(2,3)", stats.invgamma(2, scale=3)),
    ],
)
def test_priors_match_scipy(spec, distribution):
    x = np.array([0.1, 0.5, 0.9])
    assert Prior(spec).log_pdf(x) == pytest.approx(distribution.logpdf(x))


def likelihood(model, arm, theta):
    if len(arm) == 2:
        return stats.binom.pmf(*arm, theta)
    n, mean, sd = arm
    if model != "lift":
        return stats.t.pdf(theta, n - 1, mean, sd / n**0.5)
    s, c = sd / (n**0.5 * mean), n / 3
    return stats.t.pdf(c * np.sinh((np.log(theta / mean) - s**2 / 2) / c) / s, n - 1)


@pytest.mark.parametrize("baseline", [None, "gamma(3,10)"])
@pytest.mark.parametrize("model", ["lift", "difference", "logodds"])
@pytest.mark.parametrize(
    "arms",
    [
        [[30, 100], [20, 50]],
        [[30, 100], [20, 50], [22, 80]],
        [[40, 0.3, 0.1], [30, 0.33, 0.12]],
    ],
)
def test_a_uniform_grid_agrees(arms, model, baseline):
    """On smooth, light-tailed cases a plain sum over the model's own scale is exact."""
    if model == "logodds" and len(arms[0]) == 3:
        arms = [[9, 40], [60, 200]]
    link = {"lift": np.log, "difference": np.array, "logodds": special.logit}[model]
    x, step = np.linspace(*link([0.005, 0.95]), 1000, retstep=True)
    theta = {"lift": np.exp, "difference": np.array, "logodds": special.expit}[model](x)
    slope = {"lift": theta, "difference": 1, "logodds": theta * (1 - theta)}[model]
    control, *treatments = (likelihood(model, arm, theta) for arm in arms)
    if baseline:
        control = control * stats.gamma.pdf(theta, 3, scale=0.1) * slope
    kernel = stats.t.pdf(x - x[:, None], 3, 0.02, 0.1) * step
    for other in treatments[1:]:
        control = control * (kernel @ other)
    joint = control[:, None] * kernel * treatments[0]
    loss = (joint * np.maximum(theta[:, None] - theta, 0)).sum() / joint.sum()

    answer = solve({"arms": arms, "model": model, "prior": "t(3,0.02,0.1)", "baseline": baseline}, 1)
    effect = answer["effects"][0] if len(arms) > 2 else answer
    assert effect["log_bayes_factor"] == pytest.approx(
        np.log(joint.sum() / (control @ treatments[0])), abs=1e-8
    )
    assert effect["expected_loss"] == pytest.approx(loss, rel=2e-3)  # The kink costs the grid its accuracy.
    if len(arms) == 2:
        assert answer["arms"][1]["mean"] == pytest.approx(joint.sum(axis=0) @ theta / joint.sum(), rel=1e-8)


@pytest.mark.parametrize("tag", ["two modes", "many arms"])
def test_the_stored_sweep_is_reproduced(tag):
    entry = next(entry for entry in SWEEP if entry["case"]["tag"] == tag)
    found = errors(entry["answer"], solve(entry["case"]))
    assert [path for _, _, path, kind, _, error in found if not error < TOLERANCE[kind]] == []
