"""The three models with a Gamma prior: a Poisson rate, an exponential rate and a normal precision."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import special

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
from explorer.stats.conjugate.beta import COUNT_SUMMARY, CountData
from explorer.stats.conjugate.normal import NormalData, compute_location_range, pool_samples
from explorer.stats.conjugate.normal_gamma import InverseRootGamma
from explorer.stats.distributions.continuous import Distribution, Gamma, Normal, StudentT
from explorer.stats.distributions.discrete import NegativeBinomial, Poisson
from explorer.stats.distributions.heavy_tailed import BetaPrime
from explorer.stats.observations import DataKind, Observations, SufficientStatistics
from explorer.stats.optimization import find_root

# Above this mean, the Poisson cdf differs from the normal one by less than 1e-4.
_MAX_TABULATED_MEAN = 1e6
_PRIOR_CODE = "stats.gamma(shape, scale=1 / rate)"


class GammaModel(ScalarModel):
    """The likelihood is θ^s · exp(−r·θ), so the data add s to the shape and r to the rate."""

    prior_params = (SHAPE, define_positive("rate", 1, (0.01, 10), label="gamma_rate"))
    truth_params = (define_positive("truth", 3),)
    support = (0.0, np.inf)
    jeffreys = "1 / theta"

    @abstractmethod
    def compute_increments(self, values: Values, stats: SufficientStatistics) -> tuple[Real, Real]:
        """Return what the data add to the shape and to the rate."""

    def compute_log_constant(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the log of the likelihood's factor that is free of θ."""
        return 0.0

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        # An exponential prior with its mean at the MLE, and never more weight than one observation's.
        shape, rates = values.get("shape", 1.0), []
        for stats in samples:
            shape_increment, rate_increment = self.compute_increments(values, stats)
            rates.append(shape * rate_increment / max(shape_increment, self._get_min_shape_increment(stats)))
        return {"shape": shape, "rate": min((rate for rate in rates if rate > 0), default=1.0)}

    def _get_min_shape_increment(self, stats: SufficientStatistics) -> float:
        return 0.0

    def get_prior(self, values: Values, stats: SufficientStatistics) -> Gamma:
        return Gamma(values["shape"], values["rate"])

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Gamma:
        shape_increment, rate_increment = self.compute_increments(values, stats)
        return Gamma(values["shape"] + shape_increment, values["rate"] + rate_increment)

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> Gamma:
        shape_increment, rate_increment = self.compute_increments(values, stats)
        return Gamma(shape_increment + 1, mask_undefined(rate_increment > 0, rate_increment))

    def log_likelihood(self, theta: Real, values: Values, stats: SufficientStatistics) -> Real:
        shape_increment, rate_increment = self.compute_increments(values, stats)
        return special.xlogy(shape_increment, theta) - rate_increment * theta + self.compute_log_constant(values, stats)

    def fit_prior_to_interval(self, low: Real, high: Real, tail: Real) -> dict[str, Real]:
        def compute_ratio_error(log_shape: Real) -> Real:
            standard = Gamma(np.exp(log_shape), 1.0)
            return high / low - standard.isf(tail) / standard.ppf(tail)

        shape = np.exp(find_root(compute_ratio_error, -5, 27, 42))
        return {"shape": shape, "rate": Gamma(shape, 1.0).ppf(tail) / low}

    def compute_mle(self, values: Values, stats: SufficientStatistics) -> Real:
        shape_increment, rate_increment = self.compute_increments(values, stats)
        return mask_undefined(rate_increment > 0, np.divide(shape_increment, rate_increment))

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        change = self.compute_posterior(values, stats).log_normalizer - self.get_prior(values, stats).log_normalizer
        return change + self.compute_log_constant(values, stats)

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        rate_increment = self.compute_increments(values, stats)[1]
        return rate_increment / (rate_increment + values["rate"])

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        shape_increment, rate_increment = self.compute_increments(values, stats)
        posterior = self.compute_posterior(values, stats)
        increments = {"shape_increment": shape_increment, "rate_increment": rate_increment}
        return increments | {"shape1": posterior.shape, "rate1": posterior.rate}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        mle = self.compute_mle(values, stats)
        return {"rate": compute_decade_range(np.divide(2, mle)), "truth": compute_decade_range(mle)}


class GammaPoisson(CountData, GammaModel):
    """The rate of Poisson counts per unit of exposure."""

    name = "gamma-poisson"
    reference_priors: ClassVar = {"flat": (1, 0), "jeffreys": (0.5, 0)}
    parameter_name = "lambda"
    kind = DataKind.COUNT
    known_params = (define_positive("exposure", 1),)
    summary_params = COUNT_SUMMARY
    jeffreys = "theta^-0.5"
    max_closed_form_size = np.inf
    text = ModelText(
        "rate ~ Gamma({shape}, {rate})",
        "y ~ Poisson({exposure} * rate)",
        "total = {total}\ntotal ~ Poisson({total_exposure} * rate)",
        ("rate",),
    )
    examples = (
        Example(
            "horse-kicks",
            {"shape": 6, "rate": 1},
            parse_example_values("3 5 7 9 10 18 6 14 11 9 5 11 15 6 11 17 12 15 8 4"),
        ),
    )
    code = ScalarCode(
        _PRIOR_CODE,
        "stats.gamma(shape + total, scale=1 / (rate + n * exposure))",
        "total * np.log(theta) - n * exposure * theta",
        "total / (n * exposure)",
    )

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        return super().compute_weak_defaults({"exposure": 1.0, **values}, samples)

    def _get_min_shape_increment(self, stats: SufficientStatistics) -> float:
        return stats.n

    def compute_increments(self, values: Values, stats: SufficientStatistics) -> tuple[Real, Real]:
        relative_exposure = stats.n if stats.relative_exposure is None else stats.relative_exposure
        return stats.total, relative_exposure * values["exposure"]

    def compute_log_constant(self, values: Values, stats: SufficientStatistics) -> Real:
        return np.where(stats.total > 0, stats.total * np.log(values["exposure"]) - stats.log_factorials, 0)

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        counts = Poisson(values["truth"] * values["exposure"])
        if counts.rate > _MAX_TABULATED_MEAN:
            return Observations.from_values(Normal(counts.mean, counts.sd).ppf(uniforms[:, 0]).round())
        support = np.arange(np.floor(max(counts.mean - 8 * counts.sd, 0)), counts.mean + 8 * counts.sd + 20)
        return Observations.from_values(support[np.searchsorted(counts.cdf(support[:-1]), uniforms[:, 0])])

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return Poisson(future * values["exposure"] * theta)

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        return NegativeBinomial(distribution.shape, future * values["exposure"] / distribution.rate)


class GammaExponential(GammaModel):
    """The rate of exponential waiting times."""

    name = "gamma-exponential"
    reference_priors: ClassVar = {"flat": (1, 0), "jeffreys": (0, 0)}
    max_closed_form_size = np.inf
    parameter_name = "lambda"
    kind = DataKind.TIME
    summary_params = (Number("mean", 0.5, 0, slider=(0.1, 100), logarithmic=True), SAMPLE_SIZE)
    text = ModelText(
        "rate ~ Gamma({shape}, {rate})", "y ~ Exponential(rate)", "total = {total}\ntotal ~ Gamma({n}, rate)", ("rate",)
    )
    examples = (
        Example(
            "air-conditioning",
            {"shape": 3, "rate": 150},
            parse_example_values("3 5 7 18 43 85 91 98 100 130 230 487").shuffle_rows(),
        ),
    )
    code = ScalarCode(
        _PRIOR_CODE,
        "stats.gamma(shape + n, scale=1 / (rate + total))",
        "n * np.log(theta) - total * theta",
        "n / total",
    )

    def compute_increments(self, values: Values, stats: SufficientStatistics) -> tuple[Real, Real]:
        return stats.n, stats.total

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return Gamma(future, theta)

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        return BetaPrime(future, distribution.shape, distribution.rate)

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values(-np.log1p(-uniforms[:, 0]) / values["truth"])

    def from_summary(self, values: Values) -> SufficientStatistics:
        return SufficientStatistics(values["n"], values["n"] * values["mean"])

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        return {"mean": stats.mean, "n": stats.n}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        return super().compute_slider_ranges(values, stats) | {"mean": compute_decade_range(stats.mean)}


class NormalPrecision(NormalData, GammaModel):
    """The precision of normal data with a known mean."""

    name = "normal-precision"
    reference_priors: ClassVar = {"flat": (1, 0), "jeffreys": (0, 0)}
    parameter_name = "tau"
    known_params = (Number("mu", 0),)
    text = ModelText(
        "tau ~ Gamma({shape}, {rate})\nsigma = 1 / sqrt(tau)",
        "y ~ Normal({mu}, sigma)",
        "squares = {statistic}\nsquares ~ Gamma({n} / 2, tau / 2)",
        ("tau",),
    )
    examples = (
        Example(
            "cavendish",
            {"shape": 4, "rate": 0.4, "mu": 5.517},
            parse_example_values(
                "5.5 5.61 4.88 5.07 5.26 5.55 5.36 5.29 5.58 5.65 5.57 5.53 5.62 5.29 5.44 "
                "5.34 5.79 5.1 5.27 5.39 5.42 5.47 5.63 5.34 5.46 5.3 5.75 5.68 5.85"
            ),
        ),
    )
    code = ScalarCode(
        _PRIOR_CODE,
        "stats.gamma(shape + n / 2, scale=1 / (rate + (scatter + n * (mean - mu) ** 2) / 2))",
        "(n * np.log(theta) - theta * (scatter + n * (mean - mu) ** 2)) / 2",
        "n / (scatter + n * (mean - mu) ** 2)",
    )

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        mean, sd = pool_samples(samples)
        mu, shape = values.get("mu", mean), values.get("shape", 1.0)
        variances = [stats.scatter / stats.n + (stats.mean - mu) ** 2 for stats in samples]
        return {"mu": mu, "shape": shape, "rate": shape * (min(variances) if min(variances) > 1e-12 * sd**2 else sd**2)}

    def get_derived_marginals(self, joint: Any) -> dict[str, Distribution]:
        return {"sigma": InverseRootGamma(joint)}

    def compute_increments(self, values: Values, stats: SufficientStatistics) -> tuple[Real, Real]:
        return stats.n / 2, (stats.scatter + stats.n * np.square(stats.mean - values["mu"])) / 2

    def compute_log_constant(self, values: Values, stats: SufficientStatistics) -> Real:
        return -stats.n / 2 * np.log(2 * np.pi)

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return Normal(mask_undefined(theta > 0, future * values["mu"]), np.sqrt(future / theta))

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        return StudentT(2 * distribution.shape, future * values["mu"], np.sqrt(future / distribution.mean))

    def get_sampling_distribution(self, theta: Real, values: Values, n: Real) -> Distribution:
        return Gamma(n / 2, theta / 2)

    def get_statistic(self, values: Values, stats: SufficientStatistics) -> Real:
        return 2 * self.compute_increments(values, stats)[1]

    def build_statistics(self, statistic: Real, values: Values, n: Real) -> SufficientStatistics:
        return SufficientStatistics(n, n * values["mu"], statistic)

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values(values["mu"] + special.ndtri(uniforms[:, 0]) / np.sqrt(values["truth"]))

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        spread = np.sqrt(1 / np.nan_to_num(self.compute_mle(values, stats), nan=1))
        span = compute_location_range(values["mu"], stats, spread)
        return super().compute_slider_ranges(values, stats) | {
            "mu": span,
            "mean": span,
            "sd": compute_decade_range(spread),
        }
