"""Extends a run until its diagnostics pass, or until its budget is spent."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array
from explorer.sampling.diagnostics import MAX_RHAT, MIN_ESS, Diagnosis, diagnose_chains, diagnose_discrete
from explorer.sampling.runner import BLOCK_SIZE, Run, extend_run
from explorer.sampling.work_budget import WorkBudget, estimate_transition_seconds

TARGET_BULK_ESS = 1000
# The steps after burn-in that a run takes whatever its budget.
MIN_STEP_COUNT = 20
# The most values that a run stores, and the most draws of one coordinate.
MAX_PATH_SIZE = 20_000_000
MAX_DRAW_COUNT = 600_000

_MIN_DRAW_COUNT = 1500
_MAX_DISTINCT_FOR_DISCRETE = 20
_SECONDS_PER_DIAGNOSED_DRAW = 0.6e-6
_SCREENED_COUNT = 3
# A run is abandoned if it would need this many times the steps that its budget allows.
_HOPELESS_RATIO = 3


@dataclass(frozen=True, eq=False)
class DiagnosedRun:
    """A run with the diagnostics of each coordinate after `burn` steps."""

    run: Run
    burn: int
    diagnoses: list[Diagnosis]

    @property
    def draws(self) -> Array:
        """The draws after burn-in, as (dimension, chains, draws)."""
        return _select_draws(self.run, self.burn)

    @property
    def divergence_count(self) -> int:
        """The number of divergent transitions after burn-in."""
        return int(self.run.is_divergent[self.burn :].sum())


def _select_draws(run: Run, burn: int) -> Array:
    return run.path[:, burn + 1 :].transpose(0, 2, 1)


def diagnose_quantity(chains: Array, groups: Array | None = None) -> Diagnosis:
    """Return the diagnostics of (chains, draws), without ranks if the draws are a few integers."""
    chains = np.ascontiguousarray(chains)
    is_discrete = np.ptp(chains) < _MAX_DISTINCT_FOR_DISCRETE and (chains == np.floor(chains)).all()
    return diagnose_discrete(chains) if is_discrete else diagnose_chains(chains, groups)


def diagnose_run(run: Run, burn: int) -> DiagnosedRun:
    """Return `run` with the diagnostics of every coordinate."""
    return DiagnosedRun(run, burn, [diagnose_quantity(chains, run.groups) for chains in _select_draws(run, burn)])


def _compute_shortfall(diagnosis: Diagnosis) -> float:
    """Return roughly how many times as many draws would pass the checks. A constant needs none."""
    ratios = TARGET_BULK_ESS / diagnosis.ess_bulk, MIN_ESS / diagnosis.ess_tail, (diagnosis.rhat - 1) / (MAX_RHAT - 1)
    return float(np.fmax.reduce([0, *ratios]))


def _rank_coordinates(draws: Array) -> Array:
    """Return the coordinates in decreasing order of the disagreement between half chains, in mean or in spread."""
    halves = draws[:, :, : draws.shape[2] // 2 * 2].reshape(len(draws), 2 * draws.shape[1], -1)
    deviations = np.abs(halves - halves.mean(axis=(1, 2), keepdims=True))
    ratios = [values.mean(axis=2).var(axis=1) / values.var(axis=(1, 2)) for values in (halves, deviations)]
    return np.argsort(-np.nan_to_num(np.fmax(*ratios)))


def _check_run(run: Run, burn: int, budget: WorkBudget) -> tuple[float, list[Diagnosis] | None]:
    """Return the shortfall, and all diagnoses if it is under 1. The likeliest failures are checked first."""
    draws, diagnoses, shortfall = _select_draws(run, burn), {}, 0.0
    for index in _rank_coordinates(draws):
        diagnoses[index] = diagnose_quantity(draws[index], run.groups)
        budget.spend(draws[index].size * _SECONDS_PER_DIAGNOSED_DRAW)
        shortfall = max(shortfall, _compute_shortfall(diagnoses[index]))
        if shortfall >= 1 and len(diagnoses) >= min(_SCREENED_COUNT, len(draws)):
            return shortfall, None
    return shortfall, [diagnoses[index] for index in range(len(draws))]


def get_max_step_count(dimension: int, chain_count: int) -> int:
    """Return the most steps that a run can store."""
    return min(MAX_PATH_SIZE // dimension, MAX_DRAW_COUNT) // chain_count


def extend_within_budget(run: Run, step_count: int, budget: WorkBudget) -> tuple[Run, float]:
    """Return `run` extended to `step_count` steps, and the nominal seconds that each new step took."""
    first = run.step_count

    def estimate_step_seconds(evaluation_counts: Array) -> float:
        mean_count = float(evaluation_counts.mean()) if len(evaluation_counts) else 0
        return estimate_transition_seconds(run.sampler, run.parameters, run.chain_count, mean_count)

    expected_seconds = (step_count - first) * estimate_step_seconds(run.evaluation_counts)
    budget.expected = budget.spent + expected_seconds
    run = extend_run(run, step_count, lambda fraction: budget.report(fraction * expected_seconds))
    step_seconds = estimate_step_seconds(run.evaluation_counts[first:])
    budget.spend((step_count - first) * step_seconds)
    return run, step_seconds


def run_until_converged(run: Run, burn: int, step_seconds: float, budget: WorkBudget) -> DiagnosedRun:
    """Extend `run` until every coordinate passes, a transition diverges, or `budget` cannot suffice.

    Passing means R-hat under MAX_RHAT, a tail ESS over MIN_ESS and a bulk ESS of TARGET_BULK_ESS. `step_seconds` is an
    estimate of the cost of the first steps.
    """
    max_step_count = get_max_step_count(len(run.path), run.chain_count)
    diagnosis_seconds = len(run.path) * run.chain_count * _SECONDS_PER_DIAGNOSED_DRAW
    desired_count = burn + max(_MIN_DRAW_COUNT / run.chain_count, 2 * BLOCK_SIZE)
    while True:
        affordable_count = (budget.remaining + run.step_count * step_seconds) / (step_seconds + diagnosis_seconds)
        limit = max(min(int(affordable_count), max_step_count), burn + MIN_STEP_COUNT)
        step_count = min(int(np.ceil(desired_count / BLOCK_SIZE)) * BLOCK_SIZE, limit)
        if step_count < 1.05 * run.step_count:
            return diagnose_run(run, burn)
        run, step_seconds = extend_within_budget(run, step_count, budget)
        if run.is_divergent[burn:].any():
            return diagnose_run(run, burn)
        shortfall, diagnoses = _check_run(run, burn, budget)
        if diagnoses is not None:
            return DiagnosedRun(run, burn, diagnoses)
        if (step_count - burn) * shortfall > _HOPELESS_RATIO * limit and step_count > limit / 8:
            return diagnose_run(run, burn)
        desired_count = burn + (step_count - burn) * float(np.clip(1.1 * shortfall, 1.2, 3))
