import json
from pathlib import Path

from playwright.sync_api import expect

VERSION_1 = (Path(__file__).parents[1] / "fixtures/lecture-version-1.json").read_text("utf-8")


def test_a_lecture_is_composed_from_the_text_on_screen_saved_and_presented(tab):
    page = tab.open("updating?lang=en&a=2&b=2&successes=7&trials=10&lecture=on").page
    heading, posterior = tab.get_element("heading"), page.locator(".be-marks .role-posterior")
    tab.press("Hide posterior").press("Scenes")
    tab.get_box("lecture:new-caption").fill("*Where* is <b>θ</b>?")
    page.get_by_role("button", name="Add this view").dblclick()
    tab.wait_until_idle().go("Distributions")
    expect(tab.get_box("lecture:caption:0")).to_have_value("*Where* is <b>θ</b>?")
    tab.go("Updating").press("Controls").get_box("successes").fill("3")
    tab.press("Add this view").get_box("lecture:caption:1").fill("Three heads")
    with page.expect_download() as download:
        tab.press("Save file")
    first, second = json.loads(Path(download.value.path()).read_bytes())["scenes"]
    assert "lecture_hide=on" in first["link"]
    assert "successes=3" in second["link"] and second["caption"] == "Three heads"

    tab.reload().press("Controls").press("Close")
    expect(heading).to_have_text("Three heads")
    page.wait_for_function(
        """() => document.querySelector('.be-stage').getBoundingClientRect().width > 0.95 * innerWidth
          && Math.abs(document.querySelector('.lecture-bar').getBoundingClientRect().top
            - document.querySelector('[data-name=main]').getBoundingClientRect().bottom) < 30"""
    )
    page.keyboard.press("PageUp")
    expect(heading).to_have_text("*Where* is <b>θ</b>?")
    expect(tab.sentence).to_have_text("The posterior is hidden. What do you predict?")
    expect(posterior).to_have_count(0)
    tab.wait_until_idle().press("Controls")
    assert not any(answer in page.locator("body").inner_text() for answer in ("0.64", "Beta(9, 5)"))
    page.keyboard.press("PageDown")
    expect(tab.sentence).to_contain_text("0.64")
    page.keyboard.press("ArrowRight")
    expect(heading).to_have_text("Three heads")
    tab.wait_until_idle().go_back()
    expect(tab.get_element("scene-counter")).to_have_text("1 / 2")


def test_the_lecture_of_the_first_release_opens_and_a_view_is_shared_by_qr_code(tab):
    page = tab.open("updating?lang=en").page
    page.evaluate("text => localStorage.setItem('bayes-explorer-lecture', text)", VERSION_1)
    tab.press("Scenes").press("1 · Updating (hidden at first)").wait_for_keys(successes="7", lecture_hide="on")
    tab.upload("lecture.json", VERSION_1.encode()[:200])
    expect(tab.alert).to_contain_text("The open lecture is unchanged.")
    expect(tab.get_element("scene-counter")).to_have_text("1 / 3")

    tab.press("QR code")
    expect(page.get_by_role("img", name="QR code of the link")).to_be_visible()
    expect(tab.get_element("student-link")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(tab.get_element("qr-panel")).to_have_count(0)


def test_a_scenes_table_opens_in_a_new_tab(new_tab):
    rows = "".join(f"Student {index},{160 + index % 23}.5\n" for index in range(2000))
    first = new_tab().open("updating?lang=en&model=normal-mean&source=file")
    first.upload("class.csv", f"name,height\n{rows}".encode()).press("Scenes").press("Add this view with its table")
    second = new_tab().open("distributions?lang=en").press("Scenes").press("1 · Updating")
    expect(second.sentence).to_have_text(first.sentence.inner_text())
    with second.page.expect_download() as download:
        second.press("Save file")
    (table,) = json.loads(Path(download.value.path()).read_bytes())["tables"]
    assert table["content"].count("\n") == 2001 and "Student" not in table["content"]
