"""A program that converts one sheet of the workbook on standard input to CSV. It imports nothing of the app.

It runs in its own process because a few kilobytes can describe a sheet larger than any memory, on which the reader
aborts. The first line of output is JSON: the names of all sheets, and the name of the sheet that follows.
"""

import csv
import io
import json
import posixpath
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from xml.etree import ElementTree

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

MAX_MEMORY_BYTES = 1200 * 2**20
MAX_OUTPUT_LENGTH = 100 * 2**20
EXIT_UNREADABLE, EXIT_TOO_LARGE = 3, 4
_UNCALCULATED = "#UNCALCULATED!"
_NOTES_SHEET = re.compile(r"notes?|read ?me|about|info|cover|contents|instructions|说明|封面|目录", re.IGNORECASE)
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]+)"([^>]*)>\s*<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)\s*(?:<v>([^<]*)</v>)?'
)


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # This fails where a lower limit is already set, and on macOS.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        # Excel keeps 15 digits. The added zero stops 1.234 from being read as thousands.
        text = f"{cell:.15g}"
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    return cell.value if isinstance(cell, CellError) else str(cell).replace("\r", " ")


def _find_data_sheet(book: CalamineWorkbook) -> str:
    """Return the first sheet that looks like a table and not like notes, or else the longest."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or [sheets[0].name]
    if len(names) == 1:
        return names[0]
    heights = {}
    for name in sorted(names, key=lambda name: bool(_NOTES_SHEET.fullmatch(name.strip()))):
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = [[cell for cell in row if cell != ""] for row in islice(sheet.iter_rows(), 100)] if sheet.height else []
        if sum(len(row) > 1 or any(isinstance(cell, float | int) for cell in row) for row in rows) > 2:
            return name
        heights[name] = 0 if _NOTES_SHEET.fullmatch(name.strip()) else sheet.height
    return max(heights, key=heights.__getitem__)


def _find_uncalculated_cells(content: bytes, sheet_name: str) -> dict[int, list[int]]:
    """Return the columns, by row index, of the formulas in an .xlsx sheet that no spreadsheet has calculated."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        try:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == sheet_name)
            relation_id = next(value for key, value in sheet.items() if key.endswith("}id"))
            target = next(relation.attrib["Target"] for relation in relations if relation.get("Id") == relation_id)
            formulas = _FORMULA_CELL.findall(archive.read(posixpath.join("/xl", target).removeprefix("/")))
        except KeyError, StopIteration:
            return {}  # another zipped format, such as .ods or .xlsb
    # XlsxWriter stores 0 for every formula, and asks for a calculation on opening.
    is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None and all(cell[3] == b"0" for cell in formulas)
    columns = defaultdict(list)
    for letters, row_number, attributes, value in formulas:
        if is_stale or not (value or b't="str"' in attributes):
            column_number = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
            columns[int(row_number) - 1].append(column_number - 1)
    return columns


def _iterate_rows(sheet: CalamineSheet, uncalculated_cells: dict[int, list[int]]) -> Iterator[list[str]]:
    """Yield the rows from cell A1. A vertically merged cell is repeated in each row that it spans."""
    merge_ends: dict[int, dict[int, int]] = defaultdict(dict)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if left == right:
                merge_ends[top][left] = bottom
    open_merges: dict[int, tuple[int, str]] = {}
    first_column, width = (sheet.start or (0, 0))[1], (sheet.end or (0, 0))[1] + 1
    width = max([width, *(column + 1 for columns in uncalculated_cells.values() for column in columns)])
    index = -1
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, cells in enumerate(rows):
        row = [""] * first_column + [_format_cell(cell) for cell in cells]
        row += [""] * (width - len(row))
        for column in uncalculated_cells.get(index, []):
            row[column] = _UNCALCULATED
        if open_merges := {column: merge for column, merge in open_merges.items() if merge[0] >= index}:
            row = [open_merges[column][1] if column in open_merges else cell for column, cell in enumerate(row)]
        open_merges |= {
            column: (end, row[column]) for column, end in merge_ends.get(index, {}).items() if column < width
        }
        yield row
    for later_index in range(index + 1, max(uncalculated_cells, default=-1) + 1):
        yield [_UNCALCULATED if column in uncalculated_cells.get(later_index, ()) else "" for column in range(width)]


def _convert_sheet(requested_name: str) -> None:
    content = sys.stdin.buffer.read()
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    matches = (name for name in names if name.strip().casefold() == requested_name.casefold())
    name = next(matches, "") if requested_name else _find_data_sheet(book)
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as output:
        print(json.dumps([names, name]), file=output)
        if not name:
            return
        uncalculated_cells = _find_uncalculated_cells(content, name)
        if not (sheet := book.get_sheet_by_name(name, load_merged_cells=True)).height:
            return
        writer, length = csv.writer(output, lineterminator="\n"), 0
        for row in _iterate_rows(sheet, uncalculated_cells):
            length += writer.writerow(row)
            if length > MAX_OUTPUT_LENGTH:
                raise MemoryError


if __name__ == "__main__":
    _limit_memory()
    try:
        _convert_sheet(json.loads(sys.argv[1]))
    # A panic in the Rust reader is not an Exception.
    except BaseException as error:
        is_too_large = isinstance(error, MemoryError) or "limit exceeded" in str(error)
        sys.exit(EXIT_TOO_LARGE if is_too_large else EXIT_UNREADABLE)
