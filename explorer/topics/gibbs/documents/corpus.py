"""The documents of a link: a built-in corpus, or two columns of the user's table."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import LANGUAGE, Choice, Text
from explorer.core.query import Query
from explorer.data.cells import Column
from explorer.data.labels import MISSING_CODE
from explorer.data.tables import Table
from explorer.topics.gibbs.documents.model import UNKNOWN
from explorer.topics.gibbs.documents.word_counts import PATTERNS, WordCounts, count_words
from explorer.topics.gibbs.examples import CORPORA, KNOWN_HEADLINE_COUNT
from explorer.topics.shared.problem.config import COLUMN
from explorer.topics.shared.tables.link_keys import build_missing_file_error

MAX_DOCUMENTS = 100_000
MAX_CLASSES = 50
_MAX_INSPECTED_COLUMNS = 100

EXAMPLE = Choice("example", tuple(CORPORA))
SPLIT = Choice("split", ("auto", *PATTERNS))
LABEL = Text("label")


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts with their word counts and labels.

    Attributes:
        rows: Each document's number, counted from 1 below the header.
        labels: Each document's index into `class_names`, or UNKNOWN.
        is_given: Whether each label is used with known=some.
        columns: The table's column of texts, and that of labels if there is one.
    """

    texts: list[str]
    rows: Array
    word_counts: WordCounts
    class_names: list[str]
    labels: Array
    is_given: Array
    columns: tuple[Column, ...] = ()


@cache
def load_example_corpus(name: str) -> Corpus:
    """Return the built-in corpus `name`."""
    texts, classes = zip(*CORPORA[name], strict=True)
    names, rows = list(dict.fromkeys(classes)), np.arange(len(texts)) + 1
    labels = np.array([names.index(label) for label in classes])
    return Corpus(list(texts), rows, count_words(texts), names, labels, rows <= KNOWN_HEADLINE_COUNT)


def _read_classes(column: Column) -> tuple[list[str], Array]:
    names, codes = column.labels.names, column.labels.codes
    if len(names) > MAX_CLASSES:
        name = truncate_text(column.name)
        raise InputError(
            "too_many_document_classes",
            key=LABEL.name,
            other=COLUMN.name,
            name=name,
            size=len(names),
            limit=MAX_CLASSES,
        )
    return list(names), np.where(codes == MISSING_CODE, UNKNOWN, codes)


def _build_table_corpus(table: Table, text_name: str, label_name: str, split: str) -> Corpus:
    text_column = table.get_column(COLUMN.name, text_name)
    label_column = table.get_column(LABEL.name, label_name) if label_name else None
    if (size := len(text_column.cells)) > MAX_DOCUMENTS:
        raise InputError("too_many_documents", key=COLUMN.name, size=size, limit=MAX_DOCUMENTS)
    if text_column is label_column:
        raise InputError("text_is_label", key=LABEL.name, other=COLUMN.name, name=truncate_text(text_column.name))
    texts = text_column.cells.tolist()
    names, labels = _read_classes(label_column) if label_column else ([], np.full(size, UNKNOWN))
    word_counts = count_words(texts, split)
    if not len(word_counts.vocabulary):
        raise InputError("no_words", key=COLUMN.name, name=truncate_text(text_column.name))
    rows = table.rows.to_numpy() - (table.options.header or 0)
    columns = (text_column, label_column) if label_column else (text_column,)
    return Corpus(texts, rows, word_counts, names, labels, labels != UNKNOWN, columns)


def _find_label_column(table: Table, text_name: str) -> str:
    """Return the column called "label", or else the only other one that is partly empty and has few values."""
    if table.has_column("label"):
        return "label"
    names = [
        column.name
        for column in islice(table.columns.values(), _MAX_INSPECTED_COLUMNS)
        if column.name != text_name and column.is_missing.any() and 1 < len(column.list_levels()) <= MAX_CLASSES
    ]
    return names[0] if len(names) == 1 else ""


def read_corpus(query: Query, table: Table | None, source: str) -> Corpus:
    """Return the corpus of `source`, which is "example" or "file"."""
    if source == "example":
        return load_example_corpus(query.read(EXAMPLE.with_default(f"headlines-{query.peek(LANGUAGE)}")))
    if table is None:
        raise build_missing_file_error(query)
    text_name = query.read(replace(COLUMN, default="text" if table.has_column("text") else ""))
    label = LABEL if query.has(LABEL.name) else replace(LABEL, default=_find_label_column(table, text_name))
    return table.read_cached(_build_table_corpus, table, text_name, query.read(label), query.read(SPLIT))
