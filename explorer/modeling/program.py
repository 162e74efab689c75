"""The evaluation of an expression graph, as a flat list of NumPy calls."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from explorer.core.arrays import Array
from explorer.modeling.graph import Node, list_ancestors
from explorer.modeling.operations import ELEMENTWISE_FUNCTIONS

# Columns are evaluated in blocks of about this many elements, which bounds the memory of intermediate values.
_BLOCK_CELLS = 1_000_000
# NumPy broadcasts slowly over a short last axis, so narrower blocks are split into single columns.
_MIN_BLOCK_WIDTH = 12
# A fixed model of the cost of evaluation, so that work budgets do not depend on the clock.
_SECONDS_PER_CALL = 1.2e-6
_SECONDS_PER_CELL = 1.5e-9
_RELATIVE_COSTS = {
    "^": 8, "exp": 3, "log": 3, "log1p": 5, "sin": 8, "cos": 8, "expit": 5, "log_expit": 9, "logaddexp": 10,
    "xlogy": 7, "limited_gammaln": 15, "digamma": 15, "where": 2,
}  # fmt: skip


def _make_concatenation(node: Node) -> Callable[..., Array]:
    slices = [slice(*ends) for ends in pairwise(accumulate((one.size or 1 for one in node.arguments), initial=0))]

    def concatenate_values(column_count: int, *values: Array) -> Array:
        result = np.empty((node.size, column_count))
        for rows, value in zip(slices, values, strict=True):
            result[rows] = value
        return result

    return concatenate_values


def _get_function(node: Node) -> Callable[..., Any]:
    match node.operation:
        case "take":
            return methodcaller("take", node.payload, 0)
        case "part":
            return itemgetter(node.payload)
        case "matmul":
            return node.payload.dot
        case "concatenate":
            return _make_concatenation(node)
    return ELEMENTWISE_FUNCTIONS[node.operation]


def _count_work(node: Node) -> float:
    if node.operation == "matmul":
        return node.size + node.payload.size * (0.15 if isinstance(node.payload, np.ndarray) else 1)
    return (node.size or 1) * _RELATIVE_COSTS.get(node.operation, 1)


class Program:
    """Computes `outputs` from the rows of one array, which holds the elements of `inputs` in order.

    Attributes:
        call_seconds: The estimated fixed cost of one call.
        column_seconds: The estimated cost of each column.
    """

    def __init__(self, inputs: Sequence[Node], outputs: Sequence[Node]) -> None:
        nodes = list_ancestors(outputs)
        # Register 0 holds the number of columns, and register 1 the input array.
        registers = {node: index for index, node in enumerate(nodes, 2)}
        starts = dict(zip(inputs, accumulate((node.size or 1 for node in inputs), initial=0), strict=False))
        self._initial_registers = [None, None, *(node.payload if node.is_constant else None for node in nodes)]
        self._instructions: list[tuple[Callable[..., Any], int, int, int | list[int] | None]] = []
        variables = [node for node in nodes if not node.is_constant]
        for node in variables:
            sources = [registers[argument] for argument in node.arguments]
            if node.operation == "input":
                rows = slice(starts[node], starts[node] + node.size) if node.size else starts[node]
                self._instructions.append((itemgetter(rows), registers[node], 1, None))
            elif node.operation == "concatenate":
                self._instructions.append((_get_function(node), registers[node], 0, sources))
            else:
                others = None if len(sources) == 1 else sources[1] if len(sources) == 2 else sources[1:]
                self._instructions.append((_get_function(node), registers[node], sources[0], others))
        self._outputs = [(registers[node], node.is_constant, node.size) for node in outputs]
        width = _BLOCK_CELLS // (1 + sum(node.size or 1 for node in variables))
        self._block_width = width if width >= _MIN_BLOCK_WIDTH else 1
        self.call_seconds = _SECONDS_PER_CALL * (len(variables) + 5)
        self.column_seconds = _SECONDS_PER_CELL * (1 + sum(map(_count_work, variables)))

    def __call__(self, values: Array) -> list[Array]:
        """Return each output as (columns,) or (size, columns). Call it with NumPy's warnings suppressed."""
        column_count, width = values.shape[1], self._block_width
        if column_count > width:
            blocks = [self(values[:, start : start + width]) for start in range(0, column_count, width)]
            return [np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True)]
        registers: list[Any] = self._initial_registers.copy()
        registers[:2] = column_count, values
        for function, target, first, others in self._instructions:
            if others is None:
                registers[target] = function(registers[first])
            elif isinstance(others, int):
                registers[target] = function(registers[first], registers[others])
            else:
                registers[target] = function(registers[first], *[registers[other] for other in others])
        return [
            np.broadcast_to(registers[index], (size, column_count) if size else column_count)
            if is_constant
            else registers[index]
            for index, is_constant, size in self._outputs
        ]
