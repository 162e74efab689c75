"""A user's file, read into named columns of text."""

import csv
import hashlib
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np
lazy import pandas as pd

from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text
from explorer.data.cells import Column, clear_missing_codes
from explorer.data.exports import to_csv, unescape_csv_formulas
from explorer.data.grid import decode_text, parse_grid
from explorer.data.read_options import ReadOptions, match_rows
from explorer.data.separators import SPACES
from explorer.data.table_finder import Structure, drop_blank_lines, infer_structure, is_blank
from explorer.data.text_repair import repair_text
from explorer.data.values import to_observations
from explorer.data.workbook import is_workbook, read_sheet
from explorer.stats.observations import DataKind, Observations

MAX_FILE_MB = 50
_MAX_LISTED_NAMES = 40
_DEFAULT_OPTIONS = ReadOptions()
# Besides an empty name, these are what pandas and readr call an index column that has been read and saved again.
_ROW_NAME_HEADER = re.compile(r"|unnamed: 0|\.\.\.1|row\.?names?")

# A dataclass would import pandas to evaluate its field types; a type alias is evaluated lazily.
type _Cells = pd.DataFrame


def _fold_name(name: str) -> str:
    return " ".join(normalize_text(name).casefold().lstrip("#").split())


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def _read_last[T](cache: dict[object, tuple[object, Any]], slot: object, request: object, read: Callable[[], T]) -> T:
    """Return `read()`, or the value in `slot` of `cache` if that was read for an equal `request`."""
    last = cache.get(slot)
    if not last or last[0] != request:
        last = cache[slot] = request, read()
    return last[1]


def _add_sheet_context(error: InputError, sheet: str, sheets: tuple[str, ...]) -> InputError:
    if len(sheets) < 2:
        return error
    options = ", ".join(map(truncate_text, sheets[:_MAX_LISTED_NAMES]))
    return InputError("in_sheet", reason=error, sheet=truncate_text(sheet), options=options, sheets=sheets)


@dataclass(frozen=True, eq=False)
class File:
    """A file's bytes. What is parsed from them is cached on this object, and is freed with it.

    `is_tidy` marks the output of `write_tidy_file`, about which nothing has to be inferred.
    """

    name: str
    content: bytes = field(repr=False)
    is_tidy: bool = False
    cache: dict[object, tuple[object, Any]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content."""
        return _compute_digest(self.content)


@dataclass(frozen=True, eq=False)
class Grid:
    """Every cell of a text file or of one sheet. `separator` is empty for a workbook, and `sheets` for text."""

    cells: _Cells
    separator: str = ""
    sheet: str = ""
    sheets: tuple[str, ...] = ()


@dataclass(eq=False)
class Table:
    """A file read with some options.

    Attributes:
        name: The file's name, or "" for a table that was pasted or typed.
        fingerprint: A hash of the file's content and the options.
        options: The options, with the sheet, separator, decimal mark and header filled in.
        grid: The rows of the file that are not blank.
        structure: What was inferred, before the user's choice of rows.
        reread: Reads the table again from the file's bytes.
        original_content: The file's bytes if the user has that file, so that a script can read it; else None.
    """

    name: str
    fingerprint: str
    columns: dict[str, Column]
    options: ReadOptions
    grid: _Cells
    structure: Structure
    reread: Callable[[], Table] = field(repr=False)
    sheets: tuple[str, ...] = ()
    original_content: bytes | None = field(default=None, repr=False)
    _cache: dict[object, tuple[object, Any]] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the file's bytes and the options. The cells and their caches take many times the memory."""
        return self.reread, ()

    @property
    def rows(self) -> pd.Index:
        """The numbers of the rows that are used."""
        return next(iter(self.columns.values())).cells.index

    @cached_property
    def unused_rows(self) -> pd.Index:
        """The numbers of the non-blank rows that are neither used nor the header."""
        if len(self.grid) == len(self.rows) + bool(self.options.header):
            return self.grid.index[:0]
        return self.grid.index.difference(self.rows).difference([self.options.header])

    def has_column(self, name: str) -> bool:
        """Return whether a column is called `name`, ignoring letter case and spacing."""
        return bool(name.strip()) and any(_fold_name(other) == _fold_name(name) for other in self.columns)

    def get_column(self, key: str, name: str) -> Column:
        """Return the column `name`, the value of the link key `key`. An empty name selects the only column."""
        if name in self.columns:
            return self.columns[name]
        columns = list(self.columns.values())
        if name:
            matches = [column for column in columns if _fold_name(column.name) == _fold_name(name)]
        else:
            matches = [column for column in columns if not column.holds_row_names]
        if len(matches) == 1:
            return matches[0]
        # A header inside a comment is easily overlooked, so those columns also answer to their positions.
        if columns[0].name.startswith("#") and name in map(str, range(1, len(columns) + 1)):
            return columns[int(name) - 1]
        options = ", ".join(map(truncate_text, islice(self.columns, _MAX_LISTED_NAMES)))
        options += ", …" if len(columns) > _MAX_LISTED_NAMES else ""
        if not name:
            raise InputError("column_needed", key=key, options=options)
        error = InputError("column_absent", key=key, value=truncate_text(name), options=options)
        raise _add_sheet_context(error, self.options.sheet, self.sheets)

    def read_cached[T](self, read: Callable[..., T], *arguments: object) -> T:
        """Return `read(*arguments)`, keeping the last result of each function for as long as the table lives."""
        return _read_last(self._cache, read, arguments, lambda: read(*arguments))

    def read_observations(self, name: str, kind: DataKind, success: str, weights: str) -> Observations:
        """Return the observations in the column `name`, counted by the column `weights` if that is not empty."""
        column = self.get_column("column", name)
        counts = self.get_column("weights", weights) if weights else None
        return self.read_cached(to_observations, column, kind, success, counts)


def _make_column_names(titles: Sequence[str]) -> list[str]:
    """Return distinct names. An empty title becomes the column's position, unless another column has that title."""
    titles = [" ".join(title.split()) for title in titles]
    names: dict[str, None] = {}
    for position, title in enumerate(titles, 1):
        name = title or (f"({position})" if str(position) in titles else str(position))
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def _check_row_widths(header: pd.Series, body: pd.DataFrame, separator: str) -> None:
    """Raise InputError for a row whose cells would land in the wrong columns."""
    titles = header.dropna()
    is_ragged = body[titles.index[-1]].isna().to_numpy() & (separator == SPACES)
    for column in body.columns[body.columns > titles.index[-1]]:
        is_ragged = is_ragged | ~is_blank(body[column])
    if is_ragged.any():
        row = body.iloc[int(np.argmax(is_ragged))]
        value = truncate_text(separator.join(row.dropna()))
        raise InputError("file_ragged", row=int(row.name), found=row.count(), expected=len(titles), value=value)


def _select_rows(grid: pd.DataFrame, structure: Structure, options: ReadOptions) -> pd.DataFrame:
    body = grid.loc[structure.header + 1 :]
    if options.rows:
        is_used = match_rows(body.index, "rows", options.rows)
    else:
        is_used = ~body.index.isin(list(structure.left_out))
    is_used |= match_rows(body.index, "include_rows", options.include_rows)
    is_used &= ~match_rows(body.index, "exclude_rows", options.exclude_rows)
    if not is_used.any():
        key = "exclude_rows" if options.exclude_rows else "rows"
        raise (
            InputError("no_rows_chosen", key=key) if options.rows or options.exclude_rows else InputError("file_empty")
        )
    return body if is_used.all() else body[is_used]


def _build_column(name: str, title: str, cells: pd.Series, decimal: str, options: ReadOptions) -> Column:
    cells = cells.fillna("")
    if name in options.fill_down:
        cells = cells.mask(is_blank(cells)).ffill().fillna("")
    if options.missing:
        cells = clear_missing_codes(cells, options.missing)
    is_index = cells.name == 0 and _ROW_NAME_HEADER.fullmatch(title.strip().lower()) and options.header != 0
    return Column(
        name,
        cells,
        decimal=decimal,
        literal_values=frozenset(normalize_text(value).lower() for value in options.not_missing),
        is_case_sensitive=bool(options.is_case_sensitive),
        checks_sentinels=options.missing is None,
        holds_row_names=bool(is_index) and cells.head(1000).is_unique,
    )


def _parse_file(file: File, options: ReadOptions) -> Grid:
    if file.is_tidy:
        return Grid(parse_grid(file.content.decode(), ","), ",")
    if options.is_edited:
        return Grid(parse_grid(file.content.decode("utf-8-sig", "replace"), ",").apply(unescape_csv_formulas), ",")
    if not is_workbook(file.content):
        text, separator = repair_text(decode_text(file.content), options.separator)
        return Grid(parse_grid(text, separator), separator)
    sheet = read_sheet(file.content, options.sheet)
    try:
        return Grid(parse_grid(sheet.text, ","), "", sheet.name, sheet.sheet_names)
    except InputError as error:
        raise _add_sheet_context(error, sheet.name, sheet.sheet_names) from error


def read_grid(file: File, options: ReadOptions = _DEFAULT_OPTIONS) -> Grid:
    """Return every cell of `file`, by the sheet and separator of `options`."""
    if len(file.content) > MAX_FILE_MB * 2**20:
        raise InputError("file_too_large", limit=MAX_FILE_MB)
    request = options.sheet, options.separator, options.is_edited
    return _read_last(file.cache, "grid", request, lambda: _parse_file(file, options))


def _read_content(content: bytes, is_tidy: bool, options: ReadOptions, name: str) -> Table:
    return read_file(File(name, content, is_tidy), options)


def _build_table(file: File, name: str, grid: Grid, options: ReadOptions) -> Table:
    reread = partial(_read_content, file.content, file.is_tidy, options, name)
    if file.is_tidy:
        cells, structure = grid.cells, Structure(1, options.decimal, {})
        options = replace(options, rows="", exclude_rows="", include_rows="")
    else:
        cells = drop_blank_lines(grid.cells)
        structure = infer_structure(cells, grid.separator, options)
    body, header = _select_rows(cells, structure, options), structure.header
    if header and not file.is_tidy:
        _check_row_widths(cells.loc[header], body, grid.separator)
    titles = dict(cells.loc[header].fillna("")) if header else dict.fromkeys(cells.columns, "")
    # A column that only a title or a note reaches is not one of the table's.
    titles = {index: title for index, title in titles.items() if title.strip() or not is_blank(body[index]).all()}
    if not titles:
        raise InputError("file_empty")
    options = replace(options, sheet=grid.sheet, separator=grid.separator, decimal=structure.decimal, header=header)
    columns = {
        column_name: _build_column(column_name, title, body[index], structure.decimal, options)
        for (index, title), column_name in zip(titles.items(), _make_column_names([*titles.values()]), strict=True)
    }
    fingerprint = _compute_digest(f"{file.fingerprint} {options}".encode())
    content = file.content if name and not (file.is_tidy or options.is_edited) else None
    return Table(name, fingerprint, columns, options, cells, structure, reread, grid.sheets, content)


def read_file(file: File, options: ReadOptions = _DEFAULT_OPTIONS, name: str | None = None) -> Table:
    """Return the table in `file`, called `name` if that is given. Raise InputError if it cannot be read."""
    grid, table_name = read_grid(file, options), file.name if name is None else name
    try:
        return _read_last(
            file.cache, "table", (options, table_name), lambda: _build_table(file, table_name, grid, options)
        )
    except InputError as error:
        raise _add_sheet_context(error, grid.sheet, grid.sheets) from error


def write_tidy_file(name: str, columns: Mapping[str, Iterable[str]]) -> File:
    """Return `columns` as comma-separated UTF-8 with one header row and no line break inside a cell."""
    text = io.StringIO()
    rows = [columns, *zip(*columns.values(), strict=True)]
    csv.writer(text, lineterminator="\n").writerows([" ".join(cell.split()) for cell in row] for row in rows)
    return File(name, text.getvalue().removesuffix("\n").encode(), is_tidy=True)


def write_edited_file(cells: pd.DataFrame, edits: Mapping[tuple[int, int], str]) -> File:
    """Return the grid `cells` with `edits`, by row number and column index, as a CSV file with the same row numbers."""
    rows = [[cell for cell in row if cell is not None] for row in cells.to_numpy(object, na_value=None).tolist()]
    for (number, column), text in edits.items():
        rows += [[] for _ in range(number - len(rows))]
        row = rows[number - 1]
        row += [""] * (column + 1 - len(row))
        row[column] = " ".join(text.split())
    return File("", to_csv(rows[0], rows[1:]).replace(b"\r\n", b"\n"))
