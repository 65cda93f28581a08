"""What priors do to a result, and whether users are told."""

import numpy as np
import pytest
import slow_integration
from helpers import codes, compare
from scipy import stats

import liftwise as lw

IMBALANCED = (4522, 0.9950811652688195, 0.39753676885119754), (478, 1.1888198208137164, 0.4241223124793679)
SIGMA = "invgamma(1.1,1.1)"


def audited(result):
    return [code for code in codes(result) if code.startswith("prior_")]


@pytest.mark.parametrize(
    ("arms", "model"),
    [
        (IMBALANCED, lw.Independent("normal(0.8,0.01)", sigma=SIGMA)),
        ([(900, 9000), (130, 1000)], lw.Independent("beta(800,9200)")),
    ],
)
def test_a_reversed_sign_invalidates_the_decision_and_gives_the_cure(arms, model):
    result = compare(*arms, model=model)
    (finding,) = [check for check in result.checks if check.code == "prior_reverses_sign"]
    assert result.decision.action == "invalid"
    assert "lw.Lift()" in finding.message
    assert "That gives +" in finding.message


@pytest.mark.parametrize(
    ("arms", "model", "code"),
    [
        (IMBALANCED, lw.Independent("normal(1.3,0.02)", sigma=SIGMA), "prior_bias"),
        (IMBALANCED, lw.Difference("normal(0,1)", baseline="normal(0.8,0.01)", sigma=SIGMA), "prior_bias"),
        (
            IMBALANCED,
            lw.Difference("normal(0,0.01)", baseline="normal(0.8,1)", sigma=SIGMA),
            "prior_conflict",
        ),
        ([(3000, 20_000), (3050, 20_000)], lw.Lift(baseline="beta(100,900)"), "prior_conflict"),
        ([(2000, 20_000), (2100, 20_000)], lw.Independent("beta(10000,90000)"), "prior_dominates"),
        ([(2000, 20_000), (2100, 20_000)], lw.Lift("normal(0,0.005)"), "prior_dominates"),
    ],
)
def test_each_fault_is_found_without_invalidating(arms, model, code):
    result = compare(*arms, model=model)
    assert code in audited(result)
    assert result.decision.action != "invalid"


@pytest.mark.parametrize(
    ("arms", "model"),
    [
        (IMBALANCED, lw.Independent("uniform(0,100)", sigma=SIGMA)),
        (IMBALANCED, lw.Independent("normal(0.8,1)", sigma=SIGMA)),
        (IMBALANCED, lw.Difference("normal(0,1)", baseline="normal(0.8,1)", sigma=SIGMA)),
        ([(20, 100_000), (1, 9000)], lw.Independent("beta(1,1)")),
        ([(4835, 48_347), (4950, 48_347)], lw.Independent("beta(10,90)")),
        ([(1, 100), (51, 100)], lw.Lift()),
    ],
)
def test_harmless_priors_raise_nothing(arms, model):
    assert audited(compare(*arms, model=model)) == []


def test_ordinary_tests_under_the_default_raise_nothing():
    rng = np.random.default_rng(0)
    for _ in range(150):
        n, rate = int(10 ** rng.uniform(3.3, 6)), 10 ** rng.uniform(-2, -0.5)
        treated = min(rate * np.exp(0.1 * rng.standard_t(3)), 0.9)
        assert audited(compare((int(rng.binomial(n, rate)), n), (int(rng.binomial(n, treated)), n))) == []


def test_sensitivity_finds_the_width_at_which_the_verdict_changes():
    sensitivity = (
        compare((10**6, 100.0, 100.0), (10**6, 100.4, 100.0), model=lw.Difference("normal(0,1)"))
        .effect()
        .sensitivity()
    )
    # Under a normal prior, z shrinks by √(w² / (w² + se²)).
    error = np.sqrt(2) / 10
    ratio = (stats.norm.ppf(0.975) * error / 0.4) ** 2
    (change,) = sensitivity.changes
    assert change.width == pytest.approx(error * np.sqrt(ratio / (1 - ratio)), rel=0.015)
    assert (change.narrower, change.wider, str(sensitivity.variants[-1].prior)) == (
        "negligible",
        "better",
        "flat",
    )


@pytest.mark.parametrize(
    ("margin", "lower", "verdict"),
    [(0.01, False, "better"), (0.03, False, "undecided"), (0.06, False, "worse"), (-0.06, True, "better")],
)
def test_a_margin_moves_the_bar(margin, lower, verdict):
    effect = compare(
        (10**5, 10**6), (103_000, 10**6), model=lw.Lift("flat"), margin=margin, lower_is_better=lower
    ).effect()
    lift = stats.norm(np.log(1.03), np.sqrt(0.9 / 10**5 + 0.897 / 103_000))
    assert effect.prob_better == pytest.approx(
        lift.cdf(np.log1p(-margin)) if lower else lift.sf(np.log1p(margin)), abs=1e-4
    )
    assert effect.verdict == verdict


def solved(arms, prior):
    return slow_integration.solve(
        {"arms": arms, "model": "lift", "prior": prior, "baseline": None, "sigma": None}
    )


@pytest.mark.parametrize("arms", [[[500, 10_000], [560, 10_000]], [[3, 400], [11, 400]]])
def test_a_mixture_weighs_its_parts_by_their_evidence(arms):
    narrow, wide = solved(arms, "normal(0,0.01)"), solved(arms, "t(3,0.1,0.2)")
    evidence = np.array(
        [0.5, 0.3 * np.exp(narrow["log_bayes_factor"]), 0.2 * np.exp(wide["log_bayes_factor"])]
    )
    zero, *shares = evidence / evidence.sum()
    effect = compare(*arms, model=lw.Lift("0.5*point(0) + 0.3*normal(0,0.01) + 0.2*t(3,0.1,0.2)")).effect()
    assert effect.prob_better == pytest.approx(
        np.dot(shares, [narrow["prob_better"], wide["prob_better"]]), abs=1e-6
    )
    assert 1 - effect.prob_better - effect.prob_worse == pytest.approx(zero, abs=1e-6)
    assert effect.log_bayes_factor == pytest.approx(np.log(evidence.sum()), abs=1e-6)
    assert effect.expected_loss == pytest.approx(
        np.dot(shares, [narrow["expected_loss"], wide["expected_loss"]]), rel=1e-5
    )
    assert effect.difference.mean == pytest.approx(
        np.dot(shares, [narrow["difference"]["mean"], wide["difference"]["mean"]]), rel=1e-5
    )
    assert effect.lift.quantile(effect.prob_worse + zero / 2) == 0
    assert effect.metric.arms["B"].prob_best == pytest.approx(effect.prob_better + zero / 2, abs=1e-6)


def test_a_point_mass_among_three_arms_obeys_bayes_rule():
    effect = compare(
        (500, 10_000), (560, 10_000), (470, 9000), model=lw.Lift("0.8*point(0)+0.2*normal(0,0.1)")
    ).effect(arm="B")
    assert 1 - effect.prob_better - effect.prob_worse == pytest.approx(
        0.8 / np.exp(effect.log_bayes_factor), abs=1e-6
    )


def test_each_arm_can_have_its_own_prior():
    model = lw.Independent({"B": lw.Beta(1, 1), "A": "a 10% rate, worth 1,000 visitors"})
    effect = compare((30, 200), (28, 200), model=model).effect()
    assert effect.prob_better == pytest.approx(
        stats.beta(29, 173).expect(stats.beta(130, 1070).cdf), abs=1e-6
    )
    assert lw.Independent(str(model.prior)) == model
    with pytest.raises(lw.InputError, match="Give one for each"):
        compare((30, 200), (28, 200), (1, 9), model=model)


def test_a_sentence_gives_the_prior_that_it_describes():
    prior = lw.Lift("90% sure the lift is between −5% and +10%").prior
    assert prior == lw.lift_between(-0.05, 0.10, sure=0.9)
    assert np.expm1(stats.norm(prior.mean, prior.sd).interval(0.9)) == pytest.approx([-0.05, 0.10], abs=1e-6)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: lw.Difference("90% sure the lift is between -5% and 10%"), "describes a lift"),
        (lambda: lw.Lift("90% sure the lift is between 10% and -5%"), "must rise"),
        (lambda: lw.Lift("0.5*point(0)+0.6*normal(0,1)"), "add up to 1"),
        (lambda: lw.Lift("0.5*flat()+0.5*normal(0,1)"), "not flat"),
        (lambda: lw.Lift("point(0)"), "Mix it"),
        (lambda: lw.Lift("A: beta(1,1); B: beta(2,2)"), "independent"),
        (lambda: lw.Independent("0.5*point(0)+0.5*beta(1,1)"), "prior on the effect"),
    ],
)
def test_a_misplaced_prior_is_explained(build, message):
    with pytest.raises(lw.InputError, match=message):
        build()
