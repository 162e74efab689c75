import re
from pathlib import Path

from playwright.sync_api import expect


def submit_answer(tab, text):
    box = tab.page.get_by_role("textbox", name="Your answer")
    box.fill(text)
    box.press("Enter")
    tab.wait_until_idle()


def test_a_student_finishes_a_lesson_and_keeps_the_progress(tab):
    page, feedback = tab.open("course?lang=en&lesson=updating").page, tab.get_element("feedback")
    page.locator(".term").filter(has_text="posterior").first.focus()
    expect(page.get_by_role("tooltip")).to_contain_text("posterior · 后验")
    expect(page.locator("path.shape-curve.role-posterior")).to_have_count(0)
    # The click must use the text that has not been committed yet.
    tab.get_box("placed").fill("0.9")
    tab.press("Reveal")
    expect(feedback).to_contain_text("You said 0.9. It is 0.643.")
    assert len({tab.get_curve() for _ in tab.drag("a", 0.6, 0.2, 4)}) > 2

    tab.wait_until_idle().press("Next: More data, less uncertainty").press("About half as wide").press("Next: A coin")
    submit_answer(tab, "8/9")
    expect(feedback).to_contain_text("you left out the prior")
    submit_answer(tab, "55%")
    expect(page.get_by_text("11/20 = 0.55")).to_be_visible()
    submit_answer(tab.press("Next: A rate of calls"), "15/7")
    tab.press("Next: The weight of the data").press("Show the solution")
    submit_answer(tab, re.findall(r"\d+/\d+", page.get_by_text("so the weight is").inner_text())[0])
    expect(page.get_by_text("Lesson finished.")).to_be_visible()

    finished_count = tab.reload().press("All lessons").page.get_by_text(re.compile(r"^\d+ of \d+ finished"))
    expect(finished_count).to_contain_text("1 of")
    with page.expect_download() as download:
        tab.press("Save my progress")
    page.get_by_text("Start afresh").click()
    tab.press("Erase all my predictions and solved exercises")
    expect(finished_count).to_contain_text("0 of")
    tab.upload("progress.json", Path(download.value.path()).read_bytes())
    expect(finished_count).to_contain_text("1 of")


def test_a_sheet_prints_each_variant_on_its_own_page_with_whole_question_numbers(tab):
    page = tab.open("course?lang=zh&view=sheet&topic=updating&variants=2").page
    expect(page.locator(".paper")).to_have_count(4)
    assert len(re.findall(rb"/Type\s*/Page\b", page.pdf())) == 4

    tab.visit("course?view=sheet&variants=1&parts=questions").page.emulate_media(media="print")
    expect(page.locator(".paper-item > .be-text").nth(11)).to_have_text("12.")
    assert page.locator(".paper-item > .be-text").evaluate_all(
        """nodes => nodes.every((node) => {
          const range = document.createRange();
          range.selectNodeContents(node);
          const { left, right } = range.getBoundingClientRect();
          return left >= 0 && right <= node.nextElementSibling.getBoundingClientRect().left;
        })"""
    )
