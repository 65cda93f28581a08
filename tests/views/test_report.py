"""What the report holds, and how it is written."""

import html
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest
from helpers import compare

import liftwise as lw
from liftwise.analysis.what_if import at_other_widths
from liftwise.views.pages.blocks import split_answer


def text_of(path):
    body = re.sub(r"<(style|script).*?</\1>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_every_result_has_a_small_report_that_refers_to_nothing_outside(any_result, tmp_path):
    path = any_result.report(tmp_path / "out.html")
    page = path.read_text(encoding="utf-8")
    assert path.stat().st_size < 500_000
    assert not re.search(r'(src|href)="(?!#|data:)|url\((?!#)|@import', page)
    assert not re.search(r"\b(nan|inf|None)\b", text_of(path))
    assert f"liftwise {lw.__version__}" in page
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))


def test_every_result_pickles(any_result):
    shown = any_result._repr_html_()
    assert pickle.loads(pickle.dumps(any_result))._repr_html_() == shown


def test_a_report_is_the_same_every_time_and_whatever_the_settings(named, tmp_path):
    first = named("two_modes").report(tmp_path / "a.html").read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        before = dict(matplotlib.rcParams.copy())
        assert named("two_modes").report(tmp_path / "b.html").read_bytes() == first
        assert dict(matplotlib.rcParams.copy()) == before


def test_an_invalid_result_leads_with_the_cause_and_no_figures(named, tmp_path):
    result = named("misspecified")
    first = text_of(result.report(tmp_path / "out.html")).partition("Effects against")[0]
    assert "Do not act on this result" in first
    assert "Risk of shipping" not in first
    assert all(check.message in first for check in result.checks if check.severity != "info")


def test_segments_the_course_and_the_call_are_shown(named, tmp_path):
    text = text_of(
        named("segments").report(tmp_path / "a.html", course=named("monitor"), call="liftwise <x>")
    )
    for part in ("Segments revenue by device", "Course over time", "2026-03-15", "liftwise <x>"):
        assert part in text


def test_a_course_must_come_from_monitor(named, tmp_path):
    with pytest.raises(lw.InputError, match=r"result of lw\.monitor"):
        named("plan").report(tmp_path / "a.html", course="day")


@pytest.mark.parametrize("name", ["demo", "flat", "margin", "no_lift", "by_arm", "point_mass"])
def test_the_code_in_a_report_reproduces_its_figures(named, name, tmp_path):
    result = named(name)
    page = result.report(tmp_path / "out.html").read_text(encoding="utf-8")
    _, *calls = html.unescape(re.search(r"<code>(.*)</code>", page, re.DOTALL)[1]).split("\n\n")
    for call, metric in zip(calls, result.metrics.values(), strict=True):
        for arm, effect in eval(call).metric().effects.items():
            assert effect.prob_better == pytest.approx(metric.effects[arm].prob_better, abs=1e-7)


def test_each_stop_of_the_slider_is_a_whole_analysis_with_its_guardrails():
    def analysed(model):
        metrics = {"buys": "purchased", "load": lw.Mean("load_seconds", lower_is_better=True)}
        return lw.analyze(
            lw.demo_data(), variant="arm", metrics=metrics, guardrails={"load": 0.002}, model=model
        )

    stops = at_other_widths(analysed(None))
    assert [stop.width for stop in stops if stop.chosen] == [1]
    for stop in stops:
        assert stop.decision == analysed(lw.Lift(stop.metrics[0].prior)).decision
    assert "breaks the guardrail" in stops[-1].decision.reason


def test_a_split_that_is_wrong_stays_wrong_under_every_prior():
    result = compare((100, 1000), (300, 2000), split=[50, 50])
    assert {stop.decision.action for stop in at_other_widths(result)} == {"invalid"}


@pytest.mark.parametrize(
    ("sentence", "name", "parts"),
    [
        ("Ship B: it is better.", "B", ("Ship B", "It is better.")),
        ("Ship v2: blue: it is better.", "v2: blue", ("Ship v2: blue", "It is better.")),
        ("Keep A: gate_40 is worse.", "gate_40", ("Keep A", "gate_40 is worse.")),
    ],
)
def test_a_headline_leaves_names_as_they_are(sentence, name, parts):
    assert split_answer(sentence, [name]) == parts


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_never_overwritten(named, tmp_path, link):
    source = target = tmp_path / "data.csv"
    source.write_text("rows")
    if link:
        link(source, target := tmp_path / "out.html")
    with pytest.raises(lw.InputError, match="it is an input"):
        named("aa").report(target, inputs=[source])
    assert source.read_text() == "rows"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent/out.html", "folder does not exist"), (".", "is a folder"), ("x" * 300, "too long")],
)
def test_a_bad_path_is_explained(named, tmp_path, name, cause):
    with pytest.raises(lw.InputError, match=cause):
        named("aa").report(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(named, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out.html").write_text("old")
    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(lw.InputError, match="No space left"):
        named("aa").report(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_text_needs_no_drawing_library_and_a_notebook_no_matplotlib():
    script = """
import sys, liftwise as lw
from liftwise.cli import main
try:
    main(["compare", "120/1000", "150/1000"])
except SystemExit:
    pass
assert not {"matplotlib", "jinja2"} & set(sys.modules)
lw.aa(rate=0.1, n=100)._repr_html_()
assert "matplotlib" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
