"""Simulates the error rates that the manual quotes. It takes several minutes; arguments choose parts by
name.
"""

import sys
from collections import Counter

import numpy as np

import liftwise as lw


def revenue(buying, sigma):
    """A million visitors, of whom a share spend a log-normal amount."""
    rng = np.random.default_rng(0)
    return {"x": rng.lognormal(3, sigma, 10**6) * (rng.random(10**6) < buying)}


def skewed():
    print("| Buyers, spread of log spend | Arms | Better | Worse |\n|---|---|---|---|")
    for buying, sigma, n in [
        (0.05, 1, [9000, 1000]),
        (0.02, 1.5, [36_000, 4000]),
        (0.05, 1.5, [9000, 1000]),
        (0.05, 2, [9000, 1000]),
        (0.05, 2, [5000, 5000]),
    ]:
        result = lw.aa(revenue(buying, sigma), metric="x", n=n, model=lw.Lift("flat"), runs=20_000)
        print(f"| {buying:.0%}, {sigma} | {n[0]:,} / {n[1]:,} | {result.better:.1%} | {result.worse:.1%} |")


def monitor():
    print("| Metric | Arms | Monitor rule | Plain 95% rule |\n|---|---|---|---|")
    for name, metric in [
        ("10% conversion", {"rate": 0.1}),
        ("Revenue, 2% buy", {"source": revenue(0.02, 1.2), "metric": "x"}),
    ]:
        for n in ([100_000, 100_000], [180_000, 20_000]):
            watched, plain = (
                lw.aa(**metric, n=n, looks=1000, rule=rule, runs=1000) for rule in ("monitor", "interval")
            )
            print(f"| {name} | {n[0]:,} / {n[1]:,} | {watched.either:.1%} | {plain.either:.1%} |", flush=True)


def audit(tests=5000):
    rng, fired = np.random.default_rng(0), Counter()
    for _ in range(tests):
        n, rate = int(10 ** rng.uniform(3, 6)), 10 ** rng.uniform(-2, -0.3)
        treated, share = min(rate * np.exp(0.1 * rng.standard_t(3)), 0.95), rng.choice([1, 1, 9])
        arms = {
            "A": lw.Counts(int(rng.binomial(n * share, rate)), int(n * share)),
            "B": lw.Counts(int(rng.binomial(n, treated)), n),
        }
        fired.update(check.code for check in lw.compare(arms).checks if check.code.startswith("prior_"))
    print(f"Findings in {tests:,} tests: {dict(fired)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["skewed", "monitor", "audit"]:
        globals()[part]()
