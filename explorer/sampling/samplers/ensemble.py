"""The affine-invariant stretch move (Goodman and Weare 2010), applied to half of the chains at a time."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.sampling.samplers.base import (
    AcceptanceInfo,
    Sampler,
    SamplerParameters,
    Shape,
    State,
    StepCost,
    Transition,
    annotate_acceptance,
    evaluate_acceptance,
)
from explorer.sampling.step_annotations import Phase, Selection, make_arrow, make_path, make_points

# For one half of the chains: their slice, partners, stretch factors, log Jacobians and log uniform numbers.
type HalfNoise = tuple[slice, Array, Array, Array, Array]


def assign_ensembles(chain_count: int, dimension: int) -> Array:
    """Divide the chains among up to four independent ensembles, which R-hat compares."""
    ensemble_count = 4 if chain_count >= 16 * dimension else 2 if chain_count >= 4 * dimension else 1
    half_size = chain_count // 2
    return np.concatenate([np.arange(half_size), np.arange(chain_count - half_size)]) % ensemble_count


def _draw_partners(rng: Generator, step_count: int, shape: Shape) -> Array:
    """Return, for each step and chain, a random member of the other half of the chain's ensemble."""
    dimension, chain_count = shape
    # Groups 2k and 2k + 1 are the two halves of ensemble k.
    group = 2 * assign_ensembles(chain_count, dimension) + np.where(np.arange(chain_count) < chain_count // 2, 0, 1)
    sizes, members = np.bincount(group), np.argsort(group, kind="stable")
    offsets, other_group = np.cumsum(sizes) - sizes, group ^ 1
    return members[offsets[other_group] + (rng.random((step_count, chain_count)) * sizes[other_group]).astype(int)]


def draw_noise(rng: Generator, step_count: int, shape: Shape) -> Iterable[tuple[HalfNoise, ...]]:
    """Return the noise of both halves for each step. Raise ValueError if the chains cannot span the space."""
    dimension, chain_count = shape
    if chain_count <= dimension:
        raise ValueError(f"chain_count ({chain_count}) must exceed dimension ({dimension}) for the stretch move")
    stretch = np.square(rng.random((step_count, chain_count)) + 1) / 2
    partners = _draw_partners(rng, step_count, shape)
    arrays = partners, stretch, (dimension - 1) * np.log(stretch), np.log(rng.random(stretch.shape))
    halves = np.s_[: chain_count // 2], np.s_[chain_count // 2 :]
    return zip(*(zip(repeat(half), *(array[:, half] for array in arrays)) for half in halves), strict=True)


def take_step(noise: tuple[HalfNoise, ...], state: State, parameters: SamplerParameters) -> Transition:
    """Stretch each chain along the line through a partner from the other half, and accept or reject."""
    position, log_density, records = state.position.copy(), state.log_density.copy(), []
    for half, partners, stretch, log_jacobian, log_uniform in noise:
        partner_position, half_position, half_log_density = (
            position.take(partners, 1),
            position[:, half],
            log_density[half],
        )
        proposal = partner_position + stretch * (half_position - partner_position)
        proposal_log_density = parameters.target.compute_log_density(proposal)
        info = evaluate_acceptance(proposal, proposal_log_density - half_log_density + log_jacobian, log_uniform)
        np.copyto(half_position, proposal, where=info.is_accepted)
        np.putmask(half_log_density, info.is_accepted, proposal_log_density)
        records.append((partner_position, stretch, *info))
    is_accepted = np.concatenate((records[0][-1], records[1][-1]))
    return Transition(State(position, log_density), is_accepted, len(is_accepted), records)


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the choice of a partner, the stretch and the acceptance test."""
    partners, stretch, *fields = (np.concatenate(halves, axis=-1) for halves in zip(*transition.info, strict=True))
    info, chain = AcceptanceInfo(*fields), selection.chain
    start, partner, proposal = state.position[:, chain], partners[:, chain], info.proposal[:, chain]
    line = [make_path("guide", partner, partner + 2 * (start - partner)), make_points("guide", partner)]
    background = [*line, make_arrow("proposal", start, proposal)]
    return [
        Phase("partner", 1, line),
        Phase("stretch", 2, [*background, make_points("proposal", proposal)], {"stretch": stretch[chain]}),
        *annotate_acceptance(start, info, chain, 3, background),
    ]


ENSEMBLE = Sampler(
    "ensemble",
    take_step,
    annotate_step,
    default_step_count=4000,
    cost=StepCost(35e-6, 2e-7, 2, 1),
    draw_noise=draw_noise,
    default_chain_count=32,
    min_chain_count=4,
    assign_groups=assign_ensembles,
)
