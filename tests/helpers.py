"""What several test files share."""

import json

import liftwise as lw
from liftwise import data
from liftwise.cli import main

MODELS = {"lift": lw.Lift, "difference": lw.Difference, "logodds": lw.LogOdds, "independent": lw.Independent}


def compare(*arms, **options):
    """Arms as (successes, trials) or (n, mean, sd), named A, B, C and so on."""
    summaries = [lw.Counts(*arm) if len(arm) == 2 else lw.Moments(*arm) for arm in arms]
    return lw.compare({chr(65 + index): arm for index, arm in enumerate(summaries)}, **options)


def codes(result):
    return [check.code for check in result.checks]


def run(capsys, *arguments):
    """The command's exit status, standard output and standard error."""
    status = None
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()


def run_json(capsys, *arguments):
    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    status, out, error = run(capsys, *arguments, "--json")
    assert (status, error) == (0, "")
    return json.loads(out, parse_constant=refuse)


def summarize(source, **options):
    """A whole table's summaries."""
    return data.tally(source, **options).summarized()[""]


def summarize_groups(source, *, time=False, **options):
    """The summaries of each value of `by`."""
    return data.tally(source, of="times" if time else "groups", **options).summarized()
