"""Loading of the table that a session's keys name."""

from collections.abc import Mapping
from contextlib import suppress

from explorer.core.errors import InputError
from explorer.core.query import Query
from explorer.data.tables import File, Grid, Table, read_grid
from explorer.state.session import Session
from explorer.topics.shared.tables.link_keys import (
    COPY,
    EDIT_ID,
    FILE,
    FILE_ID,
    SEPARATOR,
    SHEET,
    load_table,
    read_options,
    selects_table,
)


def list_table_file_ids(keys: Mapping[str, str]) -> list[str]:
    """Return the fingerprints of the files that `keys` name: the original, and the copy with edited cells."""
    return list(dict.fromkeys(filter(None, (keys.get(FILE_ID.name), keys.get(EDIT_ID.name)))))


def find_table_file(session: Session, keys: Mapping[str, str]) -> File | None:
    """Return the file whose cells `keys` refer to, if the browser has it."""
    file_ids = list_table_file_ids(keys)
    return session.read_file(file_ids[-1]) if file_ids else None


def find_link_copy(session: Session) -> File | None:
    """Return the link's copy of the table as a file, if the browser has no file of that table."""
    keys = session.keys
    if not keys.get(COPY.name) or find_table_file(session, keys):
        return None
    return File(keys.get(FILE.name, ""), keys[COPY.name].encode(errors="replace"), is_tidy=True)


def has_cell_edits(keys: Mapping[str, str]) -> bool:
    """Return whether `keys` name an edited copy that differs from the original file."""
    return keys.get(EDIT_ID.name, "") not in ("", keys.get(FILE_ID.name))


def load_session_table(session: Session, query: Query) -> Table | None:
    """Return the browser's file with the link's layers, else the link's own copy, else None."""
    if not selects_table(query):
        return None
    file = find_table_file(session, query.keys)
    is_named = query.has(FILE.name) and not query.has(EDIT_ID.name)
    if file is None and list_table_file_ids(query.keys) and not (query.has(COPY.name) or is_named):
        raise InputError("table_not_in_tab")
    return load_table(query, file, query.get_text(FILE.name))


def find_session_table(session: Session) -> Table | None:
    """Return the table of the session's current keys, or None if there is none or it cannot be read."""
    with suppress(InputError):
        return load_session_table(session, Query(session.keys))
    return None


def find_session_grid(session: Session, *, is_original: bool = False) -> Grid | None:
    """Return every cell of the session's file, with its edits unless `is_original`; None if it cannot be read."""
    keys = session.keys
    is_edited = bool(keys.get(EDIT_ID.name)) and not is_original
    file = find_table_file(session, keys if is_edited else {FILE_ID.name: keys.get(FILE_ID.name, "")})
    with suppress(InputError):
        if file:
            query = Query({key: keys.get(key, "") for key in (SHEET.name, SEPARATOR.name)})
            return read_grid(file, read_options(query, is_edited=is_edited))
        if not is_original and (copy := find_link_copy(session)):
            return read_grid(copy)
    return None
