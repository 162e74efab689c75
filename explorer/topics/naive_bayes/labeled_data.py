"""A table read as attributes and a class for each row."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
lazy import pandas as pd

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import parse_number
from explorer.core.parameters import MAX_COUNT
from explorer.data.cells import Column
from explorer.data.labels import MISSING_CODE
from explorer.data.values import to_weights
from explorer.stats.observations import DataKind
from explorer.topics.naive_bayes.classifier import Attribute

MAX_CLASSES = 100
MAX_CATEGORIES = 10_000
MAX_FEATURES = 1000
# The limit for rows × classes, and for the levels of all attributes × classes.
MAX_SCORES = 50_000_000

_SAMPLE_SIZE = 200
# Among more distinct numbers than this, a word is a mistake and not one more category.
_MAX_CODED_LEVELS = 10
_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|no\.?)|#|idx|index|key|serial"
    r"|row(?:[ _]?names?)?|(?:row|case|sample)[ _]?number|unnamed.*)|.*[a-z]I[dD]|.*[编序学]号"
)
_PERSON_NAME = re.compile(r"(?:.*[ _.-])?(?:name|e-?mail)(?: address)?|姓名|邮箱", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class LabeledData:
    """The rows that have a class.

    Attributes:
        label_name: The name of the column of classes.
        labels: Each row's index into `classes`.
        weights: Each row's frequency, or None if each counts once.
        skipped_count: The number of rows that lack a class or a frequency.
    """

    label_name: str
    classes: tuple[str, ...]
    labels: Array
    attributes: tuple[Attribute, ...]
    weights: Array | None
    skipped_count: int

    @property
    def size(self) -> int:
        """The number of observations."""
        return len(self.labels) if self.weights is None else int(self.weights.sum())


def _get_sort_key(level: str) -> tuple[float, str]:
    return np.inf if np.isnan(number := parse_number(level)) else number, level


def read_categorical(column: Column, max_count: int = MAX_CATEGORIES, key: str = "features") -> Attribute:
    """Return `column` with its levels sorted, numbers first. `key` is the link key that names the column."""
    if len(column.distinct[1].cells) > 4 * max_count or len(column.labels.names) > max_count:
        code = "too_many_classes" if key == "label" else "too_many_categories"
        raise InputError(code, key=key, name=truncate_text(column.name), limit=max_count)
    names = column.labels.names
    if not names:
        return Attribute(column.name, np.full(len(column.cells), np.nan))
    order = sorted(range(len(names)), key=lambda code: _get_sort_key(names[code]))
    new_codes = np.append(np.argsort(order), MISSING_CODE).astype(np.int32)
    return Attribute(column.name, new_codes.take(column.labels.codes), tuple(names[code] for code in order))


def _read_numbers(column: Column) -> Array | None:
    """Return the column's numbers, or None if it holds categories."""
    head = replace(column, cells=column.cells.head(_SAMPLE_SIZE))
    if not head.cells.str.contains(r"\d").any() and (~head.is_missing).sum() > _MAX_CODED_LEVELS:
        return None
    numbers = column.numbers
    is_number = ~np.isnan(numbers)
    if not is_number.all() and (is_word := ~is_number & ~column.is_missing).any():
        distinct = pd.unique(numbers[is_number])
        if is_word.sum() >= is_number.sum() or (len(distinct) <= _MAX_CODED_LEVELS and not (distinct % 1).any()):
            return None
        column.raise_cell_error("word_among_numbers", is_word, categorical=column.name)
    if (is_huge := is_number & ~DataKind.REAL.allows(numbers)).any():
        column.raise_cell_error("not_real", is_huge)
    return numbers if is_number.any() else None


def is_id_column(column: Column) -> bool:
    """Return whether `column` only tells the rows apart. Without a telling name, it takes many rows to be sure."""
    head = replace(column, cells=column.cells.head(10 * _SAMPLE_SIZE))
    row_count, distinct_count = len(head.cells), head.cells.nunique()
    numbers = None
    with suppress(InputError):
        numbers = head.numbers if 2 * np.isnan(head.numbers).sum() < row_count else None
    if column.holds_row_names or _ID_NAME.fullmatch(column.name):
        is_whole = numbers is None or not np.nansum(numbers % 1)
        return is_whole and (distinct_count >= 20 or distinct_count == row_count >= 3)
    if numbers is not None:
        # The first column is called 1 if it has no header.
        is_long = row_count >= (3 if column.name == "1" else 30)
        return is_long and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
    is_personal = _PERSON_NAME.fullmatch(column.name) or head.cells.str.contains("@").all()
    return bool(distinct_count >= max(3 if is_personal else 10, 0.95 * row_count))


def _read_attribute(column: Column, *, is_categorical: bool) -> Attribute:
    if is_categorical or (numbers := _read_numbers(column)) is None:
        return read_categorical(column)
    column.check_sentinels()
    return Attribute(column.name, numbers)


def read_labeled_data(
    label: Column, features: Sequence[Column], categorical_names: Collection[str], weights: Column | None
) -> LabeledData:
    """Return the rows that have a class and a positive frequency. Raise InputError if they are unusable."""
    classes = read_categorical(label, MAX_CLASSES, "label")
    if len(classes.levels) < 2:
        code = "one_class" if classes.levels else "no_class"
        raise InputError(
            code, key="label", name=truncate_text(label.name), value=truncate_text("".join(classes.levels))
        )
    if len(classes.levels) * len(classes.values) > MAX_SCORES:
        raise InputError("too_many_scores", limit=f"{MAX_SCORES:,}")
    frequencies = None if weights is None else to_weights(weights)
    is_used = is_complete = classes.values != MISSING_CODE
    if frequencies is not None:
        is_complete = is_complete & ~np.isnan(frequencies)
        is_used = is_complete & (frequencies > 0)
        if not 0 < frequencies[is_used].sum() <= MAX_COUNT:
            raise InputError("bad_frequency_total", key="weights", limit=f"{MAX_COUNT:.0e}")
    attributes = [_read_attribute(column, is_categorical=column.name in categorical_names) for column in features]
    if len(classes.levels) * sum(len(attribute.levels) for attribute in attributes) > MAX_SCORES:
        raise InputError("too_many_scores", limit=f"{MAX_SCORES:,}")
    return LabeledData(
        label.name,
        classes.levels,
        classes.values[is_used].astype(np.intp),
        tuple(attributes if is_used.all() else (attribute.take_rows(is_used) for attribute in attributes)),
        None if frequencies is None else frequencies[is_used],
        int((~is_complete).sum()),
    )
