"""A load test: many simulated students, each dragging a slider every two seconds."""

import asyncio
import time
from collections.abc import Awaitable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import numpy as np

from benchmarks import Row
from benchmarks.harness.clients import ExplorerClient, PlainClient
from explorer.topics.registry import TOPICS

MOVE_INTERVAL_SECONDS = 2.0
WARM_UP_SECONDS = 20
EVERY_PAGE = ["home", *TOPICS, "course?lesson=updating"]
# These make a run longer than its default, which is left to the students with the heaviest work.
_RUN_SIZE_KEYS = ("walkers", "steps")


@dataclass
class LoadTest:
    """The waits of one class, by link, recorded while `is_recording`."""

    address: str
    client_type: type[PlainClient] = ExplorerClient
    is_recording: bool = False
    waits: dict[str, list[float]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    heavy_run_count: int = 0
    frameless_move_count: int = 0

    def compute_percentile(self, percent: float, link: str | None = None) -> float:
        """Return a percentile of the waits on `link`, or of all."""
        waits = [wait for own_link, own_waits in self.waits.items() if link in (None, own_link) for wait in own_waits]
        return float(np.percentile(waits, percent)) if waits else np.nan

    def build_error_row(self) -> Row:
        """Return the row that counts the failed moves."""
        description = f"Errors in {sum(map(len, self.waits.values())):,} moves"
        return Row(description, str(len(self.errors)), "", " ".join(self.errors[:3]), "0", not self.errors)

    def build_frameless_row(self) -> Row:
        """Return the row with the fraction of drags that showed nothing until their release."""
        fraction = self.frameless_move_count / max(sum(map(len, self.waits.values())), 1)
        return Row("Drags that got no frames", f"{fraction:.0%}", "", "")

    @contextmanager
    def _record_wait(self, link: str) -> Iterator[None]:
        """Record the duration of the block, also if the end of the test cuts it short."""
        start_time = time.perf_counter()
        try:
            yield
        finally:
            if self.is_recording:
                self.waits.setdefault(link, []).append(time.perf_counter() - start_time)

    async def run_student(self, link: str, seed: int) -> None:
        """Move sliders forever. After a wait longer than the interval, the next move follows at once."""
        client = self.client_type(self.address, link, seed)
        try:
            await asyncio.sleep(client.rng.uniform(0, 4 * MOVE_INTERVAL_SECONDS))
            with self._record_wait(link):
                await client.connect()
            await asyncio.sleep(client.rng.uniform(0, MOVE_INTERVAL_SECONDS))
            while True:
                start_time = time.perf_counter()
                with self._record_wait(link):
                    while True:
                        try:
                            await client.move_slider(_RUN_SIZE_KEYS)
                            break
                        except ConnectionError, aiohttp.ClientError:
                            await asyncio.sleep(0.7)
                if client.has_failed:
                    self.errors.append(f"{client.slug} {client.keys}")
                    client.has_failed = False
                self.frameless_move_count += self.is_recording and client.lacks_frames
                await asyncio.sleep(max(start_time + MOVE_INTERVAL_SECONDS - time.perf_counter(), 0))
        finally:
            await client.close()

    async def run_heavy_student(self, link: str, seed: int) -> None:
        """Request the link's run with one new seed after another."""
        client = ExplorerClient(self.address, f"{link}&seed={seed}", seed)
        try:
            await client.connect()
            while True:
                self.heavy_run_count += 1
                if client.has_failed:
                    self.errors.append(link)
                await client.request_page({"changes": {"seed": str(client.rng.randrange(10**9))}})
        finally:
            await client.close()

    async def record_for(self, seconds: float) -> None:
        """Wait until everyone has arrived, then record for `seconds`."""
        await asyncio.sleep(WARM_UP_SECONDS)
        self.is_recording = True
        await asyncio.sleep(seconds)


async def visit_every_page(address: str) -> None:
    """Load each page and move one of its sliders."""
    for link in EVERY_PAGE:
        client = ExplorerClient(address, link, 0)
        await client.connect()
        await client.move_slider()
        await client.close()


def run_students(students: Sequence[Coroutine[Any, Any, None]], controller: Awaitable[None]) -> None:
    """Run the students until `controller` returns."""

    async def run_all() -> None:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(student) for student in students]
            await controller
            for task in tasks:
                task.cancel()

    asyncio.run(run_all())
