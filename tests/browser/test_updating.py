"""What only a browser can show of Updating, Distributions and the home page."""

from playwright.sync_api import expect


def test_dragging_trials_below_successes_takes_them_along(tab):
    tab.open("updating?successes=40&trials=50")
    for _ in tab.drag("trials", 0.5, 0.1, 3):
        pass
    tab.wait_for_keys(successes="10", trials="10")
    expect(tab.get_box("successes")).to_have_value("10")


def test_the_formula_follows_the_observations_before_the_slider_is_released(tab):
    tab.open("updating?data=HHTHTTTT")
    formula = tab.get_element("live-formula")
    expect(formula).to_contain_text("2+3")
    for _ in tab.drag("seen", 1, 0, 1):
        expect(tab.sentence).to_contain_text("n = 0")
        expect(formula).to_contain_text("2+0")


def test_the_data_play_in_with_earlier_posteriors_behind(tab):
    tab.open("updating?data=HHT").page.get_by_role("button", name="Play").click()
    expect(tab.page.locator("path.shape-curve.role-posterior")).to_have_count(4)
    expect(tab.page.get_by_text("Posterior Beta(4, 3)")).to_be_visible()


def test_add_one_uses_the_text_just_typed_and_a_click_adds_a_point(tab):
    tab.open("updating?model=normal-mean&mean=2&sd=1&n=3")
    tab.get_box("new_observation").fill("six")
    expect(tab.press("Add one").alert).to_contain_text("six")
    tab.get_box("new_observation").fill("6")
    tab.press("Add one").wait_for_keys(mean="3", n="4")
    tab.choose("model", "regression").page.locator(".be-pick").click()
    expect(tab.sentence).to_contain_text("n = 12")


def test_the_binomial_keeps_its_mean_during_a_drag(tab):
    tab.open("distributions").press("Binomial tends to Poisson")
    for _ in tab.drag("n", 0.1, 1, 3):
        expect(tab.sentence).to_contain_text("The mean is 3.00")
    tab.wait_for_keys(n="100", p="0.03")


def test_the_loss_matrix_is_on_the_first_screen_with_its_decision(tab):
    tab.open("bayes-rule?view=decide")
    expect(tab.get_element("loss")).to_be_in_viewport(ratio=1)
    tab.enter("loss_1_2", "20")
    expect(tab.sentence).to_contain_text("decide “ill”")
    expect(tab.sentence).to_be_in_viewport(ratio=1)


def test_the_gallery_shows_its_pictures_and_opens_a_page(tab):
    card = tab.open("").get_element("gallery-regression")
    card.scroll_into_view_if_needed()
    expect(card.locator("img")).to_have_js_property("naturalWidth", 560)
    card.click()
    tab.wait_for_keys(model="regression")
