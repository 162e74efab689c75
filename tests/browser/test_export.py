"""Exported files and the exported site, with no app server."""

import json
import re

import pytest
from playwright.sync_api import expect

from explorer.course.exercises import list_distinct_variants
from explorer.course.library import load_lessons
from explorer.export import figure, lecture
from explorer.export.site import export_site
from explorer.lectures.file_format import parse_lecture_file
from tests.browser import driving
from tests.links import compute_numbers

COIN = "updating?a=2&b=2&successes=4&trials=10"


@pytest.fixture
def static_tab(browser):
    with browser.browser.new_context(locale="en-GB", has_touch=True) as context:
        yield (tab := driving.Tab(context, ""))
    assert tab.errors == []


def open_document(tab, tmp_path, document):
    (path := tmp_path / "export.html").write_text(document, encoding="utf-8")
    tab.page.goto(path.as_uri())
    return tab.wait_until_idle()


def check_sentence_matches_report(tab, keys):
    values = {"a": "2", "b": "2", "successes": "4", "trials": "10"} | {
        key: tab.get_box(key).input_value() for key in keys
    }
    mean = compute_numbers("updating?" + "&".join(map("=".join, values.items())))["posterior"]["mean"]
    shown_mean = re.search(r"posterior centred at ([\d.]*\d)", tab.sentence.inner_text())[1]
    assert float(shown_mean) == pytest.approx(mean, rel=5e-3)
    return mean


def test_three_sliders_move_in_any_combination_and_show_the_numbers_of_report(static_tab, tmp_path, monkeypatch):
    monkeypatch.setattr(figure, "_MAX_STATE_COUNT", 125)
    keys, tab, means = ["a", "successes", "trials"], static_tab, set()
    open_document(tab, tmp_path, figure.export_figure("updating", {}, None, "en", keys))
    for key in ("trials", "a", "successes"):
        for _ in tab.drag(key, 0.3, 0.9, 3):
            means.add(check_sentence_matches_report(tab, keys))
    assert len(means) >= 5
    # A typed value between the stops moves to the nearest one, and the box says so.
    assert tab.enter("a", "2.123").get_box("a").input_value() == "2"
    check_sentence_matches_report(tab, keys)
    tab.get_slider("a").tap(position={"x": 4, "y": 4})
    assert tab.wait_until_idle().get_box("a").input_value() != "2"
    assert [url for url in tab.requests if not url.startswith(("blob:", "data:"))] == [tab.page.url]


def test_an_exported_run_plays_and_explains_any_step_inside_a_frame(static_tab, tmp_path):
    (tmp_path / "run.html").write_text(figure.export_figure("mcmc", {"steps": "200", "at": "150"}, None, "en"), "utf-8")
    (tmp_path / "slide.html").write_text('<iframe src="run.html" width="1200" height="740"></iframe>')
    static_tab.page.goto((tmp_path / "slide.html").as_uri())
    frame = static_tab.page.frame_locator("iframe")
    frame.get_by_role("button", name="Step forward").click()
    expect(frame.locator(".be-counter")).to_contain_text("151")
    expect(frame.locator(".be-player")).to_contain_text(re.compile("ropos"))
    frame.get_by_role("button", name="Play", exact=True).click()
    expect(frame.locator(".be-counter")).to_contain_text(re.compile(r"200.*200"), timeout=30_000)


def test_a_clicker_reveals_and_advances_an_exported_lecture(static_tab, tmp_path, monkeypatch):
    monkeypatch.setattr(lecture, "_MAX_STATE_COUNT", 3)
    scenes = [
        {"caption": "Guess </script><b>it</b>", "link": f"{COIN}&lecture_hide=on"},
        {"caption": "More data", "link": "updating?a=2&b=2&successes=48&trials=96"},
    ]
    content = json.dumps({"format": "bayes-explorer-lecture", "version": 1, "title": "</title>", "scenes": scenes})
    tab = open_document(static_tab, tmp_path, lecture.export_lecture(*parse_lecture_file(content.encode()), "en"))
    expect(tab.get_element("heading")).to_have_text("Guess </script><b>it</b>")
    expect(tab.page.locator("path.role-prior").first).to_be_attached()
    expect(tab.page.locator("path.role-posterior")).to_have_count(0)
    assert "0.429" not in tab.page.locator(".be-root").inner_text()
    tab.page.keyboard.press("PageDown")
    expect(tab.sentence).to_contain_text("0.429")
    tab.page.keyboard.press("PageDown")
    expect(tab.get_element("heading")).to_have_text("More data")
    expect(tab.sentence).to_contain_text("0.500")
    tab.get_element("lecture-hide").click()
    expect(tab.page.locator("path.role-posterior")).to_have_count(0)
    tab.page.keyboard.press("PageUp")
    expect(tab.get_element("scene-counter")).to_have_text("1 / 2")


def complete_task(tab, step):
    if step.exercise:
        first, second = list(list_distinct_variants(step, 2).values())
        box = tab.get_element("question").get_by_role("textbox")
        for text, expected_feedback in (("a lot", "“a lot”"), (str(first.slips[0]), "Not yet")):
            box.fill(text)
            expect(tab.press("Check").get_element("feedback")).to_contain_text(expected_feedback)
        expect(tab.page.locator(".be-stage")).to_have_count(0)
        expect(tab.press("New numbers").get_element("question").get_by_role("textbox")).to_have_value("")
        box.fill(f"{second.answer:.6g}")
        box.press("Enter")
    elif step.prediction.options:
        tab.get_element("question").get_by_role("button").first.click()
    else:
        if not step.prediction.place:
            tab.get_element("question").get_by_role("textbox").fill("1/2")
        tab.press("Reveal")
    expect(tab.get_element("feedback")).not_to_be_empty()
    expect(tab.page.locator(".be-stage").first).to_be_visible()


def test_a_lesson_is_finished_offline_on_the_site_under_any_path(static_tab, tmp_path, monkeypatch):
    lesson, tab = load_lessons("en").lessons["bayes-rule"], static_tab
    export_site(tmp_path / "any" / "path", lesson_names=[lesson.name], slugs=["distributions"], languages=["en"])
    with driving.serve_directory(tmp_path) as address:
        tab.page.goto(f"{address}/any/path/")
        tab.page.wait_for_selector("html[data-offline-language=en]")
    tab.reload().get_element(f"lesson-{lesson.name}").get_by_role("button").click()
    for number, step in enumerate(lesson.steps, 1):
        expect(tab.page.get_by_role("heading", name=step.title, exact=True)).to_be_visible()
        if step.task_key:
            complete_task(tab, step)
            expect(tab.reload().get_control("course:step")).to_contain_text(f"{number} ✓")
        tab.page.locator(".step-continuation button").click()
    expect(tab.get_element(f"lesson-{lesson.name}")).to_contain_text("Finished")
    with tab.page.expect_download() as download:
        tab.get_element("save-progress").click()
    assert json.loads(download.value.path().read_text())["entries"].keys() == set(lesson.task_keys)

    tab.go("Glossary").enter("course:term", "burn in")
    expect(tab.get_element("glossary")).to_contain_text("Burn-in", ignore_case=True)
    expect(tab.get_element("glossary")).not_to_contain_text("conjugate")
    tab.go("Gallery").page.get_by_role("link", name="Distributions").click()
    tab.get_element("preset-links").get_by_role("link").first.click()
    expect(tab.wait_until_idle().sentence).to_be_visible()
