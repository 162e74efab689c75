"""A density tabulated on a rectangular grid, for contours, surfaces and starting points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from explorer.core.arrays import Array, Real, Span

type Box = tuple[Span, Span]
# An array whose first axis is (x, y), or a pair of arrays that broadcast.
type Point = Array | tuple[Real, Real]
type LogDensity = Callable[[Point], Array]


def compute_midpoints(edges: Array) -> Array:
    """Return the midpoint of each pair of neighbouring `edges`."""
    return (edges[:-1] + edges[1:]) / 2


@dataclass(frozen=True, eq=False)
class Grid:
    """A log density at the midpoints of the cells between `edges`, indexed [x, y]."""

    edges: tuple[Array, Array]
    log_density: Array

    @classmethod
    def from_edges(cls, log_density: LogDensity, x_edges: Array, y_edges: Array) -> Self:
        """Tabulate `log_density` on the cells between the given edges."""
        values = log_density((compute_midpoints(x_edges)[:, None], compute_midpoints(y_edges)[None, :]))
        return cls((x_edges, y_edges), np.broadcast_to(values, (len(x_edges) - 1, len(y_edges) - 1)))

    @classmethod
    def from_box(cls, log_density: LogDensity, box: Sequence[Span], cell_count: int) -> Self:
        """Tabulate `log_density` on `cell_count` equal cells along each side of `box`."""
        return cls.from_edges(log_density, np.linspace(*box[0], cell_count + 1), np.linspace(*box[1], cell_count + 1))

    @property
    def has_mass(self) -> bool:
        """Whether the highest log density is finite."""
        return bool(np.isfinite(self.log_density.max()))

    @cached_property
    def points(self) -> tuple[Array, Array]:
        """The midpoints of the cells along each axis."""
        return compute_midpoints(self.edges[0]), compute_midpoints(self.edges[1])

    @cached_property
    def relative_density(self) -> Array:
        """The density as a fraction of its highest value."""
        return np.fmax(np.exp(self.log_density - self.log_density.max()), 0)

    def _compute_mass(self, exponent: float) -> Array:
        mass = self.relative_density**exponent * np.outer(np.diff(self.edges[0]), np.diff(self.edges[1]))
        return mass / mass.sum()

    @cached_property
    def mass(self) -> Array:
        """The probability of each cell."""
        return self._compute_mass(1)

    @property
    def peak(self) -> Array:
        """The midpoint of the cell of highest density."""
        x_index, y_index = np.unravel_index(np.argmax(self.log_density), self.log_density.shape)
        return np.array([self.points[0][x_index], self.points[1][y_index]])

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        """Return the marginal density of coordinate `axis`, interpolated at `values`."""
        return np.interp(values, self.points[axis], self.mass.sum(axis=1 - axis) / np.diff(self.edges[axis]))

    def compute_moments(self, transform: Callable[[int, Array], Array] | None = None) -> tuple[Array, Array]:
        """Return the mean and standard deviation of each coordinate, or of `transform(axis, coordinate)`."""
        mean, sd = np.empty(2), np.empty(2)
        for axis, points in enumerate(self.points):
            values = transform(axis, points) if transform else points
            values, weights = values[np.isfinite(values)], self.mass.sum(axis=1 - axis)[np.isfinite(values)]
            mean[axis] = weights @ values
            sd[axis] = np.sqrt(weights @ np.square(values - mean[axis]))
        return mean, sd

    def find_region_levels(self, probabilities: Sequence[float]) -> Array:
        """Return the relative density on the boundary of the highest-density region of each probability."""
        densities = self.relative_density.ravel()
        order = np.argsort(densities)
        return np.interp(np.subtract(1, probabilities), np.cumsum(self.mass.ravel()[order]), densities[order])

    def draw_points(self, rng: np.random.Generator, count: int, dispersion: float = 1) -> tuple[Array, Array]:
        """Return draws from the density raised to 1/dispersion², and the midpoints of their cells."""
        mass = self._compute_mass(dispersion**-2)
        cumulative = np.cumsum(mass)
        # The draws are stratified, so that a few chains still cover every large mode.
        probabilities = rng.permutation((np.arange(count) + rng.random(count)) / count)
        cells = np.unravel_index(np.searchsorted(cumulative, probabilities * cumulative[-1]), mass.shape)
        midpoints = np.array([self.points[axis][cells[axis]] for axis in (0, 1)])
        widths = np.array([np.diff(self.edges[axis])[cells[axis]] for axis in (0, 1)])
        return midpoints + widths * (rng.random((2, count)) - 0.5), midpoints
