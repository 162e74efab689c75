"""The variants of an exercise: its numbers, answer and slips for a seed."""

import random
import re
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import round_significant
from explorer.core.parameters import SEED, Choice
from explorer.course.expressions import Evaluator
from explorer.course.lessons import Exercise, Step
from explorer.course.marking import MarkingRule, build_exercise_rules, is_accepted

NUMBER_RANGE = Choice("numbers", ("standard", "extended"))

_MAX_ATTEMPTS = 30
# How many seeds are tried for each distinct variant that is requested.
_SEEDS_PER_VARIANT = 10


class VariantId(NamedTuple):
    """A seed, and whether it draws from `extended_draw`. Widening that table leaves the standard variants unchanged."""

    seed: int = 1
    is_extended: bool = False

    @property
    def link_keys(self) -> dict[str, str]:
        """The course's link keys that select this variant."""
        return {SEED.name: str(self.seed)} | ({NUMBER_RANGE.name: "extended"} if self.is_extended else {})


@dataclass(frozen=True)
class Variant:
    """An exercise with its numbers drawn. `evaluator` fills in its texts."""

    exercise: Exercise
    evaluator: Evaluator
    answer: float
    slips: tuple[float, ...]

    @property
    def is_unambiguous(self) -> bool:
        """Whether no value among the answer and the slips, exact or rounded, would be accepted for another."""
        return not any(
            is_accepted(entry, other)
            for value, other in permutations((self.answer, *self.slips), 2)
            for entry in (value, round_significant(value, 2))
        )

    @property
    def rules(self) -> list[MarkingRule]:
        """The intervals that mark an entry."""
        return build_exercise_rules(self.answer, self.slips)


def _select_choice(name: str, choices: Any, fraction: float) -> float:
    if isinstance(choices, str) and (match := re.fullmatch(r"(-?[0-9]{1,9})\.\.(-?[0-9]{1,9})", choices.strip())):
        choices = range(int(match[1]), int(match[2]) + 1)
    elif not isinstance(choices, list) or not all(isinstance(choice, int | float) for choice in choices):
        choices = []
    if not choices:
        raise InputError("lesson_draw", name=truncate_text(name))
    return choices[int(fraction * len(choices))]


def draw_variant(step: Step, variant_id: VariantId) -> Variant:
    """Return a variant of the step's exercise, redrawing while it is ambiguous. Raise InputError if that persists."""
    if (exercise := step.exercise) is None:
        raise ValueError(f"step {step.title!r} has no exercise")
    choices = (exercise.draw or {}) | ((exercise.extended_draw or {}) if variant_id.is_extended else {})
    # Python guarantees the sequence of random() for a seed, so a printed sheet keeps its key in later releases.
    rng = random.Random(f"{step.task_key}/{variant_id.seed}")
    for _ in range(_MAX_ATTEMPTS):
        drawn = {name: _select_choice(name, options, rng.random()) for name, options in choices.items()}
        link = Evaluator(drawn=drawn).fill_link(exercise.link)
        evaluator = Evaluator(link, drawn).with_displayed_values(f"{step.text} {exercise.ask}")
        slips = tuple(map(evaluator.evaluate, exercise.slips))
        if (variant := Variant(exercise, evaluator, evaluator.evaluate(exercise.answer), slips)).is_unambiguous:
            return variant
    raise InputError("lesson_slips")


def _get_later_id(step: Step, variant_id: VariantId, offset: int) -> VariantId:
    is_extended = variant_id.is_extended or bool(step.exercise and step.exercise.extended_draw)
    return VariantId((variant_id.seed + offset) % int(SEED.high), is_extended)


def find_next_variant(step: Step, variant_id: VariantId) -> VariantId:
    """Return the id of the next variant with other numbers, or simply the next one if none is near."""
    candidates = [_get_later_id(step, variant_id, offset) for offset in range(1, _MAX_ATTEMPTS)]
    drawn = draw_variant(step, variant_id).evaluator.drawn
    return next((other for other in candidates if draw_variant(step, other).evaluator.drawn != drawn), candidates[0])


def list_distinct_variants(step: Step, count: int) -> dict[VariantId, Variant]:
    """Return up to `count` variants with distinct numbers, starting with the default one."""
    first_id = VariantId()
    variants = {first_id: draw_variant(step, first_id)}
    for offset in range(1, count * _SEEDS_PER_VARIANT):
        if len(variants) >= count:
            break
        variant = draw_variant(step, variant_id := _get_later_id(step, first_id, offset))
        if all(variant.evaluator.drawn != other.evaluator.drawn for other in variants.values()):
            variants[variant_id] = variant
    return variants
