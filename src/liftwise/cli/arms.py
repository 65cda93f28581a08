"""Reads arms as they are typed: [NAME:]K/N or [NAME:]n=…,mean=…,sd=…"""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from liftwise.errors import InputError
from liftwise.inference.summaries import Counts, Moments, Summary

_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def parse_arms(texts: Sequence[str]) -> dict[str, Summary]:
    """Arms by name. Unnamed ones are A, B, C and so on, by their place."""
    arms: dict[str, Summary] = {}
    for index, text in enumerate(texts):
        name, _, figures = text.rpartition(":")
        name = name.strip() or ascii_uppercase[index % 26] + str(index // 26 or "")
        if name in arms:
            raise InputError(
                f"Two arms are called {name!r}. Give each its own name, as in old:120/1000 new:150/1000."
            )
        try:
            arms[name] = _summary(figures)
        except ValueError:
            raise InputError(
                f"Cannot read the arm {text!r}. Write successes/trials, as in 120/1000, or "
                "n=500,mean=12.3,sd=4.1. Either may start with a name and a colon."
            ) from None
    return arms


def _summary(figures: str) -> Summary:
    if "=" not in figures:
        successes, trials = map(typed_count, figures.split("/"))
        return Counts(successes, trials)
    _, *parts = re.split(r"(?:^|[,; ]) *([a-z]+) *=", figures.strip().lower())
    fields = dict(zip(parts[::2], parts[1::2], strict=True))
    if _ or sorted(parts[::2]) not in (["mean", "n", "sd"], ["mean", "min", "n", "sd"]):
        raise ValueError
    minimum = float(fields["min"]) if "min" in fields else None
    return Moments(typed_count(fields["n"]), float(fields["mean"]), float(fields["sd"]), minimum)


def typed_count(text: str) -> float:
    """A count has no decimals, so 1,000 is a thousand. 1.000 is refused rather than read as 1."""
    text = text.strip()
    if re.fullmatch(r"\d{1,3}\.\d{3}", text) and not text.startswith("0"):
        raise ValueError
    return float(text.replace(",", "") if _GROUPED.fullmatch(text) else text)
