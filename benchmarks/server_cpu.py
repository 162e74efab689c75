"""The server's CPU time for one drag and release in a real browser, and the bytes of a first visit."""

import asyncio
import random
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any

import psutil

from benchmarks import Row, compare_times
from benchmarks.harness.clients import ExplorerClient
from benchmarks.harness.plain import CURVES, run_plain_app
from tests.browser.driving import Tab, launch_chromium, run_server

DRAG_COUNT, WARM_UP_DRAG_COUNT = 30, 4
MAX_FIRST_VISIT_BYTES = 3_000_000


def measure_drags(
    browser: Any, start: Callable[[], AbstractContextManager[str]], link: str, selector: str
) -> tuple[float, list[str]]:
    """Return the server's CPU seconds for a drag, alternately of the first two sliders, and the last one's requests."""
    other_children, rng = set(psutil.Process().children()), random.Random(1)
    with start() as address:
        (server,) = set(psutil.Process().children()) - other_children
        tab = Tab(browser, address, height=1000)
        tab.page.goto(f"{address}/{link}")
        tab.page.wait_for_selector(f"{CURVES}, .be-stage[data-ready]", state="attached")
        for index in range(-WARM_UP_DRAG_COUNT, DRAG_COUNT):
            if index == 0:
                start_seconds = sum(server.cpu_times()[:2])
            tab.requests.clear()
            box = tab.page.locator(selector).nth(index % 2).bounding_box()
            tab.page.mouse.move(box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
            # The plain app's input is as small as its thumb, so it moves by `offset`, in alternate directions.
            offset = -40 if index // 2 % 2 else 40
            tab.page.mouse.down()
            tab.page.mouse.move(rng.uniform(0.3, 0.7) * box["width"] + box["x"] + offset, y, steps=8)
            tab.page.mouse.up()
            tab.page.wait_for_timeout(600)
        seconds = (sum(server.cpu_times()[:2]) - start_seconds) / DRAG_COUNT
        tab.page.close()
    return seconds, [url.rpartition("/")[2] for url in tab.requests]


async def list_simulated_requests(address: str) -> list[str]:
    """Return the requests of one move of a simulated student."""
    client = ExplorerClient(address, "updating", 1)
    await client.connect()
    client.request_log.clear()
    await client.move_slider()
    await client.close()
    return client.request_log


def measure_first_visit(browser: Any, address: str, link: str) -> Row:
    """Return the bytes that a browser with an empty cache receives for `link`."""
    with browser.browser.new_context() as context:
        tab, requests = Tab(context, address), []
        tab.page.on("requestfinished", lambda request: requests.append(request))
        tab.open(link).page.wait_for_load_state("networkidle")
        byte_count = sum(request.sizes()["responseBodySize"] for request in requests)
    return Row(
        f"A first visit to `/{link}`", f"{byte_count / 1e6:.2f} MB", "", "", "3 MB", byte_count <= MAX_FIRST_VISIT_BYTES
    )


def run_benchmark() -> Iterator[Row]:
    """Yield the CPU ratio, the check of the simulated requests, and the sizes."""
    with run_server() as address:
        simulated_requests = asyncio.run(list_simulated_requests(address))
    with launch_chromium() as browser:
        baseline, _ = measure_drags(browser, run_plain_app, "", "[data-testid=stSlider] input[type=range]")
        seconds, requests = measure_drags(browser, run_server, "updating", "[data-name=controls] input[type=range]")
        yield compare_times("Server CPU for one drag and release", seconds, baseline, 6)
        lists = ", ".join(requests), ", ".join(simulated_requests)
        yield Row(
            "A browser's requests, beside a simulated student's", *lists, "", "the same", requests == simulated_requests
        )
        with run_server() as address:
            for link in ("", "updating", "mcmc"):
                yield measure_first_visit(browser, address, link)
