"""The panel in which lectures are composed, saved and opened."""

import re

from explorer.core.errors import truncate_text
from explorer.i18n.translator import Translator
from explorer.lectures.built_in import BUILT_IN_NAMES, load_built_in_lecture
from explorer.lectures.editor import BUILT_IN_PREFIX, LectureEditor, get_lecture_state
from explorer.lectures.file_format import MAX_CAPTION_LENGTH, MAX_FILE_BYTES, MAX_FILE_MB, MAX_TITLE_LENGTH
from explorer.lectures.host_keys import HIDDEN
from explorer.lectures.library import write_lecture_file
from explorer.lectures.scene_tables import describe_scene_table
from explorer.state.session import Session
from explorer.views.controls import Button, FileInput, TextBox
from explorer.views.elements import Dialog, Download, Element, Fold, Group, Note, Text

NEW_CAPTION_KEY, FILE_KEY = "lecture:new-caption", "lecture:file"


def _build_add_controls(session: Session, editor: LectureEditor) -> list[Element]:
    translate, table_description = session.translate, describe_scene_table(session)
    caption_box = TextBox(
        NEW_CAPTION_KEY,
        translate("lecture.new_caption"),
        max_length=MAX_CAPTION_LENGTH,
        text=get_lecture_state(session).get("new_caption", ""),
    )
    # Only a button that names the table copies it.
    suffix = "_with_table" if table_description else ""
    buttons = [Button(translate(f"lecture.add{suffix}"), action=f"lecture:add{suffix}", kind="primary", icon="add")]
    if (index := editor.scene_index) is not None:
        label = translate(f"lecture.replace{suffix}", number=index + 1)
        buttons.append(Button(label, action=f"lecture:replace{suffix}"))
    if not table_description:
        return [caption_box, Group(buttons, "row")]
    buttons.append(Button(translate("lecture.add_without_table"), action="lecture:add", kind="quiet"))
    return [caption_box, Note(table_description, "likelihood"), Group(buttons, "row")]


def _build_scene_row(editor: LectureEditor, index: int, translate: Translator) -> Element:
    scenes, number = editor.lecture.scenes, index + 1
    scene = scenes[index]
    title = translate(f"{scene.page}.title") + (translate("lecture.is_hidden") if HIDDEN in scene.keys else "")
    tools = (
        ("move_up", "up", f"swap:{index - 1}", index == 0),
        ("move_down", "down", f"swap:{index}", number == len(scenes)),
        ("remove", "delete", f"remove:{index}", False),
    )
    buttons = [
        Button(f"{number} · {title}", action=f"lecture:scene:{index}", is_pressed=index == editor.scene_index),
        *(
            Button(
                translate(f"lecture.{name}", number=number),
                action=f"lecture:{action}",
                kind="icon",
                icon=icon,
                is_disabled=is_disabled,
            )
            for name, icon, action, is_disabled in tools
        ),
    ]
    caption_box = TextBox(
        f"lecture:caption:{index}",
        translate("lecture.caption", number=number),
        translate("lecture.no_caption"),
        max_length=MAX_CAPTION_LENGTH,
        text=scene.caption,
        hides_label=True,
    )
    return Group([Group(buttons, "row", style="scene-buttons"), caption_box], style="scene-row")


def _build_file_controls(session: Session, editor: LectureEditor) -> list[Element]:
    translate, lecture = session.translate, editor.lecture
    file_stem = re.sub(r"\W+", "-", lecture.title).strip("-")[:60] or "lecture"
    buttons = [
        Download(
            translate("lecture.save"),
            f"{file_stem}.json",
            "application/json",
            lambda: [write_lecture_file(session, lecture)],
            is_disabled=not lecture.scenes,
            name="lecture-save",
        ),
        Button(translate("lecture.new"), action="lecture:open:", is_disabled=not editor.open_id),
        Button(translate("lecture.undo"), action="lecture:undo", icon="undo", is_disabled=not editor.can_undo),
    ]
    elements: list[Element] = [
        TextBox("lecture:title", translate("lecture.name"), max_length=MAX_TITLE_LENGTH, text=lecture.title),
        Group(buttons, "row", name="lecture-file-buttons"),
    ]
    if lecture.tables:
        names = ", ".join(dict.fromkeys(truncate_text(table.name) for table in lecture.tables))
        elements.append(Note(translate("lecture.file_has_tables", names=names), "likelihood", name="lecture-tables"))
    too_large_message = translate("errors.lecture_too_large", limit=MAX_FILE_MB)
    return [*elements, FileInput(FILE_KEY, translate("lecture.open"), MAX_FILE_BYTES, too_large_message)]


def _build_library(editor: LectureEditor, translate: Translator) -> list[Element]:
    def make_button(lecture_id: str, title: str, scene_count: int) -> Button:
        label = translate("lecture.library_entry", title=title or translate("lecture.untitled"), count=scene_count)
        return Button(label, action=f"lecture:open:{lecture_id}", is_pressed=lecture_id == editor.open_id)

    entries = editor.library.entries
    elements: list[Element] = []
    if entries:
        elements.append(Text(translate("lecture.library"), "heading"))
        elements += [make_button(entry.lecture_id, entry.title, entry.scene_count) for entry in entries.values()]
    if editor.open_id in entries:
        delete_button = Button(translate("lecture.confirm_delete"), action=f"lecture:delete:{editor.open_id}")
        elements.append(Fold(translate("lecture.delete"), [delete_button], name=f"delete-{editor.open_id}"))
    elements.append(Text(translate("lecture.built_in"), "heading"))
    for name in BUILT_IN_NAMES:
        lecture = load_built_in_lecture(name, translate.language)
        elements.append(make_button(BUILT_IN_PREFIX + name, lecture.title, len(lecture.scenes)))
    return elements


def build_scenes_panel(session: Session, editor: LectureEditor) -> Dialog:
    """Return the panel with the open lecture's scenes, its file controls and the library."""
    translate = session.translate
    rows = [_build_scene_row(editor, index, translate) for index in range(len(editor.lecture.scenes))]
    errors = [Note(translate.describe_error(editor.load_error), "rejected")] if editor.load_error else []
    children = [
        Group([*errors, *_build_add_controls(session, editor)], name="lecture-add"),
        Group(rows or [Text(translate("lecture.empty"), "aside")], name="lecture-scenes"),
        Group(_build_file_controls(session, editor), name="lecture-file"),
        Group(_build_library(editor, translate), name="lecture-library", style="lecture-library"),
        Text(translate("lecture.keys"), "aside"),
    ]
    title = translate("lecture.scenes")
    return Dialog(title, children, "lecture:close", is_modal=False, name="scenes-panel", style="scenes-panel")
