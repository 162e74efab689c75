"""Losses that the user types or draws. Their expectations and global minima are found numerically."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.formula import Formula
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.log_formula import evaluate_log
from explorer.stats.losses import Loss
from explorer.stats.optimization import find_global_minimum
from explorer.stats.quadrature import LogValues

_CANDIDATE_SCORES = np.linspace(-5, 5, 41)
# Distances of further candidates from the median, in units of the posterior's central width.
_CANDIDATE_DISTANCES = np.array([0.75, 1.5, 3, 6, 12, 25, 60, 200, 1e3, 1e4, 1e6, 1e9])
_MAX_KNOT_BREAKPOINTS = 41


@dataclass(frozen=True)
class CustomLoss(Loss):
    """A loss with no closed forms. The best guess is sought within `bounds`, the range of the estimated quantity."""

    bounds: Span

    def _list_corner_offsets(self) -> Array:
        """Return the errors, guess − θ, at which the loss is likely to have a corner or a jump."""
        return np.zeros(1)

    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        guesses = np.ravel(guess).astype(float)
        integral = posterior.integrate(
            lambda theta, rows: self.evaluate_log(guesses[rows], theta, values),
            len(guesses),
            guesses[:, None] - self._list_corner_offsets(),
        )
        return np.where(np.isnan(guesses), np.nan, integral.value).reshape(np.shape(guess))

    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        quantiles = posterior.quantiles.to_values(_CANDIDATE_SCORES)
        low, lower, median, upper, high = posterior.quantiles.to_values([-3.5, -1, 0, 1, 3.5])
        # The best guess may lie in a gap between two modes, far outside the posterior, or on a bound.
        distances = ((upper - lower) or 1) * _CANDIDATE_DISTANCES
        bounds = np.array(self.bounds)
        near_bounds = bounds[:, None] + np.outer(median - bounds, [0.3, 0.03, 1e-4])
        parts = [quantiles, np.linspace(low, high, 21), median - distances, median + distances, bounds, *near_bounds]
        candidates = np.unique(np.clip(np.concatenate(parts), *bounds))
        return find_global_minimum(
            lambda guesses: self.compute_expectation(guesses, posterior, values),
            candidates[np.isfinite(candidates)],
            median,
            (bool(np.isfinite(bounds[0])), bool(np.isfinite(bounds[1]))),
        )


@dataclass(frozen=True)
class TypedLoss(CustomLoss):
    """A formula in `guess` and `theta`."""

    formula: Formula
    name = "formula"

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        return np.where(np.isnan(guess), np.nan, self.formula(guess, theta))

    def evaluate_log(self, guess: Real, theta: Real, values: Values) -> LogValues:
        log_magnitude, sign = evaluate_log(self.formula, guess, theta)
        return LogValues(np.where(np.isnan(guess), np.nan, log_magnitude), sign)


@dataclass(frozen=True)
class DrawnLoss(CustomLoss):
    """A piecewise linear loss with `heights` at even steps of guess − θ within ±`max_error`, and constant beyond."""

    heights: tuple[float, ...]
    max_error: float
    name = "drawn"

    @property
    def knots(self) -> Array:
        """The errors at which the heights are given."""
        return np.linspace(-self.max_error, self.max_error, len(self.heights))

    def _list_corner_offsets(self) -> Array:
        return self.knots[:: len(self.heights) // (_MAX_KNOT_BREAKPOINTS + 1) + 1]

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        return np.interp(guess - theta, self.knots, self.heights)
