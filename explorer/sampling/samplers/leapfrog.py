"""The leapfrog integrator that HMC and NUTS share. Momenta are in whitened coordinates."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.sampling.samplers.base import SamplerParameters, State, get_gradient
from explorer.sampling.step_annotations import Mark, make_arrow

# A position, a momentum, and the gradient and the log density at that position.
type IntegratorState = tuple[Array, Array, Array, Array]

# The energy error that defines a divergent transition, as in Stan.
DIVERGENCE_THRESHOLD = 1000
# The energy error at which a divergence is taken to begin. By the time of the threshold the trajectory is far away.
_INSTABILITY_THRESHOLD = 10
_SHORT_STEP_PROBABILITY = 0.1
_HALF = np.array(0.5)  # NumPy is slower with a Python float


def draw_momentum(rng: Generator, state: State, parameters: SamplerParameters) -> IntegratorState:
    """Return `state` with a new standard normal momentum."""
    momentum = rng.standard_normal(state.position.shape)
    return state.position, momentum, get_gradient(state, parameters.target), state.log_density


def jitter_step_size(rng: Generator, parameters: SamplerParameters) -> SamplerParameters:
    """Return `parameters`, or occasionally, if they ask for jitter, a copy with a short step."""
    is_short = parameters.is_step_jittered and rng.random() < _SHORT_STEP_PROBABILITY
    return parameters.with_short_step if is_short else parameters


def integrate_leapfrog(
    parameters: SamplerParameters, start: Array | IntegratorState, step_count: int
) -> Iterator[IntegratorState]:
    """Yield the state after each leapfrog step. `start` begins with a position, a momentum and the gradient."""
    position, momentum = start[0], start[1]
    scale_step, scale_gradient = parameters.scale_step, parameters.scale_gradient
    half_kick = _HALF * scale_gradient(start[2])
    for _ in range(step_count):
        momentum = momentum + half_kick
        position = position + scale_step(momentum)
        log_density, gradient = parameters.target.compute_log_density_and_gradient(position)
        half_kick = _HALF * scale_gradient(gradient)
        momentum = momentum + half_kick
        yield position, momentum, gradient, log_density


class Trajectory(NamedTuple):
    """A start and the states that follow it. Vectors are (states, dimension, chains); scalars are (states, chains)."""

    position: Array
    momentum: Array
    gradient: Array
    log_density: Array
    kinetic_energy: Array
    energy_error: Array

    @classmethod
    def from_states(cls, states: list[IntegratorState]) -> Self:
        """Stack `states`, and compute their energies."""
        position, momentum, gradient, log_density = map(np.array, zip(*states, strict=True))
        kinetic_energy = np.vecdot(momentum, momentum, axis=1) / 2
        energy = kinetic_energy - log_density
        return cls(position, momentum, gradient, log_density, kinetic_energy, energy - energy[0])

    @property
    def is_divergent(self) -> Array:
        """Whether each state is past the divergence threshold. Leaving the support is only a rejection."""
        return ~(np.where(self.log_density == -np.inf, self.kinetic_energy, self.energy_error) < DIVERGENCE_THRESHOLD)

    def locate_instability(self, previous_positions: Array) -> Array:
        """Return, for each chain, the position from which the first step with a large energy error was taken.

        `previous_positions[i]` is the position that state i + 1 was integrated from.
        """
        index = np.argmin(self.energy_error[1:] < _INSTABILITY_THRESHOLD, axis=0)
        return previous_positions[index, :, np.arange(len(index))].T


def make_momentum_arrow(parameters: SamplerParameters, position: Array, momentum: Array) -> Mark:
    """Return an arrow along the velocity, at a length that suits the width of the target."""
    metric = parameters.metric
    is_free = metric.marginal_scale[:, 0] > 0
    length = 0.6 * (parameters.target.scale[is_free] / metric.marginal_scale[is_free, 0]).min()
    return make_arrow("guide", position, position + length * metric.dense_factor @ momentum)
