"""Distributions of non-negative integers. For these, `pdf` is the probability of a value."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.core.errors import InputError
from explorer.stats.distributions.continuous import Beta, Distribution, Gamma

MAX_VALUES = 3_000_000
_MAX_TERMS_PER_BLOCK = 500_000


def compute_log_choose(n: Real, k: Real) -> Real:
    """Return log C(n, k), which is −∞ unless 0 ≤ k ≤ n."""
    return np.where((k < 0) | (k > n), -np.inf, -special.betaln(k + 1, n - k + 1) - np.log1p(n))


def _compute_log_multichoose(r: Real, k: Real) -> Real:
    """Return log C(k + r − 1, k), accurately even if k + r rounds to k."""
    return -special.betaln(k + 1, r) - np.log(k + r)


class DiscreteDistribution(Distribution):
    """A distribution on 0, 1, 2, … up to the top of its support."""

    is_discrete = True

    @abstractmethod
    def _logpmf(self, k: Real) -> Real: ...

    @abstractmethod
    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        """Return P(X ≤ k) and P(X > k), for an integer k inside the support and below its top."""

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    def logpdf(self, x: Real) -> Real:
        return np.where((x < 0) | (x > self.support[1]) | (x != np.floor(x)), -np.inf, self._logpmf(x))

    def interpolate_logpmf(self, x: Real) -> Real:
        """Return the log probability, continued smoothly between the integers of the support."""
        return self._logpmf(x)

    def _select_tail(self, x: Real, side: int) -> Real:
        is_over = x >= self.support[1]
        inside = self._compute_tails(np.where(is_over | (x < 0), 0, np.floor(x)))[side]
        return np.where(x < 0, side, np.where(is_over, 1 - side, inside))

    def cdf(self, x: Real) -> Real:
        return self._select_tail(x, 0)

    def sf(self, x: Real) -> Real:
        return self._select_tail(x, 1)

    def compute_interval_probability(self, low: Real, high: Real) -> Real:
        return np.maximum(super().compute_interval_probability(np.ceil(low) - 1, high), 0)

    def ppf(self, p: Real) -> Real:
        """Return the least value whose cdf is at least `p`."""
        target, low, high = p * (1 - 1e-13), np.array(-1.0), np.array(1.0)
        while (is_below := self.cdf(high) < target).any() and np.max(high) < 1e18:
            low, high = np.where(is_below, high, low), np.where(is_below, 16 * high, high)
        for _ in range(int(np.log2(np.max(high - low))) + 1):
            middle = np.floor((low + high) / 2)
            is_below = self.cdf(middle) < target
            low, high = np.where(is_below, middle, low), np.where(is_below, high, np.maximum(middle, 0))
        return np.where(self.cdf(high) >= target, high, np.inf)

    def _tabulate(self, tail: float) -> tuple[Array, Array]:
        low, high = (0, self.support[1]) if self.support[1] < 1e5 else self.ppf(np.array([1e-9, 1 - tail]))
        if high - low > MAX_VALUES:
            raise InputError("too_many_values", limit=MAX_VALUES)
        values = np.arange(max(low - 1, 0), min(high + 1, self.support[1]) + 1)
        return values, self.logpdf(values)

    @property
    def _is_decreasing(self) -> bool:
        return bool(self.support[1] == np.inf and self.logpdf(0.0) > self.logpdf(1.0) + 1e-12)

    @property
    def modes(self) -> tuple[Real, ...]:
        if self._is_decreasing:
            return 0.0, np.nan
        values, log_probabilities = self._tabulate(0.2)
        # A logarithm's rounding grows with the numbers that went into it.
        tolerance = 1e-15 * (100 + values[-1] * np.log1p(values[-1]))
        if len(log_probabilities) > 1 and np.ptp(log_probabilities) < tolerance:
            return np.nan, np.nan
        padded = np.pad(log_probabilities, 1, constant_values=-np.inf)
        is_peak = (log_probabilities >= np.maximum(padded[:-2], padded[2:]) - tolerance) & (log_probabilities > -np.inf)
        peaks = np.flatnonzero(is_peak)
        return *values[peaks if len(peaks) <= 2 else np.sort(peaks[np.argsort(-log_probabilities[peaks])[:2]])], np.nan

    def find_highest_density_region(self, level: float) -> list[Span]:
        if self._is_decreasing:
            return [(0.0, float(self.ppf(level)))]
        values, log_probabilities = self._tabulate((1 - level) / 20)
        order = np.argsort(-log_probabilities, kind="stable")
        chosen = np.sort(
            values[order[: np.searchsorted(np.cumsum(np.exp(log_probabilities[order])), level - 1e-12) + 1]]
        )
        return [(run[0], run[-1]) for run in np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1)]


@dataclass(frozen=True)
class Binomial(DiscreteDistribution):
    """The number of successes in `n` trials of probability `p`."""

    n: Real
    p: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, self.n

    def _logpmf(self, k: Real) -> Real:
        return Beta(k + 1, self.n - k + 1).logpdf(self.p) - np.log1p(self.n)

    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        return special.betainc(self.n - k, k + 1, 1 - self.p), special.betainc(k + 1, self.n - k, self.p)

    @property
    def mean(self) -> Real:
        return self.n * self.p

    @property
    def variance(self) -> Real:
        return self.mean * (1 - self.p)


@dataclass(frozen=True)
class Poisson(DiscreteDistribution):
    """The Poisson distribution with mean `rate`."""

    rate: Real

    def _logpmf(self, k: Real) -> Real:
        return Gamma(k + 1, 1.0).logpdf(self.rate)

    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        return special.pdtr(k, self.rate), special.pdtrc(k, self.rate)

    @property
    def mean(self) -> Real:
        return self.rate

    @property
    def variance(self) -> Real:
        return self.rate


@dataclass(frozen=True)
class NegativeBinomial(DiscreteDistribution):
    """Failures before the r-th success, given the odds of a failure: they keep their digits when p is near 1."""

    r: Real
    odds: Real

    def _logpmf(self, k: Real) -> Real:
        return (
            _compute_log_multichoose(self.r, k)
            - special.xlog1py(k, np.divide(1, self.odds))
            - self.r * np.log1p(self.odds)
        )

    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        p = 1 / (1 + self.odds)
        return special.betainc(self.r, k + 1, p), special.betainc(k + 1, self.r, self.odds * p)

    @property
    def mean(self) -> Real:
        return self.r * self.odds

    @property
    def variance(self) -> Real:
        return self.mean * (1 + self.odds)


class SummedDistribution(DiscreteDistribution):
    """A distribution with a finite support, whose tails are sums of its probabilities."""

    @cached_property
    def _sums(self) -> tuple[Array, Array]:
        probabilities = np.atleast_2d(self.pdf(np.arange(np.max(self.support[1]) + 2)))
        return probabilities.cumsum(axis=1), probabilities[:, :0:-1].cumsum(axis=1)[:, ::-1]

    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        below, above = self._sums
        frames = np.arange(len(below))[:, None] if len(below) > 1 else 0
        index = np.nan_to_num(k).astype(int)
        return below[frames, index], above[frames, index]


@dataclass(frozen=True)
class Categorical(SummedDistribution):
    """The values 0, 1 and 2, in proportion to three weights."""

    weights: tuple[Real, Real, Real]

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, 2.0

    def _logpmf(self, k: Real) -> Real:
        return np.log(
            sum(np.where(k == value, weight, 0) for value, weight in enumerate(self.weights)) / sum(self.weights)
        )

    @property
    def mean(self) -> Real:
        return self.pdf(1) + 2 * self.pdf(2)

    @property
    def variance(self) -> Real:
        return self.pdf(1) + 4 * self.pdf(2) - np.square(self.mean)


@dataclass(frozen=True)
class BetaBinomial(SummedDistribution):
    """The number of successes in `n` trials whose probability is Beta(a, b)."""

    n: Real
    a: Real
    b: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, self.n

    def _logpmf(self, k: Real) -> Real:
        return (
            compute_log_choose(self.n, k)
            + special.betaln(self.a + k, self.b + self.n - k)
            - special.betaln(self.a, self.b)
        )

    @property
    def mean(self) -> Real:
        return self.n * Beta(self.a, self.b).mean

    @property
    def variance(self) -> Real:
        return self.n * Beta(self.a, self.b).variance * (self.a + self.b + self.n)


@dataclass(frozen=True)
class BetaNegativeBinomial(DiscreteDistribution):
    """Failures before the r-th success, when the probability of success is Beta(a, b)."""

    r: Real
    a: Real
    b: Real

    def _logpmf(self, k: Real) -> Real:
        mixing = special.betaln(self.a + self.r, self.b + k) - special.betaln(self.a, self.b)
        return _compute_log_multichoose(self.r, k) + mixing

    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        # More than k failures means fewer than r successes in the first k + r trials.
        k, r, a, b = (part[..., None] for part in np.broadcast_arrays(k, self.r, self.a, self.b))
        trials, success_counts = BetaBinomial(k + r, a, b), np.arange(int(np.max(r)))
        block_count = min(k.size * len(success_counts) // _MAX_TERMS_PER_BLOCK + 1, len(success_counts))
        above = sum(
            np.where(successes < r, trials.pdf(successes), 0).sum(axis=-1)
            for successes in np.array_split(success_counts, block_count)
        )
        return np.maximum(1 - above, self.pdf(k[..., 0])), above

    @property
    def mean(self) -> Real:
        return np.where(self.a > 1, np.divide(self.r * self.b, self.a - 1), np.inf)

    @property
    def variance(self) -> Real:
        ratio = np.divide((self.r + self.a - 1) * (self.b + self.a - 1), (self.a - 2) * (self.a - 1))
        return np.where(self.a > 2, self.mean * ratio, np.inf)

    def compute_visible_range(self) -> tuple[Real, Real]:
        radius = 6 * np.fmin(self.sd, 5 * self.r * (self.b + 1) / self.a)
        centre = np.fmin(self.mean, 2 * self.r * self.b / self.a)
        return np.maximum(centre - radius, 0), centre + radius
