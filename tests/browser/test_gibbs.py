import re

from playwright.sync_api import expect


def test_a_sweep_is_explained_and_the_graph_picks_a_variable(tab):
    tab.open("gibbs?steps=100&at=0")
    for text in ("so λ₁ is Gamma(", "so λ₂ is Gamma(", "score every possible changepoint"):
        expect(tab.press("Step forward").sentence).to_contain_text(text)
    graph = tab.wait_for_keys(at="1").page.locator(".be-pick")
    graph.click(position={"x": graph.bounding_box()["width"] / 2, "y": 40})
    expect(tab.wait_for_keys(variable="switch").get_element("graph")).to_contain_text("3 of the 5 factors")
    exact = tab.page.locator("path.shape-line.role-posterior").first
    assert len({exact.get_attribute("d") for _ in tab.drag("shape", 0.6, 0.9, 3)}) == 3
    tab.wait_until_idle().visit("gibbs?steps=100&at=0&lecture=on&lecture_hide=on")
    expect(tab.page.locator(".be-player svg text").filter(has_text="?")).to_have_count(6)


def test_an_uploaded_chinese_corpus_is_stepped_through(tab):
    corpus = "内容,类别\n球队赢得足球比赛,体育\n议会通过税收法案,政治\n足球比赛很精彩,\n<b>税收法案</b>,\n"
    tab.open("gibbs?model=documents&source=file").upload("新闻.csv", corpus.encode("gb18030"))
    expect(tab.page.get_by_role("row").filter(has_text="4. <b>税收法案</b>")).to_contain_text("政治")
    tab.wait_for_keys(column="内容", label="类别").press("Back to the start")
    for text in ("Take document 3 out", "Score each class", "Draw a class", "goes back into"):
        expect(tab.press("Step forward").sentence).to_contain_text(text)
    tab.wait_for_keys(at="1").choose("tab", "mixing")
    expect(tab.page.get_by_text(re.compile(r"Sampled: worth [\d,]+ independent draws"))).to_be_visible()
    expect(tab.page.locator(".be-invalid-formula")).to_have_count(0)
