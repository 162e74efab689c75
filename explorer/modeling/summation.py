"""Sums over rows, rewritten so that constant data are summed once and not in every evaluation."""

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.modeling.graph import Node, apply_operation, multiply_matrix
from explorer.modeling.linear import compress_squares, fuse_linear_predictors


def sum_elements(node: Node) -> Node:
    """Return the sum of the elements of `node`."""
    if not node.size:
        return node
    if node.operation == "*" and node.arguments[0].is_constant and all(one.size for one in node.arguments):
        return multiply_matrix(node.arguments[0].payload[:, 0], node.arguments[1])
    return multiply_matrix(np.ones(node.size), node)


def sum_log_density(node: Node) -> Node:
    """Return the sum of the elements of `node`, through sufficient statistics where they exist."""
    graph = node.graph
    sums: dict[tuple[Node, Node], Node] = {}

    def sum_weighted(part: Node, weights: Node) -> Node:
        if (part, weights) not in sums:
            sums[part, weights] = expand_sum(part, weights)
        return sums[part, weights]

    def expand_sum(part: Node, weights: Node) -> Node:
        if not part.size:
            return float(weights.payload.sum()) * part
        match part.operation, part.arguments:
            case "+" | "-" | "negative", _:
                return apply_operation(
                    part.operation, *[sum_weighted(argument, weights) for argument in part.arguments]
                )
            case "*" | "/", (vector, scalar) if not scalar.size:
                return apply_operation(part.operation, sum_weighted(vector, weights), scalar)
            case "*", (scalar, vector) if not scalar.size:
                return scalar * sum_weighted(vector, weights)
            case "*", (constant, vector) if constant.is_constant:
                return sum_weighted(vector, weights * constant)
            case "take", (source,):
                group_weights = np.bincount(part.payload, weights.payload[:, 0], source.size)
                return sum_weighted(source, graph.make_constant(group_weights))
            case "square", (ratio,) if ratio.operation == "/" and not ratio.arguments[1].size:
                numerator, scale = ratio.arguments
                return sum_weighted(apply_operation("square", numerator), weights) / apply_operation("square", scale)
            case "square", (residual,) if compressed := compress_squares(residual, _get_vector(weights)):
                return sum_elements(apply_operation("square", compressed[0])) + compressed[1]
        return multiply_matrix(_get_vector(weights), fuse_linear_predictors(part))

    with suppress_float_warnings():
        return sum_weighted(node, graph.make_constant(np.ones(node.size))) if node.size else node


def _get_vector(constant: Node) -> Array:
    return constant.payload[:, 0]
