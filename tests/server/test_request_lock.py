import asyncio
import threading

import pytest

from explorer.server import request_lock
from explorer.server.request_lock import RequestLease, count_waiting_requests
from tests.waiting import run_coroutine

TIMEOUT_SECONDS = 30


@pytest.fixture
def run_requests(monkeypatch):
    """Return a function that starts each of its arguments as a request, and returns their results."""
    for name in ("_LOCK", "_ENTRY_LOCK"):
        monkeypatch.setattr(request_lock, name, asyncio.Lock())

    async def serve_request(function):
        lease = RequestLease()
        return await (await lease.start(lambda: function(lease)))

    async def serve_all(functions):
        return await asyncio.wait_for(asyncio.gather(*map(serve_request, functions)), 2 * TIMEOUT_SECONDS)

    return lambda *functions: run_coroutine(serve_all(functions))


def test_requests_run_one_at_a_time_in_order(run_requests, monkeypatch):
    monkeypatch.setattr(request_lock, "MAX_HOLD_SECONDS", 1000)
    events = []

    def make_request(index):
        def record_events(lease):
            events.append(index)
            threading.Event().wait(0.01)
            events.append(index)

        return record_events

    run_requests(*map(make_request, range(3)))
    assert events == [0, 0, 1, 1, 2, 2]


def test_the_backlog_counts_the_requests_that_have_not_started(run_requests, monkeypatch):
    monkeypatch.setattr(request_lock, "MAX_HOLD_SECONDS", 1000)
    assert run_requests(*[lambda _: count_waiting_requests()] * 4)[1:] == [2, 1, 0]


def test_a_long_request_does_not_hold_up_the_next(run_requests):
    is_answered = threading.Event()
    assert run_requests(lambda _: is_answered.wait(TIMEOUT_SECONDS), lambda _: is_answered.set()) == [True, None]


def test_a_request_that_waits_for_the_pool_releases_the_lock(run_requests, monkeypatch):
    monkeypatch.setattr(request_lock, "MAX_HOLD_SECONDS", 1000)
    is_answered = threading.Event()

    def wait_for_pool(lease):
        with lease.suspend():
            return is_answered.wait(TIMEOUT_SECONDS)

    assert run_requests(wait_for_pool, lambda _: is_answered.set()) == [True, None]
    assert not request_lock._LOCK.locked()


def test_a_failed_request_releases_the_lock(run_requests, monkeypatch):
    monkeypatch.setattr(request_lock, "MAX_HOLD_SECONDS", 1000)
    with pytest.raises(ZeroDivisionError):
        run_requests(lambda _: 1 / 0)
    assert not request_lock._LOCK.locked()
