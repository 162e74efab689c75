"""One page's figure, with its sentence, formula and a few live sliders, as a single HTML file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError, truncate_text
from explorer.core.execution import Executor, Progress, make_nested_executor, run_inline, scale_progress
from explorer.core.query import Keys, Query, remove_host_keys
from explorer.data.tables import Table
from explorer.export.chunk import Chunk, Node, encode_chunk
from explorer.export.document import build_standalone_document, compress_asset, list_assets
from explorer.export.slider_grid import MAX_SLIDERS, build_grid_node
from explorer.i18n.translator import Translator
from explorer.state.drafts import Drafts
from explorer.state.evaluation import Evaluation
from explorer.state.transitions import evaluate_edit
from explorer.topics.registry import get_topic
from explorer.topics.shared.tables.link_keys import TABLE_KEYS
from explorer.views.controls import Button, Control, Edit, Slider
from explorer.views.elements import (
    Download,
    Element,
    Fold,
    Group,
    Link,
    Player,
    TableSlot,
    iterate_elements,
    map_elements,
)
from explorer.views.page import Page
from explorer.views.view import View
lazy from explorer.uploads.column_choice import list_columns_in_use

MAX_FILE_BYTES = 4_000_000
# The rows of a full Excel sheet. A worker reads its own copy of the table, which doubles the memory.
MAX_TABLE_ROWS = 2**20
_MAX_STATE_COUNT = 1000
# Each state may pass over every row of the table.
_MAX_ROW_VISITS = 64 * MAX_TABLE_ROWS
# Base64 adds a third, and the renderer's script takes about this much.
_BASE64_RATIO, _SCRIPT_BYTES = 4 / 3, 300_000


def evaluate_link(
    slug: str, keys: Keys, table: Table | None, language: str, executor: Executor = run_inline
) -> Evaluation:
    """Return the evaluation of a topic's link on a table that is already loaded."""

    def get_table(query: Query) -> Table | None:
        # A key that is never asked for could be refused as a misspelling of one of the page's.
        for key in TABLE_KEYS:
            query.has(key)
        return table

    return Evaluation(get_topic(slug), remove_host_keys(keys), get_table, Translator(language), executor)


def remove_interactive(element: Element) -> Element | None:
    """Remove an element that needs a server: any but output and sliders."""
    is_input = isinstance(element, Control | Button | Download | Link | TableSlot) and not isinstance(element, Slider)
    return None if is_input or (isinstance(element, Fold) and element.load) else element


def lay_out_figure(view: View, slider_keys: Sequence[str]) -> list[Element]:
    """Return the view's main part, with the sliders for `slider_keys` directly under its picture."""
    main = map_elements(view.main, remove_interactive)
    shown_keys = {element.key for element in iterate_elements(main) if isinstance(element, Slider)}
    sliders = {element.key: element for element in view.iterate() if isinstance(element, Slider)}
    row = Group([sliders[key] for key in slider_keys if key in sliders and key not in shown_keys], "columns")
    if row.children:
        main.insert(1, replace(row, widths=[1] * len(row.children), name="sliders"))
    return [Group(main, name="main")]


def choose_sliders(view: View, requested_keys: Sequence[str] | None) -> Sequence[str]:
    """Validate `requested_keys`. Without any, return the view's main sliders, or none for a player."""
    if requested_keys is None:
        return () if isinstance(view.picture, Player) else view.main_sliders[:MAX_SLIDERS]
    available_keys = [element.key for element in view.iterate() if isinstance(element, Slider)]
    if len(requested_keys) > MAX_SLIDERS:
        raise InputError("export_many_sliders", limit=MAX_SLIDERS)
    for key in requested_keys:
        if key not in available_keys:
            raise InputError("export_unknown_slider", value=truncate_text(key), options=", ".join(available_keys))
    return list(dict.fromkeys(requested_keys))


def build_view_node(
    evaluation: Evaluation,
    slider_keys: Sequence[str],
    build_page: Callable[[View], Page],
    max_state_count: int,
    max_bytes: int,
    progress: Progress | None = None,
) -> Node:
    """Return the grid of a topic's sliders. `build_page` lays out the view of each state."""

    def render_page(edits: Sequence[Edit]) -> Page:
        edited = reduce(lambda current, edit: evaluate_edit(current, edit, Drafts({})), edits, evaluation)
        if edited.error:
            raise edited.error
        return build_page(edited.view)

    return build_grid_node(render_page, slider_keys, max_state_count, max_bytes, progress)


def describe_exported_data(evaluation: Evaluation) -> str:
    """Return a sentence on what an exported figure holds of the user's table, or "" if it uses none."""
    request = evaluation.topic.request_table(evaluation.keys)
    if evaluation.table is None or request is None:
        return ""
    used_columns = evaluation.topic.list_used_columns(evaluation.config)
    columns = list_columns_in_use(evaluation.table, request, evaluation.keys, used_columns)
    names = ", ".join(map(truncate_text, columns))
    return evaluation.translate("export.data_notice", name=truncate_text(evaluation.table.name), columns=names)


def export_figure(
    slug: str,
    keys: Keys,
    table: Table | None,
    language: str,
    slider_keys: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> str:
    """Return the HTML of a link's figure, of at most MAX_FILE_BYTES. Raise InputError if that is impossible."""
    if (row_count := 1 if table is None else len(table.grid)) > MAX_TABLE_ROWS:
        raise InputError("export_many_rows", limit=f"{MAX_TABLE_ROWS:,}")
    with suppress_float_warnings():
        evaluation = evaluate_link(slug, keys, table, language, make_nested_executor(scale_progress(progress, 0, 0.1)))
        if evaluation.error:
            raise evaluation.error
        chosen_keys, title = choose_sliders(evaluation.view, slider_keys), evaluation.translate(f"{slug}.heading")

        def build_page(view: View) -> Page:
            return Page(title, language, body=lay_out_figure(view, chosen_keys), style="exported")

        assets = list_assets(Chunk([build_view_node(evaluation, (), build_page, 1, 0)]))
        max_bytes = int((MAX_FILE_BYTES - _SCRIPT_BYTES) / _BASE64_RATIO) - sum(map(len, map(compress_asset, assets)))
        max_state_count = min(_MAX_STATE_COUNT, _MAX_ROW_VISITS // row_count)
        while True:
            node = build_view_node(evaluation, chosen_keys, build_page, max_state_count, max_bytes, progress)
            chunks = {"figure": encode_chunk(Chunk([node]), progress)}
            document = build_standalone_document(title, language, chunks, assets)
            is_missing_sliders = slider_keys is not None and len(node.slider_keys) < len(chosen_keys)
            if len(document.encode()) <= MAX_FILE_BYTES and not is_missing_sliders:
                return document
            if len(node.states) == 1 or is_missing_sliders:
                raise InputError("export_too_large", limit=MAX_FILE_BYTES // 10**6)
            max_bytes //= 2
