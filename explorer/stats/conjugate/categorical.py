"""Dirichlet–Categorical: the probability of each of several categories."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Values
from explorer.core.parameters import MAX_COUNT, define_count, define_positive
from explorer.stats.conjugate.base import ConjugateModel, Example, Prediction, mask_undefined
from explorer.stats.distributions.continuous import Beta, Distribution
from explorer.stats.distributions.discrete import BetaBinomial, Binomial
from explorer.stats.observations import DataKind, Observations, SufficientStatistics

LETTERS = ("A", "B", "C")


@dataclass(frozen=True)
class Dirichlet:
    """A Dirichlet distribution, with the concentration of each category by name."""

    alphas: dict[str, Real]

    @property
    def total(self) -> Real:
        """The sum of the concentrations."""
        return sum(self.alphas.values())

    @property
    def log_normalizer(self) -> Real:
        """The log of the integral of the kernel."""
        return sum(map(special.gammaln, self.alphas.values())) - special.gammaln(self.total)

    def get_marginals(self) -> dict[str, Beta]:
        """Return the marginal distribution of each category's probability."""
        total = self.total
        return {name: Beta(alpha, total - alpha) for name, alpha in self.alphas.items()}

    def log_kernel(self, probabilities: list[Real]) -> Real:
        """Return the log density up to a constant."""
        return sum(
            special.xlogy(alpha - 1, probability)
            for alpha, probability in zip(self.alphas.values(), probabilities, strict=True)
        )


class DirichletCategorical(ConjugateModel[Dirichlet]):
    """The probabilities of several categories, under a symmetric prior."""

    name = "dirichlet-categorical"
    kind = DataKind.CATEGORY
    default_source = "sliders"
    prior_params = (define_positive("alpha", 2, high=MAX_COUNT),)
    summary_params = tuple(define_count(f"count{index}", start, (0, 60)) for index, start in enumerate((7, 4, 1), 1))
    truth_params = (
        define_positive("truth", 5, label="true_a"),
        define_positive("truth_b", 3),
        define_positive("truth_c", 2),
    )
    examples = (
        Example(
            "poll",
            {"alpha": 1},
            Observations(np.arange(3.0), np.array([727.0, 583, 137]), categories=("Bush", "Dukakis", "Other")),
        ),
    )
    posterior_code = """concentration = len(counts) * alpha + sum(counts.values())
posterior = {name: stats.beta(alpha + count, concentration - alpha - count) for name, count in counts.items()}
"""

    def get_prior(self, values: Values, stats: SufficientStatistics) -> Dirichlet:
        return Dirichlet(dict.fromkeys(stats.counts, values["alpha"]))

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Dirichlet:
        return Dirichlet({name: values["alpha"] + count for name, count in stats.counts.items()})

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> Dirichlet:
        return self.compute_posterior({"alpha": mask_undefined(stats.n > 0, 1.0)}, stats)

    def get_marginals(self, joint: Dirichlet) -> dict[str, Distribution]:
        return {**joint.get_marginals()}

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        return self.compute_posterior(values, stats).log_normalizer - self.get_prior(values, stats).log_normalizer

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        return stats.n / (stats.n + len(stats.counts) * values["alpha"])

    def compute_predictions(self, values: Values, stats: SufficientStatistics) -> dict[str, Prediction]:
        future = values["future"]
        return {
            name: Prediction(
                BetaBinomial(future, marginal.a, marginal.b), Binomial(future, np.divide(stats.counts[name], stats.n))
            )
            for name, marginal in self.compute_posterior(values, stats).get_marginals().items()
        }

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        cumulative_weights = np.cumsum([values[parameter.name] for parameter in self.truth_params])
        indices = np.searchsorted(cumulative_weights[:-1], uniforms[:, 0] * cumulative_weights[-1]).astype(float)
        return Observations(indices, np.ones(len(indices)), categories=LETTERS)

    def from_summary(self, values: Values) -> SufficientStatistics:
        counts = {
            letter: values[parameter.name] for letter, parameter in zip(LETTERS, self.summary_params, strict=True)
        }
        return SufficientStatistics(sum(counts.values()), 0.0, counts=counts)

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        names = (parameter.name for parameter in self.summary_params)
        return dict(zip(names, stats.counts.values(), strict=True)) if len(stats.counts) == len(LETTERS) else {}

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        first = next(iter(stats.counts.values()))
        mean = (values["alpha"] + first) / self.compute_posterior(values, stats).total
        return {"first": first, "n": stats.n, "category_count": len(stats.counts), "mean1": mean}
