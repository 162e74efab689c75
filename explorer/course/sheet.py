"""Printable variants of the exercises, one to a page, followed by their answer keys."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.execution import Executor, Progress
from explorer.core.parameters import SEED, Choice, Parameter, define_count
from explorer.core.query import Query, build_link
from explorer.course.exercises import NUMBER_RANGE, VariantId, draw_variant
from explorer.course.expressions import format_quoted
from explorer.course.layout import CONTROL_PREFIX
from explorer.course.lessons import Lesson
from explorer.course.library import locate_lesson_errors
from explorer.i18n.translator import Translator
from explorer.views.controls import Button, Control, Select, TextBox
from explorer.views.elements import Element, Group, Markdown, Note, Text

VARIANT_COUNT = define_count("variants", 2, (1, 40), low=1, high=40)
PARTS = Choice("parts", ("both", "questions", "key"))
ALL_LESSONS = "all"


class Paper(NamedTuple):
    """The questions of one variant and their worked answers, as Markdown."""

    questions: list[str]
    answers: list[str]


def compose_papers(
    lessons: Sequence[Lesson], variant_ids: Sequence[VariantId], progress: Progress | None = None
) -> list[Paper]:
    """Return a paper with every exercise of `lessons` for each variant."""
    papers = [Paper([], []) for _ in variant_ids]
    steps = [
        (lesson, number, step) for lesson in lessons for number, step in enumerate(lesson.steps, 1) if step.exercise
    ]
    for index, (lesson, number, step) in enumerate(steps):
        for paper, variant_id in zip(papers, variant_ids, strict=True):
            with locate_lesson_errors(lesson, number):
                variant = draw_variant(step, variant_id)
                question = variant.evaluator.fill_text(f"{step.text} {variant.exercise.ask}")
                solution = variant.evaluator.fill_text(variant.exercise.solution)
            link = build_link("course", {"lesson": lesson.name, "step": str(number), **variant_id.link_keys})
            paper.questions.append(question.strip())
            paper.answers.append(f"<b>{format_quoted(variant.answer)}</b> — {solution.strip()} <small>{link}</small>")
        if progress:
            progress((index + 1) / len(steps))
    return papers


def _build_page(title: str, introduction: Sequence[Element], items: Sequence[str], style: str) -> Element:
    rows = [Group([Text(f"{number}."), Markdown(item)], style="paper-item") for number, item in enumerate(items, 1)]
    return Group([Text(title, "heading"), *introduction, *rows], style=f"paper {style}")


def _build_pages(
    lessons: Sequence[Lesson], variant_ids: Sequence[VariantId], parts: str, translate: Translator, executor: Executor
) -> list[Element]:
    topic = lessons[0].title if len(lessons) == 1 else translate("common.app")
    questions, keys, introduction = [], [], [Markdown(translate("course.sheet.name"))]
    papers = executor(partial(compose_papers, lessons, variant_ids))
    for variant_id, paper in zip(variant_ids, papers, strict=True):
        label = (
            translate("course.sheet.extended_seed", seed=variant_id.seed) if variant_id.is_extended else variant_id.seed
        )
        title, key_title = (translate(f"course.sheet.{part}", topic=topic, seed=label) for part in ("questions", "key"))
        questions.append(_build_page(title, introduction, paper.questions, "questions"))
        keys.append(_build_page(key_title, (), paper.answers, "answers"))
    return {"both": questions + keys, "questions": questions, "key": keys}[parts]


def build_sheet(
    query: Query, lessons: Mapping[str, Lesson], translate: Translator, executor: Executor
) -> list[Element]:
    """Return the sheet's controls, and its pages unless a key is invalid."""
    topic_choice = Choice("topic", (ALL_LESSONS, *lessons))
    labels = {key: translate(f"course.sheet.label.{key}") for key in ("topic", "variants", "seed", "numbers", "parts")}
    messages: dict[str, str] = {}

    def read_value[T](parameter: Parameter[T]) -> T:
        try:
            return query.read(parameter)
        except InputError as error:
            messages[parameter.name] = translate.describe_error(error, labels)
            return parameter.default

    def make_control(key: str, options: Mapping[str, str] | None = None) -> Control:
        text, message = query.get_text(key), messages.get(key, "")
        if options is None:
            return TextBox(CONTROL_PREFIX + key, labels[key], text=text, error=message)
        return Select(CONTROL_PREFIX + key, labels[key], options, text=text.strip().lower(), error=message)

    name, parts, is_extended = read_value(topic_choice), read_value(PARTS), read_value(NUMBER_RANGE) == "extended"
    variant_count, first_seed = int(read_value(VARIANT_COUNT)), int(read_value(SEED))
    titles = {ALL_LESSONS: translate("course.sheet.all")} | {key: lesson.title for key, lesson in lessons.items()}
    controls = [
        make_control(topic_choice.name, titles),
        make_control(VARIANT_COUNT.name),
        make_control(SEED.name),
        *(
            make_control(choice.name, {key: translate(f"course.sheet.{choice.name}.{key}") for key in choice.options})
            for choice in (NUMBER_RANGE, PARTS)
        ),
        Button(translate("course.sheet.print"), action="print", kind="primary", icon="print"),
    ]
    children = [Group(controls, "row", style="sheet-controls"), Text(translate("course.sheet.about"), "aside")]
    header = Group(children, name="sheet-controls", style="no-print")
    if messages:
        return [header]
    variant_ids = [VariantId(seed, is_extended) for seed in range(first_seed, first_seed + variant_count)]
    selected = [lessons[name]] if name in lessons else list(lessons.values())
    try:
        return [header, Group(_build_pages(selected, variant_ids, parts, translate, executor), style="papers")]
    except InputError as error:
        return [header, Note(translate.describe_error(error), "rejected")]
