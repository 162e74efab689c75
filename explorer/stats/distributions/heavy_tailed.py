"""The distributions that arise from uniform data and waiting times: plateaus and power-law tails."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from explorer.core.arrays import Real
from explorer.stats.distributions.continuous import Beta, Distribution, Posterior

_LOG_STEPS, _LOG_SPACING = np.linspace(-25, 4, 117, retstep=True)


@dataclass(frozen=True)
class Pareto(Posterior):
    """The Pareto distribution on values from `scale` up."""

    scale: Real
    shape: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return self.scale, np.inf

    @property
    def log_normalizer(self) -> Real:
        """The logarithm of the integral of the density's kernel."""
        return -np.log(self.shape) - self.shape * np.log(self.scale)

    def _log_sf(self, x: Real) -> Real:
        return -self.shape * np.log(np.maximum(x / self.scale, 1))

    def logpdf(self, x: Real) -> Real:
        return np.where(x < self.scale, -np.inf, self._log_sf(x) + np.log(self.shape / x))

    def cdf(self, x: Real) -> Real:
        return -np.expm1(self._log_sf(x))

    def sf(self, x: Real) -> Real:
        return np.exp(self._log_sf(x))

    def ppf(self, p: Real) -> Real:
        return self.scale * np.exp(-np.log1p(-p) / self.shape)

    def isf(self, p: Real) -> Real:
        return self.scale * np.exp(-np.log(p) / self.shape)

    @property
    def mean(self) -> Real:
        return np.where(self.shape > 1, np.divide(self.scale * self.shape, self.shape - 1), np.inf)

    @property
    def variance(self) -> Real:
        return np.where(self.shape > 2, np.square(self.mean) / (self.shape * (self.shape - 2)), np.inf)

    @property
    def modes(self) -> tuple[Real, Real]:
        return self.scale + 0 * self.shape, np.nan

    def compute_visible_range(self) -> tuple[Real, Real]:
        return self.modes[0], self.scale * np.exp(6 / (self.shape + 1.5))

    def compute_shortfall(self, x: Real) -> Real:
        return self.sf(x) * self.mean * (np.maximum(x / self.scale, 1) - 1)

    def compute_centered_cumulant(self, t: Real) -> Real:
        # E[exp(−r·(X/scale − 1))] = P(X/scale − 1 < E/r) for a standard exponential E, summed over log E.
        rate, shape = (part[..., None] for part in np.broadcast_arrays(np.abs(t) * self.scale, self.shape))
        draws = np.exp(_LOG_STEPS)
        probability = -np.expm1(-shape * np.log1p(draws / rate)) @ (draws * np.exp(-draws) * _LOG_SPACING)
        return np.where(t > 0, np.inf, np.log(probability) - t * (self.mean - self.scale))


@dataclass(frozen=True)
class Uniform(Distribution):
    """The uniform distribution from `start` to `end`."""

    start: Real
    end: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return self.start, self.end

    def logpdf(self, x: Real) -> Real:
        return np.where((x < self.start) | (x > self.end), -np.inf, -np.log(self.end - self.start))

    def cdf(self, x: Real) -> Real:
        return np.clip((x - self.start) / (self.end - self.start), 0, 1)

    def sf(self, x: Real) -> Real:
        return np.clip((self.end - x) / (self.end - self.start), 0, 1)

    def ppf(self, p: Real) -> Real:
        return self.start + p * (self.end - self.start)

    @property
    def mean(self) -> Real:
        return (self.start + self.end) / 2

    @property
    def variance(self) -> Real:
        return np.square(self.end - self.start) / 12

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.nan, np.nan


@dataclass(frozen=True)
class LargestUniform(Distribution):
    """The largest of n draws from U(0, end)."""

    n: Real
    end: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, self.end

    def logpdf(self, x: Real) -> Real:
        return Beta(self.n, 1).logpdf(x / self.end) - np.log(self.end)

    def cdf(self, x: Real) -> Real:
        return np.clip(x / self.end, 0, 1) ** self.n

    def sf(self, x: Real) -> Real:
        return -np.expm1(self.n * np.log(np.clip(x / self.end, 0, 1)))

    def ppf(self, p: Real) -> Real:
        return self.end * p ** (1 / self.n)

    @property
    def mean(self) -> Real:
        return self.end * Beta(self.n, 1).mean

    @property
    def variance(self) -> Real:
        return np.square(self.end) * Beta(self.n, 1).variance


@dataclass(frozen=True)
class UniformPareto(Distribution):
    """A draw from U(0, θ) with θ ~ Pareto(scale, shape): uniform up to the scale, then a power law."""

    scale: Real
    shape: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    @property
    def _upper_end(self) -> Pareto:
        return Pareto(self.scale, self.shape)

    def logpdf(self, x: Real) -> Real:
        return np.where(x < 0, -np.inf, self._upper_end.logpdf(np.maximum(x, self.scale)) - np.log1p(self.shape))

    def cdf(self, x: Real) -> Real:
        return (self.shape * np.clip(x / self.scale, 0, 1) + self._upper_end.cdf(x)) / (self.shape + 1)

    def sf(self, x: Real) -> Real:
        return (self.shape * np.clip(1 - x / self.scale, 0, 1) + self._upper_end.sf(x)) / (self.shape + 1)

    def ppf(self, p: Real) -> Real:
        scaled_tail = (1 - p) * (self.shape + 1)
        return np.where(scaled_tail < 1, self._upper_end.isf(scaled_tail), p * self.scale * (1 + 1 / self.shape))

    def find_highest_density_region(self, level: float) -> list[tuple[float, float]]:
        return [(0.0, float(self.ppf(level)))]

    @property
    def mean(self) -> Real:
        return self._upper_end.mean / 2

    @property
    def variance(self) -> Real:
        return self._upper_end.variance / 3 + np.square(self._upper_end.mean) / 12

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.nan, np.nan


@dataclass(frozen=True)
class BetaPrime(Distribution):
    """The total of `a` exponential waits whose rate is Gamma(b, scale). With a = 1 it is the Lomax distribution."""

    a: Real
    b: Real
    scale: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    def logpdf(self, x: Real) -> Real:
        kernel = special.xlogy(self.a - 1, x / self.scale) - (self.a + self.b) * np.log1p(x / self.scale)
        return np.where(x < 0, -np.inf, kernel - special.betaln(self.a, self.b) - np.log(self.scale))

    def cdf(self, x: Real) -> Real:
        return Beta(self.a, self.b).cdf(1 / (1 + np.divide(self.scale, np.maximum(x, 0))))

    def sf(self, x: Real) -> Real:
        return Beta(self.b, self.a).cdf(self.scale / (self.scale + np.maximum(x, 0)))

    def ppf(self, p: Real) -> Real:
        return self.scale * Beta(self.a, self.b).ppf(p) / Beta(self.b, self.a).isf(p)

    @property
    def mean(self) -> Real:
        return np.where(self.b > 1, np.divide(self.scale * self.a, self.b - 1), np.inf)

    @property
    def variance(self) -> Real:
        return np.where(self.b > 2, np.square(self.mean) * (self.a + self.b - 1) / (self.a * (self.b - 2)), np.inf)

    @property
    def modes(self) -> tuple[Real, Real]:
        return self.scale * np.maximum(self.a - 1, 0) / (self.b + 1), np.nan
