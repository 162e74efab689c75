"""A user's table in a real browser: upload, paste, reload, layers and sharing."""

from urllib.parse import unquote_plus

import pytest
from playwright.sync_api import expect

from tests.links import compute_numbers

MEAN = "updating?lang=en&model=normal-mean&mu0=0&sd0=1000&sigma=1&source=file"
CLASS_LIST = b"""name,email,hours,grade
Ann Ash,ann@example.org,9,<b>pass</b>
Bo Birch,bo@example.org,7,<b>pass</b>
Cy Cedar,cy@example.org,8.5,<b>pass</b>
Di Dock,di@example.org,2,fail
Ed Elm,ed@example.org,4,fail
"""


def test_an_upload_stays_in_the_tab_and_only_used_columns_are_shared_on_request(tab):
    tab.open("naive-bayes?lang=en&source=file").upload("class.csv", CLASS_LIST)
    expect(tab.sentence).to_contain_text("<b>pass</b>")
    tab.enter("loss_1_2", "6").reload()
    expect(tab.get_element("table-summary")).to_contain_text("class.csv. Rows used: 5.")
    expect(tab.get_box("loss_1_2")).to_have_value("6")
    addresses = unquote_plus(
        " ".join(tab.page.evaluate("navigation.entries().map((entry) => entry.url)") + tab.requests)
    )
    assert not any(cell in addresses for cell in ("Ann", "example.org", "8.5"))
    tab.page.get_by_text("Put the data in the link").click()
    assert tab.wait_until_idle().keys["table"].startswith("hours,grade\n9,<b>pass</b>\n")
    assert "table" not in tab.go_back().keys


def test_a_pasted_table_keeps_its_layers_across_a_reload(tab):
    tab.open(MEAN).press("Paste")
    tab.get_box("table:text").fill("day\tcalls\nMon\t4\nTue\toops\nWed\t3\nThu\t8")
    tab.press("Use this table").press("Leave out row 3").press("Done").press("Edit")
    tab.page.get_by_label("2, B", exact=True).fill("10")
    tab.press("Done").reload()
    expect(tab.get_element("table-summary")).to_contain_text("(edited). Rows used: 3.")
    with tab.page.expect_download() as download:
        tab.press("Edit").press("Save the table (CSV)")
    report = compute_numbers(tab.page.url, download.value.path().read_bytes())
    assert report["posterior"]["mean"] == pytest.approx(7, rel=1e-5)
    tab.press("Undo all edits")
    expect(tab.page.get_by_label("2, B", exact=True)).to_have_value("4")
    assert tab.keys["exclude_rows"] == "3"
