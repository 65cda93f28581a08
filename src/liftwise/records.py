"""Turns a result's nested figures into the cells of a row."""

from collections.abc import Iterator
from typing import Any


def leaves(nested: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested figures under flat names, such as `lift_low`, and lists by arm as `n_0`, `n_1`."""
    for key, value in nested.items():
        if isinstance(value, dict | list):
            yield from leaves(value if isinstance(value, dict) else dict(enumerate(value)), f"{prefix}{key}_")
        else:
            yield f"{prefix}{key}", value
