"""A/A experiments made from a user's own units, by splitting them afresh or by resampling them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from liftwise.inference.arrays import Array
from liftwise.inference.batch import Batch, CountsBatch, MomentsBatch
from liftwise.inference.summaries import Counts
from liftwise.studies.populations import running

if TYPE_CHECKING:
    from liftwise.data import Terms

# Drawing how many copies of a row fall in a cell costs about as much as placing this many rows singly.
_WORTH_COUNTING = 16
# Rows placed at a time, which bounds the memory.
_BLOCK = 2**20


class Rows:
    """Each unit is a row of additive terms. Equal rows, such as all non-buyers, are counted and not copied.

    With `resample`, cells get their exact sizes, drawn with replacement. Otherwise every unit is
    assigned once, at random, as in a real experiment, and the sizes are only expected ones.
    """

    def __init__(self, terms: Terms, *, resample: bool) -> None:
        self._terms, self._resample = terms, resample
        ordered = terms.values[np.lexsort(terms.values.T)]
        first = np.flatnonzero(np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)])
        # The first column counts units.
        self._distinct = np.column_stack([np.ones(len(first)), ordered[first]])
        self._copies = np.diff(first, append=len(ordered))

    def whole(self) -> Batch:
        """All the units as one arm."""
        return self._summarize((self._copies @ self._distinct)[None, None])

    def draw(self, rng: np.random.Generator, runs: int, added: Array) -> Batch:
        cells, units = added.ravel(), self._copies.sum()
        common = self._copies * (cells.mean() / units) >= _WORTH_COUNTING
        common[self._copies.argmax()] = True
        rare = self._distinct[~common].repeat(self._copies[~common], axis=0)
        draw = self._resampled if self._resample else self._split
        step = max(1, _BLOCK // int(len(rare) / units * cells.sum() + common.sum() * len(cells)))
        totals = [
            draw(rng, min(step, runs - start), cells, self._distinct[common], self._copies[common], rare)
            for start in range(0, runs, step)
        ]
        return self._summarize(running(np.concatenate(totals).reshape(runs, *added.shape, -1).swapaxes(0, 1)))

    def _summarize(self, totals: Array) -> Batch:
        with np.errstate(all="ignore"):
            summary = self._terms.summarize(totals[..., 0], totals[..., 1:])
        if isinstance(summary, Counts):
            return CountsBatch(*_floats(summary.trials, summary.successes))
        minimum = np.nan if summary.minimum is None else summary.minimum
        return MomentsBatch(*_floats(summary.n, summary.mean, summary.sd, minimum))

    @staticmethod
    def _resampled(
        rng: np.random.Generator, runs: int, cells: Array, common: Array, copies: np.ndarray, rare: Array
    ) -> Array:
        """Totals as runs × cells × terms."""
        shares = np.append(copies, len(rare)) / (copies.sum() + len(rare))
        counts = rng.multinomial(np.tile(cells.astype(np.int64), runs), shares)
        totals: Array = counts[:, :-1] @ common
        singly = counts[:, -1]
        if singly.any():
            drawn = rare.take(rng.integers(len(rare), size=singly.sum()), axis=0)
            totals[singly > 0] += np.add.reduceat(drawn, (singly.cumsum() - singly)[singly > 0])
        return totals.reshape(runs, len(cells), -1)

    @staticmethod
    def _split(
        rng: np.random.Generator, runs: int, cells: Array, common: Array, copies: np.ndarray, rare: Array
    ) -> Array:
        """Totals as runs × cells × terms."""
        shares = cells / cells.sum()
        totals: Array = rng.multinomial(copies, shares, size=(runs, len(copies))).swapaxes(1, 2) @ common
        # Thirty-two random bits a row, straight from the generator, are several times quicker than floats.
        lots = rng.bit_generator.random_raw((runs, (len(rare) + 1) // 2)).view(np.uint32)[:, : len(rare)]
        bounds = np.minimum(shares.cumsum()[:-1] * 2**32, 2**32 - 1).astype(np.uint32)
        if len(cells) <= 16:
            below = [(lots < bound).astype(float) @ rare for bound in bounds]
            every = np.broadcast_to(np.ones(len(rare)) @ rare, (runs, rare.shape[1]))
            return totals + np.diff(np.stack([0 * every, *below, every], axis=1), axis=1)
        for run, cell in enumerate(bounds.searchsorted(lots, side="right")):
            totals[run] += np.transpose([np.bincount(cell, term, len(cells)) for term in rare.T])
        return totals


def _floats(*fields: object) -> tuple[Array, ...]:
    return np.broadcast_arrays(*(np.asarray(field, dtype=float) for field in fields))
