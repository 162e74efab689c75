"""The Laplace distribution."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Real
from explorer.stats.distributions.continuous import Distribution


@dataclass(frozen=True)
class Laplace(Distribution):
    """The double exponential distribution."""

    centre: Real
    scale: Real

    def logpdf(self, x: Real) -> Real:
        return -np.abs(x - self.centre) / self.scale - np.log(2 * self.scale)

    def cdf(self, x: Real) -> Real:
        tail = np.exp(-np.abs(x - self.centre) / self.scale) / 2
        return np.where(x < self.centre, tail, 1 - tail)

    def sf(self, x: Real) -> Real:
        return self.cdf(2 * self.centre - x)

    def ppf(self, p: Real) -> Real:
        return self.centre + self.scale * np.sign(0.5 - p) * np.log(2 * np.minimum(p, 1 - p))

    def isf(self, p: Real) -> Real:
        return 2 * self.centre - self.ppf(p)

    @property
    def mean(self) -> Real:
        return self.centre

    @property
    def variance(self) -> Real:
        return 2 * np.square(self.scale)
