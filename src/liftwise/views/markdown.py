"""A page as GitHub-flavoured Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator

from liftwise.phrases import plain
from liftwise.views.pages.blocks import Page, Table
from liftwise.views.pages.forest import Forest

# An underscore inside a word, as in gate_30, starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
# A backslash does not stop a host from linking addresses, mentions and issue numbers. A code span does.
_LINKED = re.compile(r"((?:\w+://|www\.|[\w.+-]*@|#(?=\d))[^\s`|\\]*[^\s`|\\.,:;)]|:[a-z_]+:)")


def markdown(page: Page) -> str:
    return "\n\n".join(filter(None, _parts(page))) + "\n"


def _parts(page: Page) -> Iterator[str]:
    yield f"### {_escaped(page.headline)}"
    yield _escaped(page.answer)
    yield "\n".join(
        f"- {_escaped(tile.label)}: **{_escaped(tile.value)}**"
        + f" ({_escaped(tile.note)})" * bool(tile.note)
        for tile in page.tiles
    )
    for check in page.warnings:
        subject = "" if check.metric is None else f" ({_escaped(check.metric)})"
        yield f"> **{check.severity.capitalize()}**{subject}: {_escaped(check.message)}"
    for section in page.summary:
        yield f"#### {_escaped(section.title)}" + f" ({_escaped(section.subtitle)})" * bool(section.subtitle)
        for block in section.blocks:
            if isinstance(block, str):
                yield _escaped(block)
            elif isinstance(block, Table | Forest):
                yield from map(_table, block.tables() if isinstance(block, Forest) else [block])
    yield "\n".join(f"- {_escaped(name)}: {_escaped(value)}" for name, value in page.settings)


def _table(table: Table) -> str:
    header, *rows = ([_escaped(cell) for cell in row] for row in (table.header, *table.rows))
    rule = [":--"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _escaped(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        sign, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
        harmless = (sign in "+-" and after[:1].isdigit()) or (sign in ".)" and not before.isdigit())
        return sign if harmless else "\\" + sign

    pieces = _LINKED.split(plain(text).strip())
    return "".join(
        f"`{piece}`" if odd % 2 else _MARKUP.sub(escape, piece) for odd, piece in enumerate(pieces)
    )
