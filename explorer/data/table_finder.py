"""Selection of a table's header and data rows from a grid."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy import pandas as pd

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.data.cells import MISSING, SPREADSHEET_ERRORS, find_decimal_marks
from explorer.data.layout import COMMENT_PATTERN, SAMPLE_ROW_COUNT, Layout, Row, is_number
from explorer.data.read_options import ReadOptions
from explorer.data.summary_rows import find_summary_rows
from explorer.data.values import OUTCOMES

_MAX_REPEAT_COUNT = 10_000


@dataclass(frozen=True)
class Structure:
    """What was inferred about a grid.

    Attributes:
        header: The header's row number, or 0.
        left_out: The reason, a key of the strings `data.status`, for each row that is not data.
        uncertain_rows: The rows whose classification as data or not is a guess.
    """

    header: int
    decimal: str
    left_out: dict[int, str]
    uncertain_rows: frozenset[int] = frozenset()
    is_header_uncertain: bool = False


def is_blank(cells: pd.Series) -> Array:
    """Return whether each cell is absent, empty or only whitespace."""
    return (cells.isna() | (cells == "") | cells.str.isspace()).to_numpy()


def drop_blank_lines(grid: pd.DataFrame) -> pd.DataFrame:
    """Return `grid` without its blank rows and columns. Raise InputError if nothing remains."""
    # Whitespace sorts before "!", and every row has a first cell. One filled cell settles a row.
    blank_indices = np.flatnonzero(grid[0] < "!")
    for column in grid.columns:
        if len(blank_indices):
            blank_indices = blank_indices[is_blank(grid[column].iloc[blank_indices])]
    if len(blank_indices):
        grid = grid[~np.isin(np.arange(len(grid)), blank_indices)]
    if grid.empty:
        raise InputError("file_empty")
    return grid[
        [index for index, cells in grid.items() if not (is_blank(cells.head()).all() and is_blank(cells).all())]
    ]


def _find_comments(grid: pd.DataFrame) -> pd.Index:
    """Return the rows that start with # and are not data such as "#1", "#ff0000" or a hashtag."""
    first_cells = grid.iloc[:, 0]
    rows = grid[first_cells.str.startswith("#").to_numpy()]
    if rows.empty:
        return rows.index
    texts = rows.iloc[:, 0].str.strip().str.lower()
    is_lone = np.all([is_blank(cells) for _, cells in rows.iloc[:, 1:].items()] or [np.ones(len(rows), bool)], axis=0)
    is_comment = is_lone & texts.str.match(COMMENT_PATTERN).to_numpy()
    sample = first_cells.drop(rows.index).dropna().tail(SAMPLE_ROW_COUNT)
    is_numeric = 2 * sum(map(is_number, sample)) > len(sample)
    if is_numeric:
        # A header such as "#x,y" has no number; a row that was commented out has.
        has_number = texts.str.contains(r"^#\s*[-+]?[0-9.]").to_numpy()
        is_comment |= (is_lone | has_number) & ~texts.isin(MISSING | SPREADSHEET_ERRORS).to_numpy()
    comments = rows.index[is_comment]
    is_header = grid.shape[1] == len(comments) == 1 and comments[0] == grid.index[0]
    if len(comments) == len(grid) or (is_header and is_numeric and is_number(first_cells.iloc[1])):
        return comments[:0]
    return comments


def _build_layout(grid: pd.DataFrame, all_rows: pd.Index) -> Layout:
    is_short = len(grid) <= 2 * SAMPLE_ROW_COUNT
    sample = grid if is_short else pd.concat([grid.head(SAMPLE_ROW_COUNT), grid.tail(SAMPLE_ROW_COUNT)])
    rows = dict(zip(sample.index.tolist(), sample.to_numpy(object, na_value="").tolist(), strict=True))
    return Layout(rows, {number for number in rows if number - 1 not in all_rows})


def _list_cells(row: pd.Series) -> list[str]:
    return [cell.strip().lower() if isinstance(cell, str) else "" for cell in row.tolist()]


def _find_candidates(body: pd.DataFrame, row: pd.Series) -> dict[int, list[str]]:
    """Return the rows of `body` that start with one of the cells of `row`, in the column where that starts."""
    cells = {column: cell for column, cell in row.items() if isinstance(cell, str) and cell.strip()}
    spellings = {spell(cell) for cell in cells.values() for spell in (str, str.strip, str.lower, str.upper, str.title)}
    if not cells or not (is_match := body[next(iter(cells))].isin(spellings).to_numpy()).any():
        return {}
    return {number: _list_cells(other) for number, other in body[is_match].head(_MAX_REPEAT_COUNT).iterrows()}


def _find_repeated_headers(grid: pd.DataFrame, header: Row, preamble: Collection[int]) -> dict[int, str]:
    """Return the rows that repeat the header or the rows around it, as in concatenated files."""
    if not header.filled or all(is_number(text) or text in OUTCOMES for text in header.filled):
        return {}
    start = max([header.number, *preamble]) + 1
    body, names, rows = grid.loc[start:], _list_cells(grid.loc[header.number]), []
    for number, cells in _find_candidates(body, grid.loc[header.number]).items():
        if cells == names:
            rows.append(number)
        elif len(header.filled) > 1 and sorted(cells) == sorted(names):
            raise InputError("header_reordered", row=number, value=truncate_text(", ".join(grid.loc[number].dropna())))
    # A lone word that is frequent, or that follows itself, is a value.
    if not rows or (len(header.filled) == 1 and (3 * len(rows) > len(body) or start in rows)):
        return {}
    for row in (grid.loc[number] for number in list(preamble)[-10:]):
        rows += [number for number, cells in _find_candidates(body, row).items() if cells == _list_cells(row)]
    return dict.fromkeys(rows, "repeat")


def _infer_decimal_mark(rows: Sequence[Row], separator: str) -> str:
    texts = {text for row in rows for text in row.filled if ("," in text or "." in text) and is_number(text)}
    marks = find_decimal_marks(texts)
    # Spreadsheets separate cells with commas where the point is decimal, and with semicolons where the comma is.
    if separator == ",":
        return "" if "," in marks else "."
    if separator == ";" and not marks and any("," in text for text in texts):
        return ","
    return marks.pop() if len(marks) == 1 else ""


def _drop_rows(grid: pd.DataFrame, numbers: Iterable[int]) -> pd.DataFrame:
    present_numbers = [number for number in numbers if number in grid.index]
    return grid.drop(present_numbers) if present_numbers else grid


def infer_structure(grid: pd.DataFrame, separator: str, options: ReadOptions) -> Structure:
    """Return the structure of `grid`, which has no blank row. `options` may fix its header and decimal mark."""
    if options.header and options.header not in grid.index:
        raise InputError("header_blank", key="header", row=options.header)
    left_out = {number: "comment" for number in _find_comments(grid).tolist() if number != options.header}
    all_rows, grid = grid.index, _drop_rows(grid, left_out)
    layout = _build_layout(grid, all_rows)
    header, is_header_uncertain = layout.find_header() if options.header is None else (options.header, False)
    if options.header is None and not header and re.match(COMMENT_PATTERN, layout.rows[0].texts[0]):
        header = int(grid.index[0]) if len(layout.counts) == 1 < len(grid) else 0
    preamble = layout.find_preamble(header)
    left_out |= preamble | dict.fromkeys(grid.index[grid.index < header].tolist(), "title")
    if header_row := next((row for row in layout.rows if row.number == header), None):
        left_out |= _find_repeated_headers(grid, header_row, preamble)

    def list_data_rows() -> list[Row]:
        return [row for row in layout.rows if row.number > header and row.number not in left_out]

    left_out |= layout.find_notes(list_data_rows())
    decimal = options.decimal or _infer_decimal_mark(list_data_rows(), separator)
    body = _drop_rows(grid.loc[header + 1 :], left_out)
    summary = find_summary_rows(layout, list_data_rows(), body, replace(options, decimal=decimal))
    if summary.rows:
        left_out |= dict.fromkeys(summary.rows, "total")
        # A heading may stand between the data and their summary.
        left_out |= layout.find_notes(list_data_rows())
    return Structure(header, decimal, left_out, frozenset(summary.uncertain_rows), is_header_uncertain)
