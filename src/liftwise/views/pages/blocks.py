"""The parts of a page. All text in them is plain: each format escapes it in its own way."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from liftwise.analysis.checks import Check
    from liftwise.views.pages.forest import Forest

Tone = Literal["good", "neutral", "invalid"]


@dataclass(frozen=True)
class Tile:
    """A figure on the first screen."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Table:
    """The first column is names."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Chart:
    """`draw(ax=…)` is called only by the report. `height` and `left`, the room for labels, are in inches."""

    title: str
    caption: str
    draw: Callable[..., object]
    height: float = 2.6
    left: float = 0.25


@dataclass(frozen=True)
class Findings:
    checks: Sequence[Check]


@dataclass(frozen=True)
class Section:
    """A string among the blocks is a paragraph, and a list is charts side by side."""

    title: str
    blocks: Sequence[str | Table | Findings | Forest | list[Chart]]
    subtitle: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Page:
    """`summary` is for every format. `details` and `settings`, which say how it was made, are the report's.

    `code` is Python that gives the same figures, where a few numbers are enough for that.
    """

    kind: str
    headline: str
    answer: str
    tone: Tone
    tiles: Sequence[Tile]
    summary: Sequence[Section]
    details: Callable[[], Sequence[Section]] = tuple
    checks: Sequence[Check] = ()
    settings: Sequence[tuple[str, str]] = ()
    code: str = ""

    @property
    def warnings(self) -> list[Check]:
        """What could make the answer wrong and is not in it already, the gravest first."""
        found = [c for c in self.checks if c.severity != "info" and c.message not in self.answer]
        return sorted(found, key=lambda check: check.severity != "error")


TONES: dict[str, Tone] = {"ship": "good", "invalid": "invalid"}


def paragraphs(text: str) -> list[str]:
    """A text view's paragraphs, unwrapped, so that a page says things in the same words."""
    return [" ".join(line.strip() for line in block.splitlines()) for block in text.split("\n\n")]


def split_answer(sentence: str, names: Sequence[str]) -> tuple[str, str]:
    """ "Ship B: it is better…" as a headline and the rest. Users' names are neither split nor capitalised."""
    masked = sentence
    for name in sorted(names, key=len, reverse=True):
        masked = masked.replace(name, "_" * len(name)) if re.search(r"[:.]( |$)", name[:-1]) else masked
    found = re.search(r"[:.] ", masked)
    if found is None:
        return sentence, ""
    rest = sentence[found.end() :]
    keep = rest.startswith(tuple(f"{name} " for name in names))
    return sentence[: found.start()], rest if keep else rest[:1].upper() + rest[1:]
