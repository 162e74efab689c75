"""Pinned curves, serialized as text so that a link or a scene can hold them."""

import math
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.core.errors import InputError
from explorer.core.number_text import serialize_number
from explorer.lectures.locked_axes import parse_coordinates
from explorer.views.figure import Figure, Mark, Scene, interpolate_ends, make_label

_MAX_CURVES, _MAX_POINTS = 6, 130
_PINNABLE_SHAPES = ("curve", "line", "stems")


def list_pinnable_marks(figure: Figure) -> list[Mark]:
    """Return the figure's main curves: usually the posterior's, and by default those of the last panel."""
    curves = [
        mark
        for mark in figure.draw(figure.values).marks
        if mark.shape in _PINNABLE_SHAPES
        and mark.role not in ("guide", "paper", "guess", "truth")
        and "faint" not in mark.style
        and figure.panels[mark.panel].ticks
        and np.isfinite(mark.y).sum() > 1
        and max(np.size(mark.x), np.size(mark.y)) > 2
    ]
    last_panel = max((mark.panel for mark in curves), default=0)
    candidates = (
        # Muted stems are a whole discrete distribution, of which the highlighted stems are a subset.
        [mark for mark in curves if (mark.shape, mark.role) == ("stems", "muted")],
        [mark for mark in curves if mark.role == "proposal" and mark.panel == 0],
        [mark for mark in curves if mark.role == "posterior"],
        [mark for mark in curves if mark.panel == last_panel],
    )
    return next(filter(None, candidates), [])[:_MAX_CURVES]


def _sample_points(mark: Mark) -> tuple[Array, Array]:
    x, y = np.ravel(mark.x), np.ravel(mark.y)
    x, y = (interpolate_ends(one[None])[0] if len(one) == 2 < len(other) else one for one, other in ((x, y), (y, x)))
    x, y = np.broadcast_arrays(x, y)
    indices = np.unique(np.linspace(0, len(x) - 1, _MAX_POINTS).round().astype(int))
    return x[indices], y[indices]


def _serialize_coordinates(values: Array, span: Span) -> str:
    """Round to about 1e-4 of `span`, which stays below a pixel after a moderate zoom."""
    digits = 4 - math.floor(math.log10(abs(span[1] - span[0])))
    return ",".join(serialize_number(round(value, digits)) for value in values.tolist())


def serialize_pin(figure: Figure) -> str:
    """Return `panel:shape:xs:ys` for each pinnable curve, separated by underscores."""

    def serialize_curve(mark: Mark) -> str:
        (x, y), panel = _sample_points(mark), figure.panels[mark.panel]
        return f"{mark.panel}:{mark.shape}:{_serialize_coordinates(x, panel.x)}:{_serialize_coordinates(y, panel.y)}"

    return "_".join(map(serialize_curve, list_pinnable_marks(figure)))


def _parse_curve(text: str, panel_count: int) -> Mark:
    if len(fields := text.split(":")) != 4:
        raise InputError("lecture_pin")
    panel, shape, x, y = fields[0], fields[1], parse_coordinates(fields[2]), parse_coordinates(fields[3])
    is_valid = panel in map(str, range(panel_count)) and shape in _PINNABLE_SHAPES
    if not (is_valid and 1 < len(x) == len(y) <= _MAX_POINTS):
        raise InputError("lecture_pin")
    return Mark("curve" if shape == "curve" else "line", "muted", x, y, int(panel), style="pinned")


def matches_current_curve(figure: Figure, text: str) -> bool:
    """Return whether the first pinned curve has the same peak, in position and height, as the figure's own."""
    pinned = _parse_curve(text.partition("_")[0], len(figure.panels))
    pinned_x, pinned_y = np.nan_to_num(pinned.x), np.nan_to_num(pinned.y)
    return any(
        abs(x[np.nan_to_num(y).argmax()] - pinned_x[pinned_y.argmax()]) <= 0.03 * np.ptp(pinned_x)
        and abs(np.nan_to_num(y).max() - pinned_y.max()) <= 0.02 * np.ptp(pinned_y)
        for x, y in map(_sample_points, list_pinnable_marks(figure)[:1])
    )


def add_pinned_curves(figure: Figure, text: str, label: str) -> Figure:
    """Return `figure` with the curves in `text` behind its marks. Raise InputError if they do not fit its panels."""
    parts = text.split("_")
    if len(parts) > _MAX_CURVES:
        raise InputError("lecture_pin")
    curves = [_parse_curve(part, len(figure.panels)) for part in parts]
    first, panel = curves[0], figure.panels[curves[0].panel]
    is_visible = np.abs(panel.to_fractions(0, first.x) - 0.5) <= 0.5
    heights = np.where(is_visible, np.minimum(first.y, max(panel.y)), np.nan)
    peak_index = np.nan_to_num(heights, nan=-np.inf).argmax()
    label_mark = make_label("muted", first.x[peak_index], heights[peak_index], label, first.panel, "small")

    def draw(values: Values) -> Scene:
        scene = figure.draw(values)
        return replace(scene, marks=[*curves, *scene.marks, label_mark])

    return replace(figure, draw=draw)
