"""Densities estimated from draws, and the grid of panels that shows them."""

import math

import numpy as np
from scipy import ndimage

from explorer.core.arrays import Array, Span
from explorer.views.axes import round_span
from explorer.views.figure import Rect

_BIN_COUNT = 160
_MAX_INTEGER_COUNT = 60


def is_integer_valued(values: Array) -> bool:
    """Return whether all finite `values` are integers."""
    finite = values[np.isfinite(values)]
    return bool(len(finite) and (finite == np.floor(finite)).all() and np.abs(finite).max() < 1e15)


def find_extent(values: Array, tail: float = 0.001) -> Span:
    """Return the range of the finite `values` without the fraction `tail` on each side, with heavy tails cut short."""
    if not len(finite := values[np.abs(values) < 1e150]):
        return 0.0, 1.0
    low, lower, upper, high = np.quantile(finite, [tail, 0.1, 0.9, 1 - tail], method="inverted_cdf").tolist()
    margin = 1.5 * (upper - lower) or math.inf
    return max(low, lower - margin), min(high, upper + margin)


def find_peak(density: Array) -> float:
    """Return the largest value of `density` that is not NaN, or 0."""
    return float(np.fmax.reduce(density, initial=0))


def pad_range(low: float, high: float, is_discrete: bool = False) -> Span:
    """Return a round axis range around `low` and `high`, with room for the bars of integers."""
    if is_discrete and high - low < _MAX_INTEGER_COUNT:
        return low - 0.7, high + 0.7
    return round_span(low, high) if high > low else round_span(low - (abs(low) or 1), high + (abs(high) or 1))


def has_bars(x_range: Span, is_discrete: bool) -> bool:
    """Return whether a distribution on `x_range` is drawn with one bar for each integer."""
    return is_discrete and x_range[1] - x_range[0] < _MAX_INTEGER_COUNT + 2


def compute_histogram(values: Array, x_range: Span, is_discrete: bool, bin_count: int) -> tuple[Array, Array]:
    """Return the edges and the density of a histogram. The bins of integers hold equally many of them."""
    low, high = x_range
    if is_discrete:
        width = 1 if has_bars(x_range, True) else math.ceil((high - low) / bin_count)
        edges = np.arange(math.ceil(low) - 0.5, high + width - 0.5, width)
    else:
        edges = np.linspace(low, high, bin_count + 1)
    counts = np.histogram(values[np.isfinite(values)], edges)[0]
    return edges, counts / np.maximum(values.size * np.diff(edges), 1e-300)


def estimate_density(
    values: Array, x_range: Span, is_discrete: bool = False, *, reflects: bool = True
) -> tuple[Array, Array]:
    """Return points and a kernel density estimate at them, or for a few integers their frequencies.

    With `reflects`, the estimate ends at the extreme values, which keeps its height at a bound of the support.
    """
    finite = values[np.abs(values) < 1e150]
    if has_bars(x_range, is_discrete):
        edges, density = compute_histogram(values, x_range, True, _BIN_COUNT)
        return edges[:-1] + 0.5, density
    low, high = (max(x_range[0], finite.min()), min(x_range[1], finite.max())) if reflects and len(finite) else x_range
    if not high - low > 1e-9 * (x_range[1] - x_range[0]) or not len(finite):
        return np.full(2, np.nan), np.full(2, np.nan)
    edges, density = compute_histogram(values, (low, high), is_discrete, _BIN_COUNT)
    spread = np.ptp(np.quantile(finite, [0.25, 0.75])) / 1.349 or finite.std()
    bandwidth = np.clip(spread * len(finite) ** -0.2 / (edges[1] - edges[0]), 0.5, _BIN_COUNT / 8)
    smoothed = ndimage.gaussian_filter1d(density, bandwidth, mode="reflect")
    return np.linspace(edges[0], edges[-1], len(smoothed)), smoothed


def get_grid_cell(index: int, count: int, column_count: int) -> Rect:
    """Return the cell of panel `index` of `count`, in rows of `column_count`."""
    row_count = math.ceil(count / column_count)
    row, column = divmod(index, column_count)
    return column / column_count, row / row_count, 1 / column_count, 1 / row_count
