"""Leave-one-out cross-validation by Pareto-smoothed importance sampling, from arviz-stats."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from arviz_stats.base import array_stats

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.execution import Progress
from explorer.modeling.graph import Node, broadcast_node, concatenate_nodes, take_at_leaves
from explorer.modeling.model import Model, RandomVariable
from explorer.modeling.simulation import Draws, evaluate_nodes, iterate_blocks, thin_draws

# Above this, the importance weights of an observation are unreliable.
MAX_PARETO_K = 0.7
# Smoothing costs half a millisecond for each observation. It is applied to this many, those whose log likelihood
# varies most; the weights of the others are nearly constant, so that smoothing would not change them.
MAX_SMOOTHED_COUNT = 1500
_DRAW_COUNT_RANGE = 400, 4000
_MAX_CELLS = 60_000_000
_MIN_DRAW_COUNT = 100


@dataclass(frozen=True, eq=False)
class Loo:
    """The leave-one-out log predictive density of each observation, and the effective number of parameters."""

    pointwise: Array
    parameter_count: float
    pareto_k: Array

    @property
    def elpd(self) -> float:
        """The expected log pointwise predictive density."""
        return float(self.pointwise.sum())

    @property
    def max_pareto_k(self) -> float:
        """The largest Pareto shape of the importance weights, or NaN if the weights are all constant."""
        return float(np.fmax.reduce(self.pareto_k))


def compute_standard_error(pointwise: Array) -> float:
    """Return the standard error of the sum of `pointwise`."""
    return float(np.sqrt(len(pointwise) * pointwise.var()))


def sort_observations(model: Model) -> list[RandomVariable]:
    """Return the observed variables in an order that depends only on their values, so that two models agree on it."""
    return sorted(model.observations, key=lambda variable: variable.node.payload.tobytes())


def _build_log_likelihood(variable: RandomVariable) -> Node:
    return broadcast_node(variable.law.build_log_density(variable.node), variable.size)


def _evaluate_selection(model: Model, indices: Array, draws: Draws, draw_count: int) -> Array:
    """Return the log likelihood of the observations at the sorted `indices`, as (observations, draws)."""
    nodes, start = [], 0
    for variable in sort_observations(model):
        own = indices[(indices >= start) & (indices < start + (variable.size or 1))] - start
        start += variable.size or 1
        if len(own):
            law = variable.law.map_arguments(partial(take_at_leaves, indices=own))
            value = take_at_leaves(variable.node, own)
            nodes.append(broadcast_node(law.build_log_density(value), value.size))
    return np.concatenate(evaluate_nodes(model, nodes, draws, draw_count))


def compute_loo(model: Model, draws: Draws, draw_count: int, progress: Progress | None = None) -> Loo | None:
    """Return PSIS-LOO from the posterior `draws`, or None if the model has no observations or too few draws."""
    if not model.observations or draw_count < _MIN_DRAW_COUNT:
        return None
    with suppress_float_warnings():
        node = concatenate_nodes([_build_log_likelihood(variable) for variable in sort_observations(model)])
        draws, draw_count = thin_draws(draws, draw_count, int(np.clip(_MAX_CELLS // node.size, *_DRAW_COUNT_RANGE)))
        # The sums of the likelihood and of its reciprocal, relative to the first draw.
        reference, sums = np.empty(0), np.zeros((2, node.size))
        for index, (block, count) in enumerate(iterate_blocks(draws, draw_count, node.size)):
            (values,) = evaluate_nodes(model, [node], block, count)
            reference = reference if index else values[:, 0]
            ratios = np.exp(values - reference[:, None])
            sums += ratios.sum(axis=1), (1 / ratios).sum(axis=1)
            if progress:
                progress(min(index * count / draw_count, 1) / 2)
        pointwise, penalties = reference - np.log(sums[1] / draw_count), np.log(sums / draw_count).sum(axis=0)
        indices = np.sort(np.argsort(-np.nan_to_num(penalties, nan=np.inf))[:MAX_SMOOTHED_COUNT])
        pareto_k = np.full(node.size, np.nan)
        for index, values in zip(indices.tolist(), _evaluate_selection(model, indices, draws, draw_count), strict=True):
            if progress and index % 100 == 0:
                progress(0.5 + index / node.size / 2)
            # A Pareto distribution cannot be fitted to a tail of equal weights, as a discrete parameter gives.
            tail = np.sort(values)[: min(draw_count // 5, int(3 * np.sqrt(draw_count)))]
            if np.isfinite(values).all() and len(np.unique(tail)) > 4 and np.ptp(tail) > 1e-9:
                pointwise[index], pareto_k[index], penalties[index] = array_stats.loo(values[None])
    return Loo(pointwise, float(penalties.sum()), pareto_k)
