"""Expression graphs. Equal subexpressions are one node, and operations on constants are evaluated at once.

A value has one column for each chain: it is (chains,) for a scalar node, whose `size` is 0, and otherwise
(size, chains). A constant is a 0-d array or (size, 1).
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Array, Real, suppress_float_warnings
from explorer.core.errors import InputError
from explorer.modeling.limits import MAX_CELLS, MAX_NODES
from explorer.modeling.operations import ELEMENTWISE_FUNCTIONS

type Operand = Node | float


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """An operation on `arguments`.

    Attributes:
        payload: A constant's value, an input's name, or the indices, slice or matrix of a structural operation.
        inputs: The names of the inputs that the node depends on.
        index: Its position in order of creation, which is a topological order.
    """

    graph: Graph
    operation: str
    arguments: tuple[Node, ...]
    size: int
    payload: Any
    inputs: frozenset[str]
    depth: int
    index: int

    @property
    def is_constant(self) -> bool:
        """Whether the node's value is its payload."""
        return self.operation == "constant"

    def is_number(self, number: float) -> bool:
        """Return whether the node is the scalar constant `number`."""
        return self.operation == "constant" and not self.size and bool(self.payload == number)

    def __add__(self, other: Operand) -> Node:
        return apply_operation("+", self, other)

    def __radd__(self, other: float) -> Node:
        return apply_operation("+", other, self)

    def __sub__(self, other: Operand) -> Node:
        return apply_operation("-", self, other)

    def __rsub__(self, other: float) -> Node:
        return apply_operation("-", other, self)

    def __mul__(self, other: Operand) -> Node:
        return apply_operation("*", self, other)

    def __rmul__(self, other: float) -> Node:
        return apply_operation("*", other, self)

    def __truediv__(self, other: Operand) -> Node:
        return apply_operation("/", self, other)

    def __rtruediv__(self, other: float) -> Node:
        return apply_operation("/", other, self)

    def __neg__(self) -> Node:
        return apply_operation("negative", self)


class Graph:
    """Creates nodes, and refuses to grow past MAX_NODES or MAX_CELLS."""

    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        self._cell_count = 0

    def make_node(
        self, operation: str, arguments: tuple[Node, ...], size: int, payload: Any = None, payload_key: Hashable = None
    ) -> Node:
        """Return the one node with this operation, these arguments and this `payload_key`, without simplifying it."""
        key = (operation, arguments, size, payload_key)
        if (node := self._nodes.get(key)) is None:
            self._cell_count += max(size, getattr(payload, "size", 0))
            if len(self._nodes) > MAX_NODES or self._cell_count > MAX_CELLS:
                raise InputError("model_too_large")
            inputs = frozenset([payload] if operation == "input" else ()).union(*[one.inputs for one in arguments])
            depth = 1 + max([argument.depth for argument in arguments], default=0)
            node = self._nodes[key] = Node(self, operation, arguments, size, payload, inputs, depth, len(self._nodes))
        return node

    def make_constant(self, value: Real) -> Node:
        """Return the node of a number, or of a vector."""
        array = np.asarray(value, float)
        content = array.tobytes()
        # The payload shares the memory of the key.
        payload = np.frombuffer(content).reshape((-1, 1) if array.ndim else ())
        return self.make_node("constant", (), array.size if array.ndim else 0, payload, content)

    def make_input(self, name: str, size: int) -> Node:
        """Return the node whose value is supplied under `name`."""
        return self.make_node("input", (), size, name, name)


def _simplify_product(left: Node, right: Node) -> Node | None:
    if right.is_constant:
        return right * left
    if left.is_number(1):
        return right
    if left.is_number(-1):
        return -right
    if left.is_constant and left.size and right.size and (left.payload == left.payload[0]).all():
        return float(left.payload[0, 0]) * right
    if left.is_constant and right.operation == "*" and right.arguments[0].is_constant:
        return (left * right.arguments[0]) * right.arguments[1]
    if left.is_constant and right.operation == "negative":
        return -left * right.arguments[0]
    return apply_operation("square", left) if left is right else None


def _simplify_logarithm(argument: Node) -> Node | None:
    match argument.operation, argument.arguments:
        case "exp", (exponent,):
            return exponent
        case "expit", (log_odds,):
            return apply_operation("log_expit", log_odds)
        case "sqrt", (radicand,):
            return 0.5 * apply_operation("log", radicand)
        case "-", (one, probability) if one.is_number(1) and probability.operation == "expit":
            return apply_operation("log_expit", -probability.arguments[0])
    return None


def _simplify_operation(operation: str, arguments: tuple[Node, ...]) -> Node | None:
    """Return a cheaper or more accurate node of the same value and size, or None."""
    match operation, arguments:
        case "*", (left, right):
            return _simplify_product(left, right)
        case "+" | "-", (left, right) if right.is_number(0):
            return left
        case "+" | "-", (left, right) if left.is_number(0):
            return right if operation == "+" else -right
        case "+" | "-", (left, right) if right.operation == "negative":
            return apply_operation("-" if operation == "+" else "+", left, right.arguments[0])
        case "/" | "^", (left, right) if right.is_number(1):
            return left
        case "^", (base, exponent) if exponent.is_number(2) or exponent.is_number(0.5):
            return apply_operation("square" if exponent.is_number(2) else "sqrt", base)
        case "negative", (argument,) if argument.operation == "negative":
            return argument.arguments[0]
        case "log", (argument,):
            return _simplify_logarithm(argument)
        case "xlogy", (factor, argument):
            if _simplify_logarithm(argument) or (factor.is_constant and factor.payload.all()):
                return factor * apply_operation("log", argument)
            return factor if factor.is_number(0) and not argument.size else None
        case "where", (condition, first, second) if condition.is_constant and not condition.size:
            chosen = first if condition.payload else second
            return chosen if chosen.size == max(first.size, second.size) else None
    return None


def apply_operation(operation: str, *operands: Operand) -> Node:
    """Return the node of an elementwise operation. At least one operand must be a node."""
    graph = next(operand.graph for operand in operands if isinstance(operand, Node))
    arguments = tuple([one if isinstance(one, Node) else graph.make_constant(one) for one in operands])
    sizes = {argument.size for argument in arguments} - {0}
    if len(sizes) > 1:
        raise ValueError(f"The arguments of {operation} have the sizes {sorted(sizes)}.")
    if all(argument.is_constant for argument in arguments):
        with suppress_float_warnings():
            return graph.make_constant(ELEMENTWISE_FUNCTIONS[operation](*[one.payload for one in arguments]))
    return _simplify_operation(operation, arguments) or graph.make_node(operation, arguments, max(sizes, default=0))


def take_elements(node: Node, indices: Array | int) -> Node:
    """Return the elements of `node` at `indices`, as a scalar if that is one integer. A scalar stays as it is."""
    indices = np.asarray(indices, np.intp)
    if not node.size or (indices.ndim and np.array_equal(indices, np.arange(node.size))):
        return node
    if node.is_constant:
        return node.graph.make_constant(node.payload[indices, 0])
    if node.operation == "take":
        return take_elements(node.arguments[0], node.payload[indices])
    return node.graph.make_node("take", (node,), indices.size if indices.ndim else 0, indices, indices.tobytes())


def multiply_matrix(matrix: Any, node: Node) -> Node:
    """Return `matrix @ node` for a dense or sparse matrix. A vector in place of the matrix gives a scalar."""
    size = matrix.shape[0] if matrix.ndim == 2 else 0
    if node.is_constant:
        return node.graph.make_constant(matrix @ node.payload[:, 0])
    return node.graph.make_node("matmul", (node,), size, matrix, id(matrix) if size else matrix.tobytes())


def concatenate_nodes(nodes: Sequence[Node]) -> Node:
    """Return the vector of all elements of `nodes`."""
    if len(nodes) == 1 and nodes[0].size:
        return nodes[0]
    return nodes[0].graph.make_node("concatenate", tuple(nodes), sum(node.size or 1 for node in nodes))


def get_part(node: Node, start: int, size: int) -> Node:
    """Return `size` elements of `node` from `start`, or for a size of 0 that element as a scalar."""
    selection = slice(start, start + size) if size else start
    if node.is_constant:
        return node.graph.make_constant(node.payload[selection, 0])
    return node.graph.make_node("part", (node,), size, selection, start)


def broadcast_node(node: Node, size: int) -> Node:
    """Return `node` with the size `size`, repeating it if it is a scalar."""
    return node if node.size == size else node.graph.make_constant(np.ones(size)) * node


def list_ancestors(outputs: Iterable[Node]) -> list[Node]:
    """Return `outputs` and every node that they depend on, in topological order."""
    found = set(outputs)
    stack = list(found)
    while stack:
        for argument in stack.pop().arguments:
            if argument not in found:
                found.add(argument)
                stack.append(argument)
    return sorted(found, key=lambda node: node.index)


def take_at_leaves(node: Node, indices: Array | int) -> Node:
    """Return `take_elements(node, indices)`, with the indexing applied to inputs and constants only."""
    mapped: dict[Node, Node] = {}
    for part in list_ancestors([node]):
        if part.size and part.operation in ELEMENTWISE_FUNCTIONS:
            mapped[part] = apply_operation(part.operation, *[mapped[argument] for argument in part.arguments])
        else:
            mapped[part] = take_elements(part, indices)
    return mapped[node]


def copy_node(node: Node, graph: Graph, copies: dict[Node, Node]) -> Node:
    """Rebuild a model's `node` in `graph`. `copies` holds the replacement of each input, and gains the new copies."""
    for part in list_ancestors([node]):
        if part in copies:
            continue
        arguments = [copies[argument] for argument in part.arguments]
        if part.is_constant:
            copies[part] = graph.make_constant(part.payload)
        else:
            is_take = part.operation == "take"
            copies[part] = (
                take_elements(arguments[0], part.payload) if is_take else apply_operation(part.operation, *arguments)
            )
    return copies[node]
