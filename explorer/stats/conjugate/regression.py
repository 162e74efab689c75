"""Linear regression on one predictor, with a Normal–Gamma prior on the coefficients and the noise precision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.parameters import Number, define_positive
from explorer.stats.conjugate.base import (
    ConjugateModel,
    Example,
    ModelText,
    Prediction,
    compute_decade_range,
    mask_undefined,
    parse_example_values,
)
from explorer.stats.conjugate.normal import WEAK_PRIOR_WIDTH, NormalGammaModel, compute_location_range, pool_samples
from explorer.stats.conjugate.normal_gamma import InverseRootGamma
from explorer.stats.distributions.continuous import Distribution, Gamma, Normal, StudentT
from explorer.stats.observations import DataKind, Observations, PredictorSums, SufficientStatistics

_NO_PREDICTOR = PredictorSums(0.0, 0.0, 0.0, 0.0)
# The floor of the default noise variance, as a fraction of the variance of y, for points that lie exactly on a line.
_MIN_NOISE_FRACTION = 1e-8


@dataclass(frozen=True)
class LineDistribution:
    """Given τ, the intercept at x = `centre` and the slope are normal with precision τ·[[p, q], [q, r]]."""

    centre: float
    intercept: Real
    slope: Real
    p: Real
    q: Real
    r: Real
    tau: Gamma

    @property
    def determinant(self) -> Real:
        """The determinant of [[p, q], [q, r]]."""
        return self.p * self.r - np.square(self.q)

    @property
    def log_normalizer(self) -> Real:
        """The log of the integral of the kernel, up to a constant."""
        return self.tau.log_normalizer - np.log(self.determinant) / 2

    def _integrate_precision(self, mean: Real, relative_variance: Real) -> StudentT:
        return StudentT(2 * self.tau.shape, mean, np.sqrt(relative_variance / self.tau.mean))

    @property
    def slope_marginal(self) -> StudentT:
        """The marginal distribution of the slope."""
        return self._integrate_precision(self.slope, self.p / self.determinant)

    def predict_mean(self, x: Real, observation_count: Real = np.inf) -> StudentT:
        """Return the distribution of the mean of new observations at `x`. For infinitely many it is E[y | x]."""
        offset = x - self.centre
        relative_variance = (self.r - 2 * self.q * offset + self.p * np.square(offset)) / self.determinant
        return self._integrate_precision(
            self.intercept + self.slope * offset, relative_variance + 1 / observation_count
        )

    def draw_lines(self, uniforms: Array) -> tuple[Real, Real]:
        """Return intercepts and slopes, by inversion from three rows of `uniforms`."""
        sigma = self.tau.ppf(uniforms[0]) ** -0.5
        slope_errors = sigma * np.sqrt(self.p / self.determinant) * special.ndtri(uniforms[1])
        intercept_errors = sigma * special.ndtri(uniforms[2]) / np.sqrt(self.p) - slope_errors * self.q / self.p
        return self.intercept + intercept_errors, self.slope + slope_errors


def _update_prior(
    mu0: Real, kappa0: Real, kappa1: Real, shape: Real, rate: Real, stats: SufficientStatistics
) -> LineDistribution:
    x = stats.predictor or _NO_PREDICTOR
    # y is measured from its mean, so that a large offset causes no cancellation.
    prior_intercept = mu0 - stats.mean
    p, q, r = kappa0 + stats.n, x.total, kappa1 + x.squares
    prior_term, determinant = kappa0 * prior_intercept, p * r - q * q
    intercept = np.divide(r * prior_term - q * x.products, determinant)
    slope = np.divide(p * x.products - q * prior_term, determinant)
    # By the first normal equation the bracket is kappa0·(prior_intercept − intercept), which would cancel.
    residual_squares = stats.scatter + prior_intercept * (stats.n * intercept + q * slope) - slope * x.products
    tau = Gamma(shape + stats.n / 2, rate + np.maximum(residual_squares, 0) / 2)
    return LineDistribution(x.centre, stats.mean + intercept, slope, p, q, r, tau)


class Regression(ConjugateModel[LineDistribution]):
    """y ~ Normal(intercept + slope·(x − mean of x), 1/τ)."""

    name = "regression"
    kind = DataKind.PAIR
    prior_params = (
        replace(NormalGammaModel.prior_params[0], label="intercept_mu0"),
        NormalGammaModel.prior_params[1],
        define_positive("kappa1", 0.01, (0.01, 10)),
        *NormalGammaModel.prior_params[2:],
    )
    truth_params = (Number("truth", 0.5, slider=(-3, 3), label="true_slope"), define_positive("truth_tau", 1))
    prediction_params = (Number("new_x", np.nan),)
    text = ModelText(
        "tau ~ Gamma({shape}, {rate})\nsigma = 1 / sqrt(tau)\n"
        "intercept ~ Normal({mu0}, sigma / sqrt({kappa0}))\nslope ~ Normal(0, sigma / sqrt({kappa1}))",
        "y ~ Normal(intercept + slope * (x - {centre}), sigma)",
        "",
        ("slope", "intercept", "tau"),
    )
    examples = (
        Example(
            "anscombe",
            {"mu0": 7, "kappa0": 0.5, "kappa1": 10, "shape": 2, "rate": 3},
            replace(
                parse_example_values("8.04 6.95 7.58 8.81 8.33 9.96 7.24 4.26 10.84 4.82 5.68"),
                x=np.array([10.0, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]),
            ),
        ),
    )
    posterior_code = """precision = np.array([[kappa0 + n, sum_u], [sum_u, kappa1 + sum_uu]])
weighted_mean = np.array([kappa0 * (mu0 - mean), sum_uy])
coefficients = np.linalg.solve(precision, weighted_mean)
shape1 = shape + n / 2
prior_term = (mu0 - mean) * (n * coefficients[0] + sum_u * coefficients[1])
rate1 = rate + max(scatter + prior_term - coefficients[1] * sum_uy, 0) / 2
covariance = np.linalg.inv(precision) * rate1 / shape1
at_zero = np.array([1, -centre])
posterior = {
    "slope": stats.t(2 * shape1, coefficients[1], covariance[1, 1] ** 0.5),
    "intercept": stats.t(2 * shape1, mean + coefficients[0], covariance[0, 0] ** 0.5),
    "tau": stats.gamma(shape1, scale=1 / rate1),
    "intercept_at_zero": stats.t(2 * shape1, mean + at_zero @ coefficients, (at_zero @ covariance @ at_zero) ** 0.5),
}
"""

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        (stats,), (mean, sd) = samples, pool_samples(samples)
        x, noise_variance = stats.predictor or _NO_PREDICTOR, sd**2
        has_x_variation = x.squares > 1e-28 * stats.n * x.centre**2
        if has_x_variation and stats.n > 2:
            residual_variance = (stats.scatter - x.products**2 / x.squares) / (stats.n - 2)
            noise_variance = max(residual_variance, _MIN_NOISE_FRACTION * sd**2)
        x_variance = x.squares / max(stats.n - 1, 1) if has_x_variation else x.centre**2 or 1.0
        mu0, shape = values.get("mu0", mean), values.get("shape", 1.0)
        # The coefficients' prior variances are multiples of the noise variance, which the kappas cancel.
        return {
            "mu0": mu0,
            "kappa0": noise_variance / (WEAK_PRIOR_WIDTH * max(sd, abs(mean - mu0))) ** 2,
            "kappa1": noise_variance * x_variance / (WEAK_PRIOR_WIDTH * sd) ** 2,
            "shape": shape,
            "rate": shape * noise_variance,
        }

    def get_prior(self, values: Values, stats: SufficientStatistics) -> LineDistribution:
        centre, tau = (stats.predictor or _NO_PREDICTOR).centre, Gamma(values["shape"], values["rate"])
        return LineDistribution(centre, values["mu0"], 0.0, values["kappa0"], 0.0, values["kappa1"], tau)

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> LineDistribution:
        return _update_prior(values["mu0"], values["kappa0"], values["kappa1"], values["shape"], values["rate"], stats)

    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> LineDistribution:
        x = stats.predictor or _NO_PREDICTOR
        has_x_variation = stats.n * x.squares > np.square(x.total) * (1 + 1e-9)
        return _update_prior(mask_undefined(has_x_variation, 0.0), 0.0, 0.0, 0.0, 0.0, stats)

    def get_marginals(self, joint: LineDistribution) -> dict[str, Distribution]:
        return {"slope": joint.slope_marginal, "intercept": joint.predict_mean(joint.centre), "tau": joint.tau}

    def get_derived_marginals(self, joint: LineDistribution) -> dict[str, Distribution]:
        return {"intercept_at_zero": joint.predict_mean(0.0), "sigma": InverseRootGamma(joint.tau)}

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        log_ratio = self.compute_posterior(values, stats).log_normalizer - self.get_prior(values, stats).log_normalizer
        return log_ratio - stats.n / 2 * np.log(2 * np.pi)

    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        return 1 - values["kappa1"] / self.compute_posterior(values, stats).r

    def compute_predictions(self, values: Values, stats: SufficientStatistics) -> dict[str, Prediction]:
        posterior, fitted = self.compute_posterior(values, stats), self.compute_likelihood(values, stats)
        x, future = np.where(np.isnan(values["new_x"]), posterior.centre, values["new_x"]), values["future"]
        mean, has_residuals = posterior.predict_mean(x, future), fitted.tau.rate > 1e-12 * stats.scatter
        plug_in = Normal(
            mask_undefined(has_residuals, future * fitted.predict_mean(x).centre),
            mask_undefined(has_residuals, np.sqrt(future / fitted.tau.mean)),
        )
        return {"": Prediction(StudentT(mean.df, future * mean.centre, future * mean.scale), plug_in)}

    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        x = 10 * uniforms[:, 1]
        y = values["truth"] * (x - 5) + special.ndtri(uniforms[:, 0]) / np.sqrt(values["truth_tau"])
        return Observations(y, np.ones(len(y)), x=x)

    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        posterior = self.compute_posterior(values, stats)
        return {
            "centre": posterior.centre,
            "mu1": posterior.intercept,
            "slope1": posterior.slope,
            "intercept_at_zero": posterior.intercept - posterior.slope * posterior.centre,
            "shape1": posterior.tau.shape,
            "rate1": posterior.tau.rate,
        }

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        spread, max_kappa = stats.sd or 1.0, compute_decade_range((stats.predictor or _NO_PREDICTOR).squares)[1] / 10
        return {
            "mu0": compute_location_range(values["mu0"], stats, spread),
            "rate": compute_decade_range(spread**2),
            "kappa1": (max_kappa / 1000, max_kappa),
        }
