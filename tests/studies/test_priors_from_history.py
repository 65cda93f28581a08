import json

import numpy as np
import polars as pl
import pytest
from helpers import compare
from scipy import stats

import liftwise as lw


def history(rng, tests, scale, error):
    errors = error * rng.lognormal(0, 0.5, tests)
    return {"y": scale * rng.standard_t(3, tests) + errors * rng.normal(size=tests), "se": errors}


def learned(table):
    return lw.learn_prior(table, estimate="y", se="se")


@pytest.mark.parametrize("scale", [0.2, 0.002])
def test_the_true_distribution_is_recovered_at_any_scale(scale):
    result = learned(history(np.random.default_rng(0), 10_000, scale, scale))
    assert (result.prior.df, result.prior.scale) == (
        pytest.approx(3, abs=0.5),
        pytest.approx(scale, rel=0.08),
    )
    assert result.median_abs_lift == pytest.approx(stats.t(3).ppf(0.75) * scale, rel=0.08)
    assert result.held_out_gain > 3 * result.held_out_error


@pytest.mark.parametrize("seed", range(4))
def test_ten_tests_give_a_sensible_prior(seed):
    prior = learned(history(np.random.default_rng(seed), 10, 0.05, 0.03)).prior
    assert 0.015 < prior.scale < 0.15
    assert prior.df < 6


def test_no_real_effects_give_a_narrow_prior_that_can_still_be_overruled():
    result = learned(history(np.random.default_rng(0), 500, 0, 0.03))
    assert 0 < result.prior.scale < 0.01
    assert result.winners.corrected < 0.15 * result.winners.claimed
    assert compare((10_000, 10**5), (13_000, 10**5), model=lw.Lift(result.prior)).effect().lift.median > 0.25


def test_the_default_is_not_beaten_where_it_is_the_truth():
    rng = np.random.default_rng(0)
    result = learned(
        {"y": (0.1 * rng.standard_cauchy(400)).clip(-9, 9) + rng.normal(0, 0.05, 400), "se": [0.05] * 400}
    )
    assert abs(result.held_out_gain) < 0.02


def test_totals_moments_and_saved_results_teach_the_same(tmp_path):
    rng = np.random.default_rng(0)
    k = rng.binomial(20_000, 0.1 * np.exp(rng.normal(0, 0.1, (30, 2)))).ravel()
    table = {"test": np.arange(30).repeat(2), "arm": ["old", "new"] * 30, "k": k, "n": [20_000] * 60}
    table |= {"mean": k / 20_000, "sd": np.sqrt(k / 20_000 * (1 - k / 20_000))}
    names = {"experiment": "test", "variant": "arm", "control": "old"}
    counts = lw.learn_prior(table, **names, successes="k", trials="n")
    for index, pair in enumerate(k.reshape(30, 2).tolist()):
        (tmp_path / f"{index}.json").write_text(
            json.dumps(compare(*[(each, 20_000) for each in pair]).to_dict())
        )
    for other in (
        lw.learn_prior(table, **names, n="n", mean="mean", sd="sd"),
        lw.learn_prior(list(tmp_path.iterdir())),
    ):
        assert other.median_abs_lift == pytest.approx(counts.median_abs_lift, rel=0.02)
    own = compare((int(k[0]), 20_000), (int(k[1]), 20_000), model=lw.Lift(str(counts.prior))).effect()
    assert counts.to_frame()["lift"][0] == pytest.approx(own.lift.median)


def test_on_upworthy_it_predicts_the_other_half(shared_data):
    rows, rng = pl.read_csv(shared_data / "upworthy.csv"), np.random.default_rng(0)
    n, k = rows["impressions"].to_numpy(), rows["clicks"].to_numpy()
    first = rng.hypergeometric(k, n - k, n // 2)
    rows = rows.with_columns(k=first, n=n // 2, other_k=k - first, other_n=n - n // 2)
    prior = lw.learn_prior(rows, experiment="experiment", variant="arm", successes="k", trials="n").prior
    pairs = (
        rows.filter(arm="A")
        .join(rows.filter(pl.col("arm") != "A"), on="experiment")
        .filter(pl.min_horizontal("k", "k_right") > 0)
    )
    a, b = (
        {name: pairs[name + side].to_numpy() for name in ("k", "n", "other_k", "other_n")}
        for side in ("", "_right")
    )
    truth = np.log((b["other_k"] + 0.5) / b["other_n"]) - np.log((a["other_k"] + 0.5) / a["other_n"])
    noise = sum(1 / (arm["other_k"] + 0.5) - 1 / arm["other_n"] for arm in (a, b))
    ours, flat = (
        lw.compare_many(lw.Counts(a["k"], a["n"]), lw.Counts(b["k"], b["n"]), model=lw.Lift(each))
        for each in (prior, "flat")
    )
    ours_error, flat_error = (
        ((np.log1p(many.lift.median) - truth) ** 2 - noise).mean() for many in (ours, flat)
    )
    assert ours_error <= 0.4 * flat_error
    side = (ours.verdict == "better") * 1.0 - (ours.verdict == "worse")
    assert 0.9 < side @ np.log1p(ours.lift.median) / (side @ truth) < 1.1


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"y": [0.1] * 3, "se": [0.1] * 3}, {"estimate": "y", "se": "se"}, "at least 5"),
        ({"y": [0.1] * 9, "se": [0.1] * 8 + [0]}, {"estimate": "y", "se": "se"}, "Row 9"),
        ({"y": [0.1]}, {"estimate": "y"}, "Name the columns"),
        (["absent.json"], {}, "Cannot read 'absent.json'"),
        (
            {"e": ["x", "x"], "a": ["A", "A"], "k": [1, 1], "n": [5, 5]},
            {"experiment": "e", "variant": "a", "successes": "k", "trials": "n"},
            "repeats arm",
        ),
    ],
)
def test_a_bad_history_is_explained(source, options, message):
    with pytest.raises(lw.InputError, match=message):
        lw.learn_prior(source, **options)


def days(drift, visits, count=200):
    rng = np.random.default_rng(0)
    return {"k": rng.binomial(visits, 0.1 + drift * rng.normal(size=count)), "n": [visits] * count}


def test_the_recipe_drowns_a_test_and_the_recommendation_does_not():
    table = days(0, 100_000)
    result = lw.baseline_prior(table, successes="k", trials="n", n=20_000)
    for recipe, window in zip(result.recipes, (30, 91, 180), strict=True):
        rates = table["k"][-window:] / 100_000
        assert recipe.worth == pytest.approx(
            rates.mean() * (1 - rates.mean()) / rates.var(ddof=1) - 1, rel=1e-4
        )
        assert recipe.power < 0.2
    assert result.recommended.worth == pytest.approx(2000, rel=1e-4)
    assert result.recommended.power > 0.75


def test_drift_is_told_from_noise():
    result = lw.baseline_prior(days(0.01, 1000), successes="k", trials="n", n=10**6)
    assert (result.drift, result.noise) == (
        pytest.approx(0.01, rel=0.25),
        pytest.approx(np.sqrt(0.09 / 1000), rel=0.05),
    )
    assert stats.beta(result.prior.a, result.prior.b).std() == pytest.approx(result.drift, rel=0.05)
    with pytest.raises(lw.InputError, match="Successes must be"):
        lw.baseline_prior(days(0.01, 1000), successes="n", trials="k")


def test_a_newest_first_export_is_ordered_by_its_dates():
    table = {
        "Date": np.datetime64("2026-06-01") - np.arange(90),
        "k": [1000] * 30 + [500] * 60,
        "n": [10_000] * 90,
    }
    assert lw.baseline_prior(table, successes="k", trials="n").rate == 0.1
