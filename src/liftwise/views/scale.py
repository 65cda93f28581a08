"""The axis on which effects are drawn, shared by the plots and the report's interval chart."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, expm1, floor, isfinite, isnan, log1p, log10

# An axis of lifts ends at a thousandfold change either way. Intervals that go on get an arrow.
_FURTHEST = (-0.999, 999.0)
# Past this ratio between its ends, halving and doubling must look equally large.
_WIDEST_LINEAR = 5.0
# The ratios to mark, by the most powers of ten that the axis spans.
_RATIO_TICKS = {
    1.7: (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 10, 20),
    2.3: (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
    4.6: (0.001, 0.01, 0.1, 1, 10, 100, 1000),
    7.0: (0.01, 1, 100),
}


@dataclass(frozen=True)
class Scale:
    """`unit` is "lift", "rate", "points" (a difference of rates) or "plain". `log` is for wide lifts."""

    low: float
    high: float
    unit: str
    log: bool = False

    @classmethod
    def around(cls, values: Iterable[float], unit: str, *, zero: bool = True) -> Scale:
        """The scale that holds these values, and no effect if `zero`, with a little room."""
        known = [value for value in values if not isnan(value)] + [0.0] * zero
        if unit == "lift" and min(known, default=0) >= -1:
            known = [min(max(value, _FURTHEST[0]), _FURTHEST[1]) for value in known]
        known = [value for value in known if isfinite(value)] or [0.0]
        low, high = min(known), max(known)
        if unit == "lift" and low > -1 and (1 + high) / (1 + low) > _WIDEST_LINEAR:
            room = (log1p(high) - log1p(low)) / 20
            return cls(expm1(log1p(low) - room), expm1(log1p(high) + room), unit, log=True)
        room = (high - low) / 20 or abs(high) / 10 or 0.1
        return cls(max(low - room, 0.0) if unit == "rate" else low - room, high + room, unit)

    def clipped(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def position(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end. A value beyond an end is put on it."""
        low, at, high = (log1p(x) if self.log else x for x in (self.low, self.clipped(value), self.high))
        return (at - low) / (high - low)

    def ticks(self) -> list[tuple[float, str]]:
        """Round values with their labels, few enough for a phone."""
        if self.log:
            decades = log10((1 + self.high) / (1 + self.low))
            ratios = next(ratios for widest, ratios in _RATIO_TICKS.items() if decades <= widest)
            values = [ratio - 1.0 for ratio in ratios if self.low <= ratio - 1 <= self.high]
            return [(x, f"×{1 + x:,.0f}" if x >= 1 else self._label(x, int(x < -0.995))) for x in values]
        rough = (self.high - self.low) / 5.5
        power = floor(log10(rough))
        step = next(size * 10.0**power for size in (1, 2, 5, 10) if size * 10.0**power >= rough)
        decimals = -floor(log10(step) + 1e-9) - 2 * (self.unit != "plain")
        values = [index * step for index in range(ceil(self.low / step), floor(self.high / step) + 1)]
        return [(value, self._label(value, max(decimals, 0))) for value in values]

    def _label(self, value: float, decimals: int) -> str:
        if value == 0:
            return "0"
        sign = "+" if self.unit in ("lift", "points") else ""
        shown = value if self.unit == "plain" else 100 * value
        style = ".4g" if decimals > 7 or abs(shown) >= 1e9 else f",.{decimals}f"
        return f"{shown:{sign}{style}}".replace("-", "−") + "%" * (self.unit in ("lift", "rate"))


def effect_unit(has_lift: bool, kind: str) -> str:
    return "lift" if has_lift else "points" if kind == "conversion" else "plain"


EFFECT_NAMES = {"lift": "lift", "points": "difference in points", "plain": "difference"}
