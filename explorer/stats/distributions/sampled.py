"""A posterior that is known through the quantiles of its draws."""

from functools import cached_property

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span
from explorer.stats.distributions.continuous import Normal
from explorer.stats.distributions.transformed import Transformed
from explorer.stats.quadrature import Factor, Integral

_MAX_SCORE = 3.8
_SCORES = np.concatenate([[-_MAX_SCORE], np.linspace(-3.3, 3.3, 55), [_MAX_SCORE]])
_MAX_ATOM_COUNT = 28
_SMOOTHING_PROBABILITIES = (np.arange(600) + 0.5) / 600


def tabulate_draws(draws: Array) -> tuple[Array, Array]:
    """Return quantiles of the finite `draws` and their probabilities. A repeated quantile is an atom."""
    draws = np.ravel(draws).astype(float)
    draws = draws[np.isfinite(draws)]
    values, counts = np.unique(draws, return_counts=True)
    if len(values) <= _MAX_ATOM_COUNT:
        return np.repeat(values, 2), np.repeat(np.append(0, np.cumsum(counts)) / len(draws), 2)[1:-1]
    probabilities = np.concatenate([[0], special.ndtr(_SCORES[1:-1]), [1]])
    return np.quantile(draws, probabilities), probabilities


class SampledPosterior(Transformed):
    """The distribution whose quantiles are `values` at `probabilities`, and linear in the normal score between.

    Its density and its mode are those of a kernel density estimate.
    """

    def __init__(self, values: Array, probabilities: Array) -> None:
        self._scores = np.clip(special.ndtri(probabilities), -_MAX_SCORE, _MAX_SCORE)
        super().__init__(Normal(0.0, 1.0), lambda z: np.interp(z, self._scores, values))

    def compute_bounds(self) -> Span:
        """Return the presumed support: the first of (0, 1), (0, ∞) and the real line that holds the draws."""
        low, high = self._values[[0, -1]]
        return (-np.inf, np.inf) if low < 0 else (0.0, 1.0 if high <= 1 else np.inf)

    def integrate(self, function: Factor, row_count: int = 1, breakpoints: Array | None = None) -> Integral:
        points = np.broadcast_to(self._scores, (row_count, len(self._scores)))
        if breakpoints is not None:
            points = np.column_stack([points, np.interp(breakpoints, self._values, self._theta)])
        return self.base.integrate(lambda z, rows: function(self.g(z), rows), row_count, points)

    @cached_property
    def _smoothed_density(self) -> tuple[Array, Array]:
        """Points, and the kernel density estimate there, reflected at the least and the greatest draw."""
        points, (low, high) = self.ppf(_SMOOTHING_PROBABILITIES), self._values[[0, -1]]
        grid = np.unique(np.append(np.linspace(low, high, 100), self.ppf(special.ndtr(np.linspace(-3.5, 3.5, 281)))))
        bandwidth = 0.1 * float(self.ppf(0.84) - self.ppf(0.16))
        if self.atoms[1].sum() > 0.99 or not bandwidth:
            return grid, np.zeros(len(grid))
        centres = np.concatenate([points, 2 * low - points, 2 * high - points])
        return grid, Normal(centres, bandwidth).pdf(grid[:, None]).sum(axis=1) / len(points)

    def logpdf(self, x: Real) -> Real:
        return np.log(np.interp(x, *self._smoothed_density, left=0, right=0))

    @cached_property
    def modes(self) -> tuple[Real, ...]:
        values, masses = self.atoms
        grid, densities = self._smoothed_density
        return values[masses.argmax()] if masses.sum() > 0.2 else grid[densities.argmax()], np.nan
