"""A link and the file that it was made with."""

from urllib.parse import urlencode

import pytest

from explorer.data.tables import File, read_file
from explorer.topics.shared.tables.link_keys import build_link_copy
from tests.links import compute_numbers, get_refusal

MEAN = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1"
PUPILS = "Class 3\n\nname;size;times;share\nAnn;1.250;2;0,5\nBo;;1;0,25\nCy;980;3;1\nTotal;2.230;6;1,75\n"


def test_the_copy_gives_the_files_numbers_and_holds_no_other_column():
    copy = build_link_copy(read_file(File("pupils.csv", PUPILS.encode())), {"size", "times"})
    assert copy == {"table": "size,times\n1.250,2\n,1\n980,3", "decimal": "comma"}
    link = f"{MEAN}&column=size&weights=times"
    assert compute_numbers(f"{link}&{urlencode(copy)}") == compute_numbers(link, PUPILS)
    assert compute_numbers(link, PUPILS)["posterior"]["mean"] == pytest.approx(1088, rel=1e-5)


def test_a_long_table_is_not_copied():
    assert build_link_copy(read_file(File("long.csv", "量\n".encode() + b"1.25\n" * 600)), {"量"}) == {}
    assert "long.csv" in get_refusal(f"{MEAN}&source=file&file=long.csv&file_id=0123")


def test_a_link_made_with_one_file_refuses_another():
    link = f"{MEAN}&file=mine.csv&file_id={File('mine.csv', b'1 2 3').fingerprint}"
    assert compute_numbers(link, "1 2 3")["n"] == 3
    assert "made with the file “mine.csv”" in get_refusal(link, "1 2 4")


def test_a_copy_yields_to_the_source_that_the_link_names():
    assert compute_numbers(f"{MEAN}&table=x%0A1%0A2&source=typed&data=5")["n"] == 1


def test_a_link_past_the_limit_is_refused():
    assert "60,000" in get_refusal(f"{MEAN}&note={'x' * 60_000}")
