"""A column of text cells, and its interpretation as numbers, missing values and labels."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import DECIMAL_PATTERN, normalize_text, parse_number
from explorer.data.labels import Labels, merge_spellings

# What R, pandas, Excel, SPSS, SAS, Stata and SQL dumps write for a missing value, in lower case.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#null!", "<na>", "<null>", "\\n", "?", "缺失"}
    | {"-", "--", "–", "—", ".", "._"}
    | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}
)
DASHES = frozenset({"-", "--", "–", "—"})
# `sheet_to_csv` writes this for a formula that has no cached value.
UNCALCULATED = "#uncalculated!"
SPREADSHEET_ERRORS = frozenset({"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!", UNCALCULATED})
CURRENCY_PATTERN = "[$€£¥]"
# 1,234 and 1.234 can be read with either decimal mark.
AMBIGUOUS_NUMBER_PATTERN = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_THOUSANDS_PATTERNS = {".": "[, '’]", ",": "[. '’]"}
_NUMBER_PATTERNS = {
    mark: rf"[+-]?(?:[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+|[0-9]*)(?:[{mark}][0-9]*)?(?:e[+-]?[0-9]+)?%?"
    for mark, thousands in _THOUSANDS_PATTERNS.items()
}
_SENTINEL = re.compile(r"-9{2,}|9{3,}|-?9{2,}\.9+")
_TRIAL_ROW_COUNT = 100


def find_decimal_marks(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks that some of the normalized `texts` prove to be in use."""
    fits = (
        [mark for mark in ".," if re.fullmatch(_NUMBER_PATTERNS[mark], text)]
        for text in texts
        if re.search("[0-9]", text)
    )
    return {marks[0] for marks in fits if len(marks) == 1}


def clear_missing_codes(cells: pd.Series, codes: Sequence[str]) -> pd.Series:
    """Empty the cells that hold one of `codes`. The code -99 also matches -99.0."""
    patterns = [
        re.escape(text).replace(r"\-", "[-−]") + (r"(?:[.,]0{0,2}|[.,]0{4,})?" if re.fullmatch(r"-?\d+", text) else "")
        for text in map(normalize_text, codes)
    ]
    return cells.mask(cells.str.strip().str.fullmatch("|".join(patterns), case=False), "")


def _to_floats(cells: pd.Series) -> Array:
    return cells.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)


def _translate_bytes(cells: pd.Series, old: bytes, new: bytes) -> pd.Series:
    """Translate bytes in the column's whole Arrow buffer, which is much faster than a replacement in each cell."""
    table, chunks = bytes.maketrans(old, new), []
    for chunk in cells.astype("str").array.__arrow_array__().chunks:
        validity, offsets, characters = chunk.buffers()
        buffers = [validity, offsets, pa.py_buffer(bytes(characters or b"").translate(table))]
        chunks.append(pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset))
    return pd.Series(pd.array(pa.chunked_array(chunks, pa.large_string()), "str"))


def _try_cast(cells: pd.Series) -> Array | None:
    with suppress(ValueError):
        # A failing cast is slow on many cells, so a few are tried first.
        _to_floats(cells.head(_TRIAL_ROW_COUNT))
        return _to_floats(cells)
    return None


# A dataclass would import pandas to evaluate its field types; a type alias is evaluated lazily.
type _Cells = pd.Series


@dataclass(frozen=True, eq=False)
class Column:
    """A named column of text.

    Attributes:
        cells: The text, indexed by row number. The series' name is the column's index in the file.
        is_typed: Whether the cells are a list typed into a link key.
        decimal: The file's decimal mark, if it is known.
        literal_values: Entries of MISSING that the user has declared to be ordinary values.
        is_case_sensitive: Whether the user has declared that letter case distinguishes labels.
        checks_sentinels: Whether an outlier such as -999 is refused as a possible missing-value code.
        holds_row_names: Whether it is the unnamed first column that R and pandas write.
    """

    name: str
    cells: _Cells
    is_typed: bool = False
    decimal: str = ""
    literal_values: frozenset[str] = frozenset()
    is_case_sensitive: bool = False
    checks_sentinels: bool = False
    holds_row_names: bool = False

    def raise_cell_error(self, code: str, is_bad: Array, **details: object) -> NoReturn:
        """Raise InputError for the first cell where `is_bad` is true. `errors.<code>` states the reason."""
        index = int(np.argmax(is_bad))
        cell = self.cells.iloc[index]
        raise InputError(
            "bad_item" if self.is_typed else "bad_cell",
            **({"key": self.name} if self.is_typed else {"name": truncate_text(self.name)}),
            row=int(self.cells.index[index]),
            value=truncate_text(cell),
            reason=InputError("uncalculated_formula" if cell.lower() == UNCALCULATED else code, **details),
        )

    @cached_property
    def distinct(self) -> tuple[Array, Column]:
        """Each cell's index among the distinct cells, and those as a column indexed by the row of first occurrence."""
        codes, cells = self.cells.factorize()
        # Codes are assigned in order, so each first occurs where the running maximum reaches it.
        first_indices = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(cells)))
        return codes, replace(self, cells=pd.Series(cells, self.cells.index[first_indices]))

    @cached_property
    def normalized_cells(self) -> pd.Series:
        """The cells in lower case, without outer whitespace or full-width forms."""
        cells = self.cells
        if not cells.str.isascii().all():
            codes, distinct = self.distinct
            cells = distinct.cells.map(lambda cell: normalize_text(cell).lower()).take(codes).set_axis(cells.index)
        return cells.str.strip().str.lower()

    @cached_property
    def _plain_numbers(self) -> Array | None:
        """The numbers if the column holds nothing else, read in one pass; else None."""
        if self.is_typed:
            return None
        cells = self.cells
        if self.decimal != ".":
            # A point that may not be decimal is made to fail the cast, so that the general parser decides.
            cells = _translate_bytes(cells, b",.", b".!" if self.decimal else b"!!")
        numbers = _try_cast(cells)
        return _try_cast(cells.mask(cells.isin(["", "NA"]))) if numbers is None else numbers

    @cached_property
    def is_missing(self) -> Array:
        """Whether each cell is a missing value."""
        if self._plain_numbers is not None and not self.literal_values:
            return np.isnan(self._plain_numbers)
        texts = self.normalized_cells
        if self.is_typed:
            # In typed data a lone dash or dot is a broken number, as in "3, - 2".
            return texts.isin({"na", "n/a"}).to_numpy()
        # Beside a plus sign, a dash is a negative result.
        has_plus = texts.isin({"+", "++", "+++", "±", "+/-"}).any()
        return texts.isin((MISSING - DASHES if has_plus else MISSING) - self.literal_values).to_numpy()

    def _find_decimal_mark(self, texts: pd.Series) -> str:
        """Return the mark with which cells such as 1,234 are read, or raise for the first if it cannot be known."""
        if self.decimal or not (is_ambiguous := texts.str.fullmatch(AMBIGUOUS_NUMBER_PATTERN).to_numpy()).any():
            return self.decimal or "."
        if len(marks := find_decimal_marks(texts[~is_ambiguous & texts.str.contains("[.,]")].unique())) == 1:
            return marks.pop()
        # 1.250 and 2.375 are decimals, but beside 980 they may be thousands.
        if marks or texts.str.fullmatch(r"[+-]?[0-9]+,[0-9]{3}|[+-]?[0-9]{2,3}").any():
            self.raise_cell_error("mark_unclear", is_ambiguous)
        return "."

    @cached_property
    def numbers(self) -> Array:
        """Each cell's number, or NaN."""
        if self._plain_numbers is not None:
            return self._plain_numbers
        # NFKC would turn 10³ into 103.
        texts = self.normalized_cells.mask(self.cells.str.contains("[²³¹⁰⁴-⁹₀-₉¼-¾⅐-⅞]"), "")
        texts = texts.str.replace(rf"^([+-]?){CURRENCY_PATTERN} ?| ?{CURRENCY_PATTERN}$", r"\1", regex=True)
        preferred_mark, is_unread = self._find_decimal_mark(texts), np.ones(len(texts), bool)
        for mark in sorted(".,", key=lambda mark: mark != preferred_mark):
            fits = is_unread & texts.str.fullmatch(_NUMBER_PATTERNS[mark]).to_numpy()
            plain_texts = texts.str.replace(_THOUSANDS_PATTERNS[mark], "", regex=True).str.replace(mark, ".")
            texts = texts.mask(fits, plain_texts)
            is_unread &= ~fits
        numbers = _to_floats(texts.where(texts.str.fullmatch(DECIMAL_PATTERN))).copy()
        # In a file 3/4 may be a date, so only typed data hold fractions.
        is_ratio = texts.str.contains("[%/]" if self.is_typed else "^[^/]*%$").to_numpy()
        numbers[is_ratio] = [parse_number(text) for text in texts[is_ratio]]
        return numbers

    def check_sentinels(self) -> None:
        """Raise InputError if the minimum or maximum is all nines, like -99 or 9999, and far from the other numbers."""
        if not self.checks_sentinels or len(numbers := self.numbers) < 4:
            return
        for extreme in (np.fmin.reduce(numbers), np.fmax.reduce(numbers)):
            if not _SENTINEL.fullmatch(f"{extreme:.12g}"):
                continue
            others = numbers[(numbers != extreme) & ~np.isnan(numbers)]
            if len(others) >= 3 and (extreme < 0 <= others.min() or abs(others - extreme).min() > 4 * np.ptp(others)):
                self.raise_cell_error("possible_missing_code", numbers == extreme, sentinel=f"{extreme:.12g}")

    @cached_property
    def labels(self) -> Labels:
        """The column as categories. It takes time in proportion to the number of distinct cells."""
        codes, distinct = self.distinct
        if not self.is_typed and (is_error := distinct.normalized_cells.isin(SPREADSHEET_ERRORS).to_numpy()).any():
            distinct.raise_cell_error("spreadsheet_error", is_error)
        cells = zip(distinct.cells.tolist(), distinct.is_missing.tolist(), strict=True)
        spellings = [None if is_missing else cell for cell, is_missing in cells]
        labels = merge_spellings(spellings, np.bincount(codes).tolist(), is_case_sensitive=self.is_case_sensitive)
        return Labels(labels.codes.take(codes), labels.names)

    def list_levels(self) -> list[str]:
        """Return the distinct normalized cells that are not missing, the most frequent first."""
        return list(self.normalized_cells[~self.is_missing].value_counts().index)
