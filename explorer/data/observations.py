"""Categories, pairs and groups of observations, from typed text or from a table's columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy import pandas as pd

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.data.cells import Column
from explorer.data.labels import MISSING_CODE, find_label
from explorer.data.typed import read_typed
from explorer.data.values import drop_incomplete_rows, to_values, to_weights
from explorer.stats.observations import DataKind, Observations

MAX_CATEGORIES = 200
# A category may have several spellings. Past this many cells, the column is refused before they are merged.
_MAX_SPELLINGS = 20 * MAX_CATEGORIES
_SEPARATORS = ",;，；、\n"


def _split_names(text: str) -> list[str]:
    """Split a list of names. A name in double quotes may hold separators; any name may hold spaces between those."""
    separators = _SEPARATORS if re.search(f"[{_SEPARATORS}]", text) else r"\s"
    entries = re.findall(rf' ?"((?:[^"]|"")*+)" *(?=[{separators}]|$)|([^{separators}]+)', text)
    return [name for quoted, bare in entries if (name := (quoted.replace('""', '"') or bare).strip())]


def join_names(names: Sequence[str]) -> str:
    """Return the typed text that lists `names`."""
    special_characters = f'[{_SEPARATORS}"]' if len(names) > 1 else rf'[{_SEPARATORS}"\s]'
    return ",".join(
        '"' + name.replace('"', '""') + '"' if re.search(special_characters, name) else name for name in names
    )


def _encode_categories(column: Column, extra_names: str = "") -> tuple[Array, tuple[str, ...]]:
    """Return each row's category index, NaN if missing, and the names, followed by any unseen `extra_names`."""
    if len(column.distinct[1].cells) > _MAX_SPELLINGS or len(column.labels.names) > MAX_CATEGORIES:
        raise InputError("too_many_kinds", name=truncate_text(column.name), limit=MAX_CATEGORIES)
    codes, names = column.labels.codes, list(column.labels.names)
    for name in _split_names(extra_names)[:MAX_CATEGORIES]:
        if find_label(names, name) is None:
            names.append(name)
    return np.where(codes == MISSING_CODE, np.nan, codes), tuple(names)


def _read_weights(column: Column, weights: Column | None) -> Array:
    return np.ones(len(column.cells)) if weights is None else to_weights(weights)


def read_categories(column: Column, extra_names: str, weights: Column | None = None) -> Observations:
    """Return the categories in `column`. `extra_names` lists categories that exist even if no row has them."""
    values, names = _encode_categories(column, extra_names)
    if len(names) < 2:
        raise InputError("too_few_categories", name=truncate_text(column.name))
    return drop_incomplete_rows(Observations(values, _read_weights(column, weights), categories=names))


def parse_typed_categories(key: str, text: str, extra_names: str) -> Observations:
    """Return the categories listed in `text`, the value of the link key `key`."""
    names = _split_names(text)
    return read_categories(Column(key, pd.Series(names, np.arange(len(names)) + 1, "str"), is_typed=True), extra_names)


def read_pairs(
    column: Column, predictor: Column, weights: Column | None, kind: DataKind = DataKind.REAL, success: str = ""
) -> Observations:
    """Return the rows that have a value in both `column` and `predictor`."""
    values, x = to_values(column, kind, success), to_values(predictor, DataKind.REAL)
    return drop_incomplete_rows(Observations(values, _read_weights(column, weights), x=x))


def parse_typed_pairs(key: str, text: str, x_key: str, x_text: str) -> Observations:
    """Return the pairs in two typed lists of equal length."""
    y, x = read_typed(key, text, DataKind.REAL), read_typed(x_key, x_text, DataKind.REAL)
    if x.n != y.n or x.skipped or y.skipped:
        raise InputError("unpaired", key=key, count=int(y.n), other=x_key, other_count=int(x.n))
    return Observations(y.values, y.weights, x=x.values)


def read_group_observations(
    column: Column, group: Column, kind: DataKind, success: str, weights: Column | None
) -> dict[str, Observations]:
    """Return the observations of each of the two values of `group`. The first counts ungrouped rows as skipped."""
    codes, names = _encode_categories(group)
    if len(names) != 2:
        options = truncate_text(", ".join(names[:6]))
        raise InputError("not_two_groups", key="group", name=truncate_text(group.name), options=options)
    values, counts = to_values(column, kind, success), _read_weights(column, weights)
    first, second = (
        drop_incomplete_rows(Observations(values[codes == code], counts[codes == code])) for code in (0, 1)
    )
    return {names[0]: replace(first, skipped=first.skipped + int(np.isnan(codes).sum())), names[1]: second}
