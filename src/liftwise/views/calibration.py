"""Text for A/A tests."""

from __future__ import annotations

from typing import TYPE_CHECKING

from liftwise.phrases import chance, counted, number, share
from liftwise.views.layout import paragraph, table

if TYPE_CHECKING:
    from collections.abc import Sequence

    from liftwise.studies.aa import Calibration
    from liftwise.studies.procedure import Procedure

_MADE = {
    "rate": "drawn at the given rate",
    "normal": "drawn from normal values",
    "split": "made by splitting your rows afresh",
    "resampled": "made by resampling your rows",
}


def units_text(n: Sequence[float]) -> str:
    if len(set(n)) == 1:
        return f"{counted(n[0], 'unit')} in each of {len(n)} arms"
    return f"arms of {', '.join(f'{size:,.0f}' for size in n[:-1])} and {n[-1]:,.0f} units"


def procedure_text(procedure: Procedure) -> str:
    rule, model = procedure.rule, procedure.model
    call = {
        "interval": (
            f"the {share(rule.level)} interval to exclude "
            f"{share(procedure.sign * rule.margin) if rule.margin else 'no effect'}"
        ),
        "monitor": f"a Bayes factor of {1 / (1 - rule.level):.4g} for each treated arm",
        "loss": f"an expected loss under {share(procedure.loss)} of the control's mean",
    }[procedure.calls]
    prior = f"the prior {model.prior}" if model.prior else "its default prior"
    return f"A call takes {call}, under the {model.name} model with {prior}."


def stated_rates(result: Calibration) -> list[tuple[str, float, float | None]]:
    """Each kind of call: its name, its share, and the share that the rule states for it, if any."""
    rule, calls, several = result.procedure.rule, result.procedure.calls, len(result.n) > 2
    two_sided = calls == "interval" and not several and not rule.margin
    rates = [
        ("called better", result.better, rule.tail if two_sided else None),
        ("called worse", result.worse, rule.tail if two_sided else None),
        ("called either way", result.either, 1 - rule.level if two_sided or calls == "monitor" else None),
    ]
    ships = (
        "an arm is shipped",
        result.ship,
        1 - rule.level if calls != "loss" and rule.margin >= 0 else None,
    )
    return [*rates, ships] if several else rates


def calibration_text(result: Calibration) -> str:
    rule = result.procedure.rule
    rows = [
        [name, rate_cell(result, found), share(stated) if stated else ""]
        for name, found, stated in stated_rates(result)
    ]
    if result.one_sided is not None and result.chosen_side is not None:
        rows.append(
            [f"better, reading one side at {share(rule.level)}", rate_cell(result, result.one_sided), ""]
        )
        rows.append(["either, picking the side after the data", rate_cell(result, result.chosen_side), ""])
    lines = [*paragraph(_answer(result)), "", *table(["identical arms", "share", "stated"], rows), ""]
    for note in filter(None, [_target(result), _method(result)]):
        lines += paragraph(note, "  ")
    return "\n".join(lines)


def rate_cell(result: Calibration, value: float) -> str:
    if result.runs is None:
        return f"{value:.2%}" if 1e-4 <= value <= 0.99 else chance(value)
    return f"{value:.1%}" if 0.001 <= value <= 0.999 else f"{round(value * result.runs):,} of {result.runs:,}"


def _answer(result: Calibration) -> str:
    procedure, stated = result.procedure, 1 - result.procedure.rule.level
    when = f" at some of {result.looks:,} looks" if result.looks > 1 else ""
    finding = f"it calls {rate_cell(result, result.either)} of A/A tests{when}"
    where = " on your data" if result.method in ("split", "resampled") else ""
    if procedure.calls == "loss":
        return f"The loss rule states no error rate, and{where} {finding}."
    found, most = result.promise
    if margin := procedure.rule.margin:
        right, wrong = ("better", "worse") if margin < 0 else ("worse", "better")
        finding = (
            f"it calls {rate_cell(result, found)} of A/A tests {wrong}{when}, against a stated {share(most)}"
        )
        finding += f". With this margin, a call of {right} on identical arms is right"
    elif len(result.n) > 2 and procedure.calls == "interval":
        finding = (
            f"it ships an arm in {rate_cell(result, found)} of A/A tests{when}, against a stated "
            f"{share(most)}"
        )
    else:
        sides = f" ({rate_cell(result, result.better)} better and {rate_cell(result, result.worse)} worse)"
        finding += f"{sides * (not result.holds)}, against a stated {share(stated)}"
    if result.holds:
        return (
            f"The rule holds its stated rate{where}{', and is cautious' * (found < 0.7 * most)}: {finding}."
        )
    advice = " To look more than once, use --rule monitor." * (
        procedure.calls == "interval" and result.looks > 1
    )
    return f"The rule does not hold its stated rate{where}: {finding}.{advice}"


def _target(result: Calibration) -> str:
    target = result.target
    if target is None:
        return ""
    if target.threshold is None:
        return f"No threshold of this rule gives {share(target.rate)} false calls."
    if result.procedure.calls == "loss":
        return f"For {share(target.rate)} false calls, use --loss {target.threshold:.2g}."
    needed = f"a probability above {target.threshold:.5g}"
    if result.procedure.calls == "monitor":
        needed = f"a Bayes factor above {number(target.threshold)}"
    setting = f": --level {target.level:.4g}" if target.level and 0.5 <= target.level <= 0.9999 else ""
    return f"For {share(target.rate)} false calls, a call must take {needed}{setting}."


def _method(result: Calibration) -> str:
    sizes = units_text(result.n)
    text = f"Summed over all outcomes of {sizes}."
    if result.runs is not None:
        error = f"standard error {100 * result.standard_error:.2f} points"
        text = f"From {counted(result.runs, 'test')} with {sizes}, {_MADE[result.method]} ({error})."
    if result.looks > 1:
        text += f" On average a test stops after {sum(result.expected_n) / sum(result.n):.0%} of those units."
    if result.missing:
        text += f" Left out {counted(result.missing, 'empty cell')}."
    return f"{text} {procedure_text(result.procedure)}"
