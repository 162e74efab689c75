"""The first chart, a key press and the player, in Chromium, beside the plain app."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from benchmarks import Row, compare_times
from benchmarks.harness import page_timing
from benchmarks.harness.plain import CURVES, run_plain_app
from explorer.sampling.samplers.registry import SAMPLERS
from tests.browser.driving import Tab, launch_chromium, run_server

OUR_CURVES = ".be-marks path"


def measure_first_chart(
    browser: Any, start_server: Callable[[], AbstractContextManager[str]], link: str, selector: str
) -> float:
    """Return the seconds from the server's launch until `selector` matches, with an empty browser cache."""
    with browser.browser.new_context() as context:
        page, start_time = context.new_page(), time.perf_counter()
        with start_server() as address:
            page.goto(f"{address}/{link}", wait_until="commit")
            page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
            return time.perf_counter() - start_time


def compare_cold_starts(browser: Any) -> Iterator[Row]:
    """Yield the median time to the first chart on the home page and on Updating, beside the plain app's."""
    selector = f"[data-ready] {OUR_CURVES}"
    cases = {
        "": (run_plain_app, "", CURVES),
        "the home page": (run_server, "", selector),
        "Updating": (run_server, "updating", selector),
    }
    rounds = [[measure_first_chart(browser, *case) for case in cases.values()] for _ in range(5)]
    baseline, *medians = map(statistics.median, zip(*rounds, strict=True))
    for name, seconds in zip(list(cases)[1:], medians, strict=True):
        yield compare_times(f"First chart from a cold server, on {name}", seconds, baseline, 1)


def measure_new_run(tab: Tab, sampler: str) -> float:
    """Return the median seconds from a click on "Run again" until the MCMC page is idle."""
    tab.open(f"mcmc?sampler={sampler}")
    return statistics.median(
        page_timing.measure_until_idle(tab, "pointerup", partial(tab.press, "Run again")) for _ in range(5)
    )


def run_benchmark() -> Iterator[Row]:
    """Yield the rows for cold starts, key-to-paint latency, frame rates and new runs."""
    with launch_chromium() as browser:
        yield from compare_cold_starts(browser)
        with run_plain_app() as plain_address:
            plain_tab = Tab(browser, plain_address, height=1000)
            plain_tab.page.goto(plain_address)
            plain_tab.page.wait_for_selector(CURVES, state="attached")
            baseline = page_timing.measure_key_to_paint(plain_tab, plain_tab.page.get_by_role("slider").first, CURVES)
            plain_tab.page.close()
        with run_server() as address:
            tab = Tab(browser, address).open("updating")
            yield compare_times(
                "Key to paint on Updating",
                page_timing.measure_key_to_paint(tab, tab.get_slider("a"), OUR_CURVES),
                baseline,
                10,
            )
            tab.open("mcmc?view=surface").press("Play")
            yield Row(
                "8 walkers playing on the 3D surface", f"{page_timing.measure_frame_rate(tab):.0f} frames/s", "", ""
            )
            for sampler in SAMPLERS:
                tab.open(f"mcmc?target=banana&sampler={sampler}&walkers=64&steps=1000&at=300").press("Play")
                rate = page_timing.measure_frame_rate(tab)
                yield Row(f"64 walkers playing, {sampler}", f"{rate:.0f} frames/s", "", "", "55 frames/s", rate >= 55)
            tab.page.emulate_media(reduced_motion="reduce")
            for sampler in SAMPLERS:
                yield compare_times(
                    f"A new default run on screen, {sampler}", measure_new_run(tab, sampler), baseline, 0.1
                )
