"""Lecture mode's buttons: those in every page's header, and the bar under a presented figure."""

from dataclasses import replace
from typing import Literal

from explorer.i18n.translator import Translator
from explorer.lectures.editor import LectureEditor, get_lecture_state
from explorer.lectures.host_keys import AXES, HIDDEN, PINNED, is_hiding
from explorer.lectures.pinning import list_pinnable_marks
from explorer.state.session import Session
from explorer.views.controls import Button
from explorer.views.elements import Element, Group, Plot, Text
from explorer.views.view import View

# The keys that a clicker sends, each ending with a vertical arrow.
_STEP_SHORTCUTS = {"back": ("PageUp", "ArrowLeft", "ArrowUp"), "forward": ("PageDown", "ArrowRight", "ArrowDown")}
_PANEL_ICONS = {"scenes": "list", "code": "qr"}


def build_panel_buttons(session: Session, *, is_quiet: bool) -> list[Element]:
    """Return the buttons that open and close the scenes panel and the QR panel."""
    return [
        Button(
            session.translate(f"lecture.{panel}"),
            action=f"lecture:panel:{panel}",
            kind="quiet" if is_quiet else "secondary",
            icon=icon,
            is_pressed=get_lecture_state(session).get("panel") == panel,
            name=f"lecture-panel-{panel}",
        )
        for panel, icon in _PANEL_ICONS.items()
    ]


def make_step_button(direction: Literal["back", "forward"], translate: Translator) -> Button:
    """Return the button that leaves the scene, with `direction` as its action and a clicker's keys as shortcuts."""
    label, icon = translate(f"lecture.{direction}"), "left" if direction == "back" else "right"
    return Button(label, action=direction, icon=icon, shortcuts=_STEP_SHORTCUTS[direction])


def build_toolbar(session: Session, editor: LectureEditor, view: View | None) -> Element:
    """Return the bar. `view` is the presented view, or None on the course page."""
    translate, scene_count, index = session.translate, len(editor.lecture.scenes), editor.scene_index
    figure = view.picture.figure if view and isinstance(view.picture, Plot) else None

    def make_tool(key: str, name: str, icon: str, *, is_available: bool) -> Button:
        is_on = key in session.host_keys
        return Button(
            translate(f"lecture.{name}.{'undo' if is_on else 'do'}"),
            action=f"lecture:{name}",
            kind="primary" if is_on else "secondary",
            icon=icon,
            is_disabled=not (is_on or is_available),
            name=f"lecture-{name}",
        )

    def adapt_step_button(button: Button, *, is_available: bool) -> Button:
        return replace(
            button,
            action=f"lecture:{button.action}",
            is_disabled=not is_available,
            # The vertical arrow scrolls a lesson.
            shortcuts=button.shortcuts if view else button.shortcuts[:-1],
            style="repeatable",
            name=f"lecture-{button.action}",
        )

    counter = translate("lecture.count", size=scene_count) if index is None else f"{index + 1} / {scene_count}"
    can_pin = figure is not None and not is_hiding(session) and bool(list_pinnable_marks(figure))
    children = [
        adapt_step_button(make_step_button("back", translate), is_available=scene_count > 0),
        adapt_step_button(make_step_button("forward", translate), is_available=scene_count > 0 or is_hiding(session)),
        Text(counter, name="scene-counter", style="scene-counter"),
        make_tool(
            HIDDEN,
            "hide",
            "eye" if is_hiding(session) else "eye-off",
            is_available=view is not None and view.has_posterior,
        ),
        make_tool(AXES, "lock", "lock", is_available=figure is not None),
        make_tool(PINNED, "pin", "pin", is_available=can_pin),
        Button(
            translate("lecture.controls"),
            action="lecture:controls",
            icon="settings",
            is_pressed=bool(get_lecture_state(session).get("shows_controls")),
            is_disabled=view is None,
            name="lecture-controls",
        ),
        *build_panel_buttons(session, is_quiet=False),
    ]
    return Group(children, "row", name="lecture-bar", style="lecture-bar")
