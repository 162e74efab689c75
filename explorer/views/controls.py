"""The input elements of a view, and the edits that they send."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from explorer.core.arrays import Array, Values
from explorer.core.number_text import serialize_number
from explorer.core.parameters import LANGUAGE, Choice, Number
from explorer.core.query import Changes
from explorer.i18n.translator import Translator
from explorer.views.axes import MAX_STOPS
from explorer.views.elements import Element


@dataclass(frozen=True)
class Edit:
    """One user action.

    Attributes:
        changes: The new text of each control that changed, by its key, or a button's fixed changes.
        action: The action of the button, file input or dialog that sent it, if any.
        fields: The current text of every field on the page: the controls with `is_field`, which are not in the link.
        is_drag: Whether a slider or a figure was dragged.
        file_id: The fingerprint of the file that a file input received.
    """

    changes: Changes = field(default_factory=dict)
    action: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    is_drag: bool = False
    file_id: str = ""


@dataclass(frozen=True)
class Control(Element):
    """An input that sends `{key: text}` when it changes. A lesson picks it by `name`, or else by `key`.

    The host fills in `text` from the link when `key` is a link key, valid or not, and sets `error`. A control for part
    of a key, such as one entry of a list, has a key of its own that `Topic.apply_edit` translates.
    """

    key: str
    label: str
    text: str = field(default="", kw_only=True)
    error: str = field(default="", kw_only=True)
    hides_label: bool = field(default=False, kw_only=True)
    # The link key whose errors are shown here, if it is not `key`.
    error_key: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Slider(Control):
    """A slider with a box for an exact value. `parameter` gives its range, its scale and its `at_most` bound.

    Attributes:
        plays: Adds a button that steps through the stops.
        is_steady: Keeps the range fixed from one drag to the next, even if `parameter.slider` follows the value.
        has_frames: Whether figures follow it during a drag, rather than on release.
        link_values: Given the stops as a column, returns the other figure values that a drag changes.
        stops: Fixed stops, which replace those derived from `parameter`.
    """

    parameter: Number
    value: float
    max_stops: int = MAX_STOPS
    plays: bool = False
    is_steady: bool = True
    has_frames: bool = True
    link_values: Callable[[Array], Values] | None = None
    stops: Sequence[float] = ()


@dataclass(frozen=True)
class Select(Control):
    """A choice among `options`, which maps ids to labels. `text` is the chosen id."""

    options: Mapping[str, str]
    layout: Literal["menu", "buttons"] = "menu"


@dataclass(frozen=True)
class MultiSelect(Control):
    """Any number of `options`. `text` lists the chosen ids, as `join_entries` writes them."""

    options: Mapping[str, str]


@dataclass(frozen=True)
class Toggle(Control):
    """A switch. `text` is "on" or ""."""


@dataclass(frozen=True)
class TextBox(Control):
    """A text input, sent on Enter or blur, and before any other action.

    Attributes:
        is_field: Keeps it out of the link: it sends no edit of its own, and its text is in `Edit.fields`.
        submit_action: The action that Enter sends.
        is_code: Makes it a code editor with line numbers, which also sends its text after a pause in typing.
        error_line: The line to mark in a code editor, counted from 1.
        insertions: Texts offered as buttons that insert them at the cursor.
    """

    placeholder: str = ""
    line_count: int = 1
    max_length: int | None = None
    is_field: bool = False
    submit_action: str = ""
    is_code: bool = False
    error_line: int = 0
    insertions: Sequence[str] = ()


@dataclass(frozen=True)
class CellGrid(Control):
    """Editable cells. An edit sends `{"<key>:<row>:<column>": text}`, counted from 0, for each changed cell.

    `row_labels` name the rows. With `can_grow`, an empty row follows the last.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    row_labels: Sequence[str] = ()
    can_grow: bool = False


@dataclass(frozen=True)
class FileInput(Control):
    """A file chooser and drop target. It stores the file in the tab, then sends the action `key` with `file_id`."""

    max_bytes: int
    too_large_message: str


@dataclass(frozen=True)
class Button(Element):
    """Sends fixed `changes`, an `action`, or both.

    Use an action when the outcome depends on the current state: it is evaluated after any uncommitted text. The action
    "print" is the browser's own. `icon` names one of the renderer's icons, and `shortcuts` are `KeyboardEvent.key`s.
    """

    label: str
    changes: Changes = field(default_factory=dict)
    action: str = ""
    kind: Literal["primary", "secondary", "quiet", "icon"] = "secondary"
    icon: str = ""
    is_disabled: bool = False
    is_pressed: bool | None = None
    shortcuts: Sequence[str] = ()


def make_slider(
    parameter: Number,
    value: float,
    translate: Translator,
    *,
    label: str = "",
    max_stops: int = MAX_STOPS,
    plays: bool = False,
    is_steady: bool = True,
    has_frames: bool = True,
    link_values: Callable[[Array], Values] | None = None,
    reveals: bool = False,
) -> Slider:
    """Return a slider for `parameter`, labelled `params.<its label or name>` unless `label` is given."""
    return Slider(
        parameter.name,
        label or translate(f"params.{parameter.label or parameter.name}"),
        parameter,
        float(value),
        max_stops,
        plays,
        is_steady,
        has_frames,
        link_values,
        text=serialize_number(value) if math.isfinite(value) else "",
        reveals=reveals,
    )


def make_sliders(
    parameters: Iterable[Number], values: Values, translate: Translator, *, max_stops: int = MAX_STOPS
) -> list[Slider]:
    """Return a default slider for each parameter, at its entry in `values`."""
    return [make_slider(parameter, values[parameter.name], translate, max_stops=max_stops) for parameter in parameters]


def make_select(
    choice: Choice,
    value: str,
    label_pattern: str,
    translate: Translator,
    *,
    layout: Literal["menu", "buttons"] = "menu",
    label: str = "",
    hides_label: bool = False,
) -> Select:
    """Return a select for `choice`. `label_pattern` is the string key of each option, with {} for its id."""
    options = {option: translate(label_pattern.format(option)) for option in choice.options}
    label = label or translate(f"params.{choice.name}")
    return Select(choice.name, label, options, layout, text=value, hides_label=hides_label)


def make_text_box(key: str, translate: Translator, *, label_key: str = "", line_count: int = 1) -> TextBox:
    """Return a text box for a link key, labelled `params.<label_key or key>`, with that string's `_hint` if any."""
    string_key = f"params.{label_key or key}"
    placeholder = translate(f"{string_key}_hint") if translate.has(f"{string_key}_hint") else ""
    return TextBox(key, translate(string_key), placeholder, line_count)


def make_language_select(language: str) -> Select:
    """Return the language switch, which names each language in that language."""
    options = {"en": "English", "zh": "中文"}
    return Select(LANGUAGE.name, "Language / 语言", options, "buttons", text=language, hides_label=True)
