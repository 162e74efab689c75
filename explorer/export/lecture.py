"""A lecture as a single HTML file, with clicker keys, and hide and reveal."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError, truncate_text
from explorer.core.execution import Progress, make_nested_executor, scale_progress
from explorer.core.query import apply_changes, remove_host_keys
from explorer.course.progress import STORAGE_NAME
from explorer.data.tables import File
from explorer.export.chunk import Chunk, Node, Transition, encode_chunk
from explorer.export.document import build_standalone_document, list_assets
from explorer.export.figure import build_view_node, choose_sliders, lay_out_figure, remove_interactive
from explorer.export.slider_grid import build_grid_node
from explorer.i18n.translator import Translator
from explorer.lectures.file_format import Lecture, Scene
from explorer.lectures.host_keys import HIDDEN, ON
from explorer.lectures.presentation import apply_figure_tools
from explorer.lectures.toolbar import make_step_button
from explorer.state.evaluation import Evaluation
from explorer.state.session import Session
from explorer.topics.registry import get_page_topic
from explorer.uploads.loading import load_session_table
from explorer.views.controls import Button
from explorer.views.elements import Element, Group, Text, map_elements
from explorer.views.page import Page
from explorer.views.view import View
lazy from explorer.course.page import build_course_body

_MAX_STATE_COUNT, _MAX_STATE_BYTES = 125, 300_000


def _build_page(
    lecture: Lecture, index: int, body: list[Element], is_hidden: bool | None, translate: Translator
) -> Page:
    """Return a scene's page. `is_hidden` is None if it has no posterior to hide."""
    scene = lecture.scenes[index]
    bar = [
        make_step_button("back", translate),
        make_step_button("forward", translate),
        Text(f"{index + 1} / {len(lecture.scenes)}", name="scene-counter", style="scene-counter"),
        Button(
            translate("lecture.hide.undo" if is_hidden else "lecture.hide.do"),
            action="hide",
            kind="primary" if is_hidden else "secondary",
            icon="eye" if is_hidden else "eye-off",
            is_disabled=is_hidden is None,
            name="lecture-hide",
        ),
    ]
    return Page(
        lecture.title or translate("common.app"),
        translate.language,
        header=[Text(scene.caption or translate(f"{scene.page}.heading"), "title", name="heading", style="caption")],
        body=body,
        overlays=[Group(bar, "row", name="lecture-bar", style="lecture-bar")],
        style="exported presenting",
        scroll_key=str(index),
    )


def _build_scene_nodes(lecture: Lecture, index: int, session: Session, progress: Progress | None) -> list[Node]:
    """Return the scene as it opens, and if it has a posterior, with that hidden or revealed."""
    scene, translate = lecture.scenes[index], session.translate
    if scene.page == "course":
        body = map_elements(build_course_body(session), remove_interactive)
        return [build_grid_node(lambda edits: _build_page(lecture, index, body, None, translate), (), 1, 0)]
    topic = get_page_topic(scene.page)
    evaluation = Evaluation(topic, session.keys, partial(load_session_table, session), translate, session.executor)
    if evaluation.error:
        raise evaluation.error
    slider_keys, has_posterior = choose_sliders(evaluation.view, None), evaluation.view.has_posterior

    def build_page(is_hidden: bool, view: View) -> Page:
        tool_keys = apply_changes(scene.keys, {HIDDEN: ON if is_hidden else None})
        body = lay_out_figure(apply_figure_tools(view, tool_keys, translate), slider_keys)
        return _build_page(lecture, index, body, is_hidden if has_posterior else None, translate)

    # Locking changes a figure's axes in place, so each node takes a copy of the evaluation, which has its own view.
    return [
        build_view_node(
            replace(evaluation),
            slider_keys,
            partial(build_page, is_hidden),
            _MAX_STATE_COUNT,
            _MAX_STATE_BYTES,
            progress,
        )
        for is_hidden in ((HIDDEN in scene.keys, HIDDEN not in scene.keys) if has_posterior else (False,))
    ]


def _link_nodes(nodes: list[Node], scene: Scene, index: int, scene_count: int) -> None:
    def make_transition(target_index: int) -> Transition:
        return Transition(routes=[(str(target_index + 1), "")]) if 0 <= target_index < scene_count else Transition()

    for node_index, node in enumerate(nodes):
        toggle = Transition(node=len(nodes) - 1 - node_index)
        is_hidden = len(nodes) > 1 and (HIDDEN in scene.keys) == (node_index == 0)
        node.transitions = {
            "back": make_transition(index - 1),
            "forward": toggle if is_hidden else make_transition(index + 1),
            "hide": toggle,
        }


def describe_exported_tables(lecture: Lecture, translate: Translator) -> str:
    """Return a sentence on what an exported lecture holds of its tables, or "" if it has none."""
    names = ", ".join(truncate_text(table.name) for table in lecture.tables)
    return translate("export.lecture_data_notice", names=names) if names else ""


def export_lecture(lecture: Lecture, files: Mapping[str, File], language: str, progress: Progress | None = None) -> str:
    """Return the HTML of `lecture`, whose tables are `files` by fingerprint. Raise InputError for an invalid scene."""
    if not lecture.scenes:
        raise InputError("export_no_scenes")
    chunks: dict[str, bytes] = {}
    assets: set[str] = set()
    for index, scene in enumerate(lecture.scenes):
        scene_progress = scale_progress(progress, index / len(lecture.scenes), (index + 1) / len(lecture.scenes))
        session = Session(
            scene.page,
            remove_host_keys(scene.keys),
            language=language,
            storage={STORAGE_NAME: None},
            executor=make_nested_executor(scale_progress(scene_progress, 0, 0.1)),
            find_file=files.get,
        )
        try:
            with suppress_float_warnings():
                nodes = _build_scene_nodes(lecture, index, session, scene_progress)
                _link_nodes(nodes, scene, index, len(lecture.scenes))
                chunks[str(index + 1)] = encode_chunk(chunk := Chunk(nodes), scene_progress)
        except InputError as error:
            raise InputError("lecture_scene", number=index + 1, cause=error) from error
        assets |= list_assets(chunk)
    return build_standalone_document(lecture.title or Translator(language)("common.app"), language, chunks, assets)
