"""One action for the whole experiment, from its primary metric and its checks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import Literal

from liftwise import phrases
from liftwise.analysis.checks import Check
from liftwise.analysis.metric_result import Effect, MetricResult
from liftwise.analysis.rule import Rule
from liftwise.phrases import chance, plain, share


@dataclass(frozen=True)
class Decision:
    """`arm` is the arm to ship, if any. `reason` gives the answer in a sentence."""

    action: Literal["ship", "keep_control", "no_difference", "continue", "invalid"]
    arm: str | None
    reason: str


def decide(metrics: Sequence[MetricResult], checks: Sequence[Check], rule: Rule) -> Decision:
    primary = metrics[0]
    control, name = plain(next(iter(primary.arms))), plain(primary.name)
    effects = list(primary.effects.values())
    for check in checks:
        if check.severity == "error":
            return Decision("invalid", None, f"Do not act on this result. {check.message}")
    if isnan(effects[0].prob_better):
        return Decision(
            "continue", None, f"No answer yet: the effect on {name} cannot be estimated from these data."
        )

    better, being_better, worse = f"is better than {control}", f"being better than {control}", "is worse"
    if margin := primary.figures.rule.margin:
        bar_name = (
            f"the margin of {phrases.lift(primary.figures.sign * margin, abs(margin))} against {control}"
        )
        better, being_better, worse = f"beats {bar_name}", f"beating {bar_name}", f"falls short of {bar_name}"
    bar = rule.bar_to_ship(len(effects))
    if winners := [effect for effect in effects if effect.prob_better > bar]:
        winner = (
            winners[0] if len(winners) == 1 else max(winners, key=lambda e: primary.arms[e.arm].prob_best)
        )
        reason = f"Ship {plain(winner.arm)}: it {better} on {name}, with {_size(winner, rule)}."
        if harmed := [
            plain(metric.name) for metric in metrics[1:] if metric.effects[winner.arm].verdict == "worse"
        ]:
            reason += f" But it is worse on {', '.join(harmed)}."
        return Decision("ship", winner.arm, reason)

    leader = max(effects, key=lambda effect: effect.prob_better)
    arm, several = plain(leader.arm), len(effects) > 1
    verdicts = {effect.verdict for effect in effects}
    if verdicts == {"negligible"}:
        subject = "every arm" if several else arm
        reason = (
            f"No difference that matters: on {name}, {subject} is within {share(rule.rope)} of {control}."
        )
        return Decision("no_difference", None, reason)
    if verdicts <= {"worse", "negligible"}:
        finding = (
            f"no arm beats it on {name}, and the closest, {arm}, has"
            if several
            else f"{arm} {worse} on {name}, with"
        )
        return Decision("keep_control", None, f"Keep {control}: {finding} {_size(leader, rule)}.")
    subject = f"the leading arm, {arm}," if several else arm
    reason = (
        f"No clear answer yet: {subject} has a {chance(leader.prob_better)} chance of {being_better} on "
        f"{name}, with {_size(leader, rule)}."
    )
    if leader.verdict == "better":
        reason += (
            f" Among {len(effects)} treated arms one can look this good by luck, so shipping takes "
            f"{chance(bar)}."
        )
    return Decision("continue", None, reason)


def _size(effect: Effect, rule: Rule) -> str:
    low, middle, high = effect.spelled()
    if high == phrases.NO_LIMIT:
        return f"a lift of at least {low} (the {share(rule.level)} interval has no useful upper end)"
    return (
        f"a {'lift' if effect.has_lift else 'difference'} of {middle} ({share(rule.level)} interval {low} "
        f"to {high})"
    )
