"""The estimate that each group's own data give, from which partial pooling shrinks it."""

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.modeling.autodiff import build_gradient
from explorer.modeling.graph import Graph, broadcast_node, copy_node, take_at_leaves, take_elements
from explorer.modeling.laws import find_range
from explorer.modeling.model import Model, Variable
from explorer.modeling.program import Program
from explorer.modeling.simulation import Draws
from explorer.modeling.summation import sum_log_density

# The search covers this many times the range of the draws on each side.
_SEARCH_WIDTH = 20
_BISECTION_COUNT = 50


def _find_limits(variable: Variable) -> tuple[float, float]:
    if not variable.law:
        return find_range(variable.node)
    low, high = variable.law.get_bounds(variable.node)
    return find_range(low)[0] if low else -np.inf, find_range(high)[1] if high else np.inf


def compute_raw_estimates(model: Model, variable: Variable, draws: Draws) -> Array:
    """Return each group's maximum-likelihood value, with the other parameters at their posterior medians.

    It is NaN where the likelihood has no maximum, or does not depend on the group directly.
    """
    assert variable.groups
    graph, codes = Graph(), variable.groups.codes
    value = graph.make_input("value", variable.size)
    copies = {}
    for parameter in model.parameters:
        medians = np.quantile(draws[parameter.name], 0.5, axis=1, method="inverted_cdf")
        copies[parameter.node] = graph.make_constant(medians if parameter.size else medians[0])
    copies |= {variable.node: value, take_at_leaves(variable.node, codes): take_elements(value, codes)}
    with suppress_float_warnings():
        log_likelihood = graph.make_constant(0.0)
        for observation in model.observations:
            law = observation.law.map_arguments(lambda node: copy_node(node, graph, copies))
            log_density = law.build_log_density(copy_node(observation.node, graph, copies))
            log_likelihood += sum_log_density(broadcast_node(log_density, observation.size))
        program = Program([value], build_gradient(log_likelihood, [value]))
        smallest, largest = draws[variable.name].min(), draws[variable.name].max()
        margin, limits = _SEARCH_WIDTH * (largest - smallest), _find_limits(variable)
        start, end = np.fmax(smallest - margin, limits[0]), np.fmin(largest + margin, limits[1])
        low, high = np.full((variable.size, 1), start), np.full((variable.size, 1), end)
        has_slope = program(draws[variable.name][:, :1])[0] != 0
        is_unbounded = (program(low)[0] <= 0) & (start != limits[0]) | (program(high)[0] >= 0) & (end != limits[1])
        for _ in range(_BISECTION_COUNT):
            middle = (low + high) / 2
            is_rising = program(middle)[0] >= 0
            low, high = np.where(is_rising, middle, low), np.where(is_rising, high, middle)
    return np.where(has_slope & ~is_unbounded, (low + high) / 2, np.nan)[:, 0]
