"""Lets one request compute at a time, in order of arrival, but never lets a long one hold up the others.

NumPy releases the GIL in most calls, and short requests that contend for it take twice the CPU time.
"""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

MAX_HOLD_SECONDS = 0.03
# Most of these threads only wait for a worker process.
_THREADS = ThreadPoolExecutor(256, "request")
_LOCK = asyncio.Lock()
# New requests queue here first, so that one that returns from the pool waits behind at most one of them.
_ENTRY_LOCK = asyncio.Lock()
_waiting_leases: set[RequestLease] = set()


def count_waiting_requests() -> int:
    """Return the number of requests that have not yet started."""
    return len(_waiting_leases)


def run_in_thread[T](function: Callable[[], T]) -> asyncio.Future[T]:
    """Start `function` in a request thread."""
    return asyncio.get_running_loop().run_in_executor(_THREADS, function)


class RequestLease:
    """One request's hold on the server's lock. It expires after MAX_HOLD_SECONDS, and the request then runs on."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._expiry: asyncio.TimerHandle | None = None

    async def _acquire(self) -> None:
        await _LOCK.acquire()
        self._expiry = self._loop.call_later(MAX_HOLD_SECONDS, self._release)

    def _release(self) -> None:
        if self._expiry is not None:
            self._expiry.cancel()
            self._expiry = None
            _LOCK.release()

    async def start[T](self, function: Callable[[], T]) -> asyncio.Future[T]:
        """Wait for the lock, and start `function` in a thread. The lock is released when it returns."""
        _waiting_leases.add(self)
        try:
            async with _ENTRY_LOCK:
                await self._acquire()
        finally:
            _waiting_leases.remove(self)
        future = run_in_thread(function)
        future.add_done_callback(lambda _: self._release())
        return future

    @contextmanager
    def suspend(self) -> Iterator[None]:
        """In the request's thread, release the lock during a wait, and then acquire it again."""
        self._loop.call_soon_threadsafe(self._release)
        yield
        asyncio.run_coroutine_threadsafe(self._acquire(), self._loop).result()
