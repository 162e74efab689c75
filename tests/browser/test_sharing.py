"""`--share`, on a computer whose network address is mocked."""

import re
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser import driving
from tests.waiting import wait_until

# Reports and stops any attempt to reach or look up another host.
AUDITED_COMMAND = """
import sys
from explorer.cli import main
from explorer.server import network

def audit_event(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        host = details[0] if event.startswith("socket.get") else details[1][0]
        if host != "127.0.0.1":
            print("Outside request:", host, flush=True)
            raise OSError

sys.addaudithook(audit_event)
network.list_interfaces = lambda: [network.Interface("wlan0", "192.0.2.7", True)]
main()
"""


def test_the_terminal_and_the_panel_give_the_address_without_asking_outside(tmp_path, new_tab):
    log = tmp_path / "log.txt"
    command = [
        sys.executable,
        "-c",
        AUDITED_COMMAND,
        "--share",
        "--server.headless=true",
        "--server.baseUrlPath=/class/",
    ]
    with ExitStack() as cleanup:
        with suppress(OSError):  # busy already
            cleanup.enter_context(socket.create_server(("127.0.0.1", 8501)))
        file = cleanup.enter_context(log.open("w"))
        server = cleanup.enter_context(psutil.Popen(command, cwd=driving.ROOT, stdout=file, stderr=subprocess.STDOUT))
        cleanup.callback(server.kill)
        link, port = wait_until(lambda: re.search(r"(http://192.0.2.7:(\d+)/class)\n", log.read_text("utf-8"))).groups()
        assert port != "8501"
        assert ("0.0.0.0", int(port)) in [own.laddr for own in server.net_connections()]

        teacher = new_tab(f"http://127.0.0.1:{port}/class").open("updating?lecture=on")
        teacher.page.get_by_role("button", name="QR code").click()
        expect(teacher.page.locator(".be-root")).to_contain_text(f"{link}/updating?")
        expect(teacher.page.get_by_text("Students cannot reach")).to_have_count(0)

        # This is when Streamlit would look up the computer's public address.
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{port}/class/_stcore/stream", origin="http://elsewhere.invalid", proxy=None)
    assert "restart" not in log.read_text("utf-8")
    assert "Outside request" not in log.read_text("utf-8")
