"""One step of a lesson, as a pure function of the lesson, the variant, the language and the state of its task."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from explorer.core.errors import InputError
from explorer.core.execution import Executor, run_inline
from explorer.core.number_text import parse_number
from explorer.course.exercises import Variant, VariantId, draw_variant
from explorer.course.expressions import Evaluator, format_quoted, update_link
from explorer.course.figures import FigureElements, StepFigure
from explorer.course.glossary import annotate_terms
from explorer.course.lessons import Exercise, FigureBlock, Prediction, Step
from explorer.course.marking import MarkingRule, build_prediction_rules, find_rule, parse_answer
from explorer.i18n.translator import Translator
from explorer.views.controls import Button, TextBox
from explorer.views.elements import Element, Group, Markdown, Note, Text

SUBMIT_ACTION, CHOOSE_ACTION, RETRACT_ACTION = "course:submit", "course:choose:", "course:retract"
SOLUTION_ACTION, NEW_NUMBERS_ACTION = "course:solution", "course:new-numbers"
MAX_ENTRY_LENGTH = 60


@dataclass(frozen=True)
class TaskState:
    """What a student has done in a step.

    Attributes:
        progress_entry: The recorded prediction, SOLVED for an exercise that was solved in any variant, or "".
        draft: The text in the entry box.
        submitted: The text that was last submitted, or None.
        figure_changes: The keys of the figure that the student has changed.
    """

    progress_entry: str = ""
    draft: str = ""
    submitted: str | None = None
    is_solution_open: bool = False
    figure_changes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class StepElements:
    """The column with a step's text, task and controls, and the column with its figure."""

    text: Sequence[Element]
    picture: Sequence[Element]


@dataclass(frozen=True)
class StepView:
    """A step in one state. Its members raise InputError for an error in the lesson, never for a student's entry."""

    step: Step
    translate: Translator
    variant_id: VariantId = field(default_factory=VariantId)
    state: TaskState = field(default_factory=TaskState)
    executor: Executor = run_inline

    @cached_property
    def variant(self) -> Variant:
        """The variant of the step's exercise."""
        return draw_variant(self.step, self.variant_id)

    @cached_property
    def evaluator(self) -> Evaluator:
        """The evaluator for the step's texts."""
        if self.step.exercise:
            return self.variant.evaluator
        return Evaluator(self.step.figure.link if self.step.figure else "")

    @cached_property
    def answer(self) -> float:
        """The task's answer: a number, or the position of the correct option, counted from 1."""
        if not (prediction := self.step.prediction):
            return self.variant.answer
        answer, option_count = self.evaluator.evaluate(prediction.answer), len(prediction.options)
        if option_count and answer not in range(1, option_count + 1):
            raise InputError("lesson_option", count=option_count)
        return answer

    @property
    def rules(self) -> list[MarkingRule]:
        """The intervals that mark a numeric entry."""
        if not (prediction := self.step.prediction):
            return self.variant.rules
        rules = build_prediction_rules(self.answer, is_probability=prediction.probability)
        return [rule for rule in rules if rule.verdict != "percent"] if prediction.place else rules

    @property
    def entry_key(self) -> str:
        """The key of the entry box, which differs between tasks and between variants."""
        variant_keys = self.variant_id.link_keys.values() if self.step.exercise else ()
        return "/".join([f"course:entry:{self.step.task_key}", *variant_keys])

    @property
    def submitted_rule(self) -> MarkingRule | None:
        """The rule that marks the submitted text, or None if that is not a number."""
        entry = parse_number(self.state.submitted or "")
        return find_rule(self.rules, entry) if math.isfinite(entry) else None

    @property
    def _predicted_value(self) -> float:
        """The recorded prediction, or NaN if there is no valid one."""
        value, prediction = parse_number(self.state.progress_entry), self.step.prediction
        if not prediction or (prediction.options and value not in range(1, len(prediction.options) + 1)):
            return math.nan
        return value

    @property
    def is_revealed(self) -> bool:
        """Whether the closing text and the full figure are shown."""
        if self.step.exercise:
            rule = self.submitted_rule
            return self.state.is_solution_open or (rule is not None and rule.verdict == "right")
        return not self.step.prediction or math.isfinite(self._predicted_value)

    @cached_property
    def figure(self) -> StepFigure | None:
        """The figure on show, if any."""
        block, is_revealed = self.step.figure, self.is_revealed
        if exercise := self.step.exercise:
            link = update_link(self.evaluator.link, self.evaluator.fill_link(exercise.shows))
            block = FigureBlock(link, exercise.sliders)
        if block is None or (not is_revealed and block.before is None):
            return None
        has_marker = bool(self.step.prediction and self.step.prediction.place)
        marker_value = self._predicted_value if has_marker else math.nan
        changes = self.state.figure_changes
        return StepFigure(block, self.translate, changes, self.executor, not is_revealed, has_marker, marker_value)

    def _build_prose(self, template: str, annotated_ids: set[str]) -> list[Element]:
        if not template:
            return []
        return [Markdown(annotate_terms(self.evaluator.fill_text(template), self.translate.language, annotated_ids))]

    def _build_entry_row(self, label_key: str, button_key: str) -> Element:
        translate, message = self.translate, ""
        try:
            if self.state.submitted is not None:
                parse_answer(self.state.submitted)
        except InputError as error:
            message = translate.describe_error(error)
        box = TextBox(
            self.entry_key,
            translate(label_key),
            translate("course.formats"),
            max_length=MAX_ENTRY_LENGTH,
            is_field=True,
            submit_action=SUBMIT_ACTION,
            text=self.state.draft,
            error=message,
        )
        return Group(
            [box, Button(translate(button_key), action=SUBMIT_ACTION, kind="primary")], "row", style="entry-row"
        )

    def _build_prediction_inputs(self, prediction: Prediction, controls: Sequence[Element]) -> list[Element]:
        translate = self.translate
        if prediction.options:
            return [
                Button(self.evaluator.fill_text(option), action=f"{CHOOSE_ACTION}{number}", style="option")
                for number, option in enumerate(prediction.options, 1)
            ]
        if prediction.place:
            return [*controls, Button(translate("course.reveal"), action=SUBMIT_ACTION, kind="primary")]
        inputs = [self._build_entry_row("params.placed", "course.reveal")]
        if (rule := self.submitted_rule) and rule.verdict == "percent":
            inputs.append(Note(translate("course.mark.percent"), "likelihood", name="feedback"))
        return inputs

    def build_prediction_feedback(self, verdict: str, yours: str) -> Note:
        """Return the message for a prediction that reads `yours` and has `verdict`: a rule's, "right" or "other"."""
        translate, options = self.translate, self.step.prediction.options if self.step.prediction else ()
        answer = self.evaluator.fill_text(options[int(self.answer) - 1]) if options else format_quoted(self.answer)
        message = translate(f"course.comparison.{verdict if options else 'number'}", yours=yours, answer=answer)
        role = "posterior" if verdict in ("right", "exact", "close") else "likelihood"
        return Note(message, role, translate(f"course.predicted.{verdict}"), name="feedback")

    def _mark_prediction(self, prediction: Prediction) -> Note:
        predicted = self._predicted_value
        if prediction.options:
            option = self.evaluator.fill_text(prediction.options[int(predicted) - 1])
            return self.build_prediction_feedback("right" if predicted == self.answer else "other", option)
        rule = find_rule([rule for rule in self.rules if rule.verdict != "percent"], predicted)
        return self.build_prediction_feedback(rule.verdict, format_quoted(predicted))

    def _build_prediction(
        self, prediction: Prediction, controls: Sequence[Element], annotated_ids: set[str]
    ) -> list[Element]:
        # An invalid answer is reported before the student predicts.
        _ = self.answer
        heading = Text(self.translate("course.predict"), "heading", "prior")
        question = [heading, *self._build_prose(prediction.ask, annotated_ids)]
        if not self.is_revealed:
            question += self._build_prediction_inputs(prediction, controls)
            return [Group(question, name="question", style="question")]
        return [
            Group(question, name="question", style="question"),
            self._mark_prediction(prediction),
            *self._build_prose(self.step.closing_text, annotated_ids),
            *controls,
            Button(self.translate("course.predict_again"), action=RETRACT_ACTION, kind="quiet", icon="undo"),
        ]

    def build_exercise_feedback(self, rule: MarkingRule) -> Note:
        """Return the message for an entry that `rule` marks."""
        translate = self.translate
        if rule.verdict == "right":
            message = translate("course.mark.right", answer=format_quoted(self.answer))
            return Note(message, "posterior", translate("course.right"), name="feedback")
        if rule.verdict == "slip":
            message = self.evaluator.fill_text(self.variant.exercise.hints[rule.slip_index])
        else:
            message = translate(f"course.mark.{rule.verdict}")
        return Note(message, "likelihood", translate("course.not_yet"), name="feedback")

    def _build_exercise(
        self, exercise: Exercise, controls: Sequence[Element], annotated_ids: set[str]
    ) -> list[Element]:
        translate = self.translate
        question = [
            Text(translate("course.exercise"), "heading", "prior"),
            *self._build_prose(exercise.ask, annotated_ids),
            self._build_entry_row("course.your_answer", "course.check"),
        ]
        elements: list[Element] = [Group(question, name="question", style="question")]
        if rule := self.submitted_rule:
            elements.append(self.build_exercise_feedback(rule))
        elif self.state.progress_entry:
            elements.append(Text(translate("course.solved_before"), "aside"))
        buttons = []
        if self.is_revealed:
            elements.append(Text(translate("course.solution"), "heading", "posterior"))
            for template in (exercise.solution, self.step.closing_text):
                elements += self._build_prose(template, annotated_ids)
        else:
            buttons.append(Button(translate("course.show_solution"), action=SOLUTION_ACTION))
        if exercise.draw:
            buttons.append(Button(translate("course.new_numbers"), action=NEW_NUMBERS_ACTION, icon="shuffle"))
        return [*elements, *controls, Group(buttons, "row", name="exercise-buttons")]

    def build_elements(self) -> StepElements:
        """Return the step's two columns."""
        step = self.step
        annotated_ids: set[str] = set()
        figure = self.figure.build_elements() if self.figure else FigureElements()
        text = [Text(step.title, "heading", style="step-title"), *self._build_prose(step.text, annotated_ids)]
        if step.exercise:
            text += self._build_exercise(step.exercise, figure.controls, annotated_ids)
        elif step.prediction:
            text += self._build_prediction(step.prediction, figure.controls, annotated_ids)
        else:
            text += figure.controls
        if self.figure is None and (step.figure or step.exercise):
            message = self.translate(f"course.pending.{'exercise' if step.exercise else 'prediction'}")
            return StepElements(text, [Text(message, "aside", style="pending-figure")])
        return StepElements(text, figure.picture)
