"""Round numbers for axes and sliders."""

import math
from bisect import insort
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Span
from explorer.core.number_text import round_significant
from explorer.core.parameters import Number

_DECADE_MANTISSAS = np.concatenate([np.arange(10, 20), np.arange(20, 50, 2), np.arange(50, 100, 5)])
MAX_STOPS = 126


def round_up(value: float, mantissas: tuple[float, ...] = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10)) -> float:
    """Return the smallest of `mantissas` times a power of ten that is at least `value`, or 1 for an extreme value."""
    if not 1e-300 < value < 1e300:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(value))
    return unit * next((mantissa for mantissa in mantissas if unit * mantissa >= value * (1 - 1e-9)), 10)


def round_span(low: float, high: float) -> Span:
    """Widen a range to round ends, so that a small change in the data does not move an axis."""
    if not math.isfinite(high - low):
        return (low, low + max(abs(low), 1)) if math.isfinite(low) else (0, 1)
    min_half_width = max(abs(low), abs(high), 1e-200) * 1e-12
    if not high - low > min_half_width:
        low, high = low - min_half_width, high + min_half_width
    unit = round_up((high - low) / 12, (1, 2, 5, 10))
    return math.floor(low / unit + 1e-9) * unit, math.ceil(high / unit - 1e-9) * unit


@lru_cache(maxsize=512)
def _list_round_values(low: float, high: float, logarithmic: bool, is_integer: bool) -> tuple[float, ...]:
    if logarithmic:
        exponents = np.arange(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 1)
        stops = np.outer(10.0**exponents, _DECADE_MANTISSAS).ravel()
    else:
        unit = round_up((high - low) / (MAX_STOPS - 1), (1, 2, 5, 10) if is_integer else (1, 2, 2.5, 4, 5, 10))
        unit = max(unit, 1) if is_integer else unit
        stops = np.arange(np.ceil(low / unit - 1e-9), np.floor(high / unit + 1e-9) + 1) * unit
        stops = np.append(stops, [low, np.floor(high)]) if is_integer else stops
    rounded_stops = {round_significant(stop, 14) for stop in (np.round(stops) if is_integer else stops)}
    return tuple(sorted(stop for stop in rounded_stops if low - 1e-9 * abs(low) <= stop <= high + 1e-9 * abs(high)))


def extend_slider(parameter: Number, value: float) -> Number:
    """Return `parameter` with a slider range that includes `value`."""
    low, high = parameter.slider
    if low <= value <= high or not math.isfinite(value):
        return parameter
    if not parameter.logarithmic:
        margin = (max(high, value) - min(low, value)) / 2
        extended_range = round_span(value - margin, high) if value < low else round_span(low, value + margin)
        return parameter.with_slider(*np.clip(extended_range, parameter.low, parameter.high))
    if value <= 0:
        return parameter
    start = 10.0 ** (math.floor(math.log10(value)) - 1)
    return parameter.with_slider(start, 1000 * start)


@lru_cache(maxsize=512)
def _list_allowed_stops(parameter: Number, max_count: int) -> Sequence[float]:
    stops = _list_round_values(*parameter.slider, parameter.logarithmic, parameter.is_integer)
    return [
        stop
        for stop in sorted({*stops[:: max(math.ceil(len(stops) / max_count), 1)], *stops[-1:]})
        if (parameter.low < stop < parameter.high if parameter.strict else parameter.low <= stop <= parameter.high)
        and stop != parameter.excluded
    ]


def compute_slider_stops(parameter: Number, value: float, max_count: int = MAX_STOPS) -> list[float]:
    """Return about `max_count` round values in the slider range, and `value`, in increasing order."""
    stops = list(_list_allowed_stops(parameter, max_count))
    if math.isfinite(value) and value not in stops:
        insort(stops, float(value))
    return stops
