import re
from dataclasses import replace

import numpy as np
import pytest
import zxingcpp

from explorer.server.settings import Settings
from explorer.server.startup_message import announce_startup, build_message
from tests.waiting import wait_until

SHARED = Settings(
    flags=[], address="0.0.0.0", port=8502, base="class", has_tls=False, is_headless=True, is_quiet=False,
    requested_port=8502, cookie_secret="",
)  # fmt: skip
FIXED_COLORS = {"16": 0, "231": 255}


def scan_qr_code(text, theme):
    """Rasterise the code on a background of grey level `theme`, and decode it without inverting."""
    rows = []
    for ink, paper, cells in re.findall(r"\x1b\[38;5;(\d+);48;5;(\d+)m(.*)\x1b\[0m", text):
        for inked in ("▀█", "▄█"):
            rows.append([FIXED_COLORS[ink if cell in inked else paper] for cell in cells])
    screen = np.pad(np.array(rows, np.uint8), 6, constant_values=theme).repeat(6, 0).repeat(6, 1)
    return zxingcpp.read_barcode(screen, try_invert=False).text


@pytest.mark.parametrize("theme", [0, 255], ids=["dark", "light"])
def test_the_code_scans_and_other_addresses_are_listed(set_interfaces, theme):
    set_interfaces(("docker0", "172.17.0.1"), ("wlan0", "192.168.1.20"))
    text = build_message(SHARED)
    assert scan_qr_code(text, theme) == "http://192.168.1.20:8502/class"
    assert "open http://192.168.1.20:8502/class\n" in text
    assert "http://172.17.0.1:8502/class  (docker0)" in text


def test_one_chosen_address_is_the_only_one_given(set_interfaces):
    set_interfaces(("wlan0", "192.168.1.20"))
    text = build_message(replace(SHARED, address="fd00::2", has_tls=True))
    assert scan_qr_code(text, 0) == "https://[fd00::2]:8502/class"
    assert "192.168" not in text


@pytest.mark.parametrize(("address", "words"), [("0.0.0.0", "on no local network"), ("127.0.0.1", "--share")])
def test_no_code_is_given_that_students_could_not_use(set_interfaces, address, words):
    set_interfaces(("docker0", "172.17.0.1"))
    text = build_message(replace(SHARED, address=address))
    assert words in text
    assert "█" not in text


def test_share_opens_the_browser_on_the_origin_of_a_plain_start(monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    announce_startup(replace(SHARED, is_headless=False))
    assert wait_until(lambda: opened) == ["http://127.0.0.1:8502/class"]


def test_a_move_to_another_port_is_announced():
    assert "port 8501 is in use" in build_message(replace(SHARED, requested_port=8501))
    assert "is in use" not in build_message(SHARED)
