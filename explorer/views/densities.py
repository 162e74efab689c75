"""Density curves, and axes that suit them."""

from collections.abc import Iterable

import numpy as np

from explorer.core.arrays import Array, Real, Span
from explorer.stats.distributions.continuous import Distribution
from explorer.views.axes import round_span, round_up
from explorer.views.figure import SPACING, Mark, Panel, RichText, interpolate_ends, make_label, stack_columns

# A posterior narrower than this fraction of the full range would be drawn as a spike.
_MIN_WIDTH_FRACTION = 0.06


def compute_extent(distribution: Distribution, tail_probability: float) -> Span:
    """Return the range that omits `tail_probability` on each side, with heavy tails truncated."""
    start, end = distribution.compute_visible_range()
    low, lower, upper, high = distribution.ppf(np.array([tail_probability, 0.1, 0.9, 1 - tail_probability]))
    # A heavy tail is truncated, or the central part would be too narrow to see.
    max_distance = (upper - lower) * (0.45 if tail_probability >= 0.01 else 2.5)
    low, high = np.clip([max(low, lower - max_distance), min(high, upper + max_distance)], start, end)
    return (float(low), float(high)) if high - low > 0.01 * (end - start) else (float(start), float(end))


def compute_axis_range(posterior: Distribution, others: Iterable[Distribution] = (), zoom: str = "auto") -> Span:
    """Return a round x range for `posterior` and `others`. `zoom` is "auto", "posterior", or else the full range."""
    low, high = compute_extent(posterior, 0.0005)
    spans = np.array([(low, high), *(compute_extent(other, 0.01) for other in others)])
    start, end = (0, np.inf) if 0 < np.max(posterior.support[0]) < np.inf else posterior.support
    full_range = (start, end) if np.isfinite(end) else (np.nanmin(spans), np.nanmax(spans))
    is_narrow = high - low < _MIN_WIDTH_FRACTION * (full_range[1] - full_range[0])
    margin = (high - low) * (0.9 if zoom == "auto" else 0.25)
    low, high = (low - margin, high + margin) if zoom == "posterior" or (zoom == "auto" and is_narrow) else full_range
    if np.isfinite(start) and low - start < 0.5 * (high - low):
        low = start
    low, high = round_span(max(low, start), min(high, end))
    return max(low, start), min(high, end)


def trace_density(distribution: Distribution, x_range: Span) -> tuple[Array, Array]:
    """Return the two ends of the visible part of a density in `x_range`, and its values at SPACING between them."""
    ends = np.minimum(np.maximum(stack_columns(*distribution.compute_visible_range()), x_range[0]), x_range[1])
    return ends, np.where(ends[:, :1] < ends[:, 1:], distribution.pdf(interpolate_ends(ends)), np.nan)


def list_integers(x_range: Span, max_count: int = 101) -> Array:
    """Return the integers in `x_range`, evenly thinned to at most `max_count`."""
    low, high = np.ceil(x_range[0]), np.floor(x_range[1])
    return np.arange(low, high + 1, (high - low) // max_count + 1)


def compute_count_range(distributions: Iterable[Distribution]) -> Span:
    """Return an x range for the bars of discrete `distributions`."""
    ends = np.array(
        [[*distribution.compute_visible_range(), distribution.support[1]] for distribution in distributions], float
    )
    low, high, support_end = np.nanmin(ends[:, 0]), np.nanmax(ends[:, 1]), np.nanmax(ends[:, 2])
    low, high = (
        (0, support_end) if support_end <= 30 else round_span(0 if low < 0.3 * high else low, max(high, low + 3))
    )
    return low - 0.6 - 0.005 * (high - low), min(high, support_end) + 0.6


def compute_axis_height(distributions: Iterable[Distribution], x_range: Span, headroom: float = 1.3) -> float:
    """Return a round height above the densities. One that is unbounded at an edge may exceed it."""
    margin = 0.015 * (x_range[1] - x_range[0])
    peaks = [0.0]
    for distribution in distributions:
        ends, heights = trace_density(distribution, x_range)
        x = interpolate_ends(ends)
        is_shown = np.isfinite(heights).all() | ((x > x_range[0] + margin) & (x < x_range[1] - margin))
        peaks.append(np.max(heights, where=is_shown & np.isfinite(heights), initial=0))
    return round_up(headroom * max(peaks))


def make_curve_label(
    role: str, ends: Array, heights: Array, panel: Panel, text: RichText | str, panel_index: int = 0, side: str = ""
) -> Mark:
    """Return a label at the highest visible point of a curve, or on its slope at the `side` "before" or "after"."""
    clipped_heights = np.minimum(np.fmax(heights, 0), 0.9 * panel.y[1])
    is_high = clipped_heights >= clipped_heights.max(axis=1, keepdims=True) * (0.7 if side else 1 - 1e-9)
    point_indices = (
        is_high.shape[1] - 1 - is_high[:, ::-1].argmax(axis=1) if side == "after" else is_high.argmax(axis=1)
    )
    if not side:
        point_indices[is_high.all(axis=1)] = is_high.shape[1] // 2
    x = ends[:, 0] + (ends[:, 1] - ends[:, 0]) * SPACING[point_indices]
    y = np.where(np.isnan(heights).all(axis=1), np.nan, clipped_heights[np.arange(len(point_indices)), point_indices])
    return make_label(role, x[:, None], y[:, None], text, panel_index, side)


def choose_label_sides(first: float, second: float) -> tuple[str, str]:
    """Return the sides that keep apart the labels of two curves centred at `first` and `second`."""
    return ("after", "before") if first > second else ("before", "after")


def make_stem(role: str, x: Real, top: Real, text: RichText | str, panel: int = 0, side: str = "") -> list[Mark]:
    """Return a vertical line from the x axis to `top`, and its label."""
    return [Mark("stems", role, x, top, panel), make_label(role, x, top, text, panel, side)]
