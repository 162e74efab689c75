"""Text as a grid of cells. Rows are numbered from 1, as in a spreadsheet; a short row ends in NaN."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

import numpy as np
lazy import chardet
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv as arrow_csv

from explorer.core.errors import InputError
from explorer.data.separators import ONE_COLUMN, SPACES, split_lines
from explorer.data.text_repair import list_first_lines

MAX_ROWS = 3_000_000
MAX_COLUMNS = 2000
MAX_CELLS = 30_000_000
_BATCH_CELL_COUNT = 2_000_000
_MAX_ARROW_COLUMNS = 200  # Arrow allocates a megabyte or more for each column
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5hkscs", "cp932", "cp1251", "cp1252", "cp1254"),
    # For a lone é or ú, chardet's tie-break prefers cp1251 to cp1252. This encoding wins it instead, and chardet then
    # demotes it in favour of cp1252. iso8859-3 would do the same for ñ, but garbles € and curly quotes.
    "iso8859-10",
)


def detect_encoding(content: bytes) -> str:
    """Return the name of the text encoding of `content`. Raise InputError if it is not text."""
    # The first non-ASCII character may come late in the file.
    max_bytes = 1000 if content.isascii() else len(content)
    if not (encoding := chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=max_bytes)["encoding"]):
        raise InputError("file_not_text")
    return encoding


def decode_text(content: bytes) -> str:
    """Return `content` as text with "\\n" line ends."""
    try:
        text = content.decode(detect_encoding(content))
    except UnicodeError as error:
        raise InputError("file_not_text") from error
    # Fixed-width exports pad cells with NUL, and each of several concatenated files may start with a byte-order mark.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "")


def _check_size(height: int, width: int) -> None:
    if height > MAX_ROWS or width > MAX_COLUMNS or height * width > MAX_CELLS:
        limits = {"rows": f"{MAX_ROWS:,}", "columns": f"{MAX_COLUMNS:,}", "cells": f"{MAX_CELLS:,}"}
        raise InputError("table_too_large", **limits)


def _parse_regular_grid(content: bytes, separator: str, width: int) -> pd.DataFrame:
    """Parse with Arrow, which is fast but raises ValueError unless every line has `width` cells."""
    names = [str(index) for index in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names),
        arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=b'"' in content),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )
    return pd.DataFrame({index: pd.array(cells, "str") for index, cells in enumerate(table.columns)}, copy=False)


def _iterate_batches(rows: Iterator[list[str]], height: int) -> Iterator[pd.DataFrame]:
    """Yield `rows` in batches, because Python strings take many times the memory of the text."""
    batch: list[list[str]] = []
    width = 1
    for row in rows:
        if len(row) > width:
            _check_size(height, width := len(row))
        batch.append(row or [""])
        if len(batch) * width >= _BATCH_CELL_COUNT:
            yield pd.DataFrame(dict(enumerate(zip_longest(*batch))), dtype="str")
            batch = []
    if batch:
        yield pd.DataFrame(dict(enumerate(zip_longest(*batch))), dtype="str")


def _iterate_lines(content: bytes) -> Iterator[str]:
    return (line.decode() for line in io.BytesIO(content))


def _parse_ragged_grid(content: bytes, separator: str, height: int) -> pd.DataFrame:
    # Spaces after a closing quotation mark are allowed.
    padding = re.compile(rf'(?<!")" +(?={re.escape(separator)}|$)')
    lines = (
        padding.sub('"', line) if '" ' in line and separator != SPACES else line for line in _iterate_lines(content)
    )
    rows = split_lines(lines, separator, strict=True)
    try:
        return pd.concat(_iterate_batches(rows, height), ignore_index=True)
    except csv.Error as error:
        # Tab-separated and one-column files often hold prose with literal quotation marks.
        if separator in ("\t", ONE_COLUMN):
            with suppress(csv.Error):
                rows = split_lines(_iterate_lines(content), separator, quoting=False)
                return pd.concat(_iterate_batches(rows, height), ignore_index=True)
        unpaired = (number for number, line in enumerate(_iterate_lines(content), 1) if line.count('"') % 2)
        raise InputError("file_quotes", row=next(unpaired, rows.line_num), limit=csv.field_size_limit()) from error  # type: ignore[attr-defined]


def parse_grid(text: str, separator: str) -> pd.DataFrame:
    """Return the cells of `text`, with columns numbered from 0. Raise InputError past a size limit."""
    content, width = text.encode(), list_first_lines(text)[0].count(separator) + 1
    height = int(np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == ord("\n"))) + 1
    _check_size(height, 1)
    grid = None
    has_loose_quotes = '"' in text and (' "' in text or text.count('"') % 2)
    if separator != SPACES and width <= _MAX_ARROW_COLUMNS and height * width <= MAX_CELLS and not has_loose_quotes:
        with suppress(ValueError):
            grid = _parse_regular_grid(content, separator, width)
    # Fewer rows than lines may mean that a stray quotation mark has joined some.
    if grid is None or len(grid) != height:
        grid = _parse_ragged_grid(content, separator, height)
    _check_size(*grid.shape)
    return grid.set_axis(pd.RangeIndex(1, len(grid) + 1))
