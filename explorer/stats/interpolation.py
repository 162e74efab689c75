"""Self-checking interpolation of quantities that are costly functions of a sufficient statistic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy import interpolate

from explorer.core.arrays import Array, Span

_MAX_KNOTS = 400
_MAX_ENUMERATED_COUNT = 30
# The greatest accepted error of a prediction, in error scales, times the interval's probability to the power 3/4.
_TOLERANCE = 5e-4


class Knot(NamedTuple):
    """The quantities at one value of the statistic, the scale of an error in each, and their log weight.

    The weight is the density of the statistic, or more where the quantities contribute more to an average.
    """

    quantities: Array
    error_scales: Array
    log_weight: float


@dataclass(frozen=True)
class StatisticAxis:
    """A coordinate for a statistic in which its functions are nearly linear in the tails."""

    support: Span
    is_discrete: bool
    centre: float
    scale: float

    def to_coordinates(self, statistics: Array) -> Array:
        """Return the coordinates of `statistics`."""
        if self.support[0] < 0:
            return np.arcsinh((statistics - self.centre) / self.scale)
        if not self.is_discrete:
            return np.log(statistics)
        top = self.support[1] + 1
        return np.log((statistics + 1) / (top - statistics)) if np.isfinite(top) else np.log1p(statistics)

    def to_statistics(self, coordinates: Array) -> Array:
        """Return the statistics at `coordinates`, rounded if they are counts."""
        if self.support[0] < 0:
            return self.centre + self.scale * np.sinh(coordinates)
        ratios, top = np.exp(coordinates), self.support[1] + 1
        if not self.is_discrete:
            return ratios
        return np.round((ratios * top - 1) / (1 + ratios) if np.isfinite(top) else ratios - 1)

    def list_knots(self, points: Array, count: int) -> Array:
        """Return about `count` knots spread like `points`, or every count in their range if those are few."""
        points = points[np.isfinite(points)]
        if self.is_discrete and np.ptp(points) <= _MAX_ENUMERATED_COUNT:
            return np.arange(points.min(), points.max() + 1)
        coordinates = np.quantile(self.to_coordinates(np.unique(points)), np.linspace(0, 1, count))
        # Knots that nearly coincide would give the spline a slope made of rounding errors.
        is_distinct = np.diff(coordinates, append=np.inf) > 0.02 * np.ptp(coordinates) / count
        return np.unique(np.clip(self.to_statistics(coordinates[is_distinct]), *self.support))


def fit_limited_spline(x: Array, y: Array) -> Callable[[Array], Array]:
    """Return a cubic spline whose derivatives are limited as in Hyman (1983), so that it does not ring at a jump."""
    secants = np.diff(y) / np.diff(x)
    left, right = np.append(secants[0], secants), np.append(secants, secants[-1])
    derivatives = interpolate.CubicSpline(x, y)(x, 1)
    derivatives[1:-1] = np.clip(derivatives, np.minimum(left, right), np.maximum(left, right))[1:-1]
    limits = 3 * np.minimum(np.abs(left), np.abs(right))
    spline: Callable[[Array], Array] = interpolate.CubicHermiteSpline(x, y, np.clip(derivatives, -limits, limits))
    return spline


class Interpolant:
    """Quantities interpolated between knots. Beyond the knots they continue as powers, or stay constant."""

    def __init__(self, axis: StatisticAxis, statistics: Array, quantities: Array, is_positive: bool) -> None:
        """`quantities` has a row for each of the sorted `statistics`. `is_positive` allows a logarithmic scale."""
        self.axis, self.statistics, self._quantities = axis, statistics, quantities
        self._coordinates, self._is_positive = axis.to_coordinates(statistics), is_positive
        self._functions: dict[int, Callable[[Array], Array]] = {}

    def _build_function(self, column: int) -> Callable[[Array], Array]:
        is_finite = np.isfinite(self._quantities[:, column])
        x, y = self._coordinates[is_finite], self._quantities[is_finite, column]
        if len(x) < 2:
            return lambda coordinates: np.full(np.shape(coordinates), y[0] if len(y) else np.nan)
        is_logarithmic = self._is_positive and bool(np.all(y > 0))
        lower, centre, upper = np.quantile(y, [0.1, 0.5, 0.9])
        scale = (upper - lower) or 1.0
        y = np.log(y) if is_logarithmic else np.arcsinh((y - centre) / scale)
        curve, slopes = fit_limited_spline(x, y), np.diff(y) / np.diff(x)

        def evaluate(coordinates: Array) -> Array:
            inner = np.clip(coordinates, x[0], x[-1])
            values = curve(inner) + (coordinates - inner) * np.where(coordinates < x[0], slopes[0], slopes[-1])
            return np.exp(values) if is_logarithmic else centre + scale * np.sinh(values)

        return evaluate

    def evaluate(self, column: int, statistics: Array) -> Array:
        """Return one quantity at `statistics`. Beside a knot where it is infinite or NaN, it is that too."""
        if column not in self._functions:
            self._functions[column] = self._build_function(column)
        coordinates = self.axis.to_coordinates(statistics)
        nearest = np.searchsorted((self._coordinates[:-1] + self._coordinates[1:]) / 2, coordinates)
        stored = self._quantities[nearest, column]
        is_stored = (statistics == self.statistics[nearest]) | ~np.isfinite(stored)
        return np.where(is_stored, stored, self._functions[column](coordinates))


def interpolate_adaptively(
    compute_knot: Callable[[float], Knot], axis: StatisticAxis, statistics: Array, is_positive: bool
) -> Interpolant | None:
    """Return an interpolant that predicts the knots midway between its own, or None if that takes too many.

    It starts from `statistics`. An error counts in proportion to the probability of its interval.
    """
    knots = {float(statistic): compute_knot(float(statistic)) for statistic in np.unique(statistics)}
    pending = set(knots)  # The left ends of the intervals that have not passed the check.
    while len(knots) <= _MAX_KNOTS:
        ends = np.array(sorted(knots))
        interpolant = Interpolant(axis, ends, np.array([knots[end].quantities for end in ends]), is_positive)
        coordinates = axis.to_coordinates(ends)
        middles = axis.to_statistics((coordinates[:-1] + coordinates[1:]) / 2)
        if axis.is_discrete:
            middles = np.clip(middles, ends[:-1] + 1, ends[1:] - 1)
        indices = np.flatnonzero(np.isin(ends[:-1], list(pending)) & (middles > ends[:-1]) & (middles < ends[1:]))
        if not len(indices):
            return interpolant
        columns = range(len(knots[ends[0]].quantities))
        predictions = np.column_stack([interpolant.evaluate(column, middles[indices]) for column in columns])
        pending = set()
        for index, predicted in zip(indices, predictions, strict=True):
            left, middle, right = float(ends[index]), float(middles[index]), float(ends[index + 1])
            knot = knots[middle] = compute_knot(middle)
            is_same = (predicted == knot.quantities) | (np.isnan(predicted) & np.isnan(knot.quantities))
            errors = np.where(is_same, 0, np.fmin(np.abs(predicted - knot.quantities) / knot.error_scales, 1))
            # Each half has at least its width times the density at its lower end.
            halves = (left, middle), (middle, right)
            bound = sum((b - a) * np.exp(min(knots[a].log_weight, knots[b].log_weight)) for a, b in halves)
            probability = np.fmax(bound, (right - left) / 2 * np.exp(knot.log_weight))
            if errors.max() * min(probability, 1) ** 0.75 > _TOLERANCE:
                pending |= {left, middle}
    return None
