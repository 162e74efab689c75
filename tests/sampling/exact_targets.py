"""Targets from which exact draws can be made, each with a map back to independent standard normals."""

from functools import cached_property, partial

import numpy as np

from explorer.sampling.targets.base import ConditionalUpdate, Target
from explorer.sampling.targets.shapes import Banana


class ExactBanana(Banana):
    def transform_normals(self, z):
        return np.array([z[0], z[0] ** 2 + 0.5 * z[1]])

    def standardize(self, position):
        return np.array([position[0], (position[1] - position[0] ** 2) / 0.5])


class MultivariateNormal(Target):
    """Five correlated coordinates of unequal scale, with an exact gradient and every kind of conditional update."""

    parameter_names = tuple("abcde")
    location = np.array([1.0, -2, 0, 30, 0.5])
    scale = np.array([1, 0.5, 2, 3, 0.7])
    covariance = 0.6 ** np.abs(np.subtract.outer(range(5), range(5))) * np.outer(scale, scale)
    factor, precision = np.linalg.cholesky(covariance), np.linalg.inv(covariance)

    def transform_normals(self, z):
        return self.location[:, None] + self.factor @ z

    def standardize(self, position):
        return np.linalg.solve(self.factor, position - self.location[:, None])

    def compute_log_density(self, position):
        return self.compute_log_density_and_gradient(position)[0]

    def compute_log_density_and_gradient(self, position):
        deviations = position - self.location[:, None]
        gradient = -self.precision @ deviations
        return (deviations * gradient).sum(axis=0) / 2, gradient

    def draw_block(self, indices, rng, position):
        covariance = np.linalg.inv(self.precision[np.ix_(indices, indices)])
        mean = position[indices] + covariance @ self.compute_log_density_and_gradient(position)[1][indices]
        return mean + np.linalg.cholesky(covariance) @ rng.standard_normal(mean.shape)

    @cached_property
    def conditional_updates(self):
        return [
            ConditionalUpdate((0, 3), "exact", partial(self.draw_block, [0, 3])),
            ConditionalUpdate((1,), "exact", partial(self.draw_block, [1])),
            ConditionalUpdate((2,), "table"),
            ConditionalUpdate((4,), "slice"),
        ]
