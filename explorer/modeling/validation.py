"""Checks of a model's data and constant arguments, whose errors name the value and the row at fault."""

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import MAX_MAGNITUDE
from explorer.modeling.families import Domain, is_in_domain
from explorer.modeling.graph import Node
from explorer.modeling.laws import FamilyLaw, Law
from explorer.modeling.model import ModelSource, RandomVariable


def build_row_error(reason: InputError, source: ModelSource, size: int, index: int) -> InputError:
    """Return `reason` with the row of the element `index` of a vector of `size` elements. A scalar has no row."""
    if not size:
        return reason
    numbers = source.row_numbers
    row = int(numbers[index]) if numbers is not None and len(numbers) == size else index + 1
    return InputError("model_row", row=row, reason=reason)


def _check_elements(is_valid: Array, node: Node, source: ModelSource, code: str, **details: object) -> None:
    if not is_valid.all():
        index = int(np.argmin(is_valid))
        value = np.broadcast_to(node.payload, is_valid.shape).flat[index]
        reason = InputError(code, value=f"{value:.12g}", **details)
        raise build_row_error(reason, source, is_valid.size if is_valid.ndim else 0, index)


def check_finite(name: str, node: Node, source: ModelSource) -> None:
    """Raise InputError if the data `node` holds NaN or a number beyond MAX_MAGNITUDE."""
    _check_elements(np.abs(node.payload) <= MAX_MAGNITUDE, node, source, "model_not_finite", name=truncate_text(name))


def _check_argument(node: Node, domain: Domain, source: ModelSource, name: str, argument: str) -> None:
    if node.is_constant:
        details = {"name": name, "argument": argument, "domain": InputError(f"model_domain_{domain}")}
        _check_elements(is_in_domain(node.payload, domain), node, source, "model_argument_domain", **details)


def check_arguments(law: Law, source: ModelSource) -> None:
    """Raise InputError if a constant argument of `law` is outside its domain."""
    if not isinstance(law, FamilyLaw):
        _check_argument(law.weight, "probability", source, "Mixture", "weight")
        check_arguments(law.first, source)
        check_arguments(law.second, source)
        return
    family, names = law.family, list(law.family.domains)
    for node, (argument, domain) in zip(law.arguments, family.domains.items(), strict=True):
        _check_argument(node, domain, source, family.name, argument)
    for low_index, high_index in family.ordered_pairs:
        low, high = law.arguments[low_index], law.arguments[high_index]
        if low.is_constant and high.is_constant:
            is_valid = np.asarray(low.payload <= high.payload if law.is_discrete else low.payload < high.payload)
            details = {"name": family.name, "argument": names[low_index], "second_argument": names[high_index]}
            _check_elements(is_valid, low, source, "model_argument_order", **details)


def check_observation(variable: RandomVariable, source: ModelSource) -> None:
    """Raise InputError if an observation is outside the support of its law, whatever the parameters."""
    node, law = variable.node, variable.law
    details = {"name": truncate_text(variable.name), "family": truncate_text(variable.statement.expression.text)}
    check_finite(variable.name, node, source)
    if law.is_discrete:
        _check_elements(is_in_domain(node.payload, "integer"), node, source, "model_support", **details)
    if isinstance(law, FamilyLaw) and law.family.name == "Hypergeometric":
        # Its lower bound depends on the population, but is never negative.
        _check_elements(np.asarray(node.payload >= 0), node, source, "model_support", **details)
    for condition in law.list_support_conditions(node):
        if condition.is_constant:
            _check_elements(np.asarray(condition.payload != 0), node, source, "model_support", **details)
