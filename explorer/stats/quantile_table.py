"""Quantiles tabulated against normal scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real

_MAX_SCORE = 25


@dataclass(frozen=True, eq=False)
class QuantileTable:
    """The quantile `x` at each normal score `z`. Unlike probabilities, scores keep their precision in both tails."""

    z: Array
    x: Array

    @classmethod
    def from_masses(cls, edges: Array, masses: Array) -> Self:
        """Return the table of cells between `edges`. The first and last of `masses` lie outside the edges."""
        total = masses.sum()
        return cls.from_tails(edges, np.cumsum(masses)[:-1] / total, np.cumsum(masses[::-1])[-2::-1] / total)

    @classmethod
    def from_tails(cls, x: Array, below: Array, above: Array) -> Self:
        """Return the table of the sorted points `x`, given the probabilities below and above each."""
        z = np.maximum.accumulate(np.where(below < 0.5, special.ndtri(below), -special.ndtri(above)))
        first, last = max(np.searchsorted(z, -_MAX_SCORE) - 1, 0), np.searchsorted(z, _MAX_SCORE)
        return cls(np.clip(z[first : last + 1], -_MAX_SCORE, _MAX_SCORE), x[first : last + 1])

    def to_values(self, z: Real) -> Real:
        """Return the quantiles at the normal scores `z`."""
        return np.interp(z, self.z, self.x)

    def to_scores(self, x: Real) -> Real:
        """Return the normal scores of the values `x`."""
        return np.interp(x, self.x, self.z, left=-np.inf, right=np.inf)

    def list_values(self, max_score: float) -> Array:
        """Return the distinct tabulated values whose normal score is at most `max_score` in magnitude."""
        return np.unique(self.x[np.abs(self.z) <= max_score])
