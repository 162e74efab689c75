"""A distribution known only by its kernel: a density that need not be normalised."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span, suppress_float_warnings
from explorer.stats.distributions.numerical import NumericalDistribution
from explorer.stats.quadrature import tabulate_integral
from explorer.stats.quantile_table import QuantileTable

_EXPONENTS = np.concatenate([np.arange(-60, -8, 0.5), np.arange(-8, 8, 0.02), np.arange(8, 60.1, 0.5)])
_MAX_PEAKS = 40
_ZOOM_FRACTIONS = np.linspace(0, 1, 33)
# Mass this far below the greatest, in logarithms, does not need to be located.
_NEGLIGIBLE_LOG_MASS = 40
_NO_POINTS = np.empty(0)


@lru_cache(maxsize=16)
def _build_lattice(support: Span) -> Array:
    """Return points at every order of magnitude from zero and from each finite bound."""
    low, high = support
    distances = 10.0**_EXPONENTS
    parts = [distances, -distances, np.zeros(1), low + distances, high - distances]
    if np.isfinite(high - low):
        parts.append(np.linspace(low, high, 1001))
    points = np.unique(np.concatenate(parts))
    # Floats do not resolve the density any closer to a bound.
    margins = np.where(np.isfinite(support), 1e-12 * np.abs(support), 0)
    return points[(points > low + margins[0]) & (points < high - margins[1])]


class UnnormalizedDensity(NumericalDistribution):
    """The distribution proportional to exp(`log_kernel`) on `support`, at whatever location and scale it lies.

    Attributes:
        scanned_points: The points at which the mass was sought.
        has_mass: Whether the kernel is positive somewhere.
        is_converged: Whether its integral was either found or shown to be infinite.
        is_proper: Whether that integral is finite and positive. The distribution's methods require it.
        log_normalizer: The logarithm of that integral, or NaN.
    """

    def __init__(
        self, log_kernel: Callable[[Real], Real], support: Span, hints: Array = _NO_POINTS, knots: Array = _NO_POINTS
    ) -> None:
        """Integrate the kernel. It may have a narrow feature at any of `hints`, and has a corner at each of `knots`."""
        self._log_kernel, self._support = log_kernel, (float(support[0]), float(support[1]))
        hints, knots = (points[(points > support[0]) & (points < support[1])] for points in (hints, knots))
        with suppress_float_warnings():
            self.scanned_points = np.unique(np.concatenate([_build_lattice(self._support), hints, knots]))
            coarse_points, peaks = self._locate_mass(self.scanned_points)
        self._landmarks = np.union1d(knots, peaks)
        integral, self._edges, self._masses = tabulate_integral(
            lambda x, _: self.compute_log_kernel(x), *self._support, np.union1d(coarse_points, self._landmarks)
        )
        self.has_mass = bool(integral.log_magnitude[0] > -np.inf or integral.is_divergent[0])
        self.is_converged = bool(integral.is_converged[0] or integral.is_divergent[0])
        self.is_proper = self.has_mass and bool(integral.is_converged[0])
        self.log_normalizer = float(integral.log_value[0]) if self.is_proper else np.nan

    def _locate_mass(self, x: Array) -> tuple[Array, Array]:
        """Return a subset of the points `x` that covers the mass, and the kernel's highest local maxima."""
        log_kernels = self.compute_log_kernel(x)
        log_masses = log_kernels + np.log(np.gradient(x))
        inner = log_kernels[1:-1]
        is_peak = (inner > log_kernels[:-2]) & (inner >= log_kernels[2:])
        is_peak &= inner - np.minimum(log_kernels[:-2], log_kernels[2:]) > 1e-9
        indices = 1 + np.flatnonzero(is_peak)
        indices = indices[np.argsort(-log_masses[indices])[:_MAX_PEAKS]]
        low, peaks, high, rows = x[indices - 1], x[indices], x[indices + 1], np.arange(len(indices))
        # Zoom in until the neighbours of each maximum are nearly as high, or floats no longer resolve them.
        for _ in range(11 if len(indices) else 0):
            points = np.sort(np.column_stack([low[:, None] + (high - low)[:, None] * _ZOOM_FRACTIONS, peaks]))
            values = self.compute_log_kernel(points)
            best = values.argmax(axis=1)
            peaks = points[rows, best]
            before, after = np.maximum(best - 2, 0), np.minimum(best + 2, points.shape[1] - 1)
            low, high = points[rows, before], points[rows, after]
            if np.all(values[rows, best] - np.maximum(values[rows, before], values[rows, after]) < 0.1):
                break
        has_mass = log_masses > log_masses.max() - _NEGLIGIBLE_LOG_MASS
        is_border = has_mass & ~(np.roll(has_mass, 1) & np.roll(has_mass, -1))
        return np.append(x[has_mass][::12], x[is_border]), peaks

    @property
    def support(self) -> Span:
        return self._support

    def compute_log_kernel(self, x: Real) -> Real:
        """Return the log kernel, which is −∞ outside the support and wherever it is undefined or infinite."""
        values = self._log_kernel(x)
        return np.where((x >= self._support[0]) & (x <= self._support[1]) & (values < np.inf), values, -np.inf)

    def logpdf(self, x: Real) -> Real:
        return self.compute_log_kernel(x) - self.log_normalizer

    def ppf(self, p: Real) -> Real:
        # A tail may be so heavy that a quantile lies beyond the table.
        return np.interp(special.ndtri(p), self.quantiles.z, self.quantiles.x, *self._support)

    def find_highest_density_region(self, level: float) -> list[Span]:
        pieces = super().find_highest_density_region(level)
        mass = sum(self.compute_interval_probability(low, high) for low, high in pieces)
        reaches_beyond = np.isinf(self.ppf(np.array([(1 - level) / 2, (1 + level) / 2]))).any()
        return [(np.nan, np.nan)] if reaches_beyond and mass < level - 1e-4 else pieces

    def _tabulate(self) -> QuantileTable:
        return QuantileTable.from_masses(self._edges, self._masses)

    @cached_property
    def breakpoints(self) -> Array:
        # The density jumps within any cell of almost no mass across which it changes considerably.
        changes = np.abs(np.diff(self.pdf(self._edges))) * np.ptp(self.quantiles.to_values([-1, 1]))
        jumps = np.flatnonzero((self._masses[1:-1] < 1e-7) & (changes > 1e-3))[:_MAX_PEAKS]
        landmarks = self._landmarks[np.abs(self.quantiles.to_scores(self._landmarks)) < 8]
        landmarks = np.concatenate([landmarks, self._edges[jumps], self._edges[jumps + 1]])
        return np.union1d(self.quantiles.to_values([-7, -5, -3.5, -2, -1, 0, 1, 2, 3.5, 5, 7]), landmarks)

    def find_piled_bounds(self) -> tuple[bool, bool]:
        """Return whether each bound cuts the kernel off where the density is still considerable."""
        width = float(np.ptp(self.ppf(np.array([0.1, 0.9]))))
        bounds, inwards = np.array(self._support), 1e-6 * width * np.array([1, -1])
        with suppress_float_warnings():
            continues = np.isfinite(self._log_kernel(bounds - inwards))
            is_piled = np.isfinite(bounds) & continues & (self.pdf(bounds + inwards) * width > 0.02)
        return bool(is_piled[0]), bool(is_piled[1])
