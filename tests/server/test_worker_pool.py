import gc
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from explorer.core.errors import InputError
from explorer.core.query import split_link
from explorer.server import worker_pool
from explorer.server.protocol import make_canceling_executor
from explorer.server.worker_pool import schedule_job
from explorer.topics.report import compute_report
from tests.waiting import wait_until


def make_busy_job(seconds, marker_path=None):
    """Return a job that uses `seconds` of CPU and returns its pid. As a closure, it is pickled by value."""

    def run_job(progress):
        start_time = time.thread_time()
        while (elapsed_seconds := time.thread_time() - start_time) < seconds:
            progress(elapsed_seconds / seconds)
        if marker_path:
            marker_path.touch()
        return os.getpid()

    return run_job


def ignore_status(fraction):
    pass


run_on_busy_server = partial(schedule_job, listener=ignore_status, active_tab_count=100)


@pytest.fixture
def without_inline_jobs(monkeypatch):
    monkeypatch.setattr(worker_pool, "MAX_INLINE_SECONDS", -1)


def test_a_short_job_runs_inline_unless_the_server_is_busy():
    assert schedule_job(make_busy_job(0.1), ignore_status, active_tab_count=1) == os.getpid()
    fractions = []
    assert schedule_job(make_busy_job(0.5), fractions.append, active_tab_count=100) != os.getpid()
    assert 0.2 < max(filter(None, fractions)) < 1


def test_a_short_job_overtakes_long_ones_and_a_queued_one_is_told_that_it_waits():
    is_finished, statuses = threading.Event(), []

    def run_long_job():
        def record_status(fraction):
            statuses.append(fraction)
            if is_finished.is_set():
                raise KeyboardInterrupt

        def sleep_between_reports(progress):
            while True:
                time.sleep(0.02)
                progress(0.5)

        with pytest.raises(KeyboardInterrupt):
            worker_pool._run_at_level(worker_pool._LEVELS[-1], sleep_between_reports, record_status)

    with ThreadPoolExecutor(3) as students:
        futures = [students.submit(run_long_job) for _ in range(3)]
        try:
            wait_until(lambda: None in statuses and 0.5 in statuses)
            assert run_on_busy_server(make_busy_job(0.2)) != os.getpid()
            assert not any(future.done() for future in futures)
        finally:
            is_finished.set()
    assert [future.result() for future in futures] == [None] * 3


def test_a_canceled_job_does_not_finish(tmp_path):
    def cancel_after_start(fraction):
        if fraction and fraction > 0.1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        schedule_job(make_busy_job(1.5, tmp_path / "finished"), cancel_after_start, active_tab_count=100)
    run_on_busy_server(make_busy_job(1.5))
    assert not (tmp_path / "finished").exists()


def test_cancel_refuses_only_the_first_slow_job():
    executor = make_canceling_executor(lambda job: "pooled")
    assert executor(make_busy_job(0.001)) == os.getpid()
    with pytest.raises(InputError, match="run_cancelled"):
        executor(make_busy_job(60))
    assert executor(make_busy_job(60)) == "pooled"


def test_a_job_whose_worker_is_killed_runs_again(tmp_path, without_inline_jobs):
    marker_path = tmp_path / "killed"

    def kill_first_worker(progress):
        progress(0)
        if not marker_path.exists():
            marker_path.touch()
            os.kill(os.getpid(), signal.SIGTERM)
        return 7

    assert run_on_busy_server(kill_first_worker) == 7
    assert marker_path.exists()


def test_a_worker_ends_when_its_server_is_killed():
    script = "import os; from explorer.server import worker_pool as pool; pool.MAX_INLINE_SECONDS = -1\n"
    script += (
        "print(pool.schedule_job(lambda report: report(0) or os.getpid(), id, active_tab_count=100), flush=True)\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", f"{script}input()"], **pipes) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        assert worker.pid != server.pid
        server.kill()
    assert wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_an_error_in_a_worker_keeps_its_details(without_inline_jobs):
    def refuse(progress):
        progress(0)
        raise InputError("too_high", key="steps")

    with pytest.raises(InputError) as caught:
        run_on_busy_server(refuse)
    assert (caught.value.code, caught.value.key) == ("too_high", "steps")


@pytest.mark.parametrize(
    "link",
    [
        "mcmc?target=formula&sampler=nuts&steps=60",
        "mcmc?target=logistic&sampler=gibbs&rival=ensemble&steps=60",
        "gibbs?steps=60",
        "gibbs?model=documents&steps=60",
        "monte-carlo?method=importance",
        "naive-bayes?view=check",
        "model?steps=60",
    ],
)
def test_a_worker_gives_the_same_result(link, without_inline_jobs):
    inline_report = compute_report(*split_link(link))
    gc.collect()
    assert compute_report(*split_link(link), executor=run_on_busy_server) == inline_report
