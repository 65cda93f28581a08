"""Compares two answers to one case, each figure in the unit that suits it."""

import math

PROBABILITY, QUANTILE, MOMENT, EVIDENCE = "probability", "quantile", "moment", "log evidence"
TOLERANCE = {PROBABILITY: 1e-8, QUANTILE: 1e-6, MOMENT: 1e-6, EVIDENCE: 1e-7}


def figures(answer, path=()):
    """Yield (holder, key, path, kind, unit) for each number in an answer."""
    for key, value in list(answer.items() if isinstance(answer, dict) else enumerate(answer)):
        if isinstance(value, dict | list):
            yield from figures(value, (*path, key))
        elif value is not None and key != "evidence_gap":
            yield answer, key, (*path, key), *_kind(answer, key, value)


def _kind(holder, key, value):
    if isinstance(key, int) or key.startswith("prob_"):
        return PROBABILITY, 1.0
    if key == "log_bayes_factor":
        return EVIDENCE, max(1.0, abs(value) / 1000)
    if key == "expected_loss":
        # A loss from the far tail is only as exact as that tail's probability.
        spread = holder.get("difference")
        return MOMENT, max(value, 1e-4 * (spread["high"] - spread["low"]) if spread else 1e-9)
    if "low" not in holder:
        return MOMENT, holder["sd"] or value
    width = max(holder["high"] - holder["low"], 1e-300)
    return (MOMENT, max(width / 4, holder["sd"] or 0)) if key in ("mean", "sd") else (QUANTILE, width)


def errors(answer, other):
    """Yield (holder, key, path, kind, unit, error in units) for each figure of `answer`."""
    for holder, key, path, kind, unit in list(figures(answer)):
        value = other
        for step in path:
            value = value[step]
        yield holder, key, path, kind, unit, math.inf if value is None else abs(holder[key] - value) / unit


def rounded(value, unit):
    """Ten significant digits, or more where the figure's unit is small beside its value."""
    extra = math.ceil(math.log10(abs(value) / unit)) if abs(value) > unit else 0
    return float(f"{value:.{min(10 + extra, 17)}g}")
