"""The pages about priors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from liftwise.phrases import chance, lift, percent, plain, share
from liftwise.views.history import ranked_tests
from liftwise.views.pages.blocks import Chart, Page, Section, Table, Tile, paragraphs, split_answer
from liftwise.views.pages.forest import Forest, Line
from liftwise.views.plots import densities, intervals, studies

if TYPE_CHECKING:
    from liftwise.analysis import Sensitivity
    from liftwise.studies import BaselinePrior, LearnedPrior, ShownPriors

_MOST_TESTS = 20


def sensitivity_page(result: Sensitivity) -> Page:
    effect = result.effect
    group, chosen = f"{effect.arm} on {effect.metric.name}", effect.metric.prior
    lines = [
        Line.of(group, "", f"{each.prior}" + " (chosen)" * (each.prior == chosen), each.effect)
        for each in result.variants
    ]
    steady = len({each.effect.verdict for each in result.variants}) == 1
    headline = "The verdict holds under every prior tried" if steady else "The verdict depends on the prior"
    section = Section(
        "From a narrow prior to a flat one", [Forest(lines, share(effect.metric.figures.rule.level))]
    )
    return Page("Sensitivity", headline, paragraphs(repr(result))[0], "neutral", [], [section])


def shown_page(result: ShownPriors) -> Page:
    said = paragraphs(repr(replace(result, priors=[replace(each, update=None) for each in result.priors])))
    names = [plain(each.model.prior) for each in result.priors]
    caption = "The lift that each prior expects before any data."
    charts = [
        Chart("Implied lift", caption, partial(intervals.implied_lifts, result), 1.3 + 0.7 * len(names))
    ]
    rows = [
        [
            name,
            *(
                percent(x, update.posterior.sd)
                for x in (update.prior_mean, update.likelihood.mean, update.posterior.mean)
            ),
        ]
        for name, each in zip(names, result.priors, strict=True)
        if (update := each.update)
    ]
    if rows:
        caption = "The stronger the prior, the less the same data move it."
        charts.append(Chart("Updates", caption, partial(densities.updates, result), 1.3 + 0.7 * len(rows)))
    tables = [Table(["mean rate", "prior", "data alone", "posterior"], rows)] if rows else []
    one = len(names) == 1
    headline = f"What {names[0]} says" if one else f"What {len(names)} priors say"
    section = Section("Before any data", [charts, *([] if one else said), *tables])
    return Page("Priors", headline, said[0] if one else "", "neutral", [], [section])


def baseline_page(result: BaselinePrior) -> Page:
    said, best = paragraphs(repr(result)), result.recommended
    named = [("recommended", best), *((f"recipe, {each.days} days", each) for each in result.recipes)]
    rows = [
        [name, each.prior, f"{each.worth:,.0f}", *map(chance, (each.weight, each.false_calls, each.power))]
        for name, each in named
    ]
    table = Table(["choice", "prior", "worth in units", "share of an arm", "false calls", "power"], rows)
    tiles = [
        Tile("Recent rate", percent(result.rate)),
        Tile("False calls", chance(best.false_calls), "In A/A tests of the planned size"),
        Tile("Power", chance(best.power), f"For a lift of {lift(result.lift)}"),
    ]
    section = Section("Against the common recipe", [table, said[-1]])
    return Page("Prior on the baseline", *split_answer(said[0], []), "neutral", tiles, [section])


def learned_page(result: LearnedPrior) -> Page:
    said = paragraphs(repr(result))
    tests = ranked_tests(result)
    rows = [
        [
            plain(f"{test['experiment']} {test['arm']}".strip()),
            *(
                lift(float("inf") if test[name] is None else test[name])
                for name in ("observed", "lift", "low", "high")
            ),
        ]
        for test in tests[:_MOST_TESTS]
    ]
    tiles = [
        Tile("Past experiments", f"{result.experiments:,}"),
        Tile(
            "Typical true lift",
            "±" + percent(result.median_abs_lift, result.median_abs_lift),
            "Half are smaller",
        ),
        Tile("Winners at face value", f"{result.winners.count:,}"),
    ]
    caption = "A noisy result is pulled towards zero, and a precise one stays near its face value."
    chart = Chart("Observed and shrunken lifts", caption, partial(studies.shrinkage, result), 3.2, 0.8)
    table = Table(["test", "observed", "shrunken", "2.5% point", "97.5% point"], rows)
    sections = [
        Section("What the prior corrects", [[chart], said[1]]),
        Section("Best past tests", [table], f"{len(rows)} of {len(tests):,}"),
    ]
    return Page("Prior from past tests", *split_answer(said[0], []), "neutral", tiles, sections)
