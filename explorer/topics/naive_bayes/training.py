"""The table, the columns and the order of classes that a link names, and the classifier fitted to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from explorer.core.errors import InputError, truncate_text
from explorer.core.lists import MAX_LIST_LENGTH, check_distinct, join_entries, split_entries
from explorer.core.parameters import SEED, Choice, Text
from explorer.core.query import Query
from explorer.data.cells import Column
from explorer.data.labels import find_label
from explorer.data.tables import Table
from explorer.topics.naive_bayes.classifier import Classifier
from explorer.topics.naive_bayes.examples import LABELED_EXAMPLES, load_example_table
from explorer.topics.naive_bayes.labeled_data import MAX_FEATURES, LabeledData, is_id_column, read_labeled_data
from explorer.topics.shared.tables.link_keys import COPY, FILE, FILE_ID, LAYER_KEYS, build_missing_file_error

SOURCE = Choice("source", ("example", "file"))
EXAMPLE = Choice("example", tuple(LABELED_EXAMPLES))
LABEL, WEIGHTS = Text("label"), Text("weights")
FEATURES, CATEGORICAL, CLASSES = (
    Text(key, max_length=MAX_LIST_LENGTH) for key in ("features", "categorical", "classes")
)
# A longer default is not written into the address.
MAX_DEFAULT_LENGTH = 2000


@dataclass(frozen=True, eq=False)
class Source:
    """A table, and for a built-in `example` its default keys and the Chinese for its words.

    The rows of a table that `is_private` must not enter the link.
    """

    table: Table
    example: str = ""
    defaults: Mapping[str, str] = field(default_factory=dict)
    chinese_words: Mapping[str, str] = field(default_factory=dict)
    is_private: bool = False

    def find_word(self, text: str) -> str:
        """Return the table's word for `text`, which a link to an example may give in Chinese."""
        return next((word for word, chinese in self.chinese_words.items() if chinese == text), text)

    def read_entries(self, query: Query, parameter: Text, default: str = "") -> list[str]:
        """Read a list of the table's words."""
        text = query.read(replace(parameter, default=default or self.defaults.get(parameter.name, "")))
        return [self.find_word(entry) for entry in split_entries(text)]


@dataclass(eq=False)
class Training:
    """The training data and their classifier.

    Attributes:
        listed_names: The columns that `features` lists: the attributes, and the column of frequencies if it is there.
        id_names: The columns that only tell the rows apart, whether they are attributes or not.
        cache: The last cross-validation, by its settings.
    """

    data: LabeledData
    listed_names: tuple[str, ...]
    id_names: tuple[str, ...]
    weights_name: str
    cache: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def names(self) -> list[str]:
        """The names of the attributes."""
        return [attribute.name for attribute in self.data.attributes]

    @cached_property
    def classifier(self) -> Classifier:
        """The classifier fitted to all rows."""
        return Classifier.fit(self.data.attributes, self.data.labels, len(self.data.classes), self.data.weights)

    def format_row(self, index: int) -> list[str]:
        """Return each attribute's value in the row at `index`."""
        return [attribute.format_value(index) for attribute in self.data.attributes]


def infer_source(keys: Mapping[str, str]) -> str:
    """Return the default of `source` for a link with these keys."""
    names_file = any(keys.get(parameter.name) for parameter in (FILE, FILE_ID, COPY))
    return "file" if names_file or (keys.get(LABEL.name) and not keys.get(EXAMPLE.name)) else "example"


def read_source(query: Query, table: Table | None) -> Source:
    """Return the user's table if there is one, else the example that the link names."""
    choice = query.read(SOURCE.with_default("file" if table else infer_source(query.keys)))
    if table is not None:
        return Source(table, is_private=not query.has(COPY.name))
    if choice == "file":
        raise build_missing_file_error(query)
    name = query.read(EXAMPLE)
    example = LABELED_EXAMPLES[name]
    seed = query.read(SEED) if example.is_simulated else SEED.default
    return Source(load_example_table(name, int(seed)), name, example.keys, example.chinese_words)


def match_classes(classes: Sequence[str], entries: Sequence[str], *, is_strict: bool) -> list[int | None]:
    """Return the index among `classes` of each entry of the key `classes`, or None for one that the table lacks.

    If `is_strict`, raise InputError unless the entries name each class once.
    """
    indices = [find_label(classes, entry) for entry in entries]
    found = [index for index in indices if index is not None]
    options = ", ".join(map(truncate_text, classes))
    if is_strict and None in indices:
        value = truncate_text(entries[indices.index(None)])
        raise InputError("class_absent", key=CLASSES.name, value=value, options=options)
    if len(set(found)) < len(found) or (is_strict and len(found) < len(classes)):
        raise InputError("classes_incomplete", key=CLASSES.name, options=options)
    return indices


def _order_classes(data: LabeledData, entries: Sequence[str], *, is_strict: bool) -> LabeledData:
    """Put the classes in the order of `entries`, followed by any that those omit."""
    order = [index for index in match_classes(data.classes, entries, is_strict=is_strict) if index is not None]
    order += [index for index in range(len(data.classes)) if index not in order]
    return replace(data, classes=tuple(data.classes[index] for index in order), labels=np.argsort(order)[data.labels])


def _find_id_names(columns: tuple[Column, ...]) -> tuple[str, ...]:
    return tuple(column.name for column in islice(columns, MAX_FEATURES) if is_id_column(column))


def _build_training(
    data: LabeledData,
    listed: tuple[Column, ...],
    weights: Column | None,
    id_names: tuple[str, ...],
    class_entries: tuple[str, ...],
    is_strict: bool,
) -> Training:
    if class_entries:
        data = _order_classes(data, class_entries, is_strict=is_strict)
    return Training(data, tuple(column.name for column in listed), id_names, weights.name if weights else "")


def _read_features(query: Query, source: Source, default: list[Column]) -> list[Column]:
    """Read `features`. For the user's table the default enters the address, so that `query` keeps its meaning."""
    default_text = join_entries(column.name for column in default)
    is_written = not source.example and len(default_text) <= MAX_DEFAULT_LENGTH
    names = source.read_entries(query, FEATURES, default_text if is_written else "")
    features = [source.table.get_column(FEATURES.name, name) for name in names if name]
    check_distinct(FEATURES.name, [column.name for column in features])
    return features or default


def read_training(query: Query, source: Source) -> Training:
    """Read the columns and the order of classes, and return the training data."""
    table = source.table
    label_name = source.find_word(query.read(replace(LABEL, default=source.defaults.get(LABEL.name, ""))))
    label = table.get_column(LABEL.name, label_name)
    weights = table.get_column(WEIGHTS.name, name) if (name := query.read(WEIGHTS)) else None
    names = filter(None, source.read_entries(query, CATEGORICAL))
    categorical_names = frozenset(table.get_column(CATEGORICAL.name, name).name for name in names)
    others = tuple(column for column in table.columns.values() if column not in (label, weights))
    id_names = table.read_cached(_find_id_names, others)
    default = [column for column in others if column.name in categorical_names or column.name not in id_names]
    features = _read_features(query, source, default)
    if label in features or label is weights:
        key = WEIGHTS.name if label is weights else FEATURES.name
        raise InputError("label_is_feature", key=key, name=truncate_text(label.name))
    if len(features) > MAX_FEATURES:
        raise InputError("too_many_features", key=FEATURES.name, count=len(features), limit=MAX_FEATURES)
    if features in ([], [weights]):
        code = "only_ids" if id_names else "no_features"
        raise InputError(code, key=LABEL.name, names=truncate_text(", ".join(id_names)))
    # A layer can remove or add a class, and must not invalidate the loss matrix.
    is_strict = not query.keys.keys() & LAYER_KEYS
    class_entries = tuple(source.read_entries(query, CLASSES))
    attribute_columns = [column for column in features if column is not weights]
    data = table.read_cached(read_labeled_data, label, attribute_columns, categorical_names, weights)
    return table.read_cached(_build_training, data, tuple(features), weights, id_names, class_entries, is_strict)
