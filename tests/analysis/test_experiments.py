"""Whole experiments: logs, totals, checks, guardrails, segments and plan files."""

from datetime import date

import numpy as np
import pytest
from helpers import codes, compare, run, run_json, summarize, summarize_groups
from scipy import stats

import liftwise as lw
from liftwise.analysis.health import chi_square_tail

LOG = {
    "user_id": ["1", "1", "2", "3", "3", "4", "5", "5", None],
    "arm": ["A", "A", "A", "B", "B ", "B", "A", "B", "B"],
    "day": [1, 2, 1, 1, 2, 2, 1, 1, 1],
    "action": ["view", "Buy", "view", "buy", "buy", "buy", "buy", "buy", "buy"],
    "spend": [None, 4, None, 1, 2, 7, 9, 9, 9],
}


def observed(result, metric=None):
    return [(arm.n, arm.observed) for arm in result.metric(metric).arms.values()]


def message(result, code):
    return " ".join(check.message for check in result.checks if check.code == code)


def test_a_log_is_rolled_up_before_squaring():
    result = lw.analyze(LOG, variant="arm", unit="user_id", metrics=["spend", "action=buy"])
    assert observed(result, "spend") == [(2, 2), (2, 5)]
    assert observed(result, "action=buy") == [(2, 0.5), (2, 1)]
    assert "1 unit of 5" in message(result, "multiple_arms")
    assert {"missing_unit", "counted_as_zero"} <= set(codes(result))
    with pytest.raises(lw.InputError, match=r"'user_id' repeats.*--unit.*--rows-are-units"):
        lw.analyze(LOG, variant="arm", metrics="spend")
    assert observed(lw.analyze(LOG, variant="arm", metrics="spend", rows_are_units=True))[0] == (2, 6.5)


def test_ids_that_repeat_only_late_are_found():
    table = {"UserID": np.tile(np.arange(50_000), 2), "arm": np.arange(100_000) % 2, "x": np.ones(100_000)}
    with pytest.raises(lw.InputError, match="repeats"):
        lw.analyze(table, variant="arm", metrics="x")


def test_a_look_at_a_log_sees_no_later_event():
    looks = summarize_groups(
        LOG, variant="arm", by="day", metrics={"m": "action=buy"}, unit="user_id", time=True, cumulative=True
    )
    assert [look.metrics["m"].arms for look in looks.values()] == [
        (lw.Counts(0, 2), lw.Counts(1, 1)),
        (lw.Counts(1, 2), lw.Counts(2, 2)),
    ]


def test_two_tables():
    exposures = {"id": [1, 2, 3, 4], "arm": list("AABB"), "at": ["2024-03-15 12:00"] * 4}
    times = ["2024-03-15 11:59", "2024-03-15 1:00 PM", "2024-03-15T13:00+02:00", "2024-03-15", "2024-03-16"]
    outcomes = {"id": ["1", "1", "3", "4", "9"], "when": times, "x": [100, 2, 100, 6, 100]}
    options = {"unit": "id", "outcomes": outcomes, "exposure_time": "at", "event_time": "when"}
    result = lw.analyze(exposures, variant="arm", metrics="x", **options)
    assert observed(result) == [(2, 1), (2, 3)]
    assert "2 events" in message(result, "before_exposure")
    assert "1 event" in message(result, "not_exposed")
    looks = summarize_groups(
        exposures, variant="arm", by="at", metrics={"m": "x"}, time=True, cumulative=True, **options
    )
    assert [arm.mean for arm in looks[date(2024, 3, 15)].metrics["m"].arms] == [1, 3]


def test_rows_of_totals_add_up():
    table = {"arm": list("AAABB"), "k": [1, 2, None, 4, 5], "n": [10, 20, 30, 10, 20]}
    result = lw.analyze(table, variant="arm", metrics=lw.Totals("k", "n"))
    assert observed(result) == [(30, 0.1), (30, 0.3)]
    assert "1 row with no outcome" in message(result, "missing_values")
    with pytest.raises(lw.InputError, match=r"10 in row 1.*more than"):
        lw.analyze(table, variant="arm", metrics=lw.Totals("n", "k"))
    days = 1e9 + np.random.default_rng(0).normal(size=(3, 50))
    rows = {"arm": ["A"] * 3, "n": [50] * 3, "mean": days.mean(axis=1), "sd": days.std(axis=1, ddof=1)}
    (found,) = (
        summarize(rows, variant="arm", metrics={"m": lw.MeanTotals("n", "mean", "sd")}).metrics["m"].arms
    )
    assert (found.n, found.mean - 1e9, found.sd) == pytest.approx(
        (150, (days - 1e9).mean(), days.std(ddof=1)), abs=1e-6
    )


def test_the_mean_can_fall_while_mu_rises():
    rng = np.random.default_rng(0)
    table = {
        "arm": np.repeat([0, 1], 20_000),
        "x": np.append(rng.lognormal(3, 1, 20_000), rng.lognormal(3.1, 0.6, 20_000)),
    }
    result = lw.analyze(table, variant="arm", metrics={"mu": lw.LogMean("x"), "mean": lw.LogNormal("x")})
    assert (result.effect("mu").verdict, result.effect("mean").verdict) == ("better", "worse")
    assert "lognormal_fit" not in codes(result)
    table["x"] = rng.exponential(size=40_000)
    assert "lognormal_fit" in codes(lw.analyze(table, variant="arm", metrics=lw.LogNormal("x")))
    table["x"][7] = -1
    with pytest.raises(lw.InputError, match=r"row 8.*--revenue"):
        lw.analyze(table, variant="arm", metrics=lw.LogNormal("x"))


def test_a_cap_comes_from_the_buyers():
    spend = np.append(np.arange(1.0, 101), np.zeros(19_900))
    table = {"arm": np.arange(20_000) % 2, "x": spend}
    dollars = lw.analyze(table, variant="arm", metrics=lw.Revenue("x"), cap=0.99)
    assert "cap of 99.01" in message(dollars, "cap")
    assert "changed 1 of" in message(dollars, "cap")
    cents = lw.analyze(table | {"x": 100 * spend}, variant="arm", metrics=lw.Revenue("x"), cap=0.99)
    assert cents.effect().prob_better == pytest.approx(dollars.effect().prob_better)


def test_covariates_match_least_squares_and_keep_new_users():
    rng, arm = np.random.default_rng(0), np.arange(2_000) % 2
    before = rng.normal(10 + arm, 2)
    x, new = before + rng.normal(size=2_000), rng.random(2_000) < 0.2
    table = {"arm": arm, "x": x, "before": np.where(new, np.nan, before)}
    result = lw.analyze(table, variant="arm", metrics="x", covariates=["before"])
    (n0, mean0), (n1, mean1) = observed(result)
    slopes = np.linalg.lstsq(np.column_stack([arm, np.ones(2_000), before * ~new, new]), x)[0]
    assert (n0, n1, mean1 - mean0) == pytest.approx((1_000, 1_000, slopes[0]))
    assert {"covariate", "covariate_imbalance"} <= set(codes(result))


@pytest.mark.parametrize("df", [1, 2, 3, 8, 99])
def test_chi_square(df):
    assert chi_square_tail(1.7 * df, df) == pytest.approx(stats.chi2.sf(1.7 * df, df))


@pytest.mark.parametrize(
    ("sizes", "split", "alarm"),
    [
        ((10_000, 10_600), None, True),
        ((9_500, 500), None, False),
        ((9_500, 500), (95, 5), False),
        ((9_500, 500), (90, 10), True),
        ((5_000, 5_000), (1, 1, 1), True),
    ],
)
def test_sample_ratio(sizes, split, alarm):
    result = compare(*((n // 10, n) for n in sizes), split=split)
    assert ("sample_ratio" in codes(result), result.decision.action == "invalid") == (alarm, alarm)


@pytest.mark.parametrize(("slower", "action"), [(1.0, "ship"), (1.02, "continue"), (1.1, "keep_control")])
def test_a_guardrail_decides(slower, action):
    arm, load = np.repeat([0, 1], 10_000), np.tile([1.0, 2.0], 10_000)
    table = {"arm": arm, "won": np.arange(20_000) % 10 <= arm, "load": load * slower**arm}
    result = lw.analyze(
        table, variant="arm", metrics="won", guardrails={"load": 0.02}, lower_is_better=["load"]
    )
    assert result.decision.action == action


def test_twenty_segments_rarely_give_a_false_winner():
    rng, runs, called = np.random.default_rng(0), 100, 0
    table = {"arm": np.arange(40) % 2, "place": np.arange(40) // 2, "n": np.full(40, 2_000)}

    def segments(rates):
        rows = table | {"k": rng.binomial(2_000, rates, 40)}
        return lw.analyze(rows, variant="arm", metrics=lw.Totals("k", "n"), by="place").segments[0]

    for _ in range(runs):
        called += any(segment.verdict == "better" for segment in segments(0.1).segments)
    # Unpooled, 40% of these experiments would have a winner.
    assert called / runs < 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)
    found = segments(np.where(np.arange(40) == 1, 0.25, 0.1))
    assert (found.differs, found.segments[0].verdict) == (True, "better")


def test_plan_files(capsys, tmp_path):
    table, plan = tmp_path / "visitors.csv", tmp_path / "plan.toml"
    lw.demo_data().write_csv(table)
    assert run(capsys, "init", table, "-o", plan)[0] == 0
    assert run(capsys, "init", table, "-o", table)[0] == 2
    direct = lw.analyze(table, variant="arm", metrics=["purchased", "revenue", "load_seconds"])
    assert run_json(capsys, "analyze", "--plan", plan)["decision"]["reason"] == direct.decision.reason
    assert "cannot be combined" in run(capsys, "analyze", "--plan", plan, "--level", 0.9)[2]
    text = plan.read_text()
    plan.write_text(text.replace("split = [1, 1]", "split = [9, 1]"))
    assert run(capsys, "analyze", "--plan", plan, "--exit-status")[0] == 6
    for old, new, problem in [
        ("level", "levle", "Did you mean 'level'"),
        ('"mean"', '"ratio"', "'denominator'"),
    ]:
        plan.write_text(text.replace(old, new))
        with pytest.raises(lw.InputError, match=problem):
            lw.load_plan(plan)


def test_real_files(shared_data):
    clicks = lw.analyze(
        shared_data / "homepage_actions.csv", variant="group", unit="id", metrics="action=click"
    )
    assert observed(clicks) == [(3_332, 932 / 3_332), (2_996, 928 / 2_996)]
    stores = lw.analyze(
        shared_data / "store_promotions.csv",
        variant="Promotion",
        control=1,
        unit="LocationID",
        metrics="Gross Sales",
    )
    assert [(n, round(mean)) for n, mean in observed(stores)] == [
        (43, 2_323_960),
        (47, 1_893_177),
        (47, 2_214_579),
    ]
    assert "49,854" in message(
        lw.analyze(
            shared_data / "cookie_cats.csv", variant="version", control="gate_30", metrics="sum_gamerounds"
        ),
        "outlier",
    )


def test_gain_and_risk_for_a_month_of_traffic():
    table = {"arm": ["A", "B"], "k": [100_000, 120_000], "n": [1_000_000] * 2}
    result = lw.analyze(table, variant="arm", metrics=lw.Totals("k", "n"), traffic=50_000)
    assert result.impacts[0].median == pytest.approx(1_000, abs=2)
    assert "For every 50,000 units" in str(result)


def test_a_row_of_totals_among_days_is_not_counted_in_silence():
    table = {"arm": list("AAAAB"), "k": [10, 20, 30, 60, 120], "n": [100, 110, 120, 330, 660]}
    assert "totals_row" in codes(lw.analyze(table, variant="arm", metrics=lw.Totals("k", "n")))


@pytest.mark.parametrize("metric", [lw.Revenue("x"), lw.LogNormal("x"), lw.Quantile("x"), lw.Ratio("y", "x")])
def test_a_segment_that_cannot_be_estimated_does_not_stop_the_others(metric):
    table = {
        "arm": np.arange(201) % 2,
        "x": np.arange(201.0),
        "y": np.ones(201),
        "by": ["alone"] + ["rest"] * 200,
    }
    alone, rest = lw.analyze(table, variant="arm", metrics=metric, by="by").to_dict()["segments"][0][
        "segments"
    ]
    assert (alone["prob_better"], rest["lift"]["low"] < 0 < rest["lift"]["high"]) == (None, True)


def test_arms_that_differ_in_missing_values_are_reported():
    table = {"arm": np.arange(2_000) % 2, "x": np.where(np.arange(2_000) % 10 == 1, np.nan, np.arange(2_000))}
    assert "differ in their share" in message(lw.analyze(table, variant="arm", metrics="x"), "missing_values")


def test_segments_keep_the_prior_on_the_lift():
    rows = {
        "arm": ["A", "B"] * 20,
        "part": np.arange(20).repeat(2),
        "k": [1000, 1020] * 20,
        "n": [10_000] * 40,
    }
    options = {"variant": "arm", "metrics": lw.Totals("k", "n"), "by": "part"}
    for prior in ("flat", "normal(0,0.005)"):
        result = lw.analyze(rows, model=lw.Lift(prior), **options)
        # Identical segments leave τ small, so each stands near the whole, which the prior shrinks.
        assert result.segments[0].segments[0].median == pytest.approx(result.effect().lift.median, abs=0.003)


def test_a_column_names_the_quantile_that_is_made_of_it():
    metrics = ["purchased", lw.Quantile("load_seconds", 0.95)]
    result = lw.analyze(
        lw.demo_data(),
        variant="arm",
        metrics=metrics,
        guardrails={"load_seconds": 0.05},
        lower_is_better="load_seconds",
    )
    assert [(metric.role, metric.lower_is_better) for metric in result.metrics.values()] == [
        ("primary", False),
        ("guardrail", True),
    ]


def test_a_column_of_yes_and_blanks_is_no_result():
    result = lw.analyze({"arm": ["A", "B"] * 300, "y": [1, 1, None] * 200}, variant="arm", metrics="y")
    assert result.decision.action == "invalid"


def test_a_margin_without_a_lift_is_stated_in_the_metrics_unit():
    arms = {"A": lw.Moments(1000, -10, 1), "B": lw.Moments(1000, -8, 1)}
    assert "margin of +1.00 (+10.0% of the control's mean)" in lw.compare(arms, margin=0.1).decision.reason
