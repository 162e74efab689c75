"""Two groups under one model, as in an A/B test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Values
from explorer.core.number_text import round_significant
from explorer.core.parameters import Choice, Number
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.data.typed import read_typed
from explorer.stats.conjugate.base import ConjugateModel
from explorer.stats.conjugate.registry import MODELS
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.observations import DataKind, Observations, SufficientStatistics
from explorer.topics.shared.problem.config import (
    DATA2,
    GROUP,
    Problem,
    get_source_choice,
    make_listed_problem,
    read_constants,
    read_data,
    read_source,
    read_success,
    read_table_samples,
)
from explorer.topics.shared.problem.samples import ListedSample, SummarySample

SECOND_SUFFIX = "2"
SECOND_SOURCE = Choice("source2", ("sliders", "typed"))
GROUP_PRIORS = Choice("group_priors", ("shared", "separate"))


def can_compare(model: ConjugateModel[Any]) -> bool:
    """Return whether two groups can be compared under `model`."""
    return model.kind not in (DataKind.CATEGORY, DataKind.PAIR)


def _list_second_keys(model: ConjugateModel[Any]) -> list[str]:
    parameters = (*model.summary_params, *model.prior_params, *model.known_params)
    keys = [DATA2.name, GROUP.name, SECOND_SOURCE.name, *(parameter.name + SECOND_SUFFIX for parameter in parameters)]
    return keys if can_compare(model) else []


GROUP_KEYS = frozenset({GROUP_PRIORS.name, *(key for model in MODELS.values() for key in _list_second_keys(model))})


@dataclass(frozen=True)
class Group:
    """One group's problem.

    Attributes:
        keys: The page's key for each of the problem's parameters that differs between the groups.
        fixed_values: Its values that no key of the page sets.
    """

    name: str
    problem: Problem
    keys: dict[str, str] = field(default_factory=dict)
    fixed_values: dict[str, float] = field(default_factory=dict)

    def get_values(self, page_values: Values) -> Values:
        """Return the group's parameters under the model's own names."""
        return {**page_values, **{name: page_values[key] for name, key in self.keys.items()}, **self.fixed_values}

    def compute_statistics(self, page_values: Values) -> SufficientStatistics:
        """Return the statistics of all the group's observations."""
        return self.problem.sample.compute_statistics(self.get_values(page_values), np.inf)

    def compute_marginal(self, stage: str, page_values: Values) -> Distribution:
        """Return the first parameter's distribution at `stage`: "prior", "likelihood" or "posterior"."""
        model, values = self.problem.model, self.get_values(page_values)
        return next(
            iter(model.get_marginals(model.compute_stage(stage, values, self.compute_statistics(page_values))).values())
        )


@dataclass(frozen=True)
class Groups:
    """The two groups, and the parameters that belong to the second alone.

    Attributes:
        second_source: Where the second group's data come from: "sliders", "typed" or "file".
        values: The values of `data_params`, `prior_params` and `known_params`.
    """

    first: Group
    second: Group
    second_source: str
    data_params: tuple[Number, ...] = ()
    prior_params: tuple[Number, ...] = ()
    known_params: tuple[Number, ...] = ()
    values: dict[str, float] = field(default_factory=dict)


def names_second_group(query: Query, model: ConjugateModel[Any]) -> bool:
    """Return whether the link has any key of a second group."""
    return any(key in query.keys for key in _list_second_keys(model))


def _rename_for_second_group(parameter: Number, default: float) -> Number:
    return replace(
        parameter.with_default(default),
        name=parameter.name + SECOND_SUFFIX,
        label=parameter.label or parameter.name,
        at_most=parameter.at_most and parameter.at_most + SECOND_SUFFIX,
    )


def _define_second_summary(problem: Problem) -> tuple[Number, ...]:
    """Return the second group's summary parameters. Their defaults are the first group's data with a larger total."""
    model, stats = problem.model, problem.compute_statistics()
    total = stats.total + (np.sqrt(stats.scatter * stats.n) / 2 or abs(stats.total) / 3)
    if model.kind.is_discrete:
        total = min(np.ceil(total), stats.n if model.kind is DataKind.BINARY else np.inf)
    defaults = model.to_summary(replace(stats, total=total, largest=stats.largest * 4 / 3))
    rounded = {name: value if value % 1 == 0 else round_significant(value, 4) for name, value in defaults.items()}
    return tuple(_rename_for_second_group(one, min(rounded[one.name], one.high)) for one in model.summary_params)


def _concatenate_samples(first: Observations, second: Observations) -> Observations:
    def concatenate(name: str) -> Any:
        return None if getattr(first, name) is None else np.append(getattr(first, name), getattr(second, name))

    skipped = first.skipped + second.skipped
    return Observations(concatenate("values"), concatenate("weights"), skipped, exposures=concatenate("exposures"))


def _read_table_groups(query: Query, table: Table, model: ConjugateModel[Any]) -> tuple[Problem, Groups]:
    source = read_source(query, table, get_source_choice(model), {})
    column = table.get_column(GROUP.name, query.read(GROUP))
    samples = read_table_samples(query, table, model, column)
    problems = [make_listed_problem(model, source, sample) for sample in samples]
    first, second = (
        Group(name, problem, fixed_values=problem.values)
        for name, problem in zip(column.labels.names, problems, strict=True)
    )
    pooled_problem = make_listed_problem(model, source, table.read_cached(_concatenate_samples, *samples))
    return pooled_problem, Groups(first, second, source)


def _read_entered_groups(query: Query, table: Table | None, model: ConjugateModel[Any]) -> tuple[Problem, Groups]:
    problem = read_data(query, table, model)
    first, has_text = Group("A", problem), query.get_text(DATA2.name).strip()
    source = query.read(SECOND_SOURCE.with_default("typed") if has_text else SECOND_SOURCE)
    if source == "typed":
        observations = read_typed(DATA2.name, query.read(DATA2), model.kind, read_success(query, model.kind))
        return problem, Groups(first, Group("B", Problem(model, source, ListedSample(observations))), source)
    parameters = _define_second_summary(problem)
    keys = {one.name: one.name + SECOND_SUFFIX for one in model.summary_params}
    second = Group("B", Problem(model, source, SummarySample(model)), keys)
    return problem, Groups(first, second, source, parameters, values=query.read_all(parameters))


def _read_second_constants(
    query: Query, problem: Problem, parameters: Sequence[Number]
) -> tuple[tuple[Number, ...], dict[str, float]]:
    second_parameters = tuple(_rename_for_second_group(one, problem.values[one.name]) for one in parameters)
    return second_parameters, query.read_all(second_parameters)


def read_groups(query: Query, table: Table | None, model: ConjugateModel[Any]) -> tuple[Problem, Groups]:
    """Return the page's problem and the groups. The problem is the first group's, or that of a table's two pooled."""
    if table is not None and query.has(GROUP.name):
        problem, groups = _read_table_groups(query, table, model)
    else:
        problem, groups = _read_entered_groups(query, table, model)
    data_values = problem.values | groups.values
    samples = [group.compute_statistics(data_values) for group in (groups.first, groups.second)]
    problem = read_constants(query, problem, samples)
    constants = (*model.prior_params, *problem.known_params)
    has_second_key = any(query.has(parameter.name + SECOND_SUFFIX) for parameter in constants)
    if not (has_second_key or query.has(GROUP_PRIORS.name)) or (
        query.read(GROUP_PRIORS.with_default("separate")) == "shared"
    ):
        return problem, groups
    prior_params, prior_values = _read_second_constants(query, problem, model.prior_params)
    known_params, known_values = _read_second_constants(query, problem, problem.known_params)
    keys = groups.second.keys | {parameter.name: parameter.name + SECOND_SUFFIX for parameter in constants}
    return problem, replace(
        groups,
        second=replace(groups.second, keys=keys),
        prior_params=prior_params,
        known_params=known_params,
        values=groups.values | prior_values | known_values,
    )
