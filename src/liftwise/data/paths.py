"""The files that a source names."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path


def paths_of(source: object) -> list[Path]:
    """Every file in a path, a pattern, or a list or mapping of them."""
    if isinstance(source, str | os.PathLike):
        return matches(source) or [Path(os.path.expanduser(source))]  # noqa: PTH111
    listed = (
        source.values() if isinstance(source, Mapping) else source if isinstance(source, list | tuple) else ()
    )
    return [path for each in listed if isinstance(each, str | os.PathLike) for path in paths_of(each)]


def matches(pattern: str | os.PathLike[str]) -> list[Path]:
    """The files that a pattern matches. A file that has this very name is no pattern."""
    text = os.path.expanduser(pattern)  # noqa: PTH111
    if os.path.lexists(text) or not set(text) & set("*?["):
        return []
    return [Path(each) for each in sorted(glob.glob(text, recursive=True))]  # noqa: PTH207
