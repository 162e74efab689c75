"""Removes from a view whatever it declares to reveal the posterior."""

from collections.abc import Collection
from dataclasses import replace

from explorer.core.arrays import Values
from explorer.views.elements import Element, Fold, map_elements
from explorer.views.figure import Figure, Mark, Panel, Scene, make_label

# An empty panel narrower than this fraction of the figure gets no question mark.
_MIN_PLACEHOLDER_WIDTH = 0.2


def remove_revealing(element: Element) -> Element | None:
    """Transform for `View.map` that removes each revealing element, also from a fold's lazy children."""
    if element.reveals:
        return None
    if isinstance(element, Fold) and (load := element.load):
        return replace(element, load=lambda: map_elements(load(), remove_revealing))
    return element


def hide_posterior(figure: Figure, prompt: str, slider_keys: Collection[str] = ()) -> Figure:
    """Return `figure` without its revealing marks and ticks, and with `prompt` as its sentence.

    A panel can still be dragged only if its slider is among `slider_keys`.
    """

    def list_visible_marks(values: Values) -> list[Mark]:
        return [mark for mark in figure.draw(values).marks if not mark.is_revealing]

    visible_marks = list_visible_marks(figure.values)

    def hide_axes(index: int, panel: Panel) -> Panel:
        has_surface = any(mark.panel == index and mark.shape == "surface" for mark in visible_marks)
        return replace(
            panel,
            ticks="".join(axis for axis in panel.ticks if axis not in panel.revealing_axes),
            z_title=panel.z_title if has_surface else "",
            drags=panel.drags if panel.drags in slider_keys else "",
        )

    placeholders = [
        make_label("muted", sum(panel.x) / 2, sum(panel.y) / 2, "?", index, "middle huge")
        for index, panel in enumerate(figure.panels)
        if all(mark.panel != index for mark in visible_marks)
        and (panel.x_title or panel.title)
        and panel.cell[2] > _MIN_PLACEHOLDER_WIDTH
    ]
    return replace(
        figure,
        panels=[hide_axes(index, panel) for index, panel in enumerate(figure.panels)],
        draw=lambda values: Scene([*list_visible_marks(values), *placeholders], [prompt]),
        build_neutral=None,
    )
