"""The Python API: a page's result, without a server and without Streamlit."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv as arrow_csv

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.execution import run_inline
from explorer.core.lists import check_distinct, join_entries, split_entries
from explorer.core.number_text import serialize_number
from explorer.core.parameters import LANGUAGE
from explorer.core.query import Keys, Query, apply_changes, build_link, split_link
from explorer.data.tables import MAX_FILE_MB, File, Table
from explorer.i18n.translator import Translator, get_language
from explorer.topics.base import Report
from explorer.topics.registry import get_topic
from explorer.topics.report import parse_link, replace_non_finite
from explorer.topics.shared.tables.link_keys import load_table
lazy from explorer.export.figure import export_figure
lazy from explorer.notebook.display import build_mime_bundle, create_widget

type TableSource = str | os.PathLike[str] | pd.DataFrame | Mapping[str, Iterable[Any]]


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of `analyze`.

    Attributes:
        page: The page's slug.
        keys: The link's keys, with the defaults written out.
    """

    page: str
    keys: Keys
    _report: Report = field(repr=False)
    _result: Any = field(repr=False)
    _file: File | None = field(repr=False)
    _table: Table | None = field(repr=False)

    def to_dict(self) -> Report:
        """Return what `bayes-explorer report` prints."""
        return replace_non_finite(self._report)

    def to_link(self, base_url: str = "") -> str:
        """Return the link that opens this result in the app at `base_url`. It does not hold a table."""
        return (base_url and f"{base_url.rstrip('/')}/") + build_link(self.page, self.keys)

    def save_html(self, path: str | os.PathLike[str], sliders: Sequence[str] | None = None) -> None:
        """Write the live figure as one HTML file, with the sliders for these keys or the page's main ones."""
        language, slider_keys = get_language(self.keys), split_entries(sliders) if isinstance(sliders, str) else sliders
        try:
            document = export_figure(self.page, self.keys, self._table, language, slider_keys)
        except InputError as error:
            raise ValueError(Translator(language).describe_error(error)) from None
        Path(path).write_text(document, encoding="utf-8")

    def to_widget(self) -> Any:
        """Return the live figure as an anywidget. It needs the extra `notebook`."""
        return create_widget(self.page, self.keys, self._file)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return build_mime_bundle(self.page, self.keys, self._file, repr(self))

    def to_draws(self) -> dict[str, Array]:
        """Return each quantity's draws as (chains, draws), for `arviz.from_dict({"posterior": ...})`."""
        with suppress_float_warnings():
            draws = get_topic(self.page).get_draws(self._result)
        if draws is None:
            raise ValueError(f"The page {self.page!r} has no draws.")
        return {name: np.asarray(values) for name, values in draws.items()}


def read_table_file(path: str | os.PathLike[str]) -> File:
    """Read a user's file, up to one byte past the size limit. Raise InputError if it cannot be read."""
    try:
        with Path(path).open("rb") as stream:
            return File(Path(path).name, stream.read(MAX_FILE_MB * 2**20 + 1))
    except OSError as error:
        raise InputError("file_unreadable", name=os.fspath(path)) from error


def _convert_column(cells: pd.Series) -> pa.Array:
    """Return the text of each cell on one line, and "" for a missing value."""
    if cells.dtype.kind in "iuf":
        return pa.array(cells).cast(pa.string()).fill_null("")
    return pa.array(cells.astype("str").fillna("").str.replace(r"\s+", " ", regex=True).str.strip(), pa.string())


def _convert_table(table: TableSource) -> File:
    if isinstance(table, str | os.PathLike):
        return read_table_file(table)
    frame = pd.DataFrame(table)
    names = [" ".join(str(name).split()) for name in frame.columns]
    check_distinct("table", names)
    content = io.BytesIO()
    arrow_csv.write_csv(pa.table([_convert_column(cells) for _, cells in frame.items()], names=names), content)
    return File("table", content.getvalue(), is_tidy=True)


def _serialize_value(value: Any) -> str:
    """Return the link text of a number, a string, a list, or a list of lists such as a matrix."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return _serialize_value(value.item())
    if isinstance(value, Iterable):
        items = list(value)
        if any(np.ndim(item) for item in items):
            return ";".join(map(_serialize_value, items))
        return join_entries(map(_serialize_value, items))
    return serialize_number(float(value)) if isinstance(value, int | float | np.number | np.bool_) else str(value)


def analyze(page_or_link: str, table: TableSource | None = None, **keys: Any) -> Analysis:
    """Compute a page's result.

    Args:
        page_or_link: A page's slug, `page?query`, or a whole URL.
        table: The user's table: a file's path, a DataFrame, or columns by name.
        **keys: Link keys, as numbers, strings or lists. They override those of the link; None removes one.

    Raises:
        ValueError: The input is invalid. The message is the page's, in the language of the key `lang`.
    """
    slug, query = split_link(page_or_link)
    changes = {key: None if value is None else _serialize_value(value) for key, value in keys.items()}
    query = Query(apply_changes(query.keys, changes))
    try:
        topic, file = get_topic(slug), None if table is None else _convert_table(table)
        with suppress_float_warnings():
            loaded_table = load_table(query, file)
            result = topic.compute_result(parse_link(topic, query, loaded_table), run_inline)
            report = topic.build_report(result) | {"ignored_keys": query.ignored_keys}
    except InputError as error:
        raise ValueError(Translator(get_language(query.keys)).describe_error(error)) from None
    language_keys = {LANGUAGE.name: query.keys[LANGUAGE.name]} if LANGUAGE.name in query.keys else {}
    return Analysis(slug, language_keys | query.used_keys, report, result, file, loaded_table)
