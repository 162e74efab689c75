"""Distributions of one parameter, on scipy.special: a frozen scipy.stats object is too slow for a slider."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.core.errors import InputError
from explorer.stats.optimization import find_root
from explorer.stats.quadrature import Factor, Integral, integrate
from explorer.stats.quantile_table import QuantileTable

MAX_BETA_TILT = 10_000
_MAX_SERIES_TERMS_PER_BLOCK = 2_000_000
_FAR_SCORES = np.arange(6, 25, 0.05)
_TABLE_SCORES = np.concatenate([-_FAR_SCORES[:0:-1], np.linspace(-6, 6, 1501), _FAR_SCORES[1:]])
# Tail probabilities whose quantiles, on both sides, are the breakpoints of an expectation.
_BREAKPOINT_TAILS = special.ndtr(-np.array([0.7, 2.1, 3.6, 5.2, 7]))
# Above this shape, the usual terms of a log density are so large that their sum loses precision.
_MIN_LARGE_SHAPE = 1e5


def _compute_saddle_term(shape: Real, relative_offset: Real) -> Real:
    """Return log(y^shape · exp(−y) / Γ(shape)) at y = shape · (1 + `relative_offset`), by Stirling's series."""
    deviance = shape * (np.log1p(relative_offset) - relative_offset)
    return deviance + np.log(shape / (2 * np.pi)) / 2 - 1 / (12 * shape)


class Distribution(ABC):
    """A univariate distribution, whose parameters may be columns of slider positions.

    A moment that does not exist is NaN or infinite. NaN parameters give NaN everywhere.
    """

    is_discrete: ClassVar[bool] = False

    @property
    def support(self) -> tuple[Real, Real]:
        """The bounds of the values that it can take."""
        return -np.inf, np.inf

    @abstractmethod
    def logpdf(self, x: Real) -> Real:
        """Return the log density at `x`."""

    @abstractmethod
    def cdf(self, x: Real) -> Real:
        """Return P(X ≤ x)."""

    @abstractmethod
    def sf(self, x: Real) -> Real:
        """Return P(X > x)."""

    @abstractmethod
    def ppf(self, p: Real) -> Real:
        """Return the quantile with probability `p` below it."""

    @property
    @abstractmethod
    def mean(self) -> Real:
        """The mean."""

    @property
    @abstractmethod
    def variance(self) -> Real:
        """The variance."""

    @property
    def modes(self) -> tuple[Real, ...]:
        """The local maxima, padded with NaN to at least two."""
        return self.mean, np.nan

    @property
    def sd(self) -> Real:
        """The standard deviation."""
        return np.sqrt(self.variance)

    def pdf(self, x: Real) -> Real:
        """Return the density at `x`."""
        return np.exp(self.logpdf(x))

    def isf(self, p: Real) -> Real:
        """Return the quantile with probability `p` above it."""
        return self.ppf(1 - p)

    def find_highest_density_region(self, level: float) -> list[Span] | None:
        """Return the highest-density region, or None if the density is smooth with one peak or one trough."""
        return None

    @cached_property
    def quantiles(self) -> QuantileTable:
        """A table of its quantiles. It needs scalar parameters."""
        z, (start, end) = _TABLE_SCORES, self.support
        x = np.concatenate([self.ppf(special.ndtr(z[z < 0])), self.isf(special.ndtr(-z[z >= 0]))])
        # Values that have rounded onto an end of the support carry no information about the tail.
        is_inside = (x - start > max(1e-13 * abs(start), 1e-140)) | np.isinf(start)
        is_inside &= (end - x > 1e-13 * abs(end)) | np.isinf(end)
        is_kept = (is_inside & (np.abs(x) < 1e140)) | (np.abs(z) < 1)
        return QuantileTable(z[is_kept], np.maximum.accumulate(x[is_kept]))

    @cached_property
    def breakpoints(self) -> Array:
        """Points that locate its mass for an integral, along the last axis."""
        return np.concatenate([self.ppf(_BREAKPOINT_TAILS), self.isf(_BREAKPOINT_TAILS)], axis=-1)

    def integrate(self, function: Factor, row_count: int = 1, breakpoints: Array | None = None) -> Integral:
        """Return `row_count` expectations of `function`. `breakpoints` has, for each row, points where it may jump."""
        points = np.broadcast_to(self.breakpoints, (row_count, self.breakpoints.shape[-1]))
        if breakpoints is not None:
            points = np.column_stack([points, breakpoints])
        return integrate(lambda x, _: self.logpdf(x), *self.support, points, factor=function, row_count=row_count)

    def draw(self, uniforms: Real) -> Real:
        """Return one draw for each of `uniforms`, by inversion."""
        return self.ppf(uniforms)

    def compute_interval_probability(self, low: Real, high: Real) -> Real:
        """Return P(low ≤ X ≤ high), from the nearer tail so that a far range keeps its precision."""
        below = self.cdf(low)
        return np.where(below < 0.5, self.cdf(high) - below, self.sf(low) - self.sf(high))

    def compute_visible_range(self) -> tuple[Real, Real]:
        """Return the range in which the density is high enough to see."""
        radius = 6 * self.sd
        if not np.isfinite(radius).all() and not np.isnan(self.mean).any():
            return self.ppf(1e-6), self.isf(0.01)
        return np.maximum(self.mean - radius, self.support[0]), np.minimum(self.mean + radius, self.support[1])


class Posterior(Distribution):
    """A distribution with the quantities that the built-in losses need."""

    @abstractmethod
    def compute_shortfall(self, x: Real) -> Real:
        """Return E[(mean − X); X < x]."""

    @abstractmethod
    def compute_centered_cumulant(self, t: Real) -> Real:
        """Return log E[exp(t·(X − mean))]."""

    def find_best_window(self, half_width: Real) -> Real:
        """Return the centre of the most probable window of this half-width."""
        start, end = self.support
        half_width = np.minimum(half_width, (end - start) / 2)
        mode, second_mode = self.modes
        low, high = (np.clip(mode + shift, start + half_width, end - half_width) for shift in (-half_width, half_width))

        def compute_imbalance(centre: Real) -> Real:
            return self.logpdf(np.maximum(centre - half_width, start)) - self.logpdf(
                np.minimum(centre + half_width, end)
            )

        # A U shape puts the window against the heavier end; under a flat density all positions tie.
        is_at_end = np.isfinite(second_mode) & (self.sf(end - 2 * half_width) > self.cdf(start + 2 * half_width))
        return np.select(
            [np.isnan(mode), is_at_end], [self.mean, end - half_width], find_root(compute_imbalance, low, high)
        )


@dataclass(frozen=True)
class Beta(Posterior):
    """The beta distribution."""

    a: Real
    b: Real

    @property
    def support(self) -> Span:
        return 0.0, 1.0

    @cached_property
    def log_normalizer(self) -> Real:
        """The logarithm of the integral of the density's kernel."""
        return special.betaln(self.a, self.b)

    @cached_property
    def _has_large_shapes(self) -> bool:
        return bool(np.any(np.minimum(self.a, self.b) > _MIN_LARGE_SHAPE))

    def logpdf(self, x: Real) -> Real:
        inside = special.xlogy(self.a - 1, x) + special.xlog1py(self.b - 1, -x) - self.log_normalizer
        if self._has_large_shapes:
            total, offset = self.a + self.b, x - self.mean
            terms = _compute_saddle_term(self.a, offset / self.mean) + _compute_saddle_term(
                self.b, -offset * total / self.b
            )
            centred = terms - _compute_saddle_term(total, 0.0) - np.log(x * (1 - x))
            inside = np.where((np.minimum(self.a, self.b) > _MIN_LARGE_SHAPE) & (x > 0) & (x < 1), centred, inside)
        return np.where((x < 0) | (x > 1), -np.inf, inside)

    def cdf(self, x: Real) -> Real:
        return special.betainc(self.a, self.b, np.clip(x, 0, 1))

    def sf(self, x: Real) -> Real:
        # betaincc is several times slower than the mirrored betainc, which rounds a tiny x away.
        x = np.clip(x, 0, 1)
        if np.any((x > 0) & (x < 1e-8)):
            return special.betaincc(self.a, self.b, x)
        return special.betainc(self.b, self.a, 1 - x)

    def ppf(self, p: Real) -> Real:
        return special.betaincinv(self.a, self.b, p)

    def isf(self, p: Real) -> Real:
        return special.betainccinv(self.a, self.b, p)

    @property
    def mean(self) -> Real:
        return self.a / (self.a + self.b)

    @property
    def variance(self) -> Real:
        total = self.a + self.b
        return (self.a / total) * (self.b / total) / (total + 1)

    @property
    def modes(self) -> tuple[Real, Real]:
        a, b = np.asarray(self.a), np.asarray(self.b)
        at_zero = (a < 1) | ((a == 1) & (b > 1))
        at_one = (b < 1) | ((b == 1) & (a > 1))
        first = np.where(at_zero, 0.0, np.where(at_one, 1.0, (a - 1) / (a + b - 2)))
        return first, np.where(at_zero & at_one, 1.0, np.nan)

    def compute_shortfall(self, x: Real) -> Real:
        return Beta(self.a + 1, self.b + 1).pdf(x) * self.variance

    def compute_centered_cumulant(self, t: Real) -> Real:
        # Kummer's series in logarithms, mirrored so that every term is positive: hyp1f1 overflows past 700.
        tilt = np.abs(t)
        largest = float(np.max(tilt))
        if largest > MAX_BETA_TILT:
            raise InputError("linex_too_steep", key="c", limit=MAX_BETA_TILT)
        shape, total, tilt = np.broadcast_arrays(np.where(t > 0, self.a, self.b), self.a + self.b, tilt)
        log_sum, log_term = np.zeros(tilt.shape), np.zeros(tilt.shape)
        term_count = int(largest + 10 * np.sqrt(largest)) + 30
        block_count = min(term_count * tilt.size // _MAX_SERIES_TERMS_PER_BLOCK + 1, term_count)
        for k in np.array_split(np.arange(term_count), block_count):
            ratios = (shape[..., None] + k) / (total[..., None] + k) * tilt[..., None] / (k + 1)
            log_terms = log_term[..., None] + np.cumsum(np.log(ratios), axis=-1)
            log_sum, log_term = np.logaddexp(log_sum, np.logaddexp.reduce(log_terms, axis=-1)), log_terms[..., -1]
        return np.maximum(log_sum - tilt * shape / total, 0)


@dataclass(frozen=True)
class Gamma(Posterior):
    """The gamma distribution, by shape and rate."""

    shape: Real
    rate: Real

    @property
    def support(self) -> Span:
        return 0.0, np.inf

    @property
    def log_normalizer(self) -> Real:
        """The logarithm of the integral of the density's kernel."""
        return special.gammaln(self.shape) - self.shape * np.log(self.rate)

    def logpdf(self, x: Real) -> Real:
        inside = special.xlogy(self.shape - 1, x) - self.rate * x - self.log_normalizer
        if np.any(is_large := self.shape > _MIN_LARGE_SHAPE):
            centred = _compute_saddle_term(self.shape, x / self.mean - 1) - np.log(x)
            inside = np.where(is_large & (x > 0), centred, inside)
        return np.where((x < 0) | (x == np.inf), -np.inf, inside)

    def cdf(self, x: Real) -> Real:
        return special.gammainc(self.shape, self.rate * np.maximum(x, 0))

    def sf(self, x: Real) -> Real:
        return special.gammaincc(self.shape, self.rate * np.maximum(x, 0))

    def ppf(self, p: Real) -> Real:
        return special.gammaincinv(self.shape, p) / self.rate

    def isf(self, p: Real) -> Real:
        return special.gammainccinv(self.shape, p) / self.rate

    @property
    def mean(self) -> Real:
        return self.shape / self.rate

    @property
    def variance(self) -> Real:
        return self.mean / self.rate

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.maximum(self.shape - 1, 0) / self.rate, np.nan

    def compute_shortfall(self, x: Real) -> Real:
        return Gamma(self.shape + 1, self.rate).pdf(x) * self.variance

    def compute_centered_cumulant(self, t: Real) -> Real:
        ratio = t / self.rate
        return np.where(ratio < 1, -self.shape * (np.log1p(-ratio) + ratio), np.inf)


@dataclass(frozen=True)
class Normal(Posterior):
    """The normal distribution, by mean and standard deviation."""

    centre: Real
    scale: Real

    def logpdf(self, x: Real) -> Real:
        return -0.5 * np.square((x - self.centre) / self.scale) - np.log(self.scale * np.sqrt(2 * np.pi))

    def cdf(self, x: Real) -> Real:
        return special.ndtr((x - self.centre) / self.scale)

    def sf(self, x: Real) -> Real:
        return special.ndtr((self.centre - x) / self.scale)

    def ppf(self, p: Real) -> Real:
        return self.centre + self.scale * special.ndtri(p)

    def isf(self, p: Real) -> Real:
        return self.centre - self.scale * special.ndtri(p)

    @property
    def mean(self) -> Real:
        return self.centre

    @property
    def variance(self) -> Real:
        return np.square(self.scale)

    def compute_shortfall(self, x: Real) -> Real:
        return self.variance * self.pdf(x)

    def compute_centered_cumulant(self, t: Real) -> Real:
        return np.square(t * self.scale) / 2


@dataclass(frozen=True)
class StudentT(Distribution):
    """Student's t distribution, shifted and scaled."""

    df: Real
    centre: Real
    scale: Real

    def logpdf(self, x: Real) -> Real:
        kernel = -(self.df + 1) / 2 * np.log1p(np.square((x - self.centre) / self.scale) / self.df)
        return kernel - special.betaln(self.df / 2, 0.5) - np.log(self.scale * np.sqrt(self.df))

    def cdf(self, x: Real) -> Real:
        return special.stdtr(self.df, (x - self.centre) / self.scale)

    def sf(self, x: Real) -> Real:
        return special.stdtr(self.df, (self.centre - x) / self.scale)

    def ppf(self, p: Real) -> Real:
        return self.centre + self.scale * special.stdtrit(self.df, p)

    def isf(self, p: Real) -> Real:
        return self.centre - self.scale * special.stdtrit(self.df, p)

    @property
    def mean(self) -> Real:
        return np.where(self.df > 1, self.centre, np.nan)

    @property
    def variance(self) -> Real:
        return np.where(self.df > 2, np.divide(np.square(self.scale) * self.df, self.df - 2), np.inf)

    @property
    def modes(self) -> tuple[Real, Real]:
        return self.centre, np.nan

    def compute_visible_range(self) -> tuple[Real, Real]:
        radius = self.scale * (5 + 12 / np.maximum(self.df, 1))
        return self.centre - radius, self.centre + radius
