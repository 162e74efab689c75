"""Locked axes, serialized as text so that a link or a scene can hold them."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.core.errors import InputError
from explorer.core.number_text import serialize_number
from explorer.core.parameters import MAX_MAGNITUDE
from explorer.views.figure import Figure, Mark, Panel, Scene


def parse_coordinates(text: str) -> Array:
    """Parse comma-separated numbers. Oversized ones become NaN, and invalid text gives an empty array."""
    try:
        numbers = np.array([float(part) for part in text.split(",")])
    except ValueError:
        return np.empty(0)
    return np.where(np.abs(numbers) <= 10 * MAX_MAGNITUDE, numbers, np.nan)


def serialize_axes(figure: Figure) -> str:
    """Return the x and y limits of each panel in turn."""
    return ",".join(serialize_number(limit) for panel in figure.panels for limit in (*panel.x, *panel.y))


def _set_limits(panel: Panel, x: Span, y: Span) -> Panel:
    # A categorical axis follows the data.
    if panel.x_labels:
        x = panel.x
    if not panel.x_title:
        return replace(panel, x=x, y=y)
    # `Figure.draw` evaluates its curves over this Panel object, so they reach the new limits only if it is mutated.
    # A panel with a translated title is built for each request, and never shared.
    vars(panel).update(x=x, y=y)
    return panel


def lock_axes(figure: Figure, text: str) -> Figure:
    """Return `figure` with the limits in `text`. Raise InputError if they do not fit its panels."""
    limits = parse_coordinates(text)
    directions = np.sign([high - low for panel in figure.panels for low, high in (panel.x, panel.y)])
    if len(limits) != 4 * len(figure.panels) or not ((limits[1::2] - limits[::2]) * directions > 1e-100).all():
        raise InputError("lecture_axes")
    panels = [
        _set_limits(panel, (x_low, x_high), (y_low, y_high))
        for panel, (x_low, x_high, y_low, y_high) in zip(figure.panels, limits.reshape(-1, 4).tolist(), strict=True)
    ]

    def clamp_label(mark: Mark) -> Mark:
        return replace(mark, y=np.minimum(mark.y, max(panels[mark.panel].y))) if mark.shape == "label" else mark

    def draw(values: Values) -> Scene:
        scene = figure.draw(values)
        return replace(scene, marks=[clamp_label(mark) for mark in scene.marks])

    return replace(figure, panels=panels, draw=draw)
