"""The interface through which a topic runs long computations."""

from collections.abc import Callable
from typing import Protocol

# Receives the completed fraction of a job. It raises to cancel the job.
type Progress = Callable[[float], None]


class Executor(Protocol):
    """Runs a job, possibly in another process. The job must be picklable and safe to start more than once."""

    def __call__[T](self, job: Callable[[Progress | None], T]) -> T: ...


def run_inline[T](job: Callable[[Progress | None], T]) -> T:
    """Run `job` in the calling thread, without progress reports."""
    return job(None)


def scale_progress(progress: Progress | None, start: float, end: float) -> Progress | None:
    """Return the progress of one stage of a job, which spans the fractions from `start` to `end`."""
    return progress and (lambda fraction: progress(start + fraction * (end - start)))


def make_nested_executor(progress: Progress | None) -> Executor:
    """Return an executor for use inside a job. Its jobs run inline, and can be canceled through `progress`."""

    def run_job[T](job: Callable[[Progress | None], T]) -> T:
        return job(progress)

    return run_job
