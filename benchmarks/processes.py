"""300 students on two processes behind nginx, one of which is killed during the class."""

from collections.abc import Iterator

import psutil

from benchmarks import Row, compare_times
from benchmarks.classroom import run_class
from benchmarks.harness.clients import PlainClient
from benchmarks.harness.load import LoadTest, run_students
from benchmarks.harness.plain import run_plain_app
from tests.browser.driving import COMMAND, run_server

STUDENT_COUNT = 300


def run_benchmark() -> Iterator[Row]:
    """Yield the 95th percentile wait before and after the kill."""
    with run_plain_app() as address:
        baseline = run_class(address, PlainClient, [""], 100).compute_percentile(95)
    other_children, waits = set(psutil.Process().children()), []
    with run_server(COMMAND, ["--processes", "2"]) as address:
        (launcher,) = set(psutil.Process().children()) - other_children
        test = LoadTest(address)

        async def kill_one_process() -> None:
            await test.record_for(30)
            waits.append(test.compute_percentile(95))
            next(child for child in launcher.children() if "--server.headless=true" in child.cmdline()).kill()
            test.waits.clear()
            await test.record_for(10)
            waits.append(test.compute_percentile(95))

        run_students([test.run_student("updating", seed) for seed in range(STUDENT_COUNT)], kill_one_process())
    for phase, wait in zip(("on two processes", "after one was killed"), waits, strict=True):
        yield compare_times(f"{STUDENT_COUNT} students {phase}, beside the plain app's 100", wait, baseline)
    yield test.build_error_row()
