"""Keeps a footer or a row of totals from passing as an arm."""

import math
import re
from collections.abc import Mapping, Sequence

from liftwise.data.aggregation import Group
from liftwise.metrics import Sum

TOTALS = re.compile(r"\b(?:(?:sub|grand)?totals?|sum|summe|gesamt|average|mean|overall)\b|^all$", re.I)
# Among fewer units than this, one value may well equal the sum of the rest by chance.
_FEWEST_UNITS = 10


def find_footer(arms: Mapping[str, Sequence[Group]], columns: Sequence[str]) -> str | None:
    """An arm of a single row that is named like a total, has no values, or holds the sum of the others."""
    rows = {arm: sum(group.rows for group in groups) for arm, groups in arms.items()}
    for arm in sorted(arm for arm, count in rows.items() if count == 1):
        own = arms[arm][0]
        others = [group for other, groups in arms.items() if other != arm for group in groups]
        empty = columns and not any(own.sums[Sum("count", column)] for column in columns)
        if TOTALS.search(arm) or (empty and len(arms) > 2):
            return arm
        for column in columns if sum(rows.values()) > _FEWEST_UNITS else ():
            rest = sum(_total(group, column) for group in others)
            if abs(rest) > 1 and math.isclose(_total(own, column), rest, rel_tol=1e-6):
                return arm
    return None


def _total(group: Group, column: str) -> float:
    count = group.sums[Sum("count", column)]
    mean = group.sums.get(Sum("mean", column), math.nan)
    return group.sums.get(Sum("sum", column), count * mean) if count else 0.0
