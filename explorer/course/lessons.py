"""Parses a lesson's Markdown into steps. docs/course.md describes the format."""

import re
import tomllib
from dataclasses import MISSING, dataclass, fields
from functools import lru_cache
from typing import Any, get_origin

from explorer.core.errors import InputError, truncate_text

_BLOCK = re.compile(r"^```(figure|predict|exercise)[ \t]*\n(.*?)^```[ \t]*$", re.M | re.S)
_BLOCK_START = re.compile(r"^```(figure|predict|exercise)\b", re.M)


@dataclass(frozen=True)
class FigureBlock:
    """A topic's live figure.

    Attributes:
        sliders: The names of the view's elements to show with it.
        before: The keys that differ until the prediction is made. If None, no figure is shown until then.
        buttons: The labels of buttons, each of which applies its entry of `sets`.
        reading: A sentence under the figure whose numbers follow the student's changes.
    """

    link: str
    sliders: tuple[str, ...] = ()
    before: str | None = None
    buttons: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    reading: str = ""


@dataclass(frozen=True)
class Prediction:
    """A question that is answered before the figure is revealed.

    Attributes:
        answer: An expression for the number, or for the position of the correct option, counted from 1.
        place: Whether the number is dragged on the figure instead of typed.
        probability: Whether the number is a probability, so that an entry from 1 to 100 lacks its percent sign.
    """

    ask: str
    answer: str
    options: tuple[str, ...] = ()
    place: bool = False
    probability: bool = False


@dataclass(frozen=True)
class Exercise:
    """A question whose numbers are drawn from a seed.

    Attributes:
        draw: The choices for each drawn number.
        extended_draw: Wider choices, which replace those of `draw` in the extended variants only.
        slips: Expressions for typical wrong answers, each with its entry of `hints`.
        shows: Keys that change the link for the solution's figure.
    """

    link: str
    ask: str
    answer: str
    solution: str
    draw: dict[str, Any] | None = None
    extended_draw: dict[str, Any] | None = None
    slips: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    shows: str = ""
    sliders: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """One screen of a lesson. `closing_text` appears once its task is answered; `task_key` names it in the progress."""

    title: str
    text: str
    closing_text: str
    figure: FigureBlock | None
    prediction: Prediction | None
    exercise: Exercise | None
    task_key: str


@dataclass(frozen=True)
class Lesson:
    """A named sequence of steps."""

    name: str
    title: str
    summary: str
    steps: tuple[Step, ...]

    @property
    def task_keys(self) -> list[str]:
        """The progress keys of its predictions and exercises."""
        return [step.task_key for step in self.steps if step.task_key]


_BLOCK_TYPES: dict[str, Any] = {"figure": FigureBlock, "predict": Prediction, "exercise": Exercise}
_PAIRED_KEYS = (("buttons", "sets"), ("slips", "hints"))


def _convert_value(key: str, value: Any, expected_type: Any) -> Any:
    if get_origin(expected_type) is tuple:
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return tuple(value)
        raise InputError("lesson_list", name=key)
    if key in ("draw", "extended_draw"):
        if not isinstance(value, dict):
            raise InputError("lesson_draw", name=key)
    elif not isinstance(value, expected_type):
        raise InputError("lesson_switch" if expected_type is bool else "lesson_text", name=key)
    return value


def _build_block(kind: str, entries: dict[str, Any]) -> Any:
    block_fields = {field.name: field for field in fields(_BLOCK_TYPES[kind])}
    if unknown_keys := [key for key in entries if key not in block_fields]:
        options = ", ".join(block_fields)
        raise InputError("lesson_unknown_key", kind=kind, name=truncate_text(unknown_keys[0]), options=options)
    for key, field in block_fields.items():
        if field.default is MISSING and key not in entries:
            raise InputError("lesson_missing_key", kind=kind, name=key)
    values = {key: _convert_value(key, value, block_fields[key].type) for key, value in entries.items()}
    for first, second in _PAIRED_KEYS:
        if len(values.get(first, ())) != len(values.get(second, ())):
            raise InputError("lesson_unpaired", first=first, second=second)
    return _BLOCK_TYPES[kind](**values)


def _parse_blocks(body: str) -> dict[str, dict[str, Any]]:
    try:
        blocks = {kind: tomllib.loads(content) for kind, content in _BLOCK.findall(body)}
    except tomllib.TOMLDecodeError as error:
        raise InputError("lesson_toml", cause=str(error)) from None
    if len(blocks) != len(_BLOCK_START.findall(body)) or ("exercise" in blocks and len(blocks) > 1):
        raise InputError("lesson_blocks")
    return blocks


def _parse_step(section: str, original: str, lesson_name: str, previous_steps: list[Step]) -> Step:
    title, _, body = section.partition("\n")
    own, inherited = _parse_blocks(body), _parse_blocks(original)
    blocks = {kind: _build_block(kind, inherited.get(kind, {}) | own.get(kind, {})) for kind in inherited | own}
    figure, prediction, exercise = (blocks.get(kind) for kind in _BLOCK_TYPES)
    if prediction and prediction.place and (not figure or figure.before is None):
        raise InputError("lesson_nowhere_to_place")
    task = next((match for match in _BLOCK.finditer(body) if match[1] != "figure"), None)
    parts = (body[: task.start()], body[task.end() :]) if task else (body, "")
    text, closing_text = (_BLOCK.sub("", part).strip() for part in parts)
    # Tasks are numbered by kind, so that adding a step of another kind leaves stored progress valid.
    prefix = f"{lesson_name}/{'p' if prediction else 'e'}"
    task_number = 1 + sum(step.task_key.startswith(prefix) for step in previous_steps)
    task_key = f"{prefix}{task_number}" if prediction or exercise else ""
    return Step(title.strip(), text, closing_text, figure, prediction, exercise, task_key)


def _split_sections(source: str) -> list[str]:
    return re.split(r"^## ", source, flags=re.M)


@lru_cache(maxsize=128)
def parse_lesson(name: str, source: str, original: str = "") -> Lesson:
    """Parse a lesson. Raise InputError if it is invalid.

    A translation takes each block and key that it omits from the same step of `original`, and also any exercises that
    `original` has after the translation's last step.
    """
    opening, *sections = _split_sections(source)
    title, _, summary = opening.strip().partition("\n")
    if not title.startswith("# ") or not sections:
        raise InputError("lesson_outline")
    originals = _split_sections(original)[1:] if original else [""] * len(sections)
    untranslated = originals[len(sections) :]
    if len(sections) > len(originals) or not all("```exercise" in section for section in untranslated):
        raise InputError("lesson_translation", count=len(sections), expected=len(originals))
    steps: list[Step] = []
    for number, (section, original_section) in enumerate(zip(sections + untranslated, originals, strict=True), 1):
        try:
            steps.append(_parse_step(section, original_section, name, steps))
        except InputError as error:
            raise InputError("lesson_step", number=number, cause=error) from None
    return Lesson(name, title[2:].strip(), summary.strip(), tuple(steps))
