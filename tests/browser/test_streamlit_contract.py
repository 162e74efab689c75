"""What web/streamlit_adapter.js assumes of Streamlit's page, and how a tab outlives its server."""

from playwright.sync_api import expect

from tests.browser import driving

LINK = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1&source=file"


def test_streamlit_neither_shows_its_frame_nor_touches_the_history(tab):
    tab.open("updating")
    assert tab.page.locator("body > :visible").evaluate_all("nodes => nodes.map((node) => node.className)") == [
        "be-host"
    ]
    tab.page.keyboard.press("End")
    tab.page.wait_for_function("scrollY > 0")
    tab.go("Priors").go_back()
    address, entry_count = tab.page.url, tab.page.evaluate("history.length")
    tab.page.keyboard.press("r")  # Streamlit's shortcut for a rerun
    tab.go("Estimates").go_back()
    assert (tab.page.url, tab.page.evaluate("history.length")) == (address, entry_count)
    expect(tab.page.locator(".be-root")).to_have_count(1)


def test_scripts_are_compressed_and_cacheable(tab):
    tab.open("updating")
    scripts = tab.page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    for marker in ("/static/js/", "/renderer.js"):
        headers = tab.page.request.get(next(url for url in scripts if marker in url)).headers
        assert headers["content-encoding"] == "gzip"
        assert "immutable" in headers["cache-control"]


def test_a_restart_keeps_the_page_its_table_and_an_edit_made_meanwhile(new_tab):
    port = driving.find_free_port()
    with driving.run_server(port=port, base="class") as address:
        tab = new_tab(address).open(f"{LINK}&lang=zh").go("先验").go_back()
        keys = tab.upload("sizes.csv", b"size\n40\n44\n").wait_for_keys(file="sizes.csv").keys
    tab.get_box("mu0").fill("3")
    tab.get_box("mu0").press("Enter")
    with driving.run_server(port=port, base="class"):
        assert tab.wait_for_keys(mu0="3").keys == keys | {"mu0": "3"}
        expect(tab.sentence).to_contain_text("42")
        assert len({tab.get_curve() for _ in tab.drag("sigma", 0.3, 0.5, 3)}) == 3
        tab.wait_until_idle().page.goto("about:blank")
