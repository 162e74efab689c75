"""The largest allowed input of each kind, and one past each limit, through the page under a memory cap. POSIX only.

Each case runs in its own process, which requests the page, every fold, slider's frames and download.
`limits:gibbs:table-rows` runs the cases whose names start with `gibbs` or `table-rows`.
"""

import contextlib
import multiprocessing
import pickle
import pkgutil
import resource
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from typing import Any
from urllib.parse import urlencode

import psutil

import explorer.topics
from benchmarks import Row, get_cpu_seconds
from benchmarks.harness.inputs import write_chinese_documents, write_documents, write_integer_table, write_workbook
from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.query import split_link
from explorer.data.tables import File
from explorer.export.figure import MAX_TABLE_ROWS
from explorer.server.worker_pool import MAX_INLINE_SECONDS
from explorer.shell.handler import handle_request, open_address
from explorer.state.session import Session
from explorer.views.controls import Control, Slider
from explorer.views.elements import Download, Fold, Note, Player, Plot
from explorer.views.serialization import PackOptions, pack_frames, pack_page, resolve_page

MAX_MEMORY_BYTES = 2 * 10**9
MAX_CPU_SECONDS = 150
# A request that takes longer in the server process delays every other student.
MAX_SERVER_SECONDS = 0.5
_CLASS_SIZE = 100
_POLL_INTERVAL_SECONDS = 0.05
# A server imports these once, so they are loaded before a case is timed.
_LIBRARIES = (
    *("altair", "chardet", "markdown_it", "pandas", "pyarrow.csv", "pygments.lexers.python", "scipy.interpolate"),
    *("scipy.optimize", "scipy.stats", "explorer.export.figure", "explorer.uploads.panel"),
)

_LONG_FORMULA = "-(x^2+y^2)/8" + "+sin(9*x*y)" * 26
_ROUGH_FORMULA = "log(exp(-x^2-y^2)" + "+exp(9*sin(x/y))" * 17 + ")"
_LONG_DENSITY = "-x^2/2" + "+sin(99*x)/9" * 24
_LONG_PRIOR = "30" + "+sin(999*theta)" * 19
_LONG_LOSS = "abs(guess-theta)" + "+sin(99*guess*theta)/99" * 12
_REGRESSION = "a ~ Normal(0, 9)\nb ~ Normal(0, 9)\ns ~ HalfNormal(9)\nc0 ~ StudentT(4, a + b * c1, s)"
_HIERARCHY = "m ~ Normal(0, 9)\nt ~ HalfNormal(9)\ng[label] ~ Normal(m, t)\nc0 ~ Normal(g[label], 1)"
_MIXTURE = "w ~ Beta(2, 2)\na ~ Normal(0, 1)\nb ~ Normal(3, 1)\nc0 ~ Mixture(w, Normal(a, 1), Normal(b, 1))"
_CHANGEPOINT = "k ~ DiscreteUniform(1, {})\nr ~ Gamma(1, 1)\ns ~ Gamma(1, 1)\nc0 ~ Poisson(where(row <= k, r, s))"
_MEAN, _CATEGORIES = "updating?model=normal-gamma&column=c0", "updating?model=dirichlet-categorical&column=label"
_CLASSIFIER, _DOCUMENTS = "naive-bayes?label=label", "gibbs?model=documents"
_LONGEST_RUN = "walkers=64&steps=9375"


def _build_link(prefix: str, **keys: str) -> str:
    return f"{prefix}{'&' if '?' in prefix else '?'}{urlencode(keys)}"


def _list_values(count: int, start: float = 0.05) -> str:
    return ",".join(f"{start + 0.9 * index / count:.4f}" for index in range(count))


def _write_matrix(size: int) -> str:
    return ";".join([",".join([f"1/{size}"] * size)] * size)


def _write_statements(count: int) -> str:
    return "\n".join(f"p{index} ~ Normal({f'p{index - 1}' if index else 0}, 1)" for index in range(count))


def _define_table(*shape: int, **options: int) -> Callable[[], bytes]:
    return partial(write_integer_table, *shape, **options)


# A name that ends with "+" is past a limit, and must be refused. A case is a link, or a link and its file.
CASES: dict[str, str | tuple[str, Callable[[], bytes]]] = {
    "table-bytes": (_MEAN, _define_table(2_999_999, 2, level_count=10**7)),
    "table-bytes+": (_MEAN, lambda: b"c0\n" + b"1234567890123456789\n" * 2_621_440),
    "table-rows+": (_MEAN, _define_table(3_000_000, 1)),
    "table-cells": (_MEAN, _define_table(2_999_999, 8)),
    "table-columns": (_MEAN, _define_table(13_000, 2000)),
    "table-columns+": (_MEAN, _define_table(13_000, 2001)),
    "table-empty-cells": (_MEAN, lambda: write_integer_table(1, 10) + b"1,,,,,,,,,2\n" * 2_999_998),
    "table-empty-cells+": (_MEAN, lambda: write_integer_table(1, 11) + b"1,,,,,,,,,,2\n" * 2_999_998),
    "table-ragged": (_MEAN, lambda: write_integer_table(1, 10) + b"1,2,3,4,5,6,7,8,9,0\n1,2\n" * 1_499_999),
    "table-line+": (_MEAN, lambda: b"1," * 25_000_000),
    "table-categories": (_CATEGORIES, _define_table(2_999_999, 1, class_count=200)),
    "table-categories+": (_CATEGORIES, _define_table(2_999_999, 1, class_count=2_999_999)),
    "table-workbook": (_MEAN, partial(write_workbook, 1_048_575, 10)),
    "table-workbook+": (_MEAN, partial(write_workbook, 1_048_575, 30)),
    "table-typed": _build_link("updating?model=normal-gamma", data="1 2 " * 5000),
    "table-typed+": _build_link("updating?model=normal-gamma", data="1 2 " * 5001),
    "distributions-binomial": "distributions?family=binomial&n=3e10&p=0.5&draws=1000&limit=normal",
    "distributions-poisson+": "distributions?family=poisson&rate=1e10",
    "distributions-poisson": "distributions?family=poisson&rate=9.9e9&draws=1000",
    "distributions-beta-binomial": "distributions?family=beta-binomial&n=100000&draws=1000",
    "distributions-hypergeometric": "distributions?family=hypergeometric&population=100000&marked=50000&n=50000",
    "distributions-waiting": "distributions?family=beta-negative-binomial&r=100&a=3&b=300&draws=1000",
    "bayes-rule": f"bayes-rule?likelihood={_list_values(200)}&results={','.join(['yes', 'no'] * 50)}",
    "bayes-rule-decide": f"bayes-rule?likelihood={_list_values(200)}&view=decide",
    "bayes-rule+": f"bayes-rule?likelihood={_list_values(201)}",
    "bayes-rule-forms": "bayes-rule?form=bias&tosses=1e9&heads=5e8",
    "updating-future": "updating?successes=3&trials=10&future=1000000&view=prediction",
    "updating-future-poisson": "updating?model=gamma-poisson&future=1000000&view=prediction",
    "updating-future-uniform": "updating?model=pareto-uniform&future=1000000&view=prediction",
    "updating-future-geometric": "updating?model=beta-geometric&future=1000&view=prediction",
    "updating-future-categories": "updating?model=dirichlet-categorical&future=1000000&view=prediction",
    "updating-future+": "updating?future=1000001&view=prediction",
    "updating-counts": "updating?successes=5e11&trials=1e12&successes2=5e11&trials2=1e12",
    "updating-simulate": "updating?model=normal-gamma&simulate=20000",
    "updating-regression": ("updating?model=regression&column=c0&x=c1", _define_table(2_999_999, 2, level_count=10**7)),
    "priors-mixture": f"priors?form=mixture&priors=4&future=1000000&mixture={','.join(['1:2:3', '1:90:9'] * 6)}",
    "priors-drawn": f"priors?form=drawn&priors=4&future=1000000&drawn={_list_values(400)}",
    "priors-drawn+": f"priors?form=drawn&drawn={_list_values(401)}",
    "priors-formula": _build_link("priors?form=density&priors=4", density=_LONG_PRIOR),
    "estimates-formula": _build_link("estimates?loss=formula&form=density", formula=_LONG_LOSS, density=_LONG_PRIOR),
    "estimates-repeat-formula": _build_link("estimates?view=repeat&loss=formula", formula=_LONG_LOSS),
    "estimates-repeat": "estimates?view=repeat&loss=absolute&successes=5e11&trials=1e12",
    "estimates-drawn": f"estimates?view=repeat&loss=drawn&form=drawn&drawn={_list_values(400)}",
    "naive-bayes-scores": (f"{_CLASSIFIER}&view=check&folds=200", _define_table(500_000, 5, class_count=100)),
    "naive-bayes-scores+": (_CLASSIFIER, _define_table(500_001, 5, class_count=100)),
    "naive-bayes-rows": (f"{_CLASSIFIER}&view=check&folds=200", _define_table(2_999_999, 6, class_count=16)),
    "naive-bayes-features": (f"{_CLASSIFIER}&view=check&folds=200", _define_table(25_000, 1000, class_count=100)),
    "naive-bayes-features+": (_CLASSIFIER, _define_table(25_000, 1001, class_count=100)),
    "naive-bayes-regions": (f"{_CLASSIFIER}&view=regions", _define_table(500_000, 40, class_count=100)),
    "naive-bayes-levels": (
        f"{_CLASSIFIER}&view=check&categorical={','.join(f'c{index}' for index in range(50))}",
        _define_table(100_000, 50, level_count=10_000, class_count=100),
    ),
    "naive-bayes-classes+": (_CLASSIFIER, _define_table(400_000, 5, class_count=101)),
    **{
        f"monte-carlo-{method}": f"monte-carlo?method={method}&draws=10000000"
        for method in ("pi", "average", "rejection", "adaptive-rejection", "importance")
    },
    "monte-carlo-dimensions": "monte-carlo?method=dimensions&dimensions=1000&draws=10000000",
    "monte-carlo-formula": _build_link(
        "monte-carlo?method=rejection&draws=10000000", logp=_LONG_DENSITY, f=_LONG_DENSITY
    ),
    "monte-carlo-block": _build_link("monte-carlo?method=importance&draws=100000", logp=_LONG_DENSITY, f=_LONG_DENSITY),
    "monte-carlo-draws+": "monte-carlo?draws=10000001",
    "monte-carlo-markov": _build_link("monte-carlo?method=markov&steps=1000", matrix=_write_matrix(50)),
    "monte-carlo-markov+": _build_link("monte-carlo?method=markov", matrix=_write_matrix(51)),
    "landscape-rates": "landscape?simulate=2000",
    "landscape-logistic": (
        "landscape?target=logistic&column=label&x=c0",
        _define_table(2_999_999, 1, level_count=10**7, class_count=2),
    ),
    "landscape-separated": (
        "landscape?target=logistic&column=label&x=c0&sd0=9e8",
        lambda: b"c0,label\n" + b"".join(b"%d,%d\n" % (index, index > 500) for index in range(1000)),
    ),
    "mcmc-draws": f"mcmc?target=banana&rival=ensemble&tab=tuning&{_LONGEST_RUN}",
    "mcmc-draws+": "mcmc?walkers=64&steps=9376",
    "mcmc-steps": "mcmc?walkers=1&steps=600000",
    "mcmc-tempering": f"mcmc?target=mixture&sampler=tempering&{_LONGEST_RUN}",
    "mcmc-nuts": "mcmc?target=funnel&sampler=nuts&step=1e-9&walkers=64&steps=1000",
    "mcmc-nuts+": "mcmc?sampler=nuts&walkers=1&steps=600000",
    "mcmc-formula": _build_link(f"mcmc?target=formula&{_LONGEST_RUN}", logp=_LONG_FORMULA),
    "mcmc-formula-rough": _build_link("mcmc?target=formula&sampler=gibbs", logp=_ROUGH_FORMULA),
    "mcmc-formula+": _build_link("mcmc?target=formula", logp=_LONG_FORMULA + "+xx"),
    "gibbs-draws": f"gibbs?{_LONGEST_RUN}",
    "gibbs-counts": ("gibbs?column=c0", _define_table(200_000, 1)),
    "gibbs-counts-frames": ("gibbs?column=c0", _define_table(20_000, 1)),
    "gibbs-counts+": ("gibbs?column=c0", _define_table(200_001, 1)),
    "gibbs-documents": (f"{_DOCUMENTS}&walkers=4&steps=900", partial(write_documents, 100_000, 42, 3000)),
    "gibbs-documents+": (_DOCUMENTS, partial(write_documents, 100_001, 42, 3000)),
    "gibbs-characters+": (_DOCUMENTS, partial(write_documents, 100_000, 44, 3000)),
    "gibbs-classes": (f"{_DOCUMENTS}&classes=50&walkers=8&steps=3", partial(write_documents, 100_000, 42, 100_000)),
    "gibbs-vocabulary": (f"{_DOCUMENTS}&walkers=4&steps=3", partial(write_documents, 100_000, 42, 10**8)),
    "gibbs-vocabulary+": (f"{_DOCUMENTS}&walkers=8&steps=3", partial(write_documents, 100_000, 42, 10**8)),
    "gibbs-chinese": (f"{_DOCUMENTS}&walkers=2&steps=3", partial(write_chinese_documents, 100_000, 170)),
    "gibbs-relabelled": f"{_DOCUMENTS}&known=none&classes=50&walkers=64&steps=2000",
    "gibbs-enumerated": f"{_DOCUMENTS}&known=none&classes=3",
    "model-rows": (_build_link("model?view=check", code=_REGRESSION), _define_table(200_000, 2)),
    "model-rows+": (_build_link("model", code=_REGRESSION), _define_table(200_001, 2)),
    "model-mixture": (_build_link("model", code=_MIXTURE), _define_table(20_000, 1, level_count=5)),
    "model-parameters": (_build_link("model?view=groups", code=_HIERARCHY), _define_table(200_000, 1, class_count=998)),
    "model-parameters+": (_build_link("model", code=_HIERARCHY), _define_table(200_000, 1, class_count=999)),
    "model-statements": _build_link("model", code=_write_statements(600)),
    "model-statements+": _build_link("model", code=_write_statements(601)),
    "model-discrete": (_build_link("model", code=_CHANGEPOINT.format(100_000)), _define_table(100, 1)),
    "model-discrete+": (_build_link("model", code=_CHANGEPOINT.format(100_001)), _define_table(100, 1)),
    "model-draws": f"model?example=eight-schools&view=walkers&sampler=metropolis&{_LONGEST_RUN}",
}
# An export takes seconds at any size, so only these cases request one, in a second run.
_EXPORTED_NAMES = (
    *("distributions-beta-binomial", "estimates-formula", "naive-bayes-regions"),
    *("monte-carlo-importance", "mcmc-draws", "gibbs-counts", "model-rows"),
)
CASES |= {f"export-{name}": CASES[name] for name in _EXPORTED_NAMES}
# An export allows fewer rows than a page.
CASES |= {
    f"export-{name}": (CASES[name][0], _define_table(MAX_TABLE_ROWS - 1, 5, level_count=10**7, class_count=2))
    for name in ("updating-regression", "landscape-logistic")
}


class _TimeLimitError(Exception):
    """A job's progress reports show that it belongs in a worker."""


class RequestTimer:
    """Divides the CPU time of requests between the server and its workers, as a busy server would.

    `server_seconds` holds the server's share of each request, by name.
    """

    def __init__(self) -> None:
        self.server_seconds, self._worker_seconds = dict[str, float](), 0.0

    def run_job(self, job: Any) -> Any:
        """Run `job` inline until it reports progress past its share in a class, and then restart a pickled copy."""
        deadline = time.process_time() + MAX_INLINE_SECONDS / _CLASS_SIZE

        def check_deadline(fraction: float) -> None:
            if time.process_time() > deadline:
                raise _TimeLimitError

        with contextlib.suppress(_TimeLimitError):
            return job(check_deadline)
        content, start_time = pickle.dumps(job), time.process_time()
        try:
            content = pickle.dumps(pickle.loads(content)(None))
        finally:
            self._worker_seconds += time.process_time() - start_time
        return pickle.loads(content)

    @contextlib.contextmanager
    def measure_request(self, name: str) -> Iterator[None]:
        """Record the server's CPU time for the enclosed request."""
        start_time = time.process_time() - self._worker_seconds
        try:
            with suppress_float_warnings():
                yield
        finally:
            self.server_seconds[name] = time.process_time() - self._worker_seconds - start_time


class _EmptyStorage(dict[str, str | None]):
    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> None:
        return None


def request_everything(link: str, content: bytes, timer: RequestTimer, is_export: bool) -> str:
    """Make every request of the page at `link`, with `content` as its upload, and return the outcome.

    With `is_export`, the page's HTML export is the only further request. Otherwise it is the only one omitted.
    """
    (slug, query), file = split_link(link), File("table", content)
    file_keys = {"source": "file", "file": file.name, "file_id": file.fingerprint} if content else {}
    session = Session(storage=_EmptyStorage(), executor=timer.run_job, find_file=lambda fingerprint: file)
    open_address(session, slug, {**query.keys, **file_keys})
    with timer.measure_request("page"):
        pack_page(page := handle_request(session))
    errors = [one.error for one in page.iterate() if isinstance(one, Control) and one.error]
    errors += [one.text for one in page.iterate() if isinstance(one, Note) and one.role == "rejected" and not one.lead]
    if errors:
        return f"refused: {errors[0]}"
    elements, outcome = list(resolve_page(page, PackOptions()).iterate()), "finished"
    elements = [one for one in elements if (one.name == "save-figure") == is_export]
    for fold in (one for one in elements if isinstance(one, Fold) and one.load):
        with timer.measure_request(f"fold {fold.name}"):
            pack_page(page, PackOptions({fold.name: True}))
    for index in range(sum(isinstance(one, Plot | Player) for one in elements)):
        for slider in (one for one in elements if isinstance(one, Slider)):
            with timer.measure_request(f"frames {slider.key} ({index})"):
                pack_frames(page, str(index), slider.key, is_busy=True)
    for download in (one for one in elements if isinstance(one, Download) and not one.is_disabled):
        with timer.measure_request(name := download.name or download.file_name):
            try:
                for _ in download.build():
                    pass
            except InputError as error:
                outcome += f", {name} refused ({error.code})"
    return outcome


def _run_case(link: str, is_export: bool, pipe: Connection) -> None:
    content, timer, start_time = pipe.recv_bytes(), RequestTimer(), get_cpu_seconds()
    try:
        outcome = request_everything(link, content, timer, is_export)
    except Exception as error:
        traceback.print_exc()
        outcome = f"crashed: {error!r}"
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    pipe.send((outcome, get_cpu_seconds() - start_time, timer.server_seconds, peak_bytes))


def measure_case(name: str) -> tuple[str, float, dict[str, float], int]:
    """Return the outcome, the CPU time, the server's share by request, and the process tree's peak RSS in bytes."""
    link, build_file = (case, bytes) if isinstance(case := CASES[name], str) else case
    context = multiprocessing.get_context("forkserver")
    topic_modules = (one.name for one in pkgutil.walk_packages(explorer.topics.__path__, "explorer.topics."))
    context.set_forkserver_preload([__name__, *_LIBRARIES, *topic_modules])
    pipe, child_pipe = context.Pipe()
    child = context.Process(target=_run_case, args=(link, name.startswith("export-"), child_pipe))
    child.start()
    child_pipe.close()
    process, peak_bytes = psutil.Process(child.pid), 0
    try:
        pipe.send_bytes(build_file())
        while not pipe.poll(_POLL_INTERVAL_SECONDS):
            with contextlib.suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, sum(one.memory_info().rss for one in (process, *process.children())))
                if (seconds := sum(process.cpu_times()[:2])) > MAX_CPU_SECONDS or peak_bytes > MAX_MEMORY_BYTES:
                    return "killed at the cap", seconds, {}, peak_bytes
        outcome, seconds, server_seconds, own_peak_bytes = pipe.recv()
        return outcome, seconds, server_seconds, max(peak_bytes, own_peak_bytes)
    except EOFError:
        return "crashed", 0, {}, peak_bytes
    finally:
        child.kill()


def run_benchmark(*prefixes: str) -> Iterator[Row]:
    """Yield a row for each case. The third column lists the requests that exceed MAX_SERVER_SECONDS in the server."""
    for name in CASES:
        if name.startswith(prefixes or ""):
            outcome, seconds, server_seconds, peak_bytes = measure_case(name)
            slowest = Counter(server_seconds).most_common(4)
            blocking = ", ".join(f"{request} {cost:.1f} s" for request, cost in slowest if cost > MAX_SERVER_SECONDS)
            expected = "refused" if name.endswith("+") else "finished"
            figures = f"{seconds:.1f} s, {peak_bytes / 1e6:,.0f} MB"
            is_met = outcome.startswith(expected) and peak_bytes <= MAX_MEMORY_BYTES
            yield Row(name, figures, blocking and f"in the server: {blocking}", outcome[:110], expected, is_met)
