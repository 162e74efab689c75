"""A column's cells as the values that a model observes."""

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text, parse_number
from explorer.core.parameters import MAX_COUNT
from explorer.data.cells import DASHES, Column
from explorer.data.labels import MISSING_CODE, find_label
from explorer.stats.observations import DataKind, Observations

# The words for a success and for a failure in each vocabulary. T is tails in the first and true in the second.
_VOCABULARIES = (
    ({"h", "head", "heads", "正", "正面"}, {"t", "tail", "tails", "反", "反面"}),
    ({"t", "true"}, {"f", "false"}),
    ({"y", "yes", "是"}, {"n", "no", "否"}),
    ({"success", "成功"}, {"f", "failure", "失败"}),
    ({"+"}, set(DASHES)),
)
_MEANINGS = [dict.fromkeys(successes, 1.0) | dict.fromkeys(failures, 0.0) for successes, failures in _VOCABULARIES]
OUTCOMES = {word: value for meanings in reversed(_MEANINGS) for word, value in meanings.items() if word not in DASHES}
_MAX_SPELLINGS = 1000


def _parse_named_outcomes(column: Column, success: str) -> Array:
    """Return 1 where the column holds `success` and 0 for its one other value."""
    if len(column.cells) > _MAX_SPELLINGS:
        column.raise_cell_error("third_value", np.cumsum(~column.is_missing) > 2)
    labels, index = column.labels, find_label(column.labels.names, success)
    is_success = column.numbers == parse_number(success)
    if index is not None:
        is_success |= labels.codes == index
    if not is_success.any():
        details = {"key": "success", "value": truncate_text(success)}
        if normalize_text(success).lower() == normalize_text(column.name).lower() and not column.is_typed:
            raise InputError("success_is_header", **details)
        if len(labels.names) > 1:
            raise InputError("success_absent", **details, options=truncate_text(", ".join(labels.names[:6])))
    is_failure = ~is_success & (labels.codes != MISSING_CODE)
    if len(np.unique(failure_codes := labels.codes[is_failure])) > 1:
        column.raise_cell_error("third_value", is_failure & (labels.codes != failure_codes[0]))
    return is_success.astype(float)


def _choose_meanings(words: set[str], *, is_typed: bool) -> dict[str, float]:
    """Return the value of each known word. An initial counts only if all known words are of its vocabulary."""
    known_words = words & (OUTCOMES.keys() | DASHES)
    if words == {"t"} and not is_typed:
        return {}
    if meanings := next((meanings for meanings in _MEANINGS if known_words <= meanings.keys()), None):
        return meanings if "+" in words or not known_words & DASHES else {}
    return {word: value for word, value in OUTCOMES.items() if len(word) > 1 or not word.isascii()}


def _parse_outcomes(column: Column) -> Array:
    """Return the 0 or 1 that each cell conventionally means, and NaN for any other cell."""
    words = set(column.list_levels())
    meanings = _choose_meanings(words, is_typed=column.is_typed)
    values = np.where(np.isnan(column.numbers), column.normalized_cells.map(meanings).to_numpy(float), column.numbers)
    is_unknown = ~DataKind.BINARY.allows(values) & ~column.is_missing
    can_ask = is_unknown.any() and not column.is_typed and len(column.cells) <= _MAX_SPELLINGS
    if can_ask and (len(column.labels.names) == 2 or words == {"t"}):
        options = ", ".join(map(truncate_text, column.labels.names))
        raise InputError("success_needed", key="success", name=truncate_text(column.name), options=options)
    return values


def _check_values(column: Column, values: Array, kind: DataKind) -> Array:
    is_bad = ~kind.allows(values) & ~column.is_missing
    if is_bad.any():
        column.raise_cell_error(f"not_{kind.value}", is_bad)
    return np.where(column.is_missing, np.nan, values) if column.is_missing.any() else values


def to_values(column: Column, kind: DataKind, success: str = "") -> Array:
    """Return one value for each cell, NaN for a missing one. Raise InputError for a value that `kind` disallows."""
    if kind is not DataKind.BINARY:
        column.check_sentinels()
        return _check_values(column, column.numbers, kind)
    codes, distinct = column.distinct
    values = _parse_named_outcomes(distinct, success) if success else _parse_outcomes(distinct)
    return _check_values(distinct, values, kind)[codes]


def to_weights(column: Column) -> Array:
    """Return the frequency of each row, NaN for a missing one. Raise InputError unless they are counts."""
    if column.is_missing.all():
        raise InputError("column_empty", name=truncate_text(column.name))
    return _check_values(column, column.numbers, DataKind.COUNT)


def to_observations(column: Column, kind: DataKind, success: str = "", weights: Column | None = None) -> Observations:
    """Return the values of `column` that are not missing, each counted as often as `weights` says."""
    values = to_values(column, kind, success)
    is_missing = np.isnan(values)
    if not column.is_typed and is_missing.all():
        raise InputError("column_empty", name=truncate_text(column.name))
    if weights is not None:
        return drop_incomplete_rows(Observations(values, to_weights(weights)))
    values = values[~is_missing] if is_missing.any() else values
    return Observations(values, np.ones(len(values)), int(np.count_nonzero(is_missing)))


def drop_incomplete_rows(rows: Observations) -> Observations:
    """Return `rows` without those that have a missing cell, which count as skipped, or a weight of zero."""
    is_missing = np.isnan(rows.values + rows.weights + (0 if rows.x is None else rows.x))
    is_used = ~is_missing & (rows.weights > 0)
    if rows.weights[is_used].sum() > MAX_COUNT:
        raise InputError("too_many_observations", limit=f"{MAX_COUNT:.0e}")
    x = None if rows.x is None else rows.x[is_used]
    return Observations(rows.values[is_used], rows.weights[is_used], int(is_missing.sum()), rows.categories, x)
