"""Reverse-mode differentiation. The gradient is itself a graph, so it is simplified and evaluated like any other."""

from collections.abc import Sequence

import numpy as np

from explorer.modeling.graph import Node, apply_operation, broadcast_node, get_part, list_ancestors, multiply_matrix
from explorer.modeling.linear import make_matrix
from explorer.modeling.operations import COMPARISON_FUNCTIONS
from explorer.modeling.summation import sum_elements


def _differentiate_unary(node: Node, adjoint: Node) -> Node:
    (x,) = node.arguments
    match node.operation:
        case "negative":
            return -adjoint
        case "square":
            return (2 * adjoint) * x
        case "sqrt":
            return (0.5 * adjoint) / node
        case "exp":
            return adjoint * node
        case "log":
            return adjoint / x
        case "log1p":
            return adjoint / (1 + x)
        case "abs":
            return adjoint * apply_operation("sign", x)
        case "sin":
            return adjoint * apply_operation("cos", x)
        case "cos":
            return -adjoint * apply_operation("sin", x)
        case "expit":
            return adjoint * (node * (1 - node))
        case "log_expit":
            return adjoint * (1 - apply_operation("exp", node))
        case "limited_gammaln":
            return adjoint * apply_operation("digamma", x)
    raise ValueError(f"The operation {node.operation} has no derivative.")


def _differentiate_binary(node: Node, adjoint: Node, position: int) -> Node:
    left, right = node.arguments
    match node.operation, position:
        case ("+", _) | ("-", 0):
            return adjoint
        case "-", 1:
            return -adjoint
        case "*", _:
            return adjoint * node.arguments[1 - position]
        case "/", 0:
            return adjoint / right
        case "/", 1:
            return -((adjoint / right) * node)
        case "^", 0:
            return adjoint * right * apply_operation("^", left, right - 1)
        case "^", 1:
            return adjoint * apply_operation("xlogy", node, left)
        case "min" | "max", _:
            is_left = apply_operation("<=" if node.operation == "min" else ">=", left, right)
            return adjoint * (1 - is_left if position else is_left)
        case "logaddexp", _:
            return adjoint * apply_operation("exp", node.arguments[position] - node)
        case "xlogy", 0:
            return adjoint * apply_operation("log", right)
        case "xlogy", 1:
            # The offset avoids 0 / 0 where the factor is 0.
            return adjoint * left / (right + apply_operation("==", left, 0.0))
    raise ValueError(f"The operation {node.operation} has no derivative.")


def _propagate_adjoint(node: Node, adjoint: Node, position: int) -> Node:
    """Return the contribution of `node` to the adjoint of its argument at `position`, with that argument's size."""
    argument, graph = node.arguments[position], node.graph
    match node.operation:
        case "take" if node.size:
            shape = (argument.size, node.size)
            return multiply_matrix(make_matrix(np.ones(node.size), node.payload, np.arange(node.size), shape), adjoint)
        case "take":
            return graph.make_constant(np.arange(argument.size) == node.payload) * adjoint
        case "matmul":
            return (
                multiply_matrix(node.payload.T, adjoint) if node.size else graph.make_constant(node.payload) * adjoint
            )
        case "concatenate":
            return get_part(adjoint, sum(one.size or 1 for one in node.arguments[:position]), argument.size)
        case "where":
            contribution = apply_operation(
                "where", node.arguments[0], *((adjoint, 0.0) if position == 1 else (0.0, adjoint))
            )
        case _ if len(node.arguments) == 1:
            contribution = _differentiate_unary(node, adjoint)
        case _:
            contribution = _differentiate_binary(node, adjoint, position)
    if argument.size:
        return contribution
    if contribution.operation == "negative":
        return -sum_elements(contribution.arguments[0])
    return sum_elements(contribution)


def build_gradient(output: Node, inputs: Sequence[Node]) -> list[Node]:
    """Return the gradient of the scalar `output` with respect to each of `inputs`."""
    names, zero = {node.payload for node in inputs}, output.graph.make_constant(0.0)
    adjoints = {output: output.graph.make_constant(1.0)}
    for node in reversed(list_ancestors([output])):
        if node not in adjoints or node.operation in COMPARISON_FUNCTIONS:
            continue
        for position, argument in enumerate(node.arguments):
            if not names.isdisjoint(argument.inputs) and (node.operation, position) != ("where", 0):
                contribution = _propagate_adjoint(node, adjoints[node], position)
                adjoints[argument] = adjoints.get(argument, zero) + contribution
    return [adjoints.get(node) or broadcast_node(zero, node.size) for node in inputs]
