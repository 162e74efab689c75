"""What a prior predicts of the data, and whether the data conflict with it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.core.errors import InputError
from explorer.stats.distributions.continuous import Distribution, Posterior
from explorer.stats.observations import SufficientStatistics
from explorer.stats.priors import ConjugatePrior, DensityPrior, Prior


@dataclass(frozen=True)
class PriorPredictive:
    """The distribution of the sufficient statistic of `n` observations, averaged over a proper prior."""

    prior: Prior
    distribution: Posterior
    values: Values
    n: float

    @cached_property
    def closed_form(self) -> Distribution | None:
        """The same distribution in closed form, if the model has one that is quick at this sample size."""
        model = self.prior.model
        if isinstance(self.prior, ConjugatePrior) and self.n <= model.max_closed_form_size:
            return model.compute_predictive(self.distribution, self.values, self.n)
        return None

    def _get_sampling_distribution(self, theta: Array) -> Distribution:
        return self.prior.model.get_sampling_distribution(theta, self.values, self.n)

    def integrate_tails(self, statistics: Array, *, is_upper: bool) -> Array:
        """Return P(T > t) or P(T ≤ t) for each t in `statistics`, by integration. NaN marks a failure."""
        model = self.prior.model
        stats = model.build_statistics(np.maximum(statistics[:, None], model.support[0]), self.values, self.n)
        # A tail probability changes from 0 to 1 where the likelihood of that statistic is high.
        points = np.column_stack([model.compute_likelihood(self.values, stats).breakpoints, statistics])

        def compute_tail(theta: Array, rows: Array) -> Array:
            distribution = self._get_sampling_distribution(theta)
            return distribution.sf(statistics[rows]) if is_upper else distribution.cdf(statistics[rows])

        integral = self.distribution.integrate(compute_tail, len(statistics), points)
        # An error bound that is below every probability of interest needs no relative accuracy.
        is_negligible = integral.log_magnitude + np.log1p(integral.relative_error) < -100
        return np.where(is_negligible, np.exp(integral.log_magnitude), np.minimum(integral.value, 1))

    def compute_tails(self, statistics: Array, *, is_upper: bool = False) -> Array:
        """Return P(T > t) or P(T ≤ t) for each t in `statistics`."""
        if self.closed_form is None:
            return self.integrate_tails(statistics, is_upper=is_upper)
        return self.closed_form.sf(statistics) if is_upper else self.closed_form.cdf(statistics)

    def compute_typical_range(self) -> Span:
        """Return a range that holds about 95% or more of the distribution."""
        theta = self.distribution.ppf(np.array([[0.02], [0.98]]))
        ends = self._get_sampling_distribution(theta).ppf(np.array([0.01, 0.99]))
        return float(np.min(ends)), float(np.max(ends))

    def compute_p_value(self, observed: float) -> float:
        """Return the two-sided prior predictive p-value of the statistic `observed`, or NaN if an integral fails."""
        preceding = observed - 1 if self.prior.model.kind.is_discrete else observed
        below = self.compute_tails(np.array([observed]))[0]
        above = self.compute_tails(np.array([preceding]), is_upper=True)[0]
        # The tails sum to at least one, so a tail below one half is the smaller even if the other is unknown.
        smaller = np.fmin(below, above)
        return float(min(2 * smaller, 1)) if smaller <= 0.5 or np.isfinite(below + above) else np.nan


def build_prior_predictive(prior: Prior, values: Values, n: float) -> PriorPredictive | None:
    """Return what `prior` predicts of `n` observations, or None if it is improper."""
    distribution = prior.get_distribution(values)
    return None if distribution is None else PriorPredictive(prior, distribution, values, n)


def is_likelihood_excluded(prior: Prior, values: Values, stats: SufficientStatistics) -> bool:
    """Return whether a typed or drawn prior is zero over most of the likelihood, so that its bounds set the answer."""
    if not isinstance(prior, DensityPrior) or not stats.n:
        return False
    theta = prior.model.compute_likelihood(values, stats).ppf(np.linspace(0.01, 0.99, 50))
    if not (np.isfinite(theta).all() and np.mean(prior.compute_log_kernel(theta) == -np.inf) > 0.6):
        return False
    # A prior much narrower than the likelihood excludes most of it too, but the posterior then stays where it was.
    distribution = prior.get_distribution(values)
    try:
        median = prior.compute_posterior(values, stats).ppf(0.5)
    except InputError:
        return False
    return distribution is None or bool(abs(distribution.cdf(median) - 0.5) > 0.3)
