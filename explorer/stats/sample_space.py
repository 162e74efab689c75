"""Averages over the values of a sufficient statistic, which is a count or a real number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Array, Span
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.discrete import DiscreteDistribution
from explorer.stats.quadrature import LogValues, integrate, to_log_values

type StatisticFunction = Callable[[Array], Array | LogValues]

# Counts are summed one by one around the centre and at each end. Between those the sum is taken as an integral.
_CENTRAL_RADIUS, _END_COUNT = 2000, 100
_COUNT_SCORES = np.array([-8, -5, -3, -1.5, 0, 1.5, 3, 5, 8])
_NEGLIGIBLE_LOG_PROBABILITY = -25


def compute_log_density(distribution: Distribution, statistics: Array) -> Array:
    """Return the log density, which for a count continues smoothly between the integers."""
    if isinstance(distribution, DiscreteDistribution):
        return distribution.interpolate_logpmf(statistics)
    return distribution.logpdf(statistics)


def locate_mass(distribution: Distribution) -> Array:
    """Return points that span the mass of a distribution, or of each of a column of distributions."""
    if not distribution.is_discrete:
        return distribution.breakpoints
    # The last term allows for the long upper tail of a small count.
    points = distribution.mean + distribution.sd * (_COUNT_SCORES + np.where(_COUNT_SCORES > 5, 8, 0))
    return np.clip(np.round(points + np.maximum(_COUNT_SCORES, 0)), *distribution.support)


@dataclass(frozen=True)
class SampleSpace:
    """The values of a statistic with their probabilities. `breakpoints` locate the mass."""

    log_density: Callable[[Array], Array]
    support: Span
    is_discrete: bool
    breakpoints: Array

    @cached_property
    def _summed_counts(self) -> tuple[Array, Array]:
        """The counts that are summed one by one, and their log probabilities."""
        points, high = self.breakpoints[np.isfinite(self.breakpoints)], self.support[1]
        centre = np.round(np.clip(np.median(points), 0, 1e14))
        start, end = max(points.min(), centre - _CENTRAL_RADIUS), min(points.max(), centre + _CENTRAL_RADIUS)
        parts = [np.arange(_END_COUNT), np.arange(min(start, centre), end + 1), high - np.arange(_END_COUNT)]
        counts = np.unique(np.concatenate(parts))
        counts = counts[(counts >= 0) & (counts <= high) & np.isfinite(counts)]
        return counts, self.log_density(counts)

    def _integrate(self, function: StatisticFunction, low: float, high: float, jumps: Array) -> float:
        integral = integrate(
            lambda statistics, _: self.log_density(statistics),
            low,
            high,
            np.append(self.breakpoints, jumps),
            factor=lambda statistics, _: function(statistics),
            rtol=1e-7,
        )
        return float(integral.value[0])

    def compute_average(self, function: StatisticFunction, jumps: Array | tuple[float, ...] = ()) -> float:
        """Return the expectation of `function`: infinite if it diverges, and NaN if it is undefined or fails."""
        if not self.is_discrete:
            return self._integrate(function, *self.support, np.array(jumps))
        counts, log_probabilities = self._summed_counts
        log_magnitudes, signs = to_log_values(function(counts))
        terms = signs * np.exp(log_magnitudes + log_probabilities)
        # An infinite value counts at any positive probability, and an undefined one unless it is negligible.
        is_ignored = ~(log_probabilities > np.where(np.isnan(terms), _NEGLIGIBLE_LOG_PROBABILITY, -np.inf))
        total = float(np.where(is_ignored, 0, terms).sum())
        following = np.append(counts[1:], self.support[1] + 1)
        for index in np.flatnonzero(following > counts + 1):
            low, high = counts[index] + 0.5, following[index] - 0.5
            borders = slice(index, index + 2)
            has_mass = np.any((self.breakpoints > low) & (self.breakpoints < high))
            log_terms = np.append(log_magnitudes[borders] - np.log(abs(total)), 0) + log_probabilities[borders].max()
            if has_mass or np.any(log_terms > -40):
                total += self._integrate(function, low, high, np.array(jumps))
        return total
