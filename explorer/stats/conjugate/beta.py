"""The two models with a Beta prior on the probability of a success."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.parameters import MAX_COUNT, Number, define_count, define_positive
from explorer.stats.conjugate.base import SAMPLE_SIZE, Example, ModelText, ScalarCode, ScalarModel, mask_undefined
from explorer.stats.distributions import discrete
from explorer.stats.distributions.continuous import Beta, Distribution
from explorer.stats.observations import DataKind, Observations, SufficientStatistics
from explorer.stats.optimization import find_root


class BetaModel(ScalarModel):
    """The likelihood is θ^successes · (1 − θ)^failures, so the data add successes to a and failures to b."""

    parameter_name = "theta"
    support = (0.0, 1.0)
    prior_params = (define_positive("a", 2, high=MAX_COUNT), define_positive("b", 2, high=MAX_COUNT))

    @abstractmethod
    def count_outcomes(self, stats: SufficientStatistics) -> tuple[Real, Real]:
        """Return the numbers of successes and of failures."""

    def get_prior(self, values: Values, stats: SufficientStatistics) -> Beta:
        return Beta(values["a"], values["b"])

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Beta:
        successes, failures = self.count_outcomes(stats)
        return Beta(values["a"] + successes, values["b"] + failures)

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> Beta:
        successes, failures = self.count_outcomes(stats)
        return Beta(mask_undefined(stats.n > 0, successes + 1), failures + 1)

    def log_likelihood(self, theta: Real, values: Values, stats: SufficientStatistics) -> Real:
        successes, failures = self.count_outcomes(stats)
        return special.xlogy(successes, theta) + special.xlog1py(failures, -theta)

    def compute_mle(self, values: Values, stats: SufficientStatistics) -> Real:
        successes, failures = self.count_outcomes(stats)
        return np.divide(successes, successes + failures)

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        return self.compute_posterior(values, stats).log_normalizer - self.get_prior(values, stats).log_normalizer

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        trials = sum(self.count_outcomes(stats))
        return trials / (trials + values["a"] + values["b"])

    def fit_prior_to_interval(self, low: Real, high: Real, tail: Real) -> dict[str, Real]:
        def match_lower_tail(log_a: Real) -> Beta:
            return Beta(np.exp(log_a), special.btdtrib(np.exp(log_a), tail, low))

        fitted = match_lower_tail(find_root(lambda log_a: tail - match_lower_tail(log_a).sf(high), -12, 27, 42))
        return {"a": fitted.a, "b": fitted.b}

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        (successes, failures), posterior = self.count_outcomes(stats), self.compute_posterior(values, stats)
        return {"successes": successes, "failures": failures, "a1": posterior.a, "b1": posterior.b}


class BetaBinomialModel(BetaModel):
    """The success probability of Bernoulli trials."""

    name = "beta-binomial"
    reference_priors: ClassVar = {"flat": (1, 1), "jeffreys": (0.5, 0.5)}
    kind = DataKind.BINARY
    default_source = "sliders"
    jeffreys = "(theta * (1 - theta))^-0.5"
    max_closed_form_size = 2000
    summary_params = (
        replace(define_count("successes", 4, (0, 10)), at_most="trials"),
        define_count("trials", 10, (0, 100)),
    )
    truth_params = (Number("truth", 0.7, 0, 1, slider=(0, 1)),)
    text = ModelText(
        "theta ~ Beta({a}, {b})",
        "y ~ Bernoulli(theta)",
        "successes = {total}\nsuccesses ~ Binomial({n}, theta)",
        ("theta",),
    )
    examples = (Example("placenta", {"a": 1, "b": 1}, summary={"successes": 437, "trials": 980}),)
    code = ScalarCode(
        "stats.beta(a, b)",
        "stats.beta(a + total, b + n - total)",
        "total * np.log(theta) + (n - total) * np.log1p(-theta)",
        "total / n",
    )

    def count_outcomes(self, stats: SufficientStatistics) -> tuple[Real, Real]:
        return stats.total, stats.n - stats.total

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return discrete.Binomial(future, theta)

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        return discrete.BetaBinomial(future, distribution.a, distribution.b)

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values((uniforms[:, 0] < values["truth"]).astype(float))

    def from_summary(self, values: Values) -> SufficientStatistics:
        return SufficientStatistics(values["trials"], values["successes"])

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        return {"successes": stats.total, "trials": stats.n}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        return {"successes": (0, max(stats.n, 1))}


class CountData:
    """Counts, summarised by their number and their total."""

    def from_summary(self, values: Values) -> SufficientStatistics:
        """Return the statistics for `n` and `total`."""
        return SufficientStatistics(values["n"], np.where(values["n"] > 0, values["total"], 0))

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        """Return the values of `total` and `n`."""
        return {"total": stats.total, "n": stats.n}


COUNT_SUMMARY = (define_count("total", 30, (0, 100)), SAMPLE_SIZE)


class BetaGeometric(CountData, BetaModel):
    """The success probability, from the number of failures before each success."""

    name = "beta-geometric"
    reference_priors: ClassVar = {"flat": (1, 1), "jeffreys": (0, 0.5)}
    kind = DataKind.COUNT
    jeffreys = "1 / (theta * sqrt(1 - theta))"
    max_closed_form_size = 50
    max_summarized_future = 1000
    summary_params = COUNT_SUMMARY
    truth_params = (Number("truth", 0.3, 1e-9, 1, slider=(0.01, 1)),)
    text = ModelText(
        "theta ~ Beta({a}, {b})",
        "y ~ Geometric(theta)",
        "failures = {total}\nfailures ~ NegativeBinomial({n}, theta)",
        ("theta",),
    )
    examples = (Example("pregnancy", {"a": 3, "b": 6}, summary={"n": 93, "total": 322}),)
    code = ScalarCode(
        "stats.beta(a, b)",
        "stats.beta(a + n, b + total)",
        "n * np.log(theta) + total * np.log1p(-theta)",
        "n / (n + total)",
    )

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        # One prior observation of the typical length.
        a = values.get("a", 1.0)
        return {"a": a, "b": max(a * min(stats.mean for stats in samples), 1.0)}

    def count_outcomes(self, stats: SufficientStatistics) -> tuple[Real, Real]:
        return stats.n, stats.total

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return discrete.NegativeBinomial(future, np.divide(1 - theta, theta))

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        return discrete.BetaNegativeBinomial(future, distribution.a, distribution.b)

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values(np.floor(np.log1p(-uniforms[:, 0]) / np.log1p(-values["truth"])) + 0.0)
