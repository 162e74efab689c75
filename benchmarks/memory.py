"""The server's memory over twenty minutes, with 100 students over all pages who keep leaving and arriving."""

import asyncio
import random
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import psutil

from benchmarks import Row
from benchmarks.harness.load import EVERY_PAGE, LoadTest, run_students, visit_every_page
from tests.browser.driving import run_server

DURATION_MINUTES, WARM_UP_MINUTES, STUDENT_COUNT = 20, 5, 100
_SAMPLES_PER_MINUTE = 6


def measure_megabytes(processes: list[psutil.Process]) -> float:
    """Return the total resident memory of `processes`."""
    total_bytes = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total_bytes += process.memory_info().rss
    return total_bytes / 2**20


async def run_successive_students(test: LoadTest, seed: int) -> None:
    """Run one student after another, each for one to five minutes."""
    rng = random.Random(seed)
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(rng.uniform(60, 300)):
                await test.run_student(rng.choice(EVERY_PAGE), rng.randrange(10**9))


def run_benchmark() -> Iterator[Row]:
    """Yield the peak memory and its drift."""
    other_children, samples = set(psutil.Process().children()), []
    with run_server() as address:
        (server,) = set(psutil.Process().children()) - other_children
        asyncio.run(visit_every_page(address))
        test, idle_mb = LoadTest(address, is_recording=True), measure_megabytes([server])

        async def sample_memory() -> None:
            for _ in range(_SAMPLES_PER_MINUTE * DURATION_MINUTES):
                await asyncio.sleep(60 / _SAMPLES_PER_MINUTE)
                samples.append((measure_megabytes([server]), measure_megabytes(server.children())))

        run_students([run_successive_students(test, seed) for seed in range(STUDENT_COUNT)], sample_memory())
    server_mb, worker_mb = np.transpose(samples[_SAMPLES_PER_MINUTE * WARM_UP_MINUTES :])
    early_mb, _, late_mb = map(np.mean, np.array_split(server_mb, 3))
    per_student = f"{(server_mb.max() - idle_mb) / STUDENT_COUNT:.1f} MB a student"
    yield Row("Peak, beside one visit to each page", f"{server_mb.max():.0f} MB", f"{idle_mb:.0f} MB", per_student)
    sizes, drift = (f"{late_mb:.0f} MB", f"{early_mb:.0f} MB"), late_mb / early_mb - 1
    yield Row("The last five minutes, beside minutes 5 to 10", *sizes, f"{drift:+.1%}", "flat", drift < 0.05)
    yield Row("Worker processes together, at their peak", f"{worker_mb.max():.0f} MB", "", "")
    yield test.build_error_row()
