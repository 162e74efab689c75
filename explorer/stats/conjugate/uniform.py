"""Pareto–Uniform: the upper end of U(0, θ)."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.parameters import Number, define_positive
from explorer.stats.conjugate.base import (
    SAMPLE_SIZE,
    SHAPE,
    Example,
    ModelText,
    ScalarCode,
    ScalarModel,
    compute_decade_range,
    mask_undefined,
    parse_example_values,
)
from explorer.stats.conjugate.uniform_sum import ParetoUniformSum, UniformSum
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.heavy_tailed import LargestUniform, Pareto, Uniform, UniformPareto
from explorer.stats.observations import DataKind, Observations, SufficientStatistics


class ParetoUniform(ScalarModel):
    """The upper bound of uniform data."""

    name = "pareto-uniform"
    reference_priors: ClassVar = {"flat": (0, -1), "jeffreys": (0, 0)}
    parameter_name = "theta"
    kind = DataKind.TIME
    support = (0.0, np.inf)
    jeffreys = "1 / theta"
    prior_params = (define_positive("scale", 1, label="pareto_scale"), SHAPE)
    summary_params = (Number("largest", 6, 0, slider=(0.1, 100), logarithmic=True), SAMPLE_SIZE)
    truth_params = (define_positive("truth", 10),)
    text = ModelText("theta ~ Pareto({scale}, {shape})", "y ~ Uniform(0, theta)", "", ("theta",))
    examples = (Example("tanks", {"scale": 30, "shape": 1}, parse_example_values("19 40 42 60").shuffle_rows()),)
    code = ScalarCode(
        "stats.pareto(shape, scale=scale)",
        "stats.pareto(shape + n, scale=max(scale, largest))",
        "np.where(theta >= largest, -n * np.log(theta), -np.inf)",
        "largest",
    )

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        # Any scale below the sample maximum gives the same posterior.
        maxima = [stats.largest for stats in samples if stats.largest > 0]
        return {"scale": min(maxima, default=2.0) / 2, "shape": 1.0}

    def get_prior(self, values: Values, stats: SufficientStatistics) -> Pareto:
        return Pareto(values["scale"], values["shape"])

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Pareto:
        return Pareto(np.maximum(values["scale"], stats.largest), values["shape"] + stats.n)

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> Pareto:
        return Pareto(self.compute_mle(values, stats), mask_undefined(stats.n > 1, stats.n - 1))

    def log_likelihood(self, theta: Real, values: Values, stats: SufficientStatistics) -> Real:
        return np.where(theta < stats.largest, -np.inf, -stats.n * np.log(theta))

    def compute_mle(self, values: Values, stats: SufficientStatistics) -> Real:
        return mask_undefined(stats.largest > 0, stats.largest)

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        return self.compute_posterior(values, stats).log_normalizer - self.get_prior(values, stats).log_normalizer

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        return stats.n / (stats.n + values["shape"])

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return Uniform(0.0, theta) if np.all(future == 1) else UniformSum(future, theta)

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        if np.all(future == 1):
            return UniformPareto(distribution.scale, distribution.shape)
        return ParetoUniformSum(future, distribution)

    def get_sampling_distribution(self, theta: Real, values: Values, n: Real) -> Distribution:
        return LargestUniform(n, theta)

    def get_statistic(self, values: Values, stats: SufficientStatistics) -> Real:
        return stats.largest

    def build_statistics(self, statistic: Real, values: Values, n: Real) -> SufficientStatistics:
        return SufficientStatistics(n, n * statistic / 2, largest=statistic)

    def fit_prior_to_interval(self, low: Real, high: Real, tail: Real) -> dict[str, Real]:
        shape = np.log((1 - tail) / tail) / np.log(high / low)
        return {"scale": low * (1 - tail) ** (1 / shape), "shape": shape}

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values(values["truth"] * uniforms[:, 0])

    def from_summary(self, values: Values) -> SufficientStatistics:
        return self.build_statistics(np.where(values["n"] > 0, values["largest"], 0), values, values["n"])

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        return {"largest": stats.largest, "n": stats.n}

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        posterior = self.compute_posterior(values, stats)
        return {"n": stats.n, "largest": stats.largest, "scale1": posterior.scale, "shape1": posterior.shape}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        return dict.fromkeys(("scale", "largest", "truth"), compute_decade_range(stats.largest))
