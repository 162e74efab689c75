from playwright.sync_api import expect


def test_the_posterior_follows_a_drag_and_walkers_are_sent_onto_it(tab):
    tab.open("landscape?target=bioassay")
    contour = tab.page.locator("path.shape-contour.role-posterior").first
    assert len({contour.get_attribute("d") for _ in tab.drag("seen", 0.9, 0.5, 3)}) == 3
    expect(tab.wait_for_keys(seen="10").sentence).to_contain_text("n = 10")
    tab.get_element("send_walkers").click()
    assert tab.wait_for_keys(sampler="metropolis").keys["seen"] == "10"
