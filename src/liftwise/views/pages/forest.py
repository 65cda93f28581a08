"""The interval chart of a page: a table whose rows carry their own bars, so that it reflows on a phone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import isnan
from typing import TYPE_CHECKING

from liftwise.phrases import plain
from liftwise.views.pages.blocks import Table
from liftwise.views.plots.densities import shown
from liftwise.views.scale import EFFECT_NAMES, Scale, effect_unit
from liftwise.views.text import estimate_cells

if TYPE_CHECKING:
    from liftwise.analysis.metric_result import Effect


def verdict_word(verdict: str, role: str) -> str:
    """A guardrail's verdict is "better" when it keeps within its margin, even if the metric got worse."""
    return (
        {"better": "holds", "worse": "broken"}.get(verdict, "undecided") if role == "guardrail" else verdict
    )


@dataclass(frozen=True)
class Estimate:
    """`cells` spell the median, the interval and the chance of being better, and `word` the verdict."""

    points: Sequence[float]
    cells: Sequence[str]
    verdict: str
    word: str

    @classmethod
    def of(cls, effect: Effect, like: Effect | None = None) -> Estimate:
        """`like` is the effect whose row this one is shown in."""
        like = like or effect
        found, word = shown(effect, like), verdict_word(effect.verdict, like.metric.role)
        return cls((found.low, found.median, found.high), estimate_cells(effect), effect.verdict, word)


@dataclass(frozen=True)
class Line:
    """A row under the heading `group`, with `traits` beside that and `note` under its own name."""

    group: str
    traits: str
    name: str
    estimate: Estimate
    unit: str = "lift"
    alone: Estimate | None = None
    note: str = ""

    @classmethod
    def of(cls, group: str, traits: str, name: str, effect: Effect, *, alone: bool = False) -> Line:
        flat = effect.data_alone if alone and effect.data_alone is not effect else None
        unit = effect_unit(effect.has_lift, effect.metric.kind)
        return cls(
            group, traits, name, Estimate.of(effect), unit, Estimate.of(flat, effect) if flat else None
        )


@dataclass(frozen=True)
class Bar:
    """An estimate as text, and as positions from 0 to 100 along the axis. `cut` names ends beyond it."""

    estimate: str = "n/a"
    interval: str = ""
    chance: str = "n/a"
    verdict: str = "unknown"
    word: str = "unknown"
    low: float = 0.0
    middle: float = 0.0
    high: float = 0.0
    cut: str = "empty"


@dataclass(frozen=True)
class Stop:
    """One position of the slider. `estimates` stand in for the lines' own, in order."""

    label: str
    decision: str
    chosen: bool
    estimates: Sequence[Estimate]


@dataclass(frozen=True)
class Panel:
    """Lines that share an axis."""

    scale: Scale
    lines: list[Line]

    @property
    def quantity(self) -> str:
        return EFFECT_NAMES[self.scale.unit]

    def bar(self, estimate: Estimate) -> Bar:
        if any(map(isnan, estimate.points)):
            return Bar()
        low, middle, high = (round(100 * self.scale.position(point), 2) for point in estimate.points)
        beyond = {
            "cut-low": estimate.points[0] < self.scale.low,
            "cut-high": estimate.points[2] > self.scale.high,
        }
        median, interval, chance = estimate.cells
        cut = " ".join(name for name, is_cut in beyond.items() if is_cut)
        return Bar(median, interval, chance, estimate.verdict, estimate.word, low, middle, high, cut)


@dataclass(frozen=True)
class Forest:
    """`level` is the intervals', as text. `stops` is called only by the report."""

    lines: Sequence[Line]
    level: str
    stops: Callable[[], Sequence[Stop]] = tuple

    def panels(self) -> list[Panel]:
        """Lifts share an axis. A group that has only a difference gets its own."""
        panels = []
        for _, run in groupby(self.lines, lambda line: line.unit == "lift" or line.group):
            lines = list(run)
            ends = [x for line in lines for each in (line.estimate, line.alone) if each for x in each.points]
            panels.append(Panel(Scale.around(ends, lines[0].unit), lines))
        return panels

    def tables(self) -> list[Table]:
        """The same figures without the bars."""
        tables = []
        for panel in self.panels():
            rows = []
            for line in panel.lines:
                bar, group = panel.bar(line.estimate), line.group + f" ({line.traits})" * bool(line.traits)
                rows.append(
                    [plain(f"{group}: {line.name}"), bar.estimate, bar.interval, bar.chance, bar.word]
                )
            tables.append(
                Table(["effect", panel.quantity, f"{self.level} interval", "chance better", "verdict"], rows)
            )
        return tables
