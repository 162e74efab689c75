"""The numbers in a model's priors. Each has a slider, which rewrites the text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from explorer.core.number_text import serialize_number
from explorer.core.parameters import MAX_MAGNITUDE, Number, define_positive
from explorer.core.query import Changes
from explorer.modeling.families import FAMILIES, Domain
from explorer.modeling.parser import Expression, Statement, parse_statements
lazy from explorer.views.axes import round_up

_MIXTURE_DOMAINS: dict[str, Domain] = {"weight": "probability", "first": "real", "second": "real"}


@dataclass(frozen=True)
class PriorNumber:
    """A literal in the law of `statement`. `parameter.name` is `<name>.<argument>`, numbered if that repeats."""

    statement: Statement
    argument: str
    literal: Expression
    parameter: Number


def _iterate_literals(call: Expression) -> Iterator[tuple[str, Expression, Domain | None, float]]:
    """Yield each literal's argument, itself, its domain if it is the whole argument, and the law's largest number."""
    family = FAMILIES.get(call.text.lower())
    magnitude = max((abs(float(child.text)) for child in call.children if child.kind == "number"), default=0)
    for (argument, domain), child in zip(
        (family.domains if family else _MIXTURE_DOMAINS).items(), call.children, strict=False
    ):
        if not family and argument != "weight":
            yield from _iterate_literals(child)
            continue
        indices = {part for one in child.walk() if one.kind == "index" for part in one.walk()}
        for part in child.walk():
            if part.kind == "number" and part not in indices:
                yield argument, part, domain if part is child else None, magnitude


def _define_parameter(key: str, value: float, domain: Domain | None, magnitude: float) -> Number:
    if domain == "probability":
        return Number(key, value, 0, 1, slider=(0, 1))
    if value > 0 and domain in (None, "positive", "nonnegative"):
        decade = 10.0 ** round(math.log10(max(value, 1e-25)))
        return define_positive(key, value, (decade / 100, min(decade * 100, MAX_MAGNITUDE)))
    width = min(round_up(2 * max(magnitude, abs(value)), (1, 2, 5, 10)), MAX_MAGNITUDE)
    if domain in ("count", "integer"):
        low = 0 if domain == "count" else -MAX_MAGNITUDE
        return Number(key, value, low, is_integer=True, slider=(0 if value >= 0 else -width, max(width, 10)))
    return Number(key, value, slider=(0 if domain == "nonnegative" else -width, width))


def list_prior_numbers(statements: Sequence[Statement], code: str) -> list[PriorNumber]:
    """Return the literals in the laws among `statements` of the text `code`, except in indices and superscripts."""
    numbers: dict[str, PriorNumber] = {}
    for statement in (one for one in statements if one.is_stochastic):
        for argument, literal, domain, magnitude in _iterate_literals(statement.expression):
            if not code[literal.start : literal.end].strip("²³"):
                continue
            label, count = argument, 1
            while f"{statement.name}.{label}" in numbers:
                label = f"{argument} ({(count := count + 1)})"
            key = f"{statement.name}.{label}"
            parameter = _define_parameter(key, float(literal.text), domain, magnitude)
            numbers[key] = PriorNumber(statement, label, literal, parameter)
    return list(numbers.values())


def apply_prior_changes(code_key: str, code: str, changes: Changes) -> Changes:
    """Return `changes` with those of prior sliders replaced by one change of the text `code`."""
    slider_keys = {key for key in changes if "." in key}
    if not slider_keys:
        return changes
    code = (changes.get(code_key) or code).strip()
    for number in sorted(
        list_prior_numbers(parse_statements(code_key, code), code), key=lambda one: -one.literal.start
    ):
        if (text := changes.get(number.parameter.name)) is not None:
            value = number.parameter.parse(text)
            code = code[: number.literal.start] + serialize_number(value) + code[number.literal.end :]
    return {key: text for key, text in changes.items() if key not in slider_keys} | {code_key: code}
