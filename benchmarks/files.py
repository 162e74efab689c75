"""From a large file's bytes to a posterior, beside pandas.read_csv alone."""

import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pandas as pd

from benchmarks import Row, compare_times, measure_best_seconds
from benchmarks.harness.inputs import simulate_survey
from explorer.core.query import split_link
from explorer.data.tables import File
from explorer.topics.report import compute_report
from tests.browser import driving

ROW_COUNT = 1_000_000
MEAN_LINK, RATE_LINK, PROPORTION_LINK = (
    f"updating?model={name}" for name in ("normal-mean", "gamma-poisson", "beta-binomial")
)
# A child inherits its parent's peak RSS, so a small intermediate process launches the report.
_PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-c", "from explorer.cli import main; main()", *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def compare_reading(description: str, link: str, frame: pd.DataFrame, **dialect: str) -> Row:
    """Return the row for `report` on `frame`, written as CSV in `dialect`, beside pandas.read_csv."""
    content = frame.to_csv(index=False, **dialect).encode()
    ours = measure_best_seconds(lambda: compute_report(*split_link(link), File("survey.csv", content)), 5)
    baseline = measure_best_seconds(lambda: pd.read_csv(io.BytesIO(content), **dialect), 5)
    return compare_times(f"{len(frame):,} rows to a posterior: {description}", ours, baseline, 1 / 2)


def measure_peak_bytes(frame: pd.DataFrame) -> int:
    """Return the peak resident memory of the `report` command on `frame`."""
    with tempfile.TemporaryDirectory() as directory:
        frame.to_csv(file := Path(directory, "survey.csv"), index=False)
        command = [
            sys.executable,
            "-c",
            _PEAK_MEMORY_SCRIPT,
            "report",
            f"{MEAN_LINK}&column=height",
            "--data",
            str(file),
        ]
        return int(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def compare_memory(frame: pd.DataFrame) -> Row:
    """Return the row for the peak memory on twice `frame` beside that on `frame`, each less a ten-row run's."""
    base_peak, single_peak, double_peak = (
        measure_peak_bytes(rows) for rows in (frame.head(10), frame, pd.concat([frame, frame]))
    )
    ours, baseline = ((peak - base_peak) / 2**20 for peak in (double_peak, single_peak))
    description = f"Memory above a ten-row run: {2 * len(frame):,} rows beside {len(frame):,}"
    return Row(
        description,
        f"{ours:.0f} MB",
        f"{baseline:.0f} MB",
        f"{ours / baseline:.1f}× as much",
        "2.2× as much",
        ours <= 2.2 * baseline,
    )


def measure_slider_release(tab: driving.Tab, frame: pd.DataFrame) -> float:
    """Return the seconds from entering a prior mean until the response is drawn, with `frame` uploaded."""
    tab.open(f"{MEAN_LINK}&source=file&column=height").upload("survey.csv", frame.to_csv(index=False).encode())
    tab.wait_for_keys(file="survey.csv")
    means = count(100)

    def enter_value() -> None:
        tab.enter("mu0", mean := str(next(means)))
        tab.wait_for_keys(mu0=mean)

    return measure_best_seconds(enter_value, 15, time.perf_counter)


def compare_slider_release(frame: pd.DataFrame) -> Row:
    """Return the row for an edit of the prior with `frame` uploaded, beside its first ten rows."""
    with driving.run_server() as address, driving.launch_chromium() as browser:
        large_seconds, small_seconds = (
            measure_slider_release(driving.Tab(browser, address), rows) for rows in (frame, frame.head(10))
        )
    return compare_times(
        f"A slider's release with {len(frame):,} rows, beside ten", large_seconds, small_seconds, 1 / 1.2
    )


def run_benchmark() -> Iterator[Row]:
    """Yield the rows for reading each kind of column, for peak memory, and for an edit after the upload."""
    frame = simulate_survey(ROW_COUNT)
    yield compare_reading("measurements", f"{MEAN_LINK}&column=height", frame)
    yield compare_reading("counts", f"{RATE_LINK}&column=calls", frame)
    yield compare_reading("yes and no", f"{PROPORTION_LINK}&column=passed", frame)
    yield compare_reading("decimal commas", f"{MEAN_LINK}&column=height", frame, sep=";", decimal=",")
    yield compare_reading("a file of one column", MEAN_LINK, frame[["height"]])
    yield compare_memory(frame)
    yield compare_slider_release(frame)
