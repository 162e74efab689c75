"""The link keys that name a file, hold its layers, and carry a copy of it."""

from collections.abc import Collection
from urllib.parse import quote_plus

from explorer.core.errors import InputError, truncate_text
from explorer.core.lists import split_entries
from explorer.core.parameters import Choice, Text, define_count
from explorer.core.query import MAX_LINK_LENGTH, Keys, Query
from explorer.data.cells import AMBIGUOUS_NUMBER_PATTERN
from explorer.data.grid import MAX_ROWS
from explorer.data.read_options import DECIMAL_MARKS, ReadOptions
from explorer.data.separators import SEPARATORS
from explorer.data.tables import File, Table, read_file, write_tidy_file

FILE, FILE_ID, COPY = Text("file"), Text("file_id"), Text("table", max_length=MAX_LINK_LENGTH)
# The fingerprint of the file that holds the grid with the user's edited cells.
EDIT_ID = Text("edit_id")
SHEET, MISSING, NOT_MISSING, FILL_DOWN = Text("sheet"), Text("missing"), Text("not_missing"), Text("fill_down")
ROWS, EXCLUDE_ROWS, INCLUDE_ROWS = (Text(key, max_length=5000) for key in ("rows", "exclude_rows", "include_rows"))
HEADER = define_count("header", 0, (0, 10), high=MAX_ROWS)
SEPARATOR, DECIMAL = Choice("separator", tuple(SEPARATORS)), Choice("decimal", tuple(DECIMAL_MARKS))
LETTER_CASE = Choice("letter_case", ("ignored", "distinct"))

# The keys that refer to the row numbers of one sheet.
ROW_KEYS = frozenset(parameter.name for parameter in (HEADER, ROWS, EXCLUDE_ROWS, INCLUDE_ROWS))
LAYER_KEYS = ROW_KEYS | {
    parameter.name for parameter in (SHEET, SEPARATOR, DECIMAL, MISSING, NOT_MISSING, FILL_DOWN, LETTER_CASE, EDIT_ID)
}
TABLE_KEYS = LAYER_KEYS | {FILE.name, FILE_ID.name, COPY.name}
# In URL-encoded characters. Reverse proxies often limit a whole request line to 8000.
MAX_COPY_LENGTH = 4000


def read_options(query: Query, *, is_edited: bool = False) -> ReadOptions:
    """Read the layer keys. Inferred options are not recorded, so a link holds only the user's corrections."""
    return ReadOptions(
        sheet=query.read(SHEET),
        separator=SEPARATORS[query.read(SEPARATOR)] if query.has(SEPARATOR.name) else "",
        decimal=DECIMAL_MARKS[query.read(DECIMAL)] if query.has(DECIMAL.name) else "",
        header=int(query.read(HEADER)) if query.has(HEADER.name) else None,
        rows=query.read(ROWS),
        exclude_rows=query.read(EXCLUDE_ROWS),
        include_rows=query.read(INCLUDE_ROWS),
        missing=tuple(filter(None, split_entries(query.read(MISSING)))) if query.has(MISSING.name) else None,
        not_missing=tuple(filter(None, split_entries(query.read(NOT_MISSING)))),
        fill_down=tuple(split_entries(query.read(FILL_DOWN))),
        is_case_sensitive=query.read(LETTER_CASE) == "distinct" if query.has(LETTER_CASE.name) else None,
        is_edited=is_edited,
    )


def selects_table(query: Query) -> bool:
    """Return whether the link's `source` is absent or "file"."""
    return query.get_text("source").strip().lower() in ("", "file")


def load_table(query: Query, file: File | None, name: str | None = None) -> Table | None:
    """Return `file` read with the link's layers, or without a file the link's own copy, or None.

    Raise InputError if the link was made with another file. `name` replaces the file's own name.
    """
    if file is None and not (query.has(COPY.name) and selects_table(query)):
        return None
    link_name, file_id, edit_id, copy = (query.read(parameter) for parameter in (FILE, FILE_ID, EDIT_ID, COPY))
    if file is None:
        return read_file(File(link_name, copy.encode(errors="replace"), is_tidy=True), read_options(query))
    if edit_id and edit_id != file.fingerprint:
        raise InputError("edited_file_needed", given=truncate_text(file.name))
    if not edit_id and file_id and file_id != file.fingerprint:
        raise InputError("other_file", name=truncate_text(link_name), given=truncate_text(file.name))
    return read_file(file, read_options(query, is_edited=bool(edit_id)), name)


def get_decimal_key(table: Table) -> str | None:
    """Return the value of the key `decimal` for the table's decimal mark, or None if the mark is unknown."""
    return next((name for name, mark in DECIMAL_MARKS.items() if mark == table.options.decimal), None)


def build_link_copy(table: Table, names: Collection[str], max_length: int = MAX_COPY_LENGTH) -> Keys:
    """Return the keys that carry the columns `names` and no others, or {} if they exceed `max_length`."""
    columns = {name: column.cells for name, column in table.columns.items() if name in names}
    if not columns or len(columns) * len(table.rows) > max_length:
        return {}
    if sum(cells.str.len().sum() for cells in columns.values()) > max_length:
        return {}
    text = write_tidy_file(table.name, columns).content.decode()
    if len(quote_plus(text)) > max_length:
        return {}
    keys = {COPY.name: text}
    # The copy may lack the cells that determined the decimal mark.
    is_ambiguous = any(cells.str.contains(AMBIGUOUS_NUMBER_PATTERN).any() for cells in columns.values())
    if is_ambiguous and (mark := get_decimal_key(table)):
        keys[DECIMAL.name] = mark
    return keys


def build_missing_file_error(query: Query) -> InputError:
    """Return the error for a link whose table is absent."""
    name = query.read(FILE)
    return InputError("named_file_needed", name=truncate_text(name)) if name else InputError("file_needed")
