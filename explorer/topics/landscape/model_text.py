"""The posterior on show as a text for the Model page."""

import numpy as np

from explorer.core.number_text import serialize_number
from explorer.sampling.targets.logistic import Logistic
from explorer.sampling.targets.normal_gamma import MeanAndPrecision
from explorer.sampling.targets.two_rates import TwoRates
from explorer.topics.landscape.config import LandscapeConfig
from explorer.topics.shared.model_links import ExactDensities, format_data

# Longer data are written as sufficient statistics where there are any, and otherwise not at all.
_MAX_LISTED_VALUES = 1000
_DENSITY_POINT_COUNT = 100


def _fill_numbers(template: str, *values: float) -> str:
    return template.format(*map(serialize_number, values))


def _write_two_rates(target: TwoRates) -> list[str] | None:
    if not any(rate.period_count for rate in target.rates):
        return None
    lines = []
    for index, rate in enumerate(target.rates, 1):
        if rate.prior_rate:
            lines.append(_fill_numbers("rate{} ~ Exponential({})", index, rate.prior_rate))
        else:
            lines.append(_fill_numbers("rate{} ~ Uniform(0, {})", index, rate.upper))
        if rate.period_count:
            template = "total{0} = {1}\ntotal{0} ~ Poisson({2} * rate{0})"
            lines.append(_fill_numbers(template, index, rate.total, rate.period_count))
    return lines


def _write_normal_gamma(target: MeanAndPrecision, config: LandscapeConfig) -> list[str] | None:
    prior, observations = target.prior, config.spec.problem and config.spec.problem.observations
    lines = [
        _fill_numbers("tau ~ Gamma({}, {})", prior.shape, prior.rate),
        _fill_numbers("mu ~ Normal({}, 1 / sqrt({} * tau))", prior.centre, prior.kappa),
    ]
    if observations and (observations.weights == 1).all() and 0 < target.count <= _MAX_LISTED_VALUES:
        return [format_data("y", observations.values[: int(target.count)]), *lines, "y ~ Normal(mu, 1 / sqrt(tau))"]
    if not target.scatter > 0:
        return None
    template = (
        "y_mean = {0}\ny_mean ~ Normal(mu, 1 / sqrt({1} * tau))\n"
        "sum_of_squares = {2}\nsum_of_squares ~ Gamma({3}, tau / 2)"
    )
    return [*lines, _fill_numbers(template, target.sample_mean, target.count, target.scatter, (target.count - 1) / 2)]


def _write_logistic(target: Logistic) -> list[str] | None:
    data = target.data
    if not 0 < len(data.x) <= _MAX_LISTED_VALUES:
        return None
    if np.isfinite(target.prior_sd):
        priors = [_fill_numbers("Normal(0, {})", target.prior_sd)] * 2
    else:
        priors = [_fill_numbers("Uniform({}, {})", *bounds) for bounds in target.bounds]
    predictor = _fill_numbers("(x - {})", data.centre) if data.centre else "x"
    return [
        format_data("x", data.x),
        format_data("trials", data.trials),
        format_data("successes", data.successes),
        f"alpha ~ {priors[0]}",
        f"beta ~ {priors[1]}",
        f"successes ~ Binomial(trials, inv_logit(alpha + beta * {predictor}))",
    ]


def write_model(config: LandscapeConfig) -> tuple[str, ExactDensities] | None:
    """Return the model's text and its exact marginal densities, or None if it has no data or too many to list."""
    target = config.target
    if isinstance(target, TwoRates):
        names, lines = ("rate1", "rate2"), _write_two_rates(target)
    elif isinstance(target, MeanAndPrecision):
        names, lines = ("mu", "tau"), _write_normal_gamma(target, config)
    else:
        assert isinstance(target, Logistic)
        names, lines = ("alpha", "beta"), _write_logistic(target)
    if lines is None:
        return None
    points = [np.linspace(*span, _DENSITY_POINT_COUNT) for span in target.view]
    densities = {
        name: (points[axis], target.compute_marginal_density(axis, points[axis])) for axis, name in enumerate(names)
    }
    return "\n".join(lines), densities
