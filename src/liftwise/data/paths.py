"""The files that a source names."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path


def paths_of(*sources: object) -> list[Path]:
    """Every file in these paths, patterns, and lists or mappings of them. Frames have none."""
    paths: list[Path] = []
    for source in sources:
        listed = (
            source.values()
            if isinstance(source, Mapping)
            else source
            if isinstance(source, list | tuple)
            else [source]
        )
        for each in listed:
            if isinstance(each, str | os.PathLike):
                paths += matches(each) or [Path(os.path.expanduser(each))]  # noqa: PTH111
    return paths


def matches(pattern: str | os.PathLike[str]) -> list[Path]:
    """The files that a pattern matches. A file that has this very name is no pattern."""
    text = os.path.expanduser(pattern)  # noqa: PTH111
    if os.path.lexists(text) or not set(text) & set("*?["):
        return []
    return [Path(each) for each in sorted(glob.glob(text, recursive=True))]  # noqa: PTH207
