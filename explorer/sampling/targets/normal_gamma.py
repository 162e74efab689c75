"""The conjugate posterior of the mean and the precision of normal data."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array
from explorer.sampling.grid import Box, Point
from explorer.sampling.targets.base import POSITIVE_LINE, REAL_LINE
from explorer.sampling.targets.planar import Conditional, PosteriorTarget
from explorer.stats.conjugate.normal_gamma import NormalGamma
from explorer.stats.distributions.continuous import Normal


def _compute_log_kernel(distribution: NormalGamma, position: Point) -> Array:
    return np.where(position[1] > 0, distribution.log_kernel(position[0], position[1]), -np.inf)


@dataclass(frozen=True)
class MeanAndPrecision(PosteriorTarget):
    """A Normal–Gamma posterior. The data have `count` values, a `sample_mean`, and a sum of squared deviations."""

    prior: NormalGamma
    posterior: NormalGamma
    count: float
    sample_mean: float
    scatter: float
    parameter_names = ("μ", "τ")

    @property
    def support(self) -> Box:
        return REAL_LINE, POSITIVE_LINE

    @property
    def call_seconds(self) -> float:
        return 15e-6

    def compute_log_density(self, position: Point) -> Array:
        return _compute_log_kernel(self.posterior, position)

    def compute_log_prior(self, position: Point) -> Array:
        return _compute_log_kernel(self.prior, position)

    def compute_log_likelihood(self, position: Point) -> Array:
        kernel = NormalGamma(self.sample_mean, self.count, (self.count + 1) / 2, self.scatter / 2)
        return _compute_log_kernel(kernel, position)

    @property
    def mle(self) -> Array:
        return np.array([self.sample_mean, self.count / self.scatter]) if self.scatter > 0 else np.full(2, np.nan)

    @property
    def mode(self) -> Array:
        return np.array(self.posterior.mode)

    @property
    def view(self) -> Box:
        mu, tau = self.posterior.mu, self.posterior.tau
        radius = min(mu.ppf(0.9997) - mu.centre, 10 * mu.scale)
        low, high = tau.ppf(np.array([1e-4, 1 - 2e-4]))
        return (mu.centre - radius, mu.centre + radius), (max(low - 0.05 * (high - low), 0), max(high, tau.mean))

    @property
    def moments(self) -> tuple[Array, Array]:
        mu, tau = self.posterior.mu, self.posterior.tau
        return np.array([mu.mean, tau.mean]), np.array([mu.sd, tau.sd])

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        return (self.posterior.tau if axis else self.posterior.mu).pdf(values)

    def compute_marginal_quantiles(self, axis: int, probabilities: Array) -> Array:
        return (self.posterior.tau if axis else self.posterior.mu).ppf(probabilities)

    def get_conditional(self, axis: int, other: Array) -> Conditional:
        if axis == 0:
            return Normal(self.posterior.centre, (self.posterior.kappa * other) ** -0.5)
        return self.posterior.compute_tau_conditional(other)
