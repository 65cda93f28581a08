"""Fills the templates. Everything that they print is escaped, except the charts, the style and the script."""

from __future__ import annotations

from base64 import b64encode
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

import liftwise
from liftwise.phrases import plain
from liftwise.views.pages.blocks import Page
from liftwise.views.pages.forest import Forest
from liftwise.views.report.svg import svg

_FOLDER = Path(__file__).parent


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plain": plain, "kind": lambda block: type(block).__name__}
    return environment


@cache
def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


def document(page: Page, call: str | None) -> str:
    """The whole report. Its content security policy allows its own script, and no request at all."""
    script, charts = _asset("slider.js"), count()
    return (
        _environment()
        .get_template("report.html")
        .render(
            page=page,
            details=page.details(),
            call=call and "\n".join(map(plain, str(call).splitlines())),
            version=liftwise.__version__,
            style=_asset("page.css") + _asset("report.css"),
            script=script,
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            draw=lambda chart: Markup(svg(chart, str(next(charts)))),
            slider=_slider,
        )
    )


def fragment(page: Page) -> str:
    """The answer and its tables for a notebook: no script, no Matplotlib, and a style that stays inside."""
    template = _environment().get_template("notebook.html")
    return template.render(page=page, style=_asset("page.css"), draw=None, slider=None)


def _slider(forest: Forest) -> list[dict[str, Any]]:
    """What the script shows at each stop, with the bars in the order of the chart's rows."""
    rows = [panel for panel in forest.panels() for _ in panel.lines]
    return [
        {
            "label": stop.label,
            "decision": stop.decision,
            "chosen": stop.chosen,
            "bars": [vars(panel.bar(estimate)) for panel, estimate in zip(rows, stop.estimates, strict=True)],
        }
        for stop in forest.stops()
    ]
