"""The controls of the naive Bayes page."""

from dataclasses import replace

import numpy as np

from explorer.core.lists import join_entries
from explorer.core.parameters import Number
from explorer.data.labels import MISSING_CODE
from explorer.topics.naive_bayes.analysis import NaiveBayesResult
from explorer.topics.naive_bayes.config import (
    COPIES,
    DUPLICATE,
    FOLDS,
    OTHERS,
    QUERY,
    SMOOTHING,
    X_AXIS,
    Y_AXIS,
    NaiveBayesConfig,
    get_query_key,
    is_unknown_entry,
)
from explorer.topics.naive_bayes.display_names import DisplayNames
from explorer.topics.naive_bayes.edits import RANDOM_ROW_ACTION
from explorer.topics.naive_bayes.regions_figure import COARSE_SIDE, compute_value_span
from explorer.topics.naive_bayes.training import CATEGORICAL, CLASSES, EXAMPLE, FEATURES, SOURCE
from explorer.topics.shared.decisions.controls import build_loss_controls
from explorer.topics.shared.decisions.figures import shorten_label
from explorer.views.axes import MAX_STOPS
from explorer.views.controls import Button, MultiSelect, Select, Slider, make_select, make_slider, make_text_box
from explorer.views.elements import Element, Fold, Group, TableSlot, Text, map_elements

# The class of a control that edits the classifier on show. tables.css hides it while the user's table is unusable.
NEEDS_TABLE_STYLE = "needs-table"
_MAX_QUERY_CONTROLS = 20
_MAX_OPTION_COUNT = 300
# How many posterior probabilities the frames of one slider may compute.
_MAX_SWEEP_COST = 3_000_000


def _count_stops(config: NaiveBayesConfig) -> int:
    """Return the number of slider stops, which is lower where each frame is a whole map or a pass over all rows."""
    point_count = {"regions": COARSE_SIDE**2, "check": config.training.data.size}.get(config.view)
    return int(np.clip(_MAX_SWEEP_COST // (point_count * len(config.classes)), 11, 26)) if point_count else MAX_STOPS


def _build_data_controls(names: DisplayNames) -> list[Element]:
    translate, example = names.translate, names.config.source.example
    choice = "example" if example else "file"
    label = translate("naive-bayes.data")
    selects = [
        make_select(SOURCE, choice, "naive-bayes.source.{}", translate, layout="buttons", label=label, hides_label=True)
    ]
    if example:
        label = translate("naive-bayes.source.example")
        select = make_select(EXAMPLE, example, "naive-bayes.examples.{}.name", translate, label=label, hides_label=True)
        selects.append(replace(select, style="example-choice"))
    return [*selects, TableSlot()]


def _build_level_select(names: DisplayNames, index: int) -> Select:
    config, levels, entry = names.config, names.config.attributes[index].levels, names.config.entries[index]
    if config.query[index] != MISSING_CODE:
        entry = levels[int(config.query[index])]
    elif is_unknown_entry(entry):
        entry = ""
    options = {level: shorten_label(names.translate_word(level), 40) for level in (*levels[:_MAX_OPTION_COUNT], entry)}
    options[""] = names.translate("naive-bayes.unknown")
    return Select(get_query_key(index), names.format_attribute(index, 16), options, text=entry)


def _build_value_slider(names: DisplayNames, index: int, max_stops: int) -> Slider:
    config, entry = names.config, names.config.entries[index]
    parameter = Number(get_query_key(index), np.nan, slider=compute_value_span(config.attributes[index]))
    label = names.format_attribute(index, 30)
    slider = make_slider(parameter, config.query[index], names.translate, label=label, max_stops=max_stops)
    return replace(slider, text="" if is_unknown_entry(entry) else entry)


def _build_query_controls(names: DisplayNames) -> Group:
    config, translate = names.config, names.translate
    is_on_map = bool(config.axes) and not config.holds_others
    indices = list(config.axes) if is_on_map else list(range(len(config.attributes)))
    elements: list[Element] = [Text(translate("naive-bayes.query_heading"), "heading", "likelihood")]
    if len(indices) > _MAX_QUERY_CONTROLS:
        indices = indices[:_MAX_QUERY_CONTROLS]
        elements.append(Text(translate("naive-bayes.more_in_box", count=len(indices)), "aside"))
    selects = [_build_level_select(names, index) for index in indices if config.attributes[index].levels]
    if selects:
        elements.append(Group(selects, "grid", style="compact-grid"))
    max_stops = MAX_STOPS if is_on_map else _count_stops(config)
    elements += [
        _build_value_slider(names, index, max_stops) for index in indices if not config.attributes[index].levels
    ]
    return Group(elements, name="case", style="role-likelihood")


def _build_attribute_select(names: DisplayNames, key: str, index: int) -> Select:
    options = {name: names.format_attribute(position) for position, name in enumerate(names.config.training.names)}
    return Select(key, names.translate(f"naive-bayes.role.{key}"), options, text=names.config.training.names[index])


def _build_copies_notice(names: DisplayNames) -> list[Element]:
    """Return, for a view without the slider for copies, the statement that there are some."""
    config, translate = names.config, names.translate
    if not (count := int(config.settings[COPIES.name])):
        return []
    text = translate("naive-bayes.copied", name=names.format_attribute(config.duplicated_index), count=count)
    return [Text(text, "aside"), Button(translate("naive-bayes.remove_copies"), {COPIES.name: "0"})]


def _disable_frames(element: Element) -> Element:
    return replace(element, has_frames=False) if isinstance(element, Slider) else element


def _build_classifier_controls(result: NaiveBayesResult, names: DisplayNames) -> list[Element]:
    config, translate, max_stops = result.config, names.translate, _count_stops(result.config)
    smoothing = make_slider(SMOOTHING, config.settings["smoothing"], translate, max_stops=max_stops)
    losses = build_loss_controls(config.costs, names.classes, translate, max_stops)
    if config.view == "check":
        controls = [
            _build_attribute_select(names, DUPLICATE.name, config.duplicated_index),
            make_slider(COPIES, config.settings["copies"], translate, max_stops=max_stops),
            losses,
            # Each of their values needs a new cross-validation.
            replace(smoothing, has_frames=False),
            make_slider(FOLDS, config.settings["folds"], translate, has_frames=False),
        ]
        return controls if result.held_out else map_elements(controls, _disable_frames)
    controls, query = _build_copies_notice(names), _build_query_controls(names)
    # The button puts the row in the query, and so in the address.
    random_row = (
        [] if config.source.is_private else [Button(translate("naive-bayes.random_row"), action=RANDOM_ROW_ACTION)]
    )
    if config.view == "smoothing":
        return [*controls, smoothing, query, *random_row]
    if config.view == "working":
        return [*controls, query, losses, smoothing, *random_row]
    axes = [
        _build_attribute_select(names, X_AXIS.name, config.axes[0]),
        _build_attribute_select(names, Y_AXIS.name, config.axes[-1]),
    ]
    controls += [Group(axes, "grid", style="compact-grid"), losses, smoothing]
    if len(config.attributes) > len(config.axes):
        label, choice = translate("naive-bayes.others.title"), "query" if config.holds_others else "ignored"
        controls.append(make_select(OTHERS, choice, "naive-bayes.others.{}", translate, label=label))
    return [*controls, query]


def build_controls(result: NaiveBayesResult, names: DisplayNames) -> list[Element]:
    """Return the choice of data, and the controls of the current view."""
    controls = _build_classifier_controls(result, names)
    if result.config.source.example:
        controls.append(Button(names.translate("naive-bayes.edit"), action="table:edit-example"))
    marked_controls = (replace(control, style=f"{control.style} {NEEDS_TABLE_STYLE}".strip()) for control in controls)
    return [*_build_data_controls(names), *marked_controls]


def build_column_controls(names: DisplayNames) -> Fold:
    """Return the fold that chooses the attributes, and shows the whole query and the order of classes as text."""
    config, translate, training = names.config, names.translate, names.config.training
    columns = [
        name for name in config.source.table.columns if name not in (training.data.label_name, training.weights_name)
    ]
    options = {name: shorten_label(names.translate_word(name), 40) for name in columns}
    children = [
        MultiSelect(FEATURES.name, translate("params.class_features"), options, text=join_entries(training.names)),
        MultiSelect(CATEGORICAL.name, translate("params.class_categorical"), options),
        make_text_box(QUERY.name, translate, label_key="class_query_list"),
        make_text_box(CLASSES.name, translate, label_key="class_classes_list"),
    ]
    return Fold(translate("naive-bayes.columns"), children, name="columns", style=NEEDS_TABLE_STYLE)
