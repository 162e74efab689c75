"""A lesson's step as a chunk: every state of its task, with the marking as data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from explorer.core.errors import InputError
from explorer.course import steps
from explorer.course.exercises import list_distinct_variants
from explorer.course.figures import RESET_ACTION, SET_ACTION
from explorer.course.layout import CONTROL_PREFIX
from explorer.course.lessons import Step
from explorer.course.progress import SOLVED
from explorer.course.steps import StepElements, StepView, TaskState
from explorer.export.chunk import ENTRY_TOKEN, Chunk, Node, Rule, Transition
from explorer.export.slider_grid import build_grid_node
from explorer.i18n.translator import Translator
from explorer.views.controls import Button, Control, Edit, Slider
from explorer.views.elements import Download, Element, Group, Link, Note, iterate_elements, map_elements
from explorer.views.page import Page

VARIANT_COUNT = 20
ANNOTATED_STEP_COUNT = 200
_MAX_STATE_COUNT, _MAX_STATE_BYTES = 64, 600_000
# Each variant has its own solution figure, so those get fewer states.
_MAX_SOLUTION_STATE_COUNT, _MAX_SOLUTION_STATE_BYTES = 8, 30_000
_FEEDBACK = "feedback"


def _remove_unavailable(element: Element) -> Element | None:
    """Remove what needs a server. The course's own controls, buttons and sliders remain."""
    if isinstance(element, Control):
        return element if isinstance(element, Slider) or element.key.startswith(CONTROL_PREFIX) else None
    if isinstance(element, Button):
        return element if element.action.startswith(CONTROL_PREFIX) else None
    return None if isinstance(element, Link | Download) else element


def _add_feedback_slot(elements: Sequence[Element]) -> list[Element]:
    """Return the text column with an element for a transition to patch, after the question."""
    if any(element.name == _FEEDBACK for element in iterate_elements(elements)):
        return list(elements)
    slot = Group((), name=_FEEDBACK)
    return [part for element in elements for part in ((element, slot) if element.name == "question" else (element,))]


def _apply_figure_edit(view: StepView, edit: Edit) -> StepView:
    changes = view.figure.apply_edit(edit) if view.figure else {}
    return replace(view, state=replace(view.state, figure_changes=changes))


class _StepExporter:
    """Collects the nodes of one step. `lay_out` puts a step's elements on its page."""

    def __init__(self, step: Step, translate: Translator, lay_out: Callable[[StepElements], Page]) -> None:
        self._step, self._translate, self._lay_out = step, translate, lay_out
        self.nodes: list[Node] = []

    def _add_node(self, view: StepView, max_state_count: int, max_bytes: int) -> int:
        def render_page(edits: Sequence[Edit]) -> Page:
            edited = reduce(_apply_figure_edit, edits, view)
            if edits and edited.figure and (error := edited.figure.evaluation.error):
                raise error
            elements = edited.build_elements()
            text, picture = (map_elements(part, _remove_unavailable) for part in (elements.text, elements.picture))
            return self._lay_out(StepElements(_add_feedback_slot(text), picture))

        self.nodes.append(build_grid_node(render_page, None, max_state_count, max_bytes))
        return len(self.nodes) - 1

    def _add_figure_nodes(self, view: StepView, transitions: dict[str, Transition]) -> int:
        """Add the revealed step, and a node for each of its figure's buttons. Return the index of the first."""
        set_count = len(view.figure.block.sets) if view.figure else 0
        actions, max_bytes = [f"{SET_ACTION}{index}" for index in range(set_count)], _MAX_STATE_BYTES // (1 + set_count)
        views = {RESET_ACTION: view} | {action: _apply_figure_edit(view, Edit(action=action)) for action in actions}
        indices = {action: self._add_node(one, _MAX_STATE_COUNT, max_bytes) for action, one in views.items()}
        links = {action: Transition(index, resets_sliders=True) for action, index in indices.items()}
        for index in indices.values():
            self.nodes[index].transitions = transitions | links
        return indices[RESET_ACTION]

    def _build_invalid_entry_rule(self) -> Rule:
        message = self._translate.describe_error(InputError("answer_not_number", value=ENTRY_TOKEN))
        return Rule(math.nan, math.nan, Transition(patches=[Note(message, "rejected", name=_FEEDBACK)]))

    def export_text(self) -> Chunk:
        self._add_figure_nodes(StepView(self._step, self._translate), {})
        return Chunk(self.nodes)

    def export_prediction(self, option_count: int) -> Chunk:
        view, task_key = StepView(self._step, self._translate, state=TaskState(draft=ENTRY_TOKEN)), self._step.task_key
        question = self.nodes[self._add_node(view, _MAX_STATE_COUNT, _MAX_STATE_BYTES)]
        retraction = Transition(0, patches=[Group((), name=_FEEDBACK)], progress={task_key: None}, clears_entry=True)
        # The figure is computed once for all predictions, so it has no marker at the student's own.
        unmarked_step = replace(
            self._step, prediction=self._step.prediction and replace(self._step.prediction, place=False)
        )
        revealed_view = StepView(unmarked_step, self._translate, state=TaskState("1"))
        revealed_index = self._add_figure_nodes(revealed_view, {steps.RETRACT_ACTION: retraction})

        def make_reveal_transition(feedback: Element, entry: str) -> Transition:
            return Transition(revealed_index, patches=[feedback], progress={task_key: entry})

        rules = []
        for number in range(1, option_count + 1):
            text = replace(view, state=TaskState(str(number))).build_elements().text
            transition = make_reveal_transition(
                next(element for element in text if element.name == _FEEDBACK), str(number)
            )
            question.transitions[f"{steps.CHOOSE_ACTION}{number}"] = transition
            rules.append(Rule(number, number, transition))
        if option_count:
            return Chunk(self.nodes, task_key, rules)
        hint = Transition(patches=[Note(self._translate("course.mark.percent"), "likelihood", name=_FEEDBACK)])
        for verdict, low, high, _ in view.rules:
            if verdict == "percent":
                rules.append(Rule(low, high, hint))
            else:
                feedback = view.build_prediction_feedback(verdict, ENTRY_TOKEN)
                rules.append(Rule(low, high, make_reveal_transition(feedback, ENTRY_TOKEN)))
        question.rules, question.submit_action = [*rules, self._build_invalid_entry_rule()], steps.SUBMIT_ACTION
        return Chunk(self.nodes, task_key, [rule for rule in rules if rule.transition is not hint])

    def export_exercise(self) -> Chunk:
        variant_ids, task_key = list(list_distinct_variants(self._step, VARIANT_COUNT)), self._step.task_key
        for index, variant_id in enumerate(variant_ids):
            view = StepView(self._step, self._translate, variant_id, TaskState(draft=ENTRY_TOKEN))
            solved_view = replace(view, state=replace(view.state, is_solution_open=True))
            self._add_node(view, 1, 0)
            solution_index = self._add_node(solved_view, _MAX_SOLUTION_STATE_COUNT, _MAX_SOLUTION_STATE_BYTES)
            rules = []
            for rule in view.rules:
                transition = Transition(patches=[view.build_exercise_feedback(rule)])
                if rule.verdict == "right":
                    transition = replace(transition, node=solution_index, progress={task_key: SOLVED})
                rules.append(Rule(rule.low, rule.high, transition))
            next_index, empty_slot = 2 * ((index + 1) % len(variant_ids)), Group((), name=_FEEDBACK)
            for node in self.nodes[-2:]:
                node.rules, node.submit_action = [*rules, self._build_invalid_entry_rule()], steps.SUBMIT_ACTION
                node.transitions = {
                    steps.SOLUTION_ACTION: Transition(solution_index),
                    steps.NEW_NUMBERS_ACTION: Transition(next_index, patches=[empty_slot], clears_entry=True),
                }
        reminder = Note(self._translate("course.solved_before"), "muted", name=_FEEDBACK)
        return Chunk(
            self.nodes, task_key, [Rule(math.nan, math.nan, Transition(patches=[reminder], clears_entry=True))]
        )


def build_step_chunk(step: Step, translate: Translator, lay_out: Callable[[StepElements], Page]) -> Chunk:
    """Return the chunk of `step`. Raise InputError for an error in the lesson."""
    exporter = _StepExporter(step, translate, lay_out)
    if step.exercise:
        chunk = exporter.export_exercise()
    else:
        chunk = exporter.export_prediction(len(step.prediction.options)) if step.prediction else exporter.export_text()
    return replace(chunk, annotated_step_count=ANNOTATED_STEP_COUNT)
