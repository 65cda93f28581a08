"""What the plots share. Everything is set on the axes, never in Matplotlib's settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from liftwise.errors import InputError
from liftwise.phrases import plain
from liftwise.views.scale import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Blue and orange stay apart with any colour vision. Line styles and markers repeat what colours say.
BLUE, ORANGE, GREY = "#1f6fc4", "#c4560c", "#6b7482"
ARM_COLOURS = (GREY, BLUE, ORANGE, "#0f8a6d", "#a8509a")
DASHES = ("--", "-", "-.", ":")
VERDICT_STYLES = {"better": (BLUE, "o"), "worse": (ORANGE, "X"), "negligible": (GREY, "s")}
_UNDECIDED = (GREY, "D")
# Users' text is neither mathematics nor TeX.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

_Kind = TypeVar("_Kind")


def expect(value: object, kind: type[_Kind], example: str) -> _Kind:
    if not isinstance(value, kind):
        raise InputError(f"This plot takes {example}; got a {type(value).__name__}.")
    return value


def axes(ax: Axes | None, rows: int = 0) -> Axes:
    """The given axes, or those of a new figure that is tall enough for its rows."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(6.4, max(3.4, 1.2 + 0.35 * rows)), layout="constrained")[1]
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    ax.set_axisbelow(True)
    return ax


def short(name: str, most: int = 44) -> str:
    """A name that is too long for a plot keeps both ends, where such names differ."""
    text = plain(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def verdict_style(verdict: str | None) -> tuple[str, str]:
    return VERDICT_STYLES.get(verdict or "", _UNDECIDED)


def use_scale(ax: Axes, scale: Scale, label: str, along: Literal["x", "y"] = "x") -> None:
    if scale.log:
        functions = (lambda x: np.log1p(np.maximum(x, -1 + 1e-12)), lambda u: np.expm1(np.minimum(u, 700)))
        getattr(ax, f"set_{along}scale")("function", functions=functions)
    axis = ax.xaxis if along == "x" else ax.yaxis
    axis.set_ticks(*zip(*scale.ticks(), strict=True))
    getattr(ax, f"set_{along}lim")(scale.low, scale.high)
    axis.set_label_text(label + ", on a log scale" * scale.log, **AS_TYPED)
    if along == "y":
        ax.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """Row i is at height −i."""
    ax.set_yticks([-row for row in range(len(names))], [short(name) for name in names], **AS_TYPED)
    ax.set_ylim(0.4 - len(names), 0.6)


def legend(ax: Axes, entries: dict[str, Any]) -> None:
    """Above the axes, where it covers no data."""
    box = ax.legend(
        list(entries.values()),
        [""] * len(entries),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=3,
        frameon=False,
        borderaxespad=0.2,
        borderpad=0,
        columnspacing=1.2,
        handlelength=1.8,
        handletextpad=0.5,
    )
    # Set afterwards, since a legend drops labels that begin with an underscore.
    for text, name in zip(box.get_texts(), entries, strict=True):
        text.set(text=short(name, 28), **AS_TYPED)


def say_empty(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "Cannot be estimated from these data", ha="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax
