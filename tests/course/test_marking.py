import pytest

from explorer.core.errors import InputError
from explorer.course.marking import build_exercise_rules, build_prediction_rules, find_rule, parse_answer


@pytest.mark.parametrize(
    ("entry", "verdict", "slip_index"),
    [
        (0.55, "right", 0),
        (0.552, "right", 0),
        (0.9, "slip", 0),
        (0.556, "slip", 1),
        (55, "percent", 0),
        (0.53, "near", 0),
        (0.1, "wrong", 0),
        (-1e300, "wrong", 0),
    ],
)
def test_an_exercise_entry_gets_its_verdict(entry, verdict, slip_index):
    rule = find_rule(build_exercise_rules(0.55, (8 / 9, 5 / 9)), entry)
    assert (rule.verdict, rule.slip_index) == (verdict, slip_index)


@pytest.mark.parametrize(("answer", "entry"), [(0.125, 0.12), (0.125, 0.13), (-1.449, -1.4), (0, 0), (14.4, 14)])
def test_two_significant_digits_are_accepted(answer, entry):
    assert find_rule(build_exercise_rules(answer, ()), entry).verdict == "right"


@pytest.mark.parametrize(
    ("entry", "is_probability", "verdict"),
    [
        (0.45, True, "exact"),
        (0.48, True, "close"),
        (0.1, True, "low"),
        (1, True, "high"),
        (45, True, "percent"),
        (80, True, "percent"),
        (45, False, "percent"),
        (2, False, "high"),
    ],
)
def test_a_prediction_gets_its_verdict(entry, is_probability, verdict):
    assert find_rule(build_prediction_rules(0.45, is_probability=is_probability), entry).verdict == verdict


def test_an_entry_may_be_a_decimal_a_fraction_or_a_percentage():
    assert {parse_answer(text) for text in ("0.25", " 1/4", "25%", "２５％")} == {0.25}
    for text, code in (("a quarter", "answer_not_number"), (" ", "answer_empty"), ("1/0", "answer_not_number")):
        with pytest.raises(InputError, match=code):
            parse_answer(text)
