"""An experiment's effects by segment."""

from __future__ import annotations

from itertools import groupby
from math import isnan
from typing import TYPE_CHECKING

from liftwise.phrases import chance, counted, lift, plain, share
from liftwise.views.pages.blocks import Section
from liftwise.views.pages.forest import Estimate, Forest, Line, verdict_word

if TYPE_CHECKING:
    from liftwise.analysis.result import Result

# A chart with more rows than this starts folded.
_MOST_OPEN = 40


def segment_sections(result: Result) -> list[Section]:
    """The primary metric's segments are open. Looking through all the others invites false findings."""
    sections = []
    for (metric, by), found in groupby(result.segments, lambda each: (each.metric, each.by)):
        lines, role = [], result.metrics[metric].role
        for each in found:
            finding = (
                "the lift differs between segments"
                if each.differs
                else "no clear difference between segments"
            )
            finding = "too few data to compare segments" if isnan(each.p_value) else finding
            for segment in each.segments:
                points = (segment.low, segment.median, segment.high)
                low, middle, high = (lift(x, (segment.high - segment.low) / 2) for x in points)
                cells = [middle, f"{low} to {high}", chance(segment.prob_better)]
                estimate = Estimate(points, cells, segment.verdict, verdict_word(segment.verdict, role))
                note = counted(segment.n, "unit")
                lines.append(Line(each.arm, finding, segment.name, estimate, note=note))
        note = "Each segment's lift is pulled towards the others', as far as its own data are noisy."
        folded = metric != next(iter(result.metrics)) or len(lines) > _MOST_OPEN
        sections.append(
            Section(
                "Segments", [Forest(lines, share(result.level)), note], plain(f"{metric} by {by}"), folded
            )
        )
    return sections
