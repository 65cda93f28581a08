"""Text for priors that come from a team's history."""

from __future__ import annotations

from math import exp, expm1
from typing import TYPE_CHECKING, Any

from liftwise.phrases import amount, chance, counted, lift, number, percent, plain
from liftwise.views.calibration import units_text
from liftwise.views.layout import paragraph, table

if TYPE_CHECKING:
    from liftwise.studies.prior_baseline import BaselinePrior
    from liftwise.studies.prior_learn import LearnedPrior

_MOST_TESTS = 10


def baseline_text(result: BaselinePrior) -> str:
    worth = result.recommended.worth
    limit = "capped at a tenth of the planned control" if result.capped else "all that the drift leaves"
    answer = (
        f"Use --baseline '{result.prior}', on the baseline only. It is centred on "
        f"{percent(result.rate)} and worth {counted(worth, 'unit')}, {limit}."
    )
    named = [(f"recipe, {each.days} days", each) for each in result.recipes] + [
        ("recommended", result.recommended)
    ]
    rows = [
        [name, f"{each.worth:,.0f}", chance(each.weight), chance(each.false_calls), chance(each.power)]
        for name, each in named
    ]
    notes = [
        "The recipe matches a Beta to the mean and sd of the daily rates, and puts it on each arm: "
        f"{', '.join(each.prior for each in result.recipes) or 'here it gives none'}. The calmer the "
        "series, the more it weighs.",
        f"Over {result.recommended.days} days, sampling moved a day's rate by "
        f"{amount(result.noise, 'conversion', result.noise)} and real drift by "
        f"{amount(result.drift, 'conversion', result.noise)}.",
        f"The test has {units_text(result.n)}. Power is for a lift of {lift(result.lift)}, which a flat "
        "prior detects 80% of the time, with 5% false calls.",
    ]
    if result.time is None:
        notes.append("The rows were taken to run oldest first; if not, give --time COL.")
    if result.rows_left_out:
        notes.append(f"Left out {counted(result.rows_left_out, 'row')} with an empty cell or no trials.")
    header = ["prior", "worth", "share of an arm", "false calls", "power"]
    return "\n".join([*paragraph(answer), "", *table(header, rows), "", *paragraph(" ".join(notes), "  ")])


def ranked_tests(result: LearnedPrior) -> list[dict[str, Any]]:
    """The past tests that have a shrunken lift, the best first."""
    tests = (test for test in result.tests if test["lift"] is not None)
    return sorted(tests, key=lambda test: -result.sign * test["lift"])


def learned_text(result: LearnedPrior) -> str:
    winners, gain, error = result.winners, result.held_out_gain, result.held_out_error
    answer = (
        f"Use --prior '{result.prior}'. In {counted(result.experiments, 'past experiment')}, half of "
        f"the true lifts are smaller than {percent(result.median_abs_lift, result.median_abs_lift)} "
        "either way."
    )
    verdict = "better than" if gain > 2 * error else "worse than" if gain < -2 * error else "about as well as"
    low, middle, high = (number(exp(gain + z * error), 0.1) for z in (-2, 0, 2))
    notes = [
        f"It predicts an experiment left out of the fit {verdict} the default prior: the result is "
        f"{middle} times as likely ({low} to {high})."
    ]
    if winners.count:
        claimed, corrected = (
            lift(expm1(total / winners.count)) for total in (winners.claimed, winners.corrected)
        )
        notes.append(
            f"At face value, {counted(winners.count, 'arm')} won, by {claimed} on average. Corrected "
            f"for the winner's curse that is {corrected}, and their total log lift falls from "
            f"{number(winners.claimed)} to {number(winners.corrected)}."
        )
    if result.history.left_out:
        notes.append(f"Left out {counted(result.history.left_out, 'row')} with no usable comparison.")
    tests = ranked_tests(result)
    rows = [
        [
            plain(f"{test['experiment']} {test['arm']}".strip()),
            lift(test["observed"]),
            lift(test["lift"]),
            f"{lift(test['low'])} to {lift(test['high'] or 1e9)}",
        ]
        for test in tests[:_MOST_TESTS]
    ]
    lines = [
        *paragraph(answer),
        "",
        *paragraph(" ".join(notes)),
        "",
        *table(["test", "observed", "shrunken", "95% interval"], rows),
    ]
    if len(tests) > _MOST_TESTS:
        lines += ["", f"  These are the best {_MOST_TESTS} of {len(tests):,}; --json has all."]
    return "\n".join(lines)
