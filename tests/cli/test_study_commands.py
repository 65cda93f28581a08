import polars as pl
import pytest
from helpers import run, run_json

import liftwise as lw
from liftwise.views.layout import width

PLAN = """version = 1
[data]
file = "visitors.csv"
[design]
variant = "arm"
split = [1, 1]
[rule]
level = 0.9
prior = "normal(0,0.1)"
[[metrics]]
column = "revenue"
kind = "revenue"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, rows = tmp_path_factory.mktemp("studies"), lw.demo_data()
    rows.write_csv(path / "visitors.csv")
    rows.group_by("day", "arm").agg(orders=pl.col("purchased").sum(), visits=pl.len()).write_csv(
        path / "daily.csv"
    )
    (path / "experiment.toml").write_text(PLAN)
    return path


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_aa_reproduces_the_published_share(capsys):
    result = run_json(
        capsys,
        *[
            "aa",
            "--rate",
            "0.1",
            "--n",
            "48347",
            "--level",
            "0.8",
            "--model",
            "independent",
            "--prior",
            "beta(10,90)",
        ],
    )
    assert (result["better"], result["worse"], result["either"]) == pytest.approx(
        (0.0998, 0.0998, 0.1996), abs=1e-4
    )


def test_mean_is_a_number_without_a_file_and_a_column_with_one(capsys):
    typed = run_json(
        capsys, *["aa", "--mean", "-3", "--sd", "2", "--n", "900,1100", "--runs", "200", "--seed", "5"]
    )
    assert typed == lw.aa(mean=-3, sd=2, n=[900, 1100], runs=200, seed=5).to_dict()
    rows = run_json(capsys, *["aa", "visitors.csv", "--mean", "revenue", "--n", "9000,1000", "--runs", "200"])
    assert rows == lw.aa("visitors.csv", metric=lw.Mean("revenue"), n=[9000, 1000], runs=200).to_dict()


def test_plan_gives_the_classical_size(capsys):
    result = run_json(
        capsys,
        *["plan", "--rate", "0.1", "--lift", "0.05", "--power", "0.9", "--level", "0.8", "--prior", "flat"],
    )
    assert (result["n"], result["power"]) == (
        pytest.approx([48_347] * 2, rel=0.005),
        pytest.approx(0.9, abs=1e-3),
    )


def test_monitor_reads_rows_or_totals(capsys):
    rows = run_json(
        capsys, *["monitor", "visitors.csv", "--variant", "arm", "--time", "day", "--metric", "purchased"]
    )
    totals = run_json(
        capsys,
        *[
            "monitor",
            "daily.csv",
            "--variant",
            "arm",
            "--time",
            "day",
            "--successes",
            "orders",
            "--trials",
            "visits",
        ],
    )
    assert (rows["action"], rows["arm"], len(rows["looks"])) == ("ship", "one_page", 14)
    assert rows["looks"] == totals["looks"]


def test_a_wrong_split_makes_monitoring_invalid(capsys):
    result = run_json(
        capsys,
        *[
            "monitor",
            "visitors.csv",
            "--variant",
            "arm",
            "--time",
            "day",
            "--metric",
            "purchased",
            "--split",
            "55,45",
        ],
    )
    assert (result["action"], result["checks"][0]["code"]) == ("invalid", "sample_ratio")


def test_a_plan_file_sets_the_metric_and_the_rule(capsys):
    for command in ("aa --runs 100", "monitor --time day"):
        result = run_json(capsys, *command.split(), "--plan", "experiment.toml")
        assert (result["level"], result["prior"]) == (0.9, "normal(0,0.1)")
    assert result["metric"] == "revenue"


@pytest.mark.parametrize(
    "metric",
    [
        "--revenue revenue",
        "--lognormal revenue",
        "--count purchased",
        "--ratio revenue/load_seconds",
        "--quantile load_seconds:0.9",
        "--log-mean load_seconds",
        "--mean revenue --cap 0.99 --covariate load_seconds",
    ],
)
def test_every_metric_can_be_calibrated_planned_and_monitored(capsys, metric):
    rows = ["visitors.csv", *metric.split()]
    assert run_json(capsys, "aa", *rows, "--runs", 300, "--level", 0.8, "--prior", "flat")[
        "either"
    ] == pytest.approx(0.2, abs=4 * (0.16 / 300) ** 0.5)
    effect = run_json(capsys, "analyze", *rows, "--variant", "arm", "--prior", "flat")["metrics"][0][
        "effects"
    ][0]["lift"]
    # A lift of 1.96 standard errors is found half of the time.
    planned = run_json(capsys, "plan", *rows, "--n", 30_000, "--power", 0.5, "--prior", "flat")
    assert planned["lift"] == pytest.approx(
        (effect["high"] - effect["low"]) / 2 / (1 + effect["median"]), rel=0.1
    )
    watched = run_json(
        capsys, "monitor", *rows, "--variant", "arm", "--time", "day", "--prior", "flat", "--rule", "interval"
    )
    assert watched["looks"][-1]["effects"][0]["lift"]["median"] == pytest.approx(effect["median"], abs=1e-6)


@pytest.mark.parametrize(
    "command",
    [
        "aa --rate 0.00001 --n 3 --target 0.05",
        "aa --rate 0.1 --n 1000 --arms 12 --runs 20 --looks 2 --rule monitor --target 0.05",
        "aa --rate 0.1 --n 1000 --looks 5 --rule loss --runs 200 --target 0.1",
        "plan --mean 0.00001 --sd 0.0001 --n 1000000000 --traffic 1000",
        "plan --rate 0.5 --lift 0 --margin -0.02 --split 90,10",
        "monitor visitors.csv --variant arm --time day --metric revenue --rule loss --more 1000",
        "prior show beta(0.5,0.5) t(3,0,0.002) 0.9*point(0)+0.1*normal(0,0.1) --rate 0.1 --n 1000000",
        "prior baseline daily.csv --successes orders --trials visits --time day",
    ],
)
def test_text_fits_a_terminal_and_json_is_strict(capsys, command):
    status, out, _ = run(capsys, *command.split())
    assert status == 0
    assert max(map(width, out.splitlines())) <= 80
    assert not {"nan", "inf", "nan%", "None"} & set(out.split())
    assert run_json(capsys, *command.split())["schema"] == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("aa --rate 0.1 --n 48,347", "one number or several"),
        ("aa --rate 0.1 --n 100,000", "one number or several"),
        ("aa --rate 0.1 --n many", "Cannot read --n"),
        ("aa --mean spend --sd 2 --n 100", "takes a number"),
        ("aa visitors.csv --metric revenue --metric purchased", "one metric"),
        ("aa --plan experiment.toml --level 0.8", "cannot be combined"),
        ("monitor visitors.csv --time day", "--variant"),
        ("prior show flat", "says nothing"),
        ("prior learn daily.csv", "name its columns"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(capsys, command, message):
    status, out, error = run(capsys, *command.split())
    assert (status, out) == (2, "")
    assert message in error


@pytest.mark.parametrize(
    ("command", "shows"),
    [
        ("demo", "2026-03-15"),
        ("analyze visitors.csv --variant arm --metric purchased --time day", "2026-03-15"),
        ("analyze --plan experiment.toml --time day", "2026-03-15"),
        ("analyze daily.csv --variant arm --successes orders --trials visits --each day", "14 experiments"),
        ("aa --rate 0.1 --n 1000", "A/A"),
        ("plan --rate 0.1 --lift 0.1", "power"),
        ("monitor visitors.csv --variant arm --time day --metric revenue", "waiting"),
        ("prior show beta(10,90)", "100 units"),
        ("prior baseline daily.csv --successes orders --trials visits", "recipe"),
    ],
)
def test_every_command_writes_a_report(capsys, tmp_path, command, shows):
    assert run(capsys, *command.split(), "--report", tmp_path / "out.html")[0] == 0
    assert shows in (tmp_path / "out.html").read_text()
