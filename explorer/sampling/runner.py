"""Runs a sampler in blocks of steps, and replays any step from a checkpoint to annotate it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.execution import Progress
from explorer.sampling.samplers.base import Sampler, SamplerParameters, State, Transition, initialize_state
from explorer.sampling.step_annotations import Phase, Selection

# The number of steps between checkpoints. It is even, because parallel tempering alternates within a block.
BLOCK_SIZE = 100


class Checkpoint(NamedTuple):
    """Everything that determines the steps of a block."""

    state: State
    parameters: SamplerParameters
    rng_state: Mapping[str, Any]


def _iterate_transitions(
    sampler: Sampler, checkpoints: list[Checkpoint]
) -> Iterator[tuple[State, SamplerParameters, Transition, SamplerParameters]]:
    """Yield the state, parameters, transition and next parameters of every step from the last of `checkpoints` on.

    A checkpoint is appended to `checkpoints` at the end of each block.
    """
    step, adapt, rng = sampler.step, sampler.adapt, np.random.default_rng()
    state, parameters, rng.bit_generator.state = checkpoints[-1]
    while True:
        block_noise = sampler.draw_noise(rng, BLOCK_SIZE, (state.position.shape[0], state.position.shape[1]))
        for index, noise in enumerate(block_noise, (len(checkpoints) - 1) * BLOCK_SIZE):
            transition, next_parameters = step(noise, state, parameters), parameters
            if adapt and index < parameters.adaptation_step_count:
                next_parameters = adapt(parameters, transition, index)
            if (index + 1) % BLOCK_SIZE == 0:
                checkpoints.append(Checkpoint(transition.state, next_parameters, rng.bit_generator.state))
            yield state, parameters, transition, next_parameters
            state, parameters = transition.state, next_parameters


@dataclass(frozen=True, eq=False)
class Run:
    """The steps that some chains have taken.

    Attributes:
        sampler: The sampler that took them.
        parameters: Its parameters after the last step.
        state: The state after the last step.
        path: The positions in reported coordinates, as (dimension, steps + 1, chains). The first is the start.
        acceptance_rates: `Transition.acceptance_rate` as (steps, chains).
        is_divergent: Whether each transition diverged, as (steps, chains).
        divergence_positions: Where each divergence began, as (dimension, n), in the order of `is_divergent.nonzero()`.
        evaluation_counts: The density evaluations of each step.
        records: The arrays of `Sampler.record`, each stacked over the steps.
        checkpoints: The start of each block.
    """

    sampler: Sampler
    parameters: SamplerParameters
    state: State
    path: Array
    acceptance_rates: Array
    is_divergent: Array
    divergence_positions: Array
    evaluation_counts: Array
    records: tuple[Array, ...]
    checkpoints: list[Checkpoint]

    @property
    def step_count(self) -> int:
        """The number of steps of each chain."""
        return len(self.evaluation_counts)

    @property
    def chain_count(self) -> int:
        """The number of chains."""
        return int(self.path.shape[2])

    @property
    def groups(self) -> Array:
        """A label for each chain. Chains with different labels are independent."""
        return self.sampler.assign_groups(self.chain_count, len(self.path))

    @cached_property
    def has_moved(self) -> Array:
        """Whether each step changed each chain's position, as (steps, chains)."""
        return (self.path[:, 1:] != self.path[:, :-1]).any(axis=0)

    def annotate_steps(
        self, first: int, last: int, chain: int = 0, axes: tuple[int, int] = (0, 1)
    ) -> Iterator[list[Phase]]:
        """Yield the phases of each step from `first` up to `last`, counted from 0, with marks projected on `axes`."""
        if first >= last:
            return
        block_index, offset = divmod(first, BLOCK_SIZE)
        transitions = _iterate_transitions(self.sampler, self.checkpoints[: block_index + 1])
        with suppress_float_warnings():
            annotations = [
                [
                    phase.project(parameters.target, axes)
                    for phase in self.sampler.annotate(state, transition, parameters, Selection(chain, axes))
                ]
                for state, parameters, transition, _ in islice(transitions, offset, offset + last - first)
            ]
        yield from annotations


def start_run(sampler: Sampler, parameters: SamplerParameters, position: Array, rng: Generator) -> Run:
    """Return a run of no steps at `position`, in sampling coordinates. It continues from the state of `rng`."""
    with suppress_float_warnings():
        state, path = initialize_state(parameters.target, position), parameters.target.constrain(position)[:, None]
    dimension, chain_count = position.shape
    return Run(
        sampler,
        parameters,
        state,
        path,
        acceptance_rates=np.empty((0, chain_count), np.float32),
        is_divergent=np.empty((0, chain_count), bool),
        divergence_positions=np.empty((dimension, 0)),
        evaluation_counts=np.empty(0),
        records=(),
        checkpoints=[Checkpoint(state, parameters, rng.bit_generator.state)],
    )


def _resize_steps(array: Array, step_count: int) -> Array:
    resized = np.zeros((step_count, *array.shape[1:]), array.dtype)
    resized[: len(array)] = array
    return resized


def extend_run(run: Run, step_count: int, progress: Progress | None = None) -> Run:
    """Return `run` continued to `step_count` steps in all. The result does not depend on where the run was paused."""
    if step_count <= (first := run.step_count):
        return run
    sampler, target, checkpoints = run.sampler, run.parameters.target, list(run.checkpoints)
    dimension, _, chain_count = run.path.shape
    acceptance_rates, is_divergent, evaluation_counts = (
        _resize_steps(array, step_count) for array in (run.acceptance_rates, run.is_divergent, run.evaluation_counts)
    )
    path, divergence_positions = np.empty((dimension, step_count + 1, chain_count)), [run.divergence_positions]
    path[:, : first + 1] = run.path
    records = [_resize_steps(array, step_count) for array in run.records]
    # The steps since the last checkpoint are repeated, because their noise was drawn as one block.
    repeated_count = first - (len(checkpoints) - 1) * BLOCK_SIZE
    transitions = islice(_iterate_transitions(sampler, checkpoints), repeated_count, None)
    with suppress_float_warnings():
        for block_start in range(first, step_count, BLOCK_SIZE):
            indices = range(block_start, min(block_start + BLOCK_SIZE, step_count))
            positions = np.empty((dimension, len(indices), chain_count))
            for index in indices:
                if progress and index % 10 == 0:
                    progress((index - first) / (step_count - first))
                _, _, transition, parameters = next(transitions)
                state, acceptance_rates[index], evaluation_counts[index], _, diverged, divergence_position = transition
                positions[:, index - block_start] = state.position
                if diverged is not False and np.count_nonzero(diverged):
                    is_divergent[index] = diverged
                    origin = state.position if divergence_position is None else divergence_position
                    divergence_positions.append(target.constrain(origin[:, diverged]))
                if sampler.record:
                    arrays = sampler.record(transition)
                    records = records or [_resize_steps(array[None], step_count) for array in arrays]
                    for record, array in zip(records, arrays, strict=True):
                        record[index] = array
            constrained = target.constrain(positions.reshape(dimension, -1))
            path[:, indices.start + 1 : indices.stop + 1] = constrained.reshape(positions.shape)
    return Run(
        sampler,
        parameters,
        state,
        path,
        acceptance_rates,
        is_divergent,
        np.concatenate(divergence_positions, axis=1),
        evaluation_counts,
        tuple(records),
        checkpoints,
    )
