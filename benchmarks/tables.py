"""Times the aggregation: 1 against 20 metrics, and a log of events against a hand-written Polars query."""

import timeit
from collections.abc import Callable

import numpy as np
import polars as pl

import liftwise as lw
from liftwise import data


def best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def many_metrics(rng: np.random.Generator, rows: int = 2_000_000) -> None:
    arms = pl.Series(["control", "new"]).gather(rng.integers(2, size=rows))
    table = pl.DataFrame({"arm": arms} | {f"x{i}": rng.random(rows) for i in range(20)})
    for count in (1, 20):
        metrics = {f"x{i}": lw.Mean(f"x{i}") for i in range(count)}
        seconds = best(lambda metrics=metrics: data.tally(table, variant="arm", metrics=metrics).summarized())
        print(f"{count} of 20 metrics on {rows:,} rows: {seconds:.3f} s")


def event_log(rng: np.random.Generator, events: int = 10_000_000, users: int = 1_000_000) -> None:
    user = rng.integers(users, size=events)
    log = pl.DataFrame(
        {"user": user, "arm": pl.Series(["control", "new"]).gather(user % 2), "x": rng.random(events)}
    )
    x = pl.col("x")
    by_hand = (
        log.lazy()
        .group_by("user", "arm")
        .agg(x.sum())
        .group_by("arm")
        .agg(pl.len(), mean=x.mean(), var=x.var())
    )
    theirs = best(by_hand.collect)
    ours = best(lambda: data.tally(log, variant="arm", unit="user", metrics={"x": "x"}).summarized())
    print(f"{events:,} events: {ours:.3f} s, by hand {theirs:.3f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    many_metrics(np.random.default_rng(0))
    event_log(np.random.default_rng(0))
