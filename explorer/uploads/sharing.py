"""Copies of a table that leave the tab. They hold only the columns that the result uses."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from explorer.core.errors import InputError
from explorer.core.query import Keys, Query, apply_changes
from explorer.data.exports import to_csv
from explorer.data.tables import File, Table
from explorer.state.session import Session
from explorer.topics.base import TableRequest, Topic
from explorer.topics.report import parse_link
from explorer.topics.shared.tables.link_keys import (
    COPY,
    DECIMAL,
    EDIT_ID,
    FILE_ID,
    FILL_DOWN,
    HEADER,
    ROW_KEYS,
    ROWS,
    SEPARATOR,
    SHEET,
    build_link_copy,
    get_decimal_key,
)
from explorer.uploads.column_choice import list_columns_in_use
from explorer.uploads.loading import find_session_table, find_table_file, load_session_table

# Returns `Topic.list_used_columns` for some keys, or raises InputError if they are invalid.
type ColumnLister = Callable[[Keys], Collection[str] | None]


@dataclass(frozen=True)
class TableCopy:
    """A file with the used columns and rows, and all the keys of a page, rewritten to open that file."""

    file: File
    keys: Keys
    column_names: Sequence[str]
    row_count: int


def refresh_link_copy(session: Session, request: TableRequest, list_used_columns: ColumnLister) -> None:
    """Make the link's copy equal to the columns now in use, or remove it if they are too long.

    While the keys are invalid, the copy stays as it was, so that a column chosen by mistake does not enter the link.
    """
    keys = apply_changes(session.keys, {COPY.name: None})
    try:
        used_columns = list_used_columns(keys)
    except InputError:
        return
    if table := find_session_table(session):
        session.keys = keys | build_link_copy(table, list_columns_in_use(table, request, keys, used_columns))


def _find_used_table(session: Session, topic: Topic[Any, Any]) -> tuple[Table, list[str], Keys] | None:
    """Return the tab's table that the page uses, its used columns, and the page's keys with defaults written out."""
    request, query = topic.request_table(session.keys), Query(session.keys)
    if not request or not find_table_file(session, session.keys):
        return None
    try:
        table = load_session_table(session, query)
        used_columns = topic.list_used_columns(parse_link(topic, query, table))
    except InputError:
        return None
    keys = query.used_keys
    return (table, list_columns_in_use(table, request, keys, used_columns), keys) if table else None


def describe_used_table(session: Session, topic: Topic[Any, Any]) -> tuple[str, Sequence[str], int] | None:
    """Return the name, used columns and row count of the tab's table that the page uses, or None."""
    if not (found := _find_used_table(session, topic)):
        return None
    table, names, _ = found
    return table.name or session.translate("data.unnamed"), names, len(table.rows)


def copy_used_table(session: Session, topic: Topic[Any, Any]) -> TableCopy | None:
    """Return a copy of the tab's table that gives the page's result, or None if the page uses none."""
    if not (found := _find_used_table(session, topic)):
        return None
    table, names, keys = found
    rows = zip(*(table.columns[name].cells.tolist() for name in names), strict=True)
    file = File(table.name, to_csv(names, rows).replace(b"\r\n", b"\n"))
    changes: dict[str, str | None] = dict.fromkeys({*ROW_KEYS, COPY.name, SHEET.name, SEPARATOR.name, FILL_DOWN.name})
    changes |= dict.fromkeys((FILE_ID.name, EDIT_ID.name), file.fingerprint)
    changes |= {HEADER.name: "1", ROWS.name: "2-", DECIMAL.name: get_decimal_key(table)}
    return TableCopy(file, apply_changes(keys, changes), names, len(table.rows))
