import numpy as np
import polars as pl
import pytest
from scipy import stats

import liftwise as lw

ROWS = lw.demo_data()
DAILY = ROWS.group_by("day", "arm").agg(orders=pl.col("purchased").sum(), visits=pl.len()).sort("day")
RUNNING = DAILY.with_columns(pl.col("orders", "visits").cum_sum().over("arm"))
COLUMNS = {"variant": "arm", "time": "day"}


def totals(successes, trials, days=1):
    return {
        "day": np.arange(days).repeat(len(successes)),
        "arm": list("ABC")[: len(successes)] * days,
        "k": successes * days,
        "n": [trials] * len(successes) * days,
    }


def watch(table, **options):
    return lw.monitor(table, **COLUMNS, metric=lw.Totals("k", "n"), **options)


@pytest.mark.parametrize("metric", ["purchased", "revenue", lw.LogMean("load_seconds", lower_is_better=True)])
def test_each_look_is_the_analysis_of_the_rows_so_far(metric):
    for look in lw.monitor(ROWS, **COLUMNS, metric=metric).looks[::6]:
        effect = lw.analyze(ROWS.filter(pl.col("day") <= look.time), variant="arm", metrics=metric).effect()
        found = look.effects[0]
        expected = effect.prob_better, effect.lift.low, effect.log_bayes_factor
        assert (found.prob_better, found.low, found.log_bayes_factor) == pytest.approx(expected, abs=1e-7)


def test_rows_daily_totals_and_cumulative_totals_agree():
    metric, by_rows = lw.Totals("orders", "visits"), lw.monitor(ROWS, **COLUMNS, metric="purchased")
    assert lw.monitor(DAILY, **COLUMNS, metric=metric).looks == by_rows.looks
    assert lw.monitor(RUNNING, **COLUMNS, metric=metric, cumulative=True).looks == by_rows.looks
    with pytest.raises(lw.InputError, match="--cumulative or --daily"):
        lw.monitor(RUNNING, **COLUMNS, metric=metric)
    with pytest.raises(lw.InputError, match="falls from"):
        lw.monitor(DAILY, **COLUMNS, metric=metric, cumulative=True)


def test_it_stops_at_the_first_bayes_factor_of_twenty():
    result = watch(totals([100, 115], 1000, days=30))
    days = np.arange(1, 31)
    evidence = lw.compare_many(
        lw.Counts(100 * days, 1000 * days), lw.Counts(115 * days, 1000 * days)
    ).log_bayes_factor
    assert (result.action, result.stopped.time) == ("ship", np.argmax(evidence > np.log(20)))
    assert watch(totals([100, 115], 1000, days=30), lower_is_better=True).action == "keep_control"


def test_it_stops_when_no_effect_that_matters_is_left():
    assert watch(totals([100_000, 100_000], 10**6, days=5)).action == "no_difference"


def test_one_losing_arm_does_not_stop_the_others():
    result = watch(totals([1000, 700, 1010], 10_000, days=2))
    assert ([effect.call for effect in result.looks[-1].effects], result.action) == (
        ["worse", None],
        "continue",
    )


@pytest.mark.parametrize("n", [[20_000, 20_000], [36_000, 4000]])
@pytest.mark.parametrize("skewed", [False, True])
def test_false_calls_stay_under_the_rate_however_often_one_looks(n, skewed):
    source = {"source": ROWS, "metric": "revenue"} if skewed else {"rate": 0.1}
    watched, plain = (
        lw.aa(**source, n=n, looks=50, rule=rule, runs=300, level=0.8) for rule in ("monitor", "interval")
    )
    assert watched.either < 0.2 < plain.either


def test_the_worth_of_waiting_matches_a_normal_model():
    model = lw.Difference("flat")
    (wait,) = watch(totals([100_000, 100_400], 10**6), rule="interval", model=model, more=2 * 10**6).waiting
    # The estimate will move by a normal amount whose variance is what the posterior's will lose.
    now = np.sqrt(2 * 0.1002 * 0.8998 / 10**6)
    later, gap = now / np.sqrt(2), 0.0004
    moved = stats.norm(gap, later)
    assert wait.prob_verdict == pytest.approx(
        moved.sf(1.96 * later) + moved.cdf(-1.96 * later), abs=4 * np.sqrt(0.2 / 2000)
    )
    assert wait.loss_avoided == pytest.approx(moved.expect(lambda x: -x, ub=0, lb=-0.01), rel=0.25)


def test_the_loss_rule_shows_its_own_error_rate():
    result = watch(totals([100, 101], 1000, days=10), rule="loss", loss=0.005)
    expected = lw.aa(rate=0.1005, n=10_000, looks=10, rule="loss", loss=0.005, runs=2000, seed=1).either
    assert result.false_calls == pytest.approx(expected, abs=4 * np.sqrt(2 * 0.25 / 2000))
    assert f"{result.false_calls:.0%} of A/A tests" in " ".join(str(result).split())


def by_day(control, treated):
    """Each arm's (successes, trials) for each day."""
    k, n = np.transpose([*control, *treated])
    return {
        "day": [*range(len(control))] * 2,
        "arm": ["A"] * len(control) + ["B"] * len(control),
        "k": k,
        "n": n,
    }


@pytest.mark.parametrize(("later", "action"), [(1010, "ship"), (960, "continue"), (700, "keep_control")])
def test_an_early_win_is_advised_only_while_it_stands(later, action):
    result = watch(by_day([(1000, 10_000)] * 9, [(1250, 10_000)] + [(later, 10_000)] * 8))
    assert (result.stopped.time, result.action) == (0, action)


def test_a_changing_split_is_invalid_only_if_the_rate_drifts_too():
    sizes = [(99_000, 1000), (90_000, 10_000), (50_000, 50_000)]
    for rates, action in [((0.1, 0.1, 0.2), "invalid"), ((0.1, 0.1, 0.1), "continue")]:
        control, treated = (
            [(round(n[arm] * rate), n[arm]) for n, rate in zip(sizes, rates, strict=True)] for arm in (0, 1)
        )
        assert watch(by_day(control, treated)).action == action


@pytest.mark.parametrize(("most", "action"), [(0.05, "ship"), (0.01, "continue"), (0.001, "keep_control")])
def test_a_winner_ships_only_within_the_guardrails(most, action):
    analysis = lw.analyze(
        ROWS,
        variant="arm",
        metrics="purchased",
        guardrails={"load_seconds": most},
        lower_is_better="load_seconds",
    )
    assert lw.monitor(ROWS, **COLUMNS, metric="purchased", analysis=analysis).action == action


def test_running_totals_are_not_added_up_by_other_commands():
    metric = lw.Totals("orders", "visits")
    with pytest.raises(lw.InputError, match="running totals"):
        lw.analyze(RUNNING, variant="arm", metrics=metric)
    assert lw.analyze(RUNNING, variant="arm", metrics=metric, daily=True).metric().arms["control"].n > 60_000
    with pytest.raises(lw.InputError, match="running totals"):
        lw.baseline_prior(RUNNING, successes="orders", trials="visits")
