"""The stops of a slider, and the figure values that a drag over them produces."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Span, Values
from explorer.views.axes import compute_slider_stops, extend_slider
from explorer.views.controls import Slider


def resolve_range(slider: Slider, previous_range: Span | None = None) -> Slider:
    """Return `slider` with a range that includes its value. A steady slider starts from its `previous_range`."""
    parameter = slider.parameter
    is_kept = slider.is_steady and not parameter.at_most and previous_range != parameter.slider
    if previous_range and is_kept and (previous_range[0] > 0 or not parameter.logarithmic):
        parameter = parameter.with_slider(*previous_range)
    parameter = extend_slider(parameter, slider.value)
    return slider if parameter.slider == slider.parameter.slider else replace(slider, parameter=parameter)


def list_stops(slider: Slider) -> list[float]:
    """Return the values that `slider` stops at, in increasing order."""
    if slider.stops:
        return list(slider.stops)
    return compute_slider_stops(extend_slider(slider.parameter, slider.value), slider.value, slider.max_stops)


def build_sweep(slider: Slider, sliders: Mapping[str, Slider]) -> Values:
    """Return the values that a drag of `slider` changes, each with a row for every stop.

    A slider dragged past its `at_most` partner among `sliders` pushes that partner along.
    """
    stops = np.array(list_stops(slider))[:, None]
    changes = dict(slider.link_values(stops)) if slider.link_values else {}
    for key, other in sliders.items():
        if slider.parameter.at_most == key:
            changes[key] = np.maximum(other.value, stops)
        elif other.parameter.at_most == slider.key:
            changes[key] = np.minimum(other.value, stops)
    return changes | {slider.key: stops}
