"""The marking of a numeric entry as an ordered list of intervals, which a host without Python can apply."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from explorer.core.arrays import Span
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text, parse_number, round_significant

RELATIVE_TOLERANCE = 0.005
# The relative distances within which an exercise's entry is near a value, and a prediction is close.
NEAR_TOLERANCE, CLOSE_TOLERANCE = 0.05, 0.1

_EPSILON = 1e-9


class MarkingRule(NamedTuple):
    """An entry in [low, high] gets `verdict`. The first matching rule applies, and the last matches any entry.

    An exercise's verdicts are right, slip (with `slip_index`), percent, near and wrong. A prediction's are exact,
    close, percent, low and high.
    """

    verdict: str
    low: float = -math.inf
    high: float = math.inf
    slip_index: int = 0


def _build_interval(value: float, tolerance: float) -> Span:
    margin = (tolerance + _EPSILON) * abs(value)
    return value - margin, value + margin


def _list_accepted_intervals(value: float) -> list[Span]:
    """Return the tolerance band around `value`, and its roundings to two significant digits (both, at a tie)."""
    roundings = dict.fromkeys(round_significant(value * factor, 2) for factor in (1 - _EPSILON, 1 + _EPSILON))
    return [_build_interval(value, RELATIVE_TOLERANCE), *(_build_interval(rounded, 0) for rounded in roundings)]


def is_accepted(entry: float, value: float) -> bool:
    """Return whether `entry` is within RELATIVE_TOLERANCE of `value`, or is `value` to two significant digits."""
    return any(low <= entry <= high for low, high in _list_accepted_intervals(value))


def build_exercise_rules(answer: float, slips: Sequence[float]) -> list[MarkingRule]:
    """Return the rules for an exercise. A slip claims the entries near it that are nearer to it than to the rest."""
    accepted, values = _list_accepted_intervals(answer), (answer, *slips)
    rules = [MarkingRule("right", *interval) for interval in accepted]
    for index, slip in enumerate(slips):
        low, high = _build_interval(slip, NEAR_TOLERANCE)
        low = max([low, *((slip + value) / 2 for value in values if value < slip)])
        high = min([high, *((slip + value) / 2 for value in values if value > slip)])
        rules.append(MarkingRule("slip", low, high, index))
    rules += [MarkingRule("percent", 100 * low, 100 * high) for low, high in accepted]
    return [*rules, MarkingRule("near", *_build_interval(answer, NEAR_TOLERANCE)), MarkingRule("wrong")]


def build_prediction_rules(answer: float, *, is_probability: bool) -> list[MarkingRule]:
    """Return the rules for a numeric prediction. The verdict "percent" asks for another entry and reveals nothing."""
    rules = [MarkingRule("exact", *interval) for interval in _list_accepted_intervals(answer)]
    if is_probability:
        rules.append(MarkingRule("percent", 1 + _EPSILON, 100))
    rules.append(MarkingRule("close", *_build_interval(answer, CLOSE_TOLERANCE)))
    if 0 < answer <= 1:
        rules.append(MarkingRule("percent", *_build_interval(100 * answer, CLOSE_TOLERANCE)))
    return [*rules, MarkingRule("low", high=answer), MarkingRule("high")]


def find_rule(rules: Sequence[MarkingRule], entry: float) -> MarkingRule:
    """Return the first rule whose interval contains `entry`."""
    return next(rule for rule in rules if rule.low <= entry <= rule.high)


def parse_answer(text: str) -> float:
    """Parse a student's decimal, fraction or percentage. Raise InputError for any other text."""
    if not math.isfinite(value := parse_number(text)):
        raise InputError("answer_not_number" if normalize_text(text) else "answer_empty", value=truncate_text(text))
    return value
