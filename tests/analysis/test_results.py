import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import compare
from scipy import stats

import liftwise as lw


def test_an_arm_posterior_matches_its_beta_distribution():
    posterior = (
        compare((220, 2000), (9, 90), model=lw.Independent("beta(10,90)")).metric().arms["A"].posterior
    )
    exact, x = stats.beta(230, 1870), np.linspace(0.08, 0.14, 13)
    assert posterior.cdf(x) == pytest.approx(exact.cdf(x), abs=1e-7)
    assert posterior.pdf(x) == pytest.approx(exact.pdf(x), abs=1e-4)
    quartiles = dict(zip(["25%", "50%", "75%"], exact.ppf([0.25, 0.5, 0.75]), strict=True))
    assert posterior.describe() == pytest.approx(
        {"mean": exact.mean(), "sd": exact.std(), **quartiles}, abs=1e-7
    )
    assert (posterior.cdf(-1), posterior.cdf(2), posterior.pdf(-1), posterior.pdf(2)) == pytest.approx(
        (0, 1, 0, 0)
    )
    draws = posterior.draws(20_000, seed=3)
    assert stats.kstest(draws, exact.cdf).pvalue > 1e-4
    assert (draws == posterior.draws(20_000, seed=3)).all()


def test_a_shared_sigma_with_flat_priors_gives_student_and_chi_square_posteriors():
    metric = compare((6, 1.0, 0.5), (9, 1.8, 0.7), model=lw.Difference("flat", sigma="flat")).metric()
    squares, df = 5 * 0.5**2 + 8 * 0.7**2, 15 - 3
    difference = stats.t(df, 0.8, np.sqrt(squares / df * (1 / 6 + 1 / 9)))
    found, x = metric.effect().difference, np.linspace(-1, 2.5, 8)
    assert found.cdf(x) == pytest.approx(difference.cdf(x), abs=1e-6)
    assert found.pdf(x) == pytest.approx(difference.pdf(x), abs=1e-5)
    assert (found.low, found.high) == pytest.approx(difference.interval(0.95), abs=1e-5)
    assert metric.sigma.quantile(0.9) == pytest.approx(np.sqrt(squares / stats.chi2(df).ppf(0.1)), abs=1e-5)
    assert metric.describe()["quantity"].to_list() == ["arm", "arm", "difference", "lift", "sigma"]


def test_a_shared_sigma_under_the_lift_model_nears_the_per_arm_result_in_large_even_arms():
    arms = (40_000, 10.0, 2.0), (40_000, 10.03, 2.0), (40_000, 9.99, 2.0)
    shared, own = compare(*arms, model=lw.Lift(sigma="flat")).metric(), compare(*arms).metric()
    assert shared.effect("B").lift.low == pytest.approx(own.effect("B").lift.low, abs=1e-5)
    assert shared.effect("B").log_bayes_factor == pytest.approx(own.effect("B").log_bayes_factor, abs=0.01)
    assert shared.arms["B"].prob_best == pytest.approx(own.arms["B"].prob_best, abs=1e-3)


def test_the_data_alone_show_what_the_prior_did():
    effect = compare((900, 9000), (130, 1000), model=lw.Independent("beta(800,9200)")).effect()
    assert effect.prob_better == pytest.approx(0.072, abs=5e-4)
    control, treated = stats.beta(900, 8101), stats.beta(130, 871)
    assert effect.data_alone.prob_better == pytest.approx(
        treated.expect(control.cdf, lb=0.05, ub=0.25), abs=1e-6
    )


def test_log_mean_is_a_difference_of_logs_and_a_lift_of_the_geometric_mean():
    rng = np.random.default_rng(0)
    control, treated = rng.lognormal(0, 1, 4000), rng.lognormal(0.2, 1, 4000)
    rows = {"arm": ["A"] * 4000 + ["B"] * 4000, "x": np.concatenate([control, treated])}
    effect = lw.analyze(rows, variant="arm", metrics=lw.LogMean("x"), model=lw.Lift("flat")).effect()
    welch = stats.ttest_ind(np.log(treated), np.log(control), equal_var=False).confidence_interval()
    assert (effect.difference.low, effect.difference.high) == pytest.approx(welch, abs=2e-5)
    assert (effect.lift.low, effect.lift.high) == pytest.approx(np.expm1(welch), abs=3e-5)
    assert effect.lift.observed == pytest.approx(stats.gmean(treated) / stats.gmean(control) - 1)
    in_cents = {**rows, "x": rows["x"] * 100}
    one, other = (
        lw.analyze(table, variant="arm", metrics=lw.LogMean("x")).effect() for table in (rows, in_cents)
    )
    assert one.lift.low == pytest.approx(other.lift.low)


def test_the_source_and_the_order_of_rows_do_not_matter(tmp_path):
    rows = lw.demo_data().drop("day")
    rows.write_csv(tmp_path / "rows.csv")
    rows.write_parquet(tmp_path / "rows.parquet")
    shuffled = rows.sample(fraction=1, shuffle=True, seed=1)
    sources = [rows, shuffled, rows.lazy(), pd.DataFrame(rows.to_dict(as_series=False)), *tmp_path.iterdir()]
    frames = [
        lw.analyze(source, variant="arm", metrics=["purchased", "revenue"]).to_frame() for source in sources
    ]
    figures = [frame.select(pl.col(pl.Float64)).to_numpy() for frame in frames]
    assert all(each == pytest.approx(figures[0], rel=1e-7, abs=1e-12) for each in figures)


@pytest.mark.parametrize(
    ("arms", "control"),
    [(["test", "CONTROL"], "CONTROL"), (["b", "a"], "a"), ([1, 0], "0"), (["A", "Baseline"], "Baseline")],
)
def test_a_conventional_control_is_found(arms, control):
    assert lw.analyze({"arm": arms * 4, "y": [0, 0, 1, 1] * 2}, variant="arm", metrics="y").control == control


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Which arm is the control.*'new', 'old'"),
        ({"control": "odl"}, "Did you mean 'old'"),
        ({"control": "old", "metrics": "clikced"}, "Did you mean 'clicked'"),
        ({"control": "old", "metrics": []}, "at least one metric"),
        ({"control": "old", "level": 95}, "such as 0.95"),
        ({"control": "old", "lower_is_better": ["click"]}, "not a metric"),
    ],
)
def test_analyze_says_what_it_needs(options, message):
    with pytest.raises(lw.InputError, match=message):
        lw.analyze(
            {"arm": ["old", "new"] * 2, "clicked": [0, 1, 1, 0]},
            **{"variant": "arm", "metrics": "clicked"} | options,
        )


@pytest.mark.parametrize(
    ("successes", "action", "arm"),
    [
        ([100_000, 103_000], "ship", "B"),
        ([100_000, 103_000, 105_000], "ship", "C"),
        ([100_000, 97_000], "keep_control", None),
        ([100_000, 100_000], "no_difference", None),
        ([100_000, 100_500], "continue", None),
        # B alone would be called better, but not as the best of eight.
        ([100_000, 100_900, *[100_000] * 7], "continue", None),
    ],
)
def test_the_decision(successes, action, arm):
    decision = compare(*[(k, 1_000_000) for k in successes]).decision
    assert (decision.action, decision.arm) == (action, arm)


def test_an_effect_must_be_named_where_there_are_several():
    result = compare((1, 9), (2, 9), (3, 9))
    assert result.effect("C").arm == result.effect("conversion", "C").arm == "C"
    with pytest.raises(lw.InputError, match=r"Say which treated arm.*'B', 'C'"):
        result.effect()


@pytest.mark.parametrize("model", [lw.Lift(), lw.Independent(sigma="flat")])
def test_a_result_pickles(model):
    result = compare((90, 5.0, 1), (80, 5.2, 1), model=model)
    assert result.to_dict() == pickle.loads(pickle.dumps(result)).to_dict()


def test_compare_many_keeps_shapes_and_goes_on_past_what_it_cannot_estimate():
    many = lw.compare_many(lw.Counts(120, 1000), lw.Counts([[150, 0], [120, 90]], [[1000, 0], [1000, 1000]]))
    assert many.prob_better[:, 0] == pytest.approx([0.920104228702857, 0.5], abs=1e-6)
    assert np.isnan(many.lift.low[0, 1])
    assert many.note.tolist() == [["", "too_few_units"], ["", ""]]
    assert many.to_frame().height == 4
    assert lw.compare_many(lw.Counts([], []), lw.Counts([], [])).prob_better.shape == (0,)
    with pytest.raises(lw.InputError, match="'treatment' at index 1"):
        lw.compare_many(lw.Counts(1, 9), lw.Counts([1, 10], 9))


def test_no_output_replaces_the_file_that_was_read(tmp_path):
    file = tmp_path / "rows.csv"
    lw.demo_data()[:2000].write_csv(file)
    before = file.read_bytes()
    for result in (
        lw.analyze(file, variant="arm", metrics="revenue"),
        lw.aa(file, metric="revenue", runs=10),
    ):
        for write in (result.report, result.to_csv):
            with pytest.raises(lw.InputError, match="it is an input"):
                write(file)
    assert file.read_bytes() == before
