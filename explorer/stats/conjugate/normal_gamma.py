"""The joint distribution of a normal's mean and precision."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from explorer.core.arrays import Real
from explorer.stats.distributions.continuous import Distribution, Gamma, StudentT

_ANGLES = np.linspace(0, 2 * np.pi, 33)


@dataclass(frozen=True)
class InverseRootGamma(Distribution):
    """The distribution of σ = 1/√τ, where the precision τ is Gamma."""

    tau: Gamma

    @property
    def support(self) -> tuple[Real, Real]:
        return 0.0, np.inf

    def logpdf(self, x: Real) -> Real:
        is_inside = (x > 0) & (x < np.inf)
        return np.where(is_inside, self.tau.logpdf(np.power(x, -2.0)) + np.log(2) - 3 * np.log(x), -np.inf)

    def cdf(self, x: Real) -> Real:
        return self.tau.sf(np.maximum(x, 0.0) ** -2)

    def sf(self, x: Real) -> Real:
        return self.tau.cdf(np.maximum(x, 0.0) ** -2)

    def ppf(self, p: Real) -> Real:
        return self.tau.isf(p) ** -0.5

    def isf(self, p: Real) -> Real:
        return self.tau.ppf(p) ** -0.5

    @property
    def mean(self) -> Real:
        shape = self.tau.shape
        return np.where(shape > 0.5, np.sqrt(self.tau.rate) / special.poch(shape - 0.5, 0.5), np.inf)

    @property
    def variance(self) -> Real:
        excess = np.subtract(self.tau.shape, 1)
        second_moment = self.tau.rate / excess
        # For a large shape the difference of moments cancels, so its asymptotic series takes over.
        series = second_moment * (1 - 1 / (8 * excess)) / (4 * excess)
        return np.where(excess > 1e4, series, np.where(excess > 0, second_moment - np.square(self.mean), np.inf))

    @property
    def modes(self) -> tuple[Real, Real]:
        return np.sqrt(self.tau.rate / (self.tau.shape + 0.5)), np.nan


@dataclass(frozen=True)
class NormalGamma:
    """τ ~ Gamma(shape, rate), and μ given τ is normal about `centre` with precision kappa·τ."""

    centre: Real
    kappa: Real
    shape: Real
    rate: Real

    @property
    def mu(self) -> StudentT:
        """The marginal distribution of μ."""
        return StudentT(2 * self.shape, self.centre, np.sqrt(np.divide(self.rate, self.shape * self.kappa)))

    @property
    def tau(self) -> Gamma:
        """The marginal distribution of τ."""
        return Gamma(self.shape, self.rate)

    @property
    def log_normalizer(self) -> Real:
        """The log of the integral of the kernel."""
        return self.tau.log_normalizer + np.log(2 * np.pi / self.kappa) / 2

    @property
    def mode(self) -> tuple[Real, Real]:
        """The joint mode (μ, τ)."""
        return self.centre, np.maximum(self.shape - 0.5, 0) / self.rate

    def compute_tau_conditional(self, mu: Real) -> Gamma:
        """Return the conditional distribution of τ given `mu`."""
        return Gamma(self.shape + 0.5, self.rate + self.kappa / 2 * np.square(mu - self.centre))

    def log_kernel(self, mu: Real, tau: Real) -> Real:
        """Return the log density up to a constant, for τ > 0."""
        return (self.shape - 0.5) * np.log(tau) - tau * self.compute_tau_conditional(mu).rate

    def compute_contour(self, sd_count: float) -> tuple[Real, Real]:
        """Return the closed contour (μ, τ) whose top is about `sd_count` standard deviations of τ above the mode."""
        power, peak = self.shape - 0.5, self.mode[1]
        top = peak + sd_count * self.tau.sd * np.sqrt(1 + sd_count / np.sqrt(self.shape))
        ratio = top / peak
        # The other root of power·log τ − rate·τ = its value at the top; with no inner mode the line reaches τ = 0.
        bottom = np.where(power > 0, -peak * special.lambertw(-ratio * np.exp(-ratio)).real, 0)
        bottom = np.maximum(np.nan_to_num(bottom), top * 1e-4)
        tau = np.square(np.sqrt(bottom) + (np.sqrt(top) - np.sqrt(bottom)) * (1 + np.cos(_ANGLES)) / 2)
        log_density_gap = np.maximum(power * np.log(tau / top) - self.rate * (tau - top), 0)
        return self.centre + np.where(np.pi > _ANGLES, 1, -1) * np.sqrt(2 * log_density_gap / (self.kappa * tau)), tau
