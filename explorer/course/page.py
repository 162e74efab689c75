"""The course page: reads a session's address and storage, applies its edits, and selects what to show."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from explorer.core import parameters
from explorer.core.errors import InputError
from explorer.core.number_text import parse_number, serialize_number
from explorer.core.parameters import SEED, Choice, Parameter, define_count
from explorer.core.query import MAX_LINK_LENGTH, Changes, Query, apply_changes
from explorer.course import steps
from explorer.course.exercises import NUMBER_RANGE, VariantId, find_next_variant
from explorer.course.figures import StepFigure
from explorer.course.glossary import build_glossary
from explorer.course.layout import (
    CONTROL_PREFIX,
    ERASE_ACTION,
    RESTORE_ACTION,
    SAMPLE_FIGURE,
    build_contents,
    lay_out_step,
)
from explorer.course.lessons import Lesson
from explorer.course.library import load_lessons, locate_lesson_errors
from explorer.course.progress import SOLVED, parse_progress_file, read_progress, write_progress
from explorer.course.sheet import build_sheet
from explorer.course.steps import StepElements, StepView, TaskState
from explorer.state.session import Session
from explorer.views.controls import Edit, Select, TextBox
from explorer.views.elements import Element, Note

VIEW = Choice("view", ("lessons", "glossary", "sheet"))
SEARCH = parameters.Text("term")
# The keys that the student has changed in the figure, as a query within one key of the course's link.
FIGURE_CHANGES = parameters.Text("figure", max_length=MAX_LINK_LENGTH)

# How many tasks keep their entry in the tab's state.
_MAX_TASK_RECORDS = 100


class _CoursePage:
    """The course at a session's current keys. An invalid key takes its default, and adds to `_errors`."""

    def __init__(self, session: Session) -> None:
        self._session, self._query = session, Query(session.keys)
        self._library = load_lessons(session.language)
        self._errors: list[InputError] = []
        self._view = self._read_parameter(VIEW)
        self._lesson: Lesson | None = None
        self._step_number = 1
        if self._view == "lessons" and self._query.has("lesson"):
            name = self._read_parameter(Choice("lesson", tuple(self._library.lessons)))
            self._lesson = None if self._errors else self._library.lessons[name]
        if self._lesson:
            step_count = len(self._lesson.steps)
            self._step_number = int(
                self._read_parameter(define_count("step", 1, (1, step_count), low=1, high=step_count))
            )

    def _read_parameter[T](self, parameter: Parameter[T]) -> T:
        try:
            return self._query.read(parameter)
        except InputError as error:
            self._errors.append(error)
            return parameter.default

    @cached_property
    def _figure_changes(self) -> dict[str, str]:
        return dict(parse_qsl(self._read_parameter(FIGURE_CHANGES), keep_blank_values=True))

    @property
    def _task_records(self) -> dict[str, dict[str, Any]]:
        """The `draft`, `submitted` and `is_solution_open` of each task's entry box, the latest last."""
        return self._session.tab_state.setdefault("course", {})

    def _build_step_view(self, lesson: Lesson) -> StepView:
        session, step, variant_id = self._session, lesson.steps[self._step_number - 1], VariantId()
        if step.exercise:
            is_extended = self._query.has(NUMBER_RANGE.name) and self._read_parameter(NUMBER_RANGE) == "extended"
            variant_id = VariantId(int(self._read_parameter(SEED)), is_extended)
        view = StepView(step, session.translate, variant_id, executor=session.executor)
        progress_entry = read_progress(session).entries.get(step.task_key, "")
        record = self._task_records.get(view.entry_key, {})
        if record.get("is_recorded") and not progress_entry:
            # Another tab has erased the progress that this entry earned.
            del self._task_records[view.entry_key]
            record = {}
        state = TaskState(
            progress_entry,
            record.get("draft", ""),
            record.get("submitted"),
            record.get("is_solution_open", False),
            self._figure_changes,
        )
        return replace(view, state=state)

    def _build_sample_figure(self) -> StepFigure:
        return StepFigure(SAMPLE_FIGURE, self._session.translate, self._figure_changes, self._session.executor)

    def _change_keys(self, changes: Changes) -> None:
        """Apply changes of the course's own keys. They discard the figure's changes, and any invalid key."""
        invalid_keys = dict.fromkeys(error.key for error in self._errors)
        self._session.keys = apply_changes(self._session.keys, {**invalid_keys, FIGURE_CHANGES.name: None, **changes})

    def _update_record(self, entry_key: str, **fields: object) -> None:
        records = self._task_records
        records[entry_key] = records.pop(entry_key, {}) | fields
        for key in list(records)[:-_MAX_TASK_RECORDS]:
            del records[key]

    def _record_progress(self, view: StepView, entry: str | None) -> None:
        write_progress(self._session, {**read_progress(self._session).entries, view.step.task_key: entry})
        self._update_record(view.entry_key, is_recorded=True)
        if view.step.prediction:
            self._change_keys({})

    def _submit_entry(self, view: StepView) -> None:
        prediction, text = view.step.prediction, self._task_records.get(view.entry_key, {}).get("draft", "")
        if prediction and view.is_revealed:
            return
        if prediction and prediction.place:
            if view.figure and math.isfinite(value := view.figure.get_placed_value()):
                self._record_progress(view, serialize_number(value))
            return
        self._update_record(view.entry_key, submitted=text)
        rule = replace(view, state=replace(view.state, submitted=text)).submitted_rule
        if rule and prediction and rule.verdict != "percent":
            self._record_progress(view, serialize_number(parse_number(text)))
        elif rule and rule.verdict == "right":
            self._record_progress(view, SOLVED)

    def _apply_task_action(self, view: StepView, action: str) -> bool:
        """Apply an action of the step's task, and return whether `action` was one."""
        step = view.step
        if action == steps.SUBMIT_ACTION and step.task_key:
            self._submit_entry(view)
        elif action.startswith(steps.CHOOSE_ACTION) and step.prediction:
            if not view.is_revealed:
                self._record_progress(view, action.removeprefix(steps.CHOOSE_ACTION))
        elif action == steps.RETRACT_ACTION and step.prediction:
            self._record_progress(view, None)
            del self._task_records[view.entry_key]
        elif action == steps.SOLUTION_ACTION:
            self._update_record(view.entry_key, is_solution_open=True)
        elif action == steps.NEW_NUMBERS_ACTION and step.exercise:
            self._change_keys(find_next_variant(step, view.variant_id).link_keys)
        else:
            return False
        return True

    def _apply_figure_edit(self, figure: StepFigure | None, edit: Edit) -> None:
        if figure:
            query_text = urlencode(figure.apply_edit(edit), errors="replace") or None
            self._session.keys = apply_changes(self._session.keys, {FIGURE_CHANGES.name: query_text})

    def _restore_progress(self, file_id: str) -> None:
        """Merge a progress file into the stored progress, whose own entries take precedence."""
        session, file = self._session, self._session.read_file(file_id)
        try:
            restored = parse_progress_file(file.content if file else b"")
        except InputError as error:
            raise InputError(error.code, key=RESTORE_ACTION) from error
        write_progress(session, {**restored.entries, **read_progress(session).entries})

    def apply_edit(self, edit: Edit) -> None:
        """Apply one action of the user's."""
        for key, text in edit.fields.items():
            if key.startswith(CONTROL_PREFIX) and text != self._task_records.get(key, {}).get("draft", ""):
                self._update_record(key, draft=text[: steps.MAX_ENTRY_LENGTH])
        own_changes = {key: text for key, text in edit.changes.items() if key.startswith(CONTROL_PREFIX)}
        if own_changes:
            self._change_keys({key.removeprefix(CONTROL_PREFIX): text for key, text in own_changes.items()})
        elif edit.action == ERASE_ACTION:
            write_progress(self._session, {})
            self._task_records.clear()
        elif edit.action == RESTORE_ACTION:
            self._restore_progress(edit.file_id)
        elif self._lesson:
            view = self._build_step_view(self._lesson)
            if not self._apply_task_action(view, edit.action):
                self._apply_figure_edit(view.figure, edit)
        elif self._view == "lessons":
            self._apply_figure_edit(self._build_sample_figure(), edit)

    def _build_lesson(self, lesson: Lesson) -> list[Element]:
        translate, view = self._session.translate, self._build_step_view(lesson)
        try:
            with locate_lesson_errors(lesson, self._step_number):
                elements = view.build_elements()
        except InputError as error:
            elements = StepElements([Note(translate.describe_error(error), "rejected")], ())
        lessons, progress = list(self._library.lessons.values()), read_progress(self._session)
        return lay_out_step(lessons, lesson, self._step_number, elements, progress, translate)

    def _build_overview(self) -> list[Element]:
        session, translate, lessons = self._session, self._session.translate, self._library.lessons
        options = {view: translate(f"course.view.{view}") for view in VIEW.options}
        label = translate("course.title")
        elements: list[Element] = [
            Select(
                CONTROL_PREFIX + VIEW.name,
                label,
                options,
                "buttons",
                text=self._view,
                hides_label=True,
                style="no-print",
            ),
            *(Note(translate.describe_error(error), "rejected", style="no-print") for error in self._library.errors),
        ]
        if self._view == "sheet":
            return elements + build_sheet(self._query, lessons, translate, session.executor)
        if self._view == "glossary":
            search_text = self._read_parameter(SEARCH)
            box = TextBox(
                CONTROL_PREFIX + SEARCH.name, translate("course.search"), text=search_text, style="glossary-search"
            )
            return [*elements, box, build_glossary(search_text, translate)]
        sample = self._build_sample_figure().build_elements()
        return elements + build_contents(list(lessons.values()), read_progress(session), sample, translate)

    def build_body(self) -> list[Element]:
        """Return the page's elements, and write the defaults that were read into the session's keys."""
        body = self._build_lesson(self._lesson) if self._lesson else self._build_overview()
        self._session.keys = self._query.used_keys | dict(self._query.keys)
        messages = dict.fromkeys(map(self._session.translate.describe_error, self._errors))
        return [*(Note(message, "rejected") for message in messages), *body]


def apply_course_edit(session: Session, edit: Edit) -> None:
    """Apply `edit` to the course page. Raise InputError to refuse it."""
    _CoursePage(session).apply_edit(edit)


def build_course_body(session: Session) -> list[Element]:
    """Return the course page's elements, and set `session.keys` to the keys of its address."""
    return _CoursePage(session).build_body()
