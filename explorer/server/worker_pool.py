"""Runs long jobs in worker processes, so that they do not hold the server's interpreter lock.

The pool is a multilevel feedback queue. Each level has its own workers and a time limit. A job moves to a later level
as soon as its pace shows that it would exceed the limit, so a short job never waits behind a long one.
"""

import math
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

lazy from loky import BrokenProcessPool, ProcessPoolExecutor

from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import Progress
from explorer.server.supervisor import exit_with_process

type Job[T] = Callable[[Progress], T]
# Receives a job's completed fraction, or None while it waits for a worker. It raises to cancel the job.
type StatusListener = Callable[[float | None], None]

# The limit for a job in the request's own thread. The active tabs share it equally.
MAX_INLINE_SECONDS = 1.0
_REPORT_INTERVAL_SECONDS = 0.1
_WORKER_IDLE_TIMEOUT_SECONDS = 300
# A pace measured over less than this fraction of a job is not extrapolated.
_MIN_MEASURED_FRACTION = 0.04


class _Level(NamedTuple):
    time_limit_seconds: float
    niceness: int
    worker_count: int


_CORE_COUNT = os.process_cpu_count() or 1
_LEVELS = (
    _Level(0.5, 5, min(_CORE_COUNT, 4)),
    _Level(3, 15, min(max(_CORE_COUNT // 2, 1), 2)),
    _Level(15, 18, 1),
    _Level(math.inf, 19, min(max(_CORE_COUNT // 2, 1), 2)),
)
_thread_state = threading.local()


class _TimeLimitError(Exception):
    """The projected duration of a job exceeds the limit of its level."""


def _run_with_time_limit[T](job: Job[T], time_limit_seconds: float, progress: Progress) -> T:
    start_time: float | None = None

    def check_pace(fraction: float) -> None:
        nonlocal start_time
        start_time = time.thread_time() if start_time is None else start_time
        projected_seconds = (time.thread_time() - start_time) / max(fraction, _MIN_MEASURED_FRACTION)
        if projected_seconds > time_limit_seconds:
            raise _TimeLimitError
        progress(fraction)

    with suppress_float_warnings():
        return job(check_pace)


def _run_in_worker[T](job: Job[T], time_limit_seconds: float, pipe: Connection) -> T:
    """Run `job`, sending its progress to `pipe`. Sending raises once the other end is closed, which cancels it."""
    next_report_time = 0.0

    def send_progress(fraction: float) -> None:
        nonlocal next_report_time
        if time.monotonic() > next_report_time:
            pipe.send(fraction)
            next_report_time = time.monotonic() + _REPORT_INTERVAL_SECONDS

    with pipe:
        return _run_with_time_limit(job, time_limit_seconds, send_progress)


def _initialize_worker(niceness: int, server_pid: int) -> None:
    exit_with_process(server_pid)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)


def _call_own_worker(level: _Level, job: Job[Any], pipe: Connection) -> Any:
    """Run `job` in this dispatcher thread's own process, so that a killed process affects no other job."""

    def submit_job() -> Any:
        if getattr(_thread_state, "worker", None) is None:
            # The standard library's pool would run the server's main script again in each worker.
            _thread_state.worker = ProcessPoolExecutor(
                1,
                timeout=_WORKER_IDLE_TIMEOUT_SECONDS,
                initializer=_initialize_worker,
                initargs=(level.niceness, os.getpid()),
                env={"OPENBLAS_NUM_THREADS": "1"},
            )
        return _thread_state.worker.submit(_run_in_worker, job, level.time_limit_seconds, pipe).result()

    try:
        return submit_job()
    except BrokenProcessPool:
        _thread_state.worker = None
        return submit_job()


_DISPATCHERS = {level: ThreadPoolExecutor(level.worker_count, "dispatcher") for level in _LEVELS}


def _run_at_level[T](level: _Level, job: Job[T], listener: StatusListener) -> T:
    receiver, sender = Pipe(duplex=False)
    with receiver, sender:
        future, fraction = _DISPATCHERS[level].submit(_call_own_worker, level, job, sender), 0.0
        try:
            while not wait([future], _REPORT_INTERVAL_SECONDS).done:
                while receiver.poll():
                    fraction = receiver.recv()
                listener(fraction if future.running() else None)
            return future.result()
        finally:
            future.cancel()


def schedule_job[T](
    job: Job[T],
    listener: StatusListener,
    *,
    active_tab_count: int,
    while_pooled: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> T:
    """Run `job` in this thread if it is short, and otherwise at the first level whose time limit it meets.

    This thread waits for a worker inside the context that `while_pooled` returns.
    """
    inline_seconds = MAX_INLINE_SECONDS / active_tab_count
    with suppress(_TimeLimitError):
        return _run_with_time_limit(job, inline_seconds, listener)
    with while_pooled():
        for level in (level for level in _LEVELS[:-1] if level.time_limit_seconds > inline_seconds):
            with suppress(_TimeLimitError):
                return _run_at_level(level, job, listener)
        return _run_at_level(_LEVELS[-1], job, listener)
