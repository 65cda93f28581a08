"""The options that settle what a file leaves ambiguous."""

import io
from dataclasses import dataclass

from liftwise.errors import InputError


@dataclass(frozen=True)
class Reading:
    """How to read text. Whatever is left as None is found from the table, or asked for if ambiguous."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):  # A real tab is hard to type in a shell.
            object.__setattr__(self, "separator", "\t")
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise InputError(f"The separator must be one character, such as ';', or 'tab', not {mark!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), encoding=self.encoding)
            except LookupError:
                raise InputError(
                    f"Unknown encoding {self.encoding!r}. Common ones are utf-8, cp1252 and utf-16."
                ) from None
