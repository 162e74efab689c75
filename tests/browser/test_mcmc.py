import re

import pytest
from playwright.sync_api import expect

COUNT_PAINTED_BYTES = """() => {
    const canvas = document.querySelector('.be-player canvas');
    return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.filter(Boolean).length;
}"""
PRESS_FORWARD = """count => {
    const button = document.querySelector('.be-transport [aria-label="Step forward"]');
    for (let index = 0; index < count; index++) button.click();
}"""


def get_bottom(locator):
    box = locator.bounding_box()
    return box["y"] + box["height"]


def test_the_first_screen_holds_the_run_and_dragging_burn_in_repairs_it(tab):
    tab.open("mcmc")
    landscape, verdict = tab.page.locator(".be-pick").bounding_box(), tab.page.locator(".be-verdicts")
    assert landscape["height"] >= 480
    assert landscape["width"] == pytest.approx(landscape["height"], abs=1)
    assert get_bottom(tab.page.locator(".be-transport")) < get_bottom(verdict) <= 768
    expect(verdict).to_contain_text("After 1,000 steps: The checks pass.")
    tab.enter("burn", "0")
    expect(verdict).to_contain_text("Lengthen the burn-in")
    trace = tab.page.locator(".be-drag").first
    trace.click(position={"x": trace.bounding_box()["width"] / 10, "y": 40})
    tab.wait_for_keys(burn="100", at="1000")
    expect(verdict).to_contain_text("The checks pass.")


def test_the_diagnostics_follow_the_playhead_without_adding_history(tab):
    tab.open("mcmc?steps=2000&burn=100&at=10")
    history_length, early_bytes = tab.page.evaluate("history.length"), tab.page.evaluate(COUNT_PAINTED_BYTES)
    expect(tab.page.locator(".be-verdicts")).to_contain_text("Too early")
    tab.get_slider("at").fill("320")
    expect(tab.page.locator(".be-checkpoint")).to_contain_text(re.compile(r"At step 300\s*R-hat 1\.\d+"))
    assert tab.wait_for_keys(at="320").page.evaluate(COUNT_PAINTED_BYTES) > 2 * early_bytes
    tab.get_slider("at").fill("10")
    assert tab.wait_for_keys(at="10").page.evaluate("history.length") == history_length
    expect(tab.page.locator(".be-checkpoint")).not_to_contain_text("ESS")


def test_quick_presses_of_step_forward_explain_every_phase(tab):
    tab.open("mcmc?walkers=1&steps=200&at=0")
    for text in ("proposes a random point", "acceptance ratio is r =", "the uniform draw u ="):
        expect(tab.press("Step forward").sentence).to_contain_text(text)
    expect(tab.press("Step back").sentence).to_contain_text("acceptance ratio")
    # Three phases a step: these presses go far past the annotations that the browser holds.
    tab.page.evaluate(PRESS_FORWARD, 90)
    expect(tab.page.locator(".be-counter")).to_have_text("Step 31 of 200")
    expect(tab.sentence).to_contain_text("acceptance ratio")
    expect(tab.page.locator(".be-pseudocode .current")).to_contain_text("r = p")
    tab.page.get_by_role("combobox", name="Speed").select_option("slow")
    tab.press("Play")
    expect(tab.page.locator(".be-counter")).to_have_text("Step 32 of 200")


def test_a_click_sets_the_start_and_the_new_run_plays(tab):
    tab.open("mcmc?steps=2000&speed=4")
    landscape = tab.page.locator(".be-pick")
    size = landscape.bounding_box()
    landscape.click(position={"x": size["width"] * 0.75, "y": size["height"] * 0.75})
    expect(tab.page.get_by_role("button", name="Pause")).to_be_visible()
    assert [float(part) for part in tab.keys["start"].split(",")] == pytest.approx([2, -2], abs=0.05)


def test_walkers_move_over_a_surface_that_is_not_redrawn(tab):
    tab.open("mcmc?target=bioassay&sampler=tempering&view=surface&steps=240&at=0")
    tab.page.evaluate("() => { Plotly.react = () => { throw new Error('the surface was redrawn'); }; }")
    tab.get_slider("at").fill("210")
    tab.wait_for_keys(at="210").press("Play")
    expect(tab.page.locator(".be-counter")).to_have_text("Step 240 of 240")


def test_play_is_beside_the_landscape_on_a_phone(new_tab):
    tab = new_tab(width=390, height=800).open("mcmc?steps=200")
    play_bottom, landscape = get_bottom(tab.page.locator(".be-play")), tab.page.locator(".be-pick")
    assert 0 < landscape.bounding_box()["y"] - play_bottom < 100
    assert get_bottom(landscape) < 800
