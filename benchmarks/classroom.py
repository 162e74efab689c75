"""A class on one process, beside the plain app with 100 students."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import cycle

from benchmarks import Row, compare_times
from benchmarks.harness.clients import ExplorerClient, PlainClient
from benchmarks.harness.load import EVERY_PAGE, LoadTest, run_students, visit_every_page
from benchmarks.harness.plain import run_plain_app
from explorer.core.errors import InputError
from explorer.core.query import split_link
from explorer.topics.registry import get_topic
from tests.browser.driving import run_server

DURATION_SECONDS = 40
_HEAVY_RUNS = [f"mcmc?sampler={sampler}&walkers=8" for sampler in ("metropolis", "gibbs", "slice", "hmc", "ensemble")]
_HEAVY_RUNS += ["mcmc?sampler=nuts&walkers=1", "mcmc?sampler=tempering&walkers=8", "gibbs?walkers=8"]
_HEAVY_RUNS += ["model?example=eight-schools&sampler=nuts"]


def find_longest_run(link: str) -> str:
    """Return `link` with the most steps that its page accepts, to within a fifth."""
    step_count = 1_000_000
    while step_count > 1:
        slug, query = split_link(longest_link := f"{link}&steps={step_count}")
        try:
            get_topic(slug).parse_config(query, None)
        except InputError:
            step_count = step_count * 4 // 5
        else:
            return longest_link
    raise ValueError(f"{link} is refused at every length.")


def run_class(
    address: str, client_type: type[PlainClient], links: Sequence[str], size: int, heavy_links: Sequence[str] = ()
) -> LoadTest:
    """Run `size` students over `links`, and one more for each of `heavy_links`."""
    test = LoadTest(address, client_type)
    students = [test.run_student(link, seed) for seed, link in zip(range(size), cycle(links))]
    students += [test.run_heavy_student(link, seed) for seed, link in enumerate(heavy_links)]
    run_students(students, test.record_for(DURATION_SECONDS))
    return test


def run_benchmark() -> Iterator[Row]:
    """Yield the 95th percentile wait of each class."""
    with run_plain_app() as address:
        baseline = run_class(address, PlainClient, [""], 100).compute_percentile(95)
    for size, min_speedup in ((100, 20), (200, 10)):
        with run_server() as address:
            test = run_class(address, ExplorerClient, ["updating"], size)
        yield compare_times(f"{size} students on Updating", test.compute_percentile(95), baseline, min_speedup)
        yield from (test.build_frameless_row(), test.build_error_row())
    heavy_links = [*map(find_longest_run, _HEAVY_RUNS), "monte-carlo?method=importance&draws=10000000"]
    with run_server() as address:
        # A shared server loads every page at its start. This one listens on loopback, and so does not.
        asyncio.run(visit_every_page(address))
        test = run_class(address, ExplorerClient, EVERY_PAGE, 90, heavy_links)
    yield compare_times(
        "90 over all pages, beside 10 with the heaviest work", test.compute_percentile(95), baseline, 10
    )
    yield from (test.build_frameless_row(), test.build_error_row())
    yield Row("Heaviest runs finished meanwhile", str(test.heavy_run_count), "", "")
    for link in test.waits:
        yield compare_times(f"Those on `{link}`", test.compute_percentile(95, link), baseline)
