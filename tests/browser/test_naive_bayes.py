"""The naive Bayes page in a real browser."""

from playwright.sync_api import expect


def test_smoothing_removes_a_zero_and_a_loss_changes_the_decision(tab):
    tab.open("naive-bayes?lang=en").press("One zero count rules out a class")
    expect(tab.sentence).to_contain_text("whatever the other attributes say")
    for _ in tab.drag("smoothing", 0, 0.3, 2):
        expect(tab.sentence).to_contain_text("Smoothing has removed the zero")
    tab.wait_until_idle().visit("naive-bayes?lang=en&example=watermelon")
    cell = tab.page.get_by_label("bad, good", exact=True)
    expect(tab.get_control("loss_cells")).to_be_in_viewport(ratio=1)
    cell.fill("900")
    cell.blur()
    expect(tab.sentence).to_contain_text("decide “bad”")
    assert tab.wait_until_idle().keys["loss"] == "0,900;1,0"


def test_no_control_of_the_last_classifier_shows_while_the_table_is_unusable(tab):
    controls = tab.page.locator('[data-key="query_1"], [data-key="loss_cells"], [data-name="columns"]')
    tab.open("naive-bayes?lang=en").choose("source", "file")
    expect(controls.filter(visible=True)).to_have_count(0)
    tab.upload("sizes.csv", b"size,kind\n1,a\n2,b\n3,a\n5,b\n")
    expect(controls.filter(visible=True)).to_have_count(3)
    tab.upload("kinds.csv", b"kind\na\nb\n")
    expect(controls.filter(visible=True)).to_have_count(0)


def test_a_click_on_the_map_moves_the_query(tab):
    tab.open("naive-bayes?lang=en&example=iris&view=regions")
    box = tab.page.locator(".be-stage").bounding_box()
    tab.page.mouse.click(box["x"] + 0.18 * box["width"], box["y"] + 0.72 * box["height"])
    expect(tab.sentence).to_contain_text("decide “setosa”")
