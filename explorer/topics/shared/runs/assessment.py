"""The diagnostics and verdict of a run's draws: of the whole run, and of its first steps at checkpoints."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from explorer.core.arrays import Array
from explorer.core.execution import Executor, Progress
from explorer.core.shared_results import get_cached
from explorer.sampling.diagnostics import MIN_DRAWS, Diagnosis, diagnose_chains
from explorer.sampling.runner import Run
from explorer.sampling.verdict import Verdict, compute_verdict

type Moments = tuple[Array, Array]

# A run with more draws than this, over all chains, has sparse checkpoints.
_MAX_DENSELY_CHECKED_DRAWS = 100_000
_CHECKPOINT_MANTISSAS = (10, 15, 20, 30, 50, 70)
_SPARSE_CHECKPOINT_MANTISSAS = (10, 30)


@dataclass(frozen=True)
class DrawFilter:
    """Selects the draws that count: after `burn` steps, one in `thin`, and optionally only those that moved."""

    burn: int
    thin: int = 1
    drops_rejections: bool = False

    def count_draws(self, run: Run, step_count: int) -> int:
        """Return the number of draws of each chain that count among the first `step_count` steps."""
        has_moved = run.has_moved[self.burn : step_count : self.thin]
        return int(has_moved.sum(axis=0).min()) if self.drops_rejections else len(has_moved)

    def select_draws(self, run: Run, step_count: int, axes: Sequence[int] | None = None) -> Array:
        """Return the draws of the first `step_count` steps as (parameters, chains, draws)."""
        steps = np.s_[self.burn : step_count : self.thin]
        path = run.path if axes is None else run.path[list(axes)]
        draws = path[:, 1:][:, steps].transpose(0, 2, 1)
        if not self.drops_rejections:
            return np.ascontiguousarray(draws)
        count = self.count_draws(run, step_count)
        return np.stack([draws[:, chain, mask][:, :count] for chain, mask in enumerate(run.has_moved[steps].T)], axis=1)


@dataclass(frozen=True, eq=False)
class Assessment:
    """The diagnostics of the first `step_count` steps of a run, for the parameters in `axes` (None for all)."""

    run: Run
    draw_filter: DrawFilter
    step_count: int
    diagnoses: Sequence[Diagnosis]
    exact_moments: Moments | None = None
    axes: Sequence[int] | None = None

    @property
    def _steps(self) -> slice:
        return slice(self.draw_filter.burn, self.step_count)

    @cached_property
    def chains(self) -> Array:
        """The draws that count, as (parameters, chains, draws)."""
        return self.draw_filter.select_draws(self.run, self.step_count, self.axes)

    @cached_property
    def acceptance_rate(self) -> float:
        """The mean acceptance rate after burn-in."""
        return float(self.run.acceptance_rates[self._steps].mean(dtype=float))

    @cached_property
    def divergence_count(self) -> int:
        """The number of divergent transitions after burn-in."""
        return int(self.run.is_divergent[self._steps].sum())

    @property
    def evaluation_count(self) -> int:
        """The number of density evaluations after burn-in."""
        return int(self.run.evaluation_counts[self._steps].sum())

    @property
    def min_bulk_ess(self) -> float:
        """The least bulk ESS of any parameter."""
        return float(np.min([diagnosis.ess_bulk for diagnosis in self.diagnoses]))

    @property
    def ess_per_evaluation(self) -> float:
        """`min_bulk_ess` per density evaluation after burn-in."""
        return self.min_bulk_ess / self.evaluation_count

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the draws can be trusted."""
        has_moved, group_count = self.run.has_moved[self._steps], len(np.unique(self.run.groups))
        return compute_verdict(
            self.diagnoses, has_moved, self.divergence_count, self.exact_moments, group_count=group_count
        )

    @property
    def is_trusted(self) -> bool:
        """Whether the checks pass and the draws do not miss a known exact answer."""
        return self.verdict.code == "ok" and self.verdict.reason != "misses_exact"


def _diagnose_prefixes(
    draws: Array, draw_counts: Sequence[int], groups: Array, progress: Progress | None
) -> list[list[Diagnosis]]:
    """Return each parameter's diagnosis of the first `draw_counts` draws of every chain."""
    total_count, completed_count = max(len(draws) * sum(draw_counts), 1), 0
    diagnoses: list[list[Diagnosis]] = [[] for _ in draw_counts]
    for prefix_diagnoses, draw_count in zip(diagnoses, draw_counts, strict=True):
        for chains in draws:
            if progress:
                progress(completed_count / total_count)
            prefix_diagnoses.append(diagnose_chains(np.ascontiguousarray(chains[:, :draw_count]), groups))
            completed_count += draw_count
    return diagnoses


def _assess_prefixes(
    run: Run,
    draw_filter: DrawFilter,
    step_counts: tuple[int, ...],
    axes: tuple[int, ...] | None,
    executor: Executor,
    exact_moments: Moments | None,
) -> list[Assessment]:
    def diagnose() -> list[list[Diagnosis]]:
        draws = draw_filter.select_draws(run, max(step_counts, default=0), axes)
        draw_counts = [draw_filter.count_draws(run, step_count) for step_count in step_counts]
        job = partial(_diagnose_prefixes, draws, draw_counts, run.groups)
        return executor(job)

    diagnoses = get_cached(run, ("diagnoses", draw_filter, step_counts, axes), diagnose)
    return [
        Assessment(run, draw_filter, step_count, prefix_diagnoses, exact_moments, axes)
        for step_count, prefix_diagnoses in zip(step_counts, diagnoses, strict=True)
    ]


def assess_run(
    run: Run, draw_filter: DrawFilter, executor: Executor, exact_moments: Moments | None = None
) -> Assessment:
    """Return the assessment of the whole run. The diagnoses are cached for as long as `run` lives."""
    return _assess_prefixes(run, draw_filter, (run.step_count,), None, executor, exact_moments)[0]


def list_checkpoint_steps(run: Run, draw_filter: DrawFilter) -> tuple[int, ...]:
    """Return round step counts, spaced geometrically, at which enough draws count. The last is the whole run."""
    step_count, first_step = run.step_count, draw_filter.burn + MIN_DRAWS * draw_filter.thin
    is_large = step_count * run.chain_count > _MAX_DENSELY_CHECKED_DRAWS
    mantissas = _SPARSE_CHECKPOINT_MANTISSAS if is_large else _CHECKPOINT_MANTISSAS
    steps = {mantissa * 10**exponent for mantissa in mantissas for exponent in range(len(str(step_count)))}
    steps.add(step_count // 4)
    return (*sorted(step for step in steps if first_step <= step < 0.9 * step_count), step_count)


def assess_checkpoints(
    run: Run,
    draw_filter: DrawFilter,
    axes: tuple[int, ...],
    executor: Executor,
    exact_moments: Moments | None = None,
) -> list[Assessment]:
    """Return the assessment of the parameters in `axes` at each checkpoint. The diagnoses are cached on `run`."""
    *earlier_steps, last_step = list_checkpoint_steps(run, draw_filter)
    # With every parameter on show, the last checkpoint shares its diagnoses with `assess_run`.
    selected_axes = None if axes == tuple(range(len(run.path))) else axes
    return [
        *_assess_prefixes(run, draw_filter, tuple(earlier_steps), selected_axes, executor, exact_moments),
        *_assess_prefixes(run, draw_filter, (last_step,), selected_axes, executor, exact_moments),
    ]
