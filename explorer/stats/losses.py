"""Losses whose posterior expectations and minimisers have closed forms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from explorer.core.arrays import Real, Values
from explorer.core.number_text import round_significant
from explorer.core.parameters import Number, define_positive
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.quadrature import LogValues, to_log_values

# Above this exponent, a LINEX loss equals its exponential term to full precision.
_MIN_DOMINANT_EXPONENT = 50


def _require_mean(posterior: Posterior, guess: Real, expectation: Real) -> Real:
    """Return `expectation`, or infinity if the posterior has no mean, for a loss that grows with the error."""
    has_no_mean = ~np.isfinite(posterior.mean) & np.isinf(posterior.variance)
    return np.where(np.isinf(guess) | (has_no_mean & ~np.isnan(guess)), np.inf, expectation)


@dataclass(frozen=True)
class Loss(ABC):
    """A loss function of a guess and the parameter θ. `values` holds its own parameters by link key."""

    name: ClassVar[str]

    def define_parameters(self, spread: float) -> tuple[Number, ...]:
        """Return its parameters, with defaults and sliders that suit a posterior of this standard deviation."""
        return ()

    @abstractmethod
    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        """Return the loss of `guess` when the parameter is `theta`."""

    @abstractmethod
    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        """Return the posterior expected loss of `guess`. It is NaN if an integral did not converge."""

    @abstractmethod
    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        """Return the Bayes estimate, or NaN if no guess has a least, finite expected loss."""

    def apply_bayes_rule(self, posterior: Posterior, values: Values) -> Real:
        """Return the Bayes estimator's value, which may exist even where every guess has an infinite expected loss."""
        return self.find_best_guess(posterior, values)

    def evaluate_log(self, guess: Real, theta: Real, values: Values) -> LogValues:
        """Return `evaluate` in logarithms, without overflow."""
        return to_log_values(self.evaluate(guess, theta, values))

    def compute_log_expectation(self, guess: Real, posterior: Posterior, values: Values) -> LogValues:
        """Return `compute_expectation` in logarithms, without overflow."""
        return to_log_values(self.compute_expectation(guess, posterior, values))


class SquaredLoss(Loss):
    """The squared error, whose expectation is least at the mean."""

    name = "squared"

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        return np.square(guess - theta)

    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        return _require_mean(posterior, guess, posterior.variance + np.square(guess - posterior.mean))

    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        return np.where(np.isfinite(posterior.variance), posterior.mean, np.nan)

    def apply_bayes_rule(self, posterior: Posterior, values: Values) -> Real:
        # The mean minimises the expected excess of the loss over that of any fixed guess, even with no variance.
        return posterior.mean


class QuantileLoss(Loss):
    """The error weighted by q if the guess is low and by 1 − q if it is high. It is least at the q-quantile."""

    name = "quantile"

    def define_parameters(self, spread: float) -> tuple[Number, ...]:
        return (Number("q", 0.8, 0, 1, strict=True, slider=(0.01, 0.99)),)

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        return np.abs(guess - theta) * np.where(guess > theta, 1 - values["q"], values["q"])

    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        offset_term = (guess - posterior.mean) * (posterior.cdf(guess) - values["q"])
        return _require_mean(posterior, guess, offset_term + posterior.compute_shortfall(guess))

    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        return np.where(np.isfinite(posterior.mean), posterior.ppf(values["q"]), np.nan)


class AbsoluteLoss(Loss):
    """The absolute error, whose expectation is least at the median."""

    name = "absolute"

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        return np.abs(guess - theta)

    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        return 2 * QuantileLoss().compute_expectation(guess, posterior, {"q": 0.5})

    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        return QuantileLoss().find_best_guess(posterior, {"q": 0.5})


class LinexLoss(Loss):
    """exp(c·d) − c·d − 1 for the error d = guess − θ."""

    name = "linex"

    def define_parameters(self, spread: float) -> tuple[Number, ...]:
        limit = round_significant(min(2.5 / spread, 5000), 1)
        return (Number("c", limit / 4, slider=(-limit, limit), excluded=0),)

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        tilt = values["c"] * (guess - theta)
        return np.where(np.isinf(tilt), np.inf, np.expm1(tilt) - tilt)

    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        tilt = values["c"] * (guess - posterior.mean)
        return _require_mean(
            posterior, guess, np.expm1(tilt + posterior.compute_centered_cumulant(-values["c"])) - tilt
        )

    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        shift = posterior.compute_centered_cumulant(-values["c"]) / values["c"]
        return np.where(np.isfinite(shift), posterior.mean - shift, np.nan)

    def evaluate_log(self, guess: Real, theta: Real, values: Values) -> LogValues:
        exponent = values["c"] * (guess - theta)
        log_loss = np.log(np.abs(self.evaluate(guess, theta, values)))
        return LogValues(np.where(exponent > _MIN_DOMINANT_EXPONENT, exponent, log_loss), 1.0)

    def compute_log_expectation(self, guess: Real, posterior: Posterior, values: Values) -> LogValues:
        exponent = values["c"] * (guess - posterior.mean) + posterior.compute_centered_cumulant(-values["c"])
        log_expectation = np.log(np.abs(self.compute_expectation(guess, posterior, values)))
        return LogValues(np.where(exponent > _MIN_DOMINANT_EXPONENT, exponent, log_expectation), 1.0)


class WindowLoss(Loss):
    """Zero if θ is in a window centred on the guess, and otherwise one."""

    name = "window"

    def define_parameters(self, spread: float) -> tuple[Number, ...]:
        unit = round_significant(spread, 1)
        width = define_positive("width", round_significant(1.5 * spread, 1), (unit / 20, unit * 5))
        return (replace(width, logarithmic=False),)

    def evaluate(self, guess: Real, theta: Real, values: Values) -> Real:
        # A value on the window's edge is inside it, whichever way the subtraction rounds.
        is_inside = np.abs(guess - theta) <= values["width"] / 2 * (1 + 1e-12)
        return np.select([np.isnan(guess - theta), is_inside], [np.nan, 0.0], 1.0)

    def compute_expectation(self, guess: Real, posterior: Posterior, values: Values) -> Real:
        half_width = values["width"] / 2
        return posterior.cdf(guess - half_width) + posterior.sf(guess + half_width)

    def find_best_guess(self, posterior: Posterior, values: Values) -> Real:
        return posterior.find_best_window(values["width"] / 2)


LOSSES: dict[str, Loss] = {
    loss.name: loss for loss in (SquaredLoss(), AbsoluteLoss(), QuantileLoss(), LinexLoss(), WindowLoss())
}
