"""How estimators and credible intervals behave over repeated samples: bias, variance, risk and coverage."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.errors import InputError
from explorer.stats.distributions.continuous import Distribution, Posterior
from explorer.stats.estimators import ESTIMATOR_NAMES, Estimators
from explorer.stats.interpolation import Interpolant, Knot, StatisticAxis, interpolate_adaptively
from explorer.stats.observations import SufficientStatistics
from explorer.stats.quadrature import LogValues, to_log_values
from explorer.stats.sample_space import SampleSpace, StatisticFunction, compute_log_density, locate_mass
from explorer.stats.summaries import compute_equal_tailed_interval

# The estimates that need a posterior, and the ends of the credible interval.
RULE_NAMES = ("map", "bayes", "low", "high")
_INITIAL_KNOT_COUNT = 9
# Beyond this count, rounding in the log evidence would distort the tail of the predictive distribution.
_MAX_COUNT = 1e9

# Returns the estimate or the interval's end with a name, at values of the sufficient statistic.
type Rules = Callable[[str, Array], Array]
# Called after each costly step. It may raise to cancel the work.
type StepCallback = Callable[[], None]


@dataclass(frozen=True)
class Performance:
    """An estimator's bias, variance and risk at one true value."""

    bias: float
    variance: float
    risk: float


@dataclass(frozen=True)
class Experiment:
    """Samples of size `n`, analysed with `estimators`. `settings` are the values of the prior, the loss and `level`."""

    estimators: Estimators
    settings: tuple[tuple[str, float], ...]
    n: float

    @cached_property
    def values(self) -> dict[str, float]:
        """The `settings` by link key."""
        return dict(self.settings)

    def get_sampling_distribution(self, theta: Real) -> Distribution:
        """Return the distribution of the sufficient statistic given `theta`."""
        return self.estimators.prior.model.get_sampling_distribution(theta, self.values, self.n)

    def build_statistics(self, statistic: Real) -> SufficientStatistics:
        """Return a sample with this value of the sufficient statistic."""
        return self.estimators.prior.model.build_statistics(statistic, self.values, self.n)

    def apply_rule(self, values: Values, name: str, statistics: Real) -> Real:
        """Return an estimate or an end of the interval. Only the MLE and closed forms accept arrays."""
        stats = self.build_statistics(statistics)
        if name == "mle":
            return self.estimators.compute_mle(values, stats)
        posterior = self.estimators.compute_posterior(values, stats)
        if name in ESTIMATOR_NAMES:
            return self.estimators.compute_estimate(name, values, stats, posterior)
        tail = (1 - values["level"]) / 2
        return posterior.ppf(tail) if name == "low" else posterior.isf(tail)

    def compute_log_predictive(self, statistics: Real) -> Real:
        """Return the log prior predictive density of the statistic."""
        prior, stats = self.estimators.prior, self.build_statistics(statistics)
        # The ratio of the statistic's density to the likelihood is free of θ, and is most accurate at the MLE.
        mle = prior.model.compute_mle(self.values, stats)
        log_ratio = compute_log_density(self.get_sampling_distribution(mle), statistics)
        log_ratio -= prior.model.log_likelihood(mle, self.values, stats)
        return prior.compute_log_evidence(self.values, stats) + log_ratio

    def build_axis(self, points: Array) -> StatisticAxis:
        """Return an axis for the statistic that resolves `points`."""
        distribution = self.get_sampling_distribution(np.inf if self.estimators.prior.model.support[1] > 1 else 0.5)
        lower, centre, upper = np.quantile(points[np.isfinite(points)], [0.25, 0.5, 0.75])
        low, high = distribution.support
        return StatisticAxis((float(low), float(high)), distribution.is_discrete, centre, (upper - lower) or 1.0)


@lru_cache(maxsize=4096)
def _analyze_sample(experiment: Experiment, statistic: float) -> dict[str, float]:
    """Return the rules, the posterior's width and the expected losses of one sample, or NaN without a posterior."""
    estimators, values, stats = experiment.estimators, experiment.values, experiment.build_statistics(statistic)
    try:
        posterior = estimators.compute_posterior(values, stats)
    except InputError as error:
        names = (*RULE_NAMES, "width", *(f"loss_{name}" for name in ESTIMATOR_NAMES))
        return dict.fromkeys(names, np.nan) | {"log_predictive": -np.inf if error.code == "density_zero" else np.nan}
    estimates = {name: float(x) for name, x in estimators.compute_estimates(values, stats, posterior).items()}
    losses = estimators.loss.compute_expectation(np.array(list(estimates.values())), posterior, values)
    low, high = compute_equal_tailed_interval(posterior, values["level"])
    return {
        **estimates,
        **{f"loss_{name}": float(loss) for name, loss in zip(estimates, losses, strict=True)},
        "low": float(low),
        "high": float(high),
        "width": float(np.ptp(posterior.quantiles.to_values([-1, 1]))) / 2,
        "log_predictive": float(experiment.compute_log_predictive(np.float64(statistic))),
    }


def tabulate_rules(experiment: Experiment, statistics: Array, on_step: StepCallback) -> dict[str, Array]:
    """Return each rule at `statistics`, interpolated between a fixed number of knots. It serves only to draw them."""
    axis = experiment.build_axis(statistics)
    knots, rows = axis.list_knots(statistics, 2 * _INITIAL_KNOT_COUNT - 1), []
    for knot in knots.tolist():
        rows.append([_analyze_sample(experiment, knot)[name] for name in RULE_NAMES])
        on_step()
    interpolant = Interpolant(axis, knots, np.array(rows), axis.support[0] == 0)
    return {name: interpolant.evaluate(column, statistics) for column, name in enumerate(RULE_NAMES)}


def _average_within(space: SampleSpace, function: StatisticFunction, span: Span | None) -> float:
    """Return an average, checking that little of it comes from extrapolation outside `span`."""
    if span is None:
        return space.compute_average(function)

    def compute_magnitude(is_inside: bool, statistics: Array) -> LogValues:
        is_selected = ((statistics >= span[0]) & (statistics <= span[1])) == is_inside
        return LogValues(np.where(is_selected, to_log_values(function(statistics)).log_magnitude, -np.inf), 1.0)

    average = space.compute_average(function, span)
    inside, outside = (space.compute_average(partial(compute_magnitude, flag), span) for flag in (True, False))
    if outside > 100 * inside > 0:
        return float(np.copysign(np.inf, average))
    return np.nan if outside > 0.03 * inside and np.isfinite(average) else average


def _interpolate_rules(
    experiment: Experiment, distribution: Distribution, on_step: StepCallback
) -> tuple[Rules, Span | None]:
    """Return rules that are accurate wherever `distribution` has mass, and the span of their knots."""
    points = locate_mass(distribution)
    axis = experiment.build_axis(points)
    statistics = axis.list_knots(points, _INITIAL_KNOT_COUNT)
    if axis.is_discrete:
        statistics = np.append(statistics, [end for end in axis.support if np.isfinite(end)])
    elif axis.support[0] == 0:
        # An estimate may grow without bound as the statistic goes to zero, and so make the risk infinite.
        statistics = np.append(statistics, statistics[0] * np.array([1e-2, 1e-4]))

    def compute_knot(statistic: float) -> Knot:
        analysis = _analyze_sample(experiment, statistic)
        on_step()
        quantities = np.array([analysis[name] for name in RULE_NAMES])
        return Knot(quantities, np.full(len(quantities), analysis["width"]), float(distribution.logpdf(statistic)))

    interpolant = interpolate_adaptively(compute_knot, axis, statistics, axis.support[0] == 0)

    def apply_rule(name: str, statistics: Array) -> Array:
        if name == "mle":
            return experiment.apply_rule(experiment.values, name, statistics)
        if interpolant is None:
            return np.full(np.shape(statistics), np.nan)
        # Every sampling distribution has a light upper tail, where an extrapolated power could only do harm.
        bounded = np.minimum(statistics, interpolant.statistics[-1])
        return interpolant.evaluate(RULE_NAMES.index(name), bounded)

    is_extrapolated = interpolant is not None and not axis.is_discrete and axis.support[0] == 0
    return apply_rule, (interpolant.statistics[0], np.inf) if interpolant and is_extrapolated else None


def _memoize_rules(rules: Rules) -> Rules:
    """Return `rules` with a memory of their results, since several averages visit the same statistics."""
    results: dict[tuple[str, tuple[int, ...], bytes], Array] = {}

    def apply_rule(name: str, statistics: Array) -> Array:
        key = name, statistics.shape, statistics.tobytes()
        if key not in results:
            results[key] = np.broadcast_to(rules(name, statistics), statistics.shape)
        return results[key]

    return apply_rule


def compute_performance(
    experiment: Experiment, theta: float, on_step: StepCallback
) -> tuple[dict[str, Performance], float]:
    """Return each estimator's performance when the parameter is `theta`, and the coverage of the credible interval.

    A quantity that diverges is infinite. One that is undefined or that did not converge is NaN.
    """
    estimators, values = experiment.estimators, experiment.values
    distribution = experiment.get_sampling_distribution(np.float64(theta))
    low, high = distribution.support
    space = SampleSpace(
        partial(compute_log_density, distribution), (low, high), distribution.is_discrete, locate_mass(distribution)
    )
    if estimators.is_closed_form:
        rules, span = _memoize_rules(partial(experiment.apply_rule, values)), None
    else:
        rules, span = _interpolate_rules(experiment, distribution, on_step)
    truth = float(estimators.compute_quantity(np.float64(theta)))

    def evaluate_estimator(name: str) -> Performance:
        average = partial(_average_within, space, span=None if name == "mle" else span)
        bias = average(lambda statistics: rules(name, statistics) - truth)
        variance = abs(bias)
        if np.isfinite(bias):
            variance = average(lambda statistics: np.square(rules(name, statistics) - truth - bias))
        risk = average(lambda statistics: estimators.loss.evaluate_log(rules(name, statistics), truth, values))
        return Performance(bias, variance, risk)

    def indicate_coverage(statistics: Array) -> Array:
        low, high = rules("low", statistics), rules("high", statistics)
        return np.select([np.isnan(low + high), (low <= truth) & (truth <= high)], [np.nan, 1.0], 0.0)

    # At a low level, only a narrow range of statistics gives an interval that covers the truth.
    points = np.sort(space.breakpoints)
    grid = np.interp(np.arange(0, len(points) - 1, 1 / 8), np.arange(len(points)), points)
    coverage = float(np.minimum(space.compute_average(indicate_coverage, grid), 1))
    return {name: evaluate_estimator(name) for name in ESTIMATOR_NAMES}, coverage


def _interpolate_bayes_risks(
    experiment: Experiment, axis: StatisticAxis, points: Array, on_step: StepCallback
) -> dict[str, float]:
    """Return the Bayes risks, interpolating the predictive density and the expected losses between knots."""
    points = np.minimum(points, max(_MAX_COUNT, 100 * np.median(points))) if axis.is_discrete else points
    points = points[(points > 1e-100) & (points < 1e100)] if axis.support[0] == 0 and not axis.is_discrete else points
    statistics = axis.list_knots(points, 2 * _INITIAL_KNOT_COUNT - 1)
    if axis.is_discrete:
        statistics = np.append(statistics, [end for end in axis.support if np.isfinite(end)])
    elif axis.support[0] == 0:
        statistics = np.append(statistics, statistics[0] * np.array([1e-2, 1e-4]))

    def compute_quantities(statistic: float) -> Array:
        """Return the predictive density and the expected losses."""
        analysis = _analyze_sample(experiment, statistic)
        on_step()
        # A density below the range of floats would stop the interpolation from being logarithmic.
        density = np.exp(np.maximum(analysis["log_predictive"], -700))
        return np.array([density, *(analysis[f"loss_{name}"] for name in ESTIMATOR_NAMES)])

    # Outer knots without a posterior are dropped. The tail is then extrapolated, and checked for divergence.
    statistics = np.unique(statistics)
    quantities = np.array([compute_quantities(statistic) for statistic in statistics.tolist()])
    if len(known := np.flatnonzero(~np.isnan(quantities[:, 0]))) < 2:
        return dict.fromkeys(ESTIMATOR_NAMES, np.nan)
    statistics, quantities = statistics[known[0] : known[-1] + 1], quantities[known[0] : known[-1] + 1]
    masses = np.nan_to_num(quantities[:, 0] * np.gradient(statistics))
    typical_losses = masses @ np.nan_to_num(np.abs(quantities[:, 1:]), posinf=0) / masses.sum()

    def compute_knot(statistic: float) -> Knot:
        quantities = compute_quantities(statistic)
        importance = np.nan_to_num(np.abs(quantities[1:]) / typical_losses, posinf=0).max(initial=1)
        return Knot(quantities, np.abs(quantities), float(np.log(quantities[0] * importance)))

    interpolant = interpolate_adaptively(compute_knot, axis, statistics, is_positive=True)
    if interpolant is None:
        return dict.fromkeys(ESTIMATOR_NAMES, np.nan)
    span = interpolant.statistics[0], interpolant.statistics[-1]

    def compute_log_predictive(statistics: Array) -> Array:
        log_densities = np.log(interpolant.evaluate(0, statistics))
        is_zero = interpolant.evaluate(0, np.clip(statistics, *span)) < np.exp(-690)
        return np.where(is_zero, -np.inf, log_densities)

    space = SampleSpace(compute_log_predictive, axis.support, axis.is_discrete, interpolant.statistics)
    total = _average_within(space, np.ones_like, span)
    if not abs(total - 1) < 2e-3:
        return dict.fromkeys(ESTIMATOR_NAMES, np.nan)
    return {
        name: _average_within(space, partial(interpolant.evaluate, column), span) / total
        for column, name in enumerate(ESTIMATOR_NAMES, 1)
    }


def compute_bayes_risks(experiment: Experiment, prior: Posterior, on_step: StepCallback) -> dict[str, float]:
    """Return each estimator's risk averaged over `prior`, the distribution of the experiment's prior.

    It is computed as the posterior expected loss averaged over the prior predictive distribution, which is smooth in
    the statistic even if the loss has jumps.
    """
    estimators, values = experiment.estimators, experiment.values
    theta = prior.breakpoints
    if not estimators.is_closed_form:
        # Further out in a heavy tail, a posterior is too narrow for floats to resolve.
        lower, median, upper = prior.ppf(np.array([0.1, 0.5, 0.9]))
        radius = 1e6 * (upper - lower)
        theta = np.clip(theta, median - radius, median + radius) if prior.support[0] < 0 else theta
    points = locate_mass(experiment.get_sampling_distribution(theta[:, None]))
    points = np.sort(points, axis=-1)[:, [1, points.shape[1] // 2, -2]].ravel()
    axis = experiment.build_axis(points)
    if not estimators.is_closed_form:
        return _interpolate_bayes_risks(experiment, axis, points, on_step)
    space = SampleSpace(experiment.compute_log_predictive, axis.support, axis.is_discrete, points)

    def compute_log_loss(name: str, statistics: Array) -> LogValues:
        stats = experiment.build_statistics(statistics)
        posterior = estimators.compute_posterior(values, stats)
        estimate = estimators.compute_estimate(name, values, stats, posterior)
        return estimators.loss.compute_log_expectation(estimate, posterior, values)

    if not abs(space.compute_average(np.ones_like) - 1) < 1e-4:
        return dict.fromkeys(ESTIMATOR_NAMES, np.nan)
    return {name: space.compute_average(partial(compute_log_loss, name)) for name in ESTIMATOR_NAMES}
