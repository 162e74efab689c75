"""The posterior of two Poisson rates, each with its own counts."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.sampling.grid import Box, Point
from explorer.sampling.targets.planar import Conditional, NumericalTarget, PosteriorTarget, is_in_box
from explorer.stats.distributions.continuous import Gamma

_NEGLIGIBLE_TAIL = 1e-12
# Below this probability the inverse of the Gamma distribution function underflows.
_MIN_TRUNCATED_PROBABILITY = 1e-200


@dataclass(frozen=True)
class PoissonRate:
    """`total` events in `period_count` periods, under a prior proportional to exp(-prior_rate·λ) on (0, upper)."""

    period_count: float
    total: float
    prior_rate: float
    upper: float

    @property
    def untruncated(self) -> Gamma:
        """The posterior without the upper bound."""
        return Gamma(self.total + 1, self.period_count + self.prior_rate)

    @property
    def span(self) -> Span:
        """A finite range outside which the posterior is negligible."""
        if not self.untruncated.rate:
            return 0.0, self.upper
        return 0.0, min(self.upper, float(self.untruncated.isf(_NEGLIGIBLE_TAIL)))

    @property
    def mode(self) -> float:
        """The posterior mode, or NaN if the posterior is flat."""
        return min(self.total / self.untruncated.rate, self.upper) if self.untruncated.rate else np.nan

    def compute_log_likelihood(self, rate: Real) -> Array:
        """Return the log likelihood up to a constant."""
        return special.xlogy(self.total, np.maximum(rate, 0)) - self.period_count * rate


@dataclass(frozen=True)
class _TruncatedGamma:
    """`untruncated` restricted to values below `upper`, which have `probability` under it."""

    untruncated: Gamma
    upper: float
    probability: float

    def draw(self, uniforms: Real) -> Real:
        return np.minimum(self.untruncated.ppf(uniforms * self.probability), self.upper)


@dataclass(frozen=True)
class TwoRates(NumericalTarget, PosteriorTarget):
    """Two independent Poisson rates."""

    rates: tuple[PoissonRate, PoissonRate]
    parameter_names = ("λ₁", "λ₂")

    @property
    def support(self) -> Box:
        return (0.0, self.rates[0].upper), (0.0, self.rates[1].upper)

    @property
    def search_box(self) -> Box:
        return self.rates[0].span, self.rates[1].span

    @property
    def call_seconds(self) -> float:
        return 30e-6

    @property
    def point_seconds(self) -> float:
        return 5e-8

    def _compute_interior_log_prior(self, position: Point) -> Array:
        return -self.rates[0].prior_rate * position[0] - self.rates[1].prior_rate * position[1]

    def compute_log_prior(self, position: Point) -> Array:
        return np.where(is_in_box(self.support, position), self._compute_interior_log_prior(position), -np.inf)

    def compute_log_likelihood(self, position: Point) -> Array:
        return self.rates[0].compute_log_likelihood(position[0]) + self.rates[1].compute_log_likelihood(position[1])

    def compute_interior_log_density(self, position: Point) -> Array:
        return self._compute_interior_log_prior(position) + self.compute_log_likelihood(position)

    @property
    def mle(self) -> Array:
        return np.array([rate.total / rate.period_count if rate.period_count else np.nan for rate in self.rates])

    @property
    def mode(self) -> Array:
        return np.array([rate.mode for rate in self.rates])

    def get_conditional(self, axis: int, other: Array) -> Conditional | None:
        rate = self.rates[axis]
        probability = float(rate.untruncated.cdf(rate.upper))
        if probability > _MIN_TRUNCATED_PROBABILITY:
            return _TruncatedGamma(rate.untruncated, rate.upper, probability)
        return None
