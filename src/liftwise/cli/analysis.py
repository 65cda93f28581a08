"""The commands that analyse one experiment."""

from typing import Annotated

import typer

import liftwise as lw
from liftwise.cli import options as o
from liftwise.cli.arms import parse_arms


def analyze(
    context: typer.Context,
    file: o.File,
    variant: o.Variant,
    control: o.Control = None,
    metric: o.AnyMetric = None,
    conversion: o.ConversionMetric = None,
    mean: o.MeanMetric = None,
    log_mean: o.LogMeanMetric = None,
    model: o.ModelOption = o.ModelName["lift"],
    prior: o.PriorOption = None,
    baseline: o.Baseline = None,
    sigma: o.Sigma = None,
    sensitivity: o.Sensitivity = False,
    level: o.Level = 0.95,
    rope: o.Rope = 0.01,
    margin: o.Margin = 0.0,
    lower_is_better: o.LowerIsBetter = False,
    lower: Annotated[
        list[str] | None, o.option("Verdict", "COL", "Lower is better for this metric. Repeats.")
    ] = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    as_json: o.Json = False,
) -> None:
    """Analyse an experiment from a file with one row per unit.

    Example: liftwise analyze visitors.csv --variant arm --metric purchased --metric revenue
    """
    result = lw.analyze(
        file,
        variant=variant,
        control=control,
        metrics=o.typed_metrics(context),
        model=o.typed_model(model, prior, baseline, sigma),
        level=level,
        rope=rope,
        margin=margin,
        lower_is_better=lower_is_better or lower or False,
        separator=separator,
        decimal=decimal,
        encoding=encoding,
    )
    _show(result, as_json, sensitivity)


def compare(
    arms: Annotated[
        list[str],
        typer.Argument(
            metavar="ARM...",
            help=(
                "K/N for conversions or n=N,mean=M,sd=S for a mean, optionally after NAME: . The first is "
                "the control."
            ),
        ),
    ],
    control: Annotated[
        str | None,
        o.option(
            "Data", "NAME", "The control, if not the first arm or one called control, baseline, A or 0."
        ),
    ] = None,
    model: o.ModelOption = o.ModelName["lift"],
    prior: o.PriorOption = None,
    baseline: o.Baseline = None,
    sigma: o.Sigma = None,
    sensitivity: o.Sensitivity = False,
    level: o.Level = 0.95,
    rope: o.Rope = 0.01,
    margin: o.Margin = 0.0,
    lower_is_better: o.LowerIsBetter = False,
    as_json: o.Json = False,
) -> None:
    """Analyse an experiment from each arm's totals.

    Example: liftwise compare old:120/1000 new:150/1000
    """
    chosen = o.typed_model(model, prior, baseline, sigma)
    result = lw.compare(
        parse_arms(arms),
        control=control,
        model=chosen,
        level=level,
        rope=rope,
        margin=margin,
        lower_is_better=lower_is_better,
    )
    _show(result, as_json, sensitivity)


def demo(
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed gives another experiment.")] = 0,
    as_json: o.Json = False,
) -> None:
    """Analyse a synthetic test of a one-page checkout."""
    metrics = [
        lw.Conversion("purchased"),
        lw.Mean("revenue"),
        lw.LogMean("load_seconds", lower_is_better=True),
    ]
    o.show(lw.analyze(lw.demo_data(seed), variant="arm", metrics=metrics), as_json)


def _show(result: lw.Result, as_json: bool, sensitivity: bool) -> None:
    effects = next(iter(result.metrics.values())).effects.values() if sensitivity else ()
    o.show(result, as_json, sensitivity=[effect.sensitivity() for effect in effects])


COMMANDS = (analyze, compare, demo)
