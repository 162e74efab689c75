"""Times what a user sees, from inside the page."""

import statistics
from collections.abc import Callable
from typing import Any

from tests.browser.driving import Tab

# Long enough for an answer to arrive between presses.
KEY_INTERVAL_MS = 250

# From the input's own time stamp to the end of the frame after the page's last change, once it is idle.
_UNTIL_IDLE = """(event) => {
    const busySelector = "[data-test-script-state=running], .be-root[data-busy=true], html[data-explorer-busy=true]";
    const root = document.querySelector(".be-root") ?? document.querySelector("[data-testid=stMainBlockContainer]");
    window.done = new Promise((resolve) => addEventListener(event, ({ timeStamp }) => {
        let [paintTime, activeTime] = [timeStamp, performance.now()];
        // Streamlit waits before it sends a key press.
        const quietMs = root.matches(".be-root") ? 150 : 600;
        // A long task can outlast `quietMs` between a change and its paint.
        let pendingPaintCount = 0;
        const recordPaint = () => {
            pendingPaintCount++;
            requestAnimationFrame(() => {
                const channel = new MessageChannel();
                channel.port1.onmessage = () => { paintTime = activeTime = performance.now(); pendingPaintCount--; };
                channel.port2.postMessage(0);
            });
        };
        const observer = new MutationObserver(recordPaint);
        const attributeFilter = ["d", "data-run", "data-ready", "data-busy"];
        observer.observe(root, { subtree: true, childList: true, characterData: true, attributeFilter });
        recordPaint();
        const timer = setInterval(() => {
            if (pendingPaintCount || document.querySelector(busySelector)) activeTime = performance.now();
            if (performance.now() - activeTime < quietMs) return;
            clearInterval(timer);
            observer.disconnect();
            resolve((paintTime - timeStamp) / 1000);
        }, 25);
    }, { once: true, capture: true }));
}"""

# The same, to the first frame in which the watched curves have changed.
_FIRST_PAINT = """(selector) => {
    const readPaths = () => [...document.querySelectorAll(selector)].map((node) => node.getAttribute("d")).join();
    const before = readPaths();
    window.done = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
        const observer = new MutationObserver(() => {
            if (readPaths() === before || !readPaths()) return;
            observer.disconnect();
            const channel = new MessageChannel();
            channel.port1.onmessage = () => resolve((performance.now() - timeStamp) / 1000);
            requestAnimationFrame(() => channel.port2.postMessage(0));
        });
        observer.observe(document.body, { subtree: true, attributes: true, childList: true });
    }, { once: true, capture: true }));
}"""
# Moves a slider to another stop at each frame. A move counts only if the picture differs in that very frame.
_DRAG = """async ([range, moves]) => {
    const waitForFrame = () => new Promise(requestAnimationFrame);
    const onCanvas = ["burn", "thin", "at"].includes(range.name);
    const readPicture = () => [...document.querySelectorAll(".be-marks, .be-reading")].map((n) => n.innerHTML).join()
        + (onCanvas ? [...document.querySelectorAll(".be-stage > canvas")].map((c) => c.toDataURL()).join() : "");
    const [first, last] = [range.valueAsNumber, Number(range.max)];
    let [index, stride] = [first, Math.max(Math.floor(last / moves), 1)];
    let [before, repaints, readMs] = [readPicture(), 0, 0];
    await waitForFrame();
    const start = performance.now();
    for (let move = 0; move < moves; move++) {
        if (index + stride > last || index + stride < 0) stride = -stride;
        range.value = index += stride;
        range.dispatchEvent(new Event("input"));
        await waitForFrame();
        const [time, current] = [performance.now(), readPicture()];
        if (current !== before) repaints++;
        [before, readMs] = [current, readMs + performance.now() - time];
    }
    const rate = Math.min((1000 * moves) / (performance.now() - start - (onCanvas ? readMs : 0)), 60);
    range.value = first;
    for (const event of ["input", "change"]) range.dispatchEvent(new Event(event));
    return [repaints, rate];
}"""
_FRAME_RATE = """() => new Promise((resolve) => {
    const times = [];
    const recordFrame = (now) => times.push(now) && now - times[0] < 3000 ? requestAnimationFrame(recordFrame)
        : resolve((1000 * (times.length - 1)) / (now - times[0]));
    requestAnimationFrame(recordFrame);
})"""


def measure_until_idle(tab: Tab, event: str, action: Callable[[], object]) -> float:
    """Call `action`, and return the seconds from the DOM `event` to the last paint before the page is idle."""
    tab.page.evaluate(_UNTIL_IDLE, event)
    action()
    return tab.page.evaluate("window.done")


def _measure_key_presses(tab: Tab, slider: Any, script: str, argument: str, press_count: int) -> float:
    slider.focus()
    latencies = []
    for press_index in range(press_count + 3):
        tab.page.evaluate(script, argument)
        tab.page.keyboard.press("ArrowRight" if press_index % 2 else "ArrowLeft")
        latencies.append(tab.page.evaluate("window.done"))
        tab.page.wait_for_timeout(KEY_INTERVAL_MS)
    return statistics.median(latencies[3:])


def measure_key_to_paint(tab: Tab, slider: Any, curve_selector: str) -> float:
    """Return the median seconds from an arrow key on `slider` to the first frame with changed curves."""
    return _measure_key_presses(tab, slider, _FIRST_PAINT, curve_selector, 21)


def measure_key_to_idle(tab: Tab, slider: Any) -> float:
    """Return the median seconds from an arrow key on `slider` to the last paint before the page is idle."""
    return _measure_key_presses(tab, slider, _UNTIL_IDLE, "keydown", 7)


def measure_drag(tab: Tab, slider: Any) -> tuple[int, float]:
    """Return the repaints in 50 moves of `slider`, and the moves a second, after hovering over it for 0.3 s."""
    slider.hover()
    tab.page.wait_for_timeout(300)
    return tuple(tab.page.evaluate(_DRAG, [slider.element_handle(), 50]))


def measure_frame_rate(tab: Tab) -> float:
    """Return the animation frames a second, counted over three seconds."""
    return tab.page.evaluate(_FRAME_RATE)
