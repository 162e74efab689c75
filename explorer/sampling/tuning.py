"""The default step size of a sampler, chosen by a pilot run from draws of the target."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.sampling.metric import Metric
from explorer.sampling.samplers.base import Sampler, SamplerParameters, initialize_state
from explorer.sampling.targets.base import Target

_PILOT_STEP_SIZES = np.geomspace(0.01, 4, 20)
_PILOT_CHAIN_COUNT = 100
_PILOT_REPEAT_COUNT = 2
# Divergences occur in the tails, so they are sought from overdispersed starts.
_DIVERGENCE_DISPERSION = 1.6


def _run_pilot(rng: Generator, sampler: Sampler, parameters: SamplerParameters, starts: Array) -> tuple[Array, Array]:
    """Return the acceptance rate from `starts` at each pilot step size, and whether any transition diverged."""
    target, shape = parameters.target, (len(_PILOT_STEP_SIZES), _PILOT_CHAIN_COUNT)
    state = initialize_state(target, np.tile(starts, shape[0]))
    parameters = replace(parameters, step_size=np.repeat(_PILOT_STEP_SIZES, shape[1]))
    acceptance_rates, is_divergent = np.zeros(shape[0] * shape[1]), np.zeros(shape[0] * shape[1], bool)
    for noise in sampler.draw_noise(rng, _PILOT_REPEAT_COUNT, (target.dimension, len(is_divergent))):
        transition = sampler.step(noise, state, parameters)
        acceptance_rates += transition.acceptance_rate / _PILOT_REPEAT_COUNT
        is_divergent |= transition.is_divergent
    return acceptance_rates.reshape(shape).mean(axis=1), is_divergent.reshape(shape).any(axis=1)


@lru_cache(maxsize=16)
def tune_parameters(target: Target, sampler: Sampler) -> SamplerParameters:
    """Return parameters scaled to `target`, with a step size that meets the sampler's acceptance rate.

    The step size is reduced if the pilot run diverges.
    """
    with suppress_float_warnings():
        sampling_target = target.unconstrained if sampler.uses_gradient else target
        metric = Metric(sampling_target.scale[:, None])
        parameters = SamplerParameters(sampling_target, metric, sampler.default_step_size)
        if sampler.target_acceptance_rate is None:
            return parameters
        rng = np.random.default_rng(0)

        def run_pilot(dispersion: float) -> tuple[Array, Array]:
            starts = target.draw_initial_positions(rng, _PILOT_CHAIN_COUNT, dispersion)
            if sampling_target is not target:
                starts = sampling_target.unconstrain(starts)
            return _run_pilot(rng, sampler.pilot_sampler or sampler, parameters, starts)

        acceptance_rates = np.minimum.accumulate(run_pilot(1)[0])
        step_size = np.exp(np.interp(-sampler.target_acceptance_rate, -acceptance_rates, np.log(_PILOT_STEP_SIZES)))
        if sampler.uses_leapfrog and (is_divergent := run_pilot(_DIVERGENCE_DISPERSION)[1]).any():
            step_size = min(step_size, max(0.5 * _PILOT_STEP_SIZES[is_divergent.argmax()], step_size / 3))
    return replace(parameters, step_size=float(step_size), is_step_jittered=True)
