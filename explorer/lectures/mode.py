"""Lecture mode's entry points: the edits that it takes, and what it does to a view and a page."""

from collections.abc import Callable
from dataclasses import replace

from explorer.core.errors import InputError
from explorer.lectures.editor import LectureEditor, get_lecture_state
from explorer.lectures.file_format import Scene
from explorer.lectures.host_keys import (
    AXES,
    HIDDEN,
    ON,
    PINNED,
    PRESENTING,
    SCENE_NUMBER,
    is_hiding,
    is_presenting,
    set_host_key,
)
from explorer.lectures.locked_axes import serialize_axes
from explorer.lectures.pinning import serialize_pin
from explorer.lectures.presentation import apply_figure_tools
from explorer.lectures.qr_panel import build_qr_panel
from explorer.lectures.scene_tables import extract_scene_data
from explorer.lectures.scenes_panel import FILE_KEY, NEW_CAPTION_KEY, build_scenes_panel
from explorer.lectures.toolbar import build_panel_buttons, build_toolbar
from explorer.state.session import Session
from explorer.views.controls import Button, Control, Edit, Slider, Toggle
from explorer.views.elements import Element, Note, Player, Plot, Text, map_elements
from explorer.views.figure import Figure
from explorer.views.page import Page
from explorer.views.view import View

_PREFIX = "lecture:"
# A longer caption is set in smaller type, to leave the figure its height.
_LONG_CAPTION_LENGTH = 140


def _apply_change(session: Session, editor: LectureEditor, key: str, text: str) -> None:
    state = get_lecture_state(session)
    match key.removeprefix(_PREFIX).split(":"):
        case ["mode"]:
            set_host_key(session, PRESENTING, ON if text else None)
            if text:
                state["panel"] = ""
        case ["new-caption"]:
            state["new_caption"] = text
        case ["address"]:
            state["address"] = text
        case ["title"]:
            editor.set_title(text)
        case ["caption", index] if index.isdecimal():
            editor.set_caption(int(index), text)


def _toggle_figure_tool(
    session: Session, key: str, serialize: Callable[[Figure], str], render: Callable[[], Page]
) -> None:
    if key in session.host_keys:
        set_host_key(session, key, None)
    elif isinstance(picture := View(render().body).picture, Plot):
        set_host_key(session, key, serialize(picture.figure))


def _store_scene(session: Session, editor: LectureEditor, command: str, render: Callable[[], Page]) -> None:
    """Add the current address as a scene, or replace the scene on show with it."""
    # Rendering writes out the defaults, so that the scene outlives a change of them.
    render()
    state, tool_keys = get_lecture_state(session), session.host_keys if is_presenting(session) else {}
    keys, file = extract_scene_data(session, copies_table=command.endswith("_with_table"))
    scene = Scene.from_address(session.page, keys | tool_keys, state.get("new_caption", ""))
    if command.startswith("add"):
        editor.add_scene(scene, file)
        state["new_caption"] = ""
    else:
        editor.replace_scene(scene, file)


def _apply_action(session: Session, editor: LectureEditor, edit: Edit, render: Callable[[], Page]) -> None:
    state = get_lecture_state(session)
    match edit.action.removeprefix(_PREFIX).split(":"):
        case ["forward"]:
            editor.step_forward()
        case ["back"]:
            editor.step_back()
        case ["hide"]:
            set_host_key(session, HIDDEN, None if HIDDEN in session.host_keys else ON)
        case ["lock"]:
            _toggle_figure_tool(session, AXES, serialize_axes, render)
        case ["pin"] if PINNED in session.host_keys or not is_hiding(session):
            _toggle_figure_tool(session, PINNED, serialize_pin, render)
        case ["controls"]:
            state["shows_controls"] = not state.get("shows_controls")
        case ["panel", panel]:
            state["panel"] = "" if panel == state.get("panel") else panel
        case ["close"]:
            state["panel"] = ""
        case ["add" | "add_with_table" | "replace" | "replace_with_table" as command]:
            _store_scene(session, editor, command, render)
        case ["scene", index] if index.isdecimal():
            editor.open_scene(int(index))
        case ["swap", index] if index.isdecimal():
            editor.swap_scenes(int(index))
        case ["remove", index] if index.isdecimal():
            editor.remove_scene(int(index))
        case ["undo"]:
            editor.undo_change()
        case ["open", lecture_id]:
            editor.open_lecture(lecture_id)
        case ["delete", lecture_id]:
            editor.delete_lecture(lecture_id)
        case ["file"]:
            file = session.read_file(edit.file_id)
            editor.import_file(file.content if file else b"")


def is_lecture_edit(edit: Edit) -> bool:
    """Return whether `edit` is lecture mode's."""
    return any(name.startswith(_PREFIX) for name in (edit.action, *edit.changes))


def apply_lecture_edit(session: Session, edit: Edit, render: Callable[[], Page]) -> None:
    """Apply an edit of lecture mode. Raise InputError to refuse it.

    `render` builds the page for the session's current state.
    """
    changes = {key: text or "" for key, text in edit.changes.items() if key.startswith(_PREFIX)}
    editor = LectureEditor(session)
    try:
        for key, text in changes.items():
            _apply_change(session, editor, key, text)
        if edit.action.startswith(_PREFIX):
            _apply_action(session, editor, edit, render)
    except InputError as error:
        control_key = FILE_KEY if edit.action == FILE_KEY else next(iter(changes), NEW_CAPTION_KEY)
        raise InputError("lecture_unchanged", key=control_key, cause=error) from error


def reset_figure_tools(session: Session) -> None:
    """Unlock the axes and unpin the curve, because the axes have changed their meaning."""
    for key in (AXES, PINNED):
        set_host_key(session, key, None)


def present_view(session: Session, view: View) -> View:
    """Return `view` as lecture mode shows it, or unchanged if lecture mode is off."""
    if not is_presenting(session):
        return view
    if not view.has_posterior:
        set_host_key(session, HIDDEN, None)

    def present_element(element: Element) -> Element:
        if isinstance(element, Player) and (number := session.host_keys.get(SCENE_NUMBER)):
            # A new name makes a new player, which opens paused at the scene's own step.
            return replace(element, name=f"{element.name}-scene-{number}")
        if isinstance(element, Control) and not (isinstance(element, Slider) and element.plays):
            return replace(element, style=f"{element.style} figure-control".strip())
        return element

    view = replace(view, main=map_elements(view.main, present_element), details=(), extras=())
    return apply_figure_tools(view, session.host_keys, session.translate)


def _replace_heading(header: list[Element], caption: str) -> list[Element]:
    style = "caption long" if len(caption) > _LONG_CAPTION_LENGTH else "caption"
    return [Text(caption, "title", name="heading", style=style), *header[1:]] if caption else header


def present_page(session: Session, page: Page, view: View | None) -> Page:
    """Return `page` with lecture mode's switch and open panel, and while presenting, its caption and bar."""
    translate, state, editor = session.translate, get_lecture_state(session), LectureEditor(session)
    switch = Toggle("lecture:mode", translate("lecture.mode"), text=ON if is_presenting(session) else "")
    header, overlays, styles = list(page.header), list(page.overlays), page.style.split()
    has_scenes_panel = state.get("panel") == "scenes"
    if is_presenting(session):
        if view is None:
            # A lesson does its own hiding.
            set_host_key(session, HIDDEN, None)
        index = editor.scene_index
        header = _replace_heading(header, "" if index is None else editor.lecture.scenes[index].caption)
        label = translate("lecture.fullscreen")
        header[1:1] = [Button(label, action="fullscreen", kind="icon", icon="fullscreen", style="no-phone"), switch]
        overlays.append(build_toolbar(session, editor, view))
        has_error = any(isinstance(element, Control) and element.error for element in page.iterate())
        styles += ["presenting"] if state.get("shows_controls") or has_error else ["presenting", "without-controls"]
        if not has_scenes_panel:
            errors = [Note(translate.describe_error(editor.load_error), "rejected")] if editor.load_error else []
            page = replace(page, navigation=(), body=[*errors, *page.body])
    else:
        header[1:1] = [*build_panel_buttons(session, is_quiet=True), switch]
    if has_scenes_panel:
        overlays.append(build_scenes_panel(session, editor))
        styles.append("with-scenes-panel")
    elif state.get("panel") == "code":
        overlays.append(build_qr_panel(session))
    return replace(page, header=header, overlays=overlays, style=" ".join(styles))
