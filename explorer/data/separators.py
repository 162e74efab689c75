"""Detection of the separator of a text table from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

from explorer.data.layout import is_filled, is_number, normalize_cell

SPACES = " "
ONE_COLUMN = "\x1f"  # a control character that no text holds
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": SPACES, "none": ONE_COLUMN}

_ONE_NUMBER = re.compile(
    r"[+-]?(?:[0-9]+(?:\.[0-9]{3})*(?:,[0-9]+)?|[0-9]{1,3}(?:,[0-9]{3})*\.?[0-9]*)(?:e[+-]?[0-9]+)?%?"
)
_SPACED_THOUSANDS = re.compile(r"[+-]?[0-9]{1,3}(?: [0-9]{3})*(?:[.,][0-9]+)?")
_QUOTED_THEN_SPACE = re.compile(r'"[^"]*" +[^\s,;|]')


def split_lines(
    lines: Iterable[str], separator: str, quoting: bool = True, strict: bool = False
) -> Iterator[list[str]]:
    """Return a CSV reader over `lines`. With SPACES, any run of whitespace is one separator."""
    if separator == SPACES:
        lines = (" ".join(line.split()) for line in lines)
    rule = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=rule, strict=strict)  # type: ignore[arg-type]


def _is_one_column_of_numbers(lines: Sequence[str]) -> bool:
    """Return whether numbers such as 1,5 and 1 250 are single cells, as shown by a nearby line without the mark."""
    texts = [normalize_cell(line) for line in lines]
    for pattern, mark in ((_ONE_NUMBER, ","), (_SPACED_THOUSANDS, " ")):
        start = next((index for index, text in enumerate(texts) if pattern.fullmatch(text)), len(texts))
        body = [text for text in texts[start:] if is_filled(text)]
        if mark not in "".join(body) or not all(map(pattern.fullmatch, body)):
            continue
        line_above = texts[start - 1] if start else mark
        if mark not in line_above or (not all(mark in line for line in body) and not (start and mark == ",")):
            return True
    return False


def _has_decimal_commas(lines: Sequence[str]) -> bool:
    """Return whether every comma is inside a number and spaces separate the columns, as in "1,5 2,25"."""
    rows = [line.split() for line in lines]
    is_spaced = all(len(row) > 1 for row in rows) and ("," not in lines[0] or any(row[0].count(",") for row in rows))
    return is_spaced and all(_ONE_NUMBER.fullmatch(cell) for row in rows for cell in row if "," in cell)


def find_separator(lines: Sequence[str]) -> str:
    """Return the separator of `lines`, none of which is blank."""
    if lines[1:] and all(map(_QUOTED_THEN_SPACE.match, lines[1:])) and lines[0].startswith('"'):
        return SPACES  # the default of R's write.table
    if _is_one_column_of_numbers(lines):
        return ONE_COLUMN
    for separator in ("\t", ";", "|", ",", "；", "，", SPACES):
        rows = list(split_lines(lines, separator, quoting=separator != "\t"))
        numeric_rows = [row for row in rows if any(map(is_number, row))]
        # Digits and spaces also occur in one cell, as in "15 kg" or "room 4", under a header of one word.
        if separator == SPACES and (
            not numeric_rows or (len(rows[0]) == 1 == max(sum(map(is_number, row)) for row in rows))
        ):
            break
        body = numeric_rows if 2 * len(numeric_rows) >= len(rows) else rows
        is_separated = 2 * sum(len(row) > 1 for row in body) > len(body)
        if is_separated and not (separator == "," and _has_decimal_commas(lines)):
            return separator
    return ONE_COLUMN
