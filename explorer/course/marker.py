"""The marker with which a student places a prediction on a figure."""

import math
from dataclasses import replace

from explorer.core.arrays import Values
from explorer.core.parameters import Number
from explorer.views.figure import Figure, Mark, Scene, make_label

PLACED = Number("placed", math.nan)


def add_marker(figure: Figure, value: float, label: str, *, is_draggable: bool) -> Figure:
    """Return `figure` with a labelled stem at `value` on its first panel, which follows the key of PLACED."""
    first_panel, *other_panels = figure.panels
    height = first_panel.y[0] + 0.82 * (first_panel.y[1] - first_panel.y[0])

    def draw(values: Values) -> Scene:
        scene, x = figure.draw({key: values[key] for key in figure.values}), values[PLACED.name]
        marks = [*scene.marks, Mark("stems", "guess", x, height), make_label("guess", x, height * 1.04, label)]
        if is_draggable:
            marks.append(Mark("points", "guess", x, height, style="handle"))
        return replace(scene, marks=marks)

    panels = [replace(first_panel, drags=PLACED.name) if is_draggable else first_panel, *other_panels]
    return replace(figure, panels=panels, draw=draw, values={**figure.values, PLACED.name: value})
