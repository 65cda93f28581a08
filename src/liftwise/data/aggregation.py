"""The one aggregation: every metric's sums for every group, in one Narwhals query."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import sub
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from liftwise.metrics.sums import Column, Derived, Histogram, Sum, Term, completed, derive, expression

# The number of rows in a group.
ROWS = Sum("count", Column(""))
# Adding up values whose mean is this many times their spread starts to lose digits of the spread.
_FAR_FROM_ZERO = 1e5

Frame = nw.LazyFrame[Any]
Locate = Callable[[Column], nw.Expr]


class Groups(NamedTuple):
    """Each array of `sums` has one entry for each of `keys`."""

    keys: list[tuple[Any, ...]]
    sums: dict[Sum, NDArray[Any]]


def of_nothing(request: Sum) -> Any:
    if request.statistic == "histogram":
        return Histogram(np.empty(0), np.empty(0))
    return 0.0 if request.statistic in ("count", "sum") else np.nan


def evaluated(term: Term, locate: Locate) -> nw.Expr:
    value: nw.Expr = expression(term, locate)
    return value.cast(nw.Float64) if isinstance(term, Derived) else value


def aggregate(frame: Frame, keys: Sequence[str], locate: Locate, requests: Iterable[Sum]) -> Groups:
    """Compute the requests for each combination of `keys`. `locate` finds their columns in `frame`.

    The columns are floats, with null for missing. Only histograms and values like 1e9 ± 1 take another pass.
    """
    requests = completed([ROWS, *requests])
    groups = _run(frame, keys, locate, [request for request in requests if request.statistic != "histogram"])
    centres = {}
    for request in requests:
        if request.statistic == "histogram":
            groups.sums[request] = _histograms(frame, keys, evaluated(request.term, locate), groups.keys)
        elif request.statistic == "var":
            size, spread = groups.sums[Sum("mean", request.term)], np.sqrt(groups.sums[request])
            far = np.sort(size[(spread > 0) & (spread < abs(size) / _FAR_FROM_ZERO) & np.isfinite(size)])
            if far.size:
                centres[request.term] = float(far[far.size // 2])
    if centres:
        _refine(groups, frame, keys, locate, centres)
    return groups


def positive_quantile(frame: Frame, value: nw.Expr, q: float) -> float | None:
    """The quantile of the values above 0, which is where a cap comes from. None if there are none."""
    positive = frame.select(value=value).filter(nw.col("value") > 0)
    found: float | None = positive.select(nw.col("value").quantile(q, "linear")).collect().item()
    return found


def _refine(
    groups: Groups, frame: Frame, keys: Sequence[str], locate: Locate, centres: Mapping[Term, float]
) -> None:
    """Recompute means and variances about a centre. Within a factor of two, subtracting it is exact."""
    moved = {term: derive(sub, term, centre) for term, centre in centres.items()}
    requests = [
        Sum(statistic, term) for term in moved.values() for statistic in ("mean", "var", "min", "max")
    ]
    centred = _run(frame, keys, locate, requests)
    place = {key: index for index, key in enumerate(centred.keys)}
    order, sums = [place[key] for key in groups.keys], groups.sums
    for term, centre in centres.items():
        mean, variance, low, high = (centred.sums[r][order] for r in requests if r.term == moved[term])
        near = abs(mean) < abs(centre) / 2
        sums[Sum("mean", term)] = np.where(near, centre + mean, sums[Sum("mean", term)])
        variance = np.where(near, variance, sums[Sum("var", term)])
        sums[Sum("var", term)] = np.where((variance > 0) & (low == high), 0.0, variance)


def _run(frame: Frame, keys: Sequence[str], locate: Locate, requests: Sequence[Sum]) -> Groups:
    # Terms are derived first and then aggregated plainly, which is the form that every back end runs well.
    terms = dict.fromkeys(request.term for request in requests if request != ROWS)
    names = {term: f"term{index}" for index, term in enumerate(terms)}
    statistics = [
        (nw.len() if request == ROWS else getattr(nw.col(names[request.term]), request.statistic)()).alias(
            f"sum{i}"
        )
        for i, request in enumerate(requests)
    ]
    derived = frame.select(*keys, **{name: evaluated(term, locate) for term, name in names.items()})
    found = derived.group_by(*keys).agg(*statistics).collect()
    sums = {}
    for index, request in enumerate(requests):
        figures = found[f"sum{index}"].cast(nw.Float64)
        sums[request] = np.where(figures.is_null().to_numpy(), of_nothing(request), figures.to_numpy())
    return Groups(found.select(*keys).rows(), sums)


def _histograms(
    frame: Frame, keys: Sequence[str], value: nw.Expr, order: Sequence[tuple[Any, ...]]
) -> NDArray[Any]:
    cells = frame.select(*keys, value=value).drop_nulls("value")
    counted = cells.group_by(*keys, "value").agg(count=nw.len()).sort("value").collect()
    found = {
        tuple(key): Histogram(part["value"].to_numpy(), part["count"].to_numpy().astype(float))
        for key, part in counted.group_by(*keys)
    }
    return np.array([found.get(key, Histogram(np.empty(0), np.empty(0))) for key in order], dtype=object)
