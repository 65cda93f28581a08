"""The commands that analyse one experiment."""

import re
from typing import Annotated, Any

import typer

import liftwise as lw
from liftwise.cli import options as o
from liftwise.cli.arms import parse_arms
from liftwise.data import Reading
from liftwise.phrases import plain

# 1 and 2 are taken by crashes and bad input.
_STATUS = {"ship": 0, "keep_control": 3, "no_difference": 4, "continue": 5, "invalid": 6}

Split = Annotated[str | None, o.option("Data", "N,...", "The planned shares, control first: 90,10.")]


def analyze(
    context: typer.Context,
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="A CSV or Parquet file of units, events or totals.")
    ] = None,
    variant: Annotated[str | None, o.option("Data", "COL", "The column that names each unit's arm.")] = None,
    plan: o.PlanPath = None,
    control: o.Control = None,
    metric: o.AnyMetric = None,
    conversion: o.ConversionMetric = None,
    mean: o.MeanMetric = None,
    log_mean: o.LogMeanMetric = None,
    revenue: o.RevenueMetric = None,
    lognormal: o.LogNormalMetric = None,
    count: o.CountMetric = None,
    ratio: o.RatioMetric = None,
    quantile: o.QuantileMetric = None,
    moments: o.MomentsMetric = None,
    successes: o.Successes = None,
    trials: o.Trials = None,
    unit: o.Unit = None,
    rows_are_units: o.RowsAreUnits = False,
    outcomes: o.Outcomes = None,
    exposure_time: o.ExposureTime = None,
    event_time: o.EventTime = None,
    covariate: o.Covariate = None,
    cap: o.Cap = None,
    split: Split = None,
    by: Annotated[str | None, o.option("Data", "COL", "Also estimate the effect in these segments.")] = None,
    each: Annotated[str | None, o.option("Data", "COL", "Each value is a separate experiment.")] = None,
    traffic: Annotated[
        float | None, o.option("Verdict", "N", "State the gain and risk for this many units.")
    ] = None,
    guardrail: Annotated[
        o.Columns, o.option("Verdict", "COL:LOSS", "The most a metric may lose, as in load:0.02. Repeats.")
    ] = None,
    exit_status: Annotated[
        bool,
        o.option(
            "Verdict",
            "",
            "Exit with 0 ship, 3 keep control, 4 no difference, 5 continue, 6 invalid.",
            "--exit-status",
        ),
    ] = False,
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
    day_first: o.DayFirst = None,
    as_json: o.Json = False,
) -> None:
    """Analyse an experiment from a file of units, events or totals.

    Example: liftwise analyze visitors.csv --variant arm --metric purchased --metric revenue
    """
    if plan is not None:
        _refuse(
            context, set(context.params) - {"file", "plan", "sensitivity", "exit_status", "as_json"}, "--plan"
        )
        result = lw.load_plan(plan).analyze(file)
    elif file is None or variant is None:
        raise lw.InputError("Give a FILE and its column of arms, --variant COL, or else --plan FILE.")
    else:
        shared: dict[str, Any] = o.typed_table(context) | {
            "variant": variant,
            "control": control,
            "metrics": [*o.typed_metrics(context), *o.typed_totals(successes, trials)],
            "model": o.typed_model(model, prior, baseline, sigma),
            "level": level,
            "rope": rope,
            "margin": margin,
            "lower_is_better": lower_is_better or lower or False,
        }
        if each is not None:
            _refuse(context, {"by", "traffic", "split", "guardrail", "sensitivity", "exit_status"}, "--each")
            o.show(lw.analyze_each(file, each=each, **shared), as_json)
            return
        guardrails = dict(o.column_and_number(text, "--guardrail load:0.02") for text in guardrail or ())
        result = lw.analyze(
            file, guardrails=guardrails, split=_shares(split), by=by, traffic=traffic, **shared
        )
    _show(result, as_json, sensitivity)
    if exit_status:
        raise typer.Exit(_STATUS[result.decision.action])


def _refuse(context: typer.Context, names: set[str], beside: str) -> None:
    for parameter in context.command.params:
        origin = context.get_parameter_source(parameter.name or "")
        if parameter.name in names and origin is not None and origin.name == "COMMANDLINE":
            raise lw.InputError(
                f"{parameter.opts[0]} cannot be combined with {beside}. Leave one of them out."
            )


def _shares(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part.strip("% ")) for part in re.split("[,/:]", text)]
    except ValueError:
        raise lw.InputError(
            f"Cannot read --split {text!r}. Give the arms' shares, control first: 90,10."
        ) from None


def init(
    file: o.File,
    variant: Annotated[
        str | None, o.option("Data", "COL", "The column of arms, if its name does not tell.")
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The new plan file.")
    ] = "experiment.toml",
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
) -> None:
    """Draft a plan file from a table."""
    lw.draft_plan(file, output, variant, Reading(separator, decimal, encoding))
    print(f"Wrote {plain(output)}. Edit it, then run: liftwise analyze --plan {plain(output)}")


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
    split: Split = None,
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
        split=_shares(split),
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


COMMANDS = (analyze, compare, demo, init)
