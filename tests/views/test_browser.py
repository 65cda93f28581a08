"""The report in real Chromium."""

import os
import shutil

import pytest
from helpers import compare
from playwright.sync_api import sync_playwright

import liftwise as lw
from liftwise.phrases import chance


@pytest.fixture(scope="module")
def browser():
    program = (
        os.environ.get("LIFTWISE_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not program:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("Chromium is not on the PATH: install it, or set LIFTWISE_CHROMIUM to the program")
    with sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield driver.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report. Afterwards, the page must have logged nothing and asked only for itself."""
    path, noise, pages = tmp_path / "out.html", [], []

    def open_report(result, width=1100, **options):
        result.report(path)
        pages.append(
            page := browser.new_page(viewport={"width": width, "height": 740}, offline=True, **options)
        )
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error))
        page.on("request", lambda request: request.url == path.as_uri() or noise.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert noise == []


def test_every_report_fits_a_phone(opened, any_result):
    page = opened(any_result, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_first_screen_of_a_phone_has_the_decision_the_lift_and_the_risk(opened, named):
    page = opened(named("demo"), width=360)
    assert page.inner_text("h1") == "Ship one_page"
    tiles = page.locator(".lw-tiles")
    assert "+4.4% to +19.3%" in tiles.inner_text()
    assert "Risk of shipping" in tiles.inner_text()
    assert tiles.evaluate("tiles => tiles.getBoundingClientRect().bottom") < 740


def test_the_slider_shows_the_engines_figures_by_keyboard(opened):
    arms = (1200, 10_000), (1320, 10_000)
    page = opened(compare(*arms))
    row, bar = page.locator("[data-verdict]"), page.locator(".lw-bar")
    chosen = row.inner_text(), bar.get_attribute("style")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    for key, prior in (("ArrowLeft", "cauchy(0,0.03)"), ("Home", "cauchy(0,0.001)"), ("End", "flat")):
        page.keyboard.press(key)
        expected = compare(*arms, model=lw.Lift(prior))
        assert f"Not the chosen prior: {prior}" in page.inner_text("output")
        assert expected.decision.reason in page.inner_text("output")
        assert row.locator(".lw-chance").inner_text() == chance(expected.effect().prob_better)
        assert row.locator(".lw-verdict").inner_text() == expected.effect().verdict
        assert bar.get_attribute("style").replace(" ", "").rstrip(";") != chosen[1]
        assert page.inner_text("h1") == "Ship B"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert (row.inner_text(), bar.get_attribute("style").replace(" ", "").rstrip(";")) == chosen


def test_names_show_as_typed(opened, odd_names):
    page, names = opened(odd_names), list(odd_names.metric().arms)
    page.locator("input").press("End")
    assert page.inner_text("h1") == f"Ship {names[-1]}"
    assert [name.strip() for name in page.locator("[data-verdict] .lw-name").all_inner_texts()] == names[1:]
    assert set(names) <= set(page.locator("svg text").all_text_contents())
    assert page.locator("b", has_text="bold").count() == 0


def test_charts_follow_dark_mode_and_print_in_ink(opened, named):
    page = opened(named("two_modes"), color_scheme="dark")
    label = page.locator("svg text").first
    assert label.evaluate("text => getComputedStyle(text).fill") == "rgb(231, 234, 240)"
    page.emulate_media(media="print")
    assert label.evaluate("text => getComputedStyle(text).fill") == "rgb(27, 34, 48)"


def test_printing_unfolds_everything_and_goes_back_to_the_chosen_prior(opened, named):
    page = opened(named("two_modes"))
    page.locator("input").press("End")
    page.locator("summary").last.click()
    page.pdf()
    assert page.locator("details:not([open])").count() == 0
    assert page.get_attribute("[data-verdict]", "data-verdict") == "undecided"


def test_without_scripts_only_the_slider_is_missing(opened, named):
    page = opened(named("two_modes"), java_script_enabled=False)
    assert page.locator(".lw-bar").is_visible()
    assert not page.locator("input").is_visible()
