"""A Gibbs update without a closed form: an independence proposal from the conditional, tabulated in cells."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from scipy import special

from explorer.core.arrays import Array, Span
from explorer.sampling.samplers.base import State, accept_or_reject, replace_coordinate
from explorer.sampling.targets.base import Target

CELL_COUNT = 48
# The weight added to every cell, because a narrow ridge may pass between the midpoints.
_MIN_WEIGHT = 1e-3


class _LogisticPartition:
    """Cells that cover `support`, each with equal probability under a logistic distribution."""

    def __init__(self, location: float, scale: float, support: Span) -> None:
        self.location, self.scale = location, scale
        self.start, end = special.expit((np.array(support) - location) / scale)
        self.width = (end - self.start) / CELL_COUNT
        self.midpoints, self.log_jacobian = self.compute_values(np.arange(CELL_COUNT)[:, None] + 0.5)

    def compute_values(self, cells: Array) -> tuple[Array, Array]:
        """Return the values at fractional cell indices, and the log Jacobian of that map."""
        probability = self.start + self.width * cells
        return self.location + self.scale * special.logit(probability), -np.log(probability * (1 - probability))

    def find_cells(self, values: Array) -> tuple[Array, Array]:
        """Return the cell of each value, and the log Jacobian there."""
        logit = (values - self.location) / self.scale
        cells = ((special.expit(logit) - self.start) / self.width).astype(int)
        return np.minimum(cells, CELL_COUNT - 1), logit - 2 * special.log_expit(logit)


_get_partition = lru_cache(maxsize=8)(_LogisticPartition)


def update_from_table(rng: Generator, state: State, target: Target, index: int) -> tuple[State, Array]:
    """Update coordinate `index`, and return which chains accepted. The acceptance test removes the table's error."""
    partition = _get_partition(target.location[index], target.scale[index], target.support[index])
    chains = np.arange(len(state.log_density))
    log_weights = target.compute_log_density_along(state.position, index, partition.midpoints) + partition.log_jacobian
    weights = np.fmax(np.exp(log_weights - log_weights.max(axis=0)), 0) + _MIN_WEIGHT
    cumulative = weights.cumsum(axis=0)
    cell_uniform, offset, uniform = rng.random((3, len(chains)))
    new_cell = (cumulative < cell_uniform * cumulative[-1]).sum(axis=0)
    values, new_log_jacobian = partition.compute_values(new_cell + offset)
    old_cell, old_log_jacobian = partition.find_cells(state.position[index])
    log_correction = np.log(weights[old_cell, chains] / weights[new_cell, chains]) + new_log_jacobian - old_log_jacobian
    proposal = replace_coordinate(state.position, index, values)
    proposed = State(proposal, target.compute_log_density(proposal))
    new_state, info = accept_or_reject(state, proposed, np.log(uniform), log_correction)
    return new_state, info.is_accepted
