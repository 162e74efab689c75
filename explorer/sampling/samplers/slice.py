"""Slice sampling by stepping out and shrinkage (Neal 2003), one coordinate at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.sampling.samplers.base import (
    Sampler,
    SamplerParameters,
    State,
    StepCost,
    Transition,
    replace_coordinate,
)
from explorer.sampling.step_annotations import Mark, Phase, Role, Selection, make_arrow, make_path, make_points
from explorer.sampling.targets.base import Target

# The initial bracket width, in standard deviations.
DEFAULT_WIDTH = 2.5

_MAX_STEPS_OUT = 12
_STEP_INDICES = np.arange(_MAX_STEPS_OUT + 1.0)[:, None]
_CANDIDATES_PER_ROUND = 14
_MAX_ROUNDS = 60
_MAX_ANNOTATED_REJECTIONS = 6


class ShrinkageRound(NamedTuple):
    """Candidates, the bracket after each, and whether each was tried and rejected. All are (candidates, chains)."""

    candidate: Array
    low: Array
    high: Array
    is_rejected: Array


class SliceInfo(NamedTuple):
    """The record of the update of one coordinate. `fraction` is the slice level over the density at `start`."""

    coordinate: int
    start: Array
    end: Array
    fraction: Array
    bracket: tuple[Array, Array]
    rounds: list[ShrinkageRound]
    evaluation_count: int


def _step_out(
    state: State, target: Target, index: int, log_level: Array, width: Array, uniform: Array
) -> tuple[Array, Array]:
    """Evaluate every possible end of the bracket at once, and return the two at which stepping out would stop."""
    current = state.position[index]
    ends = (current - _MAX_STEPS_OUT * width * uniform) + width * _STEP_INDICES
    is_inside, is_above = target.compute_log_density_along(state.position, index, ends) >= log_level, ends > current
    low = np.where(is_inside | is_above, ends[0], ends).max(axis=0)
    return low, np.where(is_above & ~is_inside, ends, ends[-1]).min(axis=0)


def _shrink_bracket(
    rng: Generator, state: State, target: Target, index: int, log_level: Array, low: Array, high: Array
) -> tuple[State, list[ShrinkageRound]]:
    """Evaluate many candidates at once. One that an earlier rejection has cut off is skipped, so each is uniform."""
    current, rounds = state.position[index], []
    for _ in range(_MAX_ROUNDS):
        candidates = low + (high - low) * rng.random((_CANDIDATES_PER_ROUND, len(current)))
        log_densities = target.compute_log_density_along(state.position, index, candidates)
        is_below = candidates < current
        lows = np.maximum.accumulate(np.where(is_below, candidates, low))
        highs = np.minimum.accumulate(np.where(is_below, high, candidates))
        is_tried = (candidates == lows) | (candidates == highs)
        is_done = np.logical_or.accumulate(is_tried & (log_densities >= log_level))
        rounds.append(ShrinkageRound(candidates, lows, highs, is_tried & ~is_done))
        accepted = is_done.argmax(axis=0), np.arange(len(current))
        if np.count_nonzero(is_done[-1]) == len(current):
            return State(
                replace_coordinate(state.position, index, candidates[accepted]), log_densities[accepted]
            ), rounds
        # The bracket of a finished chain collapses to its accepted point, which the next round accepts again.
        low, high = np.where(is_done[-1], candidates[accepted], (lows[-1], highs[-1]))
    return state, rounds


def update_coordinate(
    rng: Generator, state: State, target: Target, index: int, width: Array
) -> tuple[State, SliceInfo]:
    """Take one slice step along coordinate `index`, stepping out by `width`."""
    chain_count = len(state.log_density)
    fraction, uniform = 1 - rng.random((2, chain_count))
    log_level = state.log_density + np.log(fraction)
    low, high = _step_out(state, target, index, log_level, width, uniform)
    new_state, rounds = _shrink_bracket(rng, state, target, index, log_level, low, high)
    # The evaluations that the sequential algorithm would have made.
    count = round(((high - low) / width).sum()) + 2 * chain_count
    count += sum(np.count_nonzero(shrinkage.is_rejected) for shrinkage in rounds)
    return new_state, SliceInfo(index, state.position, new_state.position, fraction, (low, high), rounds, count)


def take_step(rng: Generator, state: State, parameters: SamplerParameters) -> Transition:
    """Take a slice step along each coordinate that the metric does not freeze."""
    infos = []
    for index, width in enumerate(parameters.proposal_scale):
        if width[0] > 0:
            state, info = update_coordinate(rng, state, parameters.target, index, width)
            infos.append(info)
    return Transition(state, 1.0, sum(info.evaluation_count for info in infos), infos)


def _make_bracket(role: Role, low: Array, high: Array) -> list[Mark]:
    return [make_path(role, low, high), make_points("guide", low, high)]


def annotate_coordinate(info: SliceInfo, target: Target, chain: int) -> list[Phase]:
    """Explain the bracket, the rejected candidates and the accepted point of one coordinate."""
    start, end, index = info.start[:, chain], info.end[:, chain], info.coordinate
    low, high = (replace_coordinate(start, index, bound[chain]) for bound in info.bracket)
    values = {"name": target.parameter_names[index], "fraction": info.fraction[chain]}
    phases = [Phase("bracket", 2, _make_bracket("proposal", low, high), values)]
    *columns, is_rejected = (np.concatenate(rounds)[:, chain] for rounds in zip(*info.rounds, strict=True))
    rejections: list[Mark] = []
    for row in np.transpose(columns)[is_rejected]:
        candidate, low, high = (replace_coordinate(start, index, value) for value in row)
        if len(rejections) < _MAX_ANNOTATED_REJECTIONS:
            rejections = [*rejections, make_points("rejected", candidate)]
            phases.append(Phase("shrink", 3, [*_make_bracket("proposal", low, high), *rejections]))
    move = [make_arrow("accepted", start, end), make_points("accepted", end)]
    return [*phases, Phase("inside", 4, [*_make_bracket("guide", low, high), *rejections, *move], values)]


def annotate_other_coordinates(updated: Sequence[int], transition: Transition, selection: Selection) -> list[Phase]:
    """Return one phase for the `updated` coordinates that are not on show, if there are any."""
    if not (count := len(set(updated) - set(selection.axes))):
        return []
    end = make_points("accepted", transition.state.position[:, selection.chain])
    return [Phase("other_coordinates", 1, [end], {"count": count})]


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the update of each coordinate on show."""
    infos: list[SliceInfo] = transition.info
    phases = [
        phase
        for info in infos
        if info.coordinate in selection.axes
        for phase in annotate_coordinate(info, parameters.target, selection.chain)
    ]
    return phases + annotate_other_coordinates([info.coordinate for info in infos], transition, selection)


SLICE = Sampler(
    "slice",
    take_step,
    annotate_step,
    default_step_count=1200,
    cost=StepCost(200e-6, 2e-6, 4.4, 60),
    default_step_size=DEFAULT_WIDTH,
    can_reject=False,
)
