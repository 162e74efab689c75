"""The model, prior and data that several pages share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Values
from explorer.core.errors import InputError
from explorer.core.number_text import round_significant
from explorer.core.parameters import MIN_MAGNITUDE, SEED, Choice, Number, Text, define_count
from explorer.core.query import Query
from explorer.data.cells import Column
from explorer.data.observations import (
    parse_typed_categories,
    parse_typed_pairs,
    read_categories,
    read_group_observations,
    read_pairs,
)
from explorer.data.tables import Table
from explorer.data.typed import MAX_TEXT_LENGTH, read_typed
from explorer.stats.conjugate.base import ConjugateModel, ScalarModel
from explorer.stats.conjugate.registry import MODELS, SCALAR_MODELS
from explorer.stats.observations import DataKind, Observations, SufficientStatistics
from explorer.topics.shared.problem.columns import read_binomial_counts, read_exposed_counts
from explorer.topics.shared.problem.samples import ListedSample, Sample, SimulatedSample, SummarySample
from explorer.topics.shared.tables.link_keys import FILE, TABLE_KEYS, build_missing_file_error

MODEL = Choice("model", tuple(MODELS))
SCALAR_MODEL = Choice("model", tuple(SCALAR_MODELS))
SOURCE = Choice("source", ("sliders", "typed", "example", "simulate", "file"))
EXAMPLE_KEY, EXPOSURE_KEY = "example", "exposure"
DATA = Text("data", max_length=MAX_TEXT_LENGTH)
COLUMN, WEIGHTS, SUCCESS = Text("column"), Text("weights"), Text("success")
PREDICTOR, GROUP = Text("x"), Text("group")
TRIALS_COLUMN, EXPOSURE_COLUMN = Text("trials_column"), Text("exposure_column")
TYPED_X, CATEGORIES, DATA2 = (Text(name, max_length=MAX_TEXT_LENGTH) for name in ("data_x", "categories", "data2"))
SEEN = define_count("seen", np.nan, (0, 1))
SIMULATE = define_count("simulate", 20, (0, 100), high=20_000)

FILE_KEYS = TABLE_KEYS | {
    parameter.name for parameter in (COLUMN, WEIGHTS, SUCCESS, PREDICTOR, TRIALS_COLUMN, EXPOSURE_COLUMN)
}
# The keys of every model's prior and known constants.
CONSTANT_KEYS = frozenset(
    parameter.name for model in MODELS.values() for parameter in (*model.prior_params, *model.known_params)
)
PROBLEM_KEYS = frozenset({
    *FILE_KEYS,
    *CONSTANT_KEYS,
    EXAMPLE_KEY,
    *(parameter.name for parameter in (MODEL, SOURCE, DATA, SIMULATE, TYPED_X, CATEGORIES)),
    *(parameter.name for model in MODELS.values() for parameter in (*model.truth_params, *model.summary_params)),
})  # fmt: skip

# A scaled default has this many significant digits, unless it is a location, which the model has rounded.
_DEFAULT_DIGITS = 6


@dataclass(frozen=True)
class Problem:
    """A model with its prior and data.

    Attributes:
        values: The prior, the known constants and the `data_params`, by link key.
        data_params: The parameters that define the data: a summary, or the truth and size of a simulation.
        known_params: The model's known constants, except one that a column of the table supplies.
        example: The name of the built-in example, if that is the source.
        scaled_keys: The keys of `values` that the link lacks, and whose defaults were scaled to the data.
    """

    model: ConjugateModel[Any]
    source: str
    sample: Sample
    values: dict[str, float] = field(default_factory=dict)
    data_params: tuple[Number, ...] = ()
    known_params: tuple[Number, ...] = ()
    example: str = ""
    scaled_keys: tuple[str, ...] = ()

    def compute_statistics(self, values: Values | None = None) -> SufficientStatistics:
        """Return the statistics at `values`, by default the problem's own, of the first `seen` observations."""
        values = self.values if values is None else values
        return self.sample.compute_statistics(values, values.get(SEEN.name, np.inf))

    @property
    def observations(self) -> Observations | None:
        """The individual observations, or None if only a summary is known."""
        return self.sample.get_observations(self.values)

    def fit_sliders(self, parameters: Iterable[Number]) -> tuple[Number, ...]:
        """Return `parameters` with slider ranges that suit the data."""
        spans = self.model.compute_slider_ranges(self.values, self.compute_statistics())
        return tuple(parameter.with_slider(*spans.get(parameter.name, parameter.slider)) for parameter in parameters)

    def report_scaled_defaults(self) -> dict[str, float]:
        """Return the defaults that were scaled to the data, by link key."""
        return {key: self.values[key] for key in self.scaled_keys}


def get_source_choice(model: ConjugateModel[Any]) -> Choice:
    """Return the sources of data that `model` accepts, in menu order."""
    return SOURCE if model.summary_params else Choice(SOURCE.name, SOURCE.options[1:])


def get_example_choice(model: ConjugateModel[Any]) -> Choice:
    """Return the built-in examples of `model`."""
    return Choice(EXAMPLE_KEY, tuple(example.name for example in model.examples))


def read_source(query: Query, table: Table | None, choice: Choice, source_keys: Mapping[str, Sequence[str]]) -> str:
    """Return the source of the data, which a link need not name if it has the keys of only one.

    `source_keys` lists the keys that imply each source other than a file. A `table` always implies a file.
    """
    source_keys = {**source_keys, "file": [FILE.name, COLUMN.name]}
    implied_sources = {source: key for source, keys in source_keys.items() for key in keys if query.has(key)}
    if table is not None:
        if query.keys.get(choice.name, "file").strip().lower() == "file":
            query.read(choice.with_default("file"))
        return "file"
    if len(implied_sources) > 1 and not query.has(choice.name):
        raise InputError("two_sources", key=choice.name, keys=", ".join(implied_sources.values()))
    return query.read(choice.with_default(next(iter(implied_sources), choice.default)))


def read_seen(query: Query, n: float) -> float:
    """Return how many of the `n` observations to use: infinity for all."""
    seen = query.read(replace(SEEN, high=float(n)))
    return np.inf if np.isnan(seen) else seen


def _get_optional_column(query: Query, table: Table, parameter: Text) -> Column | None:
    return table.get_column(parameter.name, name) if (name := query.read(parameter)) else None


def get_weights_column(query: Query, table: Table) -> Column | None:
    """Return the column of frequencies that the link names, if any."""
    return _get_optional_column(query, table, WEIGHTS)


def get_denominator_parameter(model: ConjugateModel[Any]) -> Text | None:
    """Return the key that may name a column of trials or of exposures for `model`."""
    if model.kind is DataKind.BINARY:
        return TRIALS_COLUMN
    return EXPOSURE_COLUMN if any(parameter.name == EXPOSURE_KEY for parameter in model.known_params) else None


def read_success(query: Query, kind: DataKind) -> str:
    """Return the label that counts as a success, which only binary data have."""
    return query.read(SUCCESS) if kind is DataKind.BINARY else ""


def _read_typed_observations(query: Query, kind: DataKind) -> Observations:
    text = query.read(DATA)
    if kind is DataKind.PAIR:
        return parse_typed_pairs(DATA.name, text, TYPED_X.name, query.read(TYPED_X))
    if kind is DataKind.CATEGORY:
        return parse_typed_categories(DATA.name, text, query.read(CATEGORIES))
    return read_typed(DATA.name, text, kind, read_success(query, kind))


def read_table_samples(
    query: Query, table: Table, model: ConjugateModel[Any], group: Column | None = None
) -> list[Observations]:
    """Return the table's observations: one sample, or one for each of the two values of `group`."""
    kind, denominator_parameter = model.kind, get_denominator_parameter(model)
    column, weights = table.get_column(COLUMN.name, query.read(COLUMN)), get_weights_column(query, table)
    if kind is DataKind.CATEGORY:
        return [table.read_cached(read_categories, column, query.read(CATEGORIES), weights)]
    if kind is DataKind.PAIR:
        return [table.read_cached(read_pairs, column, table.get_column(PREDICTOR.name, query.read(PREDICTOR)), weights)]
    if denominator_parameter and (denominator := _get_optional_column(query, table, denominator_parameter)):
        read_counts = read_binomial_counts if kind is DataKind.BINARY else read_exposed_counts
        return table.read_cached(read_counts, column, denominator, weights, group)
    success = read_success(query, kind)
    if group is not None:
        return list(table.read_cached(read_group_observations, column, group, kind, success, weights).values())
    return [table.read_observations(query.read(COLUMN), kind, success, query.read(WEIGHTS))]


def _read_example(query: Query, model: ConjugateModel[Any]) -> Problem:
    name = query.read(get_example_choice(model))
    example = next(example for example in model.examples if example.name == name)
    sample = SummarySample(model) if example.observations is None else ListedSample(example.observations)
    return Problem(model, "example", sample, {**example.summary, **example.defaults}, (), model.known_params, name)


def make_listed_problem(model: ConjugateModel[Any], source: str, observations: Observations) -> Problem:
    """Return a problem with `observations` and no prior yet."""
    if observations.exposures is not None:
        return Problem(model, source, ListedSample(observations), {EXPOSURE_KEY: observations.mean_exposure})
    return Problem(model, source, ListedSample(observations), known_params=model.known_params)


def read_data(query: Query, table: Table | None, model: ConjugateModel[Any]) -> Problem:
    """Return the problem with its data only. `read_constants` completes it."""
    source_keys = {
        "sliders": [parameter.name for parameter in model.summary_params],
        "typed": [DATA.name],
        "example": [EXAMPLE_KEY],
        "simulate": [SIMULATE.name],
    }
    source = read_source(query, table, get_source_choice(model).with_default(model.default_source), source_keys)
    if source == "example":
        return _read_example(query, model)
    if source == "sliders":
        values = query.read_all(model.summary_params)
        return Problem(model, source, SummarySample(model), values, model.summary_params, model.known_params)
    if source == "simulate":
        parameters = (*model.truth_params, SIMULATE)
        values = query.read_all((SEED, *parameters, *model.known_params))
        return Problem(model, source, SimulatedSample(model), values, parameters, model.known_params)
    if source == "typed":
        observations = _read_typed_observations(query, model.kind)
    elif table is None:
        raise build_missing_file_error(query)
    else:
        (observations,) = read_table_samples(query, table, model)
    return make_listed_problem(model, source, observations)


def _round_default(parameter: Number, value: float) -> float:
    """Return a scaled default rounded and clipped, so that it is a valid value of `parameter`."""
    if parameter.low < 0:
        return float(value)
    return float(np.clip(round_significant(value, _DEFAULT_DIGITS), 10 * MIN_MAGNITUDE, parameter.high / 10))


def read_constants(query: Query, problem: Problem, samples: Sequence[SufficientStatistics]) -> Problem:
    """Return `problem` with its prior and known constants. `samples` are the groups of data that share them.

    For the user's own data, missing keys get weak defaults on the scale of `samples`. For typed data and files these
    stay out of the address, so that they follow the data until the user sets them.
    """
    parameters = (*problem.model.prior_params, *problem.known_params)
    samples, scaled_values = [stats for stats in samples if stats.n], {}
    is_listed = problem.source in ("typed", "file")
    has_summary = problem.source == "sliders" and any(query.has(one.name) for one in problem.data_params)
    if samples and (is_listed or has_summary):
        explicit_values = {
            parameter.name: query.read(parameter) for parameter in parameters if query.has(parameter.name)
        }
        defaults = problem.model.compute_weak_defaults(problem.values | explicit_values, samples)
        scaled_values = {
            parameter.name: _round_default(parameter, defaults[parameter.name])
            for parameter in parameters
            if parameter.name in defaults and parameter.name not in explicit_values
        }
    values = problem.values | scaled_values
    for parameter in parameters:
        parameter = parameter.with_default(values.get(parameter.name, parameter.default))
        # Before the first observation there is no scale yet, and a fixed default must not enter the address either.
        follows_data = is_listed and not query.has(parameter.name) and (parameter.name in scaled_values or not samples)
        values[parameter.name] = parameter.default if follows_data else query.read(parameter)
    return replace(problem, values=values, scaled_keys=tuple(scaled_values))


def read_problem(query: Query, table: Table | None, model: ConjugateModel[Any]) -> Problem:
    """Return the prior and the data that the link gives for `model`."""
    problem = read_data(query, table, model)
    return read_constants(query, problem, [problem.compute_statistics()])


def read_scalar_problem(query: Query, table: Table | None) -> tuple[Problem, ScalarModel]:
    """Return the link's problem and its model, which must have one parameter."""
    if (name := query.keys.get(MODEL.name, "")) in MODELS and name not in SCALAR_MODELS:
        raise InputError("several_unknowns", key=MODEL.name, value=name)
    model = SCALAR_MODELS[query.read(SCALAR_MODEL)]
    return read_problem(query, table, model), model
