"""Textbook targets, each of which is hard for samplers in a different way."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from explorer.core.arrays import Array, Real
from explorer.sampling.grid import Box, Point
from explorer.sampling.targets.planar import Conditional, PlanarTarget
from explorer.stats.distributions.continuous import Normal

_STANDARD_NORMAL = Normal(0.0, 1.0)
_MINOR_WEIGHT, _MAJOR_WEIGHT = 0.3, 0.7
_MINOR_LOG_ODDS = np.log(_MINOR_WEIGHT / _MAJOR_WEIGHT)
_DONUT_RADIUS, _DONUT_SD = 3, 0.3


def _average_over_standard_normal(nodes: Array, density: Array) -> Array:
    """Return the mean of a conditional `density` over a standard normal variable at evenly spaced `nodes`."""
    weights = _STANDARD_NORMAL.pdf(nodes)
    return density @ weights / weights.sum()


@dataclass(frozen=True)
class CorrelatedNormal(PlanarTarget):
    """Two standard normal variables with correlation `rho`."""

    rho: float

    def compute_log_density(self, position: Point) -> Array:
        x, y = position[0], position[1]
        return (x * (x - 2 * self.rho * y) + y * y) * (-0.5 / (1 - self.rho**2))

    @property
    def view(self) -> Box:
        return (-4, 4), (-4, 4)

    @property
    def moments(self) -> tuple[Array, Array]:
        return np.zeros(2), np.ones(2)

    @property
    def mode(self) -> Array:
        return np.zeros(2)

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        return _STANDARD_NORMAL.pdf(values)

    def get_conditional(self, axis: int, other: Array) -> Conditional:
        return Normal(self.rho * other, (1 - self.rho**2) ** 0.5)


@dataclass(frozen=True)
class Banana(PlanarTarget):
    """x ~ Normal(0, 1) and y ~ Normal(x², 0.5)."""

    step_count_factors: ClassVar[Mapping[str, float]] = {
        "metropolis": 3,
        "gibbs": 6,
        "ensemble": 3,
        "adaptive": 4,
        "slice": 5,
        "mala": 12,
        "hmc": 2,
        "nuts": 2.5,
    }

    def compute_log_density(self, position: Point) -> Array:
        square = np.square(position[0])
        return -0.5 * square - 2 * np.square(position[1] - square)

    @property
    def view(self) -> Box:
        return (-3.5, 3.5), (-2, 9)

    @property
    def moments(self) -> tuple[Array, Array]:
        return np.array([0.0, 1.0]), np.array([1.0, 1.5])

    @property
    def mode(self) -> Array:
        return np.zeros(2)

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        if axis == 0:
            return _STANDARD_NORMAL.pdf(values)
        x = np.linspace(-6, 6, 601)
        return _average_over_standard_normal(x, Normal(x * x, 0.5).pdf(values[:, None]))

    def get_conditional(self, axis: int, other: Array) -> Conditional | None:
        return Normal(other * other, 0.5) if axis == 1 else None


@dataclass(frozen=True)
class _NormalMixture:
    """Unit normals at -offset and +offset, with the minor and the major weight."""

    offset: float

    def pdf(self, x: Real) -> Real:
        minor, major = _STANDARD_NORMAL.pdf(x + self.offset), _STANDARD_NORMAL.pdf(x - self.offset)
        return _MINOR_WEIGHT * minor + _MAJOR_WEIGHT * major

    def draw(self, uniforms: Real) -> Real:
        is_minor = uniforms < _MINOR_WEIGHT
        rescaled = np.where(is_minor, uniforms / _MINOR_WEIGHT, (uniforms - _MINOR_WEIGHT) / _MAJOR_WEIGHT)
        return _STANDARD_NORMAL.ppf(rescaled) + np.where(is_minor, -self.offset, self.offset)


@dataclass(frozen=True)
class Mixture(PlanarTarget):
    """Two unit normals with weights 0.3 and 0.7, whose means are `gap` apart along x."""

    gap: float
    step_count_factors: ClassVar[Mapping[str, float]] = {"mala": 4, "hmc": 7.5, "nuts": 6}

    def compute_log_density(self, position: Point) -> Array:
        x, y = position[0], position[1]
        tilt = x * (self.gap / 2)
        return np.logaddexp(_MINOR_LOG_ODDS - tilt, tilt) - 0.5 * (x * x + y * y)

    @property
    def view(self) -> Box:
        return (-self.gap / 2 - 4, self.gap / 2 + 4), (-4.5, 4.5)

    @property
    def moments(self) -> tuple[Array, Array]:
        mean = (_MAJOR_WEIGHT - _MINOR_WEIGHT) * self.gap / 2
        return np.array([mean, 0]), np.array([np.sqrt(1 + _MINOR_WEIGHT * _MAJOR_WEIGHT * self.gap**2), 1])

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        return _STANDARD_NORMAL.pdf(values) if axis else _NormalMixture(self.gap / 2).pdf(values)

    def get_conditional(self, axis: int, other: Array) -> Conditional:
        return _STANDARD_NORMAL if axis else _NormalMixture(self.gap / 2)


@dataclass(frozen=True)
class Funnel(PlanarTarget):
    """Neal's funnel: y ~ Normal(0, 3) and x ~ Normal(0, exp(y/2))."""

    step_count_factors: ClassVar[Mapping[str, float]] = {
        "metropolis": 5,
        "gibbs": 2,
        "adaptive": 5,
        "slice": 2.5,
        "ensemble": 3,
    }

    def compute_log_density(self, position: Point) -> Array:
        x, y = position[0], position[1]
        return -0.5 * (y * (y / 9 + 1) + x * x * np.exp(-y))

    @property
    def view(self) -> Box:
        return (-15, 15), (-9, 9)

    @property
    def moments(self) -> tuple[Array, Array]:
        return np.zeros(2), np.array([np.exp(9 / 4), 3])

    @property
    def mode(self) -> Array:
        return np.array([0, -4.5])

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        if axis == 1:
            return Normal(0.0, 3.0).pdf(values)
        z = np.linspace(-7, 7, 281)
        return _average_over_standard_normal(z, Normal(0.0, np.exp(1.5 * z)).pdf(values[:, None]))

    def get_conditional(self, axis: int, other: Array) -> Conditional | None:
        return Normal(0.0, np.exp(other / 2)) if axis == 0 else None


@dataclass(frozen=True)
class Donut(PlanarTarget):
    """A ring of radius 3 whose cross-section is normal with standard deviation 0.3."""

    step_count_factors: ClassVar[Mapping[str, float]] = {
        "metropolis": 3,
        "adaptive": 4,
        "slice": 3,
        "mala": 11,
        "ensemble": 4.5,
        "gibbs": 3,
    }

    def compute_log_density(self, position: Point) -> Array:
        return np.square(np.hypot(position[0], position[1]) - _DONUT_RADIUS) * (-0.5 / _DONUT_SD**2)

    @property
    def view(self) -> Box:
        return (-4.5, 4.5), (-4.5, 4.5)

    @property
    def moments(self) -> tuple[Array, Array]:
        # The radius has a density proportional to r·Normal(r; R, σ), so E[r²] = R² + 3σ², half of it on each axis.
        return np.zeros(2), np.full(2, np.sqrt((_DONUT_RADIUS**2 + 3 * _DONUT_SD**2) / 2))

    @property
    def mode(self) -> Array:
        return np.array([_DONUT_RADIUS, 0.0])

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        other, spacing = np.linspace(-6, 6, 301, retstep=True)
        normalizer = 2 * np.pi * _DONUT_RADIUS * _DONUT_SD * np.sqrt(2 * np.pi)
        return np.exp(self.compute_log_density((values[:, None], other))).sum(axis=1) * spacing / normalizer
