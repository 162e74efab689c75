"""An exported lesson's first figure on a slow link and a slow CPU, beside the plain app's."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import Row, compare_times
from benchmarks.harness.plain import CURVES, run_plain_app
from explorer.export.site import export_site
from tests.browser.driving import launch_chromium, serve_directory

NETWORK = {"offline": False, "latency": 100, "downloadThroughput": 10e6 / 8, "uploadThroughput": 10e6 / 8}
CPU_SLOWDOWN, REPEAT_COUNT = 4, 3


def measure_first_figure(browser: Any, url: str, selector: str) -> float:
    """Return the seconds until `selector` is drawn, in a throttled browser with an empty cache."""
    with browser.browser.new_context() as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", NETWORK)
        session.send("Emulation.setCPUThrottlingRate", {"rate": CPU_SLOWDOWN})
        start_time = time.perf_counter()
        page.goto(url, wait_until="commit")
        page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector, timeout=120_000)
        return time.perf_counter() - start_time


def run_benchmark() -> Iterator[Row]:
    """Yield the ratio of the median times. The plain app's server is warm."""
    with tempfile.TemporaryDirectory() as directory, launch_chromium() as browser:
        export_site(Path(directory), lesson_names=["updating"], slugs=[], languages=["en"])
        with serve_directory(directory) as site, run_plain_app() as plain:
            measure_first_figure(browser, plain, CURVES)
            targets = (f"{site}/#en/course/updating/1", ".be-stage path.shape-curve"), (plain, CURVES)
            rounds = [[measure_first_figure(browser, *target) for target in targets] for _ in range(REPEAT_COUNT)]
    yield compare_times("An exported lesson's first figure", *map(statistics.median, zip(*rounds, strict=True)), 3)
