"""Reads the targets that are posteriors, with their priors and data."""

from collections.abc import Callable
from dataclasses import astuple, replace
from functools import cached_property, lru_cache

import numpy as np

from explorer.core.arrays import Values
from explorer.core.errors import InputError
from explorer.core.number_text import round_significant
from explorer.core.parameters import SEED, Choice, Number, define_positive
from explorer.core.query import Query
from explorer.data.cells import Column
from explorer.data.observations import read_pairs
from explorer.data.tables import Table
from explorer.data.typed import read_typed
from explorer.sampling.targets.logistic import BIOASSAY_SIZE, BinomialData, Logistic, build_bioassay
from explorer.sampling.targets.normal_gamma import MeanAndPrecision
from explorer.sampling.targets.two_rates import PoissonRate, TwoRates
from explorer.stats.conjugate.normal_gamma import NormalGamma
from explorer.stats.conjugate.registry import MODELS
from explorer.stats.observations import DataKind, Observations
from explorer.topics.shared.problem.config import (
    COLUMN,
    DATA,
    DATA2,
    PREDICTOR,
    SEEN,
    SIMULATE,
    SOURCE,
    SUCCESS,
    get_weights_column,
    read_problem,
    read_source,
)
from explorer.topics.shared.problem.samples import SimulatedSample
from explorer.topics.shared.tables.link_keys import build_missing_file_error
from explorer.topics.shared.targets.spec import TargetSpec

NORMAL_GAMMA, TWO_RATES, BIOASSAY, LOGISTIC = "normal-gamma", "two-rates", "bioassay", "logistic"

RATE_PRIOR = Choice("prior", ("uniform", "exponential"))
RATE_PRIOR_PARAMETERS = {
    "uniform": (define_positive("upper", 8, label="rate_upper").with_linear_slider(0.5, 12),),
    "exponential": (define_positive("mean1", 3), define_positive("mean2", 10)),
}
RATE_SOURCE = Choice(SOURCE.name, ("simulate", "typed"))
RATE_DATA = (DATA, DATA2)
RATE_SAMPLE_SIZE = replace(SIMULATE, default=6, high=2000)
TRUE_RATES = tuple(Number(name, rate, 0, 1e6, slider=(0, 10)) for name, rate in (("truth1", 3.5), ("truth2", 4.5)))

LOGISTIC_SOURCE = Choice(SOURCE.name, ("simulate", "file"))
LOGISTIC_SD = define_positive("sd0", 10, high=1e9, label="logistic_sd")
_TRUE_COEFFICIENTS = {"true_alpha": 0.5, "true_beta": 1.2}
# The prior standard deviation of a slope on a standardized predictor, as in rstanarm.
_STANDARDIZED_SLOPE_SD = 2.5


def _read_weak_prior(
    query: Query, parameters: tuple[Number, ...], minimums: list[float]
) -> tuple[dict[str, float], tuple[str, ...]]:
    """Return the values of `parameters`, and the keys of the absent ones whose defaults were raised to `minimums`.

    A default stays out of the address, so that it follows the user's data until they set it.
    """
    scaled = {
        parameter.name: min(round_significant(minimum, 2), parameter.high)
        for parameter, minimum in zip(parameters, minimums, strict=True)
        if minimum > parameter.default and not query.has(parameter.name)
    }
    values = {one.name: query.read(one) if query.has(one.name) else one.default for one in parameters}
    return values | scaled, tuple(scaled)


def read_normal_gamma(query: Query, table: Table | None) -> TargetSpec:
    """Read the shared problem of the Normal–Gamma model."""
    model = MODELS[NORMAL_GAMMA]
    problem = read_problem(query, table, model)

    def build(values: Values) -> MeanAndPrecision:
        stats = problem.compute_statistics(values)
        prior, posterior = (
            NormalGamma(*map(float, astuple(distribution)))
            for distribution in (model.get_prior(values, stats), model.compute_posterior(values, stats))
        )
        sample_mean = float(stats.mean) if stats.n else 0.0
        return MeanAndPrecision(prior, posterior, float(stats.n), sample_mean, float(stats.scatter))

    truth_keys = tuple(parameter.name for parameter in model.truth_params) if problem.source == "simulate" else ()
    parameters, count = problem.fit_sliders(model.prior_params), float(problem.compute_statistics().n)
    return TargetSpec(
        NORMAL_GAMMA, build, parameters, problem.values, count, truth_keys, problem.source, problem.scaled_keys, problem
    )


@lru_cache(maxsize=128)
def _simulate_counts(rate: float, size: float, seed: float) -> Observations:
    """The result is cached, because every frame of every other slider needs the same counts."""
    values = {"truth": rate, "exposure": 1, SIMULATE.name: size, SEED.name: seed}
    return SimulatedSample(MODELS["gamma-poisson"]).get_observations(values)


def simulate_rate_counts(values: Values) -> list[Observations]:
    """Return the simulated counts of each of the two rates."""
    return [
        _simulate_counts(values[rate.name], values[SIMULATE.name], 2 * values[SEED.name] + axis)
        for axis, rate in enumerate(TRUE_RATES)
    ]


def read_two_rates(query: Query, table: Table | None) -> TargetSpec:
    """Read two Poisson rates with uniform or exponential priors, and typed or simulated counts."""
    prior, typed_samples = query.read(RATE_PRIOR), None
    parameters = RATE_PRIOR_PARAMETERS[prior]
    is_typed = any(query.has(parameter.name) for parameter in RATE_DATA)
    source = query.read(RATE_SOURCE.with_default("typed" if is_typed else "simulate"))
    truth_keys: tuple[str, ...]
    if source == "typed":
        typed_samples = [read_typed(parameter.name, query.read(parameter), DataKind.COUNT) for parameter in RATE_DATA]
        means = [float(sample.values @ sample.weights) / max(sample.n, 1) for sample in typed_samples]
        minimums = [2 * max(means) + 6 * max(means) ** 0.5] if prior == "uniform" else means
        values, scaled_keys = _read_weak_prior(query, parameters, minimums)
        count, truth_keys = max(sample.n for sample in typed_samples), ()
    else:
        values, scaled_keys = query.read_all((*parameters, *TRUE_RATES, RATE_SAMPLE_SIZE, SEED)), ()
        count, truth_keys = values[SIMULATE.name], tuple(rate.name for rate in TRUE_RATES)

    def build(values: Values) -> TwoRates:
        rates = []
        for axis, sample in enumerate(typed_samples or simulate_rate_counts(values)):
            stats = sample.summarize_first(values.get(SEEN.name, np.inf))
            shape = (0, values["upper"]) if prior == "uniform" else (1 / values[parameters[axis].name], np.inf)
            rates.append(PoissonRate(float(stats.n), float(stats.total), *shape))
        return TwoRates((rates[0], rates[1]))

    return TargetSpec(TWO_RATES, build, parameters, values, count, truth_keys, source, scaled_keys)


def read_bioassay(query: Query, table: Table | None) -> TargetSpec:
    """Return the bioassay, which has no keys of its own."""
    return TargetSpec(
        BIOASSAY, lambda values: build_bioassay(values.get(SEEN.name, np.inf)), observation_count=BIOASSAY_SIZE
    )


class _BinaryOutcomes:
    """Outcomes of 0 or 1 with a predictor, in their order of arrival."""

    def __init__(self, observations: Observations) -> None:
        self._rows = observations.in_arrival_order
        assert self._rows.x is not None
        self.count = observations.n
        self._distinct_x, self._groups = np.unique(self._rows.x, return_inverse=True)
        self._earlier_counts = np.cumsum(self._rows.weights) - self._rows.weights
        deviations = self._rows.x - observations.centre
        self.predictor_sd = float(np.average(deviations**2, weights=self._rows.weights) ** 0.5)

    def __getstate__(self) -> dict[str, object]:
        """Omit `group_first`, which cannot be pickled. An export sends this object to a worker with its table."""
        return {name: value for name, value in vars(self).items() if name != "group_first"}

    @cached_property
    def group_first(self) -> Callable[[float], BinomialData]:
        """`_group_first`, with its latest results cached."""
        return lru_cache(maxsize=2)(self._group_first)

    def _group_first(self, count: float) -> BinomialData:
        """Return the first `count` outcomes, grouped by the predictor."""
        rows, length = self._rows, np.searchsorted(self._earlier_counts, count)
        weights = np.minimum(count - self._earlier_counts[:length], rows.weights[:length])
        trials, successes = (
            np.bincount(self._groups[:length], terms, len(self._distinct_x))
            for terms in (weights, weights * rows.values[:length])
        )
        is_used = trials > 0
        return BinomialData(self._distinct_x[is_used], trials[is_used], successes[is_used], rows.centre)


def _read_outcomes(outcome: Column, predictor: Column, weights: Column | None, success: str) -> _BinaryOutcomes:
    if not (observations := read_pairs(outcome, predictor, weights, DataKind.BINARY, success)).n:
        raise InputError("no_complete_rows")
    return _BinaryOutcomes(observations)


def _simulate_outcomes(seed: int) -> _BinaryOutcomes:
    x, (alpha, beta) = np.tile(np.linspace(-3, 3, 8), 5), _TRUE_COEFFICIENTS.values()
    is_success = np.random.default_rng(seed).logistic(size=len(x)) < alpha + beta * x
    return _BinaryOutcomes(Observations(is_success.astype(float), np.ones(len(x)), x=x))


def read_logistic(query: Query, table: Table | None) -> TargetSpec:
    """Read a logistic regression on two columns of `table`, or on simulated data."""
    source, truth = read_source(query, table, LOGISTIC_SOURCE, {}), {}
    if source == "simulate":
        outcomes, truth = _simulate_outcomes(int(query.read(SEED))), _TRUE_COEFFICIENTS
    elif table is None:
        raise build_missing_file_error(query)
    else:
        columns = [table.get_column(parameter.name, query.read(parameter)) for parameter in (COLUMN, PREDICTOR)]
        outcomes = table.read_cached(_read_outcomes, *columns, get_weights_column(query, table), query.read(SUCCESS))
    minimum_sd = _STANDARDIZED_SLOPE_SD / outcomes.predictor_sd if outcomes.predictor_sd else 0
    if source == "simulate":
        query.read(LOGISTIC_SD)
    values, scaled_keys = _read_weak_prior(query, (LOGISTIC_SD,), [minimum_sd])
    parameter = LOGISTIC_SD.with_slider(0.1, 10 * max(LOGISTIC_SD.default, minimum_sd))

    def build(values: Values) -> Logistic:
        count = min(values.get(SEEN.name, np.inf), outcomes.count)
        return Logistic(outcomes.group_first(count), values[LOGISTIC_SD.name])

    return TargetSpec(LOGISTIC, build, (parameter,), values | truth, outcomes.count, tuple(truth), source, scaled_keys)
