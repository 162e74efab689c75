import asyncio
import time
from concurrent.futures import ThreadPoolExecutor


def wait_until(get_value, timeout_seconds=30):
    """Return the first true result of `get_value()`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := get_value()):
        assert time.monotonic() < deadline, f"timeout after {timeout_seconds} s"
        time.sleep(0.05)
    return value


def run_coroutine(coroutine):
    """Run `coroutine` in another thread, as Playwright may already run an event loop in this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
