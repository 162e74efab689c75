"""A topic's page: the edits that it takes, and the layout of its view."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from explorer.core.errors import truncate_text
from explorer.core.parameters import Choice
from explorer.core.query import Keys
from explorer.lectures import mode as lecture_mode
from explorer.lectures.host_keys import SCENE_NUMBER, is_presenting
from explorer.shell.presets import apply_preset_edit, build_presets, clear_active_preset
from explorer.shell.result_tools import build_result_tools
from explorer.state.drafts import Drafts
from explorer.state.error_display import collect_labels, find_error_control, make_error_marker
from explorer.state.evaluation import Evaluation
from explorer.state.session import Session
from explorer.state.shared_problem import find_import_error, get_last_keys, record_page, record_problem, resume_page
from explorer.state.transitions import (
    evaluate_edit,
    exchange_inactive_keys,
    mark_unedited,
    save_alternatives,
    set_aside,
)
from explorer.topics.registry import get_page_topic
from explorer.views.controls import Edit
from explorer.views.elements import Element, Group, Note, TableSlot, Text
from explorer.views.view import View
lazy from explorer.uploads.edits import adopt_table, apply_table_edit, attach_table
lazy from explorer.uploads.loading import load_session_table
lazy from explorer.uploads.panel import build_table_panel, build_table_summary, is_table_error

_EDIT_EXAMPLE_ACTION = "table:edit-example"
# The keys of the last picture, kept only while the current ones are invalid.
_VALID_KEYS = "valid"
_MAX_LISTED_KEYS = 10


class TopicPage:
    """The topic page that `session` shows, for the duration of one request."""

    def __init__(self, session: Session) -> None:
        self._session, self._topic = session, get_page_topic(session.page)
        self._drafts = Drafts(session.tab_state.setdefault("drafts", {}))
        self._is_resumed = False
        last_keys = get_last_keys(session.page, self._drafts)
        is_as_left, is_scene = session.keys == last_keys, SCENE_NUMBER in session.host_keys
        if session.keys and not is_as_left:
            clear_active_preset(session.page, self._drafts)
            # Within one page, Forward undoes Back. A link or a scene has no such way back to the work that it replaces.
            if is_scene or session.tab_state.get("page") != session.page:
                set_aside(self._topic, last_keys or {}, self._drafts)
            if is_scene:
                mark_unedited(session.page, session.keys, self._drafts)
        self._evaluation = self._create_evaluation(self._drafts.get(session.page, _VALID_KEYS) if is_as_left else None)

    def _create_evaluation(self, valid_keys: Keys | None) -> Evaluation:
        session = self._session
        return Evaluation(
            self._topic,
            session.keys,
            load_table=partial(load_session_table, session),
            translate=session.translate,
            executor=session.executor,
            last_valid_keys=valid_keys,
            # Lecture mode changes a figure's axes in place.
            is_shared=not is_presenting(session),
        )

    def _set_evaluation(self, evaluation: Evaluation) -> None:
        """Make `evaluation` current, and attach the tab's table if it now needs one."""
        self._session.keys = keys = evaluation.entered_keys
        if request := self._topic.request_table(keys):
            self._session.keys = dict(keys)
            attach_table(self._session, request, partial(self._list_used_columns, evaluation))
        self._evaluation = evaluation if self._session.keys == keys else evaluation.with_keys(self._session.keys)

    def _list_used_columns(self, evaluation: Evaluation, keys: Keys) -> Collection[str] | None:
        evaluation = evaluation.with_keys(dict(keys))
        if evaluation.parse_error:
            raise evaluation.parse_error
        return self._topic.list_used_columns(evaluation.config)

    def resume_work(self) -> None:
        """Open the page as it was left, or on the shared problem. Call it for an address without keys."""
        is_first_visit = get_last_keys(self._topic.slug, self._drafts) is None
        self._session.keys, self._is_resumed = resume_page(self._topic, self._drafts), True
        self._set_evaluation(self._create_evaluation(None))
        if is_first_visit:
            mark_unedited(self._topic.slug, self._evaluation.keys, self._drafts)

    def _apply_table_edit(self, edit: Edit) -> Evaluation | None:
        """Return the evaluation after `edit` if it concerns the user's table, else None."""
        session, before = self._session, self._evaluation
        request = self._topic.request_table(before.keys)
        session.keys = dict(before.keys)
        if edit.action == _EDIT_EXAMPLE_ACTION:
            if example := self._topic.get_example_table(before.config, session.translate):
                save_alternatives(self._topic, before.keys, self._drafts)
                session.keys = evaluate_edit(before, Edit(example[1]), self._drafts).entered_keys
                adopt_table(session, example[0])
        elif request and apply_table_edit(session, request, edit):
            save_alternatives(self._topic, before.keys, self._drafts)
        else:
            return None
        return exchange_inactive_keys(before, session.keys, self._drafts)

    def apply_edit(self, edit: Edit) -> None:
        """Apply one action. Raise InputError, leaving the state unchanged, if it is refused."""
        before, drafts = self._evaluation, self._drafts
        after = (
            apply_preset_edit(before, edit, drafts)
            or self._apply_table_edit(edit)
            or evaluate_edit(before, edit, drafts)
        )
        if any(
            isinstance(one, Choice) and before.keys.get(key) != after.keys.get(key)
            for key, one in after.parameters.items()
        ):
            lecture_mode.reset_figure_tools(self._session)
        self._set_evaluation(after)

    def _add_table_panel(self, view: View) -> View:
        """Replace the view's TableSlot with the table's controls, or put them first if the view has no slot."""
        evaluation, panel = self._evaluation, None
        if request := self._topic.request_table(evaluation.keys):
            columns = None if evaluation.parse_error else self._topic.list_used_columns(evaluation.config)
            panel = Group(
                build_table_panel(self._session, request, evaluation.table, evaluation.error, columns), name="table"
            )
            if not any(isinstance(element, TableSlot) for element in view.iterate()):
                view = replace(view, controls=[panel, *view.controls])
            if evaluation.table is not None and not evaluation.error:
                view = replace(view, main=[*view.main, build_table_summary(self._session, evaluation.table)])
        return view.map(lambda element: panel if isinstance(element, TableSlot) else element)

    def _add_messages(self, view: View) -> View:
        """Add an error that no control shows yet, the reason why the shared problem is absent, and the ignored keys."""
        evaluation, translate = self._evaluation, self._session.translate
        notes: list[Element] = []
        error, request = evaluation.error, self._topic.request_table(evaluation.keys)
        if error and request and is_table_error(error, request):
            # The table's panel shows the error. An empty figure area repeats it, since a phone shows that area first.
            if view.picture is None:
                notes.append(Note(translate.describe_error(error, collect_labels(view.iterate())), "muted"))
        elif error and not evaluation.is_error_placed:
            labels = collect_labels(view.iterate())
            if control := find_error_control(view.iterate(), error):
                view = view.map(make_error_marker(control, error, labels, translate))
            else:
                notes.append(Note(translate.describe_error(error, labels), "rejected", name="error"))
        asides: list[Element] = []
        if import_error := find_import_error(self._topic, evaluation.keys, self._drafts):
            asides.append(Note(translate.describe_error(import_error, {}), "muted", name="problem-not-shown"))
        if ignored_keys := evaluation.ignored_keys:
            listed_keys = ", ".join(map(truncate_text, ignored_keys[:_MAX_LISTED_KEYS]))
            asides.append(Text(translate("shell.ignored_keys", keys=listed_keys), "aside", name="ignored-keys"))
        return replace(view, main=[*notes, *view.main], controls=[*asides, *view.controls])

    def build_view(self) -> View:
        """Compute the result, record the state in the session, and return the complete view."""
        evaluation, slug, drafts = self._evaluation, self._topic.slug, self._drafts
        self._session.keys = keys = evaluation.keys
        view = self._add_messages(self._add_table_panel(evaluation.view))
        drafts.put(evaluation.valid_keys if evaluation.error else None, slug, _VALID_KEYS)
        if not evaluation.error:
            record_problem(self._topic, keys, drafts, is_resumed=self._is_resumed)
        record_page(slug, keys, drafts)
        presets = Group(build_presets(evaluation, drafts), name="presets")
        details = Group([*view.details, *build_result_tools(evaluation)], name="details")
        return replace(view, details=[presets, details])


def lay_out_view(view: View, *, is_embedded: bool) -> list[Element]:
    """Return the body of a topic's page. An embedded page has only the figure and its controls."""
    columns = [Group(view.main, name="main"), Group(view.controls, name="controls")]
    style = "wide" if view.is_wide else "wide-controls" if view.has_wide_controls else ""
    workspace = Group(columns, "columns", name="workspace", style=style)
    return [workspace] if is_embedded else [workspace, *view.details]
