"""Samples a model's posterior: start, warm-up, and a run that lasts until its diagnostics pass."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.execution import Progress
from explorer.modeling.initialization import Start, find_start, make_noncentered_sites
from explorer.modeling.model import Model
from explorer.modeling.parameterization import Parameterization
from explorer.modeling.propriety import find_improper_parameter
from explorer.modeling.target import ModelTarget
from explorer.modeling.tokens import locate_errors
from explorer.sampling.auto_run import (
    MIN_STEP_COUNT,
    DiagnosedRun,
    diagnose_run,
    extend_within_budget,
    get_max_step_count,
    run_until_converged,
)
from explorer.sampling.metric import Metric
from explorer.sampling.runner import start_run
from explorer.sampling.samplers.base import Sampler, SamplerParameters, Shape, State, Transition, initialize_state
from explorer.sampling.samplers.gibbs import GIBBS, apply_update
from explorer.sampling.samplers.hmc import HMC
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.sampling.samplers.slice import DEFAULT_WIDTH, update_coordinate
from explorer.sampling.verdict import Verdict, compute_verdict
from explorer.sampling.window_adaptation import WarmUp, adapt_in_windows, tune_step_size
from explorer.sampling.work_budget import WorkBudget, estimate_transition_seconds

AUTO = "auto"
BUDGET_SECONDS = 25.0

_MAX_RETRY_COUNT = 4
_RETRY_STEP_FACTOR = 0.55
_TUNING_STEP_COUNT = 100
_IMPROPER_STEP_COUNT = 200
_MAX_INTEGRATION_STEPS = 64
# The nominal cost of one position's log density up to which 16 chains run, and up to which 8 do.
_CHAIN_COUNT_THRESHOLDS = 8e-6, 1e-4


@dataclass(frozen=True)
class FitSettings:
    """How to sample. A `step_count` of 0 runs until the diagnostics pass."""

    chain_count: int
    sampler: str = AUTO
    parameterization: str = AUTO
    step_count: int = 0
    burn: int = 0
    seed: int = 1


@dataclass(frozen=True, eq=False)
class Fit:
    """A model's run with its verdict.

    Attributes:
        retry_count: How often the run was repeated with a shorter step after a divergent transition.
        improper_name: A parameter along which the posterior does not decay, if one was found.
    """

    diagnosed: DiagnosedRun
    verdict: Verdict
    warm_up_step_count: int
    retry_count: int
    improper_name: str


def choose_chain_count(target: ModelTarget, sampler_name: str) -> int:
    """Return the default number of chains: many where NumPy's overhead dominates, and few where the data do."""
    if sampler_name == "ensemble":
        return int(np.clip(4 * target.dimension, 32, 64))
    seconds = target.point_seconds + 2e-7 * min(target.dimension, 100)
    return (16, 8, 4)[int(np.searchsorted(_CHAIN_COUNT_THRESHOLDS, seconds))]


def _draw_paired_noise(sampler: Sampler, rng: Generator, step_count: int, shape: Shape) -> Iterable[Any]:
    return zip(sampler.draw_noise(rng, step_count, shape), repeat(rng))


def _take_blocked_step(sampler: Sampler, noise: Any, state: State, parameters: SamplerParameters) -> Transition:
    """Take a step of `sampler`, and then update each coordinate that its metric freezes."""
    (sampler_noise, rng), target = noise, parameters.target
    assert isinstance(target, ModelTarget)
    transition = sampler.step(sampler_noise, state, parameters)
    state = transition.state
    for index in np.flatnonzero(target.is_continuous & (parameters.metric.marginal_scale[:, 0] == 0)):
        state = update_coordinate(rng, state, target, int(index), DEFAULT_WIDTH * target.scale[index])[0]
    for update in target.discrete_updates:
        state = apply_update(rng, state, parameters, update)[0]
    return transition._replace(state=state._replace(gradient=None))


def _add_frozen_updates(sampler: Sampler, target: ModelTarget) -> Sampler:
    is_moved = target.is_smooth if sampler.uses_gradient else target.is_continuous
    if is_moved.all() or sampler is GIBBS:
        return sampler
    return replace(sampler, step=partial(_take_blocked_step, sampler), draw_noise=partial(_draw_paired_noise, sampler))


def _run_warm_up(start: Start, sampler: Sampler, rng: Generator, budget: WorkBudget) -> WarmUp:
    """Adapt the metric with HMC, whichever sampler runs, and then tune the step size of `sampler`."""
    target, position = start.target, start.position
    parameters = SamplerParameters(target, start.metric, 1.0, max_integration_steps=_MAX_INTEGRATION_STEPS)
    warm_up = WarmUp(parameters, initialize_state(target, position), position)
    if target.is_smooth.any():
        warm_up = adapt_in_windows(_add_frozen_updates(HMC, target), warm_up, target.is_smooth, rng, budget)
    else:
        warm_up = replace(warm_up, parameters=replace(parameters, metric=Metric(np.ones((target.dimension, 1)))))
        warm_up = tune_step_size(GIBBS, warm_up, 20, rng, budget)[0]
    target = target.with_moments(warm_up.positions)
    parameters = replace(warm_up.parameters, target=target, is_step_jittered=True)
    if sampler.uses_leapfrog:
        return replace(warm_up, parameters=parameters)
    has_jumps = target.is_continuous & ~target.is_smooth
    if has_jumps.any() and not sampler.uses_gradient:
        factor = parameters.metric.dense_factor.copy()
        factor[has_jumps, has_jumps] = target.scale[has_jumps]
        parameters = replace(parameters, metric=Metric(factor))
    step_size = sampler.default_step_size or 1.0
    if not sampler.can_reject and not sampler.target_acceptance_rate:
        return replace(warm_up, parameters=replace(parameters, step_size=step_size))
    parameters = replace(parameters, step_size=step_size * min(2.4 / np.sqrt(target.dimension), 1))
    warm_up = replace(warm_up, parameters=parameters, state=initialize_state(target, warm_up.state.position))
    return tune_step_size(sampler, warm_up, _TUNING_STEP_COUNT, rng, budget)[0]


def _make_requested_target(model: Model, settings: FitSettings) -> ModelTarget | None:
    if settings.sampler == GIBBS.name:
        return ModelTarget(Parameterization(model, {}), can_marginalize=False)
    if settings.parameterization == AUTO:
        return None
    is_centered = settings.parameterization == "centered"
    return ModelTarget(Parameterization(model, {} if is_centered else make_noncentered_sites(model)))


def _run_chains(
    sampler: Sampler, warm_up: WarmUp, settings: FitSettings, rng: Generator, budget: WorkBudget
) -> DiagnosedRun:
    parameters, position = replace(warm_up.parameters, adaptation_step_count=settings.burn), warm_up.state.position
    run = start_run(sampler, parameters, position, np.random.default_rng(rng.integers(2**63)))
    leapfrog_count = (
        np.clip(parameters.expected_integration_steps, 3, _MAX_INTEGRATION_STEPS) if sampler.uses_leapfrog else 1
    )
    step_seconds = estimate_transition_seconds(sampler, parameters, run.chain_count, leapfrog_count * position.size)
    budget.require(min(settings.step_count or MIN_STEP_COUNT, _IMPROPER_STEP_COUNT) * step_seconds)
    if not settings.step_count:
        if settings.burn * step_seconds > budget.limit:
            raise InputError("model_too_many_steps", key="burn", limit=int(budget.limit / step_seconds))
        return run_until_converged(run, settings.burn, step_seconds, budget)
    limit = min(int(budget.limit / step_seconds), get_max_step_count(*position.shape))
    if settings.step_count > max(limit, _IMPROPER_STEP_COUNT):
        raise InputError("model_too_many_steps", key="steps", limit=max(limit, _IMPROPER_STEP_COUNT))
    return diagnose_run(extend_within_budget(run, settings.step_count, budget)[0], settings.burn)


def _compute_run_verdict(diagnosed: DiagnosedRun, target: ModelTarget) -> Verdict:
    run, has_moved = diagnosed.run, diagnosed.run.has_moved[diagnosed.burn :]
    # A discrete parameter whose posterior is one value never moves, and needs no diagnostics.
    pairs = zip(diagnosed.diagnoses, target.is_continuous, strict=True)
    diagnoses = [diagnosis for diagnosis, is_continuous in pairs if is_continuous or diagnosis.sd != 0]
    if not target.is_continuous.any():
        has_moved = np.ones_like(has_moved)
    return compute_verdict(diagnoses, has_moved, diagnosed.divergence_count, group_count=len(set(run.groups)))


def fit_model(model: Model, settings: FitSettings, progress: Progress | None = None) -> Fit:
    """Sample the posterior of a model with at least one parameter. Raise InputError if it has no positive density."""
    rng, budget = np.random.default_rng(settings.seed), WorkBudget(BUDGET_SECONDS, progress)
    with suppress_float_warnings(), locate_errors(model.source.key, 0):
        start = find_start(model, _make_requested_target(model, settings), settings.chain_count, rng, budget)
        target = start.target
        sampler = SAMPLERS.get(settings.sampler, HMC) if target.is_smooth.any() else GIBBS
        sampler = _add_frozen_updates(sampler, target)
        warm_up = _run_warm_up(start, sampler, rng, budget)
        improper_name = find_improper_parameter(target, warm_up.state.position[:, 0], warm_up.parameters.target.scale)
        if improper_name and not settings.step_count:
            settings = replace(settings, step_count=_IMPROPER_STEP_COUNT, burn=0)
        diagnosed, retry_count = _run_chains(sampler, warm_up, settings, rng, budget), 0
        # Only the default run is repeated: a chosen sampler or parameterisation shows its own divergences.
        can_retry = settings.sampler == AUTO and settings.parameterization != "centered" and not settings.step_count
        while (
            can_retry
            and diagnosed.divergence_count
            and retry_count < _MAX_RETRY_COUNT
            and budget.remaining > budget.limit / 3
        ):
            parameters = replace(warm_up.parameters, step_size=warm_up.parameters.step_size * _RETRY_STEP_FACTOR)
            warm_up = replace(warm_up, parameters=parameters, state=diagnosed.run.state)
            diagnosed, retry_count = _run_chains(sampler, warm_up, settings, rng, budget), retry_count + 1
        verdict = _compute_run_verdict(diagnosed, target)
    if improper_name and verdict.code in ("ok", "too-short"):
        verdict = Verdict("unconverged")
    return Fit(diagnosed, verdict, warm_up.step_count, retry_count, improper_name)
