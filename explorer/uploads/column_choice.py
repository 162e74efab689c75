"""The choice of a column for each role: suggested for a new table, and kept when columns are renamed."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.lists import join_entries, split_entries
from explorer.core.query import Changes, Keys
from explorer.data.cells import Column
from explorer.data.tables import Table
from explorer.data.values import to_values
from explorer.stats.observations import DataKind
from explorer.topics.base import ColumnRole, TableRequest
from explorer.topics.shared.tables.link_keys import FILL_DOWN

_SAMPLE_SIZE = 200
_MAX_CANDIDATE_COUNT = 100


def _score_column(role: ColumnRole, column: Column) -> float:
    """Return how well `column` suits `role`: 0 for not at all, and little for row numbers and years."""
    if column.holds_row_names:
        return 0
    sample = replace(column, cells=column.cells.iloc[:: 1 + len(column.cells) // _SAMPLE_SIZE], checks_sentinels=False)
    if role.kind is None and role.key == "column":
        # Documents are long.
        return float(sample.normalized_cells.str.count(r"[^\d.,]").mean())
    if role.kind is None or role.kind is DataKind.CATEGORY:
        # Labels repeat, and are more often words than numbers.
        level_count = len(sample.list_levels())
        if not 1 < level_count < len(sample.cells):
            return 0
        return (2 if sample.normalized_cells.str.contains(r"[^\d.\s]").any() else 1) / level_count
    try:
        values = to_values(sample, role.kind)
    except InputError as error:
        # One stray word does not disqualify a column: the error message will name it.
        with suppress(InputError):
            if error.code != "success_needed" and role.kind.allows(sample.numbers).mean() <= 0.5:
                return 0
        return 0.5
    if np.isnan(values).all():
        return 0
    if len(values) > 2 and (np.diff(values) == np.diff(sample.cells.index)).all():
        return 0.1
    return 0.8 if role.kind is not DataKind.BINARY and DataKind.BINARY.allows(values).all() else 1


def suggest_columns(table: Table, request: TableRequest, keys: Keys) -> Changes:
    """Return a suitable column for each required role that `keys` leave open."""
    choices = {role.key: keys[role.key] for role in request.roles if keys.get(role.key)}
    for role in sorted(request.roles, key=lambda role: role.key):
        if role.is_optional or role.key in choices:
            continue
        columns = [column for name, column in table.columns.items() if name not in choices.values()]
        # Of equally suitable columns, the class is more often the last.
        columns = columns[:: -1 if role.key == "label" else 1][:_MAX_CANDIDATE_COUNT]
        scores = {column.name: _score_column(role, column) for column in columns}
        if scores and (scores[best_name := max(scores, key=scores.__getitem__)] or len(table.columns) == 1):
            choices[role.key] = best_name
    return choices


def clear_absent_columns(table: Table, request: TableRequest, keys: Keys) -> Changes:
    """Return the removal of each role's key that names no column of `table`."""
    return {role.key: None for role in request.roles if role.key in keys and not table.has_column(keys[role.key])}


def rename_columns(old_table: Table, new_table: Table, request: TableRequest, keys: Keys) -> Changes:
    """Return the changes with which `keys` name the same columns of the file after its header has changed."""
    names_by_index = {column.cells.name: name for name, column in new_table.columns.items()}

    def get_new_name(name: str) -> str:
        with suppress(InputError):
            return names_by_index.get(old_table.get_column("", name).cells.name, name) if name else name
        return name

    changes: dict[str, str] = {role.key: get_new_name(keys[role.key]) for role in request.roles if role.key in keys}
    for key in keys.keys() & {*request.column_keys, FILL_DOWN.name}:
        if (names := [get_new_name(name) for name in split_entries(keys[key])]) != split_entries(keys[key]):
            changes[key] = join_entries(names)
    return changes


def list_columns_in_use(
    table: Table, request: TableRequest, keys: Mapping[str, str], used_columns: Collection[str] | None
) -> list[str]:
    """Return, in the table's order, `used_columns` or if that is None the columns that the roles name."""
    if used_columns is None:
        used_columns = set()
        for role in request.roles:
            if (name := keys.get(role.key, "").strip()) or not role.is_optional:
                with suppress(InputError):
                    used_columns.add(table.get_column(role.key, name).name)
    return [name for name in table.columns if name in used_columns]
