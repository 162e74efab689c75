"""Gibbs updates of discrete parameters, by evaluating the log density at their possible values."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.errors import InputError, truncate_text
from explorer.modeling.limits import MAX_DISCRETE_VALUES
from explorer.modeling.model import Model
from explorer.modeling.program import Program
from explorer.modeling.tokens import build_line_error

# Maps positions to their log densities.
type LogDensity = Callable[[Array], Array]

WINDOW_SIZE = 32
_MAX_BOUND_PARENTS = 10
_MAX_BLOCK_CELLS = 2_000_000


def find_discrete_ranges(model: Model) -> dict[str, range]:
    """Return the possible values of each discrete parameter. Raise InputError unless they are few enough.

    A bound may depend on other discrete parameters; it is evaluated at the ends of their ranges.
    """
    ranges: dict[str, range] = {}
    for parameter in (one for one in model.parameters if one.law.is_discrete):
        bounds = [bound for bound in parameter.law.get_bounds(parameter.node) if bound]
        parents, name = sorted(bounds[0].inputs | bounds[1].inputs), truncate_text(parameter.name)
        reason = InputError("model_discrete_parameter", name=name)
        if ranges.keys() >= set(parents) and len(parents) <= _MAX_BOUND_PARENTS:
            corners = np.array(list(product(*((ranges[parent][0], ranges[parent][-1]) for parent in parents))), float).T
            with suppress_float_warnings():
                low, high = Program([model.variables[parent].node for parent in parents], bounds)(corners)
            if 0 <= high.max() - low.min() < MAX_DISCRETE_VALUES and max(high.max(), -low.min()) < 2**53:
                ranges[parameter.name] = range(int(low.min()), int(high.max()) + 1)
                continue
            reason = InputError("model_discrete_range", name=name, limit=f"{MAX_DISCRETE_VALUES:,}")
        raise build_line_error(model.source.key, parameter.statement.line, reason)
    return ranges


def tile_position(position: Array, indices: list[int], values: Array) -> Array:
    """Return m copies of all chains side by side, with (len(indices), m, 1 or chains) `values` at `indices`."""
    points = np.repeat(position[:, None], values.shape[1], axis=1)
    points[indices] = values
    return points.reshape(len(points), -1)


def evaluate_candidates(log_density: LogDensity, position: Array, indices: list[int], values: Array) -> Array:
    """Return the log density of each candidate in `values`, which is as in `tile_position`, as (m, chains)."""
    count = max(_MAX_BLOCK_CELLS // position.size, 1)
    blocks = (
        tile_position(position, indices, values[:, start : start + count]) for start in range(0, values.shape[1], count)
    )
    return np.concatenate([log_density(block) for block in blocks]).reshape(values.shape[1], -1)


def accumulate_weights(log_weights: Array) -> Array:
    """Return the cumulative probabilities of each column of `log_weights`."""
    cumulative = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
    return cumulative / cumulative[-1]


def draw_indices(rng: Generator, cumulative: Array, chain_count: int) -> Array:
    """Draw a row for each chain from cumulative probabilities, which have one column or one for each chain."""
    uniforms = rng.random(chain_count)
    if cumulative.shape[1] == 1:
        return np.minimum(np.searchsorted(cumulative[:, 0], uniforms), len(cumulative) - 1)
    return (cumulative < uniforms).sum(axis=0)


def list_strides(value_count: int) -> list[int]:
    """Return the spacing of the candidates of each window of `draw_in_windows`, the widest first."""
    strides = [max(value_count // WINDOW_SIZE, 1)]
    while strides[-1] > 1:
        strides.append(max(strides[-1] // (WINDOW_SIZE // 2), 1))
    return strides


def draw_in_windows(log_density: LogDensity, rng: Generator, position: Array, index: int, values: range) -> Array:
    """Draw coordinate `index` from its conditional restricted to evenly spaced windows, from coarse to fine.

    A window is placed uniformly around the current value, so each draw leaves the conditional unchanged.
    """
    position, chains = position.copy(), np.arange(position.shape[1])
    for stride in list_strides(len(values)):
        offsets = np.arange(WINDOW_SIZE)[:, None] - rng.integers(WINDOW_SIZE, size=len(chains))
        candidates = position[index] + stride * offsets
        cumulative = accumulate_weights(evaluate_candidates(log_density, position, [index], candidates[None]))
        position[index] = candidates[draw_indices(rng, cumulative, len(chains)), chains]
    return position[index]
