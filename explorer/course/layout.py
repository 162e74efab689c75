"""The elements around a step, and the list of lessons. They depend only on the lessons and the progress."""

from collections.abc import Sequence

from explorer.core.query import Changes
from explorer.course.figures import FigureElements
from explorer.course.lessons import FigureBlock, Lesson
from explorer.course.progress import FILE_NAME, MAX_FILE_BYTES, CourseProgress, serialize_progress
from explorer.course.steps import StepElements
from explorer.i18n.translator import Translator
from explorer.views.controls import Button, FileInput, Select
from explorer.views.elements import Download, Element, Fold, Group, Markdown, Note, Text

# The course's own controls and actions start with this. Any other belongs to the figure's topic.
CONTROL_PREFIX = "course:"
ERASE_ACTION, RESTORE_ACTION = "course:erase", "course:restore"
SAMPLE_FIGURE = FigureBlock("updating?a=2&b=2&successes=7&trials=10", ("successes", "trials"))

_COLUMN_WIDTHS = (1, 1.6)


def make_step_changes(lesson: Lesson | None, step_number: int = 1) -> Changes:
    """Return the changes that open a step, or the list of lessons if `lesson` is None."""
    name, step = (lesson.name, str(step_number)) if lesson else (None, None)
    return {f"{CONTROL_PREFIX}lesson": name, f"{CONTROL_PREFIX}step": step}


def _build_continuation(
    lessons: Sequence[Lesson], lesson: Lesson, step_number: int, progress: CourseProgress, translate: Translator
) -> list[Element]:
    elements: list[Element] = []
    if step_number < len(lesson.steps):
        label = translate("course.next_step", title=lesson.steps[step_number].title)
        changes = make_step_changes(lesson, step_number + 1)
    else:
        if progress.has_finished(lesson):
            elements.append(Note(lesson.summary, "posterior", translate("course.finished")))
        next_lesson = next(iter(lessons[lessons.index(lesson) + 1 :]), None)
        label = (
            translate("course.next_lesson", title=next_lesson.title) if next_lesson else translate("course.contents")
        )
        changes = make_step_changes(next_lesson)
    task_key = lesson.steps[step_number - 1].task_key
    is_pending = bool(task_key) and not progress.is_completed(task_key)
    return [*elements, Button(label, changes, kind="secondary" if is_pending else "primary", icon="right")]


def lay_out_step(
    lessons: Sequence[Lesson],
    lesson: Lesson,
    step_number: int,
    elements: StepElements,
    progress: CourseProgress,
    translate: Translator,
) -> list[Element]:
    """Return the body of a lesson: its title and step buttons, the step's columns, and the button to the next."""
    step_labels = {
        str(number): f"{number} ✓" if progress.is_completed(step.task_key) else str(number)
        for number, step in enumerate(lesson.steps, 1)
    }
    bar = [
        Button(translate("course.contents"), make_step_changes(None), icon="list"),
        Text(f"{lessons.index(lesson) + 1}. {lesson.title}", "heading", style="lesson-title"),
        Select(
            f"{CONTROL_PREFIX}step",
            translate("course.steps"),
            step_labels,
            "buttons",
            text=str(step_number),
            hides_label=True,
        ),
    ]
    # The name makes the renderer start each step with new controls and a new player.
    step_name = f"{lesson.name}-{step_number}"
    columns = [
        Group(elements.text, name=f"text-{step_name}", style="step-text"),
        Group(elements.picture, name=f"picture-{step_name}", style="step-picture"),
        Group(_build_continuation(lessons, lesson, step_number, progress, translate), style="step-continuation"),
    ]
    return [Group(bar, "row", name="lesson-bar", style="lesson-bar"), Group(columns, name="lesson-step", style="step")]


def _build_card(number: int, lesson: Lesson, progress: CourseProgress, translate: Translator) -> Element:
    changes = make_step_changes(lesson, progress.find_next_step(lesson))
    children = [Button(f"{number}. {lesson.title}", changes, kind="quiet"), Text(lesson.summary, "aside")]
    if completed_count := progress.count_completed(lesson):
        if progress.has_finished(lesson):
            children.append(Text(translate("course.done"), "label", "posterior"))
        else:
            status = translate("course.begun", done=completed_count, size=len(lesson.task_keys))
            children.append(Text(status, "label", "prior"))
    return Group(children, "card", name=f"lesson-{lesson.name}", style="lesson-card")


def _build_progress_tools(progress: CourseProgress, translate: Translator) -> Element:
    save_button = Download(
        translate("course.save_progress"),
        FILE_NAME,
        "application/json",
        lambda: [serialize_progress(progress)],
        is_disabled=not progress.entries,
        name="save-progress",
    )
    too_large_message = translate("errors.progress_other_file")
    restore_input = FileInput(RESTORE_ACTION, translate("course.restore_progress"), MAX_FILE_BYTES, too_large_message)
    children = [
        Text(translate("course.progress"), "heading"),
        Text(translate("course.progress_note"), "aside"),
        Group([save_button, restore_input], "row"),
    ]
    if progress.entries:
        erase_button = Button(translate("course.erase_all"), action=ERASE_ACTION, icon="delete")
        children.append(Fold(translate("course.erase"), [erase_button], name="erase-progress"))
    return Group(children, name="progress-tools", style="progress-tools")


def build_contents(
    lessons: Sequence[Lesson], progress: CourseProgress, sample: FigureElements, translate: Translator
) -> list[Element]:
    """Return the introduction beside `sample`, a card for each lesson, and the tools that save and erase progress."""
    unfinished = [lesson for lesson in lessons if not progress.has_finished(lesson)]
    introduction: list[Element] = [Markdown(translate("course.welcome", count=len(lessons)))]
    if unfinished:
        lesson = next(filter(progress.count_completed, unfinished), unfinished[0])
        label = translate("course.resume" if progress.entries else "course.begin", title=lesson.title)
        introduction.append(Button(label, make_step_changes(lesson, progress.find_next_step(lesson)), kind="primary"))
    introduction += [
        Text(translate("course.finished_count", done=len(lessons) - len(unfinished), size=len(lessons)), "aside"),
        Text(translate("course.sample")),
        *sample.controls,
    ]
    columns = [Group(introduction, style="step-text"), Group(sample.picture)]
    cards = [_build_card(number, lesson, progress, translate) for number, lesson in enumerate(lessons, 1)]
    return [
        Group(columns, "columns", _COLUMN_WIDTHS, name="introduction"),
        Group(cards, "grid", name="lessons"),
        _build_progress_tools(progress, translate),
    ]
