"""The handlers of the table panel's actions and controls, whose names start with "table:"."""

import re

from explorer.core.errors import InputError
from explorer.core.lists import join_entries, split_entries
from explorer.data.tables import File, write_tidy_file
from explorer.state.session import Session
from explorer.topics.base import TableRequest
from explorer.topics.shared.tables.link_keys import (
    COPY,
    EDIT_ID,
    FILE,
    FILE_ID,
    FILL_DOWN,
    LAYER_KEYS,
    MISSING,
    NOT_MISSING,
    ROWS,
    TABLE_KEYS,
)
from explorer.uploads.column_choice import suggest_columns
from explorer.uploads.layers import (
    SUCCESS_KEY,
    change_keys,
    change_layers,
    choose_column,
    detach_link_copy,
    edit_cells,
    save_settings,
    set_row_use,
    store_cells,
    switch_table,
    take_file,
)
from explorer.uploads.loading import find_session_grid, find_session_table, find_table_file
from explorer.uploads.sharing import ColumnLister, refresh_link_copy
from explorer.uploads.table_state import TableState
from explorer.views.controls import Edit

PREFIX = "table:"
PASTE_FIELD = "table:text"
MAX_PASTE_LENGTH = 2_000_000
EDITOR_ROW_COUNT = 50
# The value of `missing` that declares that the table has no missing-value code.
NO_MISSING_CODE = "none"
_INDEX = re.compile(r"[0-9]{1,7}")


def adopt_table(session: Session, file: File) -> None:
    """Make the tidy `file` the page's table, keeping the page's other keys, and open it in the editor."""
    change_keys(session, {**dict.fromkeys(TABLE_KEYS), **store_cells(session, file), "source": "file"})
    state = TableState.from_session(session)
    state.set_dialog(session.page, "edit")
    state.scroll_editor(1)


def attach_table(session: Session, request: TableRequest, list_used_columns: ColumnLister) -> None:
    """Give a page without a table the tab's latest, suggest its missing columns, and refresh the link's copy."""
    state = TableState.from_session(session)
    if not any(session.keys.get(key.name) for key in (FILE, FILE_ID, COPY)) and state.list_tables():
        change_keys(session, {**state.list_tables()[0], "source": "file"})
    if table := find_session_table(session):
        change_keys(session, suggest_columns(table, request, session.keys))
    if session.keys.get(FILE_ID.name) and find_table_file(session, session.keys):
        state.record_table(session.keys)
        save_settings(session, request)
        if COPY.name in session.keys:
            refresh_link_copy(session, request, list_used_columns)


def _start_empty_table(session: Session, request: TableRequest) -> None:
    """Make a table that has only a header, with a column for each required role, and one for an attribute if needed."""
    translate = session.translate
    roles = [role for role in request.roles if not role.is_optional]
    names = [translate("data.new_column", number=number) for number in range(1, len(roles) + 1)]
    if request.column_keys:
        names.append(translate("data.new_column", number=len(names) + 1))
    keys = store_cells(session, write_tidy_file("", dict.fromkeys(names or ["x"], ())))
    switch_table(session, request, {key: text for key, text in keys.items() if key != ROWS.name})
    change_keys(session, {role.key: name for role, name in zip(roles[::-1], names[::-1], strict=False)})


def _open_dialog(session: Session, request: TableRequest, dialog: str, row: int) -> None:
    state = TableState.from_session(session)
    if dialog == "edit":
        has_table = session.keys.get(COPY.name) or find_table_file(session, session.keys)
        if not has_table:
            _start_empty_table(session, request)
        state.scroll_editor(1 + (row - 1) // EDITOR_ROW_COUNT * EDITOR_ROW_COUNT)
    state.set_dialog(session.page, dialog)


def _store_pasted_text(session: Session, edit: Edit) -> File | None:
    """Keep the text of the paste box in the tab, so that closing the dialog or reloading does not lose it."""
    if PASTE_FIELD not in edit.fields:
        return None
    file = File("", edit.fields[PASTE_FIELD].encode(errors="replace"))
    if file.content.strip():
        session.write_file(file)
    TableState.from_session(session).set_paste_id(file.fingerprint if file.content.strip() else "")
    return file if file.content.strip() else None


def _append_entry(session: Session, request: TableRequest, key: str, entry: str) -> None:
    entries = [other for other in split_entries(session.keys.get(key, "")) if other not in ("", NO_MISSING_CODE)]
    change_layers(session, request, {key: join_entries([*entries, entry])})


def _apply_layer_action(session: Session, request: TableRequest, verb: str, argument: str) -> None:
    if verb in ("include", "exclude") and _INDEX.fullmatch(argument):
        detach_link_copy(session)
        set_row_use(session, request, int(argument), is_used=verb == "include")
    elif verb in (MISSING.name, NOT_MISSING.name, FILL_DOWN.name):
        _append_entry(session, request, verb, argument)
    elif verb == "undo-edits":
        change_layers(session, request, {EDIT_ID.name: None})
    elif verb == "add-column":
        detach_link_copy(session)
        if grid := find_session_grid(session):
            table, index = find_session_table(session), grid.cells.shape[1]
            row = (table.options.header if table else None) or 1
            edit_cells(session, request, {(row, index): session.translate("data.new_column", number=index + 1)})


def _apply_action(session: Session, request: TableRequest, edit: Edit) -> None:
    state, pasted_file = TableState.from_session(session), _store_pasted_text(session, edit)
    verb, _, argument = edit.action.removeprefix(PREFIX).partition(":")
    if verb in ("paste", "edit", "preview"):
        _open_dialog(session, request, verb, max(int(argument), 1) if _INDEX.fullmatch(argument) else 1)
    elif verb == "close":
        state.set_dialog(session.page, "")
    elif verb == "upload":
        if file := session.read_file(edit.file_id):
            take_file(session, request, file)
    elif verb == "use-text":
        if pasted_file is None:
            raise InputError("file_empty", key=PASTE_FIELD)
        if len(edit.fields[PASTE_FIELD]) > MAX_PASTE_LENGTH:
            raise InputError("too_long", key=PASTE_FIELD, limit=f"{MAX_PASTE_LENGTH:,}")
        take_file(session, request, pasted_file)
        state.set_dialog(session.page, "preview")
    else:
        _apply_layer_action(session, request, verb, argument)


def _set_sharing(session: Session, *, is_shared: bool) -> None:
    """Remove the link's copy, or add an empty key that `attach_table` fills with the columns that the result uses."""
    detach_link_copy(session)
    change_keys(session, {COPY.name: "" if is_shared else None})


def _apply_control_changes(session: Session, request: TableRequest, texts: dict[str, str]) -> None:
    """Apply the new `texts` of the panel's controls, by their keys without the prefix."""
    state, cell_edits = TableState.from_session(session), {}
    for key, text in texts.items():
        match key.split(":"):
            case ["cells", first_row, row, column] if all(map(_INDEX.fullmatch, (first_row, row, column))):
                cell_edits[max(int(first_row), 1) + int(row), int(column)] = text
            case ["editor_rows"] if _INDEX.fullmatch(text):
                state.scroll_editor(max(int(text), 1))
            case ["share"]:
                _set_sharing(session, is_shared=bool(text))
            case ["choice"]:
                for table_keys in state.list_tables():
                    if table_keys[FILE_ID.name] == text:
                        switch_table(session, request, table_keys)
            case [layer_key] if layer_key in LAYER_KEYS:
                change_layers(session, request, {layer_key: text.strip() or None})
    if cell_edits:
        detach_link_copy(session)
        edit_cells(session, request, cell_edits)


def apply_table_edit(session: Session, request: TableRequest, edit: Edit) -> bool:
    """Apply `edit` to the session's keys, state and files if it is the table panel's; else return False."""
    role_keys = {role.key for role in request.roles}
    own_keys = [key for key in edit.changes if key.startswith(PREFIX) or key in role_keys or key == SUCCESS_KEY]
    if not edit.action.startswith(PREFIX) and (not own_keys or len(own_keys) < len(edit.changes)):
        return False
    for key in own_keys:
        if key in role_keys:
            choose_column(session, request, key, edit.changes[key] or "")
        elif key == SUCCESS_KEY:
            change_keys(session, {key: edit.changes[key] or None})
    texts = {key.removeprefix(PREFIX): edit.changes[key] or "" for key in own_keys if key.startswith(PREFIX)}
    _apply_control_changes(session, request, texts)
    if edit.action.startswith(PREFIX):
        _apply_action(session, request, edit)
    return True
