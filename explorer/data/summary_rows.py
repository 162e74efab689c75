"""Detection of rows that summarize other rows: totals, means and the like.

A row is scored by the base-10 log odds that it is a summary. A cell that equals a statistic of the other rows is
evidence in proportion to how unlikely that is by coincidence; a label or layout unlike the other rows' is evidence too.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.data.cells import Column, clear_missing_codes
from explorer.data.layout import SAMPLE_ROW_COUNT, Layout, Row, is_filled, is_value
from explorer.data.read_options import ReadOptions

_TOTAL = r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|итого|合计|总计|小计|总和|合計|總計) ?:?"
_AVERAGE = r"(?:mean|avg|median|std\.? ?dev\.?|stdev|平均[值数分]|均值|标准差|中位数) ?:?"
# These are also states, grades and names, or parts of longer labels, so they only support a matching number.
_CENTER_WORD = (
    r"\b(?:(?:sub)?total[es]?|s[ou]m(?:m?[ae])?|mean|avg|average|alle?|overall|m[eé]dia|moyenne|promedio"
    r"|mittel(?:wert)?|среднее)\b|平均|均值|[合总小]计|全[班部体]"
)
_OTHER_WORD = (
    r"\b(?:median|count|n|sd|std|stdev|se|sem|var|variance|deviation|min|max|minimum|maximum|range)\b|标准差|中位数"
)
_PRIOR_SCORE = -2.5
# A row whose score is within this distance of zero is reported as uncertain.
_UNCERTAIN_SCORE = 1.0
_MAX_SUMMARY_ROWS = 12
_MAX_CHECKED_COLUMNS = 12


class _Match(NamedTuple):
    score: float
    is_match: bool


@dataclass
class SummaryRows:
    """The numbers of the rows that are summaries, and of the rows, summary or not, for which that is uncertain."""

    rows: set[int] = field(default_factory=set)
    uncertain_rows: set[int] = field(default_factory=set)


def _find_resolution(values: Array) -> float:
    """Return the largest power of ten that divides all `values`, or 1e-9 of their magnitude."""
    magnitude = float(np.abs(values).max()) or 1.0
    units = 10.0 ** (math.floor(math.log10(magnitude)) - np.arange(10))
    ratios = values[-SAMPLE_ROW_COUNT:, None] / units
    is_divisor = (np.abs(ratios - np.round(ratios)) < 1e-6).all(axis=0)
    return float(units[is_divisor.argmax() if is_divisor.any() else -1])


def _score_number(value: float, others: Array, statistic_names: Sequence[str]) -> _Match:
    """Return the evidence that `value` is one of the named statistics of `others`, rounded."""
    unit = min(_find_resolution(np.array([value])), data_unit := _find_resolution(others))
    mean, sd = float(others.mean()), float(others.std(ddof=1))
    # The probability that one more ordinary value is exactly this one, by Student's t with 3 degrees of freedom.
    scale = max(sd, data_unit)
    score = -math.log10(0.3676 * unit / scale) + 2 * math.log10(1 + min(abs(value - mean) / scale, 1e50) ** 2 / 3)
    if unit < data_unit and len(others) > 2:
        score += 0.5
    term_count = np.count_nonzero(others)
    if term_count > 1 and abs(value - others.sum()) <= 1e-9 * np.abs(others).sum():
        return _Match(score + 1.3 if term_count > 2 else score - 1, True)
    if sd and len(others) > 2 and math.isclose(value, mean, rel_tol=1e-9):
        return _Match(score + 0.9, True)
    statistics = {
        "rounded_sum": [others.sum()] if data_unit < 1 and term_count > 2 else [],
        "mean": [mean] if sd else [],
        "other": [sd, sd**2, others.std(), sd / math.sqrt(len(others)), len(others), np.ptp(others)],
    }
    if "other" in statistic_names:
        statistics["other"] += np.quantile(others, [0, 0.25, 0.5, 0.75, 1]).tolist()
    for name in statistic_names:
        # Each term of a sum may have been rounded, as in a column of percentages.
        tolerance = 0.5001 * unit * (math.sqrt(len(others)) if name == "rounded_sum" else 1)
        if any(abs(value - statistic) <= min(tolerance, 0.1 * abs(statistic)) for statistic in statistics[name]):
            return _Match(score + 0.4 if name == "mean" else score - 0.5, True)
    return _Match(-1, False)


def _get_shape(text: str) -> str:
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d+", "0", text))


class _Scorer:
    """Scores the sampled `rows` of `body`. Whole columns are parsed only when a row needs them."""

    def __init__(self, layout: Layout, rows: Sequence[Row], body: pd.DataFrame, options: ReadOptions) -> None:
        self.layout, self.rows, self.body, self.options = layout, rows, body, options
        self.columns = layout.value_columns[-_MAX_CHECKED_COLUMNS:]
        self._numbers: dict[tuple[int, bool], pd.Series] = {}

    def get_numbers(self, column: int, *, is_sample: bool = False) -> pd.Series:
        """Return the finite numbers of a column by row number, of all rows or of the sampled ones."""
        is_sample = is_sample and len(self.body) > len(self.rows)
        if (column, is_sample) not in self._numbers:
            cells = self.body.iloc[:, column]
            cells = (cells.loc[[row.number for row in self.rows]] if is_sample else cells).fillna("")
            if self.options.missing:
                cells = clear_missing_codes(cells, self.options.missing)
            numbers = np.full(len(cells), np.nan)
            with suppress(InputError):
                numbers = Column("", cells, decimal=self.options.decimal or ".").numbers
            self._numbers[column, is_sample] = pd.Series(numbers, cells.index)[np.abs(numbers) < 1e100]
        return self._numbers[column, is_sample]

    def score_layout(self, row: Row, others: Sequence[Row], *, is_footer: bool) -> float:
        """Return the evidence from the row's labels and gaps, compared with those of the `others`."""
        scores, has_label = [], False
        for column, text in enumerate(row.texts):
            texts = [other.texts[column] for other in others]
            if column in self.layout.value_columns:
                is_id_column = column == 0 and all(map(str.isdecimal, texts)) and len(row.texts) > 1
                if is_filled(text) and not is_value(text) and self.layout.counts[column][text] == 1:
                    scores.append(2.5)
                    has_label = True
                elif is_id_column and not text:
                    scores.append(2.0)
                    has_label = True
                continue
            has_label = True
            if not text:
                scores.append(2.0 if all(texts) else 0.0)
            elif text in texts:
                scores.append(-2.0)
            elif len(shapes := set(map(_get_shape, texts))) == 1 and len(texts) > 2:
                scores.append(-1.0 if _get_shape(text) in shapes else 2.0)
            elif 2 * len(set(texts)) <= len(texts) or len(text) > 1 + max(map(len, texts)):
                scores.append(1.2)
            else:
                scores.append(0.0)
        score = max(scores, default=0.0) if has_label else -1.5
        if row.follows_gap and not any(other.follows_gap for other in others[1:]):
            score += 2.5
        if _has_word(row, _CENTER_WORD) or _has_label(row, f"{_TOTAL}|{_AVERAGE}"):
            return score + 2.0
        return score + 1.0 if is_footer and _has_word(row, _OTHER_WORD) else score

    def score_numbers(self, row: Row, others: slice, statistic_names: Sequence[str]) -> _Match:
        """Return the evidence from the row's numbers, compared with those of the rows numbered `others`."""
        matches = []
        for column in self.columns:
            numbers = self.get_numbers(column)
            if row.number in numbers.index and len(values := numbers.loc[others].to_numpy()) > 1:
                matches.append(_score_number(numbers[row.number], values, statistic_names))
        return _Match(sum(match.score for match in matches), any(match.is_match for match in matches))

    def is_outlier(self, row: Row) -> bool:
        """Return whether one of the row's numbers is far outside the sampled rows' range, or has more decimals."""
        for column in self.columns:
            numbers = self.get_numbers(column, is_sample=True)
            values = numbers.iloc[1:-_MAX_SUMMARY_ROWS].to_numpy()
            if row.number in numbers.index and len(values):
                value = np.array([numbers[row.number]])
                if abs(value[0]) > 2 * np.abs(values).max() or _find_resolution(value) < _find_resolution(values):
                    return True
        return False

    def is_plausible(self, row: Row, others: slice, *, is_total: bool) -> bool:
        """Return whether some number could be a total, being at least the maximum, or else an average."""
        checks = []
        for column in self.columns:
            numbers = self.get_numbers(column)
            if row.number in numbers.index and len(values := numbers.loc[others].to_numpy()):
                value = numbers[row.number]
                checks.append(
                    value >= values.max() or values.min() < 0 if is_total else abs(value) <= abs(values).max()
                )
        return any(checks) or not checks

    def score_row(self, row: Row, other_rows: Sequence[Row], others: slice, *, is_footer: bool = True) -> float:
        """Return the log odds that `row` summarises the rows numbered `others`, of which `other_rows` are a sample."""
        layout_score = self.score_layout(row, other_rows, is_footer=is_footer)
        if len(self.body) > len(self.rows) and layout_score <= 0 and not self.is_outlier(row):
            return -math.inf
        names = ["rounded_sum", "mean"] if is_footer else ["rounded_sum"]
        if is_footer and (_has_word(row, _OTHER_WORD) or (layout_score >= 2.5 and not _has_summary_word(row))):
            names.append("other")
        score, is_match = self.score_numbers(row, others, names)
        is_total = _has_label(row, _TOTAL)
        if is_total or (is_footer and _has_label(row, _AVERAGE)):
            if is_match:
                return math.inf
            # The label says so but the numbers do not: a stale total, or a company called Total.
            return 0.5 if self.is_plausible(row, others, is_total=is_total) else -0.5
        if is_match:
            return _PRIOR_SCORE + layout_score + score
        # No number matches, but the row is marked like a summary, or has lost every label that the others have.
        is_unlabeled = layout_score >= 2 and all(map(is_value, row.filled)) and is_footer
        return -0.5 if is_unlabeled or (_has_summary_word(row) and layout_score > 3.5) else -math.inf


def _has_label(row: Row, pattern: str) -> bool:
    return any(re.fullmatch(pattern, text) for text in row.filled)


def _has_word(row: Row, pattern: str) -> bool:
    return any(re.search(pattern, text) for text in row.filled)


def _has_summary_word(row: Row) -> bool:
    return _has_word(row, f"{_CENTER_WORD}|{_OTHER_WORD}") or _has_label(row, f"{_TOTAL}|{_AVERAGE}")


def _iterate_footer_scores(scorer: _Scorer) -> Iterator[tuple[int, float]]:
    """Yield each index among the sampled rows at which a block of summary rows could start, with its score."""
    rows = scorer.rows
    for start in range(max(len(rows) - _MAX_SUMMARY_ROWS, 1), len(rows)):
        if not rows[start].value_count:
            continue
        others = slice(None, rows[start].number - 1)
        if (score := scorer.score_row(rows[start], rows[:start], others)) < -2 * _UNCERTAIN_SCORE:
            continue
        for row in rows[start + 1 :]:
            match = scorer.score_numbers(row, others, ("rounded_sum", "mean", "other"))
            if row.value_count and not (match.is_match or _has_summary_word(row)):
                break
            if match.is_match and match.score > 2 and score > -_UNCERTAIN_SCORE:
                score += 0.5
        else:
            yield start, score


def _find_subtotals(scorer: _Scorer) -> set[int]:
    """Return the rows before the last that are marked as totals and equal the sum of the rows since the previous."""
    rows, body = scorer.rows[:-1], scorer.body
    candidates = {row.number for row in rows if any(re.search(_TOTAL, text) for text in row.filled)}
    label_columns = [index for index in range(body.shape[1]) if index not in scorer.layout.value_columns][:3]
    if candidates:
        for column in label_columns:
            candidates.update(body.index[body.iloc[:, column].str.contains(_TOTAL, case=False)])
    labeled_rows = set(candidates)
    if len(body) == len(scorer.rows):
        candidates.update(row.number for row in scorer.rows if any(not row.texts[index] for index in label_columns))
    subtotals: set[int] = set()
    for column in scorer.columns if candidates else ():
        numbers = scorer.get_numbers(column)
        values, start, matches = numbers.to_numpy(), 0, set()
        sums = np.append(0, np.cumsum(values))
        for index in np.flatnonzero(numbers.index.isin(candidates)).tolist():
            min_count = 1 if numbers.index[index] in labeled_rows else 2
            if index - start >= min_count and math.isclose(values[index], sums[index] - sums[start], rel_tol=1e-7):
                matches.add(int(numbers.index[index]))
                start = index + 1
        # One unlabelled match may be a coincidence.
        subtotals |= matches if len(matches) > 1 else matches & labeled_rows
    if subtotals & labeled_rows and rows and any(re.search(_TOTAL, text) for text in scorer.rows[-1].filled):
        last_number = scorer.rows[-1].number
        if max(subtotals) < last_number - 1:
            subtotals.add(last_number)
    return subtotals


def find_summary_rows(layout: Layout, rows: Sequence[Row], body: pd.DataFrame, options: ReadOptions) -> SummaryRows:
    """Return the summary rows of `body`, the data rows of a grid. `rows` are those that `layout` has sampled."""
    found = SummaryRows()
    if len(rows) < 2 or not layout.value_columns:
        return found
    scorer = _Scorer(layout, rows, body, options)
    found.rows = _find_subtotals(scorer)
    if found.rows:
        rows = [row for row in rows if row.number not in found.rows]
        scorer = _Scorer(layout, rows, body.drop(list(found.rows)), options)
    scores = dict(_iterate_footer_scores(scorer))
    start = next((index for index, score in scores.items() if score > 0), len(rows))
    found.rows.update(row.number for row in rows[start:])
    found.uncertain_rows = {
        rows[index].number for index, score in scores.items() if index <= start and abs(score) < _UNCERTAIN_SCORE
    }
    if start > 3 and rows[0].value_count:
        # Official statistics put the total first.
        others = slice(rows[0].number + 1, rows[start].number - 1 if start < len(rows) else None)
        score = scorer.score_row(rows[0], rows[1:start], others, is_footer=False) - _UNCERTAIN_SCORE
        if score > 0:
            found.rows.add(rows[0].number)
        if abs(score) < _UNCERTAIN_SCORE:
            found.uncertain_rows.add(rows[0].number)
    return found
