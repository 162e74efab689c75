"""The built-in lessons: every link, expression and number in both languages."""

import json
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.core.query import split_link
from explorer.course.exercises import VariantId, draw_variant, find_next_variant, list_distinct_variants
from explorer.course.expressions import PLACEHOLDER, format_quoted
from explorer.course.figures import SET_ACTION
from explorer.course.library import load_lessons
from explorer.course.marking import find_rule
from explorer.course.steps import StepView, TaskState
from explorer.i18n.translator import Translator
from explorer.topics.registry import TOPICS
from explorer.views.controls import Edit
from explorer.views.view import View

ENGLISH, CHINESE = load_lessons("en"), load_lessons("zh")
STEPS, TRANSLATED_STEPS = (
    {
        f"{name}/{number}": step
        for name, lesson in library.lessons.items()
        for number, step in enumerate(lesson.steps, 1)
    }
    for library in (ENGLISH, CHINESE)
)
EXERCISE_IDS = [step_id for step_id, step in STEPS.items() if step.exercise]

# Derived independently of the app. An integer may be the position of the correct option.
EXPECTED_PREDICTIONS = {
    "distributions": [252 / 1024, 2, 3],
    "bayes-rule": [9 / 108, 81 / 180],
    "updating": [18 / 28, 2],
    "priors": [12 / 320, 0.5113, 2],
    "prediction": [4 / 5, 25.03],
    "estimates": [2, 0.2109, 2],
    "decisions": [1, 3],
    "naive-bayes": [3, 2, 3],
    "monte-carlo": [5, 0.01642],
    "metropolis": [0.5, 3],
    "gibbs": [3, 1, 2],
    "trust": [2, 2, 3, 2],
}
# Literals that are neither a link's inputs nor results: round figures, labels and conventions.
ALLOWED_LITERALS = {
    "bayes-rule/1": {1000},
    "priors/2": {0.5},
    "priors/3": {3, 5},
    "monte-carlo/1": {100},
    "monte-carlo/2": {4},
    "monte-carlo/3": {4},
    "gibbs/2": {0.8, 3, 4, 10, 11},
    "trust/1": {1.01},
    # These also quote the data of built-in example models.
    "writing-a-model/1": {0.4, 0.5, 4, 10},
    "writing-a-model/2": {22, 39, 95, 674, 680},
    "writing-a-model/3": {12},
    "partial-pooling/1": {8.75, 12, 15, 20, 28, 1981},
    "partial-pooling/2": {1.05, 4, 7, 14, 126},
    "checking-a-model/1": {1.5},
    "checking-a-model/3": {0.8},
    "checking-a-model/6": {0.3},
}


def list_texts(step):
    texts = [step.title, step.text, step.closing_text]
    if step.prediction:
        texts += [step.prediction.ask, *step.prediction.options]
    if step.exercise:
        texts += [step.exercise.ask, step.exercise.solution, *step.exercise.hints]
    return [*texts, step.figure.reading, *step.figure.buttons] if step.figure else texts


def make_view(step, state=None):
    return StepView(step, Translator("en"), state=state or TaskState())


def find_literals(text):
    return {float(match) for match in re.findall(r"[0-9]+(?:\.[0-9]+)?", text)}


def test_the_lessons_cover_every_topic_with_three_exercises_each():
    assert ENGLISH.errors == CHINESE.errors == []
    assert list(STEPS) == list(TRANSLATED_STEPS)
    assert {split_link(step.figure.link)[0] for step in STEPS.values() if step.figure} == set(TOPICS)
    for lesson in ENGLISH.lessons.values():
        assert lesson.steps[0].prediction
        assert sum(bool(step.exercise) for step in lesson.steps) >= 3


@pytest.mark.parametrize("name", EXPECTED_PREDICTIONS)
def test_each_prediction_has_the_expected_answer(name):
    answers = [make_view(step).answer for step in ENGLISH.lessons[name].steps if step.prediction]
    assert answers == pytest.approx(EXPECTED_PREDICTIONS[name], rel=0.02)


@pytest.mark.parametrize("step_id", STEPS)
def test_every_state_of_a_step_builds_with_its_figure(step_id):
    step, answered = STEPS[step_id], TaskState("1", is_solution_open=True)
    with suppress_float_warnings():
        preview, view = make_view(step), make_view(step, answered)
        assert bool(View(preview.build_elements().picture).picture) == bool(preview.figure)
        assert View(view.build_elements().picture).picture
        for index in range(len(view.figure.block.sets)):
            changes = view.figure.apply_edit(Edit(action=f"{SET_ACTION}{index}"))
            assert replace(view.figure, changes=changes).evaluation.parse_error is None


@pytest.mark.parametrize("step_id", STEPS)
def test_every_number_is_computed_or_an_input_and_both_languages_quote_the_same(step_id):
    step = STEPS[step_id]
    links = [step.figure.link, step.figure.before or "", *step.figure.sets] if step.figure else [step.exercise.link]
    links += re.findall(r"on\('(.*?)'\)", " ".join(list_texts(step)))
    inputs = find_literals(unquote(" ".join(links))) | {0, 1, 2} | ALLOWED_LITERALS.get(step_id, set())
    evaluator = make_view(step).evaluator
    for english, chinese in zip(list_texts(step), list_texts(TRANSLATED_STEPS[step_id]), strict=True):
        assert set(PLACEHOLDER.findall(english)) == set(PLACEHOLDER.findall(chinese))
        assert not english or re.search("[\u4e00-\u9fff]", chinese)
        assert "{{" not in evaluator.fill_text(english)
        assert not re.search(r"\b(chances?|doubt|unknowns)\b", english, re.I)
        literals = find_literals(PLACEHOLDER.sub("", f"{english} {chinese}"))
        assert {value for value in literals if not {value, value / 100} & inputs} == set()


@pytest.mark.parametrize(
    ("step_id", "expected_parts"),
    [
        ("estimates/3", ["is 0.4", "θ = 0.417"]),
        ("prediction/2", ["1 in 9537", "1 in 381"]),
        ("priors/3", ["46.21%", "4.07%"]),
        ("gibbs/2", ["0.064", "0.016", "states 0.8"]),
        ("decisions/1", ["20 × 0.0833 = 1.67"]),
    ],
)
def test_the_corrections_quote_their_known_values(step_id, expected_parts):
    text = make_view(STEPS[step_id]).evaluator.fill_text(" ".join(list_texts(STEPS[step_id])))
    assert [part for part in expected_parts if part not in text] == []


@pytest.mark.parametrize("step_id", EXERCISE_IDS)
def test_an_exercise_has_twenty_variants_that_mark_the_answer_and_each_slip(step_id):
    exercise = STEPS[step_id].exercise
    variants = list_distinct_variants(STEPS[step_id], 20).values()
    assert len({variant.evaluator.fill_text(exercise.ask) for variant in variants}) == 20
    for variant in variants:
        assert find_rule(variant.rules, float(f"{variant.answer:.3g}")).verdict == "right"
        rules = [find_rule(variant.rules, slip) for slip in variant.slips]
        assert [(rule.verdict, rule.slip_index) for rule in rules] == [("slip", index) for index in range(len(rules))]
        assert format_quoted(variant.answer) in variant.evaluator.fill_text(exercise.solution)
    without_text = {"ask": "", "solution": "", "hints": ()}
    assert replace(TRANSLATED_STEPS[step_id].exercise, **without_text) == replace(exercise, **without_text)


@pytest.mark.parametrize(
    ("step_id", "compute_expected"),
    [
        ("distributions/6", lambda low, high: high**2 - low**2),
        ("bayes-rule/4", lambda base, hit, alarm: 1 / (1 + (1 - base) * (1 - alarm) / (base * (1 - hit)))),
        ("bayes-rule/5", lambda base, hit, alarm: 1 / (1 + (1 - base) / base * (alarm / hit) ** 2)),
        ("priors/5", lambda high, low, tosses: (high - low) / (high + low + tosses)),
        ("priors/6", lambda low, high: 1 / (1 + low) - 1 / (1 + high)),
        ("prediction/4", lambda a, b, heads, tails: (b + tails) / (a + b + heads + tails)),
        ("estimates/6", lambda shape, rate, x, y: (shape + x + y) / (rate + 2)),
        ("naive-bayes/6", lambda base, hit, alarm, times: 1 / (1 + (1 - base) / base * (alarm / hit) ** times)),
        ("gibbs/6", lambda neither, only_y, only_x, both: both / (only_y + both)),
    ],
)
def test_an_answer_read_from_a_report_equals_its_closed_form(step_id, compute_expected):
    for seed in range(1, 4):
        variant = draw_variant(STEPS[step_id], VariantId(seed))
        assert variant.answer == pytest.approx(compute_expected(**variant.evaluator.drawn))


def test_a_key_follows_from_the_numbers_that_its_question_shows():
    for seed in range(1, 4):
        variant = draw_variant(STEPS["trust/5"], VariantId(seed))
        _, sd, ess = map(float, re.findall(r"\d+(?:\.\d+)?", variant.evaluator.fill_text(variant.exercise.ask)))
        assert variant.answer == pytest.approx(sd / ess**0.5, rel=1e-12)


def test_a_seed_gives_the_numbers_of_the_first_release():
    recorded = json.loads((Path(__file__).parents[1] / "fixtures/exercise-variants-0.1.0.json").read_bytes())
    steps = {step.task_key: step for step in STEPS.values()}
    for task_key, variants in recorded.items():
        for seed, (drawn, answer) in variants.items():
            variant = draw_variant(steps[task_key], VariantId(int(seed)))
            assert list(variant.evaluator.drawn.values()) == drawn
            # The key of trust/e1 is computed from rounded numbers, and that release's was not.
            assert variant.answer == pytest.approx(answer, rel=2e-3 if task_key == "trust/e1" else 1e-5)


def test_the_next_variant_has_other_numbers():
    step, variant_id = STEPS["naive-bayes/4"], VariantId()
    for _ in range(10):
        next_id = find_next_variant(step, variant_id)
        assert draw_variant(step, next_id).answer != draw_variant(step, variant_id).answer
        variant_id = next_id
