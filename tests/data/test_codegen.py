"""A script's columns equal the page's, and it reads a file only if the user has that file."""

import io

import numpy as np
import openpyxl
import pytest

from explorer.data.read_options import ReadOptions
from explorer.data.tables import File, read_file
from explorer.topics.shared.tables.codegen import generate_column_lines

CELLS = ["−1,5", "2", "1 250,5", "15%", "-99", "NA", "１２", "€3"]
LABELS = ["finch", "FINCH", "finch", "", "wren"]


def write_text(row_count):
    rows = (f"{CELLS[row % 8]};{LABELS[row % 5]};it's {row}\n" for row in range(row_count))
    return "Birds\n\nsize;kind;text\n" + "".join(rows)


def run_lines(table):
    columns = table.columns
    lines = generate_column_lines(
        table, numbers={"size": columns["size"]}, labels={"kind": columns["kind"]}, texts={"text": columns["text"]}
    )
    exec(lines, variables := {"np": np})
    np.testing.assert_allclose(variables["size"], columns["size"].numbers, rtol=1e-13)
    assert variables["kind"] == [[*columns["kind"].labels.names, None][code] for code in columns["kind"].labels.codes]
    assert variables["text"] == columns["text"].cells.tolist()
    return lines, variables


@pytest.mark.parametrize(
    ("name", "row_count", "reads_file"), [("birds.csv", 16, False), ("birds.csv", 800, True), ("", 800, False)]
)
def test_the_script_has_the_pages_values(name, row_count, reads_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds.csv").write_bytes(content := write_text(row_count).encode("utf-16"))
    lines, variables = run_lines(read_file(File(name, content), ReadOptions(missing=("-99",), exclude_rows="14")))
    assert ("read_csv" in lines) == reads_file
    np.testing.assert_equal(variables["size"][:8], [-1.5, 2, 1250.5, 0.15, np.nan, np.nan, 12, 3])


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
def test_a_large_workbook_is_read_from_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    for row in [["size", "kind", "text"], *([row / 7, LABELS[row % 5], f"row {row}"] for row in range(700))]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    (tmp_path / "birds.xlsx").write_bytes(file.getvalue())
    assert "read_excel" in run_lines(read_file(File("birds.xlsx", file.getvalue())))[0]


def test_a_file_that_pandas_would_misread_is_written_inline():
    rows = "".join(f"{row % 9}，a，b c\n" for row in range(700))
    assert "read_csv" not in run_lines(read_file(File("wide.txt", f"size，kind，text\n{rows}".encode())))[0]


def test_a_huge_pasted_table_has_no_script():
    table = read_file(File("", b"x\n" + b"1\n2\n" * 60_000))
    assert generate_column_lines(table, numbers={"x": table.columns["x"]}) is None
