"""The pages, in a real browser that has no network."""

import contextlib
import shutil

import pytest

import arena
from arena.report.charts import save
from arena.report.page import render

CURVES = "#regret .mark-line path[stroke-width='1.7'][d*='L']"


@pytest.fixture(scope="module")
def visit():
    api = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on the PATH")

    @contextlib.contextmanager
    def opened(path, width):
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda r: r.url == path.as_uri() or faults.append(r.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        yield page
        assert page.evaluate("window.ran") is None
        assert faults == []
        page.close()

    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield opened


@pytest.fixture(scope="module")
def report(motley, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(render(motley), "utf-8")
    return path


@pytest.fixture(scope="module")
def page(visit, report):
    with visit(report, 1280) as opened:
        yield opened


def click_legend(page, name):
    label = page.locator("#regret .role-legend-label").get_by_text(name, exact=True)
    label.click(force=True)


def expect_curves(page, number):
    page.wait_for_function(f'() => document.querySelectorAll("{CURVES}").length == {number}')


def test_every_chart_is_drawn(page):
    for figure in ("scores", "regret", "growth", "game"):
        assert page.locator(f"#{figure} svg .role-mark path").count() > 10


def test_names_and_reasons_are_shown_as_text(page, awkward_names):
    assert page.locator("h1").inner_text() == "<i>motley&co"
    assert set(awkward_names) <= set(page.locator("#leaderboards td").all_text_contents())
    assert set(awkward_names) <= set(page.locator("#regret .role-legend-label").all_text_contents())
    assert "<b>no weights today</b>" in page.locator("#setbacks").inner_text()
    assert page.locator("main img, main b, main i, main script").count() == 0


def test_the_page_gives_the_command_that_repeats_the_run(page, motley):
    assert page.locator("#repeat pre").text_content() == motley.command


def test_a_click_on_the_legend_hides_or_shows_a_learner_at_every_size(page, motley, awkward_names):
    expect_curves(page, 5 * 2)
    click_legend(page, "ewa")
    expect_curves(page, 4 * 2)
    page.locator("#regret svg.marks").click(position={"x": 3, "y": 3})  # a miss changes nothing
    page.select_option("#regret select", "2 experts, 40 rounds")
    page.wait_for_function(
        "() => !document.querySelector('#regret svg')?.textContent.includes('400')"
    )
    expect_curves(page, 4 * 2)
    click_legend(page, "ewa")
    for name in ("exp3 (bandit)", *awkward_names):
        click_legend(page, name)
    drawn = {row.learner for row in motley.leaderboard()[:5]} ^ {"exp3", *awkward_names}
    expect_curves(page, len(drawn) * 2)


def test_the_regret_axis_can_be_switched(page):
    for is_logarithmic in (True, False):
        page.set_checked("#regret input", is_logarithmic)
        title = "regret (log scale)" if is_logarithmic else "regret"
        page.locator("#regret svg").get_by_text(title, exact=True).first.wait_for()


def test_tooltips_give_values_and_keep_names_as_text(page, awkward_names):
    tooltip = page.locator("#vg-tooltip-element.visible")
    page.locator("#regret .mark-symbol path[opacity='0']").nth(30).hover(force=True)
    assert "bound" in tooltip.inner_text()
    seen = ""
    for square in page.locator("#scores .mark-rect path").all():
        square.hover(force=True)
        seen += tooltip.inner_text()
    assert all(name in seen for name in awkward_names)


def test_on_a_phone_the_page_and_its_curves_fit_the_width(visit, report):
    with visit(report, 380) as phone:
        assert phone.evaluate("document.documentElement.scrollWidth") == 380
        for chart in phone.locator(":is(#regret, #growth, #game) svg.marks").all():
            assert float(chart.get_attribute("width")) < 1.25 * 380  # so that text stays readable


def test_a_chart_saved_as_html_works_offline(visit, tmp_path, awkward_names):
    save(arena.forecast(dict.fromkeys(awkward_names, (1, 2)), [1, 2]).plot(), tmp_path / "a.html")
    with visit(tmp_path / "a.html", 900) as saved:
        assert "constructor" in saved.locator("svg text").all_text_contents()
