"""Normal data with an unknown mean, and with an unknown mean and precision."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.parameters import Number, define_positive
from explorer.stats.conjugate.base import (
    SAMPLE_SIZE,
    SHAPE,
    ConjugateModel,
    Example,
    ModelText,
    Prediction,
    ScalarCode,
    ScalarModel,
    compute_decade_range,
    mask_undefined,
    parse_example_values,
)
from explorer.stats.conjugate.normal_gamma import InverseRootGamma, NormalGamma
from explorer.stats.distributions.continuous import Distribution, Normal, StudentT
from explorer.stats.observations import DataKind, Observations, SufficientStatistics

# A weak prior's standard deviation, in standard deviations of the data.
WEAK_PRIOR_WIDTH = 10
_MIDGES = parse_example_values("1.64 1.7 1.72 1.74 1.82 1.82 1.82 1.9 2.08").shuffle_rows()


def pool_samples(samples: Sequence[SufficientStatistics]) -> tuple[float, float]:
    """Return the overall mean, rounded to 1e-4 standard deviations, and the pooled within-group standard deviation.

    For data without variation, the magnitude of the mean stands in for the standard deviation.
    """
    n = sum(stats.n for stats in samples)
    mean = float(sum(stats.total for stats in samples) / n)
    sd = math.sqrt(sum(stats.scatter for stats in samples) / max(n - len(samples), 1))
    if sd <= 1e-14 * abs(mean):
        sd = max(abs(float(stats.mean)) for stats in samples) or 1.0
    return round(mean, 4 - math.floor(math.log10(sd))), sd


def compute_location_range(anchor: float, stats: SufficientStatistics, spread: float) -> Span:
    """Return a slider range that covers both `anchor` and the sample mean."""
    mean = stats.mean if stats.n else anchor
    return min(anchor, mean) - 3 * spread, max(anchor, mean) + 3 * spread


class NormalData:
    """Real observations, summarised by their number, mean and n − 1 standard deviation."""

    kind: ClassVar[DataKind] = DataKind.REAL
    summary_params: ClassVar[tuple[Number, ...]] = (
        Number("mean", 1),
        replace(define_positive("sd", 1), strict=False),
        SAMPLE_SIZE,
    )

    def from_summary(self, values: Values) -> SufficientStatistics:
        """Return the statistics for `mean`, `sd` and `n`."""
        n = values["n"]
        return SufficientStatistics(n, n * values["mean"], np.maximum(n - 1, 0) * np.square(values["sd"]))

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        """Return the values of `mean`, `sd` and `n`."""
        return {"mean": stats.mean, "sd": stats.sd, "n": stats.n}


class NormalMean(NormalData, ScalarModel):
    """The mean of normal data with a known standard deviation."""

    name = "normal-mean"
    reference_priors: ClassVar = {"flat": (0, np.inf), "jeffreys": (0, np.inf)}
    parameter_name = "mu"
    support = (-np.inf, np.inf)
    jeffreys = "1"
    max_closed_form_size = np.inf
    prior_params = (Number("mu0", 0), define_positive("sd0", 10))
    known_params = (define_positive("sigma", 1),)
    truth_params = (Number("truth", 1),)
    text = ModelText(
        "mu ~ Normal({mu0}, {sd0})",
        "y ~ Normal(mu, {sigma})",
        "y_bar = {mean}\ny_bar ~ Normal(mu, {sigma} / sqrt({n}))",
        ("mu",),
    )
    examples = (
        Example(
            "sleep", {"mu0": 0, "sd0": 0.8, "sigma": 1.2}, parse_example_values("1.2 2.4 1.3 1.3 0 1 1.8 0.8 4.6 1.4")
        ),
        Example("midges", {"mu0": 1.9, "sd0": 0.1, "sigma": 0.13}, _MIDGES),
    )
    code = ScalarCode(
        "stats.norm(mu0, sd0)",
        "stats.norm((mu0 / sd0**2 + total / sigma**2) / (1 / sd0**2 + n / sigma**2), "
        "(1 / sd0**2 + n / sigma**2) ** -0.5)",
        "-n * (mean - theta) ** 2 / (2 * sigma**2)",
        "mean",
    )

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        mean, sd = pool_samples(samples)
        mu0, sigma = values.get("mu0", mean), values.get("sigma", sd)
        scale = max(sd, sigma, *(abs(stats.mean - mu0) for stats in samples))
        return {"mu0": mu0, "sd0": WEAK_PRIOR_WIDTH * scale, "sigma": sigma}

    def get_prior(self, values: Values, stats: SufficientStatistics) -> Normal:
        return Normal(values["mu0"], values["sd0"])

    def _compute_precisions(self, values: Values, stats: SufficientStatistics) -> tuple[Real, Real]:
        return 1 / np.square(values["sd0"]), stats.n / np.square(values["sigma"])

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Normal:
        prior_precision, data_precision = self._compute_precisions(values, stats)
        precision = prior_precision + data_precision
        return Normal(
            prior_precision / precision * values["mu0"] + data_precision / precision * stats.mean, precision**-0.5
        )

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> Normal:
        return Normal(self.compute_mle(values, stats), values["sigma"] / np.sqrt(stats.n))

    def log_likelihood(self, theta: Real, values: Values, stats: SufficientStatistics) -> Real:
        variance = np.square(values["sigma"])
        squares = stats.scatter + stats.n * np.square(stats.mean - theta)
        return -(stats.n * np.log(2 * np.pi * variance) + squares / variance) / 2

    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        return Normal(future * theta, mask_undefined(~np.isnan(theta), np.sqrt(future) * values["sigma"]))

    def compute_predictive(self, distribution: Any, values: Values, future: Real) -> Distribution:
        return Normal(
            future * distribution.mean, np.sqrt(future * values["sigma"] ** 2 + future**2 * distribution.variance)
        )

    def fit_prior_to_interval(self, low: Real, high: Real, tail: Real) -> dict[str, Real]:
        return {"mu0": (low + high) / 2, "sd0": (low - high) / (2 * special.ndtri(tail))}

    def compute_mle(self, values: Values, stats: SufficientStatistics) -> Real:
        return mask_undefined(stats.n > 0, stats.mean)

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        prior_precision, data_precision = self._compute_precisions(values, stats)
        discrepancy = np.square(stats.mean - values["mu0"]) * prior_precision * self.compute_data_weight(values, stats)
        return (
            self.log_likelihood(stats.mean, values, stats)
            - (np.log1p(data_precision / prior_precision) + discrepancy) / 2
        )

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        prior_precision, data_precision = self._compute_precisions(values, stats)
        return data_precision / (prior_precision + data_precision)

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values(values["truth"] + values["sigma"] * special.ndtri(uniforms[:, 0]))

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        prior_precision, data_precision = self._compute_precisions(values, stats)
        posterior = self.compute_posterior(values, stats)
        precisions = {"tau0": prior_precision, "tau_data": data_precision, "tau1": prior_precision + data_precision}
        return precisions | {"n": stats.n, "mean": stats.mean, "mu1": posterior.centre, "sd1": posterior.scale}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        location = compute_location_range(values["mu0"], stats, values["sigma"])
        scale = compute_decade_range(max(values["sigma"], stats.sd))
        return dict.fromkeys(("mu0", "mean", "truth"), location) | dict.fromkeys(("sd0", "sigma", "sd"), scale)


class NormalGammaModel(NormalData, ConjugateModel[NormalGamma]):
    """The mean and the precision of normal data."""

    name = "normal-gamma"
    prior_params = (
        Number("mu0", 0),
        define_positive("kappa0", 0.01, (0.01, 10)),
        SHAPE.with_default(1),
        define_positive("rate", 1, label="gamma_rate"),
    )
    truth_params = (Number("truth", 1, label="truth_mu"), define_positive("truth_tau", 1))
    text = ModelText(
        "tau ~ Gamma({shape}, {rate})\nsigma = 1 / sqrt(tau)\nmu ~ Normal({mu0}, sigma / sqrt({kappa0}))",
        "y ~ Normal(mu, sigma)",
        "y_bar = {mean}\ny_bar ~ Normal(mu, sigma / sqrt({n}))\n"
        "squares = {scatter}\nsquares ~ Gamma(({n} - 1) / 2, tau / 2)",
        ("mu", "tau"),
    )
    examples = (Example("midges", {"mu0": 1.9, "kappa0": 1, "shape": 2, "rate": 0.05}, _MIDGES),)
    posterior_code = """kappa1, shape1 = kappa0 + n, shape + n / 2
rate1 = rate + (scatter + kappa0 * n * (mean - mu0) ** 2 / kappa1) / 2
posterior = {
    "mu": stats.t(2 * shape1, (kappa0 * mu0 + n * mean) / kappa1, (rate1 / shape1 / kappa1) ** 0.5),
    "tau": stats.gamma(shape1, scale=1 / rate1),
}
"""

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        mean, sd = pool_samples(samples)
        mu0, shape = values.get("mu0", mean), values.get("shape", 1.0)
        scale = max(sd, *(abs(stats.mean - mu0) for stats in samples))
        return {"mu0": mu0, "kappa0": (sd / (WEAK_PRIOR_WIDTH * scale)) ** 2, "shape": shape, "rate": shape * sd**2}

    def get_prior(self, values: Values, stats: SufficientStatistics) -> NormalGamma:
        return NormalGamma(values["mu0"], values["kappa0"], values["shape"], values["rate"])

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> NormalGamma:
        kappa, weight = values["kappa0"] + stats.n, self.compute_data_weight(values, stats)
        discrepancy = values["kappa0"] * weight * np.square(stats.mean - values["mu0"])
        centre = values["kappa0"] / kappa * values["mu0"] + weight * stats.mean
        return NormalGamma(
            centre, kappa, values["shape"] + stats.n / 2, values["rate"] + (stats.scatter + discrepancy) / 2
        )

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> NormalGamma:
        rate = mask_undefined(stats.scatter > 0, stats.scatter / 2)
        return NormalGamma(stats.mean, stats.n, (stats.n + 1) / 2, rate)

    def get_marginals(self, joint: NormalGamma) -> dict[str, Distribution]:
        return {"mu": joint.mu, "tau": joint.tau}

    def get_derived_marginals(self, joint: NormalGamma) -> dict[str, Distribution]:
        return {"sigma": InverseRootGamma(joint.tau)}

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        change = self.compute_posterior(values, stats).log_normalizer - self.get_prior(values, stats).log_normalizer
        return change - stats.n / 2 * np.log(2 * np.pi)

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        return stats.n / (stats.n + values["kappa0"])

    def compute_predictions(self, values: Values, stats: SufficientStatistics) -> dict[str, Prediction]:
        posterior, future = self.compute_posterior(values, stats), values["future"]
        scale = np.sqrt((future + future**2 / posterior.kappa) / posterior.tau.mean)
        n = mask_undefined(stats.scatter > 0, stats.n)
        plug_in = Normal(future * stats.total / n, np.sqrt(future * stats.scatter / n))
        return {"": Prediction(StudentT(2 * posterior.shape, future * posterior.centre, scale), plug_in)}

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        return Observations.from_values(values["truth"] + special.ndtri(uniforms[:, 0]) / np.sqrt(values["truth_tau"]))

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        posterior = self.compute_posterior(values, stats)
        updated = {
            "mu1": posterior.centre,
            "kappa1": posterior.kappa,
            "shape1": posterior.shape,
            "rate1": posterior.rate,
        }
        return updated | {"n": stats.n, "mean": stats.mean, "scatter": stats.scatter}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        spread = stats.sd or np.sqrt(values["rate"] / values["shape"])
        scales = {"rate": spread**2, "sd": spread, "truth_tau": spread**-2}
        locations = dict.fromkeys(("mu0", "mean", "truth"), compute_location_range(values["mu0"], stats, spread))
        return locations | {name: compute_decade_range(scale) for name, scale in scales.items()}
