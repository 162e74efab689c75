"""The layers that a user puts over a file: how to read it, and which rows to use."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
lazy import pandas as pd

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text

DECIMAL_MARKS = {"point": ".", "comma": ","}
_MAX_ROW_NUMBER = 10**9


@dataclass(frozen=True)
class ReadOptions:
    """A user's corrections to the reading of a file. An empty option is inferred from the file.

    Attributes:
        header: The header's row number, or 0 for no header.
        rows: Ranges such as "2-24,26-" that replace the inferred data rows.
        exclude_rows: Ranges of rows to leave out as well.
        include_rows: Ranges of rows to use although the reader would leave them out.
        missing: Further cell values that mean "missing". None also refuses an outlier such as -999.
        not_missing: Usual missing-value codes, such as NA, that are ordinary values here.
        fill_down: Names of columns in which an empty cell repeats the value above it.
        is_case_sensitive: Whether letter case distinguishes labels; None if the user has not said.
        is_edited: Whether the file is one that `write_edited_file` wrote.
    """

    sheet: str = ""
    separator: str = ""
    decimal: str = ""
    header: int | None = None
    rows: str = ""
    exclude_rows: str = ""
    include_rows: str = ""
    missing: tuple[str, ...] | None = None
    not_missing: tuple[str, ...] = ()
    fill_down: tuple[str, ...] = ()
    is_case_sensitive: bool | None = None
    is_edited: bool = False


def parse_row_ranges(key: str, text: str) -> list[tuple[int, int]]:
    """Return the first and last row of each range in `text`, the value of the link key `key`."""
    text = re.sub(r" ?[-–—~] ?", "-", " ".join(normalize_text(text).split()))
    ranges = []
    for part in filter(None, re.split(r"[,;、\s]+", text)):
        match = re.fullmatch(r"([0-9]{1,9})(-([0-9]{1,9})?)?", part)
        if not match or int(match[1]) > int(match[3] or match[1]):
            raise InputError("bad_rows", key=key, value=truncate_text(part))
        ranges.append((int(match[1]), int(match[3] or _MAX_ROW_NUMBER) if match[2] else int(match[1])))
    return ranges


def match_rows(row_numbers: pd.Index, key: str, text: str) -> Array:
    """Return whether each of the ascending `row_numbers` lies in one of the ranges of `text`."""
    is_match, numbers = np.zeros(len(row_numbers), bool), row_numbers.to_numpy()
    for first, last in parse_row_ranges(key, text):
        is_match[np.searchsorted(numbers, first) : np.searchsorted(numbers, last, "right")] = True
    return is_match


def format_row_ranges(row_numbers: Iterable[int]) -> str:
    """Return `row_numbers` as ranges, such as "2-4,7"."""
    runs = groupby(enumerate(sorted(set(row_numbers))), lambda pair: pair[1] - pair[0])
    ranges = ([row for _, row in run] for _, run in runs)
    return ",".join(f"{rows[0]}-{rows[-1]}" if rows[1:] else str(rows[0]) for rows in ranges)
