"""A page computed at every combination of some sliders' stops. Each state shows its own values and numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from explorer.core.errors import InputError
from explorer.core.execution import Progress
from explorer.core.number_text import serialize_number
from explorer.course.figures import restrict_pointer
from explorer.export.chunk import Chunk, GridState, Node, encode_chunk
from explorer.lectures.locked_axes import lock_axes, serialize_axes
from explorer.views.controls import Control, Edit, Slider
from explorer.views.elements import Element, Plot
from explorer.views.figure import Figure, Panel
from explorer.views.page import Page
from explorer.views.sweeps import list_stops

# Returns the page after these drags, or raises InputError if they give none.
type PageRenderer = Callable[[Sequence[Edit]], Page]

MAX_SLIDERS = 3


def _compute_max_slider_count(max_state_count: int) -> int:
    """Return how many sliders fit in `max_state_count` states with three stops each, the fewest that are of use."""
    return min(MAX_SLIDERS, int(math.log(max(max_state_count, 1), 3) + 1e-9))


def _choose_stops(sliders: Sequence[Slider], max_state_count: int) -> dict[str, list[float]]:
    """Thin each slider's stops evenly, keeping its value, until their product is at most `max_state_count`."""
    chosen, remaining_count = {}, float(max_state_count)
    for index, slider in enumerate(sorted(sliders, key=lambda slider: len(list_stops(slider)))):
        stops = np.array(list_stops(slider))
        count = min(len(stops), max(int(remaining_count ** (1 / (len(sliders) - index)) + 1e-9), 1))
        thinned = stops[np.linspace(0, len(stops) - 1, count).round().astype(int)]
        if math.isfinite(slider.value):
            thinned[np.abs(thinned - slider.value).argmin()] = slider.value
        chosen[slider.key], remaining_count = thinned.tolist(), remaining_count / count
    return {slider.key: chosen[slider.key] for slider in sliders}


def _keep_opening_axes(figure: Figure, opening_panels: Sequence[Panel]) -> Figure:
    """Return `figure` on each opening axis that covers its own, so that the axes hold still while the picture fits."""
    if len(figure.panels) != len(opening_panels):
        return figure
    panels = [
        replace(
            panel,
            x=opening.x if min(opening.x) <= min(panel.x) and max(panel.x) <= max(opening.x) else panel.x,
            y=opening.y if min(opening.y) <= min(panel.y) and max(panel.y) <= max(opening.y) else panel.y,
        )
        for panel, opening in zip(figure.panels, opening_panels, strict=True)
    ]
    with suppress(InputError):
        return lock_axes(figure, serialize_axes(replace(figure, panels=panels)))
    return figure


def _detach_figure(figure: Figure) -> Figure:
    """Return `figure` already drawn. Its functions would keep each state's copy of the user's data in memory."""
    scene = figure.draw(figure.values)
    return replace(figure, draw=lambda values: scene, build_neutral=None)


def _freeze_page(page: Page, stops: Mapping[str, Sequence[float]], opening_panels: Sequence[Panel]) -> Page:
    """Give the chosen sliders their fixed stops, and remove the other sliders and the pointer edits that need them."""
    main_plot = next((element for element in page.iterate() if isinstance(element, Plot)), None)

    def freeze_element(element: Element) -> Element | None:
        if isinstance(element, Slider):
            if element.key not in stops:
                return None
            own_stops = {*stops[element.key], element.value} if math.isfinite(element.value) else stops[element.key]
            return replace(element, stops=sorted(own_stops), has_frames=False)
        if isinstance(element, Plot):
            figure = _keep_opening_axes(element.figure, opening_panels) if element is main_plot else element.figure
            return replace(element, figure=_detach_figure(restrict_pointer(figure, stops)))
        return element

    return page.map(freeze_element)


def _build_node(
    render: PageRenderer, opening: Page, stops: Mapping[str, Sequence[float]], progress: Progress | None
) -> Node:
    opening_panels = next((element.figure.panels for element in opening.iterate() if isinstance(element, Plot)), [])

    def get_values(page: Page) -> tuple[float, ...]:
        sliders = page.index_sliders()
        return tuple(sliders[key].value if key in sliders else math.nan for key in stops)

    pages = {get_values(opening): _freeze_page(opening, stops, opening_panels)}
    combinations = list(product(*stops.values()))
    for index, values in enumerate(combinations):
        if progress:
            progress(index / len(combinations))
        if values not in pages:
            with suppress(InputError):
                edits = [
                    Edit({key: serialize_number(value)}, is_drag=True) for key, value in zip(stops, values, strict=True)
                ]
                page = render(edits)
                if not any(isinstance(element, Control) and element.error for element in page.iterate()):
                    pages.setdefault(get_values(page), _freeze_page(page, stops, opening_panels))
    return Node(list(stops), [GridState(values, page) for values, page in pages.items()])


def build_grid_node(
    render: PageRenderer,
    slider_keys: Sequence[str] | None,
    max_state_count: int,
    max_bytes: int,
    progress: Progress | None = None,
) -> Node:
    """Return the grid over `slider_keys`, or over the page's first sliders if that is None.

    The stops are thinned to at most `max_state_count` states, which add about `max_bytes` at most to the first.
    """
    opening = render([])
    available = opening.index_sliders()
    sliders = [available[key] for key in (available if slider_keys is None else slider_keys) if key in available]
    sliders = sliders[: _compute_max_slider_count(max_state_count)]
    if sliders:
        sample = _build_node(render, opening, _choose_stops(sliders[:1], 3), None)
        first_size, size = (
            len(encode_chunk(Chunk([node], annotated_step_count=0)))
            for node in (replace(sample, states=sample.states[:1]), sample)
        )
        state_bytes = max(size - first_size, 1) / max(len(sample.states) - 1, 1)
        max_state_count = min(max_state_count, int(max(max_bytes, 0) / state_bytes) + 1)
        sliders = sliders[: _compute_max_slider_count(max_state_count)]
    return _build_node(render, opening, _choose_stops(sliders, max_state_count), progress)
