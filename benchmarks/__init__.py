"""Speed beside a baseline, measured in one run. Each module has a `run_benchmark()` that yields rows."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple


class Row(NamedTuple):
    """One line of a benchmark's table."""

    description: str
    ours: str
    baseline: str
    result: str
    target: str = ""
    is_met: bool = True


def get_cpu_seconds() -> float:
    """Return the CPU time of this process and, except on Windows, of its terminated children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure_best_seconds(
    function: Callable[[], object], repeat_count: int = 3, clock: Callable[[], float] = get_cpu_seconds
) -> float:
    """Return the least time by `clock` of `repeat_count` calls. The others only add the machine's other load."""
    durations = []
    for _ in range(repeat_count):
        start_time = clock()
        function()
        durations.append(clock() - start_time)
    return min(durations)


def compare_times(description: str, seconds: float, baseline_seconds: float, min_speedup: float | None = None) -> Row:
    """Return the row for two times. A `min_speedup` below 1 allows ours to be slower."""

    def format_ratio(ratio: float, number_format: str) -> str:
        return f"{ratio:{number_format}}× as fast" if ratio >= 1 else f"{1 / ratio:{number_format}}× as long"

    speedup, target = baseline_seconds / seconds, "" if min_speedup is None else format_ratio(min_speedup, "g")
    times = f"{1000 * seconds:,.1f} ms", f"{1000 * baseline_seconds:,.1f} ms"
    return Row(description, *times, format_ratio(speedup, ".1f"), target, speedup >= (min_speedup or 0))
