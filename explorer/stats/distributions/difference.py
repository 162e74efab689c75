"""The difference of two independent parameters."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.stats.distributions.continuous import Beta, Distribution
from explorer.stats.distributions.numerical import PROFILE_MAX_SCORE, InvertibleDistribution
from explorer.stats.interpolation import fit_limited_spline
from explorer.stats.quadrature import integrate
from explorer.stats.quantile_table import QuantileTable

_TABLE_TAILS = special.ndtr(np.linspace(-4.6, 0, 47))
_RTOL = 1e-7
_INTERPOLATION_RTOL = 2e-5
_BIN_COUNT = 256
_MAX_BOUND_ERROR = 1e-5
# The distances from the lower and upper bounds within which a density is taken to be a power law.
_LOWER_MARGIN, _UPPER_MARGIN = 1e-200, 2.0**-36


def _get_parameters(distribution: Any) -> dict[str, Real]:
    return {field.name: getattr(distribution, field.name) for field in fields(distribution)}


def _select_frames(distribution: Any, frames: Array) -> Distribution:
    """Return the distribution at the slider positions `frames`, in the shape of that array."""
    parameters = _get_parameters(distribution)
    selected = {name: np.ravel(x)[frames if np.size(x) > 1 else 0] for name, x in parameters.items()}
    return replace(distribution, **selected)


@dataclass(frozen=True)
class Difference(InvertibleDistribution):
    """The distribution of `second` − `first`, two dataclass distributions of one family.

    Probabilities are checked integrals. So is the density, except for a slider's frames, where it is a binned
    convolution that serves only to draw the curve.
    """

    first: Distribution
    second: Distribution

    @cached_property
    def _frame_count(self) -> int:
        return max(np.size(value) for part in (self.first, self.second) for value in _get_parameters(part).values())

    @property
    def support(self) -> tuple[Real, Real]:
        return self.second.support[0] - self.first.support[1], self.second.support[1] - self.first.support[0]

    def _integrate(self, method: str, gaps: Array, frames: Array) -> Array:
        """Return the log integral of first.pdf(x) · second.<method>(x + gap), where both densities are positive."""
        first, second = (_select_frames(part, frames[:, None]) for part in (self.first, self.second))
        column = gaps[:, None]
        # The variable of integration is whichever of the two reaches a bound at 0, where floats resolve a pole.
        is_shifted = np.all(self.first.support[0] == 0) & (column < 0)
        if isinstance(first, Beta) and isinstance(second, Beta):
            is_shifted = is_shifted & (second.a < first.b)  # A stronger pole of `first` at 1 takes precedence.
        shifts = np.where(is_shifted, column, 0)
        low = np.maximum(first.support[0] + shifts, second.support[0] + (shifts - column))
        high = np.minimum(first.support[1] + shifts, second.support[1] + (shifts - column))
        if np.all(self.first.support[0] == 0):
            low = np.where(column == 0, _LOWER_MARGIN, low)
            high = np.where((column == 0) & (high == 1), 1 - _UPPER_MARGIN, high)
        is_empty = ~(low < high)
        high = np.where(is_empty, low + 1, high)
        points = np.column_stack([first.breakpoints + shifts, second.breakpoints + (shifts - column)])
        if np.all(self.first.support[0] == 0):
            points = np.column_stack([points, np.abs(column)])

        def compute_log_integrand(t: Array, rows: Array) -> Array:
            first, second = (_select_frames(part, frames[rows]) for part in (self.first, self.second))
            # Rounding must not put a point on a pole at the upper bound.
            limit, shift = np.nextafter(second.support[1], 0), shifts[rows, 0]
            values = getattr(second, method)(np.minimum(t + (gaps[rows] - shift), limit))
            return first.logpdf(np.minimum(t - shift, limit)) + (values if method == "logpdf" else np.log(values))

        integral = integrate(compute_log_integrand, low[:, 0], high[:, 0], points, row_count=len(gaps), rtol=_RTOL)
        # A sliver at the end of the support is below the resolution of floats, and too improbable to matter.
        is_negligible = ~integral.is_converged & ~integral.is_divergent & (integral.log_magnitude < -25)
        return np.select([is_empty[:, 0], is_negligible], [-np.inf, integral.log_magnitude], integral.log_value)

    def _compute_tie_probability(self, is_upper_tail: bool, frames: Array) -> Real:
        """Return the part of P(second > first), or of its complement, where `first` is within a margin of a bound."""
        first, second = (_select_frames(part, frames) for part in (self.first, self.second))
        total = 0.0
        for bound, point, method in ((0, _LOWER_MARGIN, "cdf"), (1, 1 - _UPPER_MARGIN, "sf")):
            if np.all(first.support[bound] == bound):
                masses = [getattr(part, method)(point) for part in (first, second)]
                # Under power laws, the odds of being further from the bound are the ratio of the exponents.
                log_ratio = second.logpdf(point) - first.logpdf(point) + np.log(masses[0] / masses[1])
                is_nearer = masses[1] * np.nan_to_num(special.expit(-log_ratio))
                total = total + masses[0] * (is_nearer if is_upper_tail == bool(bound) else 1 - is_nearer)
        return total

    def _compute_tail(self, x: Real, is_upper_tail: bool) -> Real:
        has_columns = any(np.ndim(x) for part in (self.first, self.second) for x in _get_parameters(part).values())
        frames = np.arange(self._frame_count)[:, None] if has_columns else np.array(0)
        gaps, frames = np.broadcast_arrays(np.where(np.abs(x) < 1e20 * _LOWER_MARGIN, 0.0, x), frames)
        if not gaps.size:
            return gaps
        shape, gaps, frames = gaps.shape, gaps.ravel(), frames.ravel()
        first, second = (_select_frames(part, frames) for part in (self.first, self.second))
        # The values of `first` that decide the comparison whatever `second` is.
        outside = first.cdf(second.support[0] - gaps) if is_upper_tail else first.sf(second.support[1] - gaps)
        total = outside + np.exp(self._integrate("sf" if is_upper_tail else "cdf", gaps, frames))
        if np.any(gaps == 0):
            total += np.where(gaps == 0, self._compute_tie_probability(is_upper_tail, frames), 0)
        return np.clip(total, 0, 1).reshape(shape)[()]

    @cached_property
    def _better_resolved(self) -> Difference:
        """The same distribution. Betas are mirrored if that moves their strongest pole to 0, where floats are dense."""
        first, second = self.first, self.second
        if not (isinstance(first, Beta) and isinstance(second, Beta)):
            return self
        is_mirrored = np.min(first.b + second.b) < np.min(first.a + second.a)
        return Difference(Beta(second.b, second.a), Beta(first.b, first.a)) if is_mirrored else self

    def cdf(self, x: Real) -> Real:
        return self._better_resolved._compute_tail(x, is_upper_tail=False)

    def sf(self, x: Real) -> Real:
        return self._better_resolved._compute_tail(x, is_upper_tail=True)

    def logpdf(self, x: Real) -> Real:
        if self._frame_count > 1:
            return np.log(self._convolve_bins(x))
        if self._better_resolved is not self:
            return self._better_resolved.logpdf(x)
        gaps = np.ravel(x).astype(float)
        log_densities = self._integrate("logpdf", gaps, np.zeros(len(gaps), int))
        # Two poles at the same bound give the difference a pole at zero if their product is not integrable.
        if np.any(gaps == 0) and np.isfinite(self.first.support[0]):
            low = max(self.first.support[0], self.second.support[0])
            at_zero = integrate(
                lambda x, _: self.first.logpdf(x) + self.second.logpdf(x),
                low,
                self.first.support[1],
                np.append(self.first.breakpoints, self.second.breakpoints),
            )
            log_densities[gaps == 0] = at_zero.log_value[0]
        return log_densities.reshape(np.shape(x))[()]

    def _convolve_bins(self, x: Real) -> Array:
        """Return an approximate density at `x` for each frame."""
        zeros = np.zeros((self._frame_count, 1))
        ranges = [[end + zeros for end in part.compute_visible_range()] for part in (self.first, self.second)]
        step = np.maximum(*(high - low for low, high in ranges)) / _BIN_COUNT
        first, second = (
            np.diff(part.cdf(low + step * np.arange(_BIN_COUNT + 1)))
            for part, (low, _) in zip((self.first, self.second), ranges, strict=True)
        )
        spectrum = np.fft.rfft(second, 2 * _BIN_COUNT) * np.fft.rfft(first[:, ::-1], 2 * _BIN_COUNT)
        densities = np.maximum(np.fft.irfft(spectrum), 0) / step
        positions = (x - (ranges[1][0] - ranges[0][0])) / step + _BIN_COUNT - 1
        indices = np.arange(2 * _BIN_COUNT)
        return np.array([np.interp(row, indices, y, 0, 0) for row, y in zip(positions, densities, strict=True)])

    @cached_property
    def _tails(self) -> tuple[Array, Array, Array]:
        """Points that span the distribution, with the probabilities below and above each."""
        first, second = self._better_resolved.first, self._better_resolved.second
        x = np.append(
            second.ppf(_TABLE_TAILS) - first.isf(_TABLE_TAILS), second.isf(_TABLE_TAILS) - first.ppf(_TABLE_TAILS)
        )
        if isinstance(first, Beta) and isinstance(second, Beta) and max(first.b, second.b) < 1:
            # With poles at 1 as well as at 0, floats do not resolve a difference this close to −1, 0 or 1.
            x = np.append(x[np.abs(x - np.round(x)) > 1e-9], np.linspace(-1, 1, 40)[1:-1])
            x = np.append(x, np.add.outer([-1, 0, 1], np.outer([-1, 1], np.geomspace(1e-6, 0.01, 9))))
            x = x[np.abs(x) < 1]
        x = np.unique(x[np.abs(x) < 1e200])
        x = x[np.append(True, np.diff(x) > 1e-6 * np.gradient(x)[1:])] if len(x) > 2 else x
        # The density may have a corner or a pole where two bounds meet, so points cluster there.
        corners = np.subtract.outer(second.support, first.support).ravel()
        spacing = (x[-1] - x[0]) / len(x)
        for corner in np.unique(corners[(corners > x[0] - spacing) & (corners < x[-1] + spacing)]):
            offsets = np.sort(np.abs(x - corner))[min(3, len(x) - 1)] * np.geomspace(1e-4, 0.8, 12)
            x = np.concatenate([x, [corner], corner - offsets, corner + offsets])
        x = np.unique(np.clip(np.where(np.abs(x) < 1e20 * _LOWER_MARGIN, 0, x), *self.support))
        # Floats do not resolve the sliver of the support that gives a difference next to its bounds.
        for bound, inwards in zip(self.support, (1, -1), strict=True):
            if np.any(is_unresolved := (x != bound) & (np.abs(x - bound) < 1e-8)):
                x = np.union1d(x[~is_unresolved], bound + inwards * np.append(0, np.geomspace(1e-8, 1e-2, 13)))
        is_lower = x <= second.ppf(0.5) - first.ppf(0.5)
        lower, upper = self.cdf(x[is_lower]), self.sf(x[~is_lower])
        return x, np.append(lower, 1 - upper), np.append(1 - lower, upper)

    def _tabulate(self) -> QuantileTable:
        x, below, above = self._tails
        is_known = np.isfinite(below)
        return QuantileTable.from_tails(x[is_known], below[is_known], above[is_known])

    @cached_property
    def _is_resolved(self) -> bool:
        """Whether the integrals converged wherever the distribution has mass."""
        # Failures within this distance of a bound leave an error no greater than it.
        low, high = self.support[0] + _MAX_BOUND_ERROR, self.support[1] - _MAX_BOUND_ERROR
        x, below, _ = self._tails
        x, below = np.concatenate([[low], x, [high]]), np.concatenate([[0], below, [1]])
        known = np.flatnonzero(np.isfinite(below))
        has_failure = np.diff(np.cumsum(np.isnan(below) & (x > low) & (x < high))[known]) > 0
        points = self.quantiles.list_values(PROFILE_MAX_SCORE)
        is_missing = ~np.isin(points, self._profile[0]) & (points > low) & (points < high)
        return bool(np.diff(below[known])[has_failure].sum() < 1e-3 and is_missing.mean() < 0.1)

    @cached_property
    def _central_table(self) -> tuple[Array, Array]:
        """Distinct points and their normal scores, or none if they are too few to interpolate."""
        z, x = self.quantiles.z, self.quantiles.x
        is_kept = (np.abs(z) < 8) & (np.diff(z, prepend=-np.inf) > 0)
        x, z = x[is_kept], z[is_kept]
        is_distinct = np.diff(x, prepend=-np.inf) > max(1e-9 * np.ptp(self.quantiles.x), 1e-50)
        return (x[is_distinct], z[is_distinct]) if is_distinct.sum() > 3 else (x[:0], z[:0])

    def ppf(self, p: Real) -> Real:
        if not self._is_resolved:
            return np.full(np.shape(p), np.nan)
        # One integral confirms an interpolated quantile, where a search would need several.
        x, z = self._central_table
        if len(x):
            quantiles = fit_limited_spline(z, x)(np.clip(special.ndtri(p), z[0], z[-1]))
            if np.all(np.abs(self.cdf(quantiles) - p) < _INTERPOLATION_RTOL * np.minimum(p, 1 - p)):
                return quantiles[()]
        return super().ppf(p)

    @cached_property
    def modes(self) -> tuple[Real, ...]:
        if not self._is_resolved:
            return np.nan, np.nan
        modes = np.array(super().modes)
        # Rounding makes small false peaks beside a bound, even where the density falls towards it.
        for bound, inwards in zip(self.support, (1, -1), strict=True):
            is_near = np.abs(modes - bound) < 1e-4
            if is_near.any() and np.diff(self.logpdf(bound + inwards * np.array([1e-4, 1e-2])))[0] > 0:
                modes = modes[~is_near]
        return tuple(modes)

    def find_highest_density_region(self, level: float) -> list[Span]:
        if not self._is_resolved:
            return [(np.nan, np.nan)]
        x, z = self._central_table
        if len(x):
            spline = fit_limited_spline(x, z)
            pieces = self._search_threshold(level, lambda points: special.ndtr(spline(np.clip(points, x[0], x[-1]))))
            if abs(np.diff(self.cdf(np.array(pieces))).sum() - level) < _INTERPOLATION_RTOL * min(level, 1 - level):
                return pieces
        return super().find_highest_density_region(level)

    def compute_visible_range(self) -> tuple[Real, Real]:
        (low, high), (start, end) = self.first.compute_visible_range(), self.second.compute_visible_range()
        return start - high, end - low

    @cached_property
    def _moments(self) -> tuple[Real, Real]:
        return self.second.mean - self.first.mean, self.first.variance + self.second.variance
