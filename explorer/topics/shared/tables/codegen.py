"""The lines of a script that define a table's columns exactly as the page read them."""

import io
import math
from collections.abc import Mapping
from pprint import pformat

import numpy as np
lazy import pandas as pd

from explorer.data.cells import Column
from explorer.data.grid import detect_encoding
from explorer.data.tables import Table
from explorer.data.workbook import is_workbook

# Up to this many cells are written inline even if the script could read the file.
_SMALL_CELL_COUNT = 2000
_MAX_INLINE_CELL_COUNT = 100_000
# Checking that pandas reads the same values takes the server about a second for each million cells.
_MAX_CHECKED_CELL_COUNT = 3_000_000
_MAX_INLINE_TEXT_LENGTH = 2_000_000
# The limit for a literal list of skipped rows, and for a literal mapping of cells.
_MAX_LISTED_COUNT = 2000
_NO_COLUMNS: Mapping[str, Column] = frozendict()

_PARSE_NUMBERS = '''

def parse_numbers(texts, exceptions):
    """Return floats, NaN for a missing cell. `exceptions` holds the cells that are written in another way."""
    plain = texts.str.replace("−", "-").str.replace({ignored!r}, "", regex=True).str.replace({mark!r}, ".")
    numbers = pd.to_numeric(plain.str.replace("%", "e-2"), errors="coerce").to_numpy(float)
    return np.where(texts.isin(exceptions), texts.map(exceptions).to_numpy(float), numbers)


'''


def format_literal(value: object) -> str:
    """Return Python source for `value`, wrapped to the width of a script."""
    return pformat(value, width=110, compact=True, sort_dicts=False)


def _list_labels(column: Column) -> list[str | None]:
    names = [*column.labels.names, None]
    return [names[code] for code in column.labels.codes.tolist()]


def _generate_inline_lines(
    numbers: Mapping[str, Column], labels: Mapping[str, Column], texts: Mapping[str, Column]
) -> str:
    lines = []
    for target, column in numbers.items():
        values = [value if math.isfinite(value) else None for value in column.numbers.tolist()]
        lines.append(f"{target} = np.array({format_literal(values)}, float)\n")
    lines += [f"{target} = {format_literal(_list_labels(column))}\n" for target, column in labels.items()]
    lines += [f"{target} = {format_literal(column.cells.tolist())}\n" for target, column in texts.items()]
    return "".join(lines)


def _generate_read_call(table: Table, content: bytes) -> tuple[str, pd.DataFrame]:
    """Return the pandas call that reads the file's cells as text, and its result."""
    options: dict[str, object] = {"header": None, "keep_default_na": False}
    if is_workbook(content):
        function, options = pd.read_excel, {"sheet_name": table.options.sheet, "engine": "calamine", **options}
    else:
        function = pd.read_csv
        options |= {"encoding": detect_encoding(content), "sep": table.options.separator}
        options |= {"names": range(table.grid.columns.max() + 1), "skip_blank_lines": False, "skipinitialspace": True}
    arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
    call = f"pd.{function.__name__}(\n    {table.name!r}, dtype=str,\n    {arguments},\n)"
    return call, function(io.BytesIO(content), dtype=str, **options)


def _map_cells(cells: pd.Series, values: pd.Series) -> dict[str, object] | None:
    """Return the value of each distinct cell, or None if there are too many or a cell has several."""
    pairs = pd.DataFrame({"cell": cells.to_numpy(), "value": values.to_numpy()}, dtype=object).drop_duplicates()
    if len(pairs) > _MAX_LISTED_COUNT or not pairs["cell"].is_unique:
        return None
    return {cell: None if pd.isna(value) else value for cell, value in pairs.to_numpy().tolist()}


def _generate_file_lines(
    table: Table,
    content: bytes,
    numbers: Mapping[str, Column],
    labels: Mapping[str, Column],
    texts: Mapping[str, Column],
) -> str | None:
    """Return lines that read the file, or None if pandas would not obtain the page's values from it."""
    rows = table.rows.to_numpy() - 1
    skipped_rows = np.setdiff1d(np.arange(rows[0], rows[-1]), rows).tolist()
    try:
        call, grid = _generate_read_call(table, content)
        cells = grid.loc[rows, [column.cells.name for column in {**numbers, **labels, **texts}.values()]].fillna("")
    except ValueError, KeyError:
        return None
    if len(skipped_rows) > _MAX_LISTED_COUNT:
        return None
    cells = cells.loc[:, ~cells.columns.duplicated()]
    selection = f".loc[{rows[0]}:{rows[-1]}]" + (f".drop({skipped_rows})" if skipped_rows else "")
    lines = ["import pandas as pd\n\n", f'cells = {call}{selection}.fillna("")\n']
    mark = table.options.decimal or "."
    ignored = r"[\s$€£¥'’" + ("," if mark == "." else ".") + "]"
    if numbers:
        lines.append(_PARSE_NUMBERS.format(ignored=ignored, mark=mark))
    for target, column in numbers.items():
        own_cells = cells[column.cells.name]
        plain = own_cells.str.replace("−", "-").str.replace(ignored, "", regex=True).str.replace(mark, ".")
        parsed = pd.to_numeric(plain.str.replace("%", "e-2"), errors="coerce").to_numpy(float)
        differs = own_cells.isin(own_cells[~np.isclose(parsed, column.numbers, 1e-13, 0, equal_nan=True)]).to_numpy()
        if (exceptions := _map_cells(own_cells[differs], pd.Series(column.numbers[differs]))) is None:
            return None
        lines.append(f"{target} = parse_numbers(cells[{column.cells.name}], {format_literal(exceptions)})\n")
    for target, column in labels.items():
        if (names := _map_cells(cells[column.cells.name], pd.Series(_list_labels(column), dtype=object))) is None:
            return None
        lines.append(f"{target} = list(map({format_literal(names)}.get, cells[{column.cells.name}]))\n")
    for target, column in texts.items():
        if cells[column.cells.name].str.strip().tolist() != column.cells.str.strip().tolist():
            return None
        lines.append(f"{target} = cells[{column.cells.name}].tolist()\n")
    return "".join(lines)


def generate_column_lines(
    table: Table,
    *,
    numbers: Mapping[str, Column] = _NO_COLUMNS,
    labels: Mapping[str, Column] = _NO_COLUMNS,
    texts: Mapping[str, Column] = _NO_COLUMNS,
) -> str | None:
    """Return lines that assign each column to its key, with one entry for each row that the table uses.

    `numbers` become float arrays with NaN, `labels` lists of names with None, and `texts` lists of cells. A large
    table is read from the user's own file, if pandas has been checked to give the same values. Any other is written
    inline, or if it is too large for that, the result is None.
    """
    cell_count = len(table.rows) * (len(numbers) + len(labels) + len(texts))
    text_length = sum(column.cells.str.len().sum() for column in (*labels.values(), *texts.values()))
    is_small = cell_count <= _SMALL_CELL_COUNT and text_length <= 20 * _SMALL_CELL_COUNT
    content = None if is_small else table.original_content
    if (
        content
        and cell_count <= _MAX_CHECKED_CELL_COUNT
        and (lines := _generate_file_lines(table, content, numbers, labels, texts))
    ):
        return lines
    if cell_count > _MAX_INLINE_CELL_COUNT or text_length > _MAX_INLINE_TEXT_LENGTH:
        return None
    return _generate_inline_lines(numbers, labels, texts)
