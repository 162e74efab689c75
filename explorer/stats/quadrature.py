"""The one-dimensional integrator: adaptive, in logarithms, for many integrals at once, and self-checking.

The interval is mapped onto the real line, where a power law at either end decays exponentially. Cells of a
Clenshaw–Curtis rule are split until their error estimates are negligible, and what lies beyond the outermost cells is
extrapolated. SciPy's routines do not serve here: `tanhsinh` cannot resolve a jump inside the interval, `cubature`
shares one subdivision among all integrals, and neither distinguishes divergence from failure.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import special

from explorer.core.arrays import Array, Real, suppress_float_warnings


class LogValues(NamedTuple):
    """Signed numbers, as the logarithms of their magnitudes and their signs."""

    log_magnitude: Real
    sign: Real


def to_log_values(values: Array | LogValues) -> LogValues:
    """Return `values` in logarithms, if they are not so already."""
    return values if isinstance(values, LogValues) else LogValues(np.log(np.abs(values)), np.sign(values))


# Both take points and, for each, the index of the integral that it belongs to.
type LogIntegrand = Callable[[Array, Array], Array]
type Factor = Callable[[Array, Array], Array | LogValues]

# A result counts as converged below this relative error, even if rounding keeps it from the requested tolerance.
MAX_RELATIVE_ERROR = 1e-4
_SPLIT_COUNT = 4
_MAX_DEPTH = 26
_MAX_NEW_CELLS_PER_ROW = 1500
_MAX_NEW_CELLS = 120_000
# Distances of the default cell edges from the outermost breakpoints, in the mapped coordinate: 40 decades in all.
_TAIL_OFFSETS = np.array([1, 4, 12, 32, 92.0])
_PROBE_SPACING = 2.5
_MIN_DECAY_RATE = 1e-6
_LOG_MAX_FLOAT = float(np.log(np.finfo(float).max))


def _build_rule(node_count: int) -> tuple[Array, Array, Array]:
    """Return nodes in (0, 1), their weights, and the map from values to the three highest Chebyshev coefficients."""
    # The end nodes lie just inside the cell, so that a jump at a breakpoint needs no refinement.
    nodes = np.clip(chebyshev.chebpts2(node_count), -1 + 2e-10, 1 - 2e-10)
    to_coefficients = np.linalg.inv(chebyshev.chebvander(nodes, node_count - 1))
    weights = chebyshev.chebval(1, chebyshev.chebint(to_coefficients, lbnd=-1)) / 2
    return (nodes + 1) / 2, weights, to_coefficients[-3:].T


_NODES, _WEIGHTS, _ERROR_MATRIX = _build_rule(17)


@dataclass(frozen=True)
class Integral:
    """The results of several integrals. `relative_error` is relative to the integral of the absolute value."""

    log_magnitude: Array
    sign: Array
    relative_error: Array
    is_converged: Array
    is_divergent: Array

    @property
    def log_value(self) -> Array:
        """The logarithm of the magnitude: infinite if the integral diverges, NaN if it did not converge."""
        return np.where(self.is_divergent, np.inf, np.where(self.is_converged, self.log_magnitude, np.nan))

    @property
    def value(self) -> Array:
        """The value: ±∞ if the integral diverges, NaN if it diverges both ways or did not converge."""
        with suppress_float_warnings():
            return self.sign * np.exp(self.log_value)


@dataclass(frozen=True)
class _Mapping:
    """A change of variable from the real line onto (low, high). Every field has one entry for each row."""

    low: Array
    high: Array
    centre: Array
    scale: Array

    @classmethod
    def from_breakpoints(cls, low: Array, high: Array, breakpoints: Array) -> Self:
        """Return the mapping whose resolution is finest among the sorted `breakpoints`."""
        count = breakpoints.shape[1]
        lower, centre, upper = (breakpoints[:, count * quarter // 4] for quarter in (1, 2, 3))
        if np.isfinite(low[0]) or np.isfinite(high[0]):
            scale = np.minimum(centre - low, high - centre)
            return cls(low, high, centre, np.where(scale > 0, np.clip(scale, 1e-10, 1e30), 1.0))
        return cls(low, high, centre, np.where(upper > lower, upper - lower, 1.0))

    def to_points(self, u: Array, rows: Array) -> tuple[Array, Array]:
        """Return the points at the coordinates `u`, and the logarithm of dx/du."""
        low, high, scale = self.low[rows], self.high[rows], self.scale[rows]
        match bool(np.isfinite(self.low[0])), bool(np.isfinite(self.high[0])):
            case True, True:
                distance = (high - low) * special.expit(-np.abs(u))
                x = np.where(u < 0, low + distance, high - distance)
                return x, np.log((x - low) * ((high - x) / (high - low)))
            case True, False:
                x = low + scale * np.exp(u)
                return x, np.log(x - low)
            case False, True:
                x = high - scale * np.exp(-u)
                return x, np.log(high - x)
            case _:
                return self.centre[rows] + scale * np.sinh(u), np.log(scale * np.cosh(u))

    def to_coordinates(self, x: Array) -> Array:
        """Return the coordinates of the points `x`, which has one row for each integral."""
        low, high, centre, scale = (column[:, None] for column in (self.low, self.high, self.centre, self.scale))
        match bool(np.isfinite(self.low[0])), bool(np.isfinite(self.high[0])):
            case True, True:
                return np.log((x - low) / (high - x))
            case True, False:
                return np.log((x - low) / scale)
            case False, True:
                return -np.log((high - x) / scale)
            case _:
                return np.arcsinh((x - centre) / scale)

    def compute_limits(self) -> Array:
        """Return the coordinates of the outermost points that floating-point numbers resolve."""
        gaps = np.maximum(np.abs([self.low, self.high]) * 2.0**-44, 1e-280)
        gaps = np.minimum(gaps, (self.high - self.low) * 1e-5)
        first = np.where(np.isfinite(self.low), self.low + gaps[0], -1e250)
        last = np.where(np.isfinite(self.high), self.high - gaps[1], 1e250)
        return np.clip(self.to_coordinates(np.column_stack([first, last])), -650, 650)


class _Cells(NamedTuple):
    """Intervals of the mapped coordinate. `value`, `magnitude` and `error` are in units of exp(`log_scale`)."""

    row: Array
    start: Array
    width: Array
    log_scale: Array
    value: Array
    magnitude: Array
    error: Array

    def select(self, index: Array) -> _Cells:
        """Return the cells at `index`."""
        return _Cells(*(column[index] for column in self))


class _Integrator:
    """The state of one adaptive integration."""

    def __init__(
        self,
        log_integrand: LogIntegrand,
        factor: Factor | None,
        bounds: tuple[Real, Real],
        breakpoints: ArrayLike,
        row_count: int,
    ) -> None:
        self._log_integrand, self._factor, self._row_count = log_integrand, factor, row_count
        self._rows = np.arange(row_count)
        low, high = (np.full(row_count, bound, float) for bound in bounds)
        points = np.asarray(breakpoints, float)
        points = np.broadcast_to(points, (row_count, points.shape[-1]))
        is_inside = (points > low[:, None]) & (points < high[:, None])
        # A breakpoint outside the interval becomes a copy of one inside, and so makes a cell of no width.
        default = np.select([np.isfinite(low + high), np.isfinite(low)], [(low + high) / 2, low + 1 + np.abs(low)], 0)
        default = np.where(np.isinf(low) & np.isfinite(high), high - 1 - np.abs(high), default)
        points = np.sort(np.column_stack([np.where(is_inside, points, np.nan), np.full(row_count, np.nan)]))
        middle = points[self._rows, is_inside.sum(axis=1) // 2]
        points = np.sort(np.where(np.isnan(points), np.where(np.isnan(middle), default, middle)[:, None], points))
        self.mapping = _Mapping.from_breakpoints(low, high, points)
        inner, limits = self.mapping.to_coordinates(points), self.mapping.compute_limits()
        inner = np.clip(inner, limits[:, :1], limits[:, 1:])
        edges = np.column_stack([inner[:, :1] - _TAIL_OFFSETS[::-1], inner, inner[:, -1:] + _TAIL_OFFSETS])
        # Only zero and infinity are approached by a power law over any number of decades.
        is_plain_bound = np.isfinite(np.array([low, high])) & (np.array([low, high]) != 0)
        edges[:, [0, -1]] = np.where(is_plain_bound.T, limits, edges[:, [0, -1]])
        self._edges = edges = np.clip(edges, limits[:, :1], limits[:, 1:])
        # By row: the highest log integrand before the factor, and the highest where the factor is NaN or infinite.
        self._peak, self._undefined_peak = np.full((2, row_count), -np.inf)
        self._infinite_peaks = np.full((2, row_count), -np.inf)
        widths = np.diff(edges)
        rows, columns = np.nonzero(widths > 0)
        self.cells = self._apply_rule(rows, edges[rows, columns], widths[rows, columns])

    def _evaluate(self, u: Array, rows: Array) -> LogValues:
        """Return the mapped integrand at `u`, which has one row for each entry of `rows`."""
        x, log_jacobian = self.mapping.to_points(u, rows[:, None])
        log_values = np.clip(np.fmax(self._log_integrand(x, rows[:, None]) + log_jacobian, -np.inf), None, 1e300)
        if self._factor is None:
            return LogValues(log_values, 1.0)
        np.maximum.at(self._peak, rows, log_values.max(axis=1))
        log_factor, sign = to_log_values(self._factor(x, rows[:, None]))
        if not np.all(log_factor < np.inf):
            is_undefined, is_infinite = np.isnan(log_factor), log_factor == np.inf
            masks = is_undefined, is_infinite & (sign < 0), is_infinite & (sign > 0)
            for peaks, mask in zip((self._undefined_peak, *self._infinite_peaks), masks, strict=True):
                np.maximum.at(peaks, rows, np.where(mask, log_values, -np.inf).max(axis=1))
            log_factor, sign = np.where(is_undefined | is_infinite, -np.inf, log_factor), np.nan_to_num(sign)
        return LogValues(log_values + log_factor, sign)

    def _apply_rule(self, rows: Array, starts: Array, widths: Array) -> _Cells:
        log_values, sign = self._evaluate(starts[:, None] + widths[:, None] * _NODES, rows)
        log_scale = log_values.max(axis=1)
        magnitudes = np.exp(log_values - np.where(log_scale > -np.inf, log_scale, 0)[:, None])
        values = magnitudes * sign
        errors = np.abs(values @ _ERROR_MATRIX).sum(axis=1)
        return _Cells(
            rows, starts, widths, log_scale + np.log(widths), values @ _WEIGHTS, magnitudes @ _WEIGHTS, errors
        )

    def _compute_scales(self) -> tuple[Array, Array]:
        """Return each row's log scale, and the factor that converts each cell to its row's scale."""
        log_scales = np.full(self._row_count, -np.inf)
        np.maximum.at(log_scales, self.cells.row, self.cells.log_scale)
        log_scales[log_scales == -np.inf] = 0
        return log_scales, np.exp(self.cells.log_scale - log_scales[self.cells.row])

    def _sum_rows(self, values: Array) -> Array:
        return np.bincount(self.cells.row, values, self._row_count)

    def split(self, counts: Array) -> None:
        """Split each cell into its entry of `counts` equal parts."""
        is_split = counts > 1
        parents, counts = self.cells.select(is_split), counts[is_split]
        parent = np.repeat(np.arange(len(counts)), counts)
        position = np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]
        widths = (parents.width / counts)[parent]
        children = self._apply_rule(parents.row[parent], parents.start[parent] + position * widths, widths)
        self.cells = _Cells(*map(np.concatenate, zip(self.cells.select(~is_split), children, strict=True)))

    def refine(self, rtol: float) -> None:
        """Split cells until each one's error is below `rtol` of its row's total, or the budget is spent."""
        max_cell_counts = np.bincount(self.cells.row, minlength=self._row_count) + min(
            _MAX_NEW_CELLS_PER_ROW, max(_MAX_NEW_CELLS // self._row_count, 150)
        )
        for _ in range(_MAX_DEPTH):
            cells, factors = self.cells, self._compute_scales()[1]
            is_rough = cells.error * factors > rtol * self._sum_rows(cells.magnitude * factors)[cells.row]
            is_rough &= cells.width > 1e-13 * np.maximum(np.abs(cells.start), 0.1)
            is_rough &= (np.bincount(cells.row, minlength=self._row_count) < max_cell_counts)[cells.row]
            if not is_rough.any():
                return
            self.split(np.where(is_rough, _SPLIT_COUNT, 1))

    def extrapolate_tails(self) -> tuple[LogValues, Array, Array]:
        """Return the integrals beyond both outermost cells, their relative errors, and whether they diverge."""
        offsets = _PROBE_SPACING * np.arange(3)
        probes = np.column_stack([self._edges[:, :1] + offsets, self._edges[:, -1:] - offsets])
        log_values, sign = self._evaluate(probes, self._rows)
        # Beside a finite bound the points are rounded, and so are not evenly spaced.
        probes = self.mapping.to_coordinates(self.mapping.to_points(probes, self._rows[:, None])[0])
        log_values, probes = log_values.reshape(-1, 2, 3), probes.reshape(-1, 2, 3)
        rates = np.diff(log_values) / np.abs(np.diff(probes))
        is_present = log_values[..., 0] > -np.inf
        is_divergent = is_present & (rates < _MIN_DECAY_RATE).all(axis=-1)
        is_decaying = is_present & (rates[..., 0] >= _MIN_DECAY_RATE)
        log_tails = log_values[..., 0] - np.log(np.where(is_decaying, rates[..., 0], _MIN_DECAY_RATE))
        # The rate's change over one probe spacing, continued over the length of the tail.
        drift = np.abs(rates[..., 1] / rates[..., 0] - 1) * np.clip(1 / (rates[..., 0] * _PROBE_SPACING), 1, 100)
        errors = np.where(is_decaying, np.fmin(drift, 1), 1)
        return LogValues(log_tails, np.broadcast_to(sign, (self._row_count, 6))[:, ::3]), errors, is_divergent

    def _find_poles(self, rows: Array, errors: Array) -> tuple[Array, Array]:
        """Return whether each side of the worst cell in `rows` grows like a non-integrable pole, and its sign."""
        order = np.lexsort((errors, self.cells.row))
        worst = self.cells.select(order[np.searchsorted(self.cells.row[order], rows, side="right") - 1])
        distances = np.maximum(worst.width, 1e-12)[:, None] * np.array([-1e3, -1e5, -1e7, 1e3, 1e5, 1e7])
        log_values, sign = self._evaluate(worst.start[:, None] + distances, rows)
        inner, outer = np.moveaxis(-np.diff(log_values.reshape(-1, 2, 3)) / np.log(100), -1, 0)
        is_pole = (worst.width < 1e-9)[:, None] & (outer > 0.995) & (np.abs(inner / outer - 1) < 0.1)
        return is_pole, np.broadcast_to(sign, distances.shape)[:, ::3]

    def summarize(self) -> Integral:
        """Return the integrals, with their errors and their status."""
        cells, (log_scales, factors) = self.cells, self._compute_scales()
        (log_tails, tail_signs), tail_errors, is_tail_divergent = self.extrapolate_tails()
        tails = np.exp(log_tails - log_scales[:, None])
        total = self._sum_rows(cells.value * factors) + (tails * tail_signs).sum(axis=1)
        magnitude = self._sum_rows(cells.magnitude * factors) + tails.sum(axis=1)
        error = self._sum_rows(cells.error * factors) + (tails * tail_errors).sum(axis=1)
        # Where the factor overflowed, the integrand is at least the largest float times the rest.
        error += np.exp(self._infinite_peaks.max(axis=0) + _LOG_MAX_FLOAT - log_scales)
        relative_error = np.where(error > 0, error / magnitude, 0)
        is_undefined = self._undefined_peak > self._peak - 25
        is_converged = (relative_error <= MAX_RELATIVE_ERROR) & ~is_undefined
        # Whether each row diverges to −∞, and to +∞.
        directions = self._infinite_peaks > self._peak - 200
        directions |= [(is_tail_divergent & (tail_signs == sign)).any(axis=1) for sign in (-1, 1)]
        if len(rows := np.flatnonzero(~is_converged & ~directions.any(axis=0))):
            is_pole, pole_signs = self._find_poles(rows, cells.error * factors)
            directions[:, rows] = [(is_pole & (pole_signs == sign)).any(axis=1) for sign in (-1, 1)]
        is_divergent = directions.any(axis=0) & ~is_undefined
        sign = np.select([directions.all(axis=0), *directions], [np.nan, -1, 1], np.sign(total))
        log_magnitude = log_scales + np.log(np.abs(total))
        return Integral(log_magnitude, sign, relative_error, is_converged & ~is_divergent, is_divergent)


def integrate(
    log_integrand: LogIntegrand,
    low: Real,
    high: Real,
    breakpoints: ArrayLike = (),
    *,
    factor: Factor | None = None,
    row_count: int = 1,
    rtol: float = 1e-8,
) -> Integral:
    """Return `row_count` integrals of `factor` times exp(`log_integrand`) over the open interval (`low`, `high`).

    Args:
        log_integrand: The logarithm of the non-negative part. NaN counts as a zero integrand.
        low: The lower bound, or one for each row. It is infinite in all rows or in none.
        high: The upper bound, likewise.
        breakpoints: Points that locate the mass or a jump, for all rows or for each. Mass may be missed if it is both
            narrow and far from every breakpoint.
        factor: The signed part, as numbers or as LogValues. A NaN where there is mass makes its row fail.
        row_count: The number of integrals.
        rtol: The relative error that the refinement aims for.
    """
    with suppress_float_warnings():
        integrator = _Integrator(log_integrand, factor, (low, high), breakpoints, row_count)
        integrator.refine(rtol)
        return integrator.summarize()


def tabulate_integral(
    log_integrand: LogIntegrand, low: float, high: float, breakpoints: ArrayLike
) -> tuple[Integral, Array, Array]:
    """Return one integral, the edges of cells fine enough to interpolate quantiles, and the cells' relative masses.

    The first and last of the masses lie outside the edges.
    """
    with suppress_float_warnings():
        integrator = _Integrator(log_integrand, None, (low, high), breakpoints, 1)
        integrator.refine(1e-9)
        integral, log_tails = integrator.summarize(), integrator.extrapolate_tails()[0].log_magnitude[0]
        for pass_index in range(6):
            cells = integrator.cells = integrator.cells.select(np.argsort(integrator.cells.start))
            log_masses = np.concatenate([log_tails[:1], cells.log_scale + np.log(cells.magnitude), log_tails[1:]])
            masses = np.exp(log_masses - integral.log_magnitude[0])
            below, above = np.cumsum(masses)[:-1], np.cumsum(masses[::-1])[-2::-1]
            scores = np.clip(np.where(below < above, special.ndtri(below), -special.ndtri(above)), -7.5, 7.5)
            steps = np.where(np.minimum(np.abs(scores[:-1]), np.abs(scores[1:])) < 4, 0.008, 0.04)
            counts = np.nan_to_num(np.diff(scores) / steps).astype(int)
            if pass_index == 5 or not integral.is_converged[0] or counts.max() < 3:
                break
            integrator.split(np.minimum(counts, 64))
        edges = np.append(cells.start, cells.start[-1] + cells.width[-1])
        return integral, integrator.mapping.to_points(edges, np.zeros(1, int))[0], masses
