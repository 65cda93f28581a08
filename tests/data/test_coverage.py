"""Under a flat prior, each metric's 95% interval holds the true lift in 95% of experiments."""

import numpy as np
import pytest
from helpers import summarize, summarize_groups

import liftwise as lw
from liftwise import data

RUNS, UNITS = 800, 2_000


def amounts(rng, lifted):
    """30% buy. The treated spend 10% more on average, from a lower μ and a higher σ."""
    sigma = np.where(lifted, 0.9, 0.7)
    return {
        "x": (rng.random(lifted.size) < 0.3) * rng.lognormal(np.log1p(0.1 * lifted) - sigma**2 / 2, sigma)
    }


def events(rng, lifted):
    days = 1 + rng.poisson(4, lifted.size)
    keenness = rng.gamma(0.7, 1 / 0.7, lifted.size)
    return {"x": rng.poisson(days * keenness * (1 + 0.1 * lifted)), "days": days}


def latency(rng, lifted):
    return {"x": rng.lognormal(3, 0.5, lifted.size) * (1 + 0.1 * lifted)}


def predictable(rng, lifted):
    before = rng.normal(10, 2, lifted.size)
    x = (before + rng.normal(0, 1, lifted.size)) * (1 + 0.1 * lifted)
    return {"x": x, "before": np.where(rng.random(lifted.size) < 0.2, np.nan, before)}


def tied(rng, lifted):
    return {"x": 1 + rng.poisson(5, lifted.size)}


def unchanged(rng, lifted):
    return amounts(rng, np.zeros_like(lifted))


CASES = {
    "revenue": (lw.Revenue("x"), amounts, 0.1),
    "lognormal": (lw.LogNormal("x"), amounts, 0.1),
    "count": (lw.Count("x"), events, 0.1),
    "count per exposure": (lw.Count("x", "days"), events, 0.1),
    "ratio": (lw.Ratio("x", "days"), events, 0.1),
    "median": (lw.Quantile("x"), latency, 0.1),
    "p95": (lw.Quantile("x", 0.95), latency, 0.1),
    "tied median": (lw.Quantile("x"), tied, 0),
    "tied p95": (lw.Quantile("x", 0.95), tied, 0),
    "covariate": (lw.Mean("x", covariates=["before"]), predictable, 0.1),
    "cap": (lw.Revenue("x", cap=0.99), unchanged, 0),
}


@pytest.mark.parametrize("share", [0.5, 0.1])
@pytest.mark.parametrize("case", CASES)
def test_intervals_cover(case, share):
    metric, draw, truth = CASES[case]
    lifted = np.tile(np.arange(UNITS) < share * UNITS, RUNS)
    table = {"run": np.repeat(np.arange(RUNS), UNITS), "arm": lifted.astype(int)} | draw(
        np.random.default_rng(1), lifted
    )
    found = lw.analyze_each(table, each="run", variant="arm", metrics=metric, model=lw.Lift("flat")).table
    covered = ((found["lift_low"] <= truth) & (truth <= found["lift_high"])).sum() / RUNS
    print(case, share, covered)
    assert abs(covered - 0.95) < 3.5 * np.sqrt(0.95 * 0.05 / RUNS)


@pytest.mark.parametrize("case", CASES)
def test_terms_and_merged_days_give_the_summary_of_all_rows(case):
    metric, draw, _ = CASES[case]
    table = {"arm": ["A"] * 5_000, "day": np.arange(5_000) % 7} | draw(
        np.random.default_rng(2), np.zeros(5_000)
    )
    shared = {"variant": "arm", "metrics": {"m": metric}}
    (whole,) = summarize(table, **shared).metrics["m"].arms
    (merged,) = summarize_groups(table, by="day", time=True, cumulative=True, **shared)[6].metrics["m"].arms
    assert (merged.n, merged.mean, merged.sd) == pytest.approx((whole.n, whole.mean, whole.sd), rel=1e-9)
    terms = data.terms(table, metric=metric)
    found = terms.summarize(np.full((2, 3), 5_000), np.tile(terms.values.sum(axis=0), (2, 3, 1)))
    # A quantile's terms are a coarser histogram, which blurs it by a fraction of its standard error.
    blur = 0.25 if isinstance(metric, lw.Quantile) else 1e-9
    assert found.mean == pytest.approx(np.full((2, 3), whole.mean), abs=blur * whole.sd / np.sqrt(5_000))
    assert found.sd == pytest.approx(np.full((2, 3), whole.sd), rel=blur)
