"""Changes of a session's table: taking a file, and setting the layers over it."""

from collections.abc import Mapping
from contextlib import suppress

from explorer.core.errors import InputError
from explorer.core.query import Changes, Keys, apply_changes
from explorer.data.read_options import format_row_ranges, match_rows
from explorer.data.tables import File, read_grid, write_edited_file
from explorer.state.session import Session
from explorer.topics.base import TableRequest
from explorer.topics.shared.tables.link_keys import (
    COPY,
    DECIMAL,
    EDIT_ID,
    EXCLUDE_ROWS,
    FILE,
    FILE_ID,
    HEADER,
    INCLUDE_ROWS,
    LAYER_KEYS,
    ROW_KEYS,
    ROWS,
    SEPARATOR,
    SHEET,
    TABLE_KEYS,
    get_decimal_key,
)
from explorer.uploads.column_choice import clear_absent_columns, rename_columns, suggest_columns
from explorer.uploads.loading import (
    find_link_copy,
    find_session_grid,
    find_session_table,
    find_table_file,
    list_table_file_ids,
)
from explorer.uploads.table_state import TableState

SUCCESS_KEY = "success"
MAX_EDITED_CELL_COUNT = 200_000


def change_keys(session: Session, changes: Changes) -> None:
    """Apply `changes` to the session's keys."""
    session.keys = apply_changes(session.keys, changes)


def _choose_columns(session: Session, request: TableRequest) -> None:
    """Keep the chosen columns that the table has, and suggest others for the rest."""
    if table := find_session_table(session):
        change_keys(session, clear_absent_columns(table, request, session.keys))
        change_keys(session, suggest_columns(table, request, session.keys))


def _has_same_columns(request: TableRequest, old_keys: Keys, new_keys: Keys) -> bool:
    return all(old_keys.get(role.key) == new_keys.get(role.key) for role in request.roles)


def _get_settings_id(session: Session, request: TableRequest) -> str:
    columns = [session.keys.get(role.key, "") for role in request.roles if not role.is_optional]
    return "/".join([session.page, session.keys.get(FILE_ID.name, ""), *columns])


def save_settings(session: Session, request: TableRequest) -> None:
    """Save the keys that belong to the current table and columns."""
    state, table_id = TableState.from_session(session), f"{session.page}/{session.keys.get(FILE_ID.name)}"
    state.save_draft(_get_settings_id(session, request), session.keys, {*request.dependent_keys, SUCCESS_KEY})
    state.save_draft(table_id, session.keys, [role.key for role in request.roles])


def _restore_settings(session: Session, request: TableRequest, *, keeps_success: bool) -> None:
    """Replace the keys that depend on the data by those saved for the current table and columns."""
    removed_keys = [*request.dependent_keys] if keeps_success else [*request.dependent_keys, SUCCESS_KEY]
    draft = TableState.from_session(session).get_draft(_get_settings_id(session, request))
    change_keys(session, {**dict.fromkeys(removed_keys), **draft})


def choose_column(session: Session, request: TableRequest, key: str, name: str) -> None:
    """Give the role `key` the column `name`. Each choice of the required columns keeps its own dependent keys."""
    role = next(role for role in request.roles if role.key == key)
    is_replacement = bool(session.keys.get(key)) and not role.is_optional
    save_settings(session, request)
    change_keys(session, {key: name or None})
    if is_replacement:
        _restore_settings(session, request, keeps_success=role is not request.roles[0])


def switch_table(session: Session, request: TableRequest, table_keys: Keys) -> None:
    """Make the table with the file and layer keys `table_keys` the page's, with the settings that it last had here."""
    old_keys = session.keys
    save_settings(session, request)
    change_keys(session, {**dict.fromkeys(TABLE_KEYS), **table_keys, "source": "file"})
    change_keys(session, TableState.from_session(session).get_draft(f"{session.page}/{table_keys[FILE_ID.name]}"))
    _choose_columns(session, request)
    has_same_columns = _has_same_columns(request, old_keys, session.keys)
    # A link written by hand may give settings for a table that is yet to be uploaded.
    if old_keys.keys() & {FILE_ID.name, COPY.name} or not has_same_columns:
        _restore_settings(session, request, keeps_success=has_same_columns)


def take_file(session: Session, request: TableRequest, file: File) -> None:
    """Use an uploaded or pasted file: with the link's layers if the link was waiting for it, else afresh."""
    keys, file_keys = session.keys, {FILE_ID.name: file.fingerprint} | ({FILE.name: file.name} if file.name else {})
    if file.fingerprint in list_table_file_ids(keys):
        if not find_table_file(session, keys):
            change_keys(session, {EDIT_ID.name: None})
        return
    if not keys.keys() & {FILE_ID.name, COPY.name}:
        layers = {key: keys[key] for key in LAYER_KEYS & keys.keys() if key != EDIT_ID.name}
    else:
        tables = TableState.from_session(session).list_tables()
        layers = next((table for table in tables if table[FILE_ID.name] == file.fingerprint), {})
    switch_table(session, request, layers | file_keys)


def store_cells(session: Session, file: File) -> Keys:
    """Store a tidy `file` that exists nowhere else, and return the keys that read each of its rows as it stands."""
    stored_file = write_edited_file(read_grid(file).cells, {})
    session.write_file(stored_file)
    keys = dict.fromkeys((FILE_ID.name, EDIT_ID.name), stored_file.fingerprint) | {HEADER.name: "1", ROWS.name: "2-"}
    return keys | ({FILE.name: file.name} if file.name else {})


def detach_link_copy(session: Session) -> None:
    """Move a table that exists only in the link into the tab, where it can take layers."""
    if file := find_link_copy(session):
        change_keys(session, {**dict.fromkeys({*ROW_KEYS, SHEET.name, SEPARATOR.name}), **store_cells(session, file)})


def _get_grid_id(session: Session, *, has_separator: bool) -> str:
    grid = find_session_grid(session, is_original=True)
    separator = grid.separator if grid and has_separator else ""
    return f"{session.keys.get(FILE_ID.name)}/{grid.sheet if grid else ''}/{separator}/{has_separator}"


def _change_grid(session: Session, changes: Changes) -> None:
    """Change the sheet or the separator. Row numbers belong to one sheet, and cell edits also to one separator."""
    state, scopes = TableState.from_session(session), ((ROW_KEYS, False), ({EDIT_ID.name}, True))
    for names, has_separator in scopes:
        state.save_draft(_get_grid_id(session, has_separator=has_separator), session.keys, names)
    change_keys(session, changes)
    for names, has_separator in scopes:
        draft = state.get_draft(_get_grid_id(session, has_separator=has_separator))
        change_keys(session, {**dict.fromkeys(names), **draft})


def change_layers(session: Session, request: TableRequest, changes: Changes) -> None:
    """Apply `changes` of layer keys, keeping the chosen columns and the settings that still apply."""
    old_table, old_keys = find_session_table(session), session.keys
    if changes.keys() & {SHEET.name, SEPARATOR.name}:
        save_settings(session, request)
        _change_grid(session, changes)
        _choose_columns(session, request)
        new_table = find_session_table(session)
        if old_table and new_table and list(old_table.columns) != list(new_table.columns):
            _restore_settings(session, request, keeps_success=_has_same_columns(request, old_keys, session.keys))
        return
    change_keys(session, changes)
    new_table = find_session_table(session)
    if old_table and new_table:
        change_keys(session, rename_columns(old_table, new_table, request, session.keys))
    elif new_table:
        # The header may have changed while the table had no rows, and so could not be loaded.
        _choose_columns(session, request)


def set_row_use(session: Session, request: TableRequest, row: int, *, is_used: bool) -> None:
    """Record the user's decision to use the row numbered `row`, or to leave it out."""
    if not (grid := find_session_grid(session)):
        return
    numbers, changes = grid.cells.index, {}
    for key, is_listed in ((INCLUDE_ROWS.name, is_used), (EXCLUDE_ROWS.name, not is_used)):
        rows = set()
        with suppress(InputError):
            rows = set(numbers[match_rows(numbers, key, session.keys.get(key, ""))].tolist())
        changes[key] = format_row_ranges(rows | {row} if is_listed else rows - {row}) or None
    change_layers(session, request, changes)


def edit_cells(session: Session, request: TableRequest, edits: Mapping[tuple[int, int], str]) -> None:
    """Change cells, given by row number and column index. The original file is not touched."""
    grid, table = find_session_grid(session), find_session_table(session)
    if not grid:
        return
    height = max(len(grid.cells), *(row for row, _ in edits))
    width = max(grid.cells.shape[1], *(column + 1 for _, column in edits))
    if height * width > MAX_EDITED_CELL_COUNT:
        raise InputError("too_large_to_edit", limit=f"{MAX_EDITED_CELL_COUNT:,}")
    file = write_edited_file(grid.cells, edits)
    session.write_file(file)
    changes: dict[str, str | None] = {EDIT_ID.name: file.fingerprint}
    if table and not table.options.is_edited:
        # Edits can remove the evidence for what was inferred: a total no longer equals the sum.
        totals = [row for row in table.unused_rows.tolist() if table.structure.left_out.get(row) == "total"]
        excluded_rows = ",".join(filter(None, (table.options.exclude_rows, format_row_ranges(totals))))
        changes |= {HEADER.name: str(table.options.header), EXCLUDE_ROWS.name: excluded_rows or None}
        if grid.separator != ",":
            changes[DECIMAL.name] = get_decimal_key(table)
    change_layers(session, request, changes)
