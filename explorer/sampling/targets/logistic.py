"""Logistic regression on one predictor, and the bioassay of Racine et al. (1986)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.sampling.grid import Box, Point
from explorer.sampling.targets.base import REAL_LINE
from explorer.sampling.targets.planar import NumericalTarget, PosteriorTarget, is_in_box
from explorer.sampling.targets.softplus import SoftplusSum, condense_points

BIOASSAY_SIZE = 20

_MAX_NEWTON_ITERATIONS = 100
# The search box ends where the log posterior has fallen by at least this much.
_NEGLIGIBLE_LOG_DENSITY = 30
_SIDE_POINT_COUNT = 400


@dataclass(frozen=True, eq=False)
class BinomialData:
    """`successes` of `trials` at each distinct `x`, in increasing order. The log-odds are α + β·(x − centre)."""

    x: Array
    trials: Array
    successes: Array
    centre: float

    @classmethod
    def from_rows(cls, x: Array, outcomes: Array, weights: Array, centre: float) -> Self:
        """Group weighted outcomes of 0 or 1 by their `x`."""
        distinct, group = np.unique(x, return_inverse=True)
        return cls(distinct, np.bincount(group, weights), np.bincount(group, weights * outcomes), centre)

    @cached_property
    def sums(self) -> tuple[float, float]:
        """The number of successes, and their sum of the centred predictor."""
        return float(self.successes.sum()), float(self.successes @ (self.x - self.centre))

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        """Centred predictor values and trial counts that stand for all rows in the likelihood."""
        return condense_points(self.x - self.centre, self.trials, self.successes)

    @cached_property
    def _softplus_sum(self) -> SoftplusSum:
        return SoftplusSum(*self.nodes)

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        return self.sums, self.centre, *(array.tobytes() for array in self.nodes)

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BinomialData) and self._identity == other._identity

    def compute_log_likelihood(self, position: Point) -> Array:
        """Return the log likelihood of (α, β)."""
        alpha, beta = position[0], position[1]
        return self.sums[0] * alpha + self.sums[1] * beta - self._softplus_sum(alpha, beta)

    def maximize_posterior(self, prior_precision: float) -> tuple[Array, Array]:
        """Return the mode under independent centred normal priors, by Newton's method, and the precision there."""

        def compute_log_posterior(point: Array) -> float:
            return float(self.compute_log_likelihood(point) - prior_precision * point @ point / 2)

        x, trials = self.nodes
        design, mode = np.array([np.ones(len(x)), x]), np.zeros(2)
        for _ in range(_MAX_NEWTON_ITERATIONS):
            probability = special.expit(mode @ design)
            gradient = self.sums - design @ (trials * probability) - prior_precision * mode
            precision = design * (trials * probability * (1 - probability)) @ design.T + prior_precision * np.eye(2)
            scale = np.diag(precision) ** -0.5
            step = scale * np.linalg.lstsq(precision * np.outer(scale, scale), scale * gradient)[0]
            if not gradient @ step > 1e-14:
                break
            log_posterior = compute_log_posterior(mode)
            while compute_log_posterior(mode + step) < log_posterior - 1e-9 * abs(log_posterior):
                step /= 2
            mode = mode + step
        return mode, precision

    @cached_property
    def mle(self) -> Array:
        """The maximum likelihood estimate, or NaN if some x separates the outcomes."""
        success_x, failure_x = self.x[self.successes > 0], self.x[self.successes < self.trials]
        if len(success_x) and len(failure_x) and success_x[0] < failure_x[-1] and failure_x[0] < success_x[-1]:
            return self.maximize_posterior(0)[0]
        return np.full(2, np.nan)


@dataclass(frozen=True)
class Logistic(NumericalTarget, PosteriorTarget):
    """The posterior of (α, β) under Normal(0, prior_sd) priors, or flat ones on `bounds` if `prior_sd` is infinite."""

    data: BinomialData
    prior_sd: float
    bounds: Box = (REAL_LINE, REAL_LINE)
    parameter_names = ("α", "β")

    @property
    def support(self) -> Box:
        return self.bounds

    @property
    def search_box(self) -> Box:
        """A box around the mode, widened until the density is negligible on its sides and so, by concavity, beyond."""
        if self.prior_sd == np.inf:
            return self.bounds
        mode, precision = self.data.maximize_posterior(self.prior_sd**-2)
        log_threshold = self.compute_log_density(mode) - _NEGLIGIBLE_LOG_DENSITY
        if not log_threshold < 0:
            raise InputError("posterior_not_drawable")
        # The likelihood is at most 1, so the prior alone bounds the distance at which the density can matter.
        radius = self.prior_sd * np.sqrt(-2 * log_threshold)
        offsets = np.sqrt(2 * _NEGLIGIBLE_LOG_DENSITY / np.diag(precision))[:, None] * [-1, 1]
        while True:
            box = np.clip(mode[:, None] + offsets, -radius, radius)
            x, y = np.linspace(box[:, 0], box[:, 1], _SIDE_POINT_COUNT).T
            sides = self.compute_log_density((box[0, :, None], y)), self.compute_log_density((x, box[1, :, None]))
            is_too_near = (np.max(sides, axis=2) > log_threshold) & (np.abs(box) < radius)
            if not is_too_near.any():
                return (box[0, 0], box[0, 1]), (box[1, 0], box[1, 1])
            offsets = np.where(is_too_near, 2 * offsets, offsets)

    @property
    def call_seconds(self) -> float:
        return 30e-6

    @property
    def point_seconds(self) -> float:
        return 3e-8 + 1.2e-8 * len(self.data.nodes[0])

    def compute_log_prior(self, position: Point) -> Array:
        if self.prior_sd < np.inf:
            return (np.square(position[0]) + np.square(position[1])) * (-0.5 / self.prior_sd**2)
        return np.where(is_in_box(self.bounds, position), 0.0, -np.inf)

    def compute_log_likelihood(self, position: Point) -> Array:
        return self.data.compute_log_likelihood(position)

    def compute_interior_log_density(self, position: Point) -> Array:
        return self.compute_log_density(position) if self.prior_sd < np.inf else self.compute_log_likelihood(position)

    @property
    def mle(self) -> Array:
        return self.data.mle


def build_bioassay(animal_count: float = BIOASSAY_SIZE) -> Logistic:
    """Return the posterior after `animal_count` of the animals, taken from each of the four log doses in turn."""
    doses, deaths = np.array([-0.86, -0.30, -0.05, 0.73]), np.array([0, 1, 3, 5])
    rank = np.arange(1, 6)[:, None]
    # The order within a dose was not published, so its deaths are spread evenly.
    has_died = np.round(deaths * rank / 5) - np.round(deaths * (rank - 1) / 5)
    count = int(min(animal_count, BIOASSAY_SIZE))
    data = BinomialData.from_rows(np.tile(doses, 5)[:count], has_died.ravel()[:count], np.ones(count), 0.0)
    return Logistic(data, np.inf, ((-5.0, 7.0), (0.0, 50.0)))
