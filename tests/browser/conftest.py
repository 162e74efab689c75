import pytest
from playwright.sync_api import expect

from tests.browser import driving

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser():
    # Without a GPU, Chromium would emulate one to composite each frame.
    with driving.launch_chromium("--disable-gpu-compositing") as context:
        yield context


@pytest.fixture(scope="session")
def server_log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log.txt"


@pytest.fixture(scope="session")
def address(server_log):
    with server_log.open("w") as log, driving.run_server(log=log) as server_address:
        yield server_address


@pytest.fixture
def new_tab(browser, address, server_log):
    """Open tabs, and fail the test if one threw, requested an outside host, or made the server raise."""
    tabs, log_offset, shared_page = [], server_log.stat().st_size, browser.pages[0]

    def open_tab(at=address, **options):
        # A page that has shown the app before loads it in half the time.
        page = shared_page if at == address and not tabs else None
        tabs.append(driving.Tab(browser, at, page=page, **options))
        return tabs[-1]

    yield open_tab
    for tab in reversed(tabs):
        if tab.page is shared_page:
            tab.release()
        else:
            tab.page.close()
    for tab in tabs:
        assert tab.errors == []
        local_prefixes = ("http://127.0.0.1:", "blob:", "data:", "file:")
        assert [url for url in tab.requests if not url.startswith(local_prefixes)] == []
    assert "Traceback" not in server_log.read_bytes()[log_offset:].decode(errors="replace")


@pytest.fixture
def tab(new_tab):
    return new_tab()
