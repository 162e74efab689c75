"""Gibbs sampling. One step is a sweep through the target's conditional updates."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, Real
from explorer.sampling.samplers.base import (
    Sampler,
    SamplerParameters,
    State,
    StepCost,
    Transition,
    initialize_state,
    replace_coordinate,
)
from explorer.sampling.samplers.slice import (
    DEFAULT_WIDTH,
    SliceInfo,
    annotate_coordinate,
    annotate_other_coordinates,
    update_coordinate,
)
from explorer.sampling.samplers.tabulated import CELL_COUNT, update_from_table
from explorer.sampling.step_annotations import Mark, Phase, Selection, make_arrow, make_path, make_points
from explorer.sampling.targets.base import ConditionalUpdate, Target

# The height of a drawn conditional density, as a fraction of the view.
_PROFILE_HEIGHT = 0.16


class UpdateInfo(NamedTuple):
    """The record of one conditional update. A "slice" update has one entry of `slices` for each coordinate."""

    update: ConditionalUpdate
    start: Array
    end: Array
    acceptance_rate: Real
    evaluation_count: int
    slices: tuple[SliceInfo, ...] = ()


def _draw_exact(rng: Generator, position: Array, update: ConditionalUpdate) -> UpdateInfo:
    assert update.draw is not None
    end = replace_coordinate(position, list(update.indices), update.draw(rng, position))
    return UpdateInfo(update, position, end, 1.0, position.shape[1])


def apply_update(
    rng: Generator, state: State, parameters: SamplerParameters, update: ConditionalUpdate
) -> tuple[State, UpdateInfo]:
    """Apply one conditional update to every chain."""
    target, start = parameters.target, state.position
    if update.method == "exact":
        info = _draw_exact(rng, start, update)
        return initialize_state(target, info.end), info
    if update.method == "table":
        accepted_count: Real = 0
        for index in update.indices:
            state, is_accepted = update_from_table(rng, state, target, index)
            accepted_count = accepted_count + is_accepted
        evaluation_count = len(update.indices) * start.shape[1] * (CELL_COUNT + 1)
        return state, UpdateInfo(update, start, state.position, accepted_count / len(update.indices), evaluation_count)
    slices = []
    for index in update.indices:
        width = DEFAULT_WIDTH * parameters.metric.marginal_scale[index]
        state, slice_info = update_coordinate(rng, state, target, index, width)
        slices.append(slice_info)
    evaluation_count = sum(slice_info.evaluation_count for slice_info in slices)
    return state, UpdateInfo(update, start, state.position, 1.0, evaluation_count, tuple(slices))


def take_step(rng: Generator, state: State, parameters: SamplerParameters) -> Transition:
    """Apply each conditional update in order."""
    target, infos = parameters.target, []
    for is_exact, updates in groupby(target.conditional_updates, lambda update: update.method == "exact"):
        position = state.position
        for update in updates:
            if is_exact:
                infos.append(_draw_exact(rng, position, update))
                position = infos[-1].end
            else:
                state, info = apply_update(rng, state, parameters, update)
                infos.append(info)
        # An exact draw does not need the log density, so it is computed once for consecutive draws.
        if is_exact:
            state = initialize_state(target, position)
    acceptance_rate = sum(info.acceptance_rate for info in infos) / len(infos)
    return Transition(state, acceptance_rate, sum(info.evaluation_count for info in infos), infos)


def _make_profile_marks(target: Target, start: Array, axis: int, other_axis: int) -> list[Mark]:
    """Return the line along which coordinate `axis` moves, and its conditional density drawn on that line."""

    def compute_log_conditional(values: Array) -> Array:
        return target.compute_log_density_along(start[:, None], axis, values[:, None])[:, 0]

    values, spacing = np.linspace(*target.view[axis], 200, retstep=True)
    log_density = compute_log_conditional(values)
    if len(visible := values[log_density > log_density.max() - 7]):
        values = np.linspace(visible[0] - spacing, visible[-1] + spacing, 60)
        log_density = compute_log_conditional(values)
    low, high = target.view[other_axis]
    height = _PROFILE_HEIGHT * (high - low if start[other_axis] < low + 0.8 * (high - low) else low - high)
    outline = np.repeat(start[:, None], len(values) + 2, axis=1)
    outline[axis] = np.pad(values, 1, "edge")
    outline[other_axis] += height * np.pad(np.nan_to_num(np.exp(log_density - log_density.max())), 1)
    line = make_path("guide", *(replace_coordinate(start, axis, end) for end in target.view[axis]))
    return [line, Mark("region", "proposal", outline)]


def _annotate_coordinate(info: UpdateInfo, target: Target, selection: Selection, axis: int) -> list[Phase]:
    """Explain the update of the coordinate `axis`, which is on show."""
    chain, axis_number = selection.chain, selection.axes.index(axis)
    other_axis, line = selection.axes[1 - axis_number], 1 + 2 * axis_number
    if info.slices:
        phases = annotate_coordinate(info.slices[info.update.indices.index(axis)], target, chain)
        return [replace(phases[0], line=line), *(replace(phase, line=line + 1) for phase in phases[1:])]
    start, end = info.start[:, chain], info.end[:, chain]
    reported_start, reported_end = target.constrain(np.column_stack([start, end])).T
    names = target.parameter_names
    values = {
        "name": names[axis],
        "other": names[other_axis],
        "held": reported_start[other_axis],
        "value": reported_end[axis],
    }
    profile, is_exact = _make_profile_marks(target, start, axis, other_axis), info.update.method == "exact"
    move = [make_arrow("accepted", start, end), make_points("accepted", end)]
    return [
        Phase("conditional" if is_exact else "conditional_table", line, profile, values),
        Phase("drawn" if is_exact or start[axis] != end[axis] else "table_rejected", line + 1, profile + move, values),
    ]


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the update of each coordinate on show, keeping the previous move in view."""
    infos: list[UpdateInfo] = transition.info
    phases: list[Phase] = []
    for info in infos:
        for axis in (index for index in info.update.indices if index in selection.axes):
            previous_move = phases[-1].marks[-2:] if phases else []
            phases += [
                replace(phase, marks=previous_move + phase.marks)
                for phase in _annotate_coordinate(info, parameters.target, selection, axis)
            ]
    updated = [index for info in infos for index in info.update.indices]
    return phases + annotate_other_coordinates(updated, transition, selection)


GIBBS = Sampler(
    "gibbs", take_step, annotate_step, default_step_count=1500, cost=StepCost(150e-6, 2e-6, 4, 98), can_reject=False
)
