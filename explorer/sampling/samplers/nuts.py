"""The No-U-Turn sampler (Hoffman and Gelman 2014), with multinomial sampling of the trajectory (Betancourt 2017)."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.sampling.metric import Metric
from explorer.sampling.samplers.base import Sampler, SamplerParameters, State, StepCost, Transition
from explorer.sampling.samplers.hmc import HMC
from explorer.sampling.samplers.leapfrog import (
    DIVERGENCE_THRESHOLD,
    Trajectory,
    draw_momentum,
    integrate_leapfrog,
    jitter_step_size,
    make_momentum_arrow,
)
from explorer.sampling.step_annotations import Mark, Phase, Selection, make_path, make_points


class Tree(NamedTuple):
    """The doublings of all chains. Doubling d adds the states from 2^d up to 2^(d+1). Flags are (doublings, chains).

    A chain is integrated along with the others after its own tree has ended, and those states are ignored.
    """

    trajectory: Trajectory
    was_growing: Array
    is_kept: Array
    is_growing: Array


class NutsInfo(NamedTuple):
    """The record of one NUTS step.

    Attributes:
        tree: The doublings.
        ends: Before each doubling, the position, outward momentum and gradient of both ends, the newest end first.
        switches_end: For each doubling and chain, whether it extends the other end than the previous doubling did.
    """

    tree: Tree
    ends: list[Array]
    switches_end: Array

    def get_subtree_origin(self, depth: int) -> Array:
        """Return the position that doubling `depth` was integrated from."""
        return np.where(self.switches_end[depth], self.ends[depth][1, 0], self.ends[depth][0, 0])


class _TreeLayout(NamedTuple):
    """The indices of a tree's states.

    Attributes:
        sizes: The size of each doubling, which is also the index of its first state.
        firsts: The first state of each nested subtree.
        lasts: The last state of each nested subtree.
        offsets: The index in `firsts` of the first subtree of each doubling.
    """

    sizes: Array
    firsts: Array
    lasts: Array
    offsets: Array


@cache
def _build_layout(doubling_count: int) -> _TreeLayout:
    sizes = 2 ** np.arange(doubling_count)
    subtrees = [
        (first, first + 2**level - 1)
        for depth, size in enumerate(sizes)
        for level in range(min(depth, 1), depth + 1)
        for first in range(size, 2 * size, 2**level)
    ]
    firsts, lasts = np.transpose(subtrees)
    return _TreeLayout(sizes, firsts, lasts, np.searchsorted(np.maximum.accumulate(firsts), sizes))


def _is_turning(span: Array, first_momentum: Array, last_momentum: Array) -> Array:
    return np.minimum(np.vecdot(span, first_momentum, axis=1), np.vecdot(span, last_momentum, axis=1)) < 0


def _build_tree(trajectory: Trajectory, ends: Array, metric: Metric) -> Tree:
    """Find where each tree ends: at a U-turn, or before a doubling that diverges or has a U-turn inside it."""
    sizes, firsts, lasts, offsets = _build_layout(len(ends))
    position, momentum = trajectory.position, trajectory.momentum
    spans = metric.whiten(position.take(lasts, 0) - position.take(firsts, 0))
    is_subtree_turning = _is_turning(spans, momentum.take(firsts, 0), momentum.take(lasts, 0))
    # One state outside the support invalidates the whole doubling, as it would from any other start in the tree.
    is_state_invalid = ~(trajectory.energy_error < DIVERGENCE_THRESHOLD)
    is_invalid = np.logical_or.reduceat(is_subtree_turning, offsets) | np.logical_or.reduceat(is_state_invalid, sizes)
    is_turning = _is_turning(metric.whiten(ends[:, 0, 0] - ends[:, 1, 0]), ends[:, 0, 1], -ends[:, 1, 1])
    is_growing = ~np.logical_or.accumulate(is_invalid | is_turning)
    was_growing = np.ones_like(is_growing)
    was_growing[1:] = is_growing[:-1]
    return Tree(trajectory, was_growing, was_growing & ~is_invalid, is_growing)


def _sample_state(rng: Generator, tree: Tree, weights: Array, sizes: Array) -> State:
    """Choose a state by biased progressive sampling of the doublings, and by weight within a doubling."""
    switch_uniform, state_uniform = rng.random((2, *tree.is_kept.shape))
    cumulative, doubling_weights = weights.cumsum(axis=0), np.add.reduceat(weights, sizes)
    is_taken = tree.is_kept & (switch_uniform * cumulative.take(sizes - 1, 0) < doubling_weights)
    thresholds = cumulative.take(2 * sizes - 1, 0) - state_uniform * doubling_weights
    chosen = (cumulative >= np.where(is_taken, thresholds, 0).max(axis=0)).argmax(axis=0)
    chains, trajectory = np.arange(len(chosen)), tree.trajectory
    return State(
        trajectory.position[chosen, :, chains].T,
        trajectory.log_density[chosen, chains],
        trajectory.gradient[chosen, :, chains].T,
    )


def _expand_trajectory(rng: Generator, state: State, parameters: SamplerParameters) -> NutsInfo:
    """Double every chain's trajectory until all trees have ended or reached the maximum depth."""
    states, jittered = [draw_momentum(rng, state, parameters)], jitter_step_size(rng, parameters)
    position, momentum, gradient, _ = states[0]
    ends = [np.array([[position, momentum, gradient], [position, -momentum, gradient]])]
    switches_end = rng.random((parameters.max_tree_depth, len(state.log_density))) < 0.5
    # The U-turn check costs several leapfrog steps and can be made late, so it waits until all trees may have ended.
    min_checked_size = min(max(parameters.expected_integration_steps, 8), 32, 2**parameters.max_tree_depth)
    for switches in switches_end:
        ends.append(new_ends := np.where(switches, ends[-1][::-1], ends[-1]))
        states += integrate_leapfrog(jittered, new_ends[0], len(states))
        new_ends[0] = states[-1][:3]
        if len(states) >= min_checked_size:
            tree = _build_tree(Trajectory.from_states(states), np.array(ends[1:]), parameters.metric)
            # A short step only serves to leave a region of high curvature, and would take long to make a U-turn.
            if jittered is not parameters or not np.count_nonzero(tree.is_growing[-1]):
                break
    return NutsInfo(tree, ends, switches_end)


def _locate_divergences(info: NutsInfo) -> Array:
    previous_positions = info.tree.trajectory.position[:-1].copy()
    for depth in range(len(info.tree.is_kept)):
        previous_positions[2**depth - 1] = info.get_subtree_origin(depth)
    return info.tree.trajectory.locate_instability(previous_positions)


def take_step(rng: Generator, state: State, parameters: SamplerParameters) -> Transition:
    """Build a trajectory for each chain by doubling, and move to one of its states."""
    info = _expand_trajectory(rng, state, parameters)
    tree, trajectory = info.tree, info.tree.trajectory
    sizes = _build_layout(len(tree.is_kept)).sizes
    weights = np.fmax(np.exp(np.minimum(-trajectory.energy_error, 600)), 0)
    is_counted, leapfrog_counts = tree.was_growing.repeat(sizes, axis=0), sizes @ tree.was_growing
    is_divergent = (trajectory.is_divergent[1:] & is_counted).any(axis=0)
    return Transition(
        _sample_state(rng, tree, weights, sizes),
        np.minimum(weights[1:], 1).sum(axis=0, where=is_counted) / leapfrog_counts,
        leapfrog_counts.sum() * (1 + len(state.position)),
        info,
        is_divergent,
        _locate_divergences(info) if np.count_nonzero(is_divergent) else None,
    )


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the momentum, each doubling, the reason for stopping and the chosen state."""
    info: NutsInfo = transition.info
    tree, chain = info.tree, selection.chain
    arrow = make_momentum_arrow(parameters, state.position[:, chain], tree.trajectory.momentum[0, :, chain])
    phases = [Phase("momentum", 1, [arrow])]
    marks: list[Mark] = []
    for depth in range(np.count_nonzero(tree.was_growing[:, chain])):
        origin = info.get_subtree_origin(depth)[:, chain]
        positions = tree.trajectory.position[2**depth : 2 ** (depth + 1), :, chain]
        code = "backward" if info.switches_end[: depth + 1, chain].sum() % 2 else "forward"
        dots = make_points("guide", *positions)
        phases.append(
            Phase(code, 2, [*marks, make_path("proposal", origin, *positions), dots], {"steps": len(positions)})
        )
        marks = [*marks, make_path("guide" if tree.is_kept[depth, chain] else "rejected", origin, *positions), dots]
    stop_code = "longest" if tree.is_growing[-1, chain] else "u_turn"
    if transition.is_divergent[chain]:
        stop_code = "divergent"
    chosen = make_points("accepted", transition.state.position[:, chain])
    return [*phases, Phase(stop_code, 3, marks), Phase("chosen", 4, [*marks, chosen])]


NUTS = Sampler(
    "nuts",
    take_step,
    annotate_step,
    default_step_count=1000,
    cost=StepCost(45e-6, 5e-7, 1, 3),
    default_step_size=0.3,
    target_acceptance_rate=0.8,
    pilot_sampler=HMC,
    uses_gradient=True,
    uses_leapfrog=True,
    can_reject=False,
)
