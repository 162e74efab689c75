"""The distribution of g(θ)."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.core.errors import InputError
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.numerical import NumericalDistribution
from explorer.stats.quadrature import Factor, Integral
from explorer.stats.quantile_table import QuantileTable


def compute_image(g: Callable[[Real], Real], support: Span) -> Span:
    """Return the least and greatest values of `g` on `support`, which may be infinite."""
    distances = 10.0 ** np.arange(-30, 30, 0.02)
    points = np.concatenate([support, distances, -distances, 1 - distances, np.linspace(0, 1, 1001)])
    values = g(points[(points >= support[0]) & (points <= support[1])])
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return float(low) if low > -1e15 else -np.inf, float(high) if high < 1e15 else np.inf


class Transformed(NumericalDistribution):
    """The distribution of g(θ), where θ follows `base`. `direction` is ±1 if g is monotonic, and otherwise 0."""

    def __init__(self, base: Distribution, g: Callable[[Real], Real]) -> None:
        """Tabulate `g`. Raise InputError if it is undefined over part of `base`."""
        self.base, self.g = base, g
        table = base.quantiles
        values = g(table.x)
        is_kept = np.abs(values) < 1e140
        if np.isnan(values[np.abs(table.z) < 5]).any() or not is_kept[np.abs(table.z) < 1].mean() > 0.9:
            raise InputError("undefined_on_posterior", key="g")
        self._z, self._theta, self._values = table.z[is_kept], table.x[is_kept], values[is_kept]
        steps = np.diff(self._values)
        self.direction = 1 if (steps >= 0).all() else -1 if (steps <= 0).all() else 0

    def integrate(self, function: Factor, row_count: int = 1, breakpoints: Array | None = None) -> Integral:
        preimages = None
        if breakpoints is not None and self.direction:
            preimages = np.interp(self.direction * breakpoints, self.direction * self._values, self._theta)
        return self.base.integrate(lambda theta, rows: function(self.g(theta), rows), row_count, preimages)

    def _tabulate(self) -> QuantileTable:
        if self.direction:
            return QuantileTable(self.direction * self._z[:: self.direction], self._values[:: self.direction])
        z = np.linspace(max(self._z[0], -7), min(self._z[-1], 7), 60_001)
        values = np.nan_to_num(self.g(self.base.quantiles.to_values((z[:-1] + z[1:]) / 2)))
        order = np.argsort(values)
        masses = np.pad(np.diff(special.ndtr(z))[order], 1)
        table = QuantileTable.from_masses(np.append(values[order], values.max()), masses)
        scores = np.linspace(-6, 6, 1501)
        return QuantileTable(scores, table.to_values(scores))

    @cached_property
    def _branches(self) -> list[tuple[Array, Array]]:
        """For each interval on which g is monotonic: its sorted values, and the log density that it contributes."""
        is_central = np.abs(self._z) < 8
        theta, indices = np.unique(self._theta[is_central], return_index=True)
        values = self._values[is_central][indices]
        if len(theta) < 3:
            return []
        step = np.minimum(np.diff(theta, prepend=-np.inf), np.diff(theta, append=np.inf)) / 2
        rises = self.g(theta + step) - self.g(theta - step)
        log_densities = self.base.logpdf(theta) - np.log(np.abs(rises / ((theta + step) - (theta - step))))
        # A slope is meaningless where g changes by no more than its rounding error.
        is_resolved = np.abs(rises) > 1e-11 * np.abs(values)
        values, log_densities = values[is_resolved], log_densities[is_resolved]
        if len(values) < 3:
            return []
        log_densities = np.nan_to_num(log_densities, nan=-1e9, neginf=-1e9, posinf=50)
        signs = np.sign(np.diff(values))
        turning_points = [0, *(np.flatnonzero(np.diff(signs)) + 1), len(signs)]
        return [
            (values[start : end + 1][:: int(signs[start])], log_densities[start : end + 1][:: int(signs[start])])
            for start, end in pairwise(turning_points)
            if signs[start]
        ]

    def logpdf(self, x: Real) -> Real:
        total = np.full(np.shape(x), -np.inf)
        for values, log_densities in self._branches:
            total = np.logaddexp(total, np.interp(x, values, log_densities, left=-np.inf, right=-np.inf))
        return total

    @cached_property
    def atoms(self) -> tuple[Array, Array]:
        """The values at which g is constant over an interval, and their probabilities."""
        is_constant = (np.diff(self._values) == 0) & (np.diff(self._theta) > 1e-9 * np.abs(self._theta[1:]))
        values, groups = np.unique(self._values[1:][is_constant], return_inverse=True)
        masses = np.bincount(groups, np.diff(special.ndtr(self._z))[is_constant], len(values))
        return values[masses > 1e-4], masses[masses > 1e-4]

    @cached_property
    def modes(self) -> tuple[Real, ...]:
        values, masses = self.atoms
        return (values[masses.argmax()], np.nan) if len(values) else super().modes
