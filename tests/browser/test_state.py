"""The state rules that depend on the browser: history, uncommitted text, and what leaves the tab."""

import re

from playwright.sync_api import expect

COIN = "updating?a=3&b=5&successes=7&trials=10"


def count_entries(tab):
    return tab.page.evaluate("navigation.currentEntry.index")


def test_defaults_replace_the_history_entry_and_each_action_adds_one(tab):
    start_index = count_entries(tab.open("updating"))
    assert tab.keys["a"] == "2"
    assert len({tab.get_curve() for _ in tab.drag("a", 0.3, 0.8, 10)}) == 10
    dragged_keys = tab.wait_until_idle().keys
    tab.enter("b", "7").go("Estimates").go("Distributions")
    assert count_entries(tab) == start_index + 4
    assert tab.go_back().keys["b"] == "7"
    assert "/estimates?" in tab.page.url
    assert tab.go_back().go_back().keys == dragged_keys
    expect(tab.get_box("b")).to_have_value("2")
    assert tab.go_back().reload().keys["a"] == "2"
    expect(tab.alert).to_have_count(0)


def test_a_click_uses_text_that_was_not_committed(tab):
    tab.open(COIN).get_box("trials").fill("20")
    tab.get_element("save-summary").scroll_into_view_if_needed()
    with tab.page.expect_download() as download:
        tab.get_element("save-summary").dispatch_event("click")
    assert "\nn,20" in download.value.path().read_text("utf-8-sig")
    tab.get_box("a").fill("9")
    assert tab.go("Estimates").keys.items() >= {"a": "9", "trials": "20"}.items()


def test_an_error_appears_beside_its_control_and_the_picture_stays(tab):
    curve = tab.open(f"{COIN}&lang=zh").get_curve()
    tab.enter("successes", "12")
    expect(tab.get_control("successes").get_by_role("alert")).to_have_text(re.compile("^[^a-z]*12[^a-z]*$"))
    assert tab.reload().get_curve() == curve
    expect(tab.page.locator(".stale .be-stage")).to_be_visible()
    expect(tab.enter("trials", "20").alert).to_have_count(0)


def test_drafts_survive_presets_pages_and_a_reload(tab):
    tab.open("monte-carlo?method=average&target=typed&logp=-x^4&bounds=-3,3")
    keys = tab.keys
    tab.get_element("presets").get_by_role("button").first.click()
    assert tab.wait_until_idle().keys != keys
    tab.go("Distributions").reload().go("Monte Carlo")
    assert tab.press("Back to my work").keys == keys


def test_a_problem_travels_with_its_table_which_no_link_gives_to_another_tab(tab, new_tab):
    tab.open("updating").choose("model", "gamma-poisson").choose("source", "file")
    tab.upload("calls.csv", b"Calls to the help desk\n\nname,calls\nAnn,6\nBo,2\nCy,NA\nDi,2\nEd,1\n")
    tab.enter("shape", "3").enter("rate", "1").wait_for_keys(column="calls", table=None)
    expect(tab.go("Estimates").reload().sentence).to_contain_text("2.80")
    stranger = new_tab().open(tab.page.url.rpartition("/")[2])
    expect(stranger.get_element("main")).to_contain_text("calls.csv")
    expect(stranger.page.locator(".be-stage")).to_have_count(0)


def test_many_tables_leave_room_for_the_drafts(tab):
    tab.open("updating?model=gamma-poisson&source=file")
    for count in range(5):
        tab.upload(f"{count}.csv", b"calls,note\n" + (b"%d,%s\n" % (count, b"x" * 1000)) * 480)
    assert tab.page.evaluate("Object.values(sessionStorage).join('').length") < 2_500_000
    expect(tab.reload().get_element("main")).to_contain_text("4.csv")
    expect(tab.alert).to_have_count(0)


def test_text_too_long_for_an_address_survives_a_reload(tab):
    text = "1," * 35_000
    tab.open("updating?model=gamma-poisson&data=1").enter("data", text)
    assert len(tab.page.url) < 100
    expect(tab.reload().get_box("data")).to_have_value(text)
    expect(tab.alert).to_have_count(1)


def test_a_long_run_shows_its_progress_and_can_be_canceled(tab):
    tab.open("mcmc?sampler=slice&walkers=1&steps=200").get_box("steps").fill("100000")
    tab.get_box("steps").press("Enter")
    expect(tab.page.get_by_role("progressbar")).to_be_visible()
    expect(tab.press("Cancel").alert).to_contain_text("cancelled")
    expect(tab.get_box("steps")).to_have_value("100000")
    expect(tab.enter("steps", "300").alert).to_have_count(0)


def test_an_embedded_page_fits_a_small_frame(new_tab):
    tab = new_tab(width=800, height=520).open(f"{COIN}&embed=true")
    expect(tab.page.locator(".be-stage")).to_be_in_viewport(ratio=1)
    expect(tab.page.get_by_role("link", name="Home")).to_have_count(0)
    assert tab.page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
        800,
        520,
    ]
    assert tab.enter("a", "4").keys["embed"] == "true"


def test_the_apps_button_saves_a_live_figure(tab):
    tab.open("mcmc?steps=100")
    with tab.page.expect_download() as download:
        tab.get_element("save-figure").click()
    assert download.value.suggested_filename == "mcmc.html"
    assert 'data-path="en/figure.bin"' in download.value.path().read_text("utf-8")


def test_real_files(tab, real_files):
    tab.open("updating?model=gamma-poisson&shape=1&rate=0.05&source=file")
    tab.upload("text_messages.csv", (real_files / "text_messages.csv").read_bytes())
    expect(tab.sentence).to_contain_text("19.7")
    expect(tab.go("Estimates").sentence).to_contain_text("19.7")
    tab.open("mcmc?target=normal-gamma&source=file").upload("newcomb.txt", (real_files / "newcomb.txt").read_bytes())
    expect(tab.get_element("estimates").get_by_role("row", name=re.compile("^Exact mean"))).to_contain_text("26.2")
