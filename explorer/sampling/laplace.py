"""The Laplace approximation: the normal distribution with the mode and the curvature of a density."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array
from explorer.sampling.grid import LogDensity
from explorer.sampling.step_annotations import UNIT_CIRCLE
from explorer.stats.distributions.continuous import Normal

# The finite-difference step, in standard deviations of the approximation.
_DIFFERENCE_STEP = 0.01
_MAX_ITERATIONS = 12
# The largest change of the whitened Hessian between two step sizes that counts as agreement.
_TOLERANCE = 2e-3
_MAX_CORRECTION = 10


@dataclass(frozen=True, eq=False)
class LaplaceApproximation:
    """A bivariate normal distribution. `factor @ factor.T` is its covariance."""

    mean: Array
    factor: Array

    @property
    def sd(self) -> Array:
        """The marginal standard deviations."""
        return np.linalg.norm(self.factor, axis=1)

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        """Return the marginal density of coordinate `axis` at `values`."""
        return Normal(self.mean[axis], self.sd[axis]).pdf(values)

    def trace_contour(self, probability: float) -> Array:
        """Return the ellipse that holds `probability`, as (2, points)."""
        return self.mean[:, None] + np.sqrt(-2 * np.log1p(-probability)) * self.factor @ UNIT_CIRCLE


def _estimate_precision(log_density: LogDensity, mode: Array, factor: Array, step: float) -> Array:
    """Return the negative Hessian at `mode` along the columns of `factor`, by central differences."""
    offsets = step * (np.indices((3, 3)) - 1)
    values = log_density(mode[:, None, None] + np.tensordot(factor, offsets, 1))
    second_difference, first_difference = np.array([1, -2, 1]), np.array([-0.5, 0, 0.5])
    mixed = first_difference @ values @ first_difference
    hessian = [[second_difference @ values[:, 1], mixed], [mixed, second_difference @ values[1]]]
    return -np.array(hessian, dtype=float) / step**2


def fit_laplace_approximation(log_density: LogDensity, mode: Array, scale: Array) -> LaplaceApproximation | None:
    """Return the approximation at `mode`, or None if the Hessian there is not negative definite or does not exist.

    The differences are taken along the axes of the previous estimate, starting from `scale`, until the
    Hessian is the identity in those axes at two step sizes. That fails at a bound, a kink and a flat ridge.
    """
    factor = np.diag(scale)
    for _ in range(_MAX_ITERATIONS):
        estimates: Array = np.array(
            [_estimate_precision(log_density, mode, factor, k * _DIFFERENCE_STEP) for k in (1, 2, 4)]
        )
        fine, coarse = (4 * estimates[:-1] - estimates[1:]) / 3  # Richardson extrapolation
        if not np.isfinite([fine, coarse]).all():
            factor = factor / 10
            continue
        eigenvalues, eigenvectors = np.linalg.eigh(fine)
        if eigenvalues[0] <= 0:
            return None
        factor = factor @ eigenvectors / np.sqrt(eigenvalues)
        if np.abs([fine - np.eye(2), coarse - np.eye(2)]).max() < _TOLERANCE:
            # A large correction means that higher derivatives dominate, as they do where the Hessian vanishes.
            is_quadratic = np.abs(estimates[0] - fine).max() < _MAX_CORRECTION
            return LaplaceApproximation(mode, factor) if is_quadratic else None
    return None
