"""Every control of every page, in Chromium, beside the plain app's one slider."""

import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks import Row, compare_times
from benchmarks.harness import page_timing
from benchmarks.harness.inputs import DEFAULT_CASES, LARGE_CASES, Case
from benchmarks.harness.plain import CURVES, run_plain_app
from explorer.core.query import split_link
from explorer.topics.registry import HOME
from tests.browser.driving import Tab, launch_chromium, run_server

_SELECTORS = {
    "slider": "input[type=range]",
    "box": "input[type=text], textarea",
    "menu": "select",
    "choice": "label:has(> input[type=radio]:not(:checked)), [role=tab][aria-selected=false]",
    "button": "button[data-action]:enabled",
    "fold": "[data-name=code] summary",
    "switch": ".be-toggle label",
}
_GET_NAME = "(node) => node.name || node.ariaLabel || node.innerText.trim()"
_GET_RUN_ID = "document.querySelector('.be-player')?.dataset.run ?? ''"
_MIN_REPAINTS = 45


class ControlId(NamedTuple):
    """A control's kind, its index among the visible ones of that kind, and its name."""

    kind: str
    index: int
    name: str


class PageDriver:
    """Operates the controls of one case, and restores its opening state after each."""

    def __init__(self, tab: Tab, case: Case) -> None:
        self.tab, self.page, self.case = tab, tab.page, case
        # Streamlit serves the default page at the root only.
        link = "" if case.link == HOME else case.link
        tab.open(f"{link}&source=file" if case.table else link)
        if case.table:
            tab.upload("large.csv", case.build_file())
        self._link, self.controls = self.page.url.removeprefix(f"{tab.address}/"), self._list_controls()

    def _locate(self, kind: str) -> Any:
        return self.page.locator(".be-main").locator(_SELECTORS[kind]).filter(visible=True)

    def _list_controls(self) -> list[ControlId]:
        # A button would leave the large input for an example.
        kinds = ("slider", "box") if self.case.size else _SELECTORS
        return [
            ControlId(kind, index, name)
            for kind in kinds
            for index, name in enumerate(self._locate(kind).evaluate_all(f"(nodes) => nodes.map({_GET_NAME})"))
        ]

    def restore(self) -> None:
        """Return to the opening state."""
        self.tab.wait_until_idle().visit(self._link)
        if self._list_controls() != self.controls or self.page.locator("dialog, details[open] pre").count():
            self.page.evaluate("sessionStorage.removeItem('bayes-explorer.state')")
            self.tab.reload()

    def _choose_other_text(self, control: ControlId, box: Any) -> str:
        """Return a slider's nearby value, an integer's successor, or else the same text with a space after it."""
        if control.name.endswith("-exact"):
            slider = self.tab.get_slider(control.name.removesuffix("-exact"))
            value, is_last = (
                float(slider.get_attribute("aria-valuetext")),
                slider.input_value() == slider.get_attribute("max"),
            )
            step = 1 if value.is_integer() and value > 1 else value / 20 or 1
            return f"{value + (-step if is_last or not value.is_integer() else step):.12g}"
        text = box.input_value()
        return str(int(text) + 1) if text.isdigit() else text + " "

    def measure_use(self, control: ControlId) -> tuple[float, bool]:
        """Return the seconds until the page is idle, and whether it then shows a new run."""
        node, run_id = self._locate(control.kind).nth(control.index), self.page.evaluate(_GET_RUN_ID)
        if control.kind == "box":
            node.fill(self._choose_other_text(control, node))
            seconds = page_timing.measure_until_idle(self.tab, "focusout", node.blur)
        elif control.kind == "menu":
            index = node.evaluate("(menu) => (menu.selectedIndex + 1) % menu.length")
            seconds = page_timing.measure_until_idle(self.tab, "change", lambda: node.select_option(index=index))
        else:
            node.hover()
            seconds = page_timing.measure_until_idle(self.tab, "pointerup", node.click)
        return seconds, self.page.evaluate(_GET_RUN_ID) not in (run_id, "")

    def measure_drag(self, control: ControlId) -> tuple[int, float]:
        """Return the repaints in 50 moves of a slider, and the moves a second."""
        return page_timing.measure_drag(self.tab, self._locate(control.kind).nth(control.index))


def _measure_controls(driver: PageDriver, baseline: float, measured: set[object]) -> Iterator[tuple[str, float, Row]]:
    """Yield each control's group, its repaints or time ratio, and its row. One that views share is timed once."""
    case = driver.case
    for control in driver.controls:
        identity = case if control.kind in ("slider", "box") else split_link(case.link)[0], control.kind, control.name
        if identity in measured:
            continue
        measured.add(identity)
        description = f"{case.title}: {control.kind} `{control.name}`"
        if control.kind == "slider":
            repaint_count, rate = driver.measure_drag(control)
            if repaint_count:
                result, target = f"{repaint_count} repaints, {rate:.0f} moves/s", f"{_MIN_REPAINTS} repaints"
                yield (
                    "live sliders",
                    repaint_count,
                    Row(description, result, "", "", target, repaint_count >= _MIN_REPAINTS),
                )
            else:
                yield "sliders that act on release", 0, Row(description, "acts on release", "", "")
        else:
            seconds, is_new_run = driver.measure_use(control)
            # A first use may load a module, in Python or in the browser, so a slow one is measured again.
            if not case.size and seconds > baseline * (10 if is_new_run else 1):
                driver.restore()
                seconds, is_new_run = driver.measure_use(control)
            min_speedup = None if case.size else 0.1 if is_new_run else 1
            row = compare_times(description, seconds, baseline, min_speedup)
            yield "new runs" if is_new_run else "other controls", seconds / baseline, row
        driver.restore()


def _summarize_group(title: str, results: list[tuple[float, Row]]) -> Row:
    figures, met_count = [figure for figure, _ in results], sum(row.is_met for _, row in results if row.target)
    if "sliders" in title:
        summary = f"{min(figures)} to {max(figures)} repaints, median {statistics.median(figures):.0f}"
    else:
        summary = f"median {statistics.median(figures):.1f}× as long, worst {max(figures):.1f}×"
    return Row(
        f"**{len(results)} {title}**", summary, "", f"{met_count} meet the target" if results[0][1].target else ""
    )


def run_benchmark(*prefixes: str) -> Iterator[Row]:
    """Measure the cases whose links start with one of `prefixes`, or all. "default" and "large" select by size."""
    cases = [
        case
        for case in (*DEFAULT_CASES, *LARGE_CASES)
        if case.link.startswith(prefixes or "") or ("large" if case.size else "default") in prefixes
    ]
    with launch_chromium() as browser, run_server() as address, run_plain_app() as plain_address:
        plain_tab = Tab(browser, plain_address, height=1000)
        plain_tab.page.goto(plain_address)
        plain_tab.page.wait_for_selector(CURVES, state="attached")
        groups: dict[str, list[tuple[float, Row]]] = {}
        measured: set[object] = set()
        for case in cases:
            # A shared machine's speed drifts, so each page has its own baseline.
            plain_tab.page.bring_to_front()
            baseline = page_timing.measure_key_to_idle(plain_tab, plain_tab.page.get_by_role("slider").first)
            tab = Tab(browser, address)
            tab.page.set_default_timeout(60_000)
            # A new run then stays paused, so that the page becomes idle.
            tab.page.emulate_media(reduced_motion="reduce")
            for group, figure, row in _measure_controls(PageDriver(tab, case), baseline, measured):
                sizes = "on large inputs" if case.size else "at default sizes"
                groups.setdefault(f"{group}, {sizes}", []).append((figure, row))
                yield row
            tab.page.close()
        yield from (_summarize_group(title, results) for title, results in groups.items())
