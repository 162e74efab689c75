"""The buttons that export a figure or a lecture as one HTML file."""

from collections.abc import Iterator
from functools import partial

from explorer.lectures.editor import LectureEditor
from explorer.state.evaluation import Evaluation
from explorer.state.session import Session
from explorer.views.elements import Download, Element, Group, Text
from explorer.views.page import Page
lazy from explorer.export.figure import describe_exported_data, export_figure
lazy from explorer.export.lecture import describe_exported_tables, export_lecture

_MEDIA_TYPE = "text/html"


def build_figure_button(evaluation: Evaluation) -> list[Element]:
    """Return the button that exports the figure, and if that uses a table, a note on what the file will hold."""
    slug, translate = evaluation.topic.slug, evaluation.translate

    def generate_file() -> Iterator[bytes]:
        job = partial(export_figure, slug, evaluation.keys, evaluation.table, translate.language, None)
        yield evaluation.executor(job).encode()

    button = Download(translate("export.save_figure"), f"{slug}.html", _MEDIA_TYPE, generate_file, name="save-figure")
    return [button] if evaluation.table is None else [button, Text(describe_exported_data(evaluation), "aside")]


def add_lecture_button(session: Session, page: Page) -> Page:
    """Return `page` with an export button after the one that saves the lecture, if the page has that."""
    if not page.overlays:
        return page

    def add_button(element: Element) -> Element:
        if not (isinstance(element, Download) and element.name == "lecture-save"):
            return element
        lecture = LectureEditor(session).lecture

        def generate_file() -> Iterator[bytes]:
            files = {
                table.fingerprint: file for table in lecture.tables if (file := session.read_file(table.fingerprint))
            }
            yield session.executor(partial(export_lecture, lecture, files, session.language)).encode()

        file_name, label = element.file_name.removesuffix(".json") + ".html", session.translate("export.save_lecture")
        button = Download(label, file_name, _MEDIA_TYPE, generate_file, element.is_disabled, name="lecture-export")
        notes = [Text(describe_exported_tables(lecture, session.translate), "aside")] if lecture.tables else []
        return Group([element, button, *notes], "row")

    return page.map(add_button)
