"""Hamiltonian Monte Carlo."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.sampling.samplers.base import (
    AcceptanceInfo,
    Sampler,
    SamplerParameters,
    State,
    StepCost,
    Transition,
    accept_or_reject,
    annotate_acceptance,
)
from explorer.sampling.samplers.leapfrog import (
    Trajectory,
    draw_momentum,
    integrate_leapfrog,
    jitter_step_size,
    make_momentum_arrow,
)
from explorer.sampling.step_annotations import Phase, Selection, make_path, make_points

_MIN_INTEGRATION_STEPS = 3


class HmcInfo(NamedTuple):
    """The record of one HMC step."""

    trajectory: Trajectory
    acceptance: AcceptanceInfo


def take_step(rng: Generator, state: State, parameters: SamplerParameters) -> Transition:
    """Integrate a trajectory from a new momentum, and accept or reject its end."""
    start, chain_count = draw_momentum(rng, state, parameters), len(state.log_density)
    mean_steps = min(
        max(parameters.expected_integration_steps, _MIN_INTEGRATION_STEPS), parameters.max_integration_steps
    )
    # The length is random, so that the trajectory cannot return to its start at every step.
    step_count = max(round(mean_steps * (0.5 + rng.random())), 1)
    trajectory = Trajectory.from_states(
        [start, *integrate_leapfrog(jitter_step_size(rng, parameters), start, step_count)]
    )
    first, last = (State(trajectory.position[i], trajectory.log_density[i], trajectory.gradient[i]) for i in (0, -1))
    kinetic_change = trajectory.kinetic_energy[0] - trajectory.kinetic_energy[-1]
    new_state, acceptance = accept_or_reject(first, last, np.log(rng.random(chain_count)), kinetic_change)
    is_divergent = trajectory.is_divergent.any(axis=0)
    return Transition(
        new_state,
        np.fmax(np.exp(np.minimum(acceptance.log_ratio, 0)), 0),
        chain_count + step_count * state.position.size,
        HmcInfo(trajectory, acceptance),
        is_divergent,
        trajectory.locate_instability(trajectory.position) if np.count_nonzero(is_divergent) else None,
    )


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the momentum, each third of the trajectory, and the acceptance test."""
    (trajectory, acceptance), chain = transition.info, selection.chain
    (start, *positions), momenta = trajectory.position[:, :, chain], trajectory.momentum[:, :, chain]
    phases = [Phase("momentum", 1, [make_momentum_arrow(parameters, start, momenta[0])])]
    for done in sorted({-(-len(positions) * third // 3) for third in (1, 2, 3)}):
        marks = [make_path("proposal", start, *positions[:done]), make_points("guide", *positions[:done])]
        arrow = make_momentum_arrow(parameters, positions[done - 1], momenta[done])
        phases.append(Phase("leapfrog", 2, [*marks, arrow], {"done": done, "steps": len(positions)}))
    ratio, outcome = annotate_acceptance(start, acceptance, chain, 3, marks)
    code = "divergent" if transition.is_divergent[chain] else "energy"
    return [*phases, Phase(code, 3, ratio.marks, ratio.values), outcome]


HMC = Sampler(
    "hmc",
    take_step,
    annotate_step,
    default_step_count=800,
    cost=StepCost(30e-6, 2e-7, 1, 3),
    default_step_size=0.3,
    target_acceptance_rate=0.9,
    uses_gradient=True,
    uses_leapfrog=True,
)
