"""A chart as inline SVG that takes its colours and its font from the page."""

from __future__ import annotations

import io
import re
import warnings
from threading import Lock
from typing import Any

from liftwise.views.pages.blocks import Chart
from liftwise.views.plots import style

# Narrow enough that its text can be read on a phone, where it is scaled to the screen.
_WIDTH = 4.4
_TOP, _BOTTOM, _RIGHT = 0.32, 0.5, 0.25
_INK = "#1b2230"
_VARIABLES = {_INK: "ink", style.BLUE: "blue", style.ORANGE: "orange", style.GREY: "grey"}
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 10,
    "legend.fontsize": 10,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], _INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], style.GREY),
}
# Matplotlib reads some settings only from its global table. They are put back, one report at a time.
_DRAWING = Lock()


def svg(chart: Chart, name: str) -> str:
    """`name` keeps this chart's ids apart from the others' on the page."""
    import matplotlib
    from matplotlib.figure import Figure

    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    out, settings = io.StringIO(), {**defaults, **_SETTINGS, "svg.hashsalt": name}
    with _DRAWING, matplotlib.rc_context(settings), warnings.catch_warnings():
        # The browser draws the text, in fonts that have more glyphs than Matplotlib's own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, height = Figure(figsize=(_WIDTH, chart.height), frameon=False), chart.height
        box = (
            chart.left / _WIDTH,
            _BOTTOM / height,
            1 - (chart.left + _RIGHT) / _WIDTH,
            1 - (_TOP + _BOTTOM) / height,
        )
        chart.draw(ax=figure.add_axes(box, facecolor="none"))
        figure.savefig(out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    text = out.getvalue()
    body = re.sub(r"<style.*?</style>", "", text[text.index(">", text.index("<svg")) + 1 :], flags=re.DOTALL)
    # Text has its angle brackets escaped, so only markup is rewritten.
    body = re.sub(r"<[^>]*>", lambda tag: _slimmed(tag[0]), re.sub(r">\s*\n\s*<", "><", body))
    return f'<svg viewBox="0 0 {72 * _WIDTH:g} {72 * height:g}" aria-hidden="true">{body.strip()}'


def _slimmed(tag: str) -> str:
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r"font-family: [^;\"]*;? ?", "", tag)
    tag = re.sub(r"(\.\d\d)\d+", r"\1", re.sub(r"\s+", " ", tag))
    return re.sub(
        r"#[0-9a-f]{6}\b", lambda c: f"var(--{_VARIABLES[c[0]]})" if c[0] in _VARIABLES else c[0], tag
    )
