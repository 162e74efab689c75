"""The table panel: the ways to bring a table, the choice of its columns, and the account of how it was read."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from explorer.core.errors import InputError, truncate_text
from explorer.data.labels import find_label
from explorer.data.read_options import format_row_ranges
from explorer.data.tables import MAX_FILE_MB, Table
from explorer.i18n.translator import Translator
from explorer.state.error_display import collect_labels
from explorer.state.session import Session
from explorer.stats.observations import DataKind
from explorer.topics.base import ColumnRole, TableRequest
from explorer.topics.shared.tables.link_keys import COPY, FILE, FILE_ID, TABLE_KEYS, build_link_copy
from explorer.uploads.column_choice import list_columns_in_use
from explorer.uploads.dialogs import build_edit_dialog, build_paste_dialog, build_preview_dialog, get_row_status
from explorer.uploads.edits import NO_MISSING_CODE, PREFIX
from explorer.uploads.layers import SUCCESS_KEY
from explorer.uploads.loading import find_link_copy, find_table_file, has_cell_edits
from explorer.uploads.questions import build_error_buttons, build_questions, get_root_error, quote_row
from explorer.uploads.table_state import TableState
from explorer.views.controls import Button, FileInput, Select, Toggle
from explorer.views.elements import Element, Group, Note, Text

_TABLE_ERROR_CODES = frozenset(
    {"bad_cell", "column_empty", "header_reordered", "line_too_long", "no_complete_rows", "sheet_absent"}
    | {"named_file_needed", "edited_file_needed", "other_file", "table_not_in_tab", "table_too_large"}
    | {"workbook_too_large", "workbook_unreadable"}
)
# These ask for input, and report no mistake.
_PROMPT_CODES = frozenset({"file_needed", "named_file_needed", "table_not_in_tab", "success_needed", "column_needed"})
_MAX_SUCCESS_OPTIONS = 20
_MAX_LISTED_COLUMNS = 8
_MAX_LISTED_ROWS = 1000


def is_table_error(error: InputError, request: TableRequest) -> bool:
    """Return whether `error` concerns the table or the choice of its columns, and so is shown by the panel."""
    code, role_keys = get_root_error(error).code, {role.key for role in request.roles}
    return code in _TABLE_ERROR_CODES or code.startswith("file_") or error.key in {*TABLE_KEYS, *role_keys, SUCCESS_KEY}


def _get_role_label(role: ColumnRole, translate: Translator) -> str:
    return translate(f"params.{role.label or role.key}")


def _build_role_select(session: Session, role: ColumnRole, table: Table) -> Select:
    translate, text = session.translate, session.keys.get(role.key, "").strip()
    with suppress(InputError):
        text = table.get_column(role.key, text).name if text else text
    options = {name: truncate_text(name) for name in table.columns}
    if role.is_optional or text not in options:
        options = {"": translate("data.no_column" if role.is_optional else "data.choose")} | options
    return Select(role.key, _get_role_label(role, translate), options, text=text if text in options else "")


def _build_success_select(session: Session, role: ColumnRole, table: Table) -> list[Element]:
    translate, text = session.translate, session.keys.get(SUCCESS_KEY, "").strip()
    names: Sequence[str] = ()
    with suppress(InputError):
        column = table.get_column(role.key, session.keys.get(role.key, "").strip())
        names = replace(column, cells=column.distinct[1].cells.head(_MAX_SUCCESS_OPTIONS)).labels.names
    if (index := find_label(names, text)) is not None:
        text = names[index]
    # A column of nothing but T may be all tails.
    extra_names = [text] if text else ["H"] if [name.lower() for name in names] == ["t"] else []
    options = {"": translate("data.choose")} | {name: truncate_text(name) for name in (*names, *extra_names)}
    return [Select(SUCCESS_KEY, translate("params.success"), options, text=text)]


def _build_column_selects(session: Session, request: TableRequest, table: Table, error_key: str) -> list[Element]:
    selects: list[Element] = []
    for role in request.roles:
        if len(table.columns) > 1 or role.key == error_key:
            selects.append(_build_role_select(session, role, table))
        if role.kind is DataKind.BINARY and (session.keys.get(SUCCESS_KEY) or error_key == SUCCESS_KEY):
            selects += _build_success_select(session, role, table)
    return selects


def _build_error_elements(
    session: Session, request: TableRequest, error: InputError, selects: list[Element]
) -> list[Element]:
    """Return the message of a table error with the buttons that resolve it."""
    translate = session.translate
    labels = {key: translate(f"params.{key}") for key in TABLE_KEYS if translate.has(f"params.{key}")}
    labels |= {role.key: _get_role_label(role, translate) for role in request.roles} | collect_labels(selects)
    role = "likelihood" if error.code in _PROMPT_CODES else "rejected"
    note = Note(translate.describe_error(error, labels), role, name="table-error")
    buttons = build_error_buttons(error, session.keys, translate)
    return [note, Group(buttons, "row")] if buttons else [note]


def _build_table_select(session: Session) -> list[Element]:
    """Return a select among the tab's tables, unless the only one is in use."""
    translate, file_id = session.translate, session.keys.get(FILE_ID.name, "")
    tables = sorted(TableState.from_session(session).list_tables(), key=lambda keys: keys[FILE_ID.name])
    options = {
        keys[FILE_ID.name]: truncate_text(
            keys.get(FILE.name) or f"{translate('data.unnamed')} {keys[FILE_ID.name][:4]}"
        )
        for keys in tables
    }
    if not options.keys() - {file_id}:
        return []
    if file_id not in options:
        options, file_id = {"": translate("data.choose")} | options, ""
    return [Select(f"{PREFIX}choice", translate("data.your_tables"), options, text=file_id)]


def _build_source_controls(session: Session, *, has_table: bool) -> list[Element]:
    translate = session.translate
    too_large = translate("errors.file_too_large", limit=MAX_FILE_MB)
    dialogs = ("paste", "edit", "preview") if has_table else ("paste", "edit")
    labels = {"edit": translate("data.open.edit" if has_table else "data.open.type")}
    return [
        FileInput(f"{PREFIX}upload", translate("data.open.upload"), MAX_FILE_MB * 2**20, too_large),
        Group(
            [Button(labels.get(name) or translate(f"data.open.{name}"), action=PREFIX + name) for name in dialogs],
            "row",
        ),
        *([] if has_table else [Text(translate("data.upload", limit=MAX_FILE_MB), "aside")]),
        *_build_table_select(session),
    ]


def _build_sharing_controls(session: Session, table: Table, column_names: Sequence[str]) -> list[Element]:
    translate, is_shared = session.translate, bool(session.keys.get(COPY.name))
    if not is_shared and not build_link_copy(table, column_names):
        return [Text(translate("data.too_long_to_share"), "aside")]
    names = translate("data.comma").join(map(truncate_text, column_names[:_MAX_LISTED_COLUMNS]))
    names += " …" if len(column_names) > _MAX_LISTED_COLUMNS else ""
    return [
        Toggle(f"{PREFIX}share", translate("data.share"), text="on" if is_shared else ""),
        Text(translate("data.shared", names=names) if is_shared else translate("data.not_shared"), "aside"),
    ]


def build_table_summary(session: Session, table: Table) -> Element:
    """Return the sentence that states the table's header, the rows used and the rows left out."""
    translate, keys, header = session.translate, session.keys, table.options.header
    name = truncate_text(table.name) or translate("data.unnamed")
    if find_link_copy(session):
        name = translate("data.summary.copy", name=name)
    elif has_cell_edits(keys):
        name = translate("data.summary.edited", name=name)
    parts = [
        translate("data.summary.used", name=name, count=f"{len(table.rows):,}"),
        translate("data.summary.header", row=header, cells=quote_row(table, header))
        if header
        else translate("data.summary.no_header"),
    ]
    rows_by_status: dict[str, list[int]] = {}
    for row in table.unused_rows[:_MAX_LISTED_ROWS].tolist():
        rows_by_status.setdefault(get_row_status(table, row), []).append(row)
    groups = [
        translate(
            "data.summary.group", rows=truncate_text(format_row_ranges(rows)), reason=translate(f"data.reason.{status}")
        )
        for status, rows in rows_by_status.items()
    ]
    if groups:
        count, listed = f"{len(table.unused_rows):,}", translate("data.semicolon").join(groups)
        parts.append(translate("data.summary.left_out", count=count, groups=listed))
    else:
        parts.append(translate("data.summary.none_left_out"))
    if codes := [code for code in table.options.missing or () if code != NO_MISSING_CODE]:
        parts.append(translate("data.summary.missing", codes=truncate_text(", ".join(codes))))
    return Text("".join(parts).strip(), "aside", name="table-summary")


def build_table_panel(
    session: Session,
    request: TableRequest,
    table: Table | None,
    error: InputError | None,
    used_columns: Collection[str] | None,
) -> list[Element]:
    """Return the panel's elements and its open dialog. It shows `error` if `is_table_error` is true for it."""
    translate, keys = session.translate, session.keys
    has_table = table is not None or find_table_file(session, keys) is not None
    table_error = error if error and is_table_error(error, request) else None
    column_names = list_columns_in_use(table, request, keys, used_columns) if table else []
    selects = _build_column_selects(session, request, table, table_error.key if table_error else "") if table else []
    messages = _build_error_elements(session, request, table_error, selects) if table_error else []
    if table and not messages:
        messages = build_questions(table, keys, column_names, translate)
    elements = _build_source_controls(session, has_table=has_table)
    match TableState.from_session(session).get_dialog(session.page):
        case "preview" if has_table:
            return [
                *elements,
                build_preview_dialog(
                    session, table, error, column_names, [Group(selects, "grid", style="option-grid"), *messages]
                ),
            ]
        case "edit" if has_table:
            # A table that is being typed starts empty.
            is_empty = table_error is not None and table_error.code == "file_empty"
            notes = [] if is_empty or not table_error else messages[:1]
            return [*elements, *selects, build_edit_dialog(session, table, notes)]
        case "paste":
            elements.append(build_paste_dialog(session))
    sharing = _build_sharing_controls(session, table, column_names) if table and not error else []
    return [*elements, *selects, *messages, *sharing]
