"""A teacher's lesson files: valid, translated and broken."""

from pathlib import Path

import pytest

from explorer.core.errors import InputError
from explorer.course.exercises import VariantId, draw_variant
from explorer.course.figures import StepFigure
from explorer.course.lessons import FigureBlock, parse_lesson
from explorer.course.library import LESSON_DIRECTORY_VARIABLE, load_lessons
from explorer.i18n.translator import Translator
from tests.client import Client

ROOT = Path(__file__).parents[2]
EXERCISE = '# T\n## S\n```exercise\nlink = "updating?a={{a}}"\nask = "?"\nsolution = "."\n%s\n```\n'
VALID = 'answer = "posterior.mean"\ndraw = { a = "1..3" }'


@pytest.fixture
def install_lesson(tmp_path, monkeypatch):
    monkeypatch.setenv(LESSON_DIRECTORY_VARIABLE, str(tmp_path))

    def write_lesson(path, source, encoding="utf-8"):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(source, encoding)

    return write_lesson


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Just words", "# Title"),
        ("# T\n## S\n```figure\nlink = updating\n```", "Step 1: A block is not valid TOML"),
        ('# T\n## S\n```figure\nlink = "updating"', "ends with a line"),
        ('# T\n## S\n```figure\nlink = "updating"\nslider = []\n```', "no key “slider”"),
        ('# T\n## S\n```figure\nlink = "updating"\nsliders = "a"\n```', "sliders must be a list"),
        ('# T\n## S\n```predict\nask = "?"\nanswer = 2\n```', "answer must be text"),
        ('# T\n## S\n```predict\nask = "?"\nanswer = "2"\nplace = true\n```', "needs a figure"),
        (EXERCISE % "", "needs the key answer"),
        (EXERCISE % f'{VALID}\nslips = ["1"]', "slips and hints"),
        (EXERCISE % f'{VALID}\nslips = ["posterior.mean"]\nhints = ["!"]', "same number as the answer"),
        (EXERCISE % VALID.replace("1..3", "3..1"), "“a” cannot be drawn"),
        (EXERCISE % VALID.replace("1..3", "-3..-1"), "a must"),
        (EXERCISE % VALID.replace("posterior.", "postrior."), "“postrior”, which the link does not give"),
        (EXERCISE % VALID.replace(".mean", ".average"), "“posterior.average” does not give a number"),
        (EXERCISE % VALID.replace(".mean", ".mean +"), "does not give a number"),
        (EXERCISE % VALID.replace("posterior.mean", "on(3)"), "does not give a number"),
        (EXERCISE % VALID.replace("posterior.mean", ""), "does not give a number"),
    ],
    ids=lambda value: value[-30:],
)
def test_an_invalid_lesson_gets_a_message_in_both_languages(source, expected):
    with pytest.raises(InputError) as caught:
        draw_variant(parse_lesson("own", source).steps[0], VariantId())
    english, chinese = (Translator(language).describe_error(caught.value) for language in ("en", "zh"))
    assert expected in english != chinese


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('link = "updating"\nsliders = ["nothing"]', "no control “nothing”"),
        ('link = "updating?a=-1"', "a must"),
        ('link = "nowhere"', "nowhere"),
        ('link = "updating"\nreading = "{{nothing}}"', "“nothing”"),
    ],
)
def test_an_invalid_figure_is_reported_with_its_step(install_lesson, block, expected):
    install_lesson("en/20-own.md", f"# T\n## S\n```figure\n{block}\n```\n")
    (message,) = Client("course?lesson=own").errors
    assert "Step 1" in message and expected in message


def test_an_invalid_file_removes_only_its_own_lesson(install_lesson):
    built_in_count = len(load_lessons("zh").lessons)
    install_lesson("zh/03-updating.md", "# 更新\n## 只有一步")
    install_lesson("zh/20-own.md", "# 课\n## 步", "gbk")
    library = load_lessons("zh")
    assert len(library.lessons) == built_in_count - 1
    translation_error, encoding_error = map(Translator("en").describe_error, library.errors)
    assert "03-updating.md" in translation_error and "has 1 steps" in translation_error
    assert "20-own.md" in encoding_error and "UTF-8" in encoding_error


def test_a_translation_that_predates_the_last_exercises_takes_them_from_the_original(install_lesson):
    install_lesson("zh/03-updating.md", "# 更新\n## 一\n## 二\n## 三\n## 四")
    titles = [step.title for step in load_lessons("zh").lessons["updating"].steps]
    assert titles == ["一", "二", "三", "四", "The weight of the data"]


def test_a_replaced_lesson_also_replaces_its_built_in_translation(install_lesson):
    install_lesson("en/03-updating.md", "# Mine\n## Only step")
    assert load_lessons("zh").lessons["updating"].title == "Mine"


@pytest.mark.parametrize(
    "source",
    [
        (ROOT / "tests/fixtures/lesson-0.1.0.md").read_text("utf-8"),
        (ROOT / "docs/course.md").read_text("utf-8").split("````")[1].removeprefix("markdown\n"),
    ],
    ids=["release 0.1.0", "manual"],
)
def test_a_teachers_lesson_can_be_finished(install_lesson, source):
    install_lesson("en/20-buses.md", source)
    client = Client("course?lesson=buses&lang=zh").change(placed="4").press("揭晓")
    assert client.get_element("feedback").lead == "正中目标。"
    assert all(client.get_element(key) for key in ("shape", "rate", "seen"))
    client.press("下一步：Your turn").press("查看解答")
    assert client.errors == [] and client.get_element("figure-footer")


def test_an_answer_key_follows_from_the_rounded_numbers_in_the_question():
    source = EXERCISE.replace('"?"', '"{{posterior.mean}} and {{round(posterior.sd, 2)}}"')
    source = source.replace("a={{a}}", "a=2&b=2&successes=7&trials=10") % 'answer = "posterior.mean / posterior.sd"'
    assert draw_variant(parse_lesson("own", source).steps[0], VariantId()).answer == pytest.approx(0.643 / 0.12)


def test_an_unmoved_marker_is_recorded_where_the_hidden_figure_shows_it():
    block = FigureBlock("updating?a=2&b=2&successes=7000&trials=10000", before="lecture_hide=on")
    figure = StepFigure(block, Translator("en"), is_preview=True, has_marker=True)
    (slider,) = figure.build_elements().controls
    assert figure.get_placed_value() == slider.value == 0.1
