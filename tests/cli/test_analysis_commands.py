import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from helpers import compare, run, run_json

from liftwise.views.layout import width


def test_cookie_cats(capsys, shared_data):
    command = ["analyze", shared_data / "cookie_cats.csv", "--variant", "version", "--control", "gate_30"]
    command += ["--metric", "retention_7", "--metric", "sum_gamerounds"]
    result = run_json(capsys, *command)
    retention, rounds = result["metrics"]
    assert (retention["kind"], rounds["kind"]) == ("conversion", "mean")
    assert [(arm["n"], arm["observed"]) for arm in retention["arms"]] == [
        (44700, 8502 / 44700),
        (45489, 8279 / 45489),
    ]
    assert retention["effects"][0]["prob_better"] == pytest.approx(0.0009313990229448325, abs=1e-6)
    assert result["decision"]["action"] == "keep_control"
    assert run(capsys, *command)[1].startswith("Keep gate_30: gate_40 is worse on retention_7")


def test_json_is_the_result_as_a_dict(capsys):
    assert run_json(capsys, "compare", "0/1000", "12/1000") == compare((0, 1000), (12, 1000)).to_dict()


def test_arms_as_people_type_them(capsys):
    result = run_json(capsys, "compare", "v1:old: 1,200 / 10,000", "1.3e3/1e4")
    assert [(arm["name"], arm["observed"]) for arm in result["metrics"][0]["arms"]] == [
        ("v1:old", 0.12),
        ("B", 0.13),
    ]
    result = run_json(capsys, "compare", "N=4,522, Mean=-1.5, SD=2", "sd=2,n=10,mean=3")
    assert [(arm["n"], arm["observed"]) for arm in result["metrics"][0]["arms"]] == [(4522, -1.5), (10, 3)]


def test_the_first_metric_typed_is_primary_and_directions_are_per_metric(capsys, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("arm,wait,won\n" + "A,5,1\nA,6,0\nB,2,1\nB,3,0\n" * 20)
    result = run_json(
        capsys,
        "analyze",
        file,
        "--variant",
        "arm",
        "--log-mean",
        "wait",
        "--conversion",
        "won",
        "--lower",
        "wait",
    )
    assert [(m["name"], m["lower_is_better"]) for m in result["metrics"]] == [("wait", True), ("won", False)]
    assert result["decision"]["action"] == "ship"


@pytest.mark.parametrize(
    "arguments",
    [
        ["demo"],
        ["compare", "0/1000", "12/1000"],
        ["compare", "0/5", "0/5"],
        ["compare", "50/50", "5000000000/5000000000"],
        ["compare", "1000/100000", "9000/100000"],
        ["compare", "n=1000,mean=1e9,sd=1", "n=1000,mean=1000000000.2,sd=1"],
        ["compare", "n=1,mean=3,sd=0", "n=9,mean=-4,sd=1"],
        ["compare", "n=30,mean=3e-12,sd=1e-12", "n=9,mean=4e-12,sd=1e-12", "--sigma", "flat"],
        ["compare", "a very long name " * 7 + ":10/99", "対照群" * 20 + ":12/99", "\x1b[31mred\n:9/99"],
    ],
)
def test_text_fits_a_terminal(capsys, arguments):
    status, out, _ = run(capsys, *arguments)
    assert status == 0
    assert max(map(width, out.splitlines())) <= 80
    assert "\x1b" not in out
    assert not {"nan", "inf", "nan%", "inf%"} & set(out.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "new:10/8", "3/9"], "Arm 'new'"),
        (["compare", "120", "150"], "Cannot read the arm '120'"),
        (["compare", "12/1.000", "15/1.000"], "Cannot read the arm"),
        (["compare", "n=5,mean=2", "n=5,mean=3"], "sd="),
        (["compare", "x:1/9", "x:2/9"], "Two arms are called"),
        (["compare", "1/9", "2/9", "--prior", "beta(1,1)"], "--model independent"),
        (["compare", "1/9", "2/9", "--model", "best"], "best"),
        (["analyze", "absent.csv", "--variant", "arm", "--metric", "y"], "absent.csv"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(capsys, arguments, message):
    status, out, error = run(capsys, *arguments)
    assert (status, out) == (2, "")
    assert message in error


def test_no_probability_is_printed_as_certain(capsys):
    words = run(capsys, "compare", "1000/100000", "9000/100000")[1].split()
    assert {">99.99%", "<0.01%"} <= set(words)
    assert not {"100%", "100.0%", "100.00%", "0%", "0.0%", "0.00%"} & set(words)


def test_help_and_version(capsys):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert run(capsys, "--version")[:2] == (0, f"liftwise {project['version']}\n")
    assert "--log-mean" in run(capsys, "analyze", "--help")[1]


def test_compare_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "liftwise", "compare", "120/1000", "150/1000"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "polars", "narwhals", "rich", "matplotlib"}
