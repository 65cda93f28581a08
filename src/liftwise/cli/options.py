"""Options that several commands share, and what they turn into."""

import json
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Annotated, Any, Protocol

import typer

from liftwise.inference.models import MODELS, Model
from liftwise.metrics import Conversion, LogMean, Mean, Metric


def option(panel: str, metavar: str | None, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel, **settings)


ModelName = StrEnum("ModelName", list(MODELS))  # type: ignore[misc]

File = Annotated[str, typer.Argument(metavar="FILE", help="A CSV or Parquet file with one row per unit.")]
Variant = Annotated[str, option("Data", "COL", "The column that names each unit's arm.")]
Control = Annotated[
    str | None, option("Data", "NAME", "The control arm, unless it is called control, baseline, A or 0.")
]
Separator = Annotated[
    str | None, option("Reading a text file", "CHAR", "The column separator, such as ';' or tab.")
]
Decimal = Annotated[str | None, option("Reading a text file", "CHAR", "The decimal mark, '.' or ','.")]
Encoding = Annotated[
    str | None, option("Reading a text file", "NAME", "The encoding, if not UTF-8: cp1252, utf-16.")
]

Sensitivity = Annotated[
    bool,
    option("Model", "", "Also show the primary metric under priors from narrow to flat.", "--sensitivity"),
]
ModelOption = Annotated[
    ModelName,
    option(
        "Model",
        "NAME",
        "Where the prior goes: on the lift, the difference, the logodds, or each arm (independent).",
        case_sensitive=False,
    ),
]
PriorOption = Annotated[
    str | None,
    option(
        "Model",
        "SPEC",
        "flat, normal(m,sd), cauchy(m,s), t(df,m,s), uniform(a,b), beta(a,b), gamma(shape,rate) or "
        "invgamma(a,b). Quote it in the shell. By default cauchy(0,0.1) on the log lift.",
    ),
]
Baseline = Annotated[str | None, option("Model", "SPEC", "A prior on the control's own rate or mean.")]
Sigma = Annotated[
    str | None, option("Model", "SPEC", "Assume normal data with one sd for all arms, and this prior on it.")
]
Level = Annotated[
    float, option("Verdict", "P", "The mass of each interval. A verdict needs it to exclude 0.")
]
Rope = Annotated[float, option("Verdict", "LIFT", "A lift within this fraction of 0 is negligible.")]
Margin = Annotated[
    float, option("Verdict", "LIFT", "The gain that an arm must beat: 0.01, or -0.02 to allow a loss of 2%.")
]
LowerIsBetter = Annotated[
    bool, option("Verdict", "", "Lower is better, for every metric.", "--lower-is-better")
]
Json = Annotated[bool, typer.Option("--json", metavar="", help="Print strict JSON and nothing else.")]


def _metric_option(kind: Callable[[str], Metric | str], text: str) -> Any:
    def collect(context: typer.Context, columns: list[str] | None) -> None:
        # Callbacks run in the order in which their options were typed, which tells the primary metric.
        context.meta.setdefault("metrics", []).extend(kind(column) for column in columns or ())

    return option("Metrics (all repeat; the first is the primary one)", "COL", text, callback=collect)


AnyMetric = Annotated[
    list[str] | None, _metric_option(str, "A conversion if the column is yes/no, else a mean.")
]
ConversionMetric = Annotated[list[str] | None, _metric_option(Conversion, "The share of units with a yes.")]
MeanMetric = Annotated[
    list[str] | None, _metric_option(Mean, "The mean, with no shape assumed: revenue, counts.")
]
LogMeanMetric = Annotated[
    list[str] | None, _metric_option(LogMean, "The mean of the logs: order value, time on site.")
]


def typed_metrics(context: typer.Context) -> list[Metric | str]:
    return list(context.meta.get("metrics", []))


def typed_model(name: str, prior: str | None, baseline: str | None, sigma: str | None) -> Model:
    return MODELS[name](prior, baseline=baseline, sigma=sigma)


class _Printable(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def show(result: _Printable, as_json: bool, **appendices: Sequence[_Printable]) -> None:
    """Print a result and what was asked for beside it, which in JSON goes under its keyword."""
    if as_json:
        extra = {name: [each.to_dict() for each in parts] for name, parts in appendices.items() if parts}
        print(json.dumps(result.to_dict() | extra, indent=2, allow_nan=False), flush=True)
    else:
        print(result, *(each for parts in appendices.values() for each in parts), sep="\n\n", flush=True)
