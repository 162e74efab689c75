"""Any topic's view as the figure of a lesson step."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import parse_qsl

from explorer.core.arrays import Values
from explorer.core.errors import InputError, truncate_text
from explorer.core.execution import Executor, run_inline
from explorer.core.number_text import parse_number, round_significant, serialize_number
from explorer.core.query import Keys, build_link, remove_host_keys, split_link
from explorer.course.expressions import Evaluator, compute_link_report, update_link
from explorer.course.lessons import FigureBlock
from explorer.course.marker import PLACED, add_marker
from explorer.i18n.translator import Translator
from explorer.state.drafts import Drafts
from explorer.state.error_display import collect_labels
from explorer.state.evaluation import Evaluation
from explorer.state.transitions import evaluate_edit
from explorer.topics.registry import get_topic
from explorer.topics.report import replace_non_finite
from explorer.topics.shared.tables.link_keys import load_table
from explorer.views.controls import Button, Control, Edit, Select, Slider, make_slider
from explorer.views.elements import Element, Fold, Group, Link, Note, Player, Plot, iterate_elements
from explorer.views.figure import Figure, Scene
from explorer.views.view import View
lazy from explorer.views.player import conceal_player

SET_ACTION, RESET_ACTION = "course:set:", "course:reset-figure"
# A figure with this slider has a marker of its own, which takes a placed prediction.
_GUESS_KEY = "guess"
# In `before`, this hides the posterior as lecture mode does.
_HIDDEN_KEY = "lecture_hide"


@dataclass(frozen=True)
class FigureElements:
    """The `controls` that go under a step's text, and the `picture` that goes beside it."""

    controls: Sequence[Element] = ()
    picture: Sequence[Element] = ()


def restrict_pointer(figure: Figure, slider_keys: Collection[str]) -> Figure:
    """Return `figure` without the pointer edits that need a control other than the sliders `slider_keys`."""
    panels = [
        replace(panel, picks="", sketches="", drags=panel.drags if panel.drags in slider_keys else "")
        for panel in figure.panels
    ]
    return replace(figure, panels=panels)


def _belongs_under_text(element: Element) -> bool:
    """Return whether `element` is an input. Results, their tab selects and play sliders stay with the figure."""
    return any(
        isinstance(child, Control) and not (isinstance(child, Slider) and child.plays)
        for child in iterate_elements([element])
        if child is element or not isinstance(child, Select)
    )


def _list_names(view: View) -> str:
    names = (element.name or (element.key if isinstance(element, Control) else "") for element in view.iterate())
    return ", ".join(filter(None, dict.fromkeys(names))) or "—"


@dataclass(frozen=True)
class StepFigure:
    """A figure block with the student's changes.

    Attributes:
        changes: The keys that the student has changed. An empty text removes a key of the block's link.
        is_preview: Shows the figure as it is before the prediction.
        has_marker: Whether the prediction is placed on the figure.
        marker_value: The position of the marker once the prediction is made.
    """

    block: FigureBlock
    translate: Translator
    changes: Mapping[str, str] = field(default_factory=dict)
    executor: Executor = run_inline
    is_preview: bool = False
    has_marker: bool = False
    marker_value: float = math.nan

    @property
    def _moves_guess(self) -> bool:
        return math.isfinite(self.marker_value) and _GUESS_KEY in self.block.sliders

    @property
    def _hides_posterior(self) -> bool:
        return _HIDDEN_KEY in split_link(self.link)[1].keys

    @property
    def link(self) -> str:
        """The link without the student's changes."""
        if self.is_preview:
            return update_link(self.block.link, self.block.before or "")
        if self._moves_guess:
            return update_link(self.block.link, f"{_GUESS_KEY}={serialize_number(self.marker_value).replace('+', '')}")
        return self.block.link

    @cached_property
    def evaluation(self) -> Evaluation:
        """The topic at the changed keys. If they are invalid, it shows the lesson's own figure, dimmed."""
        slug, query = split_link(self.link)
        link_keys = remove_host_keys(query.keys)
        keys = link_keys | {key: text for key, text in self.changes.items() if key != PLACED.name}
        return Evaluation(
            get_topic(slug), keys, lambda query: load_table(query, None), self.translate, self.executor, link_keys
        )

    def _get_picture(self) -> Plot | Player | None:
        if self.evaluation.error:
            # This raises if the error is the lesson's own rather than the student's.
            compute_link_report(self.link)
        return self.evaluation.view.picture

    def _build_preview_figure(self, figure: Figure) -> Figure:
        """Return `figure` with the preview's sentence. It has no posterior if that is hidden or has seen no data."""
        is_hidden, sentence = self._hides_posterior or figure.values.get("seen") == 0, self.translate("course.so_far")
        if is_hidden and figure.build_neutral:
            figure = figure.build_neutral()

        def draw(values: Values) -> Scene:
            marks = [mark for mark in figure.draw(values).marks if not (is_hidden and mark.is_revealing)]
            return Scene(marks, [sentence])

        return replace(restrict_pointer(figure, ()), draw=draw)

    def _build_marker_slider(self, figure: Figure) -> tuple[Slider, float]:
        low, high = figure.panels[0].x
        value = parse_number(self.changes.get(PLACED.name, ""))
        if not math.isfinite(value):
            value = round_significant(low + (high - low) / 10, 2)
        slider = make_slider(PLACED.with_slider(low, high), value, self.translate)
        try:
            PLACED.parse(self.changes.get(PLACED.name) or slider.text)
        except InputError as error:
            message = self.translate.describe_error(error, {PLACED.name: slider.label})
            return replace(slider, text=self.changes[PLACED.name], error=message), math.nan
        return slider, value

    def get_placed_value(self) -> float:
        """Return the position of the preview's marker, or NaN if its box holds invalid text."""
        picture = self._get_picture()
        if not isinstance(picture, Plot):
            return math.nan
        return self._build_marker_slider(self._build_preview_figure(picture.figure))[1]

    def apply_edit(self, edit: Edit) -> Keys:
        """Return the changes after `edit`. Raise InputError if the topic refuses it."""
        if edit.action == RESET_ACTION:
            return {}
        if edit.action.startswith(SET_ACTION):
            queries = {f"{SET_ACTION}{index}": text for index, text in enumerate(self.block.sets)}
            return {**self.changes, **dict(parse_qsl(queries.get(edit.action, "")))}
        if PLACED.name in edit.changes:
            return {**self.changes, PLACED.name: edit.changes[PLACED.name] or ""}
        before = self.evaluation
        keys = evaluate_edit(before, edit, Drafts({})).entered_keys
        removed_keys = [key for key in before.entered_keys if key not in keys and key not in before.ignored_keys]
        changed_keys = {key: text for key, text in keys.items() if before.keys.get(key) != text}
        return {**self.changes, **dict.fromkeys(removed_keys, ""), **changed_keys}

    def _build_preview(self) -> FigureElements:
        picture, sentence = self._get_picture(), self.translate("course.so_far")
        if not isinstance(picture, Plot):
            if self.has_marker:
                raise InputError("lesson_nowhere_to_place")
            return FigureElements(
                picture=[conceal_player(picture, sentence, keeps_marks=not self._hides_posterior)] if picture else []
            )
        figure, sliders = self._build_preview_figure(picture.figure), []
        if self.has_marker:
            sliders.append(slider := self._build_marker_slider(figure)[0])
            figure = add_marker(figure, slider.value, slider.label, is_draggable=True)
        return FigureElements(sliders, [replace(picture, figure=figure)])

    def _find_elements(self) -> list[Element]:
        """Return the view's elements that the block names. A student's change may remove one; the lesson's may not."""
        view, elements = self.evaluation.view, []
        for name in self.block.sliders:
            if element := view.find(name):
                elements.append(replace(element, is_open=True) if isinstance(element, Fold) else element)
            elif not self.changes:
                raise InputError("lesson_slider", value=truncate_text(name), options=_list_names(view))
        return elements

    def _build_buttons(self) -> list[Element]:
        keys = self.evaluation.keys.items()
        buttons = [
            Button(label, action=f"{SET_ACTION}{index}", is_pressed=dict(parse_qsl(text)).items() <= keys)
            for index, (label, text) in enumerate(zip(self.block.buttons, self.block.sets, strict=True))
        ]
        return [Group(buttons, "row", name="figure-buttons")] if buttons else []

    def _build_reading(self) -> list[Element]:
        evaluation, template = self.evaluation, self.block.reading
        if not template or evaluation.error:
            return []
        report = replace_non_finite(evaluation.topic.build_report(evaluation.result))
        evaluator = Evaluator(build_link(evaluation.topic.slug, evaluation.keys), report=report)
        try:
            return [Note(evaluator.fill_text(template), name="figure-reading")]
        except InputError:
            # A student's change may leave a number undefined; the lesson's own link may not.
            if self.changes:
                return []
            raise

    def _build_footer(self) -> Element:
        slug, translate = self.evaluation.topic.slug, self.translate
        label = translate("course.open_page", page=translate(f"{slug}.title"))
        children: list[Element] = [Link(label, slug, self.evaluation.keys)]
        if self.changes:
            children.append(Button(translate("course.restore"), action=RESET_ACTION, kind="quiet", icon="undo"))
        return Group(children, "row", name="figure-footer")

    def build_elements(self) -> FigureElements:
        """Return the figure and its controls. Raise InputError for an error in the lesson, but not for a student's."""
        if self.is_preview:
            return self._build_preview()
        picture, elements = self._get_picture(), self._find_elements()
        controls = [child for child in iterate_elements(elements) if isinstance(child, Control)]
        if isinstance(picture, Plot):
            figure = restrict_pointer(picture.figure, [control.key for control in controls])
            if math.isfinite(self.marker_value) and not self._moves_guess:
                figure = add_marker(figure, self.marker_value, self.translate("params.placed"), is_draggable=False)
            picture = replace(picture, figure=figure)
        errors = []
        if (error := self.evaluation.error) and not any(control.error for control in controls):
            labels = collect_labels(self.evaluation.view.iterate())
            errors.append(Note(self.translate.describe_error(error, labels), "rejected"))
        results = [element for element in elements if not _belongs_under_text(element)]
        return FigureElements(
            [*self._build_buttons(), *filter(_belongs_under_text, elements)],
            [*errors, *([picture] if picture else []), *self._build_reading(), *results, self._build_footer()],
        )
