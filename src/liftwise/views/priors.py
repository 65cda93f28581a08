"""Text for what priors do."""

from __future__ import annotations

from functools import partial
from math import isfinite
from typing import TYPE_CHECKING

from liftwise.phrases import chance, lift, number, percent, plain, share
from liftwise.views.calibration import units_text
from liftwise.views.layout import paragraph, table
from liftwise.views.text import SCALES, estimate_cells

if TYPE_CHECKING:
    from liftwise.analysis.sensitivity import Sensitivity
    from liftwise.studies.prior_show import Implied, ShownPriors


def sensitivity_text(sensitivity: Sensitivity) -> str:
    effect = sensitivity.effect
    subject = f"The verdict for {plain(effect.arm)} on {plain(effect.metric.name)}"
    verdicts = {variant.effect.verdict for variant in sensitivity.variants}
    answer = f"{subject} is {effect.verdict} under every prior below."
    if sensitivity.changes:
        turns = [
            f"from {change.narrower} to {change.wider} at {change.prior}" for change in sensitivity.changes
        ]
        answer = f"{subject} depends on the prior. As it widens, the verdict turns {', and '.join(turns)}."
    elif len(verdicts) > 1:
        answer = f"{subject} changes only under a flat prior."
    rows = [
        [
            str(variant.prior) + " *" * (variant.prior == effect.metric.prior),
            f"x{variant.width:g}" if isfinite(variant.width) else "",
            *estimate_cells(variant.effect),
            variant.effect.verdict,
        ]
        for variant in sensitivity.variants
    ]
    shown, level = "lift" if effect.has_lift else "difference", share(effect.metric.figures.rule.level)
    header = ["prior (* chosen)", "width", shown, f"{level} interval", "P(better)", "verdict"]
    return "\n".join([*paragraph(answer), "", *table(header, rows)])


def shown_text(shown: ShownPriors) -> str:
    return "\n\n".join("\n".join(_implied(each, shown.n)) for each in shown.priors)


def _implied(implied: Implied, n: list[int] | None) -> list[str]:
    model, (lowest, low, middle, high, highest) = implied.model, implied.lifts
    spell = partial(lift, precision=(high - low) / 2 or None)
    answer = (
        f"{plain(model.prior)} on {SCALES[model.name]} puts the lift between {spell(low)} and "
        f"{spell(high)} with even odds, and between {spell(lowest)} and {spell(highest)} with 95%."
    )
    if abs(middle) > (high - low) / 100:
        answer += f" It leans to {spell(middle)}."
    if implied.worth:
        each = [number(worth, worth) for worth in implied.worth]
        answer += (
            f" It is worth {each[0] if len(set(each)) == 1 else ' and '.join(each)} {implied.worth_in} an "
            "arm."
        )
    if implied.weight and n:
        shares = [chance(weight) for weight in implied.weight]
        whose = (
            "the estimate of the effect"
            if len(shares) == 1
            else "each arm's estimate"
            if len(set(shares)) == 1
            else "the arms' estimates"
        )
        answer += f" With {units_text(n)}, it is {' and '.join(dict.fromkeys(shares))} of {whose}."
        if max(implied.weight) - min(implied.weight) > 0.05:
            answer += " An unequal pull biases the effect, and can reverse its sign."
    if implied.update is None:
        return paragraph(answer)
    update = implied.update
    figures = [("prior", update.prior_mean, update.prior_low, update.prior_high)]
    figures += [
        (name, each.mean, each.low, each.high)
        for name, each in (("data alone", update.likelihood), ("posterior", update.posterior))
    ]
    digits = (update.posterior.high - update.posterior.low) / 10
    rows = [
        [name, percent(mean, digits), f"{percent(low, digits)} to {percent(high, digits)}"]
        for name, mean, low, high in figures
    ]
    return [*paragraph(answer), *table(["rate", "mean", "95% interval"], rows)]
