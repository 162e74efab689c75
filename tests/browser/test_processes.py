"""`--processes`, with the real nginx."""

import re
import sys
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

from explorer.server import nginx
from explorer.server.errors import StartupError
from explorer.server.ports import is_ready
from explorer.server.protocol import MAX_ADDRESS_LENGTH
from tests.browser import driving
from tests.waiting import wait_until

LINK = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1&source=file"
BASE = "class"


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two app processes behind nginx. It ends by killing the launcher, which must leave no process behind."""
    try:
        nginx.find_program()
    except StartupError:
        if not Path("/etc/debian_version").exists():  # On Debian, run.py installs it.
            pytest.skip("nginx is not installed")
        raise
    if sys.platform == "win32":
        pytest.skip("--processes needs Linux or macOS")
    log_path, other_children = tmp_path_factory.mktemp("cluster") / "log.txt", set(psutil.Process().children())
    with (
        log_path.open("w") as log,
        driving.run_server(driving.COMMAND, ["--processes", "2"], log=log, base=BASE) as address,
    ):
        (launcher,) = set(psutil.Process().children()) - other_children
        directory = Path(wait_until(lambda: re.search(r"(\S+)/nginx.conf", log_path.read_text()))[1])
        ports = re.findall(r"server 127.0.0.1:(\d+)", (directory / "nginx.conf").read_text())
        yield SimpleNamespace(address=address, launcher=launcher, directory=directory, ports=ports)
        descendants = launcher.children(recursive=True)
        launcher.kill()
    assert len(descendants) >= 5  # two apps, nginx, its worker and the watchdog
    wait_until(lambda: not any(map(is_alive, descendants)))
    assert "Traceback" not in log_path.read_text()
    assert "updating" not in log_path.read_text()


def find_app(cluster, port):
    apps = filter(is_alive, cluster.launcher.children())
    return next((app for app in apps if f"--server.port={port}" in app.cmdline()), None)


def test_a_student_outlives_a_killed_process_and_a_frozen_one(cluster, new_tab):
    spool_times = {path: path.stat().st_mtime_ns for path in cluster.directory.iterdir() if path.is_dir()}
    tab = new_tab(cluster.address).open(LINK)
    # It is larger than nginx would accept, or keep in memory, by default.
    tab.upload("sizes.csv", b"size,note\n" + (b"7," + b"x" * 1000 + b"\n") * 3000)
    expect(tab.sentence).to_contain_text("7.0")

    # Whichever process had the tab, it is now dead or frozen.
    killed_app, frozen_app = (find_app(cluster, port) for port in cluster.ports)
    killed_app.kill()
    frozen_app.suspend()
    tab.enter("mu0", "3").wait_for_keys(mu0="3", file="sizes.csv")
    expect(tab.sentence).to_contain_text("7.0")
    wait_until(lambda: not is_alive(frozen_app) and all(is_ready(int(port), BASE) for port in cluster.ports), 60)

    with tab.page.expect_download() as download:
        tab.get_element("save-summary").click()
    assert b"posterior/mean" in download.value.path().read_bytes()
    # Even a temporary file that was unlinked at once would have changed its directory's time.
    assert len(spool_times) == 5
    assert spool_times == {path: path.stat().st_mtime_ns for path in spool_times}
    tab.page.goto("about:blank")


def test_the_longest_address_that_the_app_writes_reopens(cluster):
    url = f"{cluster.address}/{'updating?note='.ljust(MAX_ADDRESS_LENGTH, 'x')}"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        assert response.status == 200


def test_the_processes_share_a_secret_that_no_command_line_shows(cluster):
    apps = [find_app(cluster, port) for port in cluster.ports]
    (secret,) = {app.environ()["STREAMLIT_SERVER_COOKIE_SECRET"] for app in apps}
    assert len(secret) >= 32
    assert not any(secret in " ".join(app.cmdline()) for app in apps)


def test_nothing_listens_beyond_loopback(cluster):
    sockets = [socket for process in cluster.launcher.children() for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
