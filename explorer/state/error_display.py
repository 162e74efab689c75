"""Shows the entered text and an error on the controls of a view."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text
from explorer.i18n.translator import Translator
from explorer.views.controls import Control, Select, TextBox
from explorer.views.elements import Element, Fold, iterate_elements

type Transform = Callable[[Element], Element]


def make_text_filler(keys: Mapping[str, str]) -> Transform:
    """Return a transform that gives each control the text of its link key."""

    def fill_text(element: Element) -> Element:
        if not isinstance(element, Control) or (text := keys.get(element.key, element.text)) == element.text:
            return element
        if isinstance(element, TextBox) and element.is_field:
            return element
        if isinstance(element, Select) and text not in element.options:
            folded_text = normalize_text(text).casefold()
            text = next((option for option in element.options if option.casefold() == folded_text), text)
        return replace(element, text=text)

    return fill_text


def get_key_label(key: str, translate: Translator) -> str:
    """Return the label of a link key that has no control on the page: its `params` string, or else the key itself."""
    return translate(f"params.{key}") if translate.has(f"params.{key}") else truncate_text(key)


def collect_labels(elements: Iterable[Element]) -> dict[str, str]:
    """Return the visible label for each key that has a control."""
    controls = [element for element in elements if isinstance(element, Control)]
    return {control.error_key: control.label for control in reversed(controls) if control.error_key} | {
        control.key: control.label for control in reversed(controls)
    }


def find_error_control(elements: Iterable[Element], error: InputError) -> Control | None:
    """Return the control beside which `error` belongs, preferring one that edits the whole key."""
    controls = [element for element in elements if isinstance(element, Control)] if error.key else []
    return next((control for control in controls if control.key == error.key), None) or next(
        (control for control in controls if control.error_key == error.key), None
    )


def make_error_marker(
    control: Control, error: InputError, labels: Mapping[str, str], translate: Translator
) -> Transform:
    """Return a transform that puts the message of `error` on `control`, and opens the folds around it."""
    marked_control = replace(control, error=translate.describe_error(error, labels))
    if isinstance(marked_control, TextBox) and isinstance(line := error.details.get("line"), int):
        marked_control = replace(marked_control, error_line=line)

    def mark_error(element: Element) -> Element:
        if isinstance(element, Fold) and any(child is marked_control for child in iterate_elements(element.children)):
            return replace(element, is_open=True)
        return marked_control if element is control else element

    return mark_error
