"""The link keys of the naive Bayes page."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.errors import InputError, truncate_text
from explorer.core.lists import MAX_LIST_LENGTH, join_entries, parse_entry
from explorer.core.number_text import normalize_text, round_significant, serialize_number
from explorer.core.parameters import SEED, Choice, Number, Text
from explorer.core.query import Query
from explorer.data.cells import MISSING
from explorer.data.grid import MAX_ROWS
from explorer.data.labels import MISSING_CODE, find_label
from explorer.data.tables import Table
from explorer.topics.naive_bayes.classifier import Attribute
from explorer.topics.naive_bayes.labeled_data import MAX_SCORES
from explorer.topics.naive_bayes.training import (
    CLASSES,
    MAX_DEFAULT_LENGTH,
    Source,
    Training,
    match_classes,
    read_source,
    read_training,
)
from explorer.topics.shared.decisions.config import LOSS, MISTAKE_KEY, REJECT, Costs, list_mistakes, read_costs
from explorer.topics.shared.tables.link_keys import FILE_ID

VIEW = Choice("view", ("working", "smoothing", "regions", "check"))
OTHERS = Choice("others", ("ignored", "query"))
QUERY = Text("query", max_length=MAX_LIST_LENGTH)
SMOOTHING = Number("smoothing", 1, 0, 1e12, slider=(0, 5), label="class_smoothing")
COPIES = Number("copies", 0, 0, 1000, is_integer=True, slider=(0, 10), label="attribute_copies")
FOLDS = Number("folds", 10, 2, 200, is_integer=True, slider=(2, 20), label="validation_folds")
DUPLICATE, X_AXIS, Y_AXIS = Text("duplicate"), Text("x"), Text("y")
# How a link writes an unknown value of the query, because an empty key is dropped.
UNKNOWN_ENTRY = "?"
_QUERY_NUMBER = Number(QUERY.name, np.nan)
_MAX_LISTED_NAMES = 40


@dataclass(frozen=True, eq=False)
class NaiveBayesConfig:
    """A fitted classifier and the query put to it.

    Attributes:
        entries: The query as it was typed, one entry for each attribute.
        query: The number or the level's index for each attribute; NaN or MISSING_CODE if it is unknown.
        settings: The values of `smoothing`, `copies`, `folds` and `seed`.
        duplicated_index: The attribute that `copies` duplicates.
        axes: The one or two attributes of the map of decision regions.
        holds_others: Whether that map holds the other attributes at the query's values.
    """

    view: str
    source: Source
    training: Training
    entries: list[str]
    query: list[float]
    costs: Costs
    settings: dict[str, float]
    duplicated_index: int
    axes: tuple[int, ...]
    holds_others: bool

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The attributes of the training data."""
        return self.training.data.attributes

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, in the order of the loss matrix."""
        return self.training.data.classes

    @property
    def values(self) -> dict[str, float]:
        """The current value of every slider that can move a figure, by key."""
        indices = (index for index, attribute in enumerate(self.attributes) if not attribute.levels)
        return self.settings | self.costs.values | {get_query_key(index): self.query[index] for index in indices}


def get_query_key(index: int) -> str:
    """Return the key of the control for the query's value of the attribute at `index`."""
    return f"query_{index + 1}"


def is_unknown_entry(entry: str) -> bool:
    """Return whether an entry of the query stands for an unknown value."""
    return normalize_text(entry).lower() in MISSING


def _find_typical_entry(attribute: Attribute) -> str:
    """Return the rounded median or the mode. A value that only one row has would disclose that row."""
    if attribute.levels:
        counts = np.bincount(attribute.values + 1, minlength=2)[1:]
        return attribute.levels[counts.argmax()] if counts.max() > 1 else UNKNOWN_ENTRY
    values = attribute.values[~np.isnan(attribute.values)]
    if not len(values):
        return UNKNOWN_ENTRY
    median, spread = float(np.median(values)), float(np.ptp(values))
    extra_digits = int(np.log10(abs(median) / spread)) if abs(median) > spread > 0 else 0
    return serialize_number(round_significant(median, 3 + extra_digits))


def _list_default_entries(query: Query, source: Source, training: Training) -> list[str]:
    if source.example:
        names = [name for name in source.table.columns if name != source.defaults["label"]]
        entries = dict(zip(names, source.defaults[QUERY.name].split(","), strict=True))
        return [entries.get(name, UNKNOWN_ENTRY) for name in training.names]
    # The page, whose links have `file_id`, opens a new table on a typical case.
    if query.has(FILE_ID.name):
        return [_find_typical_entry(attribute) for attribute in training.data.attributes]
    return []


def _read_entries(query: Query, source: Source, training: Training) -> list[str]:
    """Return one entry for each attribute. Entries for id columns and for the frequencies are allowed, and dropped."""
    names = training.names
    if not query.has(QUERY.name):
        entries = _list_default_entries(query, source, training)
        if len(text := join_entries(entries)) <= MAX_DEFAULT_LENGTH:
            query.read(replace(QUERY, default=text))
        return entries or [""] * len(names)
    entries = source.read_entries(query, QUERY)
    skipped_names = {*training.id_names, training.weights_name}
    all_names = [name for name in source.table.columns if name in names or name in skipped_names]
    without_weights = [name for name in all_names if name != training.weights_name]
    for listed_names in (names, training.listed_names, all_names, without_weights):
        is_in_order = [name for name in listed_names if name in names] == names
        if len(entries) == len(listed_names) and is_in_order:
            return [entry for entry, name in zip(entries, listed_names, strict=True) if name in names]
    options = ", ".join(map(truncate_text, names[:_MAX_LISTED_NAMES]))
    raise InputError("query_entries", key=QUERY.name, count=len(entries), size=len(names), options=options)


def _parse_value(attribute: Attribute, entry: str) -> float:
    if attribute.levels:
        return MISSING_CODE if (index := find_label(attribute.levels, entry)) is None else index
    if is_unknown_entry(entry) or np.isnan(attribute.values).all():
        return np.nan
    return parse_entry(_QUERY_NUMBER, entry, attribute.name)


def _read_attribute_index(query: Query, source: Source, names: Sequence[str], parameter: Text, default: int) -> int:
    if not (name := source.find_word(query.read(parameter))):
        return default
    if (index := find_label(names, name)) is None:
        options = ", ".join(map(truncate_text, names[:_MAX_LISTED_NAMES]))
        raise InputError("not_option", key=parameter.name, value=truncate_text(name), options=options)
    return index


def _read_axes(query: Query, source: Source, training: Training) -> tuple[int, ...]:
    """Read `x` and `y`. They default to the last two continuous attributes, which give the more informative map."""
    attributes = training.data.attributes
    *_, first, second = 2 * sorted(range(len(attributes)), key=lambda index: not attributes[index].levels)
    x = _read_attribute_index(query, source, training.names, X_AXIS, first)
    y = _read_attribute_index(query, source, training.names, Y_AXIS, first if x == second else second)
    return (x,) if x == y else (x, y)


def _read_class_costs(query: Query, source: Source, classes: Sequence[str]) -> Costs:
    """Read the losses. If a layer has changed the classes, those that `classes` lists keep theirs; others get 0-1."""
    entries = source.read_entries(query, CLASSES)
    indices = match_classes(classes, entries, is_strict=False)
    if not entries or indices == list(range(len(classes))):
        return read_costs(query, classes)
    losses = np.where(np.eye(len(classes)), "0", "1").tolist()
    if (text := query.read(LOSS)) and len(entries) > 1:
        listed = read_costs(Query({LOSS.name: text}), entries).entries
        positions = [position for position, index in enumerate(indices) if index is not None]
        for row, column in np.ndindex(len(positions), len(positions)):
            losses[row][column] = listed[positions[row]][positions[column]]
    query.read(REJECT)
    keys = {LOSS.name: ";".join(map(join_entries, losses)), REJECT.name: query.get_text(REJECT.name)}
    mistake = query.keys.get(MISTAKE_KEY, "")
    if len(classes) > 2 and mistake in map(str, range(1, len(list_mistakes(len(classes))) + 1)):
        keys[MISTAKE_KEY] = query.read(Text(MISTAKE_KEY))
    return read_costs(Query(keys), classes)


def parse_config(query: Query, table: Table | None) -> NaiveBayesConfig:
    """Read and validate the page's keys."""
    view = query.read(VIEW.with_default("check" if query.has(FOLDS.name) else "working"))
    settings = query.read_all([SMOOTHING])
    for parameter in (COPIES, FOLDS, SEED):
        is_used = view == "check" or (parameter is not FOLDS and query.has(parameter.name))
        settings[parameter.name] = query.read(parameter) if is_used else query.peek(parameter)
    source = read_source(query, table)
    training = read_training(query, source)
    data, entries = training.data, _read_entries(query, source, training)
    if view == "check" and (data.size > MAX_ROWS or data.size * len(data.classes) > MAX_SCORES):
        raise InputError("too_many_to_validate", key=VIEW.name, rows=f"{MAX_ROWS:,}", limit=f"{MAX_SCORES:,}")
    is_map = view == "regions"
    return NaiveBayesConfig(
        view=view,
        source=source,
        training=training,
        entries=entries,
        query=[_parse_value(attribute, entry) for attribute, entry in zip(data.attributes, entries, strict=True)],
        costs=_read_class_costs(query, source, data.classes),
        settings=settings,
        duplicated_index=_read_attribute_index(query, source, training.names, DUPLICATE, 0),
        axes=_read_axes(query, source, training) if is_map else (),
        holds_others=is_map and query.read(OTHERS) == "query",
    )
