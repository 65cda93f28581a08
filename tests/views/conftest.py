import numpy as np
import polars as pl
import pytest
from helpers import compare

import liftwise as lw

METRICS = ["purchased", "revenue", "load_seconds"]


def _history():
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "lift": 0.05 * rng.standard_t(3, 30),
            "se": 0.02,
            "orders": rng.binomial(900, 0.1, 30),
            "visits": 900,
        }
    )


def _shop():
    return lw.demo_data().with_columns(device=pl.col("visitor") % 3)


RESULTS = {
    "demo": lambda: lw.analyze(lw.demo_data(), variant="arm", metrics=METRICS),
    "segments": lambda: lw.analyze(
        _shop(), variant="arm", metrics=[lw.Revenue("revenue")], by="device", traffic=1000
    ),
    "log_mean": lambda: lw.analyze(_shop(), variant="arm", metrics=[lw.LogMean("load_seconds")]),
    "unbounded": lambda: compare((0, 1000), (12, 1000)),
    "wiped_out": lambda: compare((12, 1000), (0, 1000)),
    "no_events": lambda: compare((0, 500), (0, 500)),
    "no_failures": lambda: compare((50, 50), (50, 50)),
    "no_units": lambda: compare((1, 3.0, 0.0), (10, 3.0, 1.0)),
    "two_modes": lambda: compare((500, 10_000), (620, 10_000), model=lw.Lift("cauchy(0,0.005)")),
    "point_mass": lambda: compare(
        (500, 10_000), (560, 10_000), model=lw.Lift(lw.Mixture(((0.5, lw.Point()), (0.5, lw.Normal(0, 0.1)))))
    ),
    "flat": lambda: compare(
        (50, 1000), (70, 1000), (40, 900), model=lw.LogOdds("flat"), lower_is_better=True
    ),
    "margin": lambda: compare((500, 10_000), (510, 10_000), model=lw.Difference(), margin=-0.1, level=0.9),
    "no_lift": lambda: compare((100, -1.0, 2.0), (100, 0.5, 2.0)),
    "billions": lambda: compare((10**9, 10**10), (10**9 + 10**5, 10**10)),
    "misspecified": lambda: compare((900, 9000), (130, 1000), model=lw.Independent("beta(800,9200)")),
    "by_arm": lambda: compare(
        (9, 90), (13, 100), model=lw.Independent({"B": "beta(1,1)", "A": "beta(8,92)"})
    ),
    "long_name": lambda: lw.compare({"A": lw.Counts(10, 99), "a_long_name_" * 9: lw.Counts(30, 99)}),
    "sensitivity": lambda: compare((120, 1000), (150, 1000)).effect().sensitivity(),
    "aa": lambda: lw.aa(rate=0.1, n=500),
    "aa_loss": lambda: lw.aa(rate=0.1, n=500, rule="loss", runs=200),
    "plan": lambda: lw.plan(rate=0.1, lift=0.2, traffic=500),
    "monitor": lambda: lw.monitor(lw.demo_data(), variant="arm", time="day", metric="purchased"),
    "show": lambda: lw.show_prior("beta(1,9)", "beta(100,900)", data=lw.Counts(30, 150)),
    "learn": lambda: lw.learn_prior(_history(), estimate="lift", se="se"),
    "baseline": lambda: lw.baseline_prior(_history(), successes="orders", trials="visits"),
}


@pytest.fixture(scope="session", params=RESULTS)
def any_result(request):
    """Each kind of result, and each corner of an experiment's."""
    return RESULTS[request.param]()


@pytest.fixture(scope="session")
def named():
    """Builds one of those results by its name."""
    return lambda name: RESULTS[name]()


@pytest.fixture(scope="session")
def odd_names():
    """A result whose arms are named like markup, mathematics and formulas."""
    names = ["control", "<b>bold</b> & </script>", "$x$", '_a "#1f6fc4" $\\frac$', "=1+1|*新*"]
    return lw.compare({name: lw.Counts(100 + 15 * index, 1000) for index, name in enumerate(names)})
