"""Distributions with no closed form, which may have any number of modes, gaps and jumps."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.optimization import find_global_minimum, find_root
from explorer.stats.quadrature import LogValues
from explorer.stats.quantile_table import QuantileTable

# Modes and highest-density regions are sought among the quantiles within this normal score.
PROFILE_MAX_SCORE = 6.5
# Stands for an infinite log density, so that differences remain defined.
_MAX_LOG_DENSITY = 1e9


class NumericalDistribution(Posterior):
    """A distribution defined by its density and a table of quantiles. An integral that fails gives NaN."""

    @abstractmethod
    def _tabulate(self) -> QuantileTable: ...

    @cached_property
    def quantiles(self) -> QuantileTable:
        return self._tabulate()

    def cdf(self, x: Real) -> Real:
        return special.ndtr(self.quantiles.to_scores(x))

    def sf(self, x: Real) -> Real:
        return special.ndtr(-self.quantiles.to_scores(x))

    def ppf(self, p: Real) -> Real:
        return self.quantiles.to_values(special.ndtri(p))

    def compute_visible_range(self) -> tuple[Real, Real]:
        low, lower, upper, high = self.quantiles.to_values([-4.5, -1.6, 1.6, 4.5])
        return max(low, lower - 3 * (upper - lower)), min(high, upper + 3 * (upper - lower))

    @cached_property
    def _moments(self) -> tuple[Real, Real]:
        median = self.quantiles.to_values(0)
        first, second = self.integrate(lambda x, rows: np.where(rows == 0, x - median, np.square(x - median)), 2).value
        return median + first, np.inf if np.isinf(second) else np.maximum(second - first**2, 0)

    @property
    def mean(self) -> Real:
        return self._moments[0]

    @property
    def variance(self) -> Real:
        return self._moments[1]

    def compute_shortfall(self, x: Real) -> Real:
        ends = np.ravel(x)
        below = self.integrate(lambda values, rows: np.maximum(ends[rows] - values, 0), len(ends), ends).value
        return below.reshape(np.shape(x)) + (self.mean - x) * self.cdf(x)

    def compute_centered_cumulant(self, t: Real) -> Real:
        tilts = np.ravel(t)
        integral = self.integrate(lambda x, rows: LogValues(tilts[rows] * (x - self.mean), 1.0), len(tilts))
        return np.where(np.isfinite(self.mean), integral.log_value.reshape(np.shape(t)), np.inf)

    def find_best_window(self, half_width: Real) -> Real:
        x = np.append(self._profile[0][::8], self._profile[0][-1])
        centres = np.unique([x[0] - 3 * half_width, *(x - half_width), *(x + half_width), x[-1] + 3 * half_width])
        centre = find_global_minimum(
            lambda points: self.cdf(points - half_width) + self.sf(points + half_width), centres, self.ppf(0.5)
        )
        return np.clip(centre, *self.support)

    @cached_property
    def _profile(self) -> tuple[Array, Array]:
        """Points that resolve every mode, and the log density there."""
        x = self.quantiles.list_values(PROFILE_MAX_SCORE)
        # A cell with no mass is a gap, even if the density is positive at both its ends.
        gaps = np.flatnonzero((np.diff(self.quantiles.to_scores(x)) == 0) & (np.diff(x) > 1e-6 * np.ptp(x)))
        x = np.union1d(x, x[gaps] + np.outer([1e-7, 1 - 1e-7], np.diff(x)[gaps]))
        log_densities = np.clip(self.logpdf(x), -_MAX_LOG_DENSITY, _MAX_LOG_DENSITY)
        # A formula may be undefined at a single point, which is no gap.
        is_zero = log_densities == -_MAX_LOG_DENSITY
        is_isolated = np.zeros(len(x), bool)
        is_isolated[1:-1] = is_zero[1:-1] & ~is_zero[:-2] & ~is_zero[2:]
        is_kept = ~np.isnan(log_densities) & ~is_isolated
        return x[is_kept], log_densities[is_kept]

    def _round_to_precision(self, x: float) -> float:
        """Return `x` without the digits that are noise, so that a boundary comes out as itself."""
        width = float(np.ptp(self.quantiles.to_values([-1.5, 1.5])))
        return round(float(x), 6 - int(np.floor(np.log10(width)))) + 0.0 if 0 < width < np.inf else float(x)

    def _refine_mode(self, index: int) -> float:
        """Return the maximum beside the profile's point at `index`."""
        x, log_densities = (part[max(index - 1, 0) : index + 2] for part in self._profile)
        if len(x) < 3:
            return float(self._profile[0][index])
        slopes, middles = np.diff(log_densities) / np.diff(x), (x[:-1] + x[1:]) / 2
        vertex = np.clip(middles[0] + (middles[1] - middles[0]) * slopes[0] / (slopes[0] - slopes[1]), x[0], x[2])
        # A parabola does not fit beside a jump or a corner.
        return float(vertex if self.logpdf(vertex) > log_densities[1] - 2e-5 else x[1])

    @cached_property
    def _local_maxima(self) -> Array:
        """The modes before rounding, which may move one across a jump of the density."""
        x, log_densities = self._profile
        # Runs of equal density, to within rounding, count as one point.
        starts = np.flatnonzero(np.append(True, np.abs(np.diff(log_densities)) > 1e-7))
        ends, levels = np.append(starts[1:], len(x)), np.pad(log_densities[starts], 1, constant_values=-np.inf)
        is_peak = (levels[1:-1] > levels[:-2]) & (levels[1:-1] > levels[2:])
        starts, ends = starts[is_peak], ends[is_peak]
        scores = self.quantiles.to_scores(x)
        is_plateau = special.ndtr(scores[ends - 1]) - special.ndtr(scores[starts]) > 0.02
        indices = [
            int(start + np.argmax(log_densities[start:end]))
            for start, end in zip(starts[~is_plateau], ends[~is_plateau], strict=True)
        ]
        return np.array([self._refine_mode(index) for index in indices])

    @cached_property
    def modes(self) -> tuple[Real, ...]:
        return *dict.fromkeys(map(self._round_to_precision, self._local_maxima)), np.nan, np.nan

    def list_highest_modes(self) -> list[float]:
        """Return the global maxima of the density."""
        modes = [float(mode) for mode in self.modes if np.isfinite(mode)]
        if len(modes) < 2:
            return modes
        log_densities = self.logpdf(self._local_maxima)
        is_highest = log_densities >= log_densities.max() - 1e-6
        return [self._round_to_precision(x) for x in self._local_maxima[is_highest]]

    def find_highest_density_region(self, level: float) -> list[Span]:
        return self._search_threshold(level, self.cdf)

    def _search_threshold(self, level: float, cdf: Callable[[Array], Array]) -> list[Span]:
        """Return the region above the density threshold that gives it probability `level` under `cdf`."""
        x, log_densities = self._profile
        # A slight curvature selects the middle of a plateau.
        log_densities = log_densities - 1e-6 * np.square(special.ndtr(self.quantiles.to_scores(x)) - 0.5)
        levels = np.unique(log_densities[np.abs(log_densities) < _MAX_LOG_DENSITY / 2])
        if not len(levels):
            return [(x[0], x[-1])]
        levels = np.append(levels[0] - 1, levels)
        x, log_densities = np.pad(x, 1, "edge"), np.pad(log_densities, 1, constant_values=-2 * _MAX_LOG_DENSITY)

        def find_pieces(rank: float) -> Array:
            """Return the intervals above a threshold, given by its rank so that the mass varies evenly with it."""
            threshold = np.interp(rank, np.arange(len(levels)), levels)
            left = np.flatnonzero(np.diff(log_densities > threshold))
            fraction = (threshold - log_densities[left]) / (log_densities[left + 1] - log_densities[left])
            return (x[left] + fraction * (x[left + 1] - x[left])).reshape(-1, 2)

        def compute_deficit(rank: float) -> float:
            pieces = find_pieces(rank)
            # Mass that the table does not resolve, at a pole on a bound, belongs to the piece that touches it.
            probabilities = np.select([pieces <= x[0], pieces >= x[-1]], [0, 1], cdf(pieces))
            return float(level - np.diff(probabilities).sum())

        pieces = find_pieces(find_root(compute_deficit, 0, len(levels) - 1, 28) - 1e-5)
        rounded = [(self._round_to_precision(low), self._round_to_precision(high)) for low, high in pieces]
        return rounded or [(x[0], x[-1])]


class InvertibleDistribution(NumericalDistribution):
    """A numerical distribution with an accurate `cdf`, which is inverted to give quantiles."""

    def ppf(self, p: Real) -> Real:
        table = self.quantiles
        above = np.searchsorted(table.z, special.ndtri(p)).clip(1, len(table.z) - 1)
        return find_root(lambda x: self.cdf(x) - p, table.x[above - 1], table.x[above], 24)


@dataclass(frozen=True)
class Mixture(InvertibleDistribution):
    """A weighted mixture of distributions."""

    weights: tuple[Real, ...]
    components: tuple[Posterior, ...]

    def _average(self, function: Callable[[Posterior], Real]) -> Real:
        pairs = zip(self.weights, self.components, strict=True)
        return sum(np.where(weight > 0, weight * function(component), 0) for weight, component in pairs)

    def _average_in_logs(self, log_function: Callable[[Posterior], Real]) -> Real:
        terms = [
            np.where(weight > 0, np.log(weight) + log_function(component), -np.inf)
            for weight, component in zip(self.weights, self.components, strict=True)
        ]
        return np.logaddexp.reduce(np.broadcast_arrays(*terms))

    @property
    def support(self) -> tuple[Real, Real]:
        return min(np.min(component.support[0]) for component in self.components), self.components[0].support[1]

    @cached_property
    def breakpoints(self) -> Array:
        return np.concatenate([[*component.breakpoints, component.support[0]] for component in self.components])

    def _tabulate(self) -> QuantileTable:
        x = np.unique(np.concatenate([component.quantiles.x for component in self.components]))
        # Components with nearly the same quantiles would leave steps too small to show the density's slope.
        x = x[np.append(True, np.diff(x) > 0.2 * np.gradient(x)[1:])] if len(x) > 2 else x
        # A component that starts inside the support makes the density jump there.
        starts = np.array([component.support[0] for component in self.components], float)
        starts = starts[starts > self.support[0]]
        x = np.unique(np.concatenate([x, starts, starts * (1 - 1e-12)]))
        return QuantileTable.from_tails(x, self.cdf(x), self.sf(x))

    def logpdf(self, x: Real) -> Real:
        return self._average_in_logs(lambda component: component.logpdf(x))

    def cdf(self, x: Real) -> Real:
        return self._average(lambda component: component.cdf(x))

    def sf(self, x: Real) -> Real:
        return self._average(lambda component: component.sf(x))

    @cached_property
    def _moments(self) -> tuple[Real, Real]:
        mean = self._average(lambda component: component.mean)
        variance = self._average(lambda component: component.variance + np.square(component.mean - mean))
        return mean, np.where(np.isfinite(mean), variance, np.inf)

    def compute_shortfall(self, x: Real) -> Real:
        return self._average(
            lambda component: component.compute_shortfall(x) + (self.mean - component.mean) * component.cdf(x)
        )

    def compute_centered_cumulant(self, t: Real) -> Real:
        return self._average_in_logs(
            lambda component: component.compute_centered_cumulant(t) + t * (component.mean - self.mean)
        )
