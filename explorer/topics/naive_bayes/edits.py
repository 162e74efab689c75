"""How the page's controls and buttons change its link keys."""

from collections.abc import Mapping

import numpy as np

from explorer.core.lists import join_entries, split_entries
from explorer.core.parameters import Number
from explorer.core.query import Changes, Keys
from explorer.data.tables import File
from explorer.i18n.translator import Translator
from explorer.topics.naive_bayes.analysis import compute_log_terms, compute_posterior
from explorer.topics.naive_bayes.classifier import CategoricalLikelihood
from explorer.topics.naive_bayes.config import (
    DUPLICATE,
    QUERY,
    SMOOTHING,
    UNKNOWN_ENTRY,
    X_AXIS,
    Y_AXIS,
    NaiveBayesConfig,
    get_query_key,
    is_unknown_entry,
)
from explorer.topics.naive_bayes.examples import write_example_file
from explorer.topics.naive_bayes.regions_figure import PICK_KEY, convert_point
from explorer.topics.naive_bayes.training import CATEGORICAL, CLASSES, FEATURES, LABEL, SOURCE
from explorer.topics.shared.decisions.config import LOSS, MISTAKE_KEY
from explorer.topics.shared.decisions.controls import apply_loss_edit
from explorer.views.controls import Edit

RANDOM_ROW_ACTION, ZERO_COUNT_ACTION = "random-row", "zero-count"
_ATTRIBUTE_KEYS = (X_AXIS.name, Y_AXIS.name, DUPLICATE.name)
COLUMN_KEYS = (FEATURES.name, CATEGORICAL.name, *_ATTRIBUTE_KEYS)
DEPENDENT_KEYS = (*COLUMN_KEYS, QUERY.name, CLASSES.name, LOSS.name, MISTAKE_KEY)
# An empty key would mean the default, so a lone comma stands for an empty list.
_EMPTY_LIST = ","


def _write_query(config: NaiveBayesConfig, entries: Mapping[int, str]) -> dict[str, str | None]:
    texts = (entries.get(index, entry).strip() or UNKNOWN_ENTRY for index, entry in enumerate(config.entries))
    return {QUERY.name: join_entries(texts)}


def find_zero_count(config: NaiveBayesConfig) -> dict[int, str]:
    """Return an attribute's index and a value of it that the most probable class has never had, or {}."""
    mode = int(np.nan_to_num(compute_posterior(compute_log_terms(config, config.values))).argmax())
    for index, likelihood in enumerate(config.training.classifier.likelihoods):
        if isinstance(likelihood, CategoricalLikelihood) and likelihood.known_counts[mode]:
            is_zero = likelihood.is_seen & (likelihood.counts[mode] == 0)
            if is_zero.any():
                return {index: config.attributes[index].levels[is_zero.argmax()]}
    return {}


def _apply_query_changes(config: NaiveBayesConfig, changes: Changes) -> dict[str, str | None]:
    """Replace the changes of single values, and a click on the map, by a change of `query`."""
    indices = {get_query_key(index): index for index in range(len(config.attributes))}
    entries = {indices[key]: text or "" for key, text in changes.items() if key in indices}
    for index, entry in entries.items():
        if not config.attributes[index].levels and not is_unknown_entry(entry):
            Number(get_query_key(index), 0).parse(entry)
    if point := changes.get(PICK_KEY):
        entries |= convert_point(config, point)
    other_changes = {key: text for key, text in changes.items() if key not in indices and key != PICK_KEY}
    return other_changes | (_write_query(config, entries) if entries else {})


def _change_features(config: NaiveBayesConfig, keys: Keys, text: str) -> dict[str, str | None]:
    """Change `features`. The attributes that stay keep their values in the query, and their roles."""
    chosen_names = split_entries(text)
    names = [name for name in config.source.table.columns if name in chosen_names]
    if not names:
        return {}
    entries = dict(zip(config.training.names, config.entries, strict=True))
    changes = {
        FEATURES.name: join_entries(names),
        QUERY.name: join_entries(entries.get(name) or UNKNOWN_ENTRY for name in names),
    }
    stale_keys = [key for key in _ATTRIBUTE_KEYS if key in keys and config.source.find_word(keys[key]) not in names]
    return {**changes, **dict.fromkeys(stale_keys)}


def apply_edit(config: NaiveBayesConfig, keys: Keys, edit: Edit) -> Changes:
    """Translate `edit` into changes of link keys. Raise InputError for a query value that is not a number."""
    if config.source.example and keys.get(SOURCE.name) == "file":
        # The example on show only stands in for a table that is absent or invalid, so its values do not apply.
        return {key: text for key, text in edit.changes.items() if not key.startswith(("query_", "loss_", PICK_KEY))}
    changes = _apply_query_changes(config, apply_loss_edit(config.costs, edit.changes))
    if LOSS.name in changes:
        changes[CLASSES.name] = join_entries(config.classes)
    if FEATURES.name in changes and QUERY.name not in changes:
        changes |= _change_features(config, keys, changes.pop(FEATURES.name) or "")
    if changes.get(CATEGORICAL.name) == "":
        changes[CATEGORICAL.name] = _EMPTY_LIST
    if edit.action == RANDOM_ROW_ACTION:
        row = int(np.random.default_rng().integers(len(config.training.data.labels)))
        changes |= _write_query(config, dict(enumerate(config.training.format_row(row))))
    if edit.action == ZERO_COUNT_ACTION:
        changes |= _write_query(config, find_zero_count(config)) | {SMOOTHING.name: "0"}
    return changes


def export_example(config: NaiveBayesConfig, translate: Translator) -> tuple[File, Changes]:
    """Return the example as a file in the reader's language, and the keys that refer to it in that language."""
    words = config.source.chinese_words if translate.language == "zh" else {}
    names = config.training.names
    lists = {
        FEATURES.name: names,
        CLASSES.name: config.classes,
        QUERY.name: [entry or UNKNOWN_ENTRY for entry in config.entries],
    }
    single_names = {LABEL.name: config.training.data.label_name, DUPLICATE.name: names[config.duplicated_index]}
    if config.axes:
        single_names |= {X_AXIS.name: names[config.axes[0]], Y_AXIS.name: names[config.axes[-1]]}
    categorical = [
        attribute.name for attribute in config.attributes if attribute.levels and attribute.levels[0][0].isdigit()
    ]
    changes = {key: join_entries(words.get(word, word) for word in entries) for key, entries in lists.items()}
    changes |= {key: words.get(name, name) for key, name in single_names.items()}
    changes[CATEGORICAL.name] = join_entries(words.get(name, name) for name in categorical)
    return write_example_file(config.source.example, int(config.settings["seed"]), words), changes
