"""The Model page against PyMC's default NUTS, running the script that "Show the code" gives.

Both sides are timed in CPU seconds, from the model's text to the end of sampling. PyMC runs each script twice in one
process and the second run counts, so its compiled code is cached. PYMC_PYTHON may name another interpreter for it.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from benchmarks import Row, compare_times
from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import run_inline
from explorer.core.query import Query
from explorer.data.tables import File
from explorer.topics.model.analysis import get_verdict_code
from explorer.topics.model.examples import EXAMPLES
from explorer.topics.model.topic import TOPIC
from explorer.topics.shared.tables.link_keys import load_table

MIN_SPEEDUP = 3
MIN_MEDIAN_SPEEDUP = 10
# In posterior standard deviations. Each side's Monte Carlo error is about 0.03, and more for PyMC's discrete steps.
MAX_MEAN_DIFFERENCE = 0.25

# Reads one script a line as JSON, and answers with its output and the CPU time until `pm.sample` returned.
_PYMC_WORKER = """
import contextlib, functools, io, json, logging, sys, time
import pymc as pm

logging.getLogger("pymc").setLevel(logging.CRITICAL)
original_sample = pm.sample

def sample(*arguments, **options):
    global end_time
    trace = original_sample(*arguments, progressbar=False, **options)
    end_time = time.process_time()
    return trace

pm.sample = sample
pm.sample_posterior_predictive = functools.partial(pm.sample_posterior_predictive, progressbar=False)
for line in sys.stdin:
    for _ in range(2):
        start_time = time.process_time()
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(json.loads(line), {})
    print(json.dumps({"seconds": end_time - start_time} | json.loads(output.getvalue())), flush=True)
"""


class Comparison(NamedTuple):
    """The CPU times of one model, our verdict, and the largest difference of a mean in standard deviations."""

    seconds: float
    pymc_seconds: float
    verdict: str
    mean_difference: float


def start_pymc_worker() -> subprocess.Popen[str]:
    """Start the process that runs PyMC scripts."""
    command = [os.environ.get("PYMC_PYTHON", sys.executable), "-c", _PYMC_WORKER]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def compare_model(worker: subprocess.Popen[str], keys: Mapping[str, str], file: File | None = None) -> Comparison:
    """Sample the model of the link keys `keys` here and in `worker`."""
    assert worker.stdin and worker.stdout
    table = load_table(Query(keys), file)
    with suppress_float_warnings():
        # The first run loads the modules and reads the columns. Another seed keeps the second out of the cache.
        for seed in ("2", "1"):
            start_time = time.process_time()
            config = TOPIC.parse_config(Query({**keys, "view": "posterior", "seed": seed}), table)
            result = TOPIC.compute_result(config, run_inline)
            seconds, diagnoses, verdict = (
                time.process_time() - start_time,
                result.posterior.diagnoses,
                get_verdict_code(result.posterior),
            )
            script = TOPIC.generate_script(result)
            del config, result
    print(json.dumps(script), file=worker.stdin, flush=True)
    answer = json.loads(worker.stdout.readline())
    differences = (
        abs(answer["posterior"][name]["mean"] - one.mean) / one.sd for name, one in diagnoses.items() if one.sd
    )
    return Comparison(seconds, answer["seconds"], verdict, max(differences))


def run_benchmark() -> Iterator[Row]:
    """Yield the speed and the agreement of each built-in example, and then the median speed-up."""
    speedups = []
    with start_pymc_worker() as worker:
        for example in EXAMPLES:
            comparison = compare_model(worker, {"example": example})
            seconds = comparison.seconds if comparison.verdict == "ok" else math.inf
            speedups.append(comparison.pymc_seconds / seconds)
            row = compare_times(
                f"{example}: edit to passing run", comparison.seconds, comparison.pymc_seconds, MIN_SPEEDUP
            )
            yield row._replace(is_met=speedups[-1] >= MIN_SPEEDUP)
            difference, target = comparison.mean_difference, f"under {MAX_MEAN_DIFFERENCE} sd"
            yield Row(
                f"{example}: means against PyMC",
                "",
                "",
                f"{difference:.2f} sd",
                target,
                difference < MAX_MEAN_DIFFERENCE,
            )
    median = statistics.median(speedups)
    yield Row(
        "Median", "", "", f"{median:.1f}× as fast", f"{MIN_MEDIAN_SPEEDUP}× as fast", median >= MIN_MEDIAN_SPEEDUP
    )
