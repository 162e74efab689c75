"""A run as a link describes it: a target, a sampler, sizes, a start and a step size."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.execution import Progress
from explorer.core.number_text import serialize_number
from explorer.sampling.diagnostics import compute_bulk_ess
from explorer.sampling.metric import Metric
from explorer.sampling.runner import Run, extend_run, start_run
from explorer.sampling.samplers.base import Sampler, SamplerParameters
from explorer.sampling.targets.base import Target
from explorer.sampling.tuning import tune_parameters

# "spread", "far", "map" or a point.
type Start = str | tuple[float, ...]

_SPREAD_DISPERSION = 1.4
# The distance of a far start from the target's location, in standard deviations.
_FAR_DISTANCE = 25
_FAR_MAX_HALVINGS = 12
# The radius of the cloud of chains around a shared start, as a fraction of the target's scale.
_START_JITTER = 0.02
_START_JITTER_ATTEMPTS = 20
_TUNING_FACTORS = np.geomspace(1 / 16, 16, 13)
_TUNING_CHAIN_COUNT = 8


@dataclass(frozen=True)
class RunPlan:
    """The inputs that determine a run.

    `step_size` is in the target's own units. If it is None, the tuned step size times `step_size_factor` is used.
    """

    target: Target
    sampler: Sampler
    chain_count: int
    step_count: int
    seed: int = 1
    start: Start = "spread"
    step_size: float | None = None
    step_size_factor: float = 1
    adaptation_step_count: int = 0

    def build_parameters(self) -> SamplerParameters:
        """Return the sampler's initial parameters."""
        if self.step_size is not None and self.sampler.default_step_size is not None:
            identity = Metric(np.ones((self.target.dimension, 1)))
            return SamplerParameters(self.target, identity, self.step_size, self.adaptation_step_count)
        tuned = tune_parameters(self.target, self.sampler)
        step_size = None if tuned.step_size is None else tuned.step_size * self.step_size_factor
        return replace(tuned, step_size=step_size, adaptation_step_count=self.adaptation_step_count)


def get_default_step_count(target: Target, sampler: Sampler) -> int:
    """Return the number of steps with which the sampler's default number of chains passes the diagnostics."""
    return round(sampler.default_step_count * target.step_count_factors.get(sampler.name, 1))


def check_start(target: Target, start: Start) -> None:
    """Raise InputError if `start` is a point of zero density."""
    if isinstance(start, str):
        return
    with suppress_float_warnings():
        if not np.isfinite(target.compute_log_density(np.array(start, float)[:, None])).all():
            raise InputError("start_at_zero", key="start", value=",".join(map(serialize_number, start)))


def _draw_far_start(rng: Generator, target: Target, chain_count: int) -> Array:
    """Return points on a wide circle in the first two coordinates, each moved inwards until its density is positive."""
    angles = 2 * np.pi * (np.arange(chain_count) + 0.5) / chain_count + 0.3
    offsets = np.zeros((target.dimension, chain_count))
    offsets[:2] = _FAR_DISTANCE * target.scale[:2, None] * [np.cos(angles), np.sin(angles)]
    position = target.draw_initial_positions(rng, chain_count, _SPREAD_DISPERSION)
    for halving_count in reversed(range(_FAR_MAX_HALVINGS)):
        position = target.replace_outside_support(target.location[:, None] + offsets / 2**halving_count, position)
    return position


def _draw_start(rng: Generator, plan: RunPlan) -> Array:
    target = plan.target
    if plan.start == "spread":
        return target.draw_initial_positions(rng, plan.chain_count, _SPREAD_DISPERSION)
    if plan.start == "far":
        return _draw_far_start(rng, target, plan.chain_count)
    check_start(target, plan.start)
    point = (target.mode if plan.start == "map" else np.array(plan.start, float))[:, None]
    if not np.isfinite(target.compute_log_density(point)).all():
        # The mode may not exist, or may be on a bound where the density is infinite.
        point = target.draw_initial_positions(rng, 1, 0.1)
    position = np.repeat(point, plan.chain_count, axis=1)
    if plan.sampler.min_chain_count > 1:
        # Chains that propose along their differences cannot leave a shared point.
        for _ in range(_START_JITTER_ATTEMPTS):
            jittered = point + _START_JITTER * target.scale[:, None] * rng.standard_normal(position.shape)
            position = target.replace_outside_support(jittered, position)
    return position


def _start_at(plan: RunPlan, parameters: SamplerParameters, position: Array, rng: Generator) -> Run:
    if parameters.target != plan.target:
        position = parameters.target.unconstrain(position)
    return start_run(plan.sampler, parameters, position, rng)


def run_plan(plan: RunPlan, progress: Progress | None = None) -> Run:
    """Run `plan`. Raise InputError if its start has zero density."""
    rng = np.random.default_rng(plan.seed)
    with suppress_float_warnings():
        run = _start_at(plan, plan.build_parameters(), _draw_start(rng, plan), rng)
    return extend_run(run, plan.step_count, progress)


@dataclass(frozen=True)
class TuningCurve:
    """For multiples of a run's step size: the acceptance rate, and the smallest bulk ESS divided by the draw count."""

    factors: Array
    acceptance_rates: Array
    ess_fractions: Array


def compute_tuning_curve(plan: RunPlan, progress: Progress | None = None) -> TuningCurve:
    """Make short runs at many step sizes at once, without adaptation, started from draws of the target."""
    rng, factor_count = np.random.default_rng(plan.seed), len(_TUNING_FACTORS)
    step_count = plan.sampler.default_step_count // 3
    with suppress_float_warnings():
        parameters = plan.build_parameters()
        step_sizes = parameters.step_size * np.repeat(_TUNING_FACTORS, _TUNING_CHAIN_COUNT)
        parameters = replace(parameters, step_size=step_sizes, adaptation_step_count=0)
        position = np.tile(plan.target.draw_initial_positions(rng, _TUNING_CHAIN_COUNT, 1), factor_count)
        run = extend_run(_start_at(plan, parameters, position, rng), step_count, progress)
        groups = np.split(run.path[:, 1:].transpose(0, 2, 1), factor_count, axis=1)
        ess = np.nan_to_num([np.min([compute_bulk_ess(chains) for chains in group]) for group in groups])
    acceptance_rates = run.acceptance_rates.mean(axis=0).reshape(factor_count, -1).mean(axis=1)
    return TuningCurve(_TUNING_FACTORS, acceptance_rates, ess / (_TUNING_CHAIN_COUNT * step_count))
