import re

from playwright.sync_api import expect


def draw_stroke(tab, points):
    """Draw through points given as fractions of the drawing area, from its lower left corner."""
    area = tab.page.locator(".be-sketch").bounding_box()
    for index, (x, y) in enumerate(points):
        tab.page.mouse.move(area["x"] + x * area["width"], area["y"] + (1 - y) * area["height"], steps=4)
        if not index:
            tab.page.mouse.down()
    tab.page.mouse.up()


def test_a_drawn_prior_goes_on_to_a_drawn_loss(tab):
    tab.open("priors?form=drawn")
    draw_stroke(tab, [(0.002, 0.01), (0.6, 0.01)])
    expect(tab.page).to_have_url(re.compile(r"drawn=(0(%2C|,)){13}"))
    tab.wait_until_idle().get_element("predictive").scroll_into_view_if_needed()
    expect(tab.get_element("predictive")).to_contain_text("your data", timeout=30_000)
    tab.page.get_by_role("link", name="Make a decision with the first prior").click()
    expect(tab.sentence).to_contain_text(re.compile(r"Bayes estimate 0\.6[5-9]"))
    tab.choose("loss", "drawn")
    draw_stroke(tab, [(0.002, 0.01), (0.5, 0.01), (0.6, 0.98)])
    expect(tab.sentence).to_contain_text(re.compile(r"Bayes estimate 0\.([0-5]|6[0-4])"))


def test_the_guess_is_set_on_the_figure(tab):
    tab.open("estimates")
    area = tab.page.locator(".be-drag").first
    area.click(position={"x": area.bounding_box()["width"] * 0.43, "y": 80})
    expect(tab.sentence).to_contain_text("You have matched it")
    tab.wait_for_keys(guess="0.43")
