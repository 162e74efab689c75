"""The dialogs in which a table is pasted, previewed and corrected, or edited."""

from collections.abc import Mapping, Sequence
from typing import cast

from explorer.core.errors import InputError, truncate_text
from explorer.data.read_options import DECIMAL_MARKS
from explorer.data.separators import SEPARATORS
from explorer.data.tables import Grid, Table, write_edited_file
from explorer.i18n.translator import Translator
from explorer.state.session import Session
from explorer.topics.shared.tables.link_keys import (
    DECIMAL,
    EDIT_ID,
    EXCLUDE_ROWS,
    FILE_ID,
    FILL_DOWN,
    HEADER,
    INCLUDE_ROWS,
    LETTER_CASE,
    MISSING,
    NOT_MISSING,
    ROWS,
    SEPARATOR,
    SHEET,
    get_decimal_key,
)
from explorer.uploads.edits import EDITOR_ROW_COUNT, MAX_PASTE_LENGTH, PASTE_FIELD, PREFIX
from explorer.uploads.layers import MAX_EDITED_CELL_COUNT
from explorer.uploads.loading import find_session_grid, find_table_file, has_cell_edits
from explorer.uploads.questions import get_root_error
from explorer.uploads.table_state import TableState
from explorer.views.controls import Button, CellGrid, Select, TextBox
from explorer.views.elements import DataTable, Dialog, Download, Element, Group, Note, Text

_CLOSE_ACTION = f"{PREFIX}close"
_HEAD_ROW_COUNT, _TAIL_ROW_COUNT, _MAX_UNUSED_ROW_COUNT = 8, 3, 40
_MAX_COLUMN_COUNT = 40
_MAX_RESTORE_BUTTONS = 6
_MAX_HEADER_OPTIONS = 100


def _build_dialog(name: str, children: Sequence[Element], translate: Translator) -> Dialog:
    return Dialog(translate(f"data.title.{name}"), children, _CLOSE_ACTION, name=f"table-{name}")


def _build_done_button(translate: Translator) -> Button:
    return Button(translate("data.done"), action=_CLOSE_ACTION, kind="primary")


def build_paste_dialog(session: Session) -> Dialog:
    """Return the dialog with the paste box, which holds the text that was last in it."""
    translate, paste_id = session.translate, TableState.from_session(session).paste_id
    file = session.read_file(paste_id) if paste_id else None
    box = TextBox(
        PASTE_FIELD,
        translate("data.paste_here"),
        line_count=10,
        # The browser cuts text silently at this many UTF-16 units. What remains must still be refused as too long.
        max_length=2 * (MAX_PASTE_LENGTH + 1),
        is_field=True,
        text=file.content.decode(errors="replace") if file else "",
    )
    button = Button(translate("data.use"), action=f"{PREFIX}use-text", kind="primary")
    return _build_dialog("paste", [box, Group([button], "row")], translate)


def _build_option_select(session: Session, key: str, options: Mapping[str, str], inferred: str | None) -> Select:
    """Return a select whose first option, "automatic", states what was inferred."""
    translate, text = session.translate, session.keys.get(key, "")
    is_shown = not text and inferred in options
    automatic = translate("data.inferred", value=options[str(inferred)]) if is_shown else translate("data.automatic")
    return Select(PREFIX + key, translate(f"params.{key}"), {"": automatic, **options}, text=text)


def _build_option_controls(session: Session, table: Table | None, error: InputError | None) -> list[Element]:
    translate, keys, controls = session.translate, session.keys, list[Element]()
    if keys.get(FILE_ID.name) != keys.get(EDIT_ID.name):
        original = find_session_grid(session, is_original=True)
        sheets = original.sheets if original else cast(Sequence[str], error.details.get("sheets", ()) if error else ())
        if sheets:
            options = {name: name for name in sheets}
            controls.append(_build_option_select(session, SHEET.name, options, original.sheet if original else None))
        else:
            options = {name: translate(f"data.separator.{name}") for name in SEPARATORS}
            inferred = next(
                (name for name, mark in SEPARATORS.items() if original and mark == original.separator), None
            )
            controls.append(_build_option_select(session, SEPARATOR.name, options, inferred))
    marks = {name: translate(f"data.decimal.{name}") for name in DECIMAL_MARKS}
    controls.append(_build_option_select(session, DECIMAL.name, marks, get_decimal_key(table) if table else None))
    rows = table.grid.index[:_MAX_HEADER_OPTIONS].tolist() if table else range(1, 31)
    headers = {"0": translate("data.no_header")} | {str(row): translate("data.row_number", row=row) for row in rows}
    controls.append(_build_option_select(session, HEADER.name, headers, str(table.options.header) if table else None))
    cases = {name: translate(f"data.letter_case.{name}") for name in LETTER_CASE.options}
    controls.append(_build_option_select(session, LETTER_CASE.name, cases, None))
    text_keys = [MISSING.name, EXCLUDE_ROWS.name]
    text_keys += [key.name for key in (INCLUDE_ROWS, ROWS, NOT_MISSING, FILL_DOWN) if key.name in keys]
    return controls + [
        TextBox(PREFIX + key, translate(f"params.{key}"), translate(f"params.{key}_hint"), text=keys.get(key, ""))
        for key in text_keys
    ]


def get_row_status(table: Table, row: int) -> str:
    """Return the key, under `data.status`, of the way in which the row numbered `row` was read."""
    if row == table.options.header:
        return "header"
    return "used" if row in table.rows else table.structure.left_out.get(row, "chosen")


def _build_preview_table(
    table: Table, column_names: Sequence[str], error_row: object, translate: Translator
) -> DataTable:
    """Return the table's first and last rows, the rows that are left out, and the row that an error names."""
    grid = table.grid
    numbers = [
        *table.rows[:_HEAD_ROW_COUNT],
        *table.rows[-_TAIL_ROW_COUNT:],
        *table.unused_rows[:_MAX_UNUSED_ROW_COUNT],
    ]
    numbers += [number for number in (table.options.header, error_row) if number in grid.index]
    shown = grid.loc[sorted(set(numbers))].iloc[:, :_MAX_COLUMN_COUNT]
    rows, styles, previous_index = [], [], -1
    for number, cells in zip(shown.index, shown.to_numpy(object, na_value="").tolist(), strict=True):
        if (index := grid.index.get_loc(number)) > previous_index + 1:
            rows.append(["⋮", *[""] * (len(cells) + 1)])
            styles.append("gap")
        status, previous_index = get_row_status(table, number), index
        rows.append([str(number), translate(f"data.status.{status}"), *map(truncate_text, cells)])
        styles.append("refused" if number == error_row else status if status in ("header", "used") else "unused")
    titles = {
        column.cells.name: ("✓ " if name in column_names else "") + truncate_text(name)
        for name, column in table.columns.items()
    }
    header = [translate("data.row"), translate("data.read_as"), *(titles.get(index, "") for index in shown.columns)]
    return DataTable(header, rows, row_styles=styles)


def build_preview_dialog(
    session: Session,
    table: Table | None,
    error: InputError | None,
    column_names: Sequence[str],
    column_elements: Sequence[Element],
) -> Dialog:
    """Return the dialog that shows how the table was read. `column_elements` are the column selects and messages."""
    translate, children = session.translate, list[Element]()
    has_file = find_table_file(session, session.keys) is not None
    if has_file:
        children.append(Group(_build_option_controls(session, table, error), "grid", style="option-grid"))
    children += column_elements
    if table:
        error_row = get_root_error(error).details.get("row") if error else None
        children.append(_build_preview_table(table, column_names, error_row, translate))
    rows = table.unused_rows[table.unused_rows > table.options.header].tolist() if table else []
    buttons = [
        Button(translate("data.use_row", row=row), action=f"{PREFIX}include:{row}")
        for row in rows[:_MAX_RESTORE_BUTTONS]
    ]
    return _build_dialog("preview", [*children, Group([_build_done_button(translate), *buttons], "row")], translate)


def _name_column(index: int) -> str:
    """Return a spreadsheet's letters for the column `index`."""
    return (_name_column(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _build_cell_grid(session: Session, grid: Grid, table: Table | None) -> list[Element]:
    """Return one page of the editor. The grid's key holds its first row, so a late edit still finds its cell."""
    translate, row_count = session.translate, len(grid.cells)
    starts = range(1, row_count + 1, EDITOR_ROW_COUNT)
    first_row = starts[
        min((TableState.from_session(session).first_editor_row - 1) // EDITOR_ROW_COUNT, len(starts) - 1)
    ]
    # The last page extends to twice the usual length, so that rows added to it stay in view.
    is_last_page = row_count < first_row + 2 * EDITOR_ROW_COUNT
    cells = grid.cells.loc[first_row : None if is_last_page else first_row + EDITOR_ROW_COUNT - 1]
    cells = cells.iloc[:, :_MAX_COLUMN_COUNT]
    labels = [f"{row} ✕" if table and row in table.unused_rows else str(row) for row in cells.index.tolist()]
    elements: list[Element] = [
        CellGrid(
            f"{PREFIX}cells:{first_row}",
            translate("data.how_to_edit"),
            [_name_column(index) for index in cells.columns],
            cells.to_numpy(object, na_value="").tolist(),
            labels,
            can_grow=is_last_page,
        )
    ]
    if len(starts) > 1:
        options = {str(start): f"{start}–{min(start + EDITOR_ROW_COUNT - 1, row_count)}" for start in starts}
        elements.insert(0, Select(f"{PREFIX}editor_rows", translate("data.editor_rows"), options, text=str(first_row)))
    return elements


def build_edit_dialog(session: Session, table: Table | None, messages: Sequence[Element]) -> Dialog:
    """Return the cell editor. Each edit takes effect at once, as a layer over the original file."""
    translate, keys, grid = session.translate, session.keys, find_session_grid(session)
    buttons: list[Element] = [_build_done_button(translate)]
    if grid is None or grid.cells.size > MAX_EDITED_CELL_COUNT:
        if grid is not None:
            messages = [Note(translate("errors.too_large_to_edit", limit=f"{MAX_EDITED_CELL_COUNT:,}"), "rejected")]
        return _build_dialog("edit", [*messages, Group(buttons, "row")], translate)
    if grid.cells.shape[1] < _MAX_COLUMN_COUNT:
        buttons.append(Button(translate("data.add_column"), action=f"{PREFIX}add-column"))
    if has_cell_edits(keys) and session.read_file(keys.get(FILE_ID.name, "")):
        buttons.append(Button(translate("data.undo_edits"), action=f"{PREFIX}undo-edits"))
    edited_file = find_table_file(session, keys) if keys.get(EDIT_ID.name) else None

    def write_table() -> list[bytes]:
        return [(edited_file or write_edited_file(grid.cells, {})).content]

    buttons.append(Download(translate("data.save.table"), "table.csv", "text/csv", write_table, name="save-table"))
    children = [*_build_cell_grid(session, grid, table), Text(translate("data.edit_note"), "aside"), *messages]
    return _build_dialog("edit", [*children, Group(buttons, "row")], translate)
