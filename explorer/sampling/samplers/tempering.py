"""Parallel tempering (Geyer 1991), with the alternating even and odd swaps of Okabe et al. (2001).

Each chain has a replica at every temperature T, which samples the density raised to 1/T by random-walk Metropolis.
The replica at T = 1 is the chain's position.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, islice, repeat
from math import ceil, log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.sampling.runner import Run
from explorer.sampling.samplers.base import (
    AcceptanceInfo,
    Sampler,
    SamplerParameters,
    Shape,
    State,
    StepCost,
    Transition,
    evaluate_acceptance,
    get_acceptance_values,
)
from explorer.sampling.samplers.metropolis import METROPOLIS, annotate_proposal
from explorer.sampling.step_annotations import Phase, Role, Selection, make_arrow, make_path, make_points


class Replicas(NamedTuple):
    """The positions as (temperatures, dimension, chains), and their log densities as (temperatures, chains)."""

    position: Array
    log_density: Array


class TemperingInfo(NamedTuple):
    """The record of one step.

    Attributes:
        moves: The Metropolis tests of all replicas, with the temperature as the first axis.
        swaps: The tests of the swaps. Its proposal is the position of every replica before them.
        parity: The index of the colder replica of the first pair that was tested: 0 or 1.
    """

    moves: AcceptanceInfo
    swaps: AcceptanceInfo
    parity: int


@dataclass(frozen=True, eq=False)
class Ladder:
    """The replicas of the first chain of a run.

    Attributes:
        temperatures: The K temperatures, from 1 upwards.
        path: The replicas' positions in reported coordinates, as (dimension, steps + 1, K).
        is_swapped: Whether each step swapped each pair of neighbouring replicas, as (steps, K - 1).
    """

    temperatures: Array
    path: Array
    is_swapped: Array

    @property
    def swap_rates(self) -> Array:
        """For each pair, the accepted fraction of its proposed swaps. Pair k is proposed on steps of parity k."""
        step_count, pair_count = self.is_swapped.shape
        proposal_counts = (step_count + 1 - np.arange(pair_count) % 2) // 2
        return self.is_swapped.sum(axis=0) / np.maximum(proposal_counts, 1)


@lru_cache(maxsize=16)
def compute_temperatures(max_temperature: float, dimension: int) -> Array:
    """Return a geometric ladder from 1 to at least `max_temperature`. On a normal, 40% to 55% of its swaps succeed."""
    ratio = 1 + 2.4 / sqrt(dimension)
    return ratio ** np.arange(ceil(log(max_temperature) / log(ratio)) + 1)


def draw_noise(rng: Generator, step_count: int, shape: Shape) -> Iterable[tuple[Generator, int]]:
    """Return the generator and the parity of the swaps for each step."""
    return zip(repeat(rng), islice(cycle((0, 1)), step_count))


def _get_replicas(state: State, count: int) -> Replicas:
    if state.auxiliary is None:
        return Replicas(*(np.repeat(array[None], count, axis=0) for array in (state.position, state.log_density)))
    position, log_density = state.auxiliary
    # The coldest replica follows `state`, which another kernel may have updated in between.
    if state.position.base is not position:
        position, log_density = position.copy(), log_density.copy()
        position[0], log_density[0] = state.position, state.log_density
    return Replicas(position, log_density)


def take_step(noise: tuple[Generator, int], state: State, parameters: SamplerParameters) -> Transition:
    """Take a Metropolis step at every temperature, and then propose swaps between every other pair of neighbours."""
    (rng, parity), target = noise, parameters.target
    dimension, chain_count = state.position.shape
    temperatures = compute_temperatures(target.max_temperature, dimension)[:, None]
    position, log_density = _get_replicas(state, len(temperatures))
    move_log_uniform, swap_log_uniform = -rng.standard_exponential((2, *log_density.shape))

    steps = parameters.scale_step(rng.standard_normal(position.shape))
    proposal = position + np.sqrt(temperatures)[:, None] * steps
    flat_proposal = proposal.swapaxes(0, 1).reshape(dimension, -1)
    proposal_log_density = target.compute_log_density(flat_proposal).reshape(-1, chain_count)
    moves = evaluate_acceptance(proposal, (proposal_log_density - log_density) / temperatures, move_log_uniform)
    position = np.where(moves.is_accepted[:, None], proposal, position)
    log_density = np.where(moves.is_accepted, proposal_log_density, log_density)

    cold, hot = np.s_[parity:-1:2], np.s_[parity + 1 :: 2]
    log_ratio = (1 / temperatures[cold] - 1 / temperatures[hot]) * (log_density[hot] - log_density[cold])
    swaps = evaluate_acceptance(position.copy(), log_ratio, swap_log_uniform[cold])
    np.copyto(position[cold], swaps.proposal[hot], where=swaps.is_accepted[:, None])
    np.copyto(position[hot], swaps.proposal[cold], where=swaps.is_accepted[:, None])
    log_density[cold], log_density[hot] = np.where(
        swaps.is_accepted, (log_density[hot], log_density[cold]), (log_density[cold], log_density[hot])
    )
    new_state = State(position[0], log_density[0], auxiliary=Replicas(position, log_density))
    return Transition(new_state, moves.is_accepted[0], log_density.size, TemperingInfo(moves, swaps, parity))


def record_first_chain(transition: Transition) -> tuple[Array, Array]:
    """Return the first chain's replica positions, and whether each pair of them was swapped."""
    info: TemperingInfo = transition.info
    position = transition.state.auxiliary.position[:, :, 0]
    is_swapped = np.zeros(len(position) - 1, bool)
    is_swapped[info.parity :: 2] = info.swaps.is_accepted[:, 0]
    return position.copy(), is_swapped


def get_ladder(run: Run) -> Ladder:
    """Return the temperatures, replica paths and swaps of the first chain of a tempering run of at least one step."""
    target, (positions, is_swapped) = run.parameters.target, run.records
    step_count, replica_count, dimension = positions.shape
    path = target.constrain(positions.reshape(-1, dimension).T).reshape(dimension, step_count, replica_count)
    start = np.repeat(run.path[:, :1, :1], replica_count, axis=2)
    temperatures = compute_temperatures(target.max_temperature, dimension)
    return Ladder(temperatures, np.concatenate([start, path], axis=1), is_swapped)


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the ladder, the coldest replica's Metropolis step, and its swap with the next replica."""
    info: TemperingInfo = transition.info
    chain, temperatures = selection.chain, compute_temperatures(parameters.target.max_temperature, len(state.position))
    replicas = _get_replicas(state, len(temperatures)).position[:, :, chain]
    ladder_marks = [make_path("guide", *replicas), make_points("guide", *replicas[1:])]
    cold_move = AcceptanceInfo(*(array[0] for array in info.moves))
    phases = [
        Phase("ladder", 1, ladder_marks, {"count": len(temperatures), "hottest": temperatures[-1]}),
        *annotate_proposal(state, cold_move, parameters, selection, 1),
    ]
    cold, hot = info.swaps.proposal[:2, :, chain]
    if info.parity:
        return [*phases, Phase("swap_skipped", 4, [make_points("accepted", cold)])]
    outcome: Role = "accepted" if info.swaps.is_accepted[0, chain] else "rejected"
    values = get_acceptance_values(info.swaps.log_ratio[0, chain], info.swaps.log_uniform[0, chain])
    marks = [make_arrow(outcome, cold, hot), make_points(outcome, hot)]
    end = make_points("accepted", transition.state.position[:, chain])
    return [*phases, Phase(f"swap_{outcome}", 4, [*marks, end], values | {"temperature": temperatures[1]})]


TEMPERING = Sampler(
    "tempering",
    take_step,
    annotate_step,
    default_step_count=4000,
    cost=StepCost(70e-6, 1.5e-6, 1, 12),
    draw_noise=draw_noise,
    default_step_size=1,
    target_acceptance_rate=0.28,
    pilot_sampler=METROPOLIS,
    can_reject=False,
    record=record_first_chain,
)
