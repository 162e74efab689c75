import math
import re
import tomllib
from collections import Counter
from pathlib import Path
from string import Formatter

import pytest

import explorer
from explorer.i18n.number_format import format_from_log, format_number, format_percent
from explorer.i18n.translator import flatten_table, list_string_files, load_strings

ENGLISH, CHINESE = load_strings("en"), load_strings("zh")


def list_fields(text):
    return (
        set(re.findall(r"\$\w+", text)) if "\\" in text else {name for _, name, *_ in Formatter().parse(text) if name}
    )


def test_both_languages_have_the_same_keys():
    assert ENGLISH.keys() == CHINESE.keys()


def test_no_two_files_give_the_same_key():
    files = list_string_files("en")
    keys = Counter(key for file in files for key, _ in flatten_table(file.stem, tomllib.loads(file.read_text("utf-8"))))
    assert [key for key, count in keys.items() if count > 1] == []


def test_both_languages_have_the_same_fields():
    assert [key for key in ENGLISH if list_fields(ENGLISH[key]) != list_fields(CHINESE[key])] == []


def test_no_sentence_is_left_in_english():
    prose = [key for key, text in CHINESE.items() if re.search(r"([a-z]{3,} ){4}", text) and "\\" not in text]
    assert [key for key in prose if not re.search("[\u4e00-\u9fff]", CHINESE[key])] == []


def test_every_error_code_has_a_message():
    source = "".join(file.read_text("utf-8") for file in Path(explorer.__file__).parent.rglob("*.py"))
    codes = set(re.findall(r'(?:InputError|raise_cell_error)\(\s*"(\w+)"', source))
    assert len(codes) > 30
    assert {f"errors.{code}" for code in codes} - ENGLISH.keys() == set()


@pytest.mark.parametrize(
    ("arguments", "text"),
    [((0.42857,), "0.429"), ((0.3000004, 1.4e-4), "0.30000"), ((-1234.6,), "−1235"), ((2e-9,), "2.00e−09")],
)
def test_a_number_shows_the_digits_that_its_spread_calls_for(arguments, text):
    assert format_number(*arguments) == text


def test_a_probability_is_never_rounded_to_certainty():
    assert [format_percent(fraction) for fraction in (0, 1e-5, 0.95, 0.99996, 1)] == [
        "0%",
        "0.0010%",
        "95%",
        "99.996%",
        "100%",
    ]


def test_a_logarithm_is_formatted_beyond_the_range_of_a_float():
    log_values = (math.inf, -math.inf, math.nan, -1000 * math.log(10) - 1e-4, 1000 * math.log(10) + math.log(2))
    assert list(map(format_from_log, log_values)) == ["∞", "0", "—", "1.00e−1000", "2.00e1000"]
