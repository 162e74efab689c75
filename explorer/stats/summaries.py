"""Credible intervals and the summary of a distribution."""

from dataclasses import astuple, dataclass
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Real
from explorer.stats.distributions.continuous import Beta, Distribution, Gamma
from explorer.stats.optimization import find_root

Interval = tuple[Real, Real]


@dataclass(frozen=True)
class Summary:
    """The moments, the modes, the equal-tailed interval and the highest-density region of a distribution."""

    mean: float
    sd: float
    median: float
    modes: list[float]
    eti: list[float]
    hdi: list[list[float]]


def compute_equal_tailed_interval(distribution: Distribution, level: Real) -> Interval:
    """Return the interval of probability `level` that leaves equal tails."""
    return distribution.ppf((1 - level) / 2), distribution.isf((1 - level) / 2)


def compute_highest_density_region(distribution: Distribution, level: Real) -> tuple[Interval, Interval]:
    """Return one interval and a NaN one, or two intervals for a U shape. A flat density gets the central interval."""
    start, end = distribution.support
    mode, second_mode = distribution.modes[:2]
    is_split = np.isfinite(second_mode)
    # The mass between two points of equal density: the region itself or, for a U shape, the gap in it.
    inner_mass, sign = np.where(is_split, 1 - level, level), np.where(is_split, -1, 1)
    outer_mass = 1 - inner_mass

    def compute_imbalance(below: Real) -> Real:
        """Return a bounded measure of how far the density at the lower end exceeds that at the upper end."""
        ends = distribution.ppf(np.minimum([below, below + inner_mass], 1))
        log_densities = distribution.logpdf(ends)
        imbalance = np.tanh(sign * (log_densities[0] - log_densities[1]) / 2)
        # Both ends of the gap in a deep U shape may round onto the same bound.
        is_too_low, is_too_high = (below <= 0) | (ends[1] <= start), (below >= outer_mass) | (ends[0] >= end)
        return np.where(is_too_low, -1.0, np.where(is_too_high, 1.0, imbalance))

    # The search is over the mass below the interval, which is bounded however heavy the tails are.
    below = np.where(mode == start, 0, np.where(mode == end, outer_mass, outer_mass / 2))
    is_unknown = is_split | ((start < mode) & (mode < end))
    if np.any(is_unknown):
        shape = np.broadcast(is_unknown, outer_mass, distribution.variance).shape
        below, is_unknown = np.broadcast_to(below, shape), np.broadcast_to(is_unknown, shape)
        below = find_root(
            compute_imbalance, np.where(is_unknown, 0, below), np.where(is_unknown, outer_mass, below), 32
        )
    low, high = distribution.ppf(below), distribution.ppf(np.minimum(below + inner_mass, 1))
    high = np.where((mode == end) & ~is_split, end, high)
    first = np.where(is_split, start, low), np.where(is_split, low, high)
    return first, (np.where(is_split, high, np.nan), np.where(is_split, end, np.nan))


def _compute_summary(distribution: Distribution, level: float) -> Summary:
    pieces = distribution.find_highest_density_region(level) or compute_highest_density_region(distribution, level)
    return Summary(
        mean=float(distribution.mean),
        sd=float(distribution.sd),
        median=float(distribution.ppf(0.5)),
        modes=[float(mode) for mode in distribution.modes if np.isfinite(mode)],
        eti=[float(end) for end in compute_equal_tailed_interval(distribution, level)],
        hdi=[[float(low), float(high)] for low, high in pieces if not np.isnan(low)],
    )


@lru_cache(maxsize=2048)
def _compute_cached_summary(family: type[Beta | Gamma], parameters: tuple[float, ...], level: float) -> Summary:
    return _compute_summary(family(*np.array(parameters)), level)


def summarize_distribution(distribution: Distribution, level: float) -> Summary:
    """Return the summary of a distribution with scalar parameters, with intervals of probability `level`.

    The result may be shared, and must not be modified.
    """
    # The search for the HDI is slow, and most moves leave some of a page's distributions unchanged.
    if isinstance(distribution, Beta | Gamma):
        return _compute_cached_summary(type(distribution), tuple(map(float, astuple(distribution))), float(level))
    return _compute_summary(distribution, level)
