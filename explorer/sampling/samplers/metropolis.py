"""Random-walk Metropolis."""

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
)
from explorer.sampling.step_annotations import Phase, Selection, make_arrow, make_ellipse, make_points


def take_step(noise: tuple[Array, Array], state: State, parameters: SamplerParameters) -> Transition:
    """Propose a Gaussian step for each chain, and accept or reject it."""
    direction, log_uniform = noise
    proposal = state.position + parameters.scale_step(direction)
    proposed = State(proposal, parameters.target.compute_log_density(proposal))
    new_state, info = accept_or_reject(state, proposed, log_uniform)
    return Transition(new_state, info.is_accepted, len(log_uniform), info)


def annotate_proposal(
    state: State, info: AcceptanceInfo, parameters: SamplerParameters, selection: Selection, line: int
) -> list[Phase]:
    """Return the phases of a proposal, its ratio and its outcome, from `line` of the pseudocode on."""
    start, proposal = state.position[:, selection.chain], info.proposal[:, selection.chain]
    marks = [make_ellipse(start, parameters.proposal_factor, selection.axes), make_arrow("proposal", start, proposal)]
    return [
        Phase("propose", line, [*marks, make_points("proposal", proposal)]),
        *annotate_acceptance(start, info, selection.chain, line + 1, marks),
    ]


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain one Metropolis step."""
    return annotate_proposal(state, transition.info, parameters, selection, 1)


METROPOLIS = Sampler(
    "metropolis",
    take_step,
    annotate_step,
    default_step_count=6000,
    cost=StepCost(12e-6, 1e-7, 1, 1),
    draw_noise=draw_gaussian_noise,
    default_step_size=1,
    target_acceptance_rate=0.28,
)
