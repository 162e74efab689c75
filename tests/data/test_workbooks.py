import io
import zipfile

import openpyxl
import pytest

from explorer.data import workbook
from explorer.data.tables import File, read_file
from tests.links import compute_numbers, get_refusal

MEAN = "updating?model=normal-mean&mu0=0&sd0=1000&sigma=1&column=size"


def write_workbook(sheets, merged_ranges=()):
    """Each sheet is a list of rows, or a dict of cells."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        if isinstance(cells, dict):
            for address, value in cells.items():
                sheet[address] = value
        else:
            for row in cells:
                sheet.append(row)
    for merged_range in merged_ranges:
        sheet.merge_cells(merged_range)
    book.save(file)
    return file.getvalue()


TERMS = write_workbook({
    "Cover": [["Class 3"], ["Measured in May"]],
    "春季": [["name", "size"], ["A", 1.234], ["B", "2,5"], ["C", 980]],
    "Autumn": [["name", "size"], ["A", 5], ["B", 7]],
})  # fmt: skip


def test_the_first_sheet_with_a_table_is_read_and_its_numbers_are_not_reinterpreted():
    table = read_file(File("terms.xlsx", TERMS))
    assert (table.options.sheet, table.columns["size"].numbers.tolist()) == ("春季", [1.234, 2.5, 980])


def test_another_sheet_can_be_chosen():
    assert compute_numbers(f"{MEAN}&sheet=autumn", TERMS)["posterior"]["mean"] == pytest.approx(6, rel=1e-5)
    assert "Cover, 春季, Autumn" in get_refusal(f"{MEAN}&sheet=Winter", TERMS)
    assert "in the sheet “Cover”" in get_refusal(f"{MEAN}&sheet=Cover", TERMS)


def test_a_bad_cell_is_named_by_the_row_that_excel_shows():
    book = write_workbook({"Data": {"C4": "size", "C5": 1, "C6": "#DIV/0!", "C7": 3}})
    assert "Row 6 of the column “size” holds “#DIV/0!”" in get_refusal(MEAN, book)


def test_a_small_workbook_with_a_vast_sheet_is_refused():
    assert "too large" in get_refusal(MEAN, write_workbook({"Data": {"A1": "size", "A2": 1, "XFD1048576": 2}}))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_MB", 1)
    file = io.BytesIO(TERMS)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2**20)
    assert "too large" in get_refusal(MEAN, file.getvalue())


@pytest.mark.parametrize("content", [TERMS[:2000], b"\xd0\xcf\x11\xe0" + bytes(600)], ids=["cut short", "no sheets"])
def test_a_damaged_workbook_is_named(content):
    assert "cannot be read as a workbook" in get_refusal(MEAN, content)


def test_an_empty_workbook():
    assert "empty" in get_refusal(MEAN, write_workbook({"Data": []}))


def test_notes_around_a_published_sheet(real_files):
    table = read_file(File("deaths.xlsx", (real_files / "notes_above_header.xlsx").read_bytes()))
    assert (table.options.header, list(table.rows)) == (5, list(range(6, 16)))


def test_a_merged_group_cell_applies_to_each_of_its_rows():
    cells = {"B2": "arm", "C2": "size", "B3": "shade", "B6": "sun", **{f"C{row}": row**2 for row in range(3, 8)}}
    table = read_file(File("plants.xlsx", write_workbook({"Data": cells}, ["B3:B5", "B6:B7"])))
    assert table.columns["arm"].cells.to_dict() == {3: "shade", 4: "shade", 5: "shade", 6: "sun", 7: "sun"}
    assert table.columns["size"].numbers.tolist() == [9, 16, 25, 36, 49]


@pytest.mark.parametrize(
    ("rows", "row_number"),
    [
        ([["half", "size"], [1, 2], [2, "=A3*2"], [5, 10]], 3),
        ([["half", "size"], [1, "=A2*2"], [2, "=A3*2"]], 2),
        ([["size"], [1], [2], ["=A3*2"]], 4),
    ],
)
def test_a_formula_without_a_cached_value_is_refused(rows, row_number):
    message = get_refusal(MEAN, write_workbook({"Other": [["note"]], "Data": rows}))
    assert f"Row {row_number} of" in message
    assert "formula with no saved value" in message


def test_an_uncalculated_total_or_unused_column_is_harmless():
    rows = [["name", "size", "double"], ["A", 1, "=B2*2"], ["B", 3, "=B3*2"], ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]]
    assert compute_numbers(MEAN, write_workbook({"Data": rows}))["n"] == 2
