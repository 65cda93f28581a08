import math
import subprocess
import sys

import numpy as np
import pytest
from helpers import summarize

from liftwise.errors import InputError
from liftwise.inference.summaries import Counts
from liftwise.metrics import Conversion, LogMean, Mean


def summary(cells, metric="x", arms=None):
    table = {"arm": ["A"] * len(cells) if arms is None else arms, "x": cells}
    return summarize(table, variant="arm", metrics={"m": metric}).metrics["m"]


def test_importing_loads_no_table_library():
    code = "import sys, liftwise.data, liftwise.metrics; assert not {'polars', 'narwhals'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "cells", [[True, False, True], [1, 0, 1], [1.0, 0.0, 1.0], ["TRUE", "no", " Yes"], ["1", "n", True]]
)
def test_yes_and_no_are_a_conversion(cells):
    assert (summary(cells).metric, summary(cells).arms) == (Conversion("x"), (Counts(2, 3),))


@pytest.mark.parametrize("zeros", [3, 100_001])
@pytest.mark.parametrize("odd", [0.5, 2, -1])
def test_any_other_number_makes_a_mean(zeros, odd):
    cells = np.array([0] * zeros + [1, odd])
    assert summary(cells).metric == Mean("x")
    assert summary(cells).arms[0].mean == pytest.approx(cells.mean())
    with pytest.raises(InputError, match=rf"'x' has {odd} in row {zeros + 2:,}.*Mean"):
        summary(cells, Conversion("x"))


@pytest.mark.parametrize("rows", [4, 100_000])
def test_rows_without_an_arm_do_not_decide_the_kind(rows):
    assert summary([500] + [1] * rows, arms=[None] + ["A"] * rows).arms == (Counts(rows, rows),)


def test_log_mean():
    logs = np.log([2, 3.5, 40])
    found = summary([2, 3.5, None, 40], LogMean("x")).arms[0]
    assert (found.n, found.mean, found.sd, found.minimum) == pytest.approx(
        (3, logs.mean(), logs.std(ddof=1), logs.min())
    )
    with pytest.raises(InputError, match=r"0 in row 2, the first of 2 .*Mean\("):
        summary([2, 0, -1], LogMean("x"))


def test_arms_with_one_value_and_none():
    found = summary([3.0, None, None], arms=["A", "B", "B"])
    one, none = found.arms
    assert (one.n, one.mean, none.n, found.missing) == (1, 3, 0, (0, 2))
    assert all(map(math.isnan, [one.sd, none.mean, none.sd]))


def test_integers_do_not_overflow():
    cells = np.array([2**62, 2**62, 2**61, 2**62])
    found = summary(cells).arms[0]
    assert (found.mean, found.sd) == pytest.approx((7 * 2**59, 2**60))


@pytest.mark.parametrize("spread", [1, 1e-3])
def test_no_precision_is_lost_far_from_zero(spread):
    cells = 1e9 + np.random.default_rng(0).normal(0, spread, 400_000)
    for i, found in enumerate(summary(cells, arms=np.arange(len(cells)) % 2).arms):
        noise = cells[i::2] - 1e9
        assert found.mean - 1e9 == pytest.approx(noise.mean(), abs=np.spacing(1e9))
        assert found.sd == pytest.approx(noise.std(ddof=1), rel=1e-10)


@pytest.mark.parametrize("rows", [3, 1001, 300_007])
def test_a_constant_has_no_spread(rows):
    found = summary(np.repeat([0.1, 1e9 / 3], rows), arms=np.repeat([0, 1], rows))
    assert [(arm.mean, arm.sd) for arm in found.arms] == [(0.1, 0), (1e9 / 3, 0)]


@pytest.mark.parametrize("metric", ["x", Mean("x"), LogMean("x"), Conversion("x")])
def test_infinity_is_refused(metric):
    with pytest.raises(InputError, match="inf in row 2"):
        summary([1, math.inf, 1], metric)


@pytest.mark.parametrize(
    ("cells", "message"),
    [([None, None], "no values"), ([1, 1e200], "too large"), (["yes", "7"], "one kind"), ([], "no rows")],
)
def test_unusable_columns(cells, message):
    with pytest.raises(InputError, match=message):
        summary(cells)
