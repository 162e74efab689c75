"""Finds a parameter's full conditional by collecting the terms of the log density that contain it.

If those terms are a linear combination of the sufficient statistics of a known family on the parameter's support,
the conditional belongs to that family, and the coefficients give its arguments.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

import numpy as np

from explorer.modeling.families import FAMILIES
from explorer.modeling.graph import Node, apply_operation, broadcast_node, list_ancestors, multiply_matrix
from explorer.modeling.laws import FamilyLaw
from explorer.modeling.linear import make_matrix
from explorer.modeling.model import Model, RandomVariable
from explorer.modeling.summation import sum_log_density

# A power of the parameter θ, or log θ, or log(1 − θ).
type Statistic = float | Literal["log", "log1m"]
# The coefficient of each statistic. No coefficient depends on the parameter.
type Expansion = dict[Statistic, Node]
type ConditionalFamily = Literal["normal", "gamma", "inverse-gamma", "beta", "discrete"]

_MAX_TERM_COUNT = 6


class _NotConjugateError(Exception):
    """The log density has a term that is not a known statistic of the parameter."""


@dataclass(frozen=True, eq=False)
class Conditional:
    """A full conditional. `law` is its closed form in terms of the other parameters, unless it is "discrete".

    `contributions` holds what each factor, by its variable's name, adds to the coefficients of the statistics.
    """

    family: ConditionalFamily
    law: FamilyLaw | None = None
    contributions: Mapping[str, Expansion] = frozendict()


def _add_expansions(first: Expansion, second: Expansion) -> Expansion:
    total = first | {key: first[key] + value if key in first else value for key, value in second.items()}
    return {key: value for key, value in total.items() if not (value.is_constant and not value.payload.any())}


def _multiply_expansions(first: Expansion, second: Expansion) -> Expansion:
    product: Expansion = {}
    for left, left_value in first.items():
        for right, right_value in second.items():
            if isinstance(left, str) or isinstance(right, str):
                if 0 not in (left, right):
                    raise _NotConjugateError
                key = left or right
            else:
                key = left + right
            product = _add_expansions(product, {key: left_value * right_value})
    if len(product) > _MAX_TERM_COUNT:
        raise _NotConjugateError
    return product


class _Expander:
    """Expands nodes in the statistics of `base`, which is the parameter or one indexing of it."""

    def __init__(self, name: str, base: Node) -> None:
        self.name, self.base, self.one = name, base, base.graph.make_constant(1.0)
        self.expansions: dict[tuple[Node, Statistic], Expansion] = {}

    def expand_node(self, node: Node, statistic: Statistic = 1) -> Expansion:
        """Return the expansion of a power or a logarithm of `node`."""
        if (node, statistic) not in self.expansions:
            self.expansions[node, statistic] = self._expand_uncached(node, statistic)
        return self.expansions[node, statistic]

    def _expand_uncached(self, node: Node, statistic: Statistic) -> Expansion:
        if self.name not in node.inputs:
            return {
                0: apply_operation("log", node) if isinstance(statistic, str) else apply_operation("^", node, statistic)
            }
        if node is self.base:
            return {statistic: self.one}
        if node.operation == "where" and self.name not in node.arguments[0].inputs:
            condition, *branches = node.arguments
            first, second = (self.expand_node(branch, statistic) for branch in branches)
            return {
                key: apply_operation("where", condition, first.get(key, 0.0), second.get(key, 0.0))
                for key in first | second
            }
        return self._expand_logarithm(node) if isinstance(statistic, str) else self._expand_power(node, statistic)

    def _scale_expansion(self, expansion: Expansion, factor: float | Node) -> Expansion:
        return {key: value * factor for key, value in expansion.items()}

    def _expand_power(self, node: Node, power: float) -> Expansion:
        match node.operation, node.arguments:
            case "*" | "/", (left, right):
                right_power = power if node.operation == "*" else -power
                return _multiply_expansions(self.expand_node(left, power), self.expand_node(right, right_power))
            case "square" | "sqrt", (argument,):
                return self.expand_node(argument, power * (2 if node.operation == "square" else 0.5))
            case "^", (base, exponent) if exponent.is_constant and not exponent.size:
                return self.expand_node(base, power * float(exponent.payload))
            case _ if power == 2:
                return _multiply_expansions(self.expand_node(node), self.expand_node(node))
            case _ if power != 1:
                raise _NotConjugateError
            case "+" | "-", (left, right):
                return _add_expansions(
                    self.expand_node(left),
                    self._scale_expansion(self.expand_node(right), 1 if node.operation == "+" else -1),
                )
            case "negative", (argument,):
                return self._scale_expansion(self.expand_node(argument), -1)
            case "log", (argument,):
                return self.expand_node(argument, "log")
            case "xlogy", (factor, argument) if self.name not in factor.inputs:
                return self._scale_expansion(self.expand_node(argument, "log"), factor)
        raise _NotConjugateError

    def _expand_logarithm(self, node: Node) -> Expansion:
        match node.operation, node.arguments:
            case "*" | "/", (left, right):
                sign = 1 if node.operation == "*" else -1
                return _add_expansions(
                    self.expand_node(left, "log"), self._scale_expansion(self.expand_node(right, "log"), sign)
                )
            case "square" | "sqrt", (argument,):
                return self._scale_expansion(
                    self.expand_node(argument, "log"), 2 if node.operation == "square" else 0.5
                )
            case "^", (base, exponent) if self.name not in exponent.inputs:
                return self._scale_expansion(self.expand_node(base, "log"), exponent)
            case "-", (one, choice) if choice.operation == "where" and self.name not in one.inputs:
                condition, first, second = choice.arguments
                return self.expand_node(apply_operation("where", condition, one - first, one - second), "log")
        expansion = self.expand_node(node)
        if expansion.keys() == {1}:
            return {"log": self.one, 0: apply_operation("log", expansion[1])}
        if expansion.keys() == {0, 1} and (expansion[0] + expansion[1]).is_number(0):
            return {"log1m": self.one, 0: apply_operation("log", expansion[0])}
        raise _NotConjugateError


def _collect_coefficients(parameter: RandomVariable, log_density: Node, size: int) -> Expansion:
    """Return the coefficients, for each element of `parameter`, in the sum of `size` terms of `log_density`."""
    uses = {
        node if node.operation == "take" else parameter.node
        for node in list_ancestors([log_density])
        if node is parameter.node is log_density or parameter.node in node.arguments
    }
    if not uses:
        return {}
    if len(uses) > 1:  # The elements are not conditionally independent.
        raise _NotConjugateError
    base, coefficients = uses.pop(), {}
    for key, value in _Expander(parameter.name, base).expand_node(log_density).items():
        if key == 0:
            continue
        value = broadcast_node(value, size)
        if not base.size:
            value = sum_log_density(value)
            if parameter.size:
                value = value * base.graph.make_constant(np.arange(parameter.size) == base.payload)
        elif base is not parameter.node:
            shape = (parameter.size, size)
            value = multiply_matrix(make_matrix(np.ones(size), base.payload, np.arange(size), shape), value)
        coefficients[key] = value
    return coefficients


def _identify_law(parameter: RandomVariable, coefficients: Expansion) -> Conditional | None:
    low, high = parameter.law.get_bounds(parameter.node)
    terms = defaultdict(lambda: parameter.node.graph.make_constant(0.0), coefficients)
    statistics, starts_at_zero = coefficients.keys(), bool(low and low.is_number(0))
    if not low and not high and {2} <= statistics <= {1, 2}:
        variance = -0.5 / terms[2]
        return Conditional(
            "normal", FamilyLaw(FAMILIES["normal"], (terms[1] * variance, apply_operation("sqrt", variance)))
        )
    if starts_at_zero and not high and {1} <= statistics <= {1, "log"}:
        return Conditional("gamma", FamilyLaw(FAMILIES["gamma"], (terms["log"] + 1, -terms[1])))
    if starts_at_zero and not high and statistics == {-1, "log"}:
        return Conditional("inverse-gamma", FamilyLaw(FAMILIES["inversegamma"], (-terms["log"] - 1, -terms[-1])))
    if starts_at_zero and high and high.is_number(1) and statistics <= {"log", "log1m"}:
        return Conditional("beta", FamilyLaw(FAMILIES["beta"], (terms["log"] + 1, terms["log1m"] + 1)))
    return None


def find_conditional(model: Model, parameter: RandomVariable) -> Conditional | None:
    """Return the full conditional of `parameter`, or None if it has no closed form."""
    if parameter.law.is_discrete:
        return Conditional("discrete")
    contributions = {}
    try:
        for factor in (parameter, *model.list_children(parameter.name)):
            # A child's bounds matter if they depend on the parameter, and its own bounds are its support.
            conditions = [] if factor is parameter else factor.law.list_support_conditions(factor.node)
            if any(parameter.name in condition.inputs for condition in conditions):
                return None
            log_density = factor.law.build_log_density(factor.node, checks_support=False, checks_arguments=False)
            contributions[factor.name] = _collect_coefficients(parameter, log_density, factor.size)
    except _NotConjugateError:
        return None
    conditional = _identify_law(parameter, reduce(_add_expansions, contributions.values(), {}))
    return conditional and replace(conditional, contributions=contributions)
