"""The sampler interface, and the Metropolis–Hastings acceptance rule that most samplers share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, Real
from explorer.sampling.metric import Metric
from explorer.sampling.step_annotations import Mark, Phase, Role, Selection, make_arrow, make_points
from explorer.sampling.targets.base import Target

# The dimension and the chain count.
type Shape = tuple[int, int]


class State(NamedTuple):
    """The state of all chains. A step never mutates it, so that any step can be replayed.

    Attributes:
        position: An array of shape (dimension, chains).
        log_density: The log density at `position`.
        gradient: The cached gradient at `position`, or None.
        auxiliary: Any other variables that the sampler carries between steps.
    """

    position: Array
    log_density: Array
    gradient: Array | None = None
    auxiliary: Any = None


class Transition(NamedTuple):
    """The outcome of one step of all chains.

    Attributes:
        state: The new state.
        acceptance_rate: For each chain, an unbiased estimate of its acceptance probability.
        evaluation_count: The density evaluations that all chains needed; a gradient counts one for each coordinate.
        info: The sampler's own record of the step, from which it builds annotations.
        is_divergent: For each chain, whether its trajectory diverged.
        divergence_position: For each chain, where the divergence began. None if no chain diverged.
    """

    state: State
    acceptance_rate: Real
    evaluation_count: float
    info: Any
    is_divergent: Real = False
    divergence_position: Array | None = None


@dataclass(frozen=True, eq=False)
class SamplerParameters:
    """The target and the settings of a sampler.

    Attributes:
        target: The density in the coordinates that the sampler moves in.
        metric: The shape of a step.
        step_size: The length of a step in whitened coordinates: one number, or one for each chain.
        adaptation_step_count: How many initial steps are followed by a call of `Sampler.adapt`.
        adaptation_state: The immutable state of that function.
        is_step_jittered: Whether HMC and NUTS sometimes take a much shorter step, to leave regions of high curvature.
        integration_time: The mean length of an HMC trajectory in whitened coordinates. None derives it from the target.
        max_integration_steps: The limit on the mean number of leapfrog steps of HMC.
        max_tree_depth: The limit on the number of doublings of NUTS.
    """

    target: Target
    metric: Metric
    step_size: Real
    adaptation_step_count: int = 0
    adaptation_state: Any = None
    is_step_jittered: bool = False
    integration_time: float | None = None
    max_integration_steps: int = 40
    max_tree_depth: int = 7

    @cached_property
    def proposal_scale(self) -> Array:
        """The standard deviation of one step along each coordinate, as (dimension, 1) or (dimension, chains)."""
        return self.step_size * self.metric.marginal_scale

    @property
    def proposal_factor(self) -> Array:
        """A square root of the covariance of one step, for a scalar step size."""
        return self.step_size * self.metric.dense_factor

    @cached_property
    def expected_integration_steps(self) -> float:
        """How many leapfrog steps make up the integration time."""
        time = self.integration_time or 1.8 * self.metric.whiten(self.target.scale[:, None]).max()
        return float(time / (np.median(self.step_size) if np.ndim(self.step_size) else self.step_size))

    @cached_property
    def with_short_step(self) -> Self:
        """A copy with a sixth of the step size."""
        return replace(self, step_size=self.step_size / 6)

    def scale_step(self, direction: Array) -> Array:
        """Map a whitened vector to a displacement of the position, times the step size."""
        if self.metric.is_diagonal:
            return self.proposal_scale * direction
        return self.step_size * (self.metric.factor @ direction)

    def scale_gradient(self, gradient: Array) -> Array:
        """Map a gradient to whitened coordinates, times the step size."""
        if self.metric.is_diagonal:
            return self.proposal_scale * gradient
        return self.step_size * (self.metric.factor.T @ gradient)


class StepCost(NamedTuple):
    """The nominal cost of one step, or of one leapfrog step: the sampler's own time, and its use of the target."""

    fixed_seconds: float
    seconds_per_chain: float
    call_count: float
    points_per_chain: float


def repeat_generator(rng: Generator, step_count: int, shape: Shape) -> Iterable[Generator]:
    """Return the generator itself as the noise of each step, for samplers that draw as they go."""
    return repeat(rng, step_count)


def draw_gaussian_noise(rng: Generator, step_count: int, shape: Shape) -> Iterable[tuple[Array, Array]]:
    """Return, for each step, standard normal noise and the log of a uniform number for each chain."""
    return zip(rng.standard_normal((step_count, *shape)), np.log(rng.random((step_count, shape[1]))), strict=True)


def assign_own_groups(chain_count: int, dimension: int) -> Array:
    """Put each chain in a group of its own."""
    return np.arange(chain_count)


@dataclass(frozen=True)
class Sampler:
    """A Markov kernel with its defaults.

    Attributes:
        name: Its value of the link key `sampler`.
        step: Takes the noise of one step, the state and the parameters, and advances all chains.
        annotate: Explains a transition from a state, for one chain.
        default_step_count: The length of a default run on an easy target.
        cost: The nominal cost of a step in two dimensions.
        draw_noise: Returns the noise of many steps. Drawing in bulk saves a fifth of the time of a cheap step.
        default_chain_count: The number of chains in a default run.
        min_chain_count: The fewest chains that it can run in two dimensions.
        default_step_size: The step size before tuning, or None if it has no step size.
        target_acceptance_rate: If set, a pilot run tunes the step size to this rate.
        pilot_sampler: A cheaper sampler that replaces it in the pilot run.
        uses_gradient: Whether it follows the gradient, and so works in unconstrained coordinates by default.
        uses_leapfrog: Whether `cost` is that of one leapfrog step.
        can_reject: Whether a step is one proposal, whose rejection repeats the state.
        adapt: Returns new parameters after the transition with a given index, during warm-up.
        assign_groups: Labels the chains so that those with different labels are independent.
        record: Returns the arrays of a transition that the run keeps for display.
    """

    name: str
    step: Callable[[Any, State, SamplerParameters], Transition]
    annotate: Callable[[State, Transition, SamplerParameters, Selection], list[Phase]]
    default_step_count: int
    cost: StepCost
    draw_noise: Callable[[Generator, int, Shape], Iterable[Any]] = repeat_generator
    default_chain_count: int = 8
    min_chain_count: int = 1
    default_step_size: float | None = None
    target_acceptance_rate: float | None = None
    pilot_sampler: Sampler | None = None
    uses_gradient: bool = False
    uses_leapfrog: bool = False
    can_reject: bool = True
    adapt: Callable[[SamplerParameters, Transition, int], SamplerParameters] | None = None
    assign_groups: Callable[[int, int], Array] = assign_own_groups
    record: Callable[[Transition], tuple[Array, ...]] | None = None


def initialize_state(target: Target, position: Array) -> State:
    """Return the state at `position`, which is in the sampling coordinates of `target`."""
    return State(position, target.compute_log_density(position))


def get_gradient(state: State, target: Target) -> Array:
    """Return the gradient at `state`, computing it if it is not cached."""
    return target.compute_log_density_and_gradient(state.position)[1] if state.gradient is None else state.gradient


def replace_coordinate(position: Array, index: int | list[int], values: Real) -> Array:
    """Return a copy of `position` with `values` at `index`."""
    updated = position.copy()
    updated[index] = values
    return updated


class AcceptanceInfo(NamedTuple):
    """The record of a Metropolis–Hastings test."""

    proposal: Array
    log_ratio: Array
    log_uniform: Array
    is_accepted: Array


def evaluate_acceptance(proposal: Array, log_ratio: Array, log_uniform: Array) -> AcceptanceInfo:
    """Apply the Metropolis–Hastings rule. A NaN ratio rejects."""
    return AcceptanceInfo(proposal, log_ratio, log_uniform, log_uniform < log_ratio)


def accept_or_reject(
    state: State, proposed: State, log_uniform: Array, log_correction: Real = None
) -> tuple[State, AcceptanceInfo]:
    """Move the chains whose proposals pass the test, and repeat the state of the others.

    `log_correction` is added to the log density ratio. If `proposed` has a gradient, `state` must have one too.
    """
    log_ratio = proposed.log_density - state.log_density
    if log_correction is not None:
        log_ratio += log_correction
    info = evaluate_acceptance(proposed.position, log_ratio, log_uniform)
    is_accepted, gradient = info.is_accepted, None
    if proposed.gradient is not None and state.gradient is not None:
        gradient = np.where(is_accepted, proposed.gradient, state.gradient)
    position = np.where(is_accepted, proposed.position, state.position)
    return State(position, np.where(is_accepted, proposed.log_density, state.log_density), gradient), info


def get_acceptance_values(log_ratio: float, log_uniform: float) -> dict[str, float | str]:
    """Return the `ratio` and the `uniform` number of one test, for a sentence."""
    ratio = np.exp(np.clip(np.nan_to_num(log_ratio, nan=-np.inf), -800, 700))
    return {"ratio": float(ratio), "uniform": float(np.exp(log_uniform))}


def annotate_acceptance(
    start: Array, info: AcceptanceInfo, chain: int, line: int, background: list[Mark]
) -> list[Phase]:
    """Return the phase of the ratio, on `line` of the pseudocode, and that of the outcome, on the next line."""
    proposal = info.proposal[:, chain]
    values = get_acceptance_values(info.log_ratio[chain], info.log_uniform[chain])
    outcome: Role = "accepted" if info.is_accepted[chain] else "rejected"
    ratio_code = "ratio_up" if info.log_ratio[chain] >= 0 else "ratio_down"
    outcome_marks = [make_arrow(outcome, start, proposal), make_points(outcome, proposal)]
    return [
        Phase(ratio_code, line, [*background, make_points("proposal", proposal)], values),
        Phase(outcome, line + 1, [*background, *outcome_marks], values),
    ]
