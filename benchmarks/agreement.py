"""Compares lifts under a flat prior with tea-tasting's. Needs tea-tasting 2, and so Python 3.12 or newer."""

import numpy as np
import polars as pl
import tea_tasting as tt

import liftwise as lw

rng, units = np.random.default_rng(0), 40_000
arm, before = rng.integers(2, size=units), rng.gamma(2, 1, units)
views = 1 + rng.poisson(3 * before)
table = pl.DataFrame(
    {
        "variant": arm,
        "before": before,
        "views": views,
        "clicks": rng.binomial(views, 0.2 + 0.01 * arm),
        "spend": (rng.random(units) < 0.3) * rng.lognormal(3 + 0.05 * arm, 0.8),
        "load": rng.lognormal(0.03 * arm, 0.5),
    }
)
pairs = {
    "revenue": (lw.Revenue("spend"), tt.Mean("spend")),
    "count": (lw.Count("clicks"), tt.Mean("clicks")),
    "ratio": (lw.Ratio("clicks", "views"), tt.RatioOfMeans("clicks", "views")),
    "covariate": (lw.Mean("clicks", covariates=["before"]), tt.Mean("clicks", "before")),
    "p95": (
        lw.Quantile("load", 0.95),
        tt.Quantile("load", 0.95, n_resamples=1_000, method="percentile", rng=0),
    ),
}
for name, (ours, theirs) in pairs.items():
    lift = lw.analyze(table, variant="variant", metrics=ours, model=lw.Lift("flat")).effect().lift
    other = theirs.analyze(table, 0, 1, "variant")
    ends = other.rel_effect_size_ci_lower, other.rel_effect_size_ci_upper
    print(f"| {name} | {lift.low:+.2%} to {lift.high:+.2%} | {ends[0]:+.2%} to {ends[1]:+.2%} |")
