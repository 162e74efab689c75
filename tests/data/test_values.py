"""What cells mean: missing values, two-valued columns, and when two spellings are one label."""

import pandas as pd
import pytest

from explorer.data.cells import Column
from explorer.data.labels import find_label
from tests.links import compute_numbers, get_refusal

MEAN = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1&column=x"
COIN = "updating?model=beta-binomial&a=1&b=1&column=x"


def write_table(cells):
    return "id,x\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells.split(), 1))


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["FINCH", "finch", " finch", "Wren"], ("finch", "Wren")),
        (["No", "no", "no", "YES"], ("no", "YES")),
        (["AA", "Aa", "aa", "Aa"], ("AA", "Aa", "aa")),
        (["AaBb", "AABB", "aabb", "A/a"], ("AaBb", "AABB", "aabb", "A/a")),
        (["A", "a", "A"], ("A", "a")),
        (["M", "m", "M", "F"], ("M", "F")),
        (["3.0", "3", "3.00", "2.50", "2.5", "30"], ("3", "2.5", "30")),
        (["New  York", "ＮＥＷ YORK", "Straße", "STRASSE"], ("New  York", "Straße")),
        (["12345678901234567891", "12345678901234567892"], ("12345678901234567891", "12345678901234567892")),
        (["+", "-", "++", "NA", ".a", "#NULL!", "\\N"], ("+", "-", "++")),
        (["red", "-", "blue"], ("red", "blue")),
    ],
)
def test_spellings_of_one_value_are_one_label(cells, names):
    assert Column("x", pd.Series(cells, dtype="str")).labels.names == names


def test_a_typed_name_finds_its_label():
    assert [find_label(("finch", "Aa", "3"), text) for text in ("FINCH", "aa", "3.0")] == [0, None, 2]


def test_letter_case_can_be_declared_to_matter():
    link, text = "updating?model=dirichlet-categorical&alpha=1&column=x", write_table("mW MW MW kW")
    assert list(compute_numbers(link, text)["posterior"]) == ["MW", "kW"]
    assert list(compute_numbers(f"{link}&letter_case=distinct", text)["posterior"]) == ["mW", "MW", "kW"]


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ("+ - − +  +", ""), ("+ - - + +", "&success=%2B"), ("T N N T T", "&success=t"), ("Y n No yes 1", ""),
        ("1 0 0.0 1.0 1", "&success=1"), ("aa Aa Aa aa aa", "&success=aa"), ("1 0 . .b 0 #NULL! 1 1", ""),
        ("1 0 9 0 1 1", "&missing=9"),
    ],
)  # fmt: skip
def test_three_successes_in_five(cells, keys):
    result = compute_numbers(COIN + keys, write_table(cells))
    assert (result["n"], result["posterior"]["mean"]) == (5, pytest.approx(4 / 7))


@pytest.mark.parametrize("cells", ["T N T", "H N H", "H F F", "Y T Y", "M F M", "T T T", "S F S"])
def test_initials_of_unknown_meaning_need_a_named_success(cells):
    assert "which value counts as a success" in get_refusal(COIN, write_table(cells))


@pytest.mark.parametrize("code", ["-99", "-999", "999", "9999.0", "999.9"])
def test_an_outlier_of_nines_is_queried_until_the_user_decides(code):
    text = write_table(f"171 165 {code} 180 158")
    assert "missing-value code" in get_refusal(MEAN, text)
    named = compute_numbers(f"{MEAN}&missing={code.removesuffix('.0')}", text)
    assert (named["n"], named["skipped"]) == (4, 1)
    assert compute_numbers(f"{MEAN}&missing=none", text)["n"] == 5


@pytest.mark.parametrize("cells", ["199 499 999 799 299", "-40 -99 12 -70 5", "60 99 61 62 63"])
def test_nines_among_similar_numbers_are_values(cells):
    assert compute_numbers(MEAN, write_table(cells))["n"] == 5


def test_words_can_be_declared_missing_or_not():
    assert compute_numbers(f"{MEAN}&missing=absent,n.d.", write_table("1 ABSENT 3 n.d. 8"))["skipped"] == 2
    link = "updating?model=dirichlet-categorical&alpha=1&column=x&not_missing=NA"
    assert list(compute_numbers(link, write_table("EU NA AS NA"))["posterior"]) == ["EU", "NA", "AS"]


def test_a_spreadsheet_error_is_not_a_category():
    assert "spreadsheet error" in get_refusal("updating?model=dirichlet-categorical&column=x", write_table("a #REF! b"))


def test_empty_group_cells_are_skipped_or_filled_down():
    link, text = "updating?model=gamma-poisson&column=seeds&group=arm", "arm,seeds\nshade,2\n,4\n,3\nsun,9\n,7\n"
    assert compute_numbers(link, text)["skipped"] == 3
    assert compute_numbers(f"{link}&fill_down=arm", text)["skipped"] == 0
