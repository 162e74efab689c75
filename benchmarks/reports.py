"""`report` and `export` as whole commands, and `explorer.analyze` as a call, beside SciPy and pandas. CPU times."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from scipy import stats

import explorer
from benchmarks import Row, compare_times, measure_best_seconds
from benchmarks.harness.inputs import DEFAULT_CASES, LARGE_CASES, Case, simulate_survey
from explorer.core.query import split_link
from explorer.topics.registry import TOPICS
from tests.browser.driving import COMMAND

BASELINE_COMMAND = (sys.executable, "-c", "from scipy import stats; print(stats.beta(6, 8).interval(0.95))")
EXPORTED_CASES = [
    Case("updating?model=beta-binomial"),
    Case("updating?model=normal-gamma&column=height", "a million rows", simulate_survey),
    Case("mcmc?target=banana"),
    Case("mcmc?target=banana&walkers=64&steps=9000", "576,000 draws"),
]


def measure_command(*command: str) -> float:
    """Return the CPU time of one run of `command`."""
    return measure_best_seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL), 1)


def compare_command(name: str, case: Case, directory: Path, *options: str) -> Row:
    """Return the row for the command `name` on `case`, beside a script that prints one interval with SciPy."""
    (file := directory / "large.csv").write_bytes(case.build_file())
    data_arguments = ("--data", str(file)) if case.table else ()
    seconds = measure_command(*COMMAND, name, case.link, *data_arguments, *options)
    return compare_times(f"{name} {case.title}", seconds, measure_command(*BASELINE_COMMAND))


def compare_analyze(frame: pd.DataFrame) -> Row:
    """Return the row for a rate's posterior from `frame`, beside its summaries from pandas and SciPy."""

    def summarize_with_scipy() -> object:
        posterior = stats.gamma(2 + frame["calls"].sum(), scale=1 / (1 + frame["calls"].count()))
        return posterior.mean(), posterior.std(), posterior.median(), posterior.interval(0.95)

    def analyze_frame() -> object:
        return explorer.analyze("updating", frame, model="gamma-poisson", column="calls", shape=2, rate=1).to_dict()

    times = (measure_best_seconds(function) for function in (analyze_frame, summarize_with_scipy))
    return compare_times(f"`explorer.analyze` on a DataFrame of {len(frame):,} rows", next(times), next(times))


def run_benchmark() -> Iterator[Row]:
    """Yield a row for each case whose page has a report, and then those for `export` and `explorer.analyze`."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for case in (*DEFAULT_CASES, *LARGE_CASES):
            if split_link(case.link)[0] in TOPICS:
                yield compare_command("report", case, directory)
        for case in EXPORTED_CASES:
            yield compare_command("export", case, directory, "--output", str(directory / "figure.html"))
    for frame in (simulate_survey().head(10), simulate_survey()):
        yield compare_analyze(frame)
