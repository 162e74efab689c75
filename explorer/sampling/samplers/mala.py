"""The Metropolis-adjusted Langevin algorithm, with the truncated drift of Roberts and Tweedie (1996)."""

import numpy as np

from explorer.core.arrays import Array
from explorer.sampling.samplers.base import (
    AcceptanceInfo,
    Sampler,
    SamplerParameters,
    State,
    StepCost,
    Transition,
    accept_or_reject,
    annotate_acceptance,
    draw_gaussian_noise,
    get_gradient,
)
from explorer.sampling.step_annotations import Phase, Selection, make_arrow, make_ellipse, make_points


def _compute_drift(gradient: Array, parameters: SamplerParameters) -> Array:
    """Return the drift in units of the step size. It is truncated, or on a steep slope it would always overshoot."""
    scaled = parameters.scale_gradient(gradient)
    max_length = 1.5 * (len(scaled) / 2) ** 0.5
    return scaled / np.maximum(np.hypot.reduce(scaled) / max_length, 2)


def take_step(noise: tuple[Array, Array], state: State, parameters: SamplerParameters) -> Transition:
    """Propose a Gaussian step shifted along the gradient, and accept or reject it."""
    direction, log_uniform = noise
    gradient = get_gradient(state, parameters.target)
    drift = _compute_drift(gradient, parameters)
    forward = drift + direction
    proposal = state.position + parameters.scale_step(forward)
    log_density, proposal_gradient = parameters.target.compute_log_density_and_gradient(proposal)
    backward = forward + _compute_drift(proposal_gradient, parameters)
    new_state, info = accept_or_reject(
        State(state.position, state.log_density, gradient),
        State(proposal, log_density, proposal_gradient),
        log_uniform,
        np.vecdot(direction - backward, direction + backward, axis=0) / 2,
    )
    return Transition(new_state, info.is_accepted, len(log_density) + proposal.size, (drift, info))


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the drift, the proposal and the acceptance test."""
    info: AcceptanceInfo
    (drift, info), chain = transition.info, selection.chain
    start, proposal = state.position[:, chain], info.proposal[:, chain]
    centre = start + parameters.scale_step(drift)[:, chain]
    drift_arrow = make_arrow("guide", start, centre)
    ellipse = make_ellipse(centre, parameters.proposal_factor, selection.axes)
    background = [drift_arrow, ellipse, make_arrow("proposal", centre, proposal)]
    return [
        Phase("gradient", 1, [drift_arrow]),
        Phase("propose", 2, [*background, make_points("proposal", proposal)]),
        *annotate_acceptance(start, info, chain, 3, background),
    ]


MALA = Sampler(
    "mala",
    take_step,
    annotate_step,
    default_step_count=4000,
    cost=StepCost(50e-6, 3e-7, 1, 3),
    draw_noise=draw_gaussian_noise,
    default_step_size=1,
    target_acceptance_rate=0.55,
    uses_gradient=True,
)
