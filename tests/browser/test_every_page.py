"""Accessibility and layout of every page in the registry."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from explorer.i18n.translator import Translator
from explorer.topics.registry import PAGES


def list_serious_violations(tab):
    violations = Axe().run(tab.page).response["violations"]
    return [(one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")]


@pytest.mark.parametrize("slug", PAGES)
def test_a_page_fits_a_phone_in_chinese_and_a_projector_in_english_with_no_serious_violation(new_tab, slug):
    tab = new_tab(width=390, height=800).open(f"{slug.removeprefix('home')}?lang=zh")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(Translator("zh")(f"{slug}.heading"))
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390
    assert "**" not in tab.page.locator(".be-root").inner_text()
    expect(tab.alert).to_have_count(0)

    tab.page.set_viewport_size({"width": 1366, "height": 768})
    tab.press("English").wait_for_keys(lang="en")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(Translator("en")(f"{slug}.heading"))
    expect(tab.page.locator(".be-navigation [aria-current=page]")).to_have_text(Translator("en")(f"{slug}.title"))
    expect(tab.page.locator(".be-stage").first).to_be_in_viewport(ratio=0.99)
    expect(tab.alert).to_have_count(0)
    assert list_serious_violations(tab) == []


def test_lecture_mode_and_the_courses_views_have_no_serious_violation(tab):
    tab.open("updating?lecture=on")
    for panel in ("Scenes", "QR code"):
        assert list_serious_violations(tab.press(panel)) == []
        tab.press("Close")
    for keys in ("lesson=priors&step=2", "lesson=priors&step=4", "view=glossary", "view=sheet&topic=priors&variants=1"):
        assert list_serious_violations(tab.visit(f"course?{keys}")) == []


def test_the_keyboard_alone_plays_a_run_and_reduced_motion_keeps_a_new_one_still(tab):
    tab.page.emulate_media(reduced_motion="reduce")
    tab.open("mcmc?steps=400&at=100&walkers=8")

    def move_focus_to(selector):
        for _ in range(80):
            tab.page.keyboard.press("Tab")
            if tab.page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} cannot be reached")

    move_focus_to("[aria-label='Step forward']")
    tab.page.keyboard.press("Enter")
    tab.wait_for_keys(at="101")
    move_focus_to("[name=walkers]")
    tab.page.keyboard.press("ArrowRight")
    tab.wait_for_keys(walkers="9")
    expect(tab.page.get_by_role("button", name="Play", exact=True)).to_be_visible()


def test_on_a_phone_a_touch_drags_a_slider_with_its_figure_in_view(new_tab):
    tab = new_tab(width=390, height=700).open("updating")
    tab.get_slider("trials").evaluate("slider => slider.scrollIntoView({block: 'center'})")
    track, curve = tab.get_slider("trials").bounding_box(), tab.get_curve()
    session = tab.page.context.new_cdp_session(tab.page)
    for event, fraction in (("touchStart", 0.13), ("touchMove", 0.3), ("touchMove", 0.5)):
        point = {"x": track["x"] + fraction * track["width"], "y": track["y"] + track["height"] / 2}
        session.send("Input.dispatchTouchEvent", {"type": event, "touchPoints": [point]})
    expect(tab.page.locator(".be-stage")).to_be_in_viewport(ratio=0.95)
    expect(tab.get_box("trials")).to_have_value("50")
    expect(tab.page.locator("path.shape-curve.role-posterior").last).not_to_have_attribute("d", curve)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.wait_for_keys(trials="50")
