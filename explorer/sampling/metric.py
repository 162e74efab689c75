"""The mass matrix of a sampler, stored as a square root of its inverse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Array


@dataclass(frozen=True, eq=False)
class Metric:
    """A linear map from whitened coordinates to those of the target. `factor @ factor.T` is the inverse mass matrix.

    `factor` is (dimension, 1) if diagonal and (dimension, dimension) if dense. A zero row freezes that coordinate.
    """

    factor: Array

    @cached_property
    def is_diagonal(self) -> bool:
        """Whether `factor` holds only the diagonal."""
        return bool(self.factor.shape[1] == 1)

    @cached_property
    def marginal_scale(self) -> Array:
        """The square roots of the diagonal of the inverse mass matrix, as a column."""
        return np.linalg.norm(self.factor, axis=1, keepdims=True)

    @property
    def dense_factor(self) -> Array:
        """`factor` as a square matrix."""
        return np.diagflat(self.factor) if self.is_diagonal else self.factor

    @cached_property
    def _inverse_factor(self) -> Array:
        scale = self.marginal_scale
        reciprocal = np.divide(1, scale, out=np.zeros(scale.shape), where=scale > 0)
        # The rows are normalised first, so that very unequal scales do not count as a singular matrix.
        return reciprocal if self.is_diagonal else np.linalg.pinv(reciprocal * self.factor) * reciprocal.T

    def whiten(self, displacement: Array) -> Array:
        """Map displacements of shape (..., dimension, chains) to whitened coordinates."""
        return self._inverse_factor * displacement if self.is_diagonal else self._inverse_factor @ displacement
