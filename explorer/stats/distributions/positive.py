"""Distributions of a positive quantity, as models use for scales and lifetimes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from explorer.core.arrays import Real, Span
from explorer.stats.distributions.continuous import Distribution, Gamma, Normal


class _PositiveDistribution(Distribution):
    @property
    def support(self) -> Span:
        return 0.0, np.inf


class _SkewedDistribution(_PositiveDistribution):
    def compute_visible_range(self) -> tuple[Real, Real]:
        """Return quantiles, because the standard deviation may be infinite or dominated by the far tail."""
        median, quartile = self.ppf(0.5), self.ppf(0.75)
        return self.ppf(1e-6), np.minimum(self.isf(1e-4), median + 10 * (quartile - median))


@dataclass(frozen=True)
class HalfNormal(_PositiveDistribution):
    """The absolute value of a normal variable with mean 0 and standard deviation `scale`."""

    scale: Real

    def logpdf(self, x: Real) -> Real:
        return np.where(x < 0, -np.inf, np.log(2) + Normal(0.0, self.scale).logpdf(x))

    def cdf(self, x: Real) -> Real:
        return special.erf(np.maximum(x, 0) / (np.sqrt(2) * self.scale))

    def sf(self, x: Real) -> Real:
        return special.erfc(np.maximum(x, 0) / (np.sqrt(2) * self.scale))

    def ppf(self, p: Real) -> Real:
        return np.sqrt(2) * self.scale * special.erfinv(p)

    def isf(self, p: Real) -> Real:
        return np.sqrt(2) * self.scale * special.erfcinv(p)

    @property
    def mean(self) -> Real:
        return self.scale * np.sqrt(2 / np.pi)

    @property
    def variance(self) -> Real:
        return np.square(self.scale) * (1 - 2 / np.pi)

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.zeros_like(self.scale, float), np.nan


@dataclass(frozen=True)
class HalfCauchy(_SkewedDistribution):
    """The absolute value of a Cauchy variable centred on 0."""

    scale: Real

    def logpdf(self, x: Real) -> Real:
        return np.where(x < 0, -np.inf, -np.log1p(np.square(x / self.scale)) - np.log(np.pi / 2 * self.scale))

    def cdf(self, x: Real) -> Real:
        return np.arctan2(np.maximum(x, 0), self.scale) * 2 / np.pi

    def sf(self, x: Real) -> Real:
        return np.arctan2(self.scale, np.maximum(x, 0)) * 2 / np.pi

    def ppf(self, p: Real) -> Real:
        return np.where(p == 1, np.inf, self.scale * np.tan(np.pi / 2 * p))

    def isf(self, p: Real) -> Real:
        return self.scale / np.tan(np.pi / 2 * p)

    @property
    def mean(self) -> Real:
        return self.scale * np.inf

    @property
    def variance(self) -> Real:
        return self.scale * np.inf

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.zeros_like(self.scale, float), np.nan


@dataclass(frozen=True)
class LogNormal(_SkewedDistribution):
    """A variable whose logarithm is normal with mean `log_mean` and standard deviation `log_sd`."""

    log_mean: Real
    log_sd: Real

    @property
    def _logarithm(self) -> Normal:
        return Normal(self.log_mean, self.log_sd)

    def logpdf(self, x: Real) -> Real:
        return np.where(x <= 0, -np.inf, self._logarithm.logpdf(np.log(x)) - np.log(x))

    def cdf(self, x: Real) -> Real:
        return self._logarithm.cdf(np.log(np.maximum(x, 0)))

    def sf(self, x: Real) -> Real:
        return self._logarithm.sf(np.log(np.maximum(x, 0)))

    def ppf(self, p: Real) -> Real:
        return np.exp(self._logarithm.ppf(p))

    def isf(self, p: Real) -> Real:
        return np.exp(self._logarithm.isf(p))

    @property
    def mean(self) -> Real:
        return np.exp(self.log_mean + np.square(self.log_sd) / 2)

    @property
    def variance(self) -> Real:
        return np.square(self.mean) * np.expm1(np.square(self.log_sd))

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.exp(self.log_mean - np.square(self.log_sd)), np.nan


@dataclass(frozen=True)
class InverseGamma(_SkewedDistribution):
    """The reciprocal of a Gamma(shape, rate = `scale`) variable."""

    shape: Real
    scale: Real

    @property
    def _reciprocal(self) -> Gamma:
        return Gamma(self.shape, self.scale)

    def logpdf(self, x: Real) -> Real:
        inside = -(self.shape + 1) * np.log(x) - np.divide(self.scale, x) - self._reciprocal.log_normalizer
        return np.where(x <= 0, -np.inf, inside)

    def cdf(self, x: Real) -> Real:
        return self._reciprocal.sf(1 / np.maximum(x, 0))

    def sf(self, x: Real) -> Real:
        return self._reciprocal.cdf(1 / np.maximum(x, 0))

    def ppf(self, p: Real) -> Real:
        return 1 / self._reciprocal.isf(p)

    def isf(self, p: Real) -> Real:
        return 1 / self._reciprocal.ppf(p)

    @property
    def mean(self) -> Real:
        return np.where(self.shape <= 1, np.inf, np.divide(self.scale, self.shape - 1))

    @property
    def variance(self) -> Real:
        return np.where(self.shape <= 2, np.inf, np.square(self.mean) / (self.shape - 2))

    @property
    def modes(self) -> tuple[Real, Real]:
        return self.scale / (self.shape + 1), np.nan


@dataclass(frozen=True)
class Weibull(_SkewedDistribution):
    """A lifetime whose survival function is exp(−(x / scale)^shape)."""

    shape: Real
    scale: Real

    def _compute_cumulative_hazard(self, x: Real) -> Real:
        return np.power(np.maximum(x, 0) / self.scale, self.shape)

    def logpdf(self, x: Real) -> Real:
        log_hazard = np.log(self.shape / self.scale) + special.xlogy(self.shape - 1, x / self.scale)
        return np.where((x < 0) | (x == np.inf), -np.inf, log_hazard - self._compute_cumulative_hazard(x))

    def cdf(self, x: Real) -> Real:
        return -np.expm1(-self._compute_cumulative_hazard(x))

    def sf(self, x: Real) -> Real:
        return np.exp(-self._compute_cumulative_hazard(x))

    def ppf(self, p: Real) -> Real:
        return self.scale * np.power(-np.log1p(-p), 1 / self.shape)

    def isf(self, p: Real) -> Real:
        return self.scale * np.power(-np.log(p), 1 / self.shape)

    @property
    def mean(self) -> Real:
        return self.scale * special.gamma(1 + 1 / self.shape)

    @property
    def variance(self) -> Real:
        log_ratio = special.gammaln(1 + 2 / self.shape) - 2 * special.gammaln(1 + 1 / self.shape)
        return np.square(self.mean) * np.expm1(log_ratio)

    @property
    def modes(self) -> tuple[Real, Real]:
        return self.scale * np.power(np.maximum(1 - 1 / self.shape, 0), 1 / self.shape), np.nan
