"""The maximum-likelihood, maximum a posteriori and Bayes estimators of a parameter or of a function of it."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Real, Values
from explorer.core.formula import Formula
from explorer.stats.custom_losses import CustomLoss
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.distributions.numerical import NumericalDistribution
from explorer.stats.distributions.transformed import Transformed
from explorer.stats.losses import Loss
from explorer.stats.observations import SufficientStatistics
from explorer.stats.priors import ConjugatePrior, Prior

ESTIMATOR_NAMES = ("mle", "map", "bayes")
_MAX_TIED_MODES = 8


def list_highest_modes(posterior: Posterior) -> list[float]:
    """Return the global maxima of the density."""
    if isinstance(posterior, NumericalDistribution):
        return posterior.list_highest_modes()
    return [float(mode) for mode in posterior.modes if np.isfinite(mode)]


def compute_map(posterior: Posterior, loss: Loss, values: Values) -> Real:
    """Return the highest mode, or NaN if there is none. Of equally high modes, it is the one of least expected loss."""
    is_numerical = isinstance(posterior, NumericalDistribution)
    mode, *others = (*list_highest_modes(posterior), np.nan) if is_numerical else posterior.modes
    for other in others[:_MAX_TIED_MODES]:
        if np.isfinite(other).any():
            current, alternative = (loss.compute_expectation(guess, posterior, values) for guess in (mode, other))
            mode = np.where(alternative < current, other, mode)
    return mode


@dataclass(frozen=True)
class Estimators:
    """The three estimators of g(θ), or of θ if `g` is None, under a prior and a loss."""

    prior: Prior
    loss: Loss
    g: Formula | None = None

    @property
    def is_closed_form(self) -> bool:
        """Whether the methods accept arrays of values and statistics."""
        return isinstance(self.prior, ConjugatePrior) and not self.g and not isinstance(self.loss, CustomLoss)

    def compute_quantity(self, theta: Real) -> Real:
        """Return the quantity that is estimated."""
        return np.where(np.isnan(theta), np.nan, self.g(theta)) if self.g else theta

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Posterior:
        """Return the posterior of the quantity that is estimated."""
        posterior = self.prior.compute_posterior(values, stats)
        return Transformed(posterior, self.g) if self.g else posterior

    def compute_mle(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the maximum-likelihood estimate. It accepts arrays under any prior and loss."""
        return self.compute_quantity(self.prior.model.compute_mle(values, stats))

    def compute_estimate(self, name: str, values: Values, stats: SufficientStatistics, posterior: Posterior) -> Real:
        """Return the estimate called `name`, or NaN if it does not exist."""
        if name == "mle":
            return self.compute_mle(values, stats)
        return (
            compute_map(posterior, self.loss, values)
            if name == "map"
            else self.loss.apply_bayes_rule(posterior, values)
        )

    def compute_estimates(self, values: Values, stats: SufficientStatistics, posterior: Posterior) -> dict[str, Real]:
        """Return all three estimates by name."""
        return {name: self.compute_estimate(name, values, stats, posterior) for name in ESTIMATOR_NAMES}
