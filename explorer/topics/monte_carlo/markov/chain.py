"""A Markov chain on a few states. Row i of its matrix holds the probabilities of moving from state i."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csgraph

from explorer.core.arrays import Array

# After 2 to this power steps, even a chain with transition probabilities of 1e-30 has converged.
_SQUARING_COUNT = 128


def _solve_stationary(matrix: Array) -> Array:
    """Apply the elimination of Grassmann, Taksar and Heyman, which never subtracts and so loses no digits."""
    reduced = matrix.copy()
    for last in range(len(reduced) - 1, 0, -1):
        reduced[:last, last] /= reduced[last, :last].sum()
        reduced[:last, :last] += np.outer(reduced[:last, last], reduced[last, :last])
    probabilities = np.ones(len(reduced))
    for state in range(1, len(reduced)):
        probabilities[state] = probabilities[:state] @ reduced[:state, state]
        probabilities[: state + 1] /= probabilities[: state + 1].sum()
    return probabilities


def _compute_period(matrix: Array) -> int:
    depths = csgraph.shortest_path(matrix > 0, unweighted=True, indices=0).astype(int)
    start, end = np.nonzero(matrix)
    return int(np.gcd.reduce(depths[start] + 1 - depths[end]))


@dataclass(frozen=True, eq=False)
class MarkovChain:
    """The chain with the transition matrix `matrix`."""

    matrix: Array

    @cached_property
    def closed_classes(self) -> list[Array]:
        """The states of each communicating class that the chain never leaves."""
        labels = csgraph.connected_components(self.matrix > 0, connection="strong")[1]
        masks = (labels == label for label in dict.fromkeys(labels))
        return [np.flatnonzero(mask) for mask in masks if not self.matrix[mask][:, ~mask].any()]

    @property
    def is_irreducible(self) -> bool:
        """Whether every state can be reached from every other."""
        return len(self.closed_classes[0]) == len(self.matrix)

    @cached_property
    def class_distributions(self) -> Array:
        """The stationary distribution of each closed class. Every stationary distribution is a mixture of these."""
        rows = np.zeros((len(self.closed_classes), len(self.matrix)))
        for row, states in zip(rows, self.closed_classes, strict=True):
            row[states] = _solve_stationary(self.matrix[np.ix_(states, states)])
        return rows

    @property
    def stationary(self) -> Array | None:
        """The stationary distribution, or None if it is not unique."""
        return self.class_distributions[0] if len(self.class_distributions) == 1 else None

    @property
    def flows(self) -> Array:
        """The probability flows πᵢ·Pᵢⱼ, with equal weight on each closed class."""
        return self.class_distributions.mean(axis=0)[:, None] * self.matrix

    @property
    def is_reversible(self) -> bool:
        """Whether the flows satisfy detailed balance."""
        return bool(np.allclose(self.flows, self.flows.T, rtol=1e-5, atol=0))

    @cached_property
    def period(self) -> int:
        """The least common multiple of the periods of the closed classes."""
        return math.lcm(*(_compute_period(self.matrix[np.ix_(states, states)]) for states in self.closed_classes))

    def converges_from(self, start: int) -> bool:
        """Return whether the distribution has a limit. That of a periodic chain may, from a transient `start`."""
        power = self.matrix
        for _ in range(_SQUARING_COUNT):
            power = power @ power
            power /= power.sum(axis=1, keepdims=True)
        return bool(np.allclose(power[start] @ self.matrix, power[start], rtol=0, atol=1e-9))

    def compute_distributions(self, start: int, step_count: int) -> Array:
        """Return the distribution of the state after each number of steps from 0 to `step_count`."""
        rows = np.zeros((step_count + 1, len(self.matrix)))
        rows[0, start] = 1
        for step in range(step_count):
            rows[step + 1] = rows[step] @ self.matrix
        return rows

    def simulate_paths(self, start: int, step_count: int, path_count: int, seed: int) -> Array:
        """Return the states of independent copies of the chain, as (steps + 1, paths)."""
        cumulative, paths = self.matrix.cumsum(axis=1), np.full((step_count + 1, path_count), start)
        for step, uniforms in enumerate(np.random.default_rng(seed).random((step_count, path_count, 1))):
            paths[step + 1] = (cumulative[paths[step]] <= uniforms * cumulative[paths[step], -1:]).sum(axis=1)
        return paths


def build_metropolis_matrix(proposal: Array, target: Array) -> Array:
    """Return the Metropolis–Hastings matrix for the `proposal` matrix. Rejected moves stay on the diagonal."""
    flows = target[:, None] * proposal
    moves = np.minimum(flows, flows.T) / target[:, None]
    np.fill_diagonal(moves, 0)
    stay_probabilities = 1 - moves.sum(axis=1)
    return moves + np.diag(np.where(stay_probabilities > 1e-14, stay_probabilities, 0))
