"""The one aggregation: every metric's sums for every group, in one Narwhals query."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import narwhals as nw

from liftwise.metrics import Sum

# Adding up values whose mean is this many times their spread starts to lose digits of the spread.
_FAR_FROM_ZERO = 1e5


class Group(NamedTuple):
    rows: int
    sums: dict[Sum, float]


Groups = dict[tuple[Any, ...], Group]


def no_rows(requests: Iterable[Sum]) -> Group:
    return Group(0, {request: _figure(request, None) for request in requests})


def aggregate(
    frame: nw.LazyFrame[Any], keys: Sequence[str], slots: Mapping[str, str], requests: Iterable[Sum]
) -> Groups:
    """Compute the requests for each combination of `keys`. `slots` locates their columns in `frame`.

    The columns are floats, with null for missing. Only values like 1e9 ± 1 are read a second time.
    """
    requests = list(dict.fromkeys(requests))
    groups = _run(frame, keys, slots, requests, {})
    centres = {}
    for variance in (request for request in requests if request.statistic == "var"):
        mean = variance._replace(statistic="mean")
        far = [
            group.sums[mean]
            for group in groups.values()
            if 0 < math.sqrt(group.sums[variance]) * _FAR_FROM_ZERO < abs(group.sums.get(mean, 0)) < math.inf
        ]
        if far:
            centres[variance[1:]] = sorted(far)[len(far) // 2]
    if centres:
        _refine(groups, frame, keys, slots, centres)
    return groups


def _refine(
    groups: Groups,
    frame: nw.LazyFrame[Any],
    keys: Sequence[str],
    slots: Mapping[str, str],
    centres: Mapping[tuple[Any, ...], float],
) -> None:
    """Recompute means and variances about a centre. Within a factor of two, subtracting it is exact."""
    requests = [Sum(statistic, *term) for term in centres for statistic in ("mean", "var", "min", "max")]
    for key, centred in _run(frame, keys, slots, requests, centres).items():
        sums = groups[key].sums
        for term, centre in centres.items():
            mean, variance = Sum("mean", *term), Sum("var", *term)
            if abs(centred.sums[mean]) < abs(centre) / 2:
                sums[mean], sums[variance] = centre + centred.sums[mean], centred.sums[variance]
            if sums[variance] > 0 and centred.sums[Sum("min", *term)] == centred.sums[Sum("max", *term)]:
                sums[variance] = 0.0


def _run(
    frame: nw.LazyFrame[Any],
    keys: Sequence[str],
    slots: Mapping[str, str],
    requests: Sequence[Sum],
    centres: Mapping[tuple[Any, ...], float],
) -> Groups:
    # Terms are derived first and then aggregated plainly, which is the form that every back end runs well.
    names: dict[tuple[Any, ...], str] = {}
    derived: dict[str, nw.Expr] = {}
    for column, term in dict.fromkeys(request[1:] for request in requests):
        names[column, term] = slots[column]
        if term is not None or (column, term) in centres:
            value = nw.col(slots[column]) if term is None else term(nw.col(slots[column]))
            names[column, term] = f"term{len(derived)}"
            derived[names[column, term]] = value - centres[column, term] if centres else value
    statistics = [
        getattr(nw.col(names[request[1:]]), request.statistic)().alias(f"sum{i}")
        for i, request in enumerate(requests)
    ]
    frame = frame.with_columns(**derived) if derived else frame
    found = frame.group_by(*keys).agg(nw.len().alias("rows"), *statistics).collect()
    width = len(keys)
    return {
        row[:width]: Group(
            row[width], {r: _figure(r, value) for r, value in zip(requests, row[width + 1 :], strict=True)}
        )
        for row in found.rows()
    }


def _figure(request: Sum, value: float | None) -> float:
    if value is None:
        return 0.0 if request.statistic in ("count", "sum") else math.nan
    return float(value)
