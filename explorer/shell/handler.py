"""Turns one request into the next state and the page that shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.parameters import LANGUAGE
from explorer.core.query import HOST_KEYS, Keys, remove_host_keys
from explorer.lectures import mode as lecture_mode
from explorer.lectures.host_keys import SCENE_NUMBER
from explorer.shell.export_buttons import add_lecture_button
from explorer.shell.navigation import build_header, build_navigation
from explorer.shell.topic_page import TopicPage, lay_out_view
from explorer.state.error_display import collect_labels, find_error_control, make_error_marker
from explorer.state.session import Session
from explorer.topics.registry import COURSE, HOME, PAGES
from explorer.views.controls import Edit
from explorer.views.elements import Note
from explorer.views.page import Page
lazy from explorer.course.page import apply_course_edit, build_course_body


def open_address(session: Session, page: str, address_keys: Mapping[str, str]) -> None:
    """Put the page, the language and the keys of an address into `session`. An unknown page opens the home page."""
    session.page = page if page in PAGES else HOME
    session.keys = remove_host_keys(address_keys)
    session.host_keys = {key: text for key, text in address_keys.items() if key in HOST_KEYS and text}
    language = session.host_keys.pop(LANGUAGE.name, "").strip().lower()
    if language in LANGUAGE.options:
        session.language = language


def get_address_keys(session: Session) -> Keys:
    """Return every key of the address of `session`."""
    return {LANGUAGE.name: session.language} | session.keys | session.host_keys


class _Request:
    """Applies a request's edits to a session, and builds the resulting page."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._topic_page: TopicPage | None = None

    @property
    def topic_page(self) -> TopicPage:
        if self._topic_page is None:
            self._topic_page = TopicPage(self._session)
            if not self._session.keys and SCENE_NUMBER not in self._session.host_keys:
                self._topic_page.resume_work()
        return self._topic_page

    def _close_topic_page(self) -> None:
        """Record the request's earlier edits, and the last valid keys, for the next TopicPage."""
        if self._topic_page:
            self._topic_page.build_view()
            self._topic_page = None

    def apply_edit(self, edit: Edit) -> None:
        session = self._session
        if (language := edit.changes.get(LANGUAGE.name)) in LANGUAGE.options:
            self._close_topic_page()
            session.language = language
        elif lecture_mode.is_lecture_edit(edit):
            self._close_topic_page()
            lecture_mode.apply_lecture_edit(session, edit, self.build_page)
            self._topic_page = None
        elif session.page == COURSE:
            apply_course_edit(session, edit)
        else:
            self.topic_page.apply_edit(edit)

    def build_page(self) -> Page:
        session, view = self._session, None
        translate, is_embedded = session.translate, session.host_keys.get("embed", "").lower() == "true"
        if session.page == COURSE:
            body = build_course_body(session)
        else:
            view = lecture_mode.present_view(session, self.topic_page.build_view())
            body = lay_out_view(view, is_embedded=is_embedded)
        title = f"{translate(f'{session.page}.title')} · {translate('common.app')}"
        step_keys = [session.keys.get(key, "") for key in ("lesson", "step")] if session.page == COURSE else []
        page = Page(title, session.language, body=body, scroll_key="/".join([session.page, *step_keys]))
        if is_embedded:
            return replace(page, style="embed")
        navigation, header = build_navigation(session.page, translate), build_header(session.page, translate)
        page = lecture_mode.present_page(session, replace(page, navigation=navigation, header=header), view)
        return add_lecture_button(session, page)


def _show_refusal(page: Page, error: InputError, session: Session) -> Page:
    labels = collect_labels(page.iterate())
    if control := find_error_control(page.iterate(), error):
        return page.map(make_error_marker(control, error, labels, session.translate))
    note = Note(session.translate.describe_error(error, labels), "rejected", name="refusal")
    return replace(page, body=[note, *page.body])


def handle_request(session: Session, edits: Sequence[Edit] = ()) -> Page:
    """Apply `edits` to `session` in order, and return the page for the resulting state."""
    request = _Request(session)
    with suppress_float_warnings():
        for edit in edits:
            try:
                request.apply_edit(edit)
            except InputError as error:
                session.refusal = error
        page = request.build_page()
    session.tab_state["page"] = session.page
    return _show_refusal(page, session.refusal, session) if session.refusal else page
