"""The decision of least risk at every point of one or two attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.number_text import serialize_number
from explorer.core.parameters import parse_numbers
from explorer.data.labels import MISSING_CODE
from explorer.stats.loss_matrix import ABSTAIN
from explorer.topics.naive_bayes.analysis import compute_map_posterior
from explorer.topics.naive_bayes.classifier import Attribute
from explorer.topics.naive_bayes.config import NaiveBayesConfig, get_query_key
from explorer.topics.naive_bayes.display_names import DisplayNames
from explorer.topics.shared.decisions.figures import (
    DecisionBars,
    build_decision_fields,
    find_top_indices,
    shorten_label,
)
from explorer.views.axes import round_span
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_label, stack_columns
from explorer.views.palette import CLASSES, get_class_role

PICK_KEY = "point"
MAX_POINT_COUNT = 400
# Cells along a side, at rest and in the frames of a drag. Any number of levels up to 6 divides both.
_FINE_SIDE, COARSE_SIDE = 240, 60
_MAX_LEVEL_COUNT = 6
# Candidate positions for a region's label, along a side.
_LABEL_SIDE = 20
_OPACITY = 0.27
# The decision where every class has probability 0.
_UNDEFINED = ABSTAIN - 1
# The classes borrow the symbols of these roles, so that colour is not their only distinction.
_SYMBOL_ROLES = ("plain", "map", "mle", "rejected", "truth")


def compute_value_span(attribute: Attribute) -> Span:
    """Return round ends a little outside the values of a continuous attribute."""
    low, high = np.nan_to_num([np.fmin.reduce(attribute.values), np.fmax.reduce(attribute.values)]).tolist()
    margin = 0.06 * (high - low) or abs(low) or 1
    return round_span(low - margin, high + margin)


@dataclass(frozen=True)
class _Axis:
    """The range of the attribute at `index`, or for a categorical one the `codes` shown at positions 0, 1, …"""

    index: int
    span: Span
    codes: list[int]

    def compute_centers(self, cell_count: int) -> Array:
        return self.span[0] + (np.arange(cell_count) + 0.5) / cell_count * (self.span[1] - self.span[0])

    def to_values(self, positions: Array) -> Array:
        return np.take(self.codes, np.round(positions).astype(int), mode="clip") if self.codes else positions

    def to_positions(self, values: Real) -> Real:
        if not self.codes:
            return values
        is_match = np.asarray(values)[..., None] == self.codes
        return np.where(is_match.any(axis=-1), is_match.argmax(axis=-1), np.nan)


_NO_AXIS = _Axis(0, (-0.5, 0.5), [])


def _build_axis(config: NaiveBayesConfig, index: int) -> _Axis:
    attribute = config.attributes[index]
    if not attribute.levels:
        return _Axis(index, compute_value_span(attribute), [])
    counts = np.bincount(attribute.values[attribute.values != MISSING_CODE], minlength=len(attribute.levels))
    codes = find_top_indices(np.where(np.arange(len(counts)) == config.query[index], np.inf, counts), _MAX_LEVEL_COUNT)
    return _Axis(index, (-0.5, len(codes) - 0.5), codes)


def convert_point(config: NaiveBayesConfig, point: str) -> dict[int, str]:
    """Return the query's entries, by attribute index, for a click on the map at "x,y"."""
    entries = {}
    for index, position in zip(config.axes, parse_numbers(PICK_KEY, point, 2), strict=False):
        value, levels = _build_axis(config, index).to_values(np.array(position)), config.attributes[index].levels
        entries[index] = levels[int(value)] if levels else serialize_number(float(value))
    return entries


def _build_row_marks(config: NaiveBayesConfig, axes: list[_Axis]) -> dict[int, Mark]:
    """Return a sample of the observations by class index, jittered along an axis that is categorical or absent."""
    data, rng = config.training.data, np.random.default_rng(int(config.settings["seed"]))
    rows = rng.choice(data.size, min(data.size, MAX_POINT_COUNT), replace=False)
    if data.weights is not None:
        rows = np.searchsorted(np.cumsum(data.weights), rows, "right")
    x, y = positions = rng.uniform(-0.3, 0.3, (2, len(rows)))
    for coordinates, axis in zip(positions, axes, strict=False):
        values = axis.to_positions(config.attributes[axis.index].values[rows])
        coordinates[:] = coordinates + values if axis.codes else values
    size = "small" if len(rows) > 200 else ""
    return {
        index: Mark(
            "points",
            _SYMBOL_ROLES[index % len(_SYMBOL_ROLES)],
            x[mask],
            y[mask],
            style=f"role-{get_class_role(index)} {size}",
        )
        for index in range(len(config.classes))
        if (mask := data.labels[rows] == index).any()
    }


def _build_class_labels(classes: Sequence[str], row_marks: dict[int, Mark], query: Array, panel: Panel) -> list[Mark]:
    """Return the name of each class at its observation farthest from `query`, so that it does not label the query."""
    labels = []
    for index, mark in row_marks.items():
        points = np.column_stack([mark.x, mark.y])
        if len(points := points[np.isfinite(points).all(axis=1)]):
            offsets = np.nan_to_num(points - query) / np.ptp([panel.x, panel.y], axis=1)
            x, y = points[np.linalg.norm(offsets, axis=1).argmax()]
            label = make_label(get_class_role(index), x, y, shorten_label(classes[index], 14))
            labels.append(replace(label, reveals=False))
    return labels


def _find_label_position(is_inside: Array, is_empty: Array, axes: tuple[_Axis, _Axis]) -> tuple[Array, Array]:
    """Return, for each frame, the point of a region farthest from its edge and from data; NaN if it is tiny."""
    is_labeled = is_inside.mean(axis=(1, 2))[:, None] > 0.01
    if not is_labeled.any():
        return stack_columns(np.nan), stack_columns(np.nan)
    # A label is wide, so vertical distance counts for more. Frames do not interact.
    padded = np.pad(is_inside & is_empty, ((0, 0), (1, 1), (1, 1)))
    distances = ndimage.distance_transform_edt(padded, (1e6, 1.5, 1))[:, 1:-1, 1:-1]
    scores = (distances + is_inside).reshape(len(is_inside), -1)
    # Of equally good cells, as along a band, take the middle one.
    ranks = np.cumsum(scores == scores.max(axis=1, keepdims=True), axis=1)
    row, column = np.divmod((2 * ranks > ranks[:, -1:]).argmax(axis=1)[:, None], _LABEL_SIDE)
    x, y = (axis.compute_centers(_LABEL_SIDE) for axis in axes)
    return np.where(is_labeled, x[column], np.nan), y[row]


def _build_region_marks(names: DisplayNames, axes: list[_Axis], values: Values, is_empty: Array) -> list[Mark]:
    config, translate = names.config, names.translate
    is_sweep = any(np.ndim(value) for value in values.values())
    side = COARSE_SIDE if is_sweep or len(config.classes) > len(CLASSES) else _FINE_SIDE
    x_axis, y_axis = axes[0], axes[1] if len(axes) > 1 else _NO_AXIS
    x, y = (axis.to_values(axis.compute_centers(side)) for axis in (x_axis, y_axis))
    posterior = compute_map_posterior(config, values, [np.tile(x, side), np.repeat(y, side)])
    choices = np.where(np.isnan(posterior[..., 0, :]), _UNDEFINED, config.costs.build_matrix(values).decide(posterior))
    if (choices == choices[0]).all():
        choices = choices[:1]
    colours, corners = (
        np.where(choices < 0, ABSTAIN, choices % len(CLASSES)),
        [stack_columns(*x_axis.span), stack_columns(*y_axis.span)],
    )
    marks = [
        Mark(
            "cells",
            get_class_role(index),
            corners[0],
            corners[1],
            z=np.where(colours == index, np.float32(_OPACITY), np.float32(0)),
        )
        for index in range(min(len(config.classes), len(CLASSES)))
    ]
    step = side // _LABEL_SIDE
    sampled_choices = choices.reshape(-1, side, side)[:, step // 2 :: step, step // 2 :: step]
    titles = {
        index: translate("decisions.decide", name=shorten_label(name, 14)) for index, name in enumerate(names.classes)
    }
    titles |= {ABSTAIN: translate("decisions.abstaining"), _UNDEFINED: translate("naive-bayes.ruled_out")}
    for index, title in titles.items():
        position = _find_label_position(sampled_choices == index, is_empty, (x_axis, y_axis))
        marks.append(make_label(get_class_role(index) if index >= 0 else "plain", *position, title, style="middle"))
    return marks


def _build_level_guides(panel: Panel, names: DisplayNames, axes: list[_Axis]) -> list[Mark]:
    """Return the lines between the levels of categorical axes, and the names of the levels of the vertical one."""
    marks = [
        Mark("line", "guide", stack_columns(position - 0.5, position - 0.5), stack_columns(*panel.y))
        for position in range(1, len(axes[0].codes))
    ]
    for position, code in enumerate(axes[1].codes if len(axes) > 1 else ()):
        text = f"{names.format_attribute(axes[1].index)} = {names.format_level(axes[1].index, code, 12)}"
        marks.append(make_label("plain", panel.x[0], position + 0.38, text, style="small after middle"))
        marks.append(Mark("line", "guide", stack_columns(*panel.x), stack_columns(position - 0.5, position - 0.5)))
    return marks


def build_regions_figure(names: DisplayNames) -> Figure:
    """Return the figure of the regions view."""
    config, translate, classes = names.config, names.translate, names.classes
    axes = [_build_axis(config, index) for index in config.axes]
    has_y_scale = len(axes) > 1 and not axes[1].codes
    panel = Panel(
        axes[0].span, [*axes, _NO_AXIS][1].span, names.format_attribute(axes[0].index),
        names.format_attribute(axes[1].index) if has_y_scale else "", (0, 0, 0.72, 1), (0, 0, 1, 0.62),
        (58 if has_y_scale else 10, 30, 14, 46), "xy" if has_y_scale else "x", translate("naive-bayes.regions_title"),
        picks=PICK_KEY, x_labels=tuple(names.format_level(axes[0].index, code, 12) for code in axes[0].codes),
    )  # fmt: skip
    bars = DecisionBars(
        classes, np.nan_to_num(compute_map_posterior(config, config.values)), config.costs.matrix, translate
    )
    row_marks = _build_row_marks(config, axes)
    rows_x, rows_y = (np.concatenate([getattr(mark, coordinate) for mark in row_marks.values()]) for coordinate in "xy")
    is_empty = np.histogram2d(rows_y, rows_x, _LABEL_SIDE, (panel.y, panel.x))[0] == 0
    fixed_marks = [*row_marks.values(), *_build_level_guides(panel, names, axes)]
    uses_all = config.holds_others or len(axes) == len(config.attributes)
    template = ("" if uses_all else translate("naive-bayes.map_only")) + translate.get_template("decisions.sentence")

    def draw(values: Values) -> Scene:
        posterior = compute_map_posterior(config, values).reshape(-1, len(classes), 1)
        matrix = config.costs.build_matrix(values)
        x, y, *_ = (
            *(axis.to_positions(values.get(get_query_key(axis.index), config.query[axis.index])) for axis in axes),
            0,
        )
        query_marks = [
            Mark("points", "guess", x, y, style="handle"),
            make_label("guess", x, y, translate("naive-bayes.query")),
        ]
        marks = [
            *(replace(mark, reveals=False) for mark in (*fixed_marks, *query_marks)),
            *_build_region_marks(names, axes, values, is_empty),
            *bars.build_marks(posterior, matrix, 1),
        ]
        return Scene(marks, fill_template(template, **build_decision_fields(posterior, matrix, classes, translate)))

    def draw_with_class_labels(values: Values) -> Scene:
        """The regions name the classes, so the observations need labels while the regions are hidden."""
        scene = draw(values)
        query = np.array([*(axis.to_positions(config.query[axis.index]) for axis in axes), 0][:2])
        return replace(scene, marks=[*scene.marks, *_build_class_labels(classes, row_marks, query, panel)])

    figure = Figure([panel, *bars.build_panels((0.72, 0, 0.28, 1), (0, 0.62, 1, 0.38))], draw, config.values, 440, 580)
    return replace(figure, build_neutral=lambda: replace(figure, draw=draw_with_class_labels))
