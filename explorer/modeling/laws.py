"""A law is the right side of a `~`: a family with its argument nodes, or a mixture of two laws."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, Span
from explorer.modeling.families import Family, is_in_domain
from explorer.modeling.graph import Node, apply_operation, list_ancestors
from explorer.modeling.operations import COMPARISON_FUNCTIONS

type Law = FamilyLaw | MixtureLaw

_NONNEGATIVE: Span = (0.0, np.inf)


def _combine_ranges(node: Node, ranges: Sequence[Span]) -> Span:
    match node.operation, ranges:
        case "constant", _:
            return float(node.payload.min()), float(node.payload.max())
        case "exp" | "square" | "sqrt" | "abs", _:
            return _NONNEGATIVE
        case operation, _ if operation == "expit" or operation in COMPARISON_FUNCTIONS:
            return 0.0, 1.0
        case "take", [source]:
            return source
        case "+", [left, right]:
            return left[0] + right[0], left[1] + right[1]
        case "-", [left, right]:
            return left[0] - right[1], left[1] - right[0]
        case "*", [left, right] if min(left[0], right[0]) >= 0:
            return left[0] * right[0], left[1] * right[1]
        case "/" | "^", [left, right] if left[0] >= 0 and (node.operation == "^" or right[0] >= 0):
            return _NONNEGATIVE
        case "where", [_, first, second]:
            return min(first[0], second[0]), max(first[1], second[1])
    return -np.inf, np.inf


def find_range(node: Node) -> Span:
    """Return bounds that hold for every value of the inputs, by interval arithmetic. A NaN bound proves nothing."""
    ranges: dict[Node, Span] = {}
    for part in list_ancestors([node]):
        ranges[part] = _combine_ranges(part, [ranges[argument] for argument in part.arguments])
    return ranges[node]


def _list_bound_conditions(value: Node, low: Node | None, high: Node | None) -> list[Node]:
    """Return the indicators of low <= value <= high, except those that always hold."""
    smallest, largest = find_range(value)
    conditions = []
    if low and not smallest >= find_range(low)[1]:
        conditions.append(apply_operation(">=", value, low))
    if high and not largest <= find_range(high)[0]:
        conditions.append(apply_operation("<=", value, high))
    return [condition for condition in conditions if not (condition.is_constant and condition.payload.all())]


def _apply_conditions(conditions: Sequence[Node], log_density: Node) -> Node:
    """Return `log_density`, or minus infinity where one of `conditions` is 0."""
    return sum((apply_operation("where", condition, 0.0, -np.inf) for condition in conditions), log_density)


def build_sign_check(node: Node) -> Node:
    """Return a term of a log density that is minus infinity where `node` is negative, and otherwise 0."""
    zero = node.graph.make_constant(0.0)
    return _apply_conditions(_list_bound_conditions(node, zero, None), zero)


@dataclass(frozen=True, eq=False)
class FamilyLaw:
    """A family with its arguments."""

    family: Family
    arguments: tuple[Node, ...]

    @property
    def is_discrete(self) -> bool:
        """Whether its values are integers."""
        return self.family.is_discrete

    @property
    def is_proper(self) -> bool:
        """Whether its density has a finite integral."""
        return self.family.make_distribution is not None

    def map_arguments(self, transform: Callable[[Node], Node]) -> FamilyLaw:
        """Return the law with `transform` applied to each argument."""
        return FamilyLaw(self.family, tuple(map(transform, self.arguments)))

    def get_bounds(self, value: Node) -> tuple[Node | None, Node | None]:
        """Return the bounds of the support, as nodes in the graph of `value`."""
        low, high = (
            bound if bound is None or isinstance(bound, Node) else value.graph.make_constant(bound)
            for bound in self.family.get_bounds(*self.arguments)
        )
        return low, high

    def list_support_conditions(self, value: Node) -> list[Node]:
        """Return the indicators that are all 1 where `value` is within the bounds."""
        return _list_bound_conditions(value, *self.get_bounds(value))

    def build_log_density(self, value: Node, *, checks_support: bool = True, checks_arguments: bool = True) -> Node:
        """Return the log density of `value`. It is minus infinity where an enabled check fails."""
        conditions = self.list_support_conditions(value) if checks_support else []
        zero, one = value.graph.make_constant(0.0), value.graph.make_constant(1.0)
        if checks_arguments:
            for argument, domain in zip(self.arguments, self.family.domains.values(), strict=True):
                if domain not in ("real", "integer"):
                    conditions += _list_bound_conditions(argument, zero, one if domain == "probability" else None)
        return _apply_conditions(conditions, self.family.build_log_density(value, *self.arguments))

    def draw(self, rng: Generator, values: Iterator[Array], shape: tuple[int, ...]) -> Array:
        """Return draws, taking the arguments' values from `values`. Invalid arguments give NaN."""
        family = self.family
        arguments = [np.broadcast_to(next(values), shape) for _ in self.arguments]
        if family.make_distribution is None:
            return np.full(shape, np.nan)
        checks = [is_in_domain(*pair) for pair in zip(arguments, family.domains.values(), strict=True)]
        is_valid = reduce(np.logical_and, checks + [arguments[i] <= arguments[j] for i, j in family.ordered_pairs])
        if not is_valid.all():
            arguments = [np.where(is_valid, argument, 1.0) for argument in arguments]
        if family.draw:
            return np.where(is_valid, family.draw(rng, *arguments), np.nan)
        return np.where(is_valid, family.make_distribution(*arguments).draw(rng.random(shape)), np.nan)


@dataclass(frozen=True, eq=False)
class MixtureLaw:
    """`first` with probability `weight`, and otherwise `second`. Its methods are those of FamilyLaw."""

    weight: Node
    first: Law
    second: Law
    is_proper = True

    @property
    def arguments(self) -> tuple[Node, ...]:
        """The weight, then the arguments of each component."""
        return self.weight, *self.first.arguments, *self.second.arguments

    @property
    def is_discrete(self) -> bool:
        """Whether its values are integers."""
        return self.first.is_discrete

    def map_arguments(self, transform: Callable[[Node], Node]) -> MixtureLaw:
        """Return the law with `transform` applied to each argument."""
        first, second = (law.map_arguments(transform) for law in (self.first, self.second))
        return MixtureLaw(transform(self.weight), first, second)

    def get_bounds(self, value: Node) -> tuple[Node | None, Node | None]:
        """Return the bounds of the union of the components' supports."""
        (low1, high1), (low2, high2) = self.first.get_bounds(value), self.second.get_bounds(value)
        return low1 and low2 and apply_operation("min", low1, low2), high1 and high2 and apply_operation(
            "max", high1, high2
        )

    def list_support_conditions(self, value: Node) -> list[Node]:
        """Return the indicators that are all 1 where `value` is within the bounds of a component."""
        conditions = [law.list_support_conditions(value) for law in (self.first, self.second)]
        return [apply_operation("max", *(reduce(Node.__mul__, one) for one in conditions))] if all(conditions) else []

    def build_log_density(self, value: Node, *, checks_support: bool = True, checks_arguments: bool = True) -> Node:
        """Return the log density of `value`. The support of each component is always checked."""
        terms = []
        for weight, law in ((self.weight, self.first), (1 - self.weight, self.second)):
            conditions, safe_value = law.list_support_conditions(value), value
            for condition in conditions:
                # Outside its support, a component's formula and gradient may be NaN.
                safe_value = apply_operation("where", condition, safe_value, 0.0 if law.is_discrete else 0.5)
            log_density = law.build_log_density(safe_value, checks_support=False, checks_arguments=checks_arguments)
            terms.append(_apply_conditions(conditions, apply_operation("log", weight) + log_density))
        return apply_operation("logaddexp", *terms)

    def draw(self, rng: Generator, values: Iterator[Array], shape: tuple[int, ...]) -> Array:
        """Return draws, taking the arguments' values from `values`. Invalid arguments give NaN."""
        weight = next(values)
        draws = np.where(
            rng.random(shape) < weight, *[law.draw(rng, values, shape) for law in (self.first, self.second)]
        )
        return np.where(is_in_domain(weight, "probability"), draws, np.nan)


def list_components(law: Law) -> list[FamilyLaw]:
    """Return the components of a mixture, or else `law` itself."""
    return [law] if isinstance(law, FamilyLaw) else list_components(law.first) + list_components(law.second)
