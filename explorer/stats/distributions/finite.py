"""The hypergeometric and discrete uniform distributions."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Real
from explorer.stats.distributions.discrete import DiscreteDistribution, SummedDistribution, compute_log_choose


@dataclass(frozen=True)
class Hypergeometric(SummedDistribution):
    """The number of marked items among `draws` taken without replacement from `population`."""

    population: Real
    marked: Real
    draws: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, np.minimum(self.marked, self.draws)

    def _logpmf(self, k: Real) -> Real:
        unmarked = compute_log_choose(self.population - self.marked, self.draws - k)
        return compute_log_choose(self.marked, k) + unmarked - compute_log_choose(self.population, self.draws)

    @property
    def mean(self) -> Real:
        return self.draws * self.marked / self.population

    @property
    def variance(self) -> Real:
        correction = (self.population - self.draws) / np.maximum(self.population - 1, 1)
        return self.mean * (1 - self.marked / self.population) * correction


@dataclass(frozen=True)
class DiscreteUniform(DiscreteDistribution):
    """Equal probabilities on the integers from `low` to `high`, both included."""

    low: Real
    high: Real

    @property
    def _value_count(self) -> Real:
        return self.high - self.low + 1

    @property
    def support(self) -> tuple[Real, Real]:
        return self.low, self.high

    def _logpmf(self, k: Real) -> Real:
        return np.where((k < self.low) | (k > self.high), -np.inf, -np.log(self._value_count))

    def _compute_tails(self, k: Real) -> tuple[Real, Real]:
        count = np.clip(k - self.low + 1, 0, self._value_count)
        return count / self._value_count, 1 - count / self._value_count

    def logpdf(self, x: Real) -> Real:
        return np.where(x == np.floor(x), self._logpmf(x), -np.inf)

    def cdf(self, x: Real) -> Real:
        return self._compute_tails(np.floor(x))[0]

    def sf(self, x: Real) -> Real:
        return self._compute_tails(np.floor(x))[1]

    def ppf(self, p: Real) -> Real:
        return self.low + np.maximum(np.ceil(p * (1 - 1e-13) * self._value_count) - 1, 0)

    @property
    def mean(self) -> Real:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Real:
        return (np.square(self._value_count) - 1) / 12

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.where(self.low == self.high, self.low, np.nan), np.nan

    def find_highest_density_region(self, level: float) -> list[tuple[float, float]]:
        """Return the central region, since all regions of one size have the same probability."""
        count = np.ceil(level * self._value_count - 1e-9)
        start = float(self.low + (self._value_count - count) // 2)
        return [(start, start + float(count) - 1)]
