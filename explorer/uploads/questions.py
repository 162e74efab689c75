"""The questions that the page asks where a reading of the table is a guess that changes the result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

lazy import pandas as pd

from explorer.core.errors import InputError, truncate_text
from explorer.core.lists import join_entries, split_entries
from explorer.core.query import Keys
from explorer.data.cells import Column
from explorer.data.read_options import DECIMAL_MARKS, match_rows
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.shared.tables.link_keys import (
    DECIMAL,
    EXCLUDE_ROWS,
    FILL_DOWN,
    HEADER,
    INCLUDE_ROWS,
    LETTER_CASE,
    MISSING,
    NOT_MISSING,
)
from explorer.uploads.edits import NO_MISSING_CODE, PREFIX
from explorer.views.controls import Button
from explorer.views.elements import Element, Group, Note

_SAMPLE_SIZE = 1000
_MAX_INSPECTED_COLUMNS = 20
_MAX_QUESTION_COUNT = 3
_MAX_CODE_LENGTH = 20
# A cell error with this detail is resolved by adding its column to the link key of the same name.
_CATEGORICAL_KEY = "categorical"


def quote_row(table: Table, row: int) -> str:
    """Return the filled cells of the row numbered `row`, truncated for a message."""
    return truncate_text(", ".join(filter(None, table.grid.loc[row].dropna().str.strip())))


def _build_question(text: str, *answers: Button) -> Group:
    return Group([Note(text, "likelihood"), Group(answers, "row")], style="table-question")


def _iterate_row_questions(table: Table, keys: Keys, translate: Translator) -> Iterator[Group]:
    structure, options = table.structure, table.options
    if structure.is_header_uncertain and HEADER.name not in keys:
        row, key = structure.header or int(table.rows[0]), PREFIX + HEADER.name
        yield _build_question(
            translate(
                f"data.ask.{'header' if structure.header else 'no_header'}", row=row, cells=quote_row(table, row)
            ),
            Button(translate("data.answer.header"), {key: str(row)}),
            Button(translate("data.answer.data"), {key: "0"}),
        )
    rows = pd.Index(sorted(structure.uncertain_rows), dtype=int)
    is_decided = match_rows(rows, INCLUDE_ROWS.name, options.include_rows) | bool(options.rows)
    is_decided |= match_rows(rows, EXCLUDE_ROWS.name, options.exclude_rows)
    for row in rows[~is_decided].tolist():
        status = "left_out" if row in structure.left_out else "used"
        yield _build_question(
            translate(f"data.ask.{status}", row=row, cells=quote_row(table, row)),
            Button(translate("data.answer.summary"), action=f"{PREFIX}exclude:{row}"),
            Button(translate("data.answer.data"), action=f"{PREFIX}include:{row}"),
        )


def _iterate_column_questions(column: Column, keys: Keys, translate: Translator) -> Iterator[Group]:
    cells, name = column.cells.head(_SAMPLE_SIZE).str.strip(), truncate_text(column.name)
    filled = cells[cells != ""]
    values = set(filled)
    has_blocks = cells.iloc[0] != "" and 2 <= len(values) == len(filled) <= len(cells) / 2
    if has_blocks and FILL_DOWN.name not in keys and not filled.str.contains(r"^[-+.,\d]+$").any():
        yield _build_question(
            translate("data.ask.fill_down", name=name),
            Button(translate("data.answer.fill_down"), action=f"{PREFIX}{FILL_DOWN.name}:{column.name}"),
            Button(translate("data.answer.missing"), {PREFIX + FILL_DOWN.name: ","}),
        )
    if "NA" in values and len(values) > 2 and NOT_MISSING.name not in keys and filled.str.fullmatch("[A-Z]{2}").all():
        yield _build_question(
            translate("data.ask.not_missing", name=name),
            Button(translate("data.answer.missing"), {PREFIX + NOT_MISSING.name: ","}),
            Button(translate("data.answer.value"), action=f"{PREFIX}{NOT_MISSING.name}:NA"),
        )
    letters = sorted(value for value in values if len(value) == 1 and value.isupper() and value.lower() in values)
    if letters and len(values) > 2 and LETTER_CASE.name not in keys:
        key = PREFIX + LETTER_CASE.name
        yield _build_question(
            translate("data.ask.letter_case", name=name, upper=letters[0], lower=letters[0].lower()),
            Button(translate("data.answer.same"), {key: "ignored"}),
            Button(translate("data.answer.different"), {key: "distinct"}),
        )


def build_questions(table: Table, keys: Keys, column_names: Sequence[str], translate: Translator) -> list[Element]:
    """Return the open questions about the table's rows and about the columns `column_names`."""
    questions: list[Element] = [*_iterate_row_questions(table, keys, translate)]
    for name in column_names[:_MAX_INSPECTED_COLUMNS]:
        questions += _iterate_column_questions(table.columns[name], keys, translate)
    return questions[:_MAX_QUESTION_COUNT]


def get_root_error(error: InputError) -> InputError:
    """Return `error` without the wrapper that names its sheet."""
    reason = error.details.get("reason")
    return reason if error.code == "in_sheet" and isinstance(reason, InputError) else error


def build_error_buttons(error: InputError, keys: Keys, translate: Translator) -> list[Button]:
    """Return the buttons that resolve an error about a cell or a row."""
    error = get_root_error(error)
    if error.code not in ("bad_cell", "file_ragged"):
        return []
    row, value, reason = error.details["row"], str(error.details["value"]).strip(), error.details.get("reason")
    code = reason.code if isinstance(reason, InputError) else ""
    if code == "mark_unclear":
        return [Button(translate(f"data.decimal.{name}"), {PREFIX + DECIMAL.name: name}) for name in DECIMAL_MARKS]
    as_missing = Button(translate("data.treat_as_missing", value=value), action=f"{PREFIX}{MISSING.name}:{value}")
    if code == "possible_missing_code":
        return [as_missing, Button(translate("data.answer.value"), {PREFIX + MISSING.name: NO_MISSING_CODE})]
    leave_out = Button(translate("data.leave_out", row=row), action=f"{PREFIX}exclude:{row}")
    buttons = [leave_out, replace(leave_out, label=translate("data.edit_row", row=row), action=f"{PREFIX}edit:{row}")]
    if isinstance(reason, InputError) and (name := reason.details.get(_CATEGORICAL_KEY)):
        names = join_entries(filter(None, [*split_entries(keys.get(_CATEGORICAL_KEY, "")), str(name)]))
        buttons.append(Button(translate("data.read_as_categories"), {_CATEGORICAL_KEY: names}))
    can_be_code = code not in ("", "uncalculated_formula") and len(value) <= _MAX_CODE_LENGTH
    return [*buttons, as_missing] if can_be_code else buttons
