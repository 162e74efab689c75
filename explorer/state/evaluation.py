"""A topic evaluated at some keys: its view, or else the last valid view with the error beside its control."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from explorer.core.errors import InputError
from explorer.core.execution import Executor
from explorer.core.parameters import LANGUAGE, Choice, Parameter
from explorer.core.query import Keys, Query, apply_changes
from explorer.core.shared_results import get_or_compute
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.state.error_display import (
    collect_labels,
    find_error_control,
    get_key_label,
    make_error_marker,
    make_text_filler,
)
from explorer.topics.base import Topic
from explorer.topics.report import parse_link
from explorer.topics.shared.tables.link_keys import TABLE_KEYS
from explorer.views.controls import Button, Control, TextBox
from explorer.views.elements import Element, Fold, Group, TableSlot, Text
from explorer.views.view import View

type TableLoader = Callable[[Query], Table | None]

# How many invalid keys are removed, one at a time, in search of a state whose controls can be shown.
_MAX_REPAIR_COUNT = 6


class _Parse(NamedTuple):
    query: Query
    table: Table | None
    config: Any
    error: InputError | None


@dataclass(frozen=True)
class _Outcome:
    result: Any
    view: View | None
    error: InputError | None


def _dim_output(element: Element) -> Element:
    if isinstance(element, Control | Button | Group | Fold | TableSlot):
        return element
    return replace(element, style=f"{element.style} stale".strip())


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The state of a topic at `entered_keys`. Parsing and computing each happen once, on first use.

    `last_valid_keys` give the view to show, dimmed, if `entered_keys` are invalid. With `is_shared`, evaluations
    of the same keys without a table share one result and view, which the caller must then not modify.
    """

    topic: Topic[Any, Any]
    entered_keys: Keys
    load_table: TableLoader
    translate: Translator
    executor: Executor
    last_valid_keys: Keys | None = None
    is_shared: bool = False

    def with_keys(self, keys: Keys) -> Evaluation:
        """Return the evaluation of other keys, which falls back on this one's valid state."""
        valid_keys = self.last_valid_keys if self.parse_error else self.entered_keys
        return replace(self, entered_keys=keys, last_valid_keys=valid_keys)

    @cached_property
    def _parse(self) -> _Parse:
        # A default may depend on the language, as it does for `report`.
        query, table = Query({LANGUAGE.name: self.translate.language} | self.entered_keys, self.executor), None
        try:
            table = self.load_table(query)
            return _Parse(query, table, parse_link(self.topic, query, table), None)
        except InputError as error:
            return _Parse(query, table, None, error)

    @cached_property
    def _outcome(self) -> _Outcome:
        if self.parse_error:
            return _Outcome(None, None, self.parse_error)

        def compute_outcome() -> _Outcome:
            result = self.topic.compute_result(self._parse.config, self.executor)
            return _Outcome(result, self.topic.build_view(result, self.translate), None)

        try:
            if self.is_shared and self.table is None:
                return get_or_compute(
                    (self.topic, self.translate, frozenset(self.entered_keys.items())), compute_outcome
                )
            return compute_outcome()
        except InputError as error:
            return _Outcome(None, None, error)

    def _find_fallback(self, get_error: Callable[[Evaluation], InputError | None]) -> Evaluation:
        """Return the nearest evaluation without an error: this, the last valid one, or a repair of this."""
        if not get_error(self):
            return self
        if self.last_valid_keys is not None and not get_error(last := replace(self, entered_keys=self.last_valid_keys)):
            return last
        candidate = self
        for _ in range(_MAX_REPAIR_COUNT):
            if not (error := get_error(candidate)):
                return candidate
            keys = candidate.entered_keys
            if error.key in keys:
                keys = {key: text for key, text in keys.items() if key != error.key}
            else:
                # The choices made before the error select the controls. The last of them may be its cause.
                choices = [key for key, one in candidate.parameters.items() if isinstance(one, Choice) and key in keys]
                keys = {key: keys[key] for key in (choices[:-1] if len(choices) == len(keys) else choices)}
            candidate = replace(self, entered_keys=keys)
        return replace(self, entered_keys={})

    @cached_property
    def _shown(self) -> Evaluation | None:
        """The evaluation whose view stands in for this one's, or None if there is no error."""
        return self._find_fallback(lambda evaluation: evaluation.error) if self.error else None

    @property
    def parse_error(self) -> InputError | None:
        """The error that parsing raised. Reading it computes no result."""
        return self._parse.error

    @property
    def parameters(self) -> dict[str, Parameter[object]]:
        """The parameters that parsing read, by key."""
        return self._parse.query.parameters

    @property
    def table(self) -> Table | None:
        """The user's table, if it could be loaded."""
        return self._parse.table

    @property
    def config(self) -> Any:
        """The parsed config, or that of the nearest valid state."""
        return self._find_fallback(lambda evaluation: evaluation.parse_error)._parse.config

    @property
    def ignored_keys(self) -> list[str]:
        """The entered keys that have no effect; unknown, and so empty, if parsing failed."""
        return [] if self.parse_error else self._parse.query.ignored_keys

    @property
    def keys(self) -> Keys:
        """The keys for the address: as entered, and if they are valid, with the defaults written out."""
        query = self._parse.query
        keys = query.keys if self.parse_error else query.used_keys | dict(query.keys)
        return apply_changes(keys, {LANGUAGE.name: None})

    @property
    def error(self) -> InputError | None:
        """The error that parsing or computing raised."""
        return self._outcome.error

    @property
    def result(self) -> Any:
        """The topic's result, or None after an error."""
        return self._outcome.result

    @property
    def valid_keys(self) -> Keys | None:
        """The keys of the picture on show, or None if there is none."""
        if not self._shown:
            return self.keys
        return self.last_valid_keys if self._shown.entered_keys is self.last_valid_keys else None

    @cached_property
    def view(self) -> View:
        """The view, with each control's text filled in and any error marked."""
        shown = self._shown or self
        view = shown._outcome.view or View(())
        if not (error := self.error):
            return view.map(make_text_filler(self.keys))
        if self.valid_keys is None:
            # A repaired link has other values than the user's, so none of its results may be shown.
            view = replace(view, details=()).map(_keep_controls)
        view = view.map(_dim_output).map(make_text_filler(shown.keys | self.keys))
        if (
            error.key in self.keys
            and not find_error_control(view.iterate(), error)
            and not self._is_table_key(error.key)
        ):
            box = TextBox(error.key, get_key_label(error.key, self.translate), text=self.keys[error.key])
            view = replace(view, controls=[box, *view.controls])
        if control := find_error_control(view.iterate(), error):
            return view.map(make_error_marker(control, error, collect_labels(view.iterate()), self.translate))
        return view

    def _is_table_key(self, key: str) -> bool:
        request = self.topic.request_table(self.keys)
        return request is not None and key in {*TABLE_KEYS, "success", *(role.key for role in request.roles)}

    @property
    def is_error_placed(self) -> bool:
        """Whether a control of `view` shows the error. If not, the host must show it."""
        return any(isinstance(element, Control) and element.error for element in self.view.iterate())


def _keep_controls(element: Element) -> Element | None:
    is_heading = isinstance(element, Text) and element.kind in ("heading", "label") and not element.reveals
    return element if is_heading or isinstance(element, Control | Button | Group | Fold | TableSlot) else None
