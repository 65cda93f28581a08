"""Text for what priors do."""

from __future__ import annotations

from math import isfinite
from typing import TYPE_CHECKING

from liftwise.phrases import plain, share
from liftwise.views.layout import paragraph, table
from liftwise.views.text import estimate_cells

if TYPE_CHECKING:
    from liftwise.analysis.sensitivity import Sensitivity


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
