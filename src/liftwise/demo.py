"""A synthetic experiment to try the package on."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import polars


def demo_data(seed: int = 0) -> polars.DataFrame:
    """60,000 visitors to a shop over two weeks, half of whom get a one-page checkout.

    The true effects: 12% more visitors buy, each spends 3% less, and the page loads 0.3% slower.
    Revenue is mostly zeros with a long tail, as it is in real shops.
    """
    import polars

    rng, visitors = np.random.default_rng(seed), 60_000
    treated = rng.random(visitors) < 0.5
    purchased = rng.random(visitors) < np.where(treated, 0.056, 0.05)
    basket = rng.lognormal(np.log(48 * np.where(treated, 0.97, 1.0)), 0.9)
    return polars.DataFrame(
        {
            "visitor": np.arange(1, visitors + 1),
            "day": np.datetime64("2026-03-02") + np.sort(rng.integers(14, size=visitors)),
            "arm": np.where(treated, "one_page", "control"),
            "purchased": purchased,
            "revenue": np.where(purchased, basket.round(2), 0.0),
            "load_seconds": rng.lognormal(np.log(1.4 * np.where(treated, 1.003, 1.0)), 0.35).round(3),
        }
    )
