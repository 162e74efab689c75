"""Starts the real app and drives it in Chromium. The benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import urllib.request
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import sync_playwright

from tests.waiting import wait_until

ROOT = Path(__file__).parents[2]
STREAMLIT = (sys.executable, "-m", "streamlit", "run")
APP = (*STREAMLIT, str(ROOT / "streamlit_app.py"))
COMMAND = (sys.executable, "-c", "from explorer.cli import main; main()")
IS_IDLE = """() => document.querySelector('.be-root[data-ready=true]')
  && !document.querySelector('.be-root[data-busy=true], html[data-explorer-busy=true]')
  && ![...document.querySelectorAll('.be-stage:not([data-ready])')].some((stage) => stage.checkVisibility())"""
_DIRECT_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def run_server(command=APP, flags=(), cwd=ROOT, log=subprocess.DEVNULL, base="", port=None):
    """Yield the server's address."""
    port = port or find_free_port()
    options = ["--server.address=127.0.0.1", f"--server.port={port}", "--server.headless=true"]
    options += ["--browser.gatherUsageStats=false", f"--server.baseUrlPath={base}", *flags]
    address = f"http://127.0.0.1:{port}/{base}".rstrip("/")
    with subprocess.Popen([*command, *options], cwd=cwd, stdout=log, stderr=log) as server:

        def is_healthy():
            assert server.poll() is None, "the server exited while starting"
            with suppress(OSError), _DIRECT_OPENER.open(f"{address}/_stcore/health"):
                return True
            return False

        try:
            wait_until(is_healthy, 120)
            yield address
        finally:
            server.terminate()
            try:
                server.wait(10)
            except subprocess.TimeoutExpired:
                server.kill()


@contextmanager
def launch_chromium(*flags):
    """Launch the Chromium named by CHROMIUM or found on PATH, or else Playwright's own. Its tabs share one cache."""
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium")
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=path, args=["--enable-unsafe-swiftshader", *flags], locale="en-GB", has_touch=True
        )
        try:
            yield context
        finally:
            context.close()


class Tab:
    """A page of the app, as a user handles it."""

    def __init__(self, context, address, width=1366, height=768, page=None):
        self.address, self.errors, self.requests = address, [], []
        self.page = page or context.new_page()
        self.page.set_viewport_size({"width": width, "height": height})
        self._listeners = {
            "pageerror": lambda error: self.errors.append(str(error)),
            "request": lambda request: self.requests.append(request.url),
        }
        for event, listener in self._listeners.items():
            self.page.on(event, listener)

    def release(self):
        """Clear the storage and leave the page to another Tab. It stays on the site, to keep its compiled scripts."""
        self.page.goto(f"{self.address}/_stcore/health")
        self.page.evaluate("sessionStorage.clear(), localStorage.clear()")
        # Chromium keeps at most 50 history entries, after which `history.length` stops growing.
        self.page.context.new_cdp_session(self.page).send("Page.resetNavigationHistory")
        self.page.emulate_media(reduced_motion="null", media="null")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def open(self, link):
        """Load `link` as a new document."""
        self.page.goto(f"{self.address}/{link}")
        return self.wait_until_idle()

    def visit(self, link):
        """Go to `link` without loading a new document, which is several times quicker than `open`."""
        if not self.page.locator(".be-root").count():
            return self.open(link)
        self.page.evaluate(
            "url => { history.pushState(null, '', url); dispatchEvent(new PopStateEvent('popstate')); }",
            f"{self.address}/{link}",
        )
        return self.wait_until_idle()

    def reload(self):
        self.page.reload()
        return self.wait_until_idle()

    def go_back(self):
        self.page.evaluate(
            "new Promise((done) => { navigation.onnavigatesuccess = () => setTimeout(done, 20); history.back(); })"
        )
        return self.wait_until_idle()

    def wait_until_idle(self):
        # Worker processes have a low priority, so on a busy machine a run can take many times its CPU time.
        self.page.wait_for_function(IS_IDLE, timeout=240_000)
        return self

    @property
    def keys(self):
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query, keep_blank_values=True))

    def wait_for_keys(self, **expected):
        """None stands for a key that must be absent."""
        self.page.wait_for_function(
            "keys => Object.keys(keys).every((key) => new URLSearchParams(location.search).get(key) === keys[key])",
            arg=expected,
        )
        return self.wait_until_idle()

    def get_element(self, name):
        return self.page.locator(f'[data-name="{name}"]')

    def get_control(self, key):
        return self.page.locator(f'[data-key="{key}"]')

    def get_slider(self, key):
        return self.page.locator(f'input[type=range][name="{key}"]')

    def get_box(self, key):
        """Return the text input of a slider or of a text box."""
        return self.get_control(key).locator("input[type=text], textarea").first

    def enter(self, key, text):
        self.get_box(key).fill(text)
        self.get_box(key).blur()
        return self.wait_until_idle()

    def press(self, name):
        """Click the button, or choose the radio option, with this accessible name."""
        button = self.page.get_by_role("button", name=name, exact=True)
        option = self.page.locator("label").filter(has=self.page.get_by_role("radio", name=name, exact=True))
        button.or_(option).first.click()
        return self.wait_until_idle()

    def choose(self, key, option):
        """Choose the option with the id `option` in the select for `key`, a menu or buttons."""
        control = self.get_control(key).first
        if control.locator("select").count():
            control.locator("select").select_option(option)
        else:
            control.locator("label").filter(has=self.page.locator(f'input[value="{option}"]')).click()
        return self.wait_until_idle()

    def go(self, title):
        """Open the page with this title through the menu."""
        link = self.page.locator(".be-navigation a").filter(has=self.page.get_by_text(title, exact=True)).or_(
            self.page.locator(".be-navigation").get_by_role("link", name=title, exact=True, include_hidden=True)
        ).first  # fmt: skip
        if not link.is_visible():
            link.locator("xpath=ancestor::details[1]/summary").click()
        link.click()
        return self.wait_until_idle()

    def upload(self, name, content):
        file = {"name": name, "mimeType": "text/csv", "buffer": content}
        with self.page.expect_response("**/explorer-api/page"):
            self.page.locator("input[type=file]").first.set_input_files(file)
        return self.wait_until_idle()

    def drag(self, key, start, end, move_count):
        """Yield after each move, with the button still down. Positions are fractions of the slider's length."""
        self.get_slider(key).scroll_into_view_if_needed()
        track = self.get_slider(key).bounding_box()

        def move_to(fraction):
            self.page.mouse.move(track["x"] + 9 + fraction * (track["width"] - 18), track["y"] + track["height"] / 2)

        move_to(start)
        self.page.mouse.down()
        for step in range(1, move_count + 1):
            move_to(start + (end - start) * step / move_count)
            self.page.wait_for_function("!document.querySelector('.be-stage[aria-busy=true]')")
            yield step
        self.page.mouse.up()

    @property
    def sentence(self):
        return self.page.locator(".be-reading").first

    @property
    def alert(self):
        return self.page.get_by_role("alert").filter(visible=True)

    def get_curve(self, role="posterior"):
        return self.page.locator(f"path.shape-curve.role-{role}").last.get_attribute("d")


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serve_directory(directory):
    """Yield the address of a plain static host for `directory`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=directory)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
