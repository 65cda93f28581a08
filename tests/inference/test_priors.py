import numpy as np
import pytest
from scipy import stats

import liftwise as lw
from liftwise.inference.priors import parse_prior

FAMILIES = {
    "normal(0.3,2)": stats.norm(0.3, 2),
    "cauchy(-1,0.1)": stats.cauchy(-1, 0.1),
    "t(3.7,0,0.21)": stats.t(3.7, 0, 0.21),
    "uniform(-1,3)": stats.uniform(-1, 4),
    "beta(0.5,7)": stats.beta(0.5, 7),
    "gamma(2.5,4)": stats.gamma(2.5, scale=1 / 4),
    "invgamma(1.1,3)": stats.invgamma(1.1, scale=3),
}


@pytest.mark.parametrize("text", FAMILIES)
def test_a_family_matches_scipy_and_prints_as_it_is_typed(text):
    prior, x = parse_prior(text), FAMILIES[text].ppf(np.linspace(0.001, 0.999, 21))
    assert prior.log_density(x) == pytest.approx(FAMILIES[text].logpdf(x), rel=1e-12)
    assert prior.support == FAMILIES[text].support()
    assert str(prior) == text


def test_case_spaces_and_a_typographic_minus_do_not_matter():
    assert parse_prior(" Normal ( −0.1 , 5e-2 ) ") == lw.Normal(-0.1, 0.05)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nromal(0,1)", "Did you mean 'normal'"),
        ("normal(0)", r"normal\(mean,sd\)"),
        ("normal(0,5%)", "plain numbers"),
        ("normal(0,-1)", "sd must be above 0"),
        ("normal(nan,1)", "finite"),
        ("uniform(1,1)", "below the second"),
        ("t(0.01,0,1)", "df must be"),
        ("", "A prior is one of"),
    ],
)
def test_a_bad_prior_is_explained(text, message):
    with pytest.raises(lw.InputError, match=message):
        parse_prior(text)
