"""Where a table lies in a grid: its header, the rows between that and the data, and the notes below."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from explorer.core.number_text import normalize_text, parse_number
from explorer.data.cells import CURRENCY_PATTERN, DASHES, MISSING
from explorer.data.values import OUTCOMES

# How many rows at each end of a grid are inspected.
SAMPLE_ROW_COUNT = 100
# The start of a comment line. "#1" and "#N/A" are cells.
COMMENT_PATTERN = r"#(?:[ #]|$)"

_NUMBER = re.compile(
    rf"[+-]?{CURRENCY_PATTERN}? ?[+-]?[.,]?[0-9][0-9.,'’ ]*(?:e[+-]?[0-9]+)? ?(?:%|{CURRENCY_PATTERN})?"
)
_UNIT = (
    rf"{CURRENCY_PATTERN}|%|°[cf]?|[kmcμnd]?[mgls][23]?|min|h|hrs?|days?|years?|yrs?|lbs?|oz|in|ft"
    r"|[km]?(?:pa|hz|mol|[vwjn])|usd|eur|gbp|cny|pcs|[千毫厘]?[米克升秒]|公斤|分钟|小时|[元岁天年个次]"
)
_UNITS = re.compile(rf"[(\[].*[)\]]|(?:{_UNIT})(?:/(?:{_UNIT}))?|units?:?|单位:?")
_DATE = re.compile(r"[0-9]+(?:[-/:t ][0-9]+)+")
# A cell that is data although no model may accept it, and so is refused by its row rather than taken for a name.
_VALUE = re.compile(
    rf"[<>~(]? ?{_NUMBER.pattern}(?:[)-]| ?(?:{_UNIT}))?|[+-]?inf(?:inity)?|#[a-z/0]+[!?]|{_DATE.pattern}"
)
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_NOTE = re.compile(r"[#*`]|(?:notes?|sources?|注|备注|说明|(?:数据|资料)?来源) ?:")
_JSON_OBJECT = re.compile(r'\{".*')


def normalize_cell(cell: str) -> str:
    """Return the start of `cell` in lower case, without outer whitespace or full-width forms."""
    return normalize_text(cell[:200]).lower()


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number in any supported notation."""
    return bool(_NUMBER.fullmatch(normalize_cell(cell)))


def is_filled(cell: str) -> bool:
    """Return whether `cell` is not a missing value."""
    return normalize_cell(cell) not in MISSING


def is_value(cell: str) -> bool:
    """Return whether `cell` is a number, a quantity with a unit, a date or a spreadsheet error."""
    return bool(_VALUE.fullmatch(normalize_cell(cell)))


def _is_prose(text: str) -> bool:
    return " " in text or ":" in text or "。" in text


def _is_sentence(text: str) -> bool:
    return text.count(" ") >= 2 or text.endswith(("?", "。")) or (len(text) > 7 and not text.isascii())


def _spell_out_signs(cells: Sequence[str]) -> Sequence[str]:
    """Return a column of plus and minus signs as yes and no, so that its dashes do not count as missing."""
    if not any(cell.strip() == "+" for cell in cells):
        return cells
    words = {"+": "yes"} | dict.fromkeys(DASHES, "no")
    return [words.get(normalize_cell(cell), cell) for cell in cells]


def _holds_values(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if is_filled(cell)]
    # A header that is repeated further down counts once.
    if filled and not (is_value(filled[0]) or normalize_cell(filled[0]) in OUTCOMES) and filled[1:2] != filled[:1]:
        filled = filled[:1] + [cell for cell in filled if cell != filled[0]]
    value_count = sum(is_value(cell) or normalize_cell(cell) in OUTCOMES for cell in filled)
    return value_count > 0 and (2 * value_count >= len(filled) or all(map(is_number, filled[-value_count:])))


@dataclass(frozen=True)
class Row:
    """One row of a grid.

    Attributes:
        texts: The normalized cells.
        filled: Those that are not missing.
        value_count: How many value columns hold a value in this row.
        word_count: How many value columns hold something else.
    """

    number: int
    texts: Sequence[str]
    filled: Sequence[str]
    value_count: int
    word_count: int
    follows_gap: bool

    @property
    def is_prose(self) -> bool:
        """Whether some cell has several words."""
        return any(map(_is_prose, self.filled))

    @property
    def is_note(self) -> bool:
        """Whether its only cell starts like a footnote."""
        return len(self.filled) == 1 and not self.value_count and bool(_NOTE.match(self.filled[0]))

    @property
    def is_json(self) -> bool:
        """Whether every cell is a JSON object, as in the last header row of a Qualtrics export."""
        return bool(self.filled) and all(map(_JSON_OBJECT.match, self.filled))


class Layout:
    """Classifies the rows at both ends of a grid. A value column mostly holds numbers, or outcomes such as H and T."""

    def __init__(self, rows: Mapping[int, Sequence[str]], rows_after_gaps: Collection[int]) -> None:
        """`rows` holds non-blank rows by number; `rows_after_gaps` are those that follow a blank row."""
        columns = [_spell_out_signs(cells) for cells in zip(*rows.values(), strict=True)]
        rows = dict(zip(rows, zip(*columns, strict=True), strict=True))
        self.counts = [Counter(map(normalize_cell, cells)) for cells in columns]
        self.value_columns = [index for index, cells in enumerate(columns) if _holds_values(cells)]
        self.rows = [self._build_row(number, cells, number in rows_after_gaps) for number, cells in rows.items()]
        # A tie goes to the larger size, because titles and notes are short.
        sizes = Counter(len(row.filled) for row in self.rows)
        self.usual_size = max(sizes, key=lambda size: (sizes[size], size))

    def _build_row(self, number: int, cells: Sequence[str], follows_gap: bool) -> Row:
        texts = [normalize_cell(cell) for cell in cells]
        indices = [index for index in self.value_columns if texts[index] not in MISSING]
        value_count = sum(is_value(texts[index]) or self._is_outcome(texts[index], index) for index in indices)
        filled = [text for text in texts if text not in MISSING]
        return Row(number, texts, filled, value_count, len(indices) - value_count, follows_gap)

    def _is_outcome(self, text: str, index: int) -> bool:
        """A column may be named "y" or "success", so such a word is a value only if it recurs or has its opposite."""
        counts = self.counts[index]
        if text not in OUTCOMES:
            return False
        outcomes = [other for other in counts if other in OUTCOMES]
        has_opposite = sorted(OUTCOMES[other] for other in outcomes) == [0, 1] or set(outcomes) == {"t", "f"}
        return counts[text] > 1 or has_opposite

    def _is_short(self, row: Row) -> bool:
        return 2 * len(row.filled) <= self.usual_size

    def _is_metadata(self, index: int) -> bool:
        """Return whether this is a line such as "Exported, 2024-05-01" above the real header."""
        row, later_rows = self.rows[index], self.rows[index + 1 : index + 12]
        if len(row.filled) > 2 or is_value(row.filled[0]) or row.filled[0] in OUTCOMES:
            return False
        earlier_texts = [other.filled for other in self.rows[:index]]
        return any(
            other.word_count == len(self.value_columns)
            and (other.follows_gap or len(other.filled) > len(row.filled))
            and other.filled not in earlier_texts
            and not other.is_note
            and row_below.value_count
            for other, row_below in pairwise(later_rows)
        )

    def _has_numeric_names(self, index: int) -> bool:
        """Return whether the row's values name columns: years or dates unlike the cells below, or pandas' 0, 1, 2."""
        row, rows_below = self.rows[index], self.rows[index + 1 : index + 30]
        if not row.texts[0] and row.filled == [str(position) for position in range(len(row.texts) - 1)]:
            return len({other.texts[0] for other in rows_below} - {""}) == len(rows_below) > 0
        indices = [column for column in self.value_columns if is_value(row.texts[column])]
        names = [row.texts[column] for column in indices]
        cells_below = [other.texts[column] for other in rows_below for column in indices]
        if (
            not names
            or not rows_below
            or any(other.word_count for other in self.rows[:index] if not self._is_short(other))
        ):
            return len(names) > 1 and all(map(_YEAR.fullmatch, names)) and self._lacks_years(cells_below)
        if names == [str(position) for position in range(len(names))] and len(names) == len(row.filled):
            are_fractions = not any(re.fullmatch(r"[+-]?[0-9]+", cell) for cell in cells_below)
            return len(names) > 3 or (len(names) > 1 and are_fractions)
        if all(map(_YEAR.fullmatch, names)):
            is_far = not any(1000 < abs(parse_number(cell)) < 4000 for cell in cells_below)
            return self._lacks_years(cells_below) and (len(names) > 1 or (is_far and len(rows_below) > 1))
        return all(map(_DATE.fullmatch, names)) and all(is_number(cell) or not is_filled(cell) for cell in cells_below)

    @staticmethod
    def _lacks_years(cells: Sequence[str]) -> bool:
        return bool(cells) and not any(map(_YEAR.fullmatch, cells))

    def _find_header_without_values(self) -> int:
        """Return the first full row, unless one of its cells recurs outside copies of the whole row."""
        rows = [row for row in self.rows if len(row.filled) + (row.texts[0] in MISSING) >= self.usual_size]
        first, *rest = [row for row in rows if row.filled and not row.is_note] or rows
        if self.usual_size == 1 and first.is_prose and rest and rest[0].follows_gap:
            first = rest[0]
        copy_count = sum(row.texts == first.texts for row in self.rows)
        if len(first.filled) < 2 or 3 * copy_count > len(self.rows) or (rest and rest[0].texts == first.texts):
            copy_count = 1
        recurs = any(self.counts[index][text] > copy_count for index, text in enumerate(first.texts) if is_filled(text))
        return 0 if recurs else first.number

    def find_header(self) -> tuple[int, bool]:
        """Return the header's row number, or 0 if there is none, and whether that is uncertain."""
        if len(self.rows) > 2 and self.rows[2].is_json and not self.rows[1].is_json:
            return self.rows[0].number, False
        if not self.value_columns:
            return self._find_header_without_values(), len(self.counts) == 1
        # Of the rows above the first values, the header has the most words in value columns.
        header, best_score, block = 0, (0, 0, 0, 0, False), 0
        for index, row in enumerate(self.rows[:SAMPLE_ROW_COUNT]):
            if self._has_numeric_names(index):
                return row.number, row.value_count == 1 and bool(row.texts[0])
            is_data = row.value_count > row.word_count or (row.value_count and row.word_count <= best_score[0])
            if is_data and not self._is_metadata(index):
                break
            block += row.follows_gap
            has_names = not any(re.search(r"[0-9:]| .* ", text) for text in row.filled)
            score = (row.word_count, -row.value_count, len(set(row.filled)), block, has_names)
            is_wide = not self._is_short(row) or row.texts[0] in MISSING
            if row.word_count and is_wide and not row.is_note and score > best_score:
                header, best_score = row.number, score
        return header, not header and self._may_be_header(self.rows[0])

    def _may_be_header(self, row: Row) -> bool:
        """Return whether a first row of data could instead be the name 0 that pandas writes, or a lone year."""
        cells = [row.texts[index] for index in self.value_columns]
        cells_below = [other.texts[index] for other in self.rows[1:] for index in self.value_columns]
        if row.texts == ["0"]:
            return all("." in cell for cell in cells_below)
        return all(map(_YEAR.fullmatch, cells)) and self._lacks_years(cells_below)

    def _is_subheader(self, row: Row, next_row: Row | None) -> bool:
        """Return whether a row without values describes the columns, as the question row of a survey does."""
        if row.is_json or (next_row and next_row.is_json):
            return not all(other.is_json for other in self.rows[-2:])
        # A description may repeat its column's name.
        names = self.rows[max(self.rows.index(row) - 1, 0)].texts
        cells = [
            (self.counts[index], text) for index, text in enumerate(row.texts) if text not in {*MISSING, names[index]}
        ]
        if len(self.counts) < 2 or not next_row or any(counts[text] > 1 for counts, text in cells):
            return False
        question_count = sum(text.endswith("?") for text in row.filled)
        # In a column of a few recurring answers, a cell that occurs once stands out.
        answer_columns = [
            index
            for index, counts in enumerate(self.counts)
            if index not in self.value_columns and is_filled(row.texts[index])
            if len(counts) - 2 <= min(2 / 3 * (len(self.rows) - 2), 5)
        ]
        descriptions = [row.texts[index] for index in self.value_columns or range(len(self.counts))]
        if len(answer_columns) >= (1 if self.value_columns else 2) and all(map(_is_prose, descriptions)):
            return True
        if not self.value_columns:
            return 2 * question_count > len(self.counts) and not any(text.endswith("?") for text in next_row.filled)
        has_distinct_words = len({row.texts[index] for index in self.value_columns} - MISSING) > 1
        lacks_id = not row.texts[0] and self.counts[0][""] == 1 and len(row.filled) > 1
        is_descriptive = question_count or all(map(_is_sentence, row.filled))
        return bool(is_descriptive and len(row.filled) > 1) or lacks_id or (has_distinct_words and row.word_count > 2)

    def find_preamble(self, header: int) -> dict[int, str]:
        """Return the reason for leaving out each row above the data."""
        reasons = {row.number: "title" for row in self.rows if row.number < header}
        rows = [row for row in self.rows if row.number > header]
        for row, next_row in zip(rows[:20], [*rows[1:], None], strict=False):
            if row.value_count or not (row.filled or (header and "-" in row.texts)):
                break
            if not header and (row.is_note or (self._is_short(row) and row.is_prose)):
                reasons[row.number] = "title"
            elif header and self.value_columns and self._is_units(row):
                reasons[row.number] = "units"
            elif header and self._is_subheader(row, next_row):
                reasons[row.number] = "subheader"
            else:
                break
        return reasons

    def _is_units(self, row: Row) -> bool:
        """A cell that recurs in its column is a category, as the m in a column of m and f is."""
        label_columns = set(range(len(self.counts))) - set(self.value_columns)
        is_category = any(
            self.counts[index][row.texts[index]] > 1 for index in label_columns if is_filled(row.texts[index])
        )
        return not is_category and all(map(_UNITS.fullmatch, row.filled))

    def _is_document(self, row: Row, *, adjoins_note: bool) -> bool:
        """Return whether the row's first cell is like the others in a column of documents, and so is no footnote.

        If the row `adjoins_note`, only a column of sentences counts, and not one of names or short phrases.
        """
        if row.is_note and row.follows_gap:
            return False
        text = row.filled[0]
        others = [other for other in self.counts[row.texts.index(text)].elements() if other != text]
        if 2 * sum(map(_is_sentence, others)) > len(others):
            return True
        is_like_others = not (row.is_note or adjoins_note) and any(
            other.count(" ") >= text.count(" ") for other in others
        )
        return is_like_others and 2 * sum(map(_is_prose, others)) > len(others)

    def find_notes(self, rows: Sequence[Row]) -> dict[int, str]:
        """Return the reason "note" for each of the last of the data `rows` that is a footnote."""
        notes: dict[int, str] = {}
        pending: dict[int, str] = {}  # part of a note only if one starts above them
        adjoins_note = False  # whether the row below is a note whose start neither a gap nor a prefix marks
        for row in reversed(rows[1:][-SAMPLE_ROW_COUNT:]):
            if row.value_count:
                break
            is_lone = len(row.filled) == 1 < self.usual_size
            is_short = is_lone or (bool(self.value_columns) and len(row.filled) < self.usual_size)
            is_set_apart = row.follows_gap and (is_short or (row.is_prose and row.word_count > 0))
            is_remark = is_lone and bool(self.value_columns) and (row.is_prose or bool(notes))
            is_candidate = bool(row.filled) and (is_set_apart or row.is_note or is_remark)
            if is_candidate and not self._is_document(row, adjoins_note=adjoins_note):
                notes |= pending | {row.number: "note"}
            elif is_short or row.word_count:
                pending[row.number] = "note"
            else:
                break
            adjoins_note = row.number in notes and not (row.follows_gap or row.is_note)
        return notes
